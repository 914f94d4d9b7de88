#include "executor/format/format.h"

namespace weir {

std::vector<size_t> cut_at_lines(std::string_view text, size_t piece_bytes) {
  std::vector<size_t> ends;
  for (size_t end = 0; end < text.size(); ends.push_back(end))
    end = std::min(text.find('\n', end + piece_bytes), text.size() - 1) + 1;
  return ends;
}

}  // namespace weir
