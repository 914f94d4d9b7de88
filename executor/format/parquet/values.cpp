#include "executor/format/parquet/values.h"

#include <cmath>

#include "executor/column/ranges.h"
#include "executor/expression/json_values.h"

namespace weir::parquet {
namespace {

double from_float16(uint16_t bits) {
  const int exponent = (bits >> 10U) & 0x1F;
  const int fraction = bits & 0x3FF;
  const double size = exponent == 0x1F ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0  ? std::ldexp(fraction, -24)
                                       : std::ldexp(fraction + 1024, exponent - 25);
  return (bits & 0x8000U) != 0 ? -size : size;
}

class ValueConverter {
 public:
  ValueConverter(const RawValues& raw, const StoredColumn& column, const InputSchema& schema, Column& out, Row first)
      : raw_(raw),
        column_(column),
        element_(column.element),
        meaning_(element_.meaning),
        schema_(schema),
        out_(out),
        first_(first) {}

  void convert() {
    switch (element_.physical.value()) {
      case Physical::boolean:
        return each<uint8_t>([](uint8_t flag) { return int64_t{flag != 0 ? 1 : 0}; });
      case Physical::int32:
        return element_.is_signed ? integers<int32_t>() : integers<uint32_t>();
      case Physical::int64:
        return element_.is_signed ? integers<int64_t>() : integers<uint64_t>();
      case Physical::int96:
        return each<std::array<char, 12>>(
            [this](const std::array<char, 12>& time) { return from_julian(time.data()); });
      case Physical::float32:
        return each<float>([](float number) { return double{number}; });
      case Physical::float64:
        return each<double>([](double number) { return number; });
      default:
        return texts();
    }
  }

 private:
  [[noreturn, gnu::noinline]] void refuse(std::string_view what) const {
    throw BrokenBytes(fmt::format("has {} in the column {}; a query that leaves that column out can read it", what,
                                  shown(column_.path)));
  }

  template <class Stored, class Convert>
  void each(Convert convert) {
    const auto stored = [numbers = raw_.numbers, texts = raw_.texts](size_t i) {
      if constexpr (std::is_same_v<Stored, std::string_view>)
        return texts[i];
      else
        return load<Stored>(numbers + i * sizeof(Stored));
    };
    auto* const values = out_.values<decltype(convert(Stored{}))>() + first_;
    for (size_t i = 0, count = raw_.count; i < count; ++i) values[i] = out_.keep(convert(stored(i)));
  }

  int64_t checked_moment(std::optional<int64_t> moment) const {
    if (!moment) refuse("a date or a time outside the years 0000 to 9999");
    return *moment;
  }

  /// Nanoseconds of the day, and then its Julian number.
  int64_t from_julian(const char* bytes) const {
    constexpr int64_t day_of_1970 = 2'440'588;
    const int64_t days =
        checked_moment(Meaning{Meaning::Kind::date}.moment(load<int32_t>(bytes + 8) - day_of_1970, schema_.zone));
    return checked_moment(Meaning{Meaning::Kind::instant, 6}.moment(
        days * micros_per_day + floor_divide<int64_t>(load<int64_t>(bytes), 1000), schema_.zone));
  }

  /// `units` gives an integer or a decimal, or nothing if it is too large.
  template <class Stored, class Units>
  void exact(Units units) {
    const auto checked = [this, units, range = ExactRange(column_.type)](Stored stored) {
      const std::optional<Int128> number = units(stored);
      if (!number || !range.holds(*number)) refuse("a number that is too large for its own type");
      return *number;
    };
    column_.type.storage() == Storage::int128
        ? each<Stored>(checked)
        : each<Stored>([checked](Stored stored) { return static_cast<int64_t>(checked(stored)); });
  }

  template <class Stored>
  void integers() {
    if (meaning_.is_moment())
      return each<Stored>([this, meaning = meaning_](Stored count) {
        return checked_moment(meaning.moment(static_cast<int64_t>(count), schema_.zone));
      });
    if (meaning_.is(Meaning::Kind::time_of_day))
      return each<Stored>(
          [this](Stored count) { return std::string_view(text_ = meaning_.time_of_day(static_cast<int64_t>(count))); });
    if (column_.type.is(TypeKind::bigint) || (column_.type.is(TypeKind::integer) && std::is_same_v<Stored, int32_t>))
      return each<Stored>([](Stored number) { return static_cast<int64_t>(number); });
    exact<Stored>([](Stored number) { return std::optional<Int128>(number); });
  }

  void texts() {
    using Text = std::string_view;
    if (meaning_.is(Meaning::Kind::decimal)) return exact<Text>(big_endian_number);
    if (element_.annotation == Annotation::float16)
      return each<Text>([](Text bytes) { return from_float16(load<uint16_t>(bytes.data())); });
    each<Text>([this](Text bytes) -> Text {
      if (bytes.size() > schema_.limits.row_bytes)
        throw too_large("a value", schema_.limits.row_bytes, "--max-row-size");
      if (meaning_.is(Meaning::Kind::uuid)) return text_ = uuid_text(bytes);
      if (!is_text(bytes)) refuse("bytes that are not text, for which Weir has no type,");
      if (!meaning_.is(Meaning::Kind::json)) return bytes;
      if (!append_canonical_json(text_.erase(), bytes)) refuse("text that is not valid JSON");
      return text_;
    });
  }

  const RawValues& raw_;
  const StoredColumn& column_;
  const SchemaElement& element_;
  const Meaning& meaning_;
  const InputSchema& schema_;
  Column& out_;
  Row first_;
  std::string text_;
};

}  // namespace

void convert_values(const RawValues& raw, const StoredColumn& column, const InputSchema& schema, Column& out,
                    Row first) {
  ValueConverter(raw, column, schema, out, first).convert();
}

std::optional<std::pair<Value, Value>> bounds_of(const Chunk& chunk, const StoredColumn& column,
                                                 const InputSchema& schema) try {
  const SchemaElement& element = column.element;
  const Meaning& meaning = element.meaning;
  const bool keeps_order = column.lacking.empty() && element.annotation != Annotation::null &&
                           element.physical != Physical::int96 && !column.type.is_floating() &&
                           (column.type.storage() != Storage::string || meaning.is(Meaning::Kind::plain)) &&
                           (!meaning.is(Meaning::Kind::local_time) || schema.zone.is_utc());
  const size_t width = stored_width(element);
  if (!keeps_order || !chunk.least || !chunk.most ||
      (width > 0 && (chunk.least->size() != width || chunk.most->size() != width)))
    return std::nullopt;
  const std::array<std::string_view, 2> texts{*chunk.least, *chunk.most};
  const std::string numbers = *chunk.least + *chunk.most;
  Column both(column.type.storage(), 2);
  convert_values({2, numbers.data(), texts}, column, schema, both, 0);
  return std::pair{both.value_at(0), both.value_at(1)};
} catch (const BrokenBytes&) {
  // A bound need not be a value itself.
  return std::nullopt;
}

}  // namespace weir::parquet
