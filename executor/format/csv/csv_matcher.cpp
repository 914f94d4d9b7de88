#include "executor/format/csv/csv_matcher.h"

#include "executor/format/csv/csv_number_styles.h"
#include "executor/format/quick_fields.h"

namespace weir {
namespace {

/// A fast path for the whole numbers of a `DOUBLE` or a narrow decimal. `most` is the greatest that it takes.
template <class T>
class QuickWhole {
 public:
  QuickWhole(const RowBuilder::Leaf& leaf, uint64_t most)
      : target_(leaf), most_(most), unit_(static_cast<int64_t>(small_powers_of_ten[leaf.fraction_digits])) {}

  const char* operator()(const char* at, Row row) const {
    const auto minus = static_cast<int64_t>(*at == '-');
    const Digits whole(at += minus);
    if (!whole.are_a_number() || whole.value > most_) return nullptr;
    target_.put(row, static_cast<T>(static_cast<int64_t>(whole.value)) * static_cast<T>((1 - 2 * minus) * unit_));
    return at + whole.count;
  }

 private:
  QuickTarget<T> target_;
  uint64_t most_;
  int64_t unit_;
};

/// Passes over a whole number, or over one such as `1.234` whose `mark` could as well part thousands.
const char* skip_number_without_proof(const char* at, char mark) {
  at += *at == '-' ? 1 : 0;
  unsigned whole = count_digits(at);
  if (whole == 8) whole += count_digits(at + 8);
  const bool has_group = at[whole] == mark && whole - 1 < 3 && *at != '0' && count_digits(at + whole + 1) == 3;
  return at + whole + (has_group ? 4 : 0);
}

/// As `with_quick_number`, but it leaves the first fraction of a column to `CellDecoder`, which notes its decimal mark.
template <class Use>
bool with_quick_cell(RowBuilder::Leaf& leaf, const char* sample, Use use) {
  using Kind = RowBuilder::Leaf::Kind;
  const bool awaits_mark = leaf.watch == RowBuilder::Leaf::Watch::marks;
  if (leaf.kind == Kind::skipped && awaits_mark) {
    use([](const char* at, Row /*row*/) { return skip_number_without_proof(at, '.'); });
  } else if (awaits_mark && leaf.kind == Kind::floating) {
    use(QuickWhole<double>(leaf, small_powers_of_ten[15]));
  } else if (awaits_mark && leaf.kind == Kind::number && leaf.fraction_digits > 0) {
    use(QuickWhole<int64_t>(leaf, static_cast<uint64_t>(leaf.most) / small_powers_of_ten[leaf.fraction_digits]));
  } else {
    return with_quick_number(leaf, sample, use);
  }
  return true;
}

/// Whether nothing needs the cells of a column: they are not decoded, surveyed or watched.
bool is_passed_over(const RowBuilder::Leaf* leaf) {
  return leaf == nullptr ||
         (leaf->parse == nullptr && leaf->survey == nullptr && leaf->watch == RowBuilder::Leaf::Watch::nothing);
}

}  // namespace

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
  if (leaf->watch != RowBuilder::Leaf::Watch::nothing) {
    if (leaf->kind == RowBuilder::Leaf::Kind::skipped && skip_number_without_proof(first, ',') == last) return next;
    if (is_watched_cell(*leaf, text)) return nullptr;
  }
  if (leaf->survey != nullptr) cells_to_survey_[cursor.row - first_row_].emplace_back(leaf->survey, text);
  return leaf->set(cursor.row, text) ? next : nullptr;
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
    RowBuilder::Leaf* const leaf = is_passed_over(leaves_[field]) ? nullptr : leaves_[field];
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
    } else if (!with_quick_cell(*leaf, sample + (is_quoted ? 1 : 0),
                                [&](auto quick) { is_quoted ? read(InQuotes{quick}) : read(quick); })) {
      read([](const char* /*at*/, Row /*row*/) -> const char* { return nullptr; });
    }
  }
  return cursors;
}

}  // namespace weir
