#pragma once

#include "executor/platform/url.h"
#include "planner/catalog/options.h"

namespace weir {

/// Returns the option `'url'`. The options `'username'` and `'password'` replace those in the URL. Its scheme must be
/// that of `example`, or the TLS form of it, such as `https`. Errors never show the URL.
Url service_url(const Options& options, const std::string& example);

/// The option `'timeout'`, which must be positive.
Duration service_timeout(const Options& options, Duration fallback);

}  // namespace weir
