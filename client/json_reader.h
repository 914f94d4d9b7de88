#pragma once

#include <functional>
#include <memory>
#include <span>

#include "client/json.h"

namespace weir::client {

/// Reads one JSON value that comes in pieces. Calls throw `std::invalid_argument` if it is not JSON.
class JsonReader {
 public:
  /// Called with each nested value once it is complete. `outer` has the values that contain it, outermost first. If it
  /// returns true, the value is left out of the tree, so a long array need never be held in memory.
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
