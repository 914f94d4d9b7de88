#pragma once

#include <exception>

namespace weir {

struct DamagedRecord : std::exception {
  const char* what() const noexcept override { return "a stored record is damaged"; }
};

}  // namespace weir
