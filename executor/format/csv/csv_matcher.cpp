#include "executor/format/csv/csv_matcher.h"

#include "executor/format/quick_fields.h"

namespace weir {

/// Returns the end of the field, or null to decline the line.
[[gnu::noinline]] const char* CsvMatcher::read_any_field(RowBuilder::Leaf* leaf, RunCursor cursor) {
  const char* const at = cursor.at;
  if (*at == delimiter_ || *at == '\n' || *at == '\r') return at;
  if (is_space(*at)) return nullptr;
  const bool quoted = *at == '"';
  const char stop = quoted ? '"' : delimiter_;
  const char* const first = at + (quoted ? 1 : 0);
  const char* const last = find_stop(first, end_, stop, stop);
  if (last >= end_ || (quoted && *last != '"')) return nullptr;
  const char* const next = last + (quoted ? 1 : 0);
  if (leaf == nullptr) return next;
  const std::string_view text(first, last);
  if (leaf->survey != nullptr) cells_to_survey_[cursor.row - first_row_].emplace_back(leaf->survey, text);
  return leaf->parse == nullptr || leaf->parse(*leaf, cursor.row, text) ? next : nullptr;
}

/// Moves the cursors of the lines that still match to the front, and returns their number.
template <class Quick>
[[gnu::noinline, gnu::flatten]] size_t CsvMatcher::read_fields(RowBuilder::Leaf* leaf, std::span<RunCursor> cursors,
                                                               bool is_last, Quick quick) {
  const auto ends_field = [is_last, delimiter = delimiter_, end = end_](const char* at) {
    return at != nullptr && at < end && (is_last ? *at == '\n' || (*at == '\r' && at[1] == '\n') : *at == delimiter);
  };
  RunCursor* kept = cursors.data();
  for (const RunCursor cursor : cursors) {
    const char* end = quick(cursor.at, cursor.row);
    if (!ends_field(end)) [[unlikely]] {
      end = read_any_field(leaf, cursor);
      if (!ends_field(end)) continue;
    }
    *kept++ = {end + (is_last ? 0 : 1), cursor.row};
  }
  return static_cast<size_t>(kept - cursors.data());
}

std::span<RunCursor> CsvMatcher::match(std::span<RunCursor> cursors, Row first_row) {
  first_row_ = first_row;
  for (const RunCursor& cursor : cursors) cells_to_survey_[cursor.row - first_row].clear();
  for (size_t field = 0; field < leaves_.size() && !cursors.empty(); ++field) {
    RowBuilder::Leaf* const leaf = leaves_[field];
    const auto read = [&](auto quick) {
      cursors = cursors.first(read_fields(leaf, cursors, field + 1 == leaves_.size(), quick));
    };
    // The first line stands for all in choosing a fast path.
    const char* const sample = cursors[0].at;
    const bool is_quoted = *sample == '"';
    const bool is_text = leaf == nullptr || leaf->kind == RowBuilder::Leaf::Kind::string;
    if (is_text && is_quoted) {
      with_quick_text(leaf, end_, '"', '"', [&](auto text) { read(InQuotes{text}); });
    } else if (is_text) {
      // That leaves out an empty field, which is NULL, and one that starts with a space or a quote.
      with_quick_text(leaf, end_, delimiter_, delimiter_, [&](auto text) {
        read([text, delimiter = delimiter_](const char* at, Row row) {
          return static_cast<uint8_t>(*at) > '"' && *at != delimiter ? text(at, row) : nullptr;
        });
      });
    } else if (!with_quick_number(*leaf, sample + (is_quoted ? 1 : 0),
                                  [&](auto quick) { is_quoted ? read(InQuotes{quick}) : read(quick); })) {
      read([](const char* /*at*/, Row /*row*/) -> const char* { return nullptr; });
    }
  }
  return cursors;
}

}  // namespace weir
