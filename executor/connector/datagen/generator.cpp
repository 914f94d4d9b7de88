#include "executor/connector/datagen/generator.h"

#include <fmt/core.h>

#include "executor/column/bytes.h"
#include "executor/column/ranges.h"

namespace weir {
namespace {

constexpr int64_t micros_per_second = 1'000'000;

double unit_interval(uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

/// An offset below `count`. With a skew, offset k is drawn in rough proportion to 1 / (k + 1)^skew, as by Zipf's law.
Int128 draw(uint64_t bits, Int128 count, double skew) {
  if (skew == 0)
    return count > UINT64_MAX ? bits : static_cast<Int128>((__uint128_t{bits} * static_cast<uint64_t>(count)) >> 64U);
  const double top = static_cast<double>(count) + 1;
  const double u = unit_interval(bits);
  const double rank = skew == 1 ? std::pow(top, u) : std::pow(u * (std::pow(top, 1 - skew) - 1) + 1, 1 / (1 - skew));
  return std::clamp<Int128>(static_cast<Int128>(rank) - 1, 0, count - 1);
}

std::optional<Int128> read_units(const Options& options, const std::string& key, const SqlType& type) {
  if (!options.has(key)) return std::nullopt;
  const ParsedDecimal parsed = parse_decimal(options.required(key), max_decimal_precision - 1, type.scale);
  if (parsed.status == ParsedDecimal::Status::exact && ExactRange(type).holds(parsed.value)) return parsed.value;
  throw options.error(key, fmt::format("'{}' must be a value of the type {}", key, to_string(type)));
}

}  // namespace

Generator::Rule Generator::read_rule(const Field& leaf, const Options& options) {
  const auto key = [&](std::string_view name) { return fmt::format("fields.{}.{}", leaf.name, name); };
  if (leaf.type.is_nested())
    throw unsupported("generating a value of the type " + to_string(leaf.type), options.owner(),
                      "compute it from other columns");
  Rule rule{leaf.type};
  rule.is_sequence = options.choice(key("kind"), std::array<std::string, 2>{"random", "sequence"}) == 1;
  rule.skew = options.number(key("skew"), 0, 10).value_or(0);
  rule.null_rate = options.number(key("null-rate"), 0, 1).value_or(0);
  rule.length = static_cast<size_t>(options.integer(key("length"), 0, 1 << 20).value_or(100));
  rule.has_varying_length = options.flag(key("var-len"));
  rule.max_past = options.duration(key("max-past")).value_or(Duration{});
  const bool is_exact = leaf.type.is_integer() || leaf.type.is(TypeKind::decimal);
  const std::string least = key(rule.is_sequence ? "start" : "min");
  const std::string most = key(rule.is_sequence ? "end" : "max");
  if (rule.is_sequence && !leaf.type.is_integer() && !leaf.type.is(TypeKind::string)) {
    throw options.error(key("kind"), "a sequence needs an integer or STRING column");
  }
  if (leaf.type.is_floating()) {
    rule.least_real = options.number(least, -1e38, 1e38).value_or(0);
    rule.most_real = options.number(most, rule.least_real, 1e38).value_or(rule.least_real + 1);
    return rule;
  }
  const SqlType range = is_exact ? leaf.type : SqlType{TypeKind::bigint};
  const Int128 top =
      range.is_integer() ? integer_max(range.kind) : power_of_ten(std::min(range.precision, max_narrow_precision)) - 1;
  rule.least =
      read_units(options, least, range).value_or(range.is_integer() && is_exact && !rule.is_sequence ? -top - 1 : 0);
  rule.most = read_units(options, most, range).value_or(top);
  if (rule.least > rule.most) throw options.error(most, fmt::format("'{}' must not be below '{}'", most, least));
  return rule;
}

Generator::Generator(const StreamDefinition& stream)
    : seed_(static_cast<uint64_t>(stream.options.integer("seed", 0).value_or(0))),
      rate_(stream.options.integer("rows-per-second", 1, 1'000'000'000).value_or(10'000)),
      duplicate_rate_(stream.options.number("duplicate-rate", 0, 0.99).value_or(0)),
      row_count_(stream.options.integer("number-of-rows", 0)) {
  const Schema leaves = leaves_of(stream.input);
  for (size_t i = 0; i < leaves.size(); ++i) {
    Rule& rule = rules_.emplace_back(read_rule(leaves[i], stream.options));
    // The leaf that says whether a ROW is there must not be drawn.
    if (leaves[i].type.is(TypeKind::boolean) && i + 1 < leaves.size() &&
        leaves[i + 1].name.starts_with(leaves[i].name + '.'))
      rule = {{TypeKind::row}};
    const Int128 length = rule.most - rule.least + 1;
    const bool ends = rule.is_sequence && stream.options.has(fmt::format("fields.{}.end", leaves[i].name));
    if (ends && length < row_count_.value_or(UINT64_MAX)) row_count_ = static_cast<uint64_t>(length);
  }
}

uint64_t Generator::rows_at_once() const {
  uint64_t row_bytes = 0;
  for (const Rule& rule : rules_) row_bytes += sizeof(Int128) + (rule.type.is(TypeKind::string) ? rule.length : 0);
  return std::clamp<uint64_t>((uint64_t{64} << 20U) / std::max<uint64_t>(row_bytes, 1), 1, 131'072);
}

Duration Generator::time_for(int64_t rows) const {
  const Int128 longest = longest_interval.count();
  return Duration{static_cast<int64_t>(
      std::clamp(floor_divide<Int128>(Int128{rows} * micros_per_second, rate_), -longest, longest))};
}

uint64_t Generator::rows_in(Duration time) const {
  return static_cast<uint64_t>(Int128{std::max(time, Duration{}).count()} * rate_ / micros_per_second);
}

uint64_t Generator::random(uint64_t row, uint64_t stream) const {
  const std::array input{seed_, row, stream};
  return hash_bytes({reinterpret_cast<const char*>(input.data()), sizeof input});
}

/// A duplicate repeats one of the hundred rows before it.
uint64_t Generator::original_of(uint64_t row) const {
  while (row > 0 && duplicate_rate_ > 0 && unit_interval(random(row, UINT64_MAX)) < duplicate_rate_) {
    row -= 1 + random(row, UINT64_MAX - 1) % std::min<uint64_t>(row, 100);
  }
  return row;
}

void Generator::set(Column& column, Row at, size_t leaf, uint64_t row, Anchor anchor) const {
  const Rule& rule = rules_[leaf];
  if (rule.null_rate > 0 && unit_interval(random(row, 2 * leaf + 1)) < rule.null_rate) return column.set_null(at);
  const uint64_t bits = random(row, 2 * leaf);
  const Int128 count = rule.most - rule.least + 1;
  const Int128 number = rule.least + (rule.is_sequence ? row % count : draw(bits, count, rule.skew));
  if (rule.type.is_temporal()) {
    const Duration past{static_cast<int64_t>(draw(bits, Int128{rule.max_past.count()} + 1, rule.skew))};
    const Instant time = std::clamp(anchor.time + time_for(static_cast<int64_t>(row - anchor.row)) - past,
                                    earliest_timestamp, latest_timestamp);
    column.set(at, rule.type.is(TypeKind::date) ? floor_divide(micros_of(time), micros_per_day)
                                                : micros_of(truncated(time, rule.type.precision)));
  } else if (rule.type.is(TypeKind::string)) {
    // Equal numbers give equal text, so a range sets how many different strings there are.
    std::string text = rule.is_sequence ? fmt::format("{}", static_cast<int64_t>(number)) : "";
    while (!rule.is_sequence && text.size() < rule.length)
      text += fmt::format("{:016x}", random(static_cast<uint64_t>(number), ~(leaf << 32U) - text.size() - 2));
    const size_t length = rule.has_varying_length && rule.length > 0 ? 1 + hash_bytes(text) % rule.length : rule.length;
    column.set(at, std::string_view(text).substr(0, rule.is_sequence ? text.size() : length));
  } else if (rule.type.is_floating()) {
    column.set(at, check_floating(rule.least_real + unit_interval(bits) * (rule.most_real - rule.least_real),
                                  rule.type.kind, false)
                       .value);
  } else if (column.storage() == Storage::int128) {
    column.set(at, number);
  } else {
    column.set(at, static_cast<int64_t>(rule.type.is(TypeKind::row)       ? 1
                                        : rule.type.is(TypeKind::boolean) ? bits & 1U
                                                                          : number));
  }
}

DecodedRows Generator::generate(const InputSchema& schema, uint64_t first, uint64_t count, Anchor anchor) const {
  DecodedRows rows;
  for (uint64_t done = 0; done < count; done += schema.batch_rows) {
    Batch batch{std::min<uint64_t>(schema.batch_rows, count - done)};
    std::vector<uint64_t> originals;
    for (const Row row : batch.rows()) originals.push_back(original_of(first + done + row));
    batch.columns.resize(rules_.size());
    for (size_t leaf = 0; leaf < rules_.size(); ++leaf) {
      if (!schema.wanted[leaf]) continue;
      Column column(rules_[leaf].type.storage(), batch.size);
      for (const Row row : batch.rows()) set(column, row, leaf, originals[row], anchor);
      batch.columns[leaf] = share(std::move(column));
    }
    rows.batches.push_back({std::move(batch), {}, first + done});
  }
  return rows;
}

}  // namespace weir
