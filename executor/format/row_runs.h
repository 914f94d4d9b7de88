#pragma once

#include "executor/format/row_builder.h"

namespace weir {

/// The fast paths of JSON and CSV decode a run of rows together, one column at a time. Within one row each value must
/// wait for the end of the value before it, but the values of different rows can be read side by side.
inline constexpr size_t most_run_rows = 256;

/// Says for each row of a run whether the fast path has decoded it.
using RunMatches = std::array<bool, most_run_rows>;

/// How far one row of a run has been read.
struct RunCursor {
  const char* at;
  /// In the `RowBuilder`.
  Row row;
};

/// A piece is searched for its line ends in stretches of this size, each of which is then still in the cache.
inline constexpr size_t stretch_bytes = size_t{64} << 10U;

/// The start of `text`, up to the first line end after `stretch_bytes`.
inline std::string_view first_stretch(std::string_view text) {
  return text.substr(0, std::min(text.find('\n', stretch_bytes), text.size()) + 1);
}

/// Takes turns between the fast path and the general one. For one piece.
class RunDecoder {
 public:
  explicit RunDecoder(RowBuilder& rows) : rows_(rows) {}

  /// Decodes `count` lines or objects, which are known by their numbers.
  ///
  /// - `match(first, size)` decodes some of them into the rows from the current one on, and returns `RunMatches`.
  /// - `accept(first, size)` accepts the rows from the current one on, which have matched.
  /// - `read_alone(number)` takes the general path for one that has not, and returns the number to go on with.
  template <class Match, class Accept, class ReadAlone>
  void decode(size_t count, Match match, Accept accept, ReadAlone read_alone) {
    for (size_t next = 0; next < count && !rows_.is_stopped();) {
      const size_t size = std::min({run_rows_, count - next, rows_.room()});
      const RunMatches matches = match(next, size);
      run_rows_ = std::min(2 * run_rows_, most_run_rows);
      for (size_t i = 0; i < size; ++i) {
        const auto* const declined = static_cast<const bool*>(std::memchr(&matches[i], 0, size - i));
        const size_t matched = declined != nullptr ? static_cast<size_t>(declined - &matches[i]) : size - i;
        if (matched > 0) accept(std::exchange(next, next + matched), matched);
        i += matched;
        if (i == size) break;
        rows_.restart_row();
        const size_t accepted = rows_.accepted();
        const size_t following = next + 1;
        next = read_alone(next);
        if (next == following && rows_.accepted() == accepted + 1) continue;
        // The rest of the run now lies in the wrong rows. A shorter run wastes less if that happens again.
        rows_.restart_row(size - i);
        run_rows_ = i + 1;
        break;
      }
    }
  }

 private:
  RowBuilder& rows_;
  size_t run_rows_ = 1;
};

}  // namespace weir
