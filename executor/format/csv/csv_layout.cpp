#include "executor/format/csv/csv_layout.h"

#include "executor/format/quick_fields.h"
#include "parser/value/text.h"

namespace weir {

/// For one that is not empty. Returns its end, or null.
inline const char* CsvLayout::take_field(size_t leaf, const char* at, const char* end) const {
  using Kind = RowBuilder::Leaf::Kind;
  const Kind kind = leaf == skipped ? Kind::skipped : rows_.leaf(leaf).kind;
  if (kind == Kind::number || kind == Kind::timestamp) {
    const char* const last = kind == Kind::number ? take_number(rows_.leaf(leaf), rows_.row(), at)
                                                  : take_timestamp(rows_.leaf(leaf), rows_.row(), at);
    if (last != nullptr && ends_field(*last)) return last;
  }
  if (is_space(*at)) return nullptr;
  const bool quoted = *at == '"';
  const char stop = quoted ? '"' : delimiter_;
  const char* const first = at + (quoted ? 1 : 0);
  const char* const last = find_stop(first, end, stop, stop);
  if (last >= end || (quoted && *last != '"')) return nullptr;
  if (kind == Kind::string) {
    put_string(rows_.leaf(leaf), rows_.row(), {first, last});
  } else if (kind != Kind::skipped && !rows_.set(leaf, {first, last})) {
    return nullptr;
  }
  return last + (quoted ? 1 : 0);
}

[[gnu::flatten]] const char* CsvLayout::match(const char* at, const char* end) const {
  const char* const first = at;
  for (size_t field = 0;; ++at) {
    if (!ends_field(*at)) at = take_field(leaves_[field], at, end);
    if (at == nullptr || at >= end) return nullptr;
    if (++field == leaves_.size()) break;
    if (*at != delimiter_) return nullptr;
  }
  const bool is_blank = static_cast<size_t>(at - first) < leaves_.size();
  const bool ends_line = *at == '\n' || (*at == '\r' && at + 1 < end && at[1] == '\n');
  return ends_line && !is_blank ? at : nullptr;
}

}  // namespace weir
