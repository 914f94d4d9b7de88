// APPROX_COUNT_DISTINCT. Its value depends only on the set of the values' hashes, however they came.

#include <bit>
#include <numbers>

#include "executor/aggregate/accumulator.h"

namespace weir {
namespace {

constexpr unsigned index_bits = 14;
constexpr size_t register_count = size_t{1} << index_bits;
constexpr size_t most_hashes = 1024;

void raise_register(std::span<char> registers, uint64_t hash) {
  const auto rank = static_cast<char>(std::countl_zero(hash << index_bits | register_count / 2) + 1);
  char& held = registers[hash >> (64 - index_bits)];
  held = std::max(held, rank);
}

/// HyperLogLog, with Ertl's correction for empty registers in place of a table of biases.
int64_t estimate(std::string_view registers) {
  constexpr auto size = static_cast<double>(register_count);
  double empty = static_cast<double>(std::ranges::count(registers, 0)) / size;
  double sum = empty * size;
  for (double weight = size; empty > 1e-20; weight *= 2) sum += (empty *= empty) * weight;
  for (const char rank : registers) sum += rank == 0 ? 0 : std::ldexp(1, -rank);
  return std::llround(size * size / (2 * std::numbers::ln2) / sum);
}

/// A few hashes are kept sorted, and counted exactly. Many are registers.
class Sketch final : public Accumulator {
 public:
  explicit Sketch(StateLayout& layout) : sketch_(layout.add_blob()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    const EncodedRows values = encode_updates(*input, updates, Encoding::key);
    for (size_t i = 0; i < updates.size(); ++i) add_hash(updates[i].group, hash_bytes(values[i]));
  }

  void merge(std::span<const Merge> merges) const override {
    for (const auto& [from, into] : merges) {
      const std::string other(bytes_of(from));
      if (other.size() == register_count) {
        const std::span<char> registers = as_registers(into);
        std::ranges::transform(registers, other, registers.begin(), std::ranges::max);
        continue;
      }
      for (size_t at = 0; at < other.size(); at += sizeof(uint64_t)) add_hash(into, load<uint64_t>(&other[at]));
    }
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      const std::string_view bytes = bytes_of(group);
      result.set(first++, bytes.size() == register_count ? estimate(bytes)
                                                         : static_cast<int64_t>(bytes.size() / sizeof(uint64_t)));
    }
  }

 private:
  std::string_view bytes_of(StateRef group) const { return group.table->blob(group.entry, sketch_); }

  std::span<char> as_registers(StateRef group) const {
    if (bytes_of(group).size() == register_count) return group.table->resize_blob(group.entry, sketch_, register_count);
    const std::string hashes(bytes_of(group));
    const std::span<char> registers = group.table->resize_blob(group.entry, sketch_, register_count);
    std::ranges::fill(registers, 0);
    for (size_t at = 0; at < hashes.size(); at += sizeof(uint64_t))
      raise_register(registers, load<uint64_t>(&hashes[at]));
    return registers;
  }

  void add_hash(StateRef group, uint64_t hash) const {
    const std::string_view bytes = bytes_of(group);
    if (bytes.size() == register_count) return raise_register(as_registers(group), hash);
    const size_t count = bytes.size() / sizeof hash;
    const Rows places = all_rows(count);
    const auto hash_at = [bytes](Row place) { return load<uint64_t>(&bytes[place * sizeof(uint64_t)]); };
    const auto found = std::ranges::lower_bound(places, hash, {}, hash_at);
    if (found != places.end() && hash_at(*found) == hash) return;
    if (count == most_hashes) return raise_register(as_registers(group), hash);
    const std::span<char> from = group.table->resize_blob(group.entry, sketch_, (count + 1) * sizeof hash)
                                     .subspan(static_cast<size_t>(found - places.begin()) * sizeof hash);
    std::shift_right(from.begin(), from.end(), sizeof hash);
    store(from.data(), hash);
  }

  BlobSlot sketch_;
};

/// A register cannot forget, so this keeps every hash, and gives what a sketch of them would.
class RetractingSketch final : public Accumulator {
 public:
  explicit RetractingSketch(StateLayout& layout) : hashes_(layout.add_member_set()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    const EncodedRows values = encode_updates(*input, updates, Encoding::key);
    for (size_t i = 0; i < updates.size(); ++i) {
      const auto bytes = std::bit_cast<std::array<char, sizeof(uint64_t)>>(hash_bytes(values[i]));
      updates[i].group.table->add_member(updates[i].group.entry, hashes_, {bytes.data(), bytes.size()},
                                         updates[i].sign);
    }
  }

  void merge(std::span<const Merge> merges) const override { merge_members(merges, hashes_); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      std::vector<uint64_t> hashes;
      group.table->for_each_member(group.entry, hashes_, [&](std::string_view bytes, int64_t /*count*/) {
        hashes.push_back(load<uint64_t>(bytes.data()));
      });
      std::string registers(hashes.size() > most_hashes ? register_count : 0, '\0');
      for (size_t i = 0; !registers.empty() && i < hashes.size(); ++i) raise_register(registers, hashes[i]);
      result.set(first++, registers.empty() ? std::ssize(hashes) : estimate(registers));
    }
  }

 private:
  MemberSet hashes_;
};

std::optional<Overload> resolve_distinct_sketch(ArgumentTypes types) {
  return types.size() == 1 ? std::optional{Overload{{types[0]}, {TypeKind::bigint}}} : std::nullopt;
}

AccumulatorPtr make_distinct_sketch(const AggregateCall& /*call*/, bool retracts, StateLayout& layout) {
  if (retracts) return std::make_unique<RetractingSketch>(layout);
  return std::make_unique<Sketch>(layout);
}

}  // namespace

std::vector<AggregateFunction> distinct_sketch_aggregates() {
  return {{{.name = "APPROX_COUNT_DISTINCT",
            .takes = "one value",
            .resolve = resolve_distinct_sketch,
            .about = "APPROX_COUNT_DISTINCT(value): exact up to 1024, and then usually within 1%, in 16 KiB unless its "
                     "rows can change",
            .counts = true},
           make_distinct_sketch,
           true}};
}

}  // namespace weir
