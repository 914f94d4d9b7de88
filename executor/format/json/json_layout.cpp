#include "executor/format/json/json_layout.h"

#include "executor/format/json/nested_reader.h"
#include "executor/format/quick_fields.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Kind = RowBuilder::Leaf::Kind;

}  // namespace

JsonLayout::Literal::Literal(std::string_view text) : text_(text) {
  const size_t size = std::min(text.size(), sizeof words_);
  std::memcpy(words_.data(), text.data(), size);
  std::memset(masks_.data(), 0xFF, size);
}

inline const char* JsonLayout::Literal::match(const char* at, const char* end) const {
  if (static_cast<size_t>(end - at) < text_.size()) return nullptr;
  if ((((load<uint64_t>(at) ^ words_[0]) & masks_[0]) | ((load<uint64_t>(at + 8) ^ words_[1]) & masks_[1])) != 0)
    return nullptr;
  return text_.size() <= sizeof words_ || same_bytes(at, text_.data(), text_.size()) ? at + text_.size() : nullptr;
}

JsonLayout::JsonLayout(std::string_view row, std::span<const Scalar> scalars, std::vector<size_t> present,
                       RowBuilder& rows)
    : rows_(&rows),
      closing_({scalars.empty() ? row.begin() : scalars.back().token.end(), row.end()}),
      present_(std::move(present)) {
  const char* from = row.begin();
  for (const Scalar& scalar : scalars) {
    RowBuilder::Leaf* leaf = scalar.leaf < only_null ? &rows.leaf(scalar.leaf) : nullptr;
    const Kind kind = leaf != nullptr                                      ? leaf->kind
                      : scalar.leaf == skipped && scalar.survey == nullptr ? Kind::skipped
                                                                           : Kind::other;
    const bool quoted = scalar.token.starts_with('"');
    const Guess guess = kind == Kind::skipped               ? (quoted ? Guess::skipped_string : Guess::skipped_integer)
                        : kind == Kind::number && !quoted   ? Guess::number
                        : kind == Kind::timestamp && quoted ? Guess::timestamp
                        : kind == Kind::string              ? Guess::string
                                                            : Guess::none;
    steps_.push_back({Literal({from, scalar.token.begin()}), guess, leaf, scalar.leaf, scalar.survey, scalar.depth});
    from = scalar.token.end();
  }
}

template <JsonLayout::Guess Likely>
const char* JsonLayout::Step::take_as_guessed(const char* at, const char* end, Row row) const {
  // What could go on a number is a digit, `.`, `e` or `E`.
  const auto if_number_ends = [](const char* last) {
    return last != nullptr && (*last == ',' || *last == '}' || is_space(*last)) ? last : nullptr;
  };
  if (Likely == Guess::number) return if_number_ends(take_number(*target, row, at));
  if (Likely == Guess::skipped_integer) {
    const unsigned digits = count_digits(at);
    return digits == 0 || (*at == '0' && digits > 1) ? nullptr : if_number_ends(at + digits);
  }
  if (Likely == Guess::none || *at++ != '"') return nullptr;
  const char* const last =
      Likely == Guess::timestamp ? take_timestamp(*target, row, at) : find_stop(at, end, '"', '\\');
  if (last == nullptr || last >= end || *last != '"') return nullptr;
  if (Likely == Guess::string) put_string(*target, row, {at, last});
  return last + 1;
}

const char* JsonLayout::Step::take_brackets(const char* at, const char* end, Row row) const {
  if (survey != nullptr || leaf == only_null) return nullptr;
  if (target == nullptr || target->kind != Kind::nested) {
    const char* const last = scan_value(at, end, depth);
    return last != nullptr && (target == nullptr || target->set(row, {at, last})) ? last : nullptr;
  }
  at = target->nested->take(at, end, depth);
  if (const auto value = at != nullptr ? target->nested->value() : std::nullopt)
    target->put(row, target->column.keep(*value));
  return at;
}

[[gnu::noinline]] const char* JsonLayout::Step::take(const char* at, const char* end, Row row) const {
  if (*at == '[' || *at == '{' || (target != nullptr && target->kind == Kind::nested))
    return take_brackets(at, end, row);
  const bool quoted = *at == '"';
  const char* const first = at + (quoted ? 1 : 0);
  const char* const last = quoted ? find_closing_quote(first, end) : scan_bare_value(first, end);
  if (last == nullptr) return nullptr;
  const bool is_null = !quoted && *first == 'n';
  if (survey != nullptr && !is_null)
    survey->add({first, last}, quoted ? Survey::Spelling::json_string : Survey::Spelling::json_word);
  const bool is_wanted = leaf != skipped && !is_null;
  if (is_wanted && (leaf == only_null || !target->set(row, {first, last}))) return nullptr;
  return last + (quoted ? 1 : 0);
}

template <JsonLayout::Guess Likely>
[[gnu::flatten]] size_t JsonLayout::Step::take_all(std::span<const char*> cursors, const char* end, Row first) const {
  for (Row i = 0; i < cursors.size(); ++i) {
    const char* const at = before.match(cursors[i], end);
    if (at == nullptr || at == end) return i;
    const char* next = take_as_guessed<Likely>(at, end, first + i);
    if (next == nullptr || next > end) [[unlikely]] {
      next = take(at, end, first + i);
      if (next == nullptr) return i;
    }
    cursors[i] = next;
  }
  return cursors.size();
}

size_t JsonLayout::match(std::span<const char*> cursors, const char* end) const {
  static constexpr std::array takers{
      &Step::take_all<Guess::none>,   &Step::take_all<Guess::skipped_string>, &Step::take_all<Guess::skipped_integer>,
      &Step::take_all<Guess::number>, &Step::take_all<Guess::timestamp>,      &Step::take_all<Guess::string>};
  const Row first = rows_->row();
  for (const Step& step : steps_) {
    cursors = cursors.first((step.*takers[static_cast<size_t>(step.guess)])(cursors, end, first));
    if (cursors.empty()) break;
  }
  for (Row i = 0; i < cursors.size(); ++i) {
    cursors[i] = closing_.match(cursors[i], end);
    if (cursors[i] == nullptr) return i;
    for (const size_t leaf : present_) rows_->leaf(leaf).set_present(first + i);
  }
  return cursors.size();
}

}  // namespace weir
