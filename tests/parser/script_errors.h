#pragma once

#include "parser/parser.h"

namespace weir {

/// Returns the error that parsing `script` gives, as a user sees it.
inline std::string error_in(const std::string& script) {
  try {
    parse_script(script, Limits{});
    return "no error";
  } catch (UserError& error) {
    error.locate(script);
    return error.describe();
  }
}

}  // namespace weir
