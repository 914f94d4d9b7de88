#pragma once

#include <boost/url/url_view.hpp>

#include "server/http/routes.h"

namespace weir {

// The routes that are about rows on their way in. Each throws a UserError for a head that is wrong.

Route ingest_route(const RequestHead& head, const boost::urls::url_view& url, const Caller& caller, Engine& engine);

/// Tells a stream's columns.
Route columns_route(const std::string& stream, const Caller& caller, Engine& engine);

/// Tells the columns that a body has.
Route describe_route(const RequestHead& head, const boost::urls::url_view& url, Engine& engine);

}  // namespace weir
