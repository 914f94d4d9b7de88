#pragma once

#include <string>

namespace weir {

// A cursor counts the commits of all tenants, so a scoped token gets it encrypted. `secret` has 32 bytes.

std::string sealed_cursor(std::string_view cursor, std::string_view secret);
/// Decrypts a cursor. Returns an empty string unless it was sealed with `secret`.
std::string opened_cursor(std::string_view sealed, std::string_view secret);

}  // namespace weir
