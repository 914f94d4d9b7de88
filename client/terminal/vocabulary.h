#pragma once

#include "client/client.h"

namespace weir::client {

/// The words that SQL for one server can be completed with.
class Vocabulary {
 public:
  explicit Vocabulary(Client& client);

  /// Returns the completions of `word`, which ends `sql`. Keywords follow the letter case of `word`, and names are
  /// quoted where needed.
  std::vector<std::string> complete(std::string_view sql, std::string_view word) const;

 private:
  std::vector<std::string> keywords_;
  /// The columns of each stream, view, sink and system table.
  std::map<std::string, std::vector<std::string>> objects_;
};

}  // namespace weir::client
