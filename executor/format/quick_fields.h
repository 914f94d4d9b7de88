#pragma once

#include "executor/column/byte_scan.h"
#include "executor/format/row_builder.h"
#include "parser/value/decimal.h"

/// The fast paths for the usual spellings of values. Each finds the end of a value as it reads it, stores it in the
/// current row and returns that end, which the caller must check is the end of the field. Null means that the field
/// needs `RowBuilder::set`. The text must be padded.
namespace weir {

inline constexpr auto small_powers_of_ten = [] {
  std::array<uint64_t, max_narrow_precision + 1> powers{};
  for (size_t i = 0; i < powers.size(); ++i) powers[i] = static_cast<uint64_t>(powers_of_ten[i]);
  return powers;
}();

/// Up to 16 digits with no leading zero, and up to 8 of a fraction that the scale holds.
inline const char* take_number(RowBuilder::Leaf& leaf, Row row, const char* at) {
  const bool negative = *at == '-';
  if (negative) [[unlikely]]
    ++at;
  unsigned digits = count_digits(at);
  if (digits == 0 || (*at == '0' && digits > 1)) return nullptr;
  uint64_t units = value_of_digits(at, digits);
  if (const unsigned more = digits == 8 ? count_digits(at + 8) : 0; more > 0) {
    units = units * small_powers_of_ten[more] + value_of_digits(at + 8, more);
    digits += more;
  }
  at += digits;
  if (leaf.fraction_digits > 0) {
    if (digits + leaf.fraction_digits > max_narrow_precision) return nullptr;
    units *= small_powers_of_ten[leaf.fraction_digits];
    if (*at == '.') {
      const unsigned count = count_digits(++at);
      if (count == 0 || count > leaf.fraction_digits) return nullptr;
      units += value_of_digits(at, count) * small_powers_of_ten[leaf.fraction_digits - count];
      at += count;
    }
  }
  const auto value = static_cast<int64_t>(units);
  if (value > leaf.most) return nullptr;
  leaf.put(row, negative ? -value : value);
  return at;
}

/// Remembers the `YYYY-MM-DD` and the space or `T` at `at`. Returns false if they are not there.
bool learn_day(RowBuilder::Leaf& leaf, const char* at);

/// `YYYY-MM-DD HH:MM:SS`, with a fraction that the precision holds, and `Z` or no offset.
inline const char* take_timestamp(RowBuilder::Leaf& leaf, Row row, const char* at) {
  const bool is_same_day = load<uint64_t>(at) == leaf.day_text[0] && load<uint64_t>(at + 3) == leaf.day_text[1];
  if (!is_same_day && !learn_day(leaf, at)) return nullptr;
  constexpr uint64_t colons = 0x0000FF0000FF0000ULL;
  const uint64_t clock = load<uint64_t>(at + 11) ^ load<uint64_t>("00:00:00");
  if ((bytes_over_nine(clock) | (clock & colons)) != 0) return nullptr;
  const uint64_t pairs = clock * 10 + (clock >> 8U);
  const uint64_t hours = pairs & 0xFFU;
  const uint64_t minutes = pairs >> 24U & 0xFFU;
  const uint64_t seconds = pairs >> 48U & 0xFFU;
  if (hours > 23 || minutes > 59 || seconds > 59) return nullptr;
  uint64_t micros = (hours * 3600 + minutes * 60 + seconds) * 1'000'000;
  at += 19;
  if (*at == '.') {
    const unsigned count = count_digits(++at);
    if (count == 0 || count > leaf.fraction_digits) return nullptr;
    micros += value_of_digits(at, count) * small_powers_of_ten[6 - count];
    at += count;
  }
  const int64_t local = leaf.day + static_cast<int64_t>(micros);
  const bool is_utc = *at == 'Z';
  const Instant instant = is_utc ? instant_at(local) : leaf.schema->zone.to_instant(LocalTime{Duration{local}});
  if (!is_timestamp(instant)) return nullptr;
  leaf.put(row, micros_of(instant));
  return at + (is_utc ? 1 : 0);
}

/// For a field whose end is known.
inline void put_string(RowBuilder::Leaf& leaf, Row row, std::string_view text) {
  leaf.put(row, leaf.column.keep_padded(text));
}

}  // namespace weir
