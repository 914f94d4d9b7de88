#pragma once

#include <boost/url/url_view.hpp>

#include "server/http/routes.h"

namespace weir {

// The routes for sending rows and for describing input. They throw a UserError for a bad header or query parameter.

Route ingest_route(const RequestHead& head, const boost::urls::url_view& url, const Caller& caller, Engine& engine);

/// Replies with the input columns of a stream.
Route columns_route(const std::string& stream, const Caller& caller, Engine& engine);

/// Replies with the columns that are inferred from the request's body.
Route describe_route(const RequestHead& head, const boost::urls::url_view& url, Engine& engine);

}  // namespace weir
