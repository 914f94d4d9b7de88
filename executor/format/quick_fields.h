#pragma once

#include "executor/column/byte_scan.h"
#include "executor/format/row_builder.h"
#include "parser/value/decimal.h"

/// The fast paths for the usual spellings of values. Each is called with the start of a value in padded text, and a
/// row. It stores the value in that row and returns where the value ends, which the caller must check is the end of the
/// field. Null means that the field needs `RowBuilder::set`.
///
/// Each copies what it needs of its leaf, so that a loop over many rows keeps that in registers. None branches on what
/// varies from row to row, such as a number's sign or length.
namespace weir {

inline constexpr auto small_powers_of_ten = [] {
  std::array<uint64_t, max_narrow_precision + 1> powers{};
  for (size_t i = 0; i < powers.size(); ++i) powers[i] = static_cast<uint64_t>(powers_of_ten[i]);
  return powers;
}();

/// Up to 16 digits. If more follow, they are left for the caller to stumble on.
struct Digits {
  explicit Digits(const char* at) : count(count_digits(at)), value(count > 0 ? value_of_digits(at, count) : 0) {
    if (const unsigned more = count == 8 ? count_digits(at + 8) : 0; more > 0) {
      value = value * small_powers_of_ten[more] + value_of_digits(at + 8, more);
      count += more;
    }
  }

  /// Whether there are any, with no leading zero.
  bool are_a_number() const {
    static constexpr auto least = [] {
      std::array<uint64_t, 17> by_count{UINT64_MAX, 0};
      for (size_t digits = 2; digits < by_count.size(); ++digits) by_count[digits] = small_powers_of_ten[digits - 1];
      return by_count;
    }();
    return value >= least[count];
  }

  unsigned count;
  uint64_t value;
};

/// The column of a leaf.
template <class T>
class QuickTarget {
 public:
  explicit QuickTarget(const RowBuilder::Leaf& leaf) : values_(static_cast<T*>(leaf.values)), nulls_(leaf.nulls) {}

  void put(Row row, T value) const {
    values_[row] = value;
    nulls_[row] = 0;
  }

 private:
  T* values_;
  uint8_t* nulls_;
};

/// An integer, or a narrow decimal whose scale holds the fraction.
template <bool HasScale>
class QuickExact {
 public:
  explicit QuickExact(const RowBuilder::Leaf& leaf)
      : target_(leaf), most_(static_cast<uint64_t>(leaf.most)), scale_(leaf.fraction_digits) {}

  const char* operator()(const char* at, Row row) const {
    const auto minus = static_cast<uint64_t>(*at == '-');
    const Digits whole(at += minus);
    if (!whole.are_a_number()) return nullptr;
    at += whole.count;
    uint64_t units = whole.value;
    if constexpr (HasScale) {
      if (whole.count + scale_ > max_narrow_precision) return nullptr;
      units *= small_powers_of_ten[scale_];
      if (*at == '.') {
        const Digits fraction(at + 1);
        if (fraction.count - 1 >= scale_) return nullptr;
        units += fraction.value * small_powers_of_ten[scale_ - fraction.count];
        at += 1 + fraction.count;
      }
    }
    if (units > most_) return nullptr;
    target_.put(row, static_cast<int64_t>((units ^ -minus) + minus));
    return at;
  }

 private:
  QuickTarget<int64_t> target_;
  uint64_t most_;
  unsigned scale_;
};

/// A `DOUBLE` of up to 15 digits. Those digits and the power of ten are both exact, so one division rounds correctly.
class QuickDouble {
 public:
  explicit QuickDouble(const RowBuilder::Leaf& leaf) : target_(leaf) {}

  const char* operator()(const char* at, Row row) const {
    const auto minus = static_cast<uint64_t>(*at == '-');
    const Digits whole(at += minus);
    at += whole.count;
    const auto points = static_cast<unsigned>(*at == '.');
    const Digits fraction(at += points);
    if (!whole.are_a_number() || fraction.count < points || whole.count + fraction.count > 15) return nullptr;
    const auto unit = static_cast<int64_t>(small_powers_of_ten[fraction.count]);
    const int64_t units = static_cast<int64_t>(whole.value) * unit + static_cast<int64_t>(fraction.value);
    const double size = static_cast<double>(units) / static_cast<double>(unit);
    target_.put(row, std::bit_cast<double>(std::bit_cast<uint64_t>(size) | minus << 63U));
    return at + fraction.count;
  }

 private:
  QuickTarget<double> target_;
};

/// Remembers the `YYYY-MM-DD` and the space or `T` at `at`. Returns false if they are not there.
bool learn_day(RowBuilder::Leaf& leaf, const char* at);

/// `YYYY-MM-DD HH:MM:SS`, with a fraction that the precision holds, and then `Z`, `+HH:MM` or no offset.
class QuickTimestamp {
 public:
  explicit QuickTimestamp(RowBuilder::Leaf& leaf)
      : leaf_(leaf), target_(leaf), precision_(leaf.fraction_digits), zone_is_utc_(leaf.schema->zone.is_utc()) {}

  const char* operator()(const char* at, Row row) const {
    const bool is_same_day = load<uint64_t>(at) == leaf_.day_text[0] && load<uint64_t>(at + 3) == leaf_.day_text[1];
    if (!is_same_day && !learn_day(leaf_, at)) [[unlikely]]
      return nullptr;
    const int64_t seconds = seconds_of(load<uint64_t>(at + 11));
    if (seconds < 0) return nullptr;
    int64_t micros = leaf_.day + seconds * 1'000'000;
    at += 19;
    if (*at == '.') {
      const unsigned count = count_digits(++at);
      if (count - 1 >= precision_) return nullptr;
      micros += static_cast<int64_t>(value_of_digits(at, count) * small_powers_of_ten[6 - count]);
      at += count;
    }
    if (*at == 'Z') {
      ++at;
    } else if (*at == '+' || *at == '-') {
      const int64_t offset = seconds_of(load<uint64_t>(at + 1) << 24U >> 24U | load<uint64_t>("\0\0\0\0\0:00"));
      if (offset < 0 || offset > int64_t{14} * 3600) return nullptr;
      micros += (*at == '+' ? -offset : offset) * 1'000'000;
      at += 6;
    } else if (!zone_is_utc_) {
      micros = micros_of(leaf_.schema->zone.to_instant(LocalTime{Duration{micros}}));
    }
    if (!is_timestamp(instant_at(micros))) return nullptr;
    target_.put(row, micros);
    return at;
  }

 private:
  /// The second of the day that the text `HH:MM:SS` names, or -1.
  static int64_t seconds_of(uint64_t text) {
    const uint64_t digits = text ^ load<uint64_t>("00:00:00");
    // Adding this sets the high bit of each byte that is too large for its place.
    constexpr uint64_t headroom = 0x767A7F767A7F767DULL;
    const uint64_t pairs = digits * 10 + (digits >> 8U);
    const uint64_t hours = pairs & 0xFFU;
    if ((((digits + headroom) | digits) & each_byte(0x80)) != 0 || hours > 23) return -1;
    return static_cast<int64_t>(hours * 3600 + (pairs >> 24U & 0xFFU) * 60 + (pairs >> 48U & 0xFFU));
  }

  RowBuilder::Leaf& leaf_;
  QuickTarget<int64_t> target_;
  unsigned precision_;
  bool zone_is_utc_;
};

/// A time since 1970 that lies between 2001 and 2100, so that its length tells its unit: 10 digits of seconds, 13 of
/// milliseconds or 16 of microseconds.
class QuickEpoch {
 public:
  explicit QuickEpoch(const RowBuilder::Leaf& leaf)
      : target_(leaf), unit_(leaf.schema->rules.epoch_unit), precision_(static_cast<int>(leaf.fraction_digits)) {}

  const char* operator()(const char* at, Row row) const {
    constexpr uint64_t year_2100 = 4'102'444'800'000'000;
    const Digits digits(at);
    const EpochUnit unit = digits.count == 10   ? EpochUnit::seconds
                           : digits.count == 13 ? EpochUnit::millis
                           : digits.count == 16 ? EpochUnit::micros
                                                : EpochUnit::detect;
    const uint64_t micros = digits.value * small_powers_of_ten[16 - digits.count];
    if (unit == EpochUnit::detect || (unit_ != unit && unit_ != EpochUnit::detect) || !digits.are_a_number() ||
        micros >= year_2100)
      return nullptr;
    target_.put(row, micros_of(truncated(instant_at(static_cast<int64_t>(micros)), precision_)));
    return at + digits.count;
  }

 private:
  QuickTarget<int64_t> target_;
  EpochUnit unit_;
  int precision_;
};

/// Calls `use` with the fast path for text up to the first control character or either of two stops. With no leaf, the
/// text is only passed over.
template <class Use>
void with_quick_text(RowBuilder::Leaf* leaf, const char* end, char stop, char other_stop, Use use) {
  const auto skip = [=](const char* at, Row /*row*/) { return find_stop(at, end, stop, other_stop); };
  if (leaf == nullptr) return use(skip);
  use([skip, end, leaf, target = QuickTarget<std::string_view>(*leaf)](const char* at, Row row) -> const char* {
    const char* const last = skip(at, row);
    if (last >= end) return nullptr;
    target.put(row, leaf->column.keep_padded({at, last}));
    return last;
  });
}

/// One of the above, between double quotes.
template <class Quick>
struct InQuotes {
  const char* operator()(const char* at, Row row) const {
    const char* const last = *at == '"' ? quick(at + 1, row) : nullptr;
    return last != nullptr && *last == '"' ? last + 1 : nullptr;
  }

  Quick quick;
};
template <class Quick>
InQuotes(Quick) -> InQuotes<Quick>;

/// Calls `use` with the fast path for a leaf of numbers or times whose values are spelt like the one at `sample`.
/// Returns false if there is none.
template <class Use>
bool with_quick_number(RowBuilder::Leaf& leaf, const char* sample, Use use) {
  using Kind = RowBuilder::Leaf::Kind;
  if (leaf.kind == Kind::number) {
    leaf.fraction_digits > 0 ? use(QuickExact<true>(leaf)) : use(QuickExact<false>(leaf));
  } else if (leaf.kind == Kind::floating) {
    use(QuickDouble(leaf));
  } else if (leaf.kind == Kind::timestamp) {
    // A survey must see a number, since a column that has one is no longer taken for a timestamp.
    sample[4] == '-' || leaf.schema->surveys ? use(QuickTimestamp(leaf)) : use(QuickEpoch(leaf));
  } else {
    return false;
  }
  return true;
}

}  // namespace weir
