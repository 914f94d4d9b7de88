#pragma once

#include "executor/platform/url.h"
#include "planner/catalog/options.h"

namespace weir {

/// The option `'url'`, with the options `'username'` and `'password'` in place of its own. It must have the scheme of
/// `example`, or `https` for `http`. An error never shows it.
Url service_url(const Options& options, const std::string& example);

/// The option `'timeout'`, which must be positive.
Duration service_timeout(const Options& options, Duration fallback);

}  // namespace weir
