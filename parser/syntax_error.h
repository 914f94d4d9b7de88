#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "parser/user_error.h"

namespace weir::syntax {

/// Whether a word needs quotes to be a name.
bool is_reserved(std::string_view word);

/// Records the furthest offset that the grammar reached, and the tokens that it expected there.
class Expectations {
 public:
  void note(size_t offset, std::string_view expected);

  size_t furthest() const { return furthest_; }
  size_t count_at(size_t offset) const { return offset == furthest_ ? expected_.size() : 0; }

  /// If `offset` is the furthest point, replaces all but the first `kept` expectations by `description`.
  void summarize(size_t offset, size_t kept, std::string_view description);

  /// While muted, notes are ignored. Returns the previous setting.
  bool mute(bool muted) { return std::exchange(muted_, muted); }

  UserError error(std::string_view script) const;

 private:
  size_t furthest_ = 0;
  std::vector<std::string_view> expected_;
  bool muted_ = false;
};

}  // namespace weir::syntax
