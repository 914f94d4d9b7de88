#include "executor/format/json_layout.h"

#include "executor/column/bytes.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr uint64_t each_byte(uint8_t byte) { return 0x0101010101010101ULL * byte; }

/// The high bit of the first byte that is below `limit` is set; those of later bytes mean nothing.
constexpr uint64_t bytes_below(uint64_t word, uint8_t limit) {
  return (word - each_byte(limit)) & ~word & each_byte(0x80);
}

/// The closing quote of a string that has no escape and no control character, or null.
inline const char* find_closing_quote(const char* at, const char* end) {
  for (; at < end; at += 8) {
    const auto word = load<uint64_t>(at);
    const uint64_t found =
        bytes_below(word ^ each_byte('"'), 1) | bytes_below(word ^ each_byte('\\'), 1) | bytes_below(word, 0x20);
    if (found == 0) continue;
    at += std::countr_zero(found) / 8;
    return at < end && *at == '"' ? at : nullptr;
  }
  return nullptr;
}

/// The end of one or more digits, or null. Eight at a time, since numbers vary in length and a loop would mispredict.
inline const char* scan_digits(const char* at, const char* end) {
  const char* const first = at;
  for (; at < end; at += 8) {
    const uint64_t word = load<uint64_t>(at) ^ each_byte('0');
    const uint64_t others = (((word & each_byte(0x7F)) + each_byte(0x80 - 10)) | word) & each_byte(0x80);
    if (others == 0) continue;
    at += std::countr_zero(others) / 8;
    break;
  }
  at = std::min(at, end);
  return at > first ? at : nullptr;
}

inline const char* scan_number(const char* at, const char* end) {
  const char* const whole = at + (*at == '-' ? 1 : 0);
  at = scan_digits(whole, end);
  if (at == nullptr || (*whole == '0' && at - whole > 1)) return nullptr;
  if (at != end && *at == '.') at = scan_digits(at + 1, end);
  if (at == nullptr || at == end || to_lower(*at) != 'e') return at;
  return scan_digits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1), end);
}

}  // namespace

const char* scan_bare_value(const char* at, const char* end) {
  if (*at <= '9') return scan_number(at, end);
  for (const std::string_view word : {"null", "true", "false"}) {
    if (std::string_view(at, end).starts_with(word)) return at + word.size();
  }
  return nullptr;
}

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

JsonLayout::JsonLayout(std::string_view row, std::span<const Scalar> scalars, std::vector<size_t> present)
    : closing_({scalars.empty() ? row.begin() : scalars.back().token.end(), row.end()}), present_(std::move(present)) {
  const char* from = row.begin();
  for (const Scalar& scalar : scalars) {
    steps_.push_back({Literal({from, scalar.token.begin()}), scalar.leaf});
    from = scalar.token.end();
  }
}

[[gnu::flatten]] const char* JsonLayout::match(const char* at, const char* end, RowBuilder& rows) const {
  for (const Step& step : steps_) {
    at = step.before.match(at, end);
    if (at == nullptr || at == end) return nullptr;
    const bool quoted = *at == '"';
    const char* const first = at + (quoted ? 1 : 0);
    const char* const last = quoted ? find_closing_quote(first, end) : scan_bare_value(first, end);
    if (last == nullptr) return nullptr;
    at = last + (quoted ? 1 : 0);
    if (step.leaf == skipped || (!quoted && *first == 'n')) continue;
    if (step.leaf == only_null || !rows.set(step.leaf, {first, last})) return nullptr;
  }
  for (const size_t leaf : present_) rows.set_present(leaf);
  return closing_.match(at, end);
}

}  // namespace weir
