#include <map>

#include "executor/aggregate/accumulator.h"
#include "executor/expression/evaluator.h"
#include "executor/expression/packing.h"

namespace weir {
namespace {

/// Expressions over a state and some further values, for many groups at once.
class Formula {
 public:
  Formula(const Schema& state, const Schema& further, std::span<const Expr> values)
      : storages_(storages_of(state)),
        state_size_(state.size()),
        values_(compile(packed({values.begin(), values.end()}))) {
    std::ranges::copy(storages_of(further), std::back_inserter(storages_));
  }

  /// Each row is an encoded state, and the further values encoded. It gives a string a row, encoded likewise.
  ColumnPtr operator()(std::span<const std::pair<std::string_view, std::string_view>> rows, ValueErrors& errors) const {
    std::vector<Column> columns;
    columns.reserve(storages_.size());
    for (const Storage storage : storages_) columns.emplace_back(storage, rows.size());
    Batch batch{rows.size()};
    for (const Row row : batch.rows()) {
      decode_row(rows[row].first, std::span(columns).first(state_size_), row);
      decode_row(rows[row].second, std::span(columns).subspan(state_size_), row);
    }
    for (Column& column : columns) batch.columns.push_back(share(std::move(column)));
    return values_->evaluate(batch, batch.rows(), errors);
  }

 private:
  std::vector<Storage> storages_;
  size_t state_size_;
  EvaluatorPtr values_;
};

/// Runs an aggregate that a user has defined. Where rows can be retracted, it keeps them, and computes the state anew
/// for each result.
class UserAccumulator final : public Accumulator {
 public:
  UserAccumulator(const UserAggregate& user, bool retracts, StateLayout& layout)
      : add_(user.state, user.parameters, user.add),
        merge_(user.state, user.state, user.merge),
        result_(user.state, {}, {&user.result, 1}),
        state_(layout.add_blob()),
        error_(layout.add_field<ValueError>()) {
    ValueErrors errors;
    initial_ = Formula({}, {}, user.init)(std::array<std::pair<std::string_view, std::string_view>, 1>{}, errors)
                   ->values<std::string_view>()[0];
    result_of_none_ = result_(std::array{std::pair<std::string_view, std::string_view>{initial_, ""}}, errors)
                          ->values<std::string_view>()[0];
    if (retracts) rows_ = layout.add_member_set();
  }

  void add(const Column* input, std::span<const Update> updates) const override {
    Folding folding;
    for (const auto& [group, row, sign] : updates) {
      const std::string_view arguments = input->values<std::string_view>()[row];
      rows_ ? void(group.table->add_member(group.entry, *rows_, arguments, sign)) : folding.add(group, arguments);
    }
    fold(std::move(folding), add_);
  }

  void merge(std::span<const Merge> merges) const override {
    if (rows_) return merge_members(merges, *rows_);
    Folding folding;
    for (const auto& [from, into] : merges) {
      const std::string other(stored(from));
      if (other.empty()) continue;
      into.set(error_, std::max(into.get(error_), from.get(error_)));
      stored(into).empty() ? into.table->set_blob(into.entry, state_, other) : folding.add(into, other);
    }
    fold(std::move(folding), merge_);
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& errors) const override {
    if (rows_) recompute(groups);
    std::vector<std::pair<std::string_view, std::string_view>> states;
    states.reserve(groups.size());
    for (const StateRef& group : groups) {
      if (!stored(group).empty()) states.emplace_back(stored(group), "");
    }
    const ColumnPtr values = result_(states, errors);
    for (Row i = 0, next = 0; i < groups.size(); ++i) {
      decode_row(stored(groups[i]).empty() ? result_of_none_ : values->values<std::string_view>()[next++], {&result, 1},
                 first + i);
      if (result.is_null(first + i) && groups[i].get(error_) != ValueError::none) errors.add(groups[i].get(error_));
    }
  }

 private:
  /// The values that are to be folded into the states of some groups.
  struct Folding {
    struct Step {
      std::string values;
      int64_t repeats;
    };
    struct Queue {
      StateRef group;
      std::vector<Step> steps{};
      size_t next = 0;
    };

    /// The place of each group in `queues`.
    std::map<std::pair<const StateTable*, EntryId>, size_t> places;
    std::vector<Queue> queues;

    void add(StateRef group, std::string_view values, int64_t repeats = 1) {
      const auto [place, is_new] = places.try_emplace({group.table, group.entry}, queues.size());
      (is_new ? queues.emplace_back(Queue{group}) : queues[place->second])
          .steps.push_back({std::string(values), repeats});
    }
  };

  /// Empty before the first row.
  std::string_view stored(StateRef group) const { return group.table->blob(group.entry, state_); }
  std::string_view state_of(StateRef group) const { return stored(group).empty() ? initial_ : stored(group); }

  /// The steps of one group must be taken in turn, so each round takes one step of every group that has any left.
  void fold(Folding folding, const Formula& formula) const {
    std::vector<std::pair<std::string_view, std::string_view>> rows;
    for (std::vector<Folding::Queue>& queues = folding.queues; !queues.empty();) {
      for (size_t first = 0; first < queues.size(); first += max_batch_rows) {
        const auto some = std::span(queues).subspan(first, std::min(max_batch_rows, queues.size() - first));
        rows.clear();
        for (const auto& [group, steps, next] : some) rows.emplace_back(state_of(group), steps[next].values);
        ValueErrors errors;
        const ColumnPtr states = formula(rows, errors);
        for (size_t i = 0; i < some.size(); ++i) {
          auto& [group, steps, next] = some[i];
          if (errors.total() > 0) note_error(group, formula, rows[i]);
          group.table->set_blob(group.entry, state_, states->values<std::string_view>()[i]);
          if (--steps[next].repeats == 0) ++next;
        }
      }
      std::erase_if(queues, [](const Folding::Queue& queue) { return queue.next == queue.steps.size(); });
    }
  }

  void note_error(StateRef group, const Formula& formula,
                  const std::pair<std::string_view, std::string_view>& row) const {
    ValueErrors errors;
    formula({&row, 1}, errors);
    if (errors.total() > 0) group.set(error_, errors.any());
  }

  void recompute(std::span<const StateRef> groups) const {
    Folding folding;
    for (const StateRef& group : groups) {
      if (folding.places.contains({group.table, group.entry})) continue;
      std::map<std::string_view, int64_t> rows;
      group.table->for_each_member(group.entry, rows_.value(),
                                   [&](std::string_view row, int64_t count) { rows.emplace(row, count); });
      group.table->set_blob(group.entry, state_, "");
      group.set(error_, ValueError::none);
      for (const auto& [row, count] : rows) {
        if (count > 0) folding.add(group, row, count);
      }
    }
    fold(std::move(folding), add_);
  }

  Formula add_;
  Formula merge_;
  Formula result_;
  std::string initial_;
  /// The result for a group with no rows. If a division by zero has made it NULL, that counts as no error.
  std::string result_of_none_;
  BlobSlot state_;
  /// Why a step gave NULL, to be counted if the result is NULL.
  FieldSlot<ValueError> error_;
  std::optional<MemberSet> rows_;
};

AccumulatorPtr make_user_aggregate(const AggregateCall& call, bool retracts, StateLayout& layout) {
  return std::make_unique<UserAccumulator>(*call.user, retracts, layout);
}

}  // namespace

AggregateFunction user_aggregate() { return {{}, make_user_aggregate, false, packed_arguments}; }

}  // namespace weir
