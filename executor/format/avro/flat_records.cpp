#include "executor/format/avro/flat_records.h"

#include "executor/column/bytes.h"
#include "executor/format/typed/typed_file.h"

namespace weir {
namespace {

/// A branch, a number of up to eight bytes, and eight bytes of a value.
constexpr ptrdiff_t most_read_ahead = 17;

/// Reads a number of up to eight bytes with no loop. Returns its end, or null for a longer one.
[[gnu::always_inline]] inline const char* take_short_zigzag(const char* at, int64_t& number) {
  const auto word = load<uint64_t>(at);
  const uint64_t stops = ~word & 0x8080808080808080ULL;
  uint64_t bits = word & (stops ^ (stops - 1)) & 0x7F7F7F7F7F7F7F7FULL;
  bits = (bits & 0x007F007F007F007FULL) | (bits & 0x7F007F007F007F00ULL) >> 1U;
  bits = (bits & 0x00003FFF00003FFFULL) | (bits & 0x3FFF00003FFF0000ULL) >> 2U;
  bits = (bits & 0x000000000FFFFFFFULL) | (bits & 0x0FFFFFFF00000000ULL) >> 4U;
  number = static_cast<int64_t>((bits >> 1U) ^ (0 - (bits & 1U)));
  return stops != 0 ? at + std::countr_zero(stops) / 8 + 1 : nullptr;
}

}  // namespace

std::optional<FlatRecords::Part> FlatRecords::part_for(const AvroType& type, bool is_wanted,
                                                       const InputSchema& schema) {
  using enum AvroType::Kind;
  const Meaning& meaning = type.meaning;
  const bool is_plain = meaning.is(Meaning::Kind::plain);
  if (type.is(float64) || type.is(boolean)) return Part{type.is(boolean) ? Way::boolean : Way::float64};
  if (type.is(bytes) || type.is(string)) {
    if (!is_wanted) return Part{Way::skip_bytes};
    if (is_plain && type.is(string))
      return Part{.way = Way::text, .most = static_cast<int64_t>(schema.limits.row_bytes)};
    if (!meaning.is(Meaning::Kind::decimal) || !type.lacking.empty() || meaning.precision > max_narrow_precision)
      return std::nullopt;
    const auto most = static_cast<int64_t>(powers_of_ten.at(static_cast<size_t>(meaning.precision))) - 1;
    return Part{.way = Way::decimal, .least = -most, .most = most};
  }
  if (!type.is(int32) && !type.is(int64)) return std::nullopt;
  if (!is_wanted) return Part{Way::skip_number};
  if (is_plain)
    return type.is(int64) ? Part{Way::number} : Part{.way = Way::number, .least = INT32_MIN, .most = INT32_MAX};
  // These are the days from 1970 to the year 9999. Earlier times take the slow path.
  constexpr int64_t days = 2'932'532;
  if (meaning.is(Meaning::Kind::date)) return Part{.way = Way::number, .least = 0, .most = days};
  const bool is_utc =
      meaning.is(Meaning::Kind::instant) || (meaning.is(Meaning::Kind::local_time) && schema.zone.is_utc());
  if (!is_utc || !type.is(int64) || meaning.scale > 6) return std::nullopt;
  const int64_t factor = meaning.scale == 3 ? 1000 : 1;
  return Part{.way = Way::number, .least = 0, .most = days * micros_per_day / factor, .factor = factor};
}

FlatRecords::FlatRecords(const AvroType& record, const std::vector<bool>& wanted, const InputSchema& schema) {
  for (const AvroType* field : record.parts) {
    const bool has_two_branches = field->is_optional && field->parts.size() == 2;
    const size_t branch = has_two_branches && field->parts[0]->is(AvroType::Kind::null) ? 1 : 0;
    std::optional<Part> part =
        part_for(has_two_branches ? *field->parts[branch] : *field, wanted[parts_.size()], schema);
    if (!part) {
      parts_.clear();
      return;
    }
    part->is_optional = has_two_branches;
    part->value_branch = static_cast<char>(2 * branch);
    parts_.push_back(*part);
  }
}

[[gnu::always_inline]] inline const char* FlatRecords::take_value(const Part& part, const char* at, const char* end,
                                                                  Column* leaf, Row row) {
  if (part.way >= Way::float64) {
    if (leaf != nullptr)
      part.way == Way::boolean ? leaf->set(row, int64_t{*at != 0 ? 1 : 0}) : leaf->set(row, load<double>(at));
    return at + (part.way == Way::boolean ? 1 : sizeof(double));
  }
  int64_t number = 0;
  at = take_short_zigzag(at, number);
  if (at == nullptr || part.way == Way::skip_number) return at;
  if (part.way != Way::number) {
    if (number < 0 || number > end - at) return nullptr;
    const std::string_view bytes(std::exchange(at, at + number), static_cast<size_t>(number));
    if (part.way == Way::skip_bytes) return at;
    if (part.way == Way::text) {
      if (number > part.most || !is_text(bytes)) return nullptr;
      leaf->set(row, bytes);
      return at;
    }
    if (number == 0 || number > 8) return nullptr;
    number = static_cast<int64_t>(__builtin_bswap64(load<uint64_t>(bytes.data()))) >> (64 - 8 * bytes.size());
  }
  if (number < part.least || number > part.most) return nullptr;
  leaf->set(row, number * part.factor);
  return at;
}

size_t FlatRecords::take(std::string_view bytes, Column* const* leaves, Row row) const {
  const char* at = bytes.begin();
  for (const Part& part : parts_) {
    Column* const leaf = *leaves++;
    if (bytes.end() - at < most_read_ahead) return 0;
    if (const char branch = part.is_optional ? *at++ : part.value_branch; branch != part.value_branch) {
      if (branch != 2 - part.value_branch) return 0;
      if (leaf != nullptr) leaf->set_null(row);
      continue;
    }
    at = take_value(part, at, bytes.end(), leaf, row);
    if (at == nullptr) return 0;
  }
  return static_cast<size_t>(at - bytes.begin());
}

}  // namespace weir
