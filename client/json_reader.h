#pragma once

#include <functional>
#include <memory>
#include <span>

#include "client/json.h"

namespace weir::client {

/// Reads one JSON value that comes in pieces. Calls throw `std::invalid_argument` if it is not JSON.
class JsonReader {
 public:
  /// Hears each value when it is whole, with those that it is inside, outermost first. If it returns true, it has taken
  /// the value, which is then left out. So a long array need never be held.
  using Taker = std::function<bool(std::span<const Json> outer, Json& value)>;

  explicit JsonReader(Taker take = {});
  ~JsonReader();

  void read(std::string_view piece);
  bool is_done() const;
  Json finish();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace weir::client
