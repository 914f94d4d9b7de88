#include <algorithm>
#include <bit>

#include "executor/column/bytes.h"
#include "executor/column/row_op.h"
#include "executor/expression/packing.h"
#include "executor/operator/keyed_step.h"
#include "executor/operator/stored_rows.h"
#include "parser/value/text.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

/// Each key has the set of the table's rows, each with the commits between which it was there. So the table can be read
/// ahead of the stream. A row that has gone is let go once the stream's clock has passed its going. All keys are in one
/// key group, so that the stream's rows stay in order.
class LookupOperator final : public KeyedOperator {
 public:
  LookupOperator(const Lookup& plan, const StepPlace& place, StateShard& state)
      : plan_(plan),
        place_(place),
        own_keys_(plan.keys),
        table_keys_(plan.table.keys),
        residue_(plan.residue ? compile(*plan.residue) : nullptr),
        layout_{.key_bytes = layout_keyed_by(plan.table).key_bytes, .timed = true},
        versions_(layout_.add_member_set()),
        present_layout_{.key_bytes = 40},
        present_key_(present_layout_.add_blob()),
        present_version_(present_layout_.add_blob()),
        keys_(state.declare(layout_)),
        present_(state.declare(present_layout_)) {}

  void push(const KeyedBatch& input, Row /*begin*/, Row /*end*/, Output& out) override {
    input.port == 0 ? look_up(input.source, out) : change_table(input, out.errors);
  }

  void advance(Frontier time, Output& /*out*/) override {
    if (time.ended()) {
      keys_.clear();
      return present_.clear();
    }
    visit_due(keys_, true, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) forget_gone(entry, time.seal);
    });
  }

  Instant next_due() const override { return keys_.next_due(); }

 private:
  /// It follows a row's values. The row is seen by the commits after `from`, up to `to`.
  struct Lifetime {
    uint64_t from = 0;
    uint64_t to = UINT64_MAX;
    Instant unseen_from = end_of_time;
  };

  /// A row of the stream, and of the table unless it is alone.
  struct Pair {
    Row row = 0;
    bool is_alone = false;
    std::string values{};
  };

  static Lifetime lifetime_of(std::string_view version) {
    return load<Lifetime>(&version[version.size() - sizeof(Lifetime)]);
  }
  static std::string_view values_of(std::string_view version) {
    return version.substr(0, version.size() - sizeof(Lifetime));
  }

  /// Where a version stands among those of its key. Versions are grouped into tiers by how long they lasted: in tier
  /// `n`, that is from 2^(n-1) to less than 2^n commits. So those that one commit sees lie together in each tier.
  struct Rank {
    int tier = 0;
    /// The version's `Lifetime::to`, or its `from` if it has not gone.
    uint64_t position = 0;

    auto operator<=>(const Rank&) const = default;
  };
  /// No commit sees a version in tier 0, since the commit that made it has also replaced it.
  static constexpr int first_seen_tier = 1;
  static constexpr int present_tier = 65;

  static Rank rank_of(std::string_view version) {
    const Lifetime lifetime = lifetime_of(version);
    if (lifetime.to == UINT64_MAX) return {present_tier, lifetime.from};
    return {static_cast<int>(std::bit_width(lifetime.to - std::min(lifetime.from, lifetime.to))), lifetime.to};
  }
  static bool in_rank_order(std::string_view a, std::string_view b) {
    return std::pair{rank_of(a), a} < std::pair{rank_of(b), b};
  }
  /// Whether a version with `rank` was made too late for the commit at `position`, like all after it in its tier.
  static bool is_beyond(Rank rank, uint64_t position) {
    return rank.position >= position &&
           (rank.tier == present_tier || static_cast<int>(std::bit_width(rank.position - position)) > rank.tier);
  }

  /// Visits a key's versions, from the tier `start.tier` on. It skips those that had gone before `start.position`, and
  /// the rest of a tier once `visit` returns false. A key with few versions is visited whole and in any order.
  void for_each_version(EntryId entry, Rank start, const MemberIndex::Visitor& visit) {
    const MemberIndex* index = keys_.index_of(entry, versions_, in_rank_order);
    if (index == nullptr) return keys_.for_each_member_from(entry, versions_, in_rank_order, {}, visit);
    for (int tier = start.tier; tier <= present_tier;) {
      const Rank first{tier, tier == present_tier ? 0 : start.position};
      tier = present_tier + 1;
      const auto visit_in_tier = [&](std::string_view version, int64_t count) {
        const int own = rank_of(version).tier;
        if (own == first.tier && visit(version, count)) return true;
        tier = std::max(own, first.tier + 1);
        return false;
      };
      index->ascend([&first](std::string_view version) { return rank_of(version) < first; }, std::cref(visit_in_tier));
    }
  }

  void change_table(const KeyedBatch& input, ValueErrors& errors) {
    const Batch& batch = input.source;
    const EncodedRows keys = table_keys_.encode(batch, errors);
    const EncodedRows identities(columns_at(batch, plan_.identity), batch.rows(), Encoding::key);
    for (const Row i : all_rows(input.rows.size())) {
      const Row row = input.rows[i].source;
      const uint64_t position = plan_.is_fixed    ? 0
                                : batch.positions ? static_cast<uint64_t>(batch.positions->values<int64_t>()[row])
                                                  : static_cast<uint64_t>(batch.stamp.position);
      const Column* ops = plan_.op ? batch.columns[*plan_.op].get() : nullptr;
      if (!plan_.identity.empty()) retire(identities[i], position, batch.arrival);
      if (is_delete(ops, row) || (input.inputs[1] && !input.inputs[1]->is_true(i))) continue;
      append_bytes(version_.assign(input.inputs[0]->values<std::string_view>()[i]),
                   Lifetime{has_op(ops, row, first_version_op) ? 0 : position});
      keys_.add_member(keys_.insert(keys[i]).entry, versions_, version_, 1);
      if (plan_.identity.empty()) continue;
      const EntryId present = present_.insert(identities[i]).entry;
      present_.set_blob(present, present_key_, keys[i]);
      present_.set_blob(present, present_version_, version_);
    }
  }

  void retire(std::string_view identity, uint64_t position, Instant arrival) {
    const EntryId present = present_.find(identity);
    if (present == no_entry) return;
    const EntryId entry = keys_.insert(present_.blob(present, present_key_)).entry;
    const std::string_view version = present_.blob(present, present_version_);
    keys_.add_member(entry, versions_, version, -1);
    const Lifetime lifetime{lifetime_of(version).from, position, arrival + Duration{1}};
    append_bytes(version_.assign(values_of(version)), lifetime);
    keys_.add_member(entry, versions_, version_, 1);
    keys_.schedule(entry, lifetime.unseen_from);
    present_.erase(present);
  }

  void forget_gone(EntryId entry, Instant clock) {
    std::vector<std::pair<std::string, int64_t>> gone;
    std::optional<Instant> next;
    for_each_version(entry, {}, [&](std::string_view version, int64_t count) {
      const Instant due = lifetime_of(version).unseen_from;
      due <= clock ? void(gone.emplace_back(version, count)) : void(next = std::min(next.value_or(due), due));
      return due <= clock;
    });
    if (!next) return keys_.erase(entry);
    for (const auto& [version, count] : gone) keys_.add_member(entry, versions_, version, -count);
    if (*next != end_of_time) keys_.schedule(entry, *next);
  }

  void look_up(const Batch& batch, Output& out) {
    // The rows of a file that is read in place are in no commit, and arrive now.
    const uint64_t position =
        batch.stamp.position == LogPosition{} ? UINT64_MAX : static_cast<uint64_t>(batch.stamp.position);
    const EncodedRows keys = own_keys_.encode(batch, out.errors);
    last_matched_.reset();
    for (size_t i = 0; const Row row : batch.rows()) {
      const size_t first = pairs_.size();
      if (const EntryId entry = keys_.find(keys[i++]); entry != no_entry) {
        const auto pair_if_seen = [&](std::string_view version, int64_t count) {
          if (const Lifetime lifetime = lifetime_of(version); lifetime.from < position && position <= lifetime.to)
            pairs_.insert(pairs_.end(), static_cast<size_t>(count), {row, false, std::string(values_of(version))});
          return !is_beyond(rank_of(version), position);
        };
        for_each_version(entry, {first_seen_tier, position}, std::cref(pair_if_seen));
      }
      std::ranges::sort(std::span(pairs_).subspan(first), {}, &Pair::values);
      if (plan_.preserves && (residue_ || pairs_.size() == first)) pairs_.push_back({row, true});
      if (pairs_.size() >= place_.batch_rows) give_pairs(batch, out);
    }
    give_pairs(batch, out);
  }

  void give_pairs(const Batch& batch, Output& out) {
    for (size_t first = 0; first < pairs_.size(); first += place_.batch_rows) {
      const auto pairs = std::span(pairs_).subspan(first, std::min(place_.batch_rows, pairs_.size() - first));
      Batch joined = joined_rows(batch, pairs);
      if (residue_) test(joined, pairs, out.errors);
      if (!joined.rows().empty()) out.batches.push_back(std::move(joined));
      out.yield();
    }
    pairs_.clear();
  }

  Batch joined_rows(const Batch& batch, std::span<const Pair> pairs) const {
    std::vector<Row> rows(pairs.size());
    std::ranges::transform(pairs, rows.begin(), &Pair::row);
    const bool repeats = std::ranges::adjacent_find(rows) != rows.end();
    Batch joined = repeats ? repeated_rows(batch, rows) : batch;
    if (!repeats) joined.selection = std::move(rows);

    const Schema& leaves = place_.input_leaves(1);
    std::vector<Column> columns;
    columns.reserve(plan_.table.kept.size());
    for (const size_t leaf : plan_.table.kept) columns.emplace_back(leaves[leaf].type.storage(), joined.size);
    for (size_t i = 0; const Row row : joined.rows()) {
      const Pair& pair = pairs[i++];
      if (!pair.is_alone) decode_row(pair.values, columns, row);
      for (size_t column = 0; pair.is_alone && column < columns.size(); ++column) columns[column].set_null(row);
    }
    const size_t offset = joined.columns.size();
    joined.columns.resize(offset + leaves.size());
    for (size_t i = 0; i < columns.size(); ++i)
      joined.columns[offset + plan_.table.kept[i]] = share(std::move(columns[i]));
    return joined;
  }

  /// A row comes alone after its pairs, and stays only if none of them does.
  void test(Batch& joined, std::span<const Pair> pairs, ValueErrors& errors) {
    std::vector<Row> rows;
    for (size_t i = 0; const Row row : joined.rows()) {
      if (!pairs[i++].is_alone) rows.push_back(row);
    }
    const ColumnPtr passes = residue_->evaluate(joined, rows, errors);
    rows.clear();
    for (size_t i = 0; const Row row : joined.rows()) {
      const Pair& pair = pairs[i++];
      if (pair.is_alone ? last_matched_ == pair.row : !passes->is_true(row)) continue;
      rows.push_back(row);
      last_matched_ = pair.row;
    }
    joined.selection = std::move(rows);
  }

  const Lookup& plan_;
  StepPlace place_;
  KeyEncoder own_keys_;
  KeyEncoder table_keys_;
  EvaluatorPtr residue_;
  StateLayout layout_;
  MemberSet versions_;
  StateLayout present_layout_;
  BlobSlot present_key_;
  BlobSlot present_version_;
  StateTable& keys_;
  /// The rows that have not gone, by their identity.
  StateTable& present_;
  // Scratch space.
  std::vector<Pair> pairs_;
  std::optional<Row> last_matched_;
  std::string version_;
};

}  // namespace

KeyedStep make_keyed_step(const Lookup& lookup, const StepPlace& place) {
  KeyedStep step{{},
                 [&lookup, place](StateShard& state) { return std::make_unique<LookupOperator>(lookup, place, state); },
                 [](std::span<const Frontier> inputs) {
                   return inputs[0].ended() ? inputs[0] : Frontier::of_stream(inputs[0].clock, inputs[0].clock);
                 },
                 [](std::span<const Frontier> inputs) { return inputs[0]; }};
  step.exchanges.push_back(exchange_for({}, {}));
  step.exchanges.push_back(
      exchange_for({}, {{packed(kept_columns(lookup.table, place.input_leaves(1))), can_match(lookup.table)}}));
  step.passes_rows_on = true;
  return step;
}

}  // namespace weir
