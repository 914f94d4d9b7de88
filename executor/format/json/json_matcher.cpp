#include "executor/format/json/json_matcher.h"

#include "executor/expression/json_scan.h"
#include "executor/expression/json_values.h"
#include "executor/format/json/nested_reader.h"
#include "executor/format/json/quick_strings.h"
#include "executor/format/quick_fields.h"

namespace weir {
namespace {

const char* skip_plain_number(const char* at) {
  unsigned digits = count_digits(at);
  if (digits - 1 > (*at == '0' ? 0U : 7U)) return nullptr;
  if (digits == 8) digits += count_digits(at + 8);
  at += digits;
  if (*at != '.') return at;
  const unsigned fraction = count_digits(at + 1);
  return fraction > 0 ? at + 1 + fraction : nullptr;
}

bool can_follow_value(char sign) { return sign == ',' || sign == '}' || is_space(sign); }

}  // namespace

JsonMatcher::JsonMatcher(std::string_view piece, const JsonTarget& root, RowBuilder& rows)
    : end_(piece.end()), rows_(rows), keys_(root, rows), gaps_(piece) {}

/// Returns the end of the key's list.
inline RunCursor* JsonMatcher::list_of(Key& key) {
  if (key.list == nullptr) {
    if (free_lists_.empty()) free_lists_.push_back(lists_.emplace_back().data());
    key.list = free_lists_.back();
    free_lists_.pop_back();
    waiting_.push_back(&key);
  }
  return key.list + key.list_size;
}

RunMatches JsonMatcher::match(std::span<const RowOrigin> objects) {
  objects_ = objects;
  first_row_ = rows_.row();
  ++run_;
  matches_ = {};
  RunCursor* const list = list_of(keys_.row());
  const size_t most_bytes = rows_.schema().limits.row_bytes;
  size_t count = 0;
  for (Row row = first_row_; const RowOrigin& object : objects) {
    list[count] = {object.text.data(), row++};
    count += static_cast<size_t>(object.text.size() <= most_bytes);
  }
  keys_.row().list_size = count;
  while (!waiting_.empty()) {
    // While the longest list is read, the shorter ones can grow.
    std::swap(*std::ranges::max_element(waiting_, {}, &Key::list_size), waiting_.back());
    Key& key = *waiting_.back();
    waiting_.pop_back();
    const std::span cursors(std::exchange(key.list, nullptr), std::exchange(key.list_size, 0));
    const Cursors first_values = key.sightings != nullptr ? without_repeats(*key.sightings, cursors) : cursors;
    if (!first_values.empty()) read_values(key, first_values);
    free_lists_.push_back(cursors.data());
  }
  return matches_;
}

/// Drops the rows that have had a value for the column before.
JsonMatcher::Cursors JsonMatcher::without_repeats(JsonKeys::Sightings& sightings, std::span<RunCursor> cursors) const {
  if (std::exchange(sightings.run, run_) != run_) {
    sightings.has_all = cursors.size() == objects_.size();
    if (sightings.has_all) return cursors;
    sightings.rows = {};
    for (const Row first_row = first_row_; const RunCursor& cursor : cursors)
      sightings.rows[cursor.row - first_row] = true;
    return cursors;
  }
  if (sightings.has_all) return {};
  RunCursor* kept = cursors.data();
  for (const Row first_row = first_row_; const RunCursor cursor : cursors) {
    if (!std::exchange(sightings.rows[cursor.row - first_row], true)) *kept++ = cursor;
  }
  return {cursors.data(), kept};
}

void JsonMatcher::finish_rows(Cursors cursors) {
  // The general path judges a row that has no known key.
  const bool takes_any = rows_.schema().surveys || keys_.have_all_named_a_column(run_);
  const RowOrigin* const objects = objects_.data();
  bool has_match = false;
  for (const Row first_row = first_row_; const auto [at, row] : cursors) {
    const Row i = row - first_row;
    if (at == objects[i].text.end() && (takes_any || keys_.has_named_a_column(run_, i))) matches_[i] = has_match = true;
  }
  if (has_match) rows_.findings().has_known_key = true;
}

/// The first row of the list stands for all in choosing a fast path. Rows that differ take `read_unusual`.
void JsonMatcher::read_values(Key& key, Cursors cursors) {
  if (key.is_end && key.owner == nullptr) return finish_rows(cursors);
  const auto read = [&](auto quick) { read_quickly(key, cursors, false, quick); };
  if (key.is_end) return read([](const char* at, Row /*row*/) { return at; });
  const char* const sample = cursors[0].at;
  if (*sample == '{' && keys_.enter(key) != nullptr) {
    return read_quickly(key, cursors, true, [leaf = key.leaf](const char* at, Row row) -> const char* {
      if (*at != '{') return nullptr;
      if (leaf != nullptr) leaf->set_present(row);
      return at;
    });
  }
  const bool is_quoted = *sample == '"';
  if (!key.is_watched && key.owner != nullptr && (key.target == nullptr || !key.target->is_row())) {
    if (key.leaf == nullptr ? is_quoted : key.leaf->kind == RowBuilder::Leaf::Kind::string) {
      if (key.has_long_strings) return read(QuickLongString(key.leaf, end_, unescaped_));
      return with_quick_text(key.leaf, end_, '"', '\\', [&](auto text) { read(InQuotes{text}); });
    }
    if (key.leaf == nullptr && is_digit(*sample))
      return read([](const char* at, Row /*row*/) { return skip_plain_number(at); });
    // A survey tells a number from a string with digits in it, so it must see the unexpected one.
    const bool is_time = key.leaf != nullptr && key.leaf->kind == RowBuilder::Leaf::Kind::timestamp;
    if (key.leaf != nullptr && (key.survey == nullptr || is_quoted == is_time) &&
        with_quick_number(*key.leaf, sample + (is_quoted ? 1 : 0),
                          [&](auto quick) { is_quoted ? read(InQuotes{quick}) : read(quick); }))
      return;
  }
  read([&](const char* at, Row row) {
    return *at == '{' && keys_.enter(key) != nullptr ? nullptr : read_any_value(key, {at, row});
  });
}

template <class Quick>
[[gnu::noinline, gnu::flatten]] void JsonMatcher::read_quickly(Key& key, Cursors cursors, bool opens, Quick quick) {
  JsonKeys::UsualGap& usual = opens ? key.inner->opening : key.usual;
  const ExpectedText expected = usual.text;
  const char* const last_start = usual.next != nullptr ? end_ - expected.size() : nullptr;
  RunCursor* const list = usual.next != nullptr ? list_of(*usual.next) : nullptr;
  RunCursor* next = list;

  std::array<Unusual, most_run_rows> unusual;
  Unusual* next_unusual = unusual.data();
  for (const RunCursor& cursor : cursors) {
    const auto [at, row] = cursor;
    // Between them, the keys of a row ask for all of a row in the next stretch.
    __builtin_prefetch(at + stretch_bytes, 0, 2);
    const char* const value_end = quick(at, row);
    if (value_end != nullptr && std::less_equal{}(value_end, last_start) && expected.is_at(value_end)) [[likely]] {
      *next++ = {value_end + expected.size(), row};
    } else {
      *next_unusual++ = {&cursor, value_end};
    }
  }
  if (list != nullptr) usual.next->list_size += static_cast<size_t>(next - list);
  if (list != nullptr && usual.next->list_size == 0) {
    // It was opened just now. Empty lists would pile up where keys are many and keep no order.
    free_lists_.push_back(std::exchange(usual.next->list, nullptr));
    waiting_.pop_back();
  }
  constexpr auto most_lead = static_cast<ptrdiff_t>(most_run_rows);
  usual.lead = std::min(usual.lead + (next - list) - (next_unusual - unusual.data()) / 2, most_lead);
  if (next_unusual != unusual.data()) route_unusual(key, opens, {unusual.data(), next_unusual});
}

[[gnu::noinline, gnu::flatten]] void JsonMatcher::route_unusual(Key& key, bool opens, std::span<const Unusual> rows) {
  const void* const place = opens                  ? static_cast<const void*>(&key.inner->opening)
                            : key.owner != nullptr ? &key.owner->end
                                                   : nullptr;
  last_gap_ = nullptr;
  for (const auto [cursor, value_end] : rows) {
    if (const GapCache::Entry* const gap = gaps_.find(place, value_end)) {
      *list_of(*gap->next) = {value_end + gap->text.size(), cursor->row};
      ++gap->next->list_size;
      last_gap_ = gap;
    } else {
      read_unusual(key, *cursor, value_end);
    }
  }
  JsonKeys::UsualGap& usual = opens ? key.inner->opening : key.usual;
  if ((usual.lead < 0 || usual.next == nullptr) && last_gap_ != nullptr && last_gap_->place == place)
    usual = {{*last_gap_}};
}

[[gnu::noinline]] void JsonMatcher::read_unusual(Key& key, RunCursor cursor, const char* value_end) {
  const char* const end = end_of(cursor.row);
  if (!key.is_end && cursor.at < end && *cursor.at == '{') {
    if (Object* const inner = keys_.enter(key)) {
      if (key.leaf != nullptr) key.leaf->set_present(cursor.row);
      return cross_gap(*inner, '{', cursor);
    }
  }
  if (key.owner == nullptr) return;
  if (!key.is_end && (value_end == nullptr || value_end >= end || !can_follow_value(*value_end)))
    value_end = read_any_value(key, cursor);
  if (value_end != nullptr) cross_gap(*key.owner, ',', {value_end, cursor.row});
}

/// Takes a row over `sign` and the next key of `object`, or over the end of that object.
inline void JsonMatcher::cross_gap(Object& object, char sign, RunCursor cursor) {
  const char* const end = end_of(cursor.row);
  const char* at = skip_spaces(cursor.at, end);
  const bool has_sign = at < end && *at == sign;
  if (has_sign) at = skip_spaces(at + 1, end);
  if (at >= end) return;
  Key* next = &object.end;
  if (*at == '}' && has_sign == (sign == '{')) {
    ++at;
  } else {
    if (!has_sign || *at != '"') return;
    const char* const quote = find_closing_quote(at + 1, end);
    const char* const token_end = quote != nullptr ? quote + 1 : scan_value(at, end, 0);
    const char* const colon = token_end != nullptr ? skip_spaces(token_end, end) : end;
    next = colon < end && *colon == ':' ? keys_.find(object, {at, token_end}) : nullptr;
    if (next == nullptr) return;
    at = skip_spaces(colon + 1, end);
  }
  const void* const place = sign == '{' ? static_cast<const void*>(&object.opening) : &object.end;
  last_gap_ = &gaps_.add(place, {cursor.at, at}, next);
  *list_of(*next) = {at, cursor.row};
  ++next->list_size;
}

/// Returns the end of the value, or null to decline the row.
[[gnu::noinline]] const char* JsonMatcher::read_any_value(Key& key, RunCursor cursor) {
  const char* const end = end_of(cursor.row);
  const char* const at = skip_spaces(cursor.at, end);
  if (at >= end || key.owner == nullptr) return nullptr;
  if (std::string_view(at, end).starts_with("null")) return at + 4;
  const bool has_brackets = *at == '[' || *at == '{';
  if ((key.target != nullptr && key.target->is_row()) || (has_brackets && key.survey != nullptr)) return nullptr;
  const size_t depth = key.owner->depth;
  const size_t levels = std::max(rows_.schema().limits.json_nesting, depth) - depth;
  if (key.leaf != nullptr && key.leaf->kind == RowBuilder::Leaf::Kind::nested) {
    const char* const last = key.survey == nullptr ? key.leaf->nested->take(at, end, levels) : nullptr;
    if (const auto value = last != nullptr ? key.leaf->nested->value() : std::nullopt)
      key.leaf->put(cursor.row, key.leaf->column.keep(*value));
    return last;
  }
  const char* const last = scan_value(at, end, levels);
  if (last == nullptr || last >= end || !can_follow_value(*last)) return nullptr;
  if (*at == '"') key.has_long_strings = true;
  if (key.leaf == nullptr && key.survey == nullptr) return last;
  const std::string_view text = *at == '"' ? unquoted_json({at, last}, unescaped_) : std::string_view(at, last);
  if (key.survey != nullptr)
    key.survey->add(text, *at == '"' ? Survey::Spelling::json_string : Survey::Spelling::json_word);
  return key.leaf == nullptr || key.leaf->set(cursor.row, text) ? last : nullptr;
}

}  // namespace weir
