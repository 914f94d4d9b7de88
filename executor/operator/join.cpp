#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// Each key has a set of rows for each input, and for a preserved one, how many partners each of those has. A row is
/// stored as its values, its time and its state. New rows are paired with the other input's, and then tested together.
class JoinOperator final : public KeyedOperator {
 public:
  JoinOperator(const Join& plan, const Evaluator* residue, const StepPlace& place, StateShard& state)
      : plan_(plan),
        residue_(residue),
        place_(place),
        layout_(layout_keyed_by(plan.inputs[0])),
        row_count_(layout_.add_field<int64_t>()),
        sides_{make_side(0), make_side(1)},
        keys_(state.declare(layout_)) {}

  void expect(std::span<const Frontier> inputs) override {
    for (const size_t port : {0U, 1U}) sides_.at(port).will_have_ended = inputs[port].ended();
  }

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row i = begin; i < end; ++i) {
      preload_ahead(keys_, input, begin, i, end);
      if (is_late(input.rows[i], plan_.inputs.at(input.port), plan_.lateness)) {
        late_.push_back(i);
        continue;
      }
      probe(input, i);
      if (candidates_.size() >= place_.batch_rows || bytes_.size() >= most_batch_bytes) resolve(input, out);
    }
    resolve(input, out);
    report_late(place_.late(input.port), input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    if (time.ended() && !plan_.preserves[0] && !plan_.preserves[1]) keys_.clear();
    visit_due(keys_, layout_.timed, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) expire(entry, time.seal);
      give_rows(out);
    });
    give_rows(out);
    resume(time);
  }

  void resume(Frontier /*time*/) override {
    for (Side& side : sides_) side.has_ended = side.will_have_ended;
  }

  void forget(std::string_view key) override { erase_key(keys_, key); }

  Instant next_due() const override { return layout_.timed ? keys_.next_due() : end_of_time; }

 private:
  static constexpr size_t suffix_bytes = sizeof(Instant) + 1;
  static constexpr size_t most_batch_bytes = size_t{1} << 20U;

  struct Side {
    MemberSet rows;
    MemberSet partners;
    /// For its part of the pairs, and for its rows that have no partner.
    StoredRowWriter paired;
    StoredRowWriter alone;
    bool has_ended = false;
    bool will_have_ended = false;
  };

  /// Stored rows, as places in `bytes_`.
  struct Copy {
    size_t offset;
    size_t size;
  };

  struct Probe {
    Row source;
    EntryId entry;
    RowState state;
    Copy row;
    size_t row_bytes;
    /// How often the row is stored now, if it is stored at all.
    std::optional<int64_t> copies{};
    int64_t partners = 0;
  };

  struct Candidate {
    size_t probe;
    Copy other;
    int64_t copies;
    /// Whether it is the first of those.
    bool is_first = true;
  };

  struct Expired {
    size_t port;
    Copy row;
    int64_t copies;
  };

  Side make_side(size_t port) {
    const auto writer = [&] {
      return StoredRowWriter(plan_.inputs.at(port), place_.input_leaves(port), place_.batch_rows);
    };
    return {layout_.add_member_set(), plan_.preserves.at(port) ? layout_.add_member_set() : MemberSet{}, writer(),
            writer()};
  }

  static std::string_view values_of(std::string_view row) { return row.substr(0, row.size() - suffix_bytes); }
  static Instant time_of(std::string_view row) { return load<Instant>(&row[row.size() - suffix_bytes]); }

  static bool is_earlier(std::string_view a, std::string_view b) { return time_of(a) < time_of(b); }

  Copy keep(std::string_view row) { return {bytes_.append(row).size() - row.size(), row.size()}; }
  std::string_view at(Copy copy) const { return std::string_view(bytes_).substr(copy.offset, copy.size); }

  void probe(const KeyedBatch& input, Row index) {
    const KeyedRow& row = input.rows[index];
    const size_t port = input.port;
    const StoredInput& own = plan_.inputs.at(port);
    const RowState state = input.source.state(row.source);
    const bool can_match = !input.inputs[1] || input.inputs[1]->is_true(index);
    // Nothing more can come for it to meet.
    const bool is_stored = can_match && (own.retracts || !sides_.at(1 - port).has_ended);
    const EntryId entry = is_stored   ? keys_.insert(input.key(row), row.hash).entry
                          : can_match ? keys_.find(input.key(row), row.hash)
                                      : no_entry;
    append_bytes(buffer_.assign(input.inputs[0]->values<std::string_view>()[index]), row.time);
    std::optional<int64_t> copies;
    if (is_stored) {
      copies = change_stored_row({&keys_, entry}, sides_.at(port).rows, buffer_, state);
      keys_.set(entry, row_count_, keys_.get(entry, row_count_) + input.sign(row));
      if (own.expiry) keys_.schedule(entry, row.time + own.expiry->kept_for);
    } else {
      buffer_ += static_cast<char>(state);
    }
    probes_.push_back(
        {row.source, entry, state, plan_.preserves.at(port) ? keep(buffer_) : Copy{}, buffer_.size(), copies});
    if (entry == no_entry) return;
    const auto pair_with = [&](std::string_view other, int64_t count) {
      // No batch could hold so many copies, so the count is not one that a join has stored.
      if (count > std::numeric_limits<Row>::max()) throw DamagedRecord();
      candidates_.push_back({probes_.size() - 1, keep(other), count});
    };
    const MemberSet others = sides_.at(1 - port).rows;
    if (plan_.kind != Join::Kind::interval) return keys_.for_each_member(entry, others, std::cref(pair_with));
    const Instant too_early = row.time - plan_.inputs.at(1 - port).expiry.value().kept_for;
    const Instant too_late = row.time + own.expiry.value().kept_for;
    const auto is_too_early = [too_early](std::string_view other) { return time_of(other) <= too_early; };
    const auto pair_if_in_time = [&](std::string_view other, int64_t count) {
      if (time_of(other) < too_late) pair_with(other, count);
      return time_of(other) < too_late;
    };
    keys_.for_each_member_from(entry, others, is_earlier, is_too_early, std::cref(pair_if_in_time));
  }

  void resolve(const KeyedBatch& input, Output& out) {
    std::vector<Candidate> some;
    size_t bytes = 0;
    for (const Candidate& candidate : candidates_) {
      for (int64_t copy = 0; copy < candidate.copies; ++copy) {
        some.emplace_back(candidate).is_first = copy == 0;
        bytes += candidate.other.size + probes_[candidate.probe].row_bytes;
        if (some.size() < place_.batch_rows && bytes < most_batch_bytes) continue;
        test(input, some, out);
        give_rows(out);
        some.clear();
        bytes = 0;
      }
    }
    if (!some.empty()) test(input, some, out);
    for (const Probe& probe : probes_) {
      if (plan_.preserves.at(input.port)) note_partners(input.port, probe);
    }
    for (const Probe& probe : probes_) {
      if (probe.state == RowState::retracted && probe.copies && probe.entry < keys_.id_limit() &&
          keys_.is_live(probe.entry) && keys_.get(probe.entry, row_count_) == 0)
        keys_.erase(probe.entry);
    }
    candidates_.clear();
    probes_.clear();
    bytes_.clear();
    if (count_rows(pairs_) >= place_.batch_rows || count_bytes(pairs_) >= most_batch_bytes) give_rows(out);
  }

  void test(const KeyedBatch& input, std::span<const Candidate> candidates, Output& out) {
    const size_t port = input.port;
    std::vector<Row> sources;
    sources.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      const Probe& probe = probes_[candidate.probe];
      sources.push_back(probe.source);
      sides_.at(1 - port).paired.add(values_of(at(candidate.other)),
                                     std::max(probe.state, state_of_stored(at(candidate.other))));
    }
    Batch pairs = std::move(sides_.at(1 - port).paired.take().at(0));
    std::vector<ColumnPtr> own(place_.input_leaves(port).size());
    for (const size_t leaf : plan_.inputs.at(port).kept) own[leaf] = gather(*input.source.columns[leaf], sources);
    add_columns(pairs, 1 - port, own, 0);
    if (residue_ != nullptr)
      pairs.selection = rows_where(*residue_->evaluate(pairs, pairs.rows(), out.errors), pairs.rows());
    for (const Row row : pairs.rows()) {
      const Candidate& candidate = candidates[row];
      ++probes_[candidate.probe].partners;
      if (plan_.preserves.at(1 - port) && candidate.is_first) count_partner(1 - port, candidate);
    }
    if (!pairs.rows().empty()) pairs_.push_back(std::move(pairs));
  }

  /// `batch` has the leaves of the input `port`, and gets the rest.
  static void add_columns(Batch& batch, size_t port, const std::vector<ColumnPtr>& other, int64_t sides) {
    batch.columns.insert(port == 0 ? batch.columns.end() : batch.columns.begin(), other.begin(), other.end());
    Column marks(Storage::int64, batch.size);
    marks.fill(batch.rows(), sides);
    batch.columns.push_back(share(std::move(marks)));
  }

  /// A row that has no partner yet may still get one.
  void show_alone(size_t port, std::string_view row, bool is_added) {
    const RowState state = layout_.timed ? std::max(state_of_stored(row), RowState::closed) : RowState::open;
    sides_.at(port).alone.add(values_of(row), is_added ? state : RowState::retracted);
  }

  void count_partner(size_t port, const Candidate& candidate) {
    const Probe& probe = probes_[candidate.probe];
    const bool is_lost = probe.state == RowState::retracted;
    const int64_t partners =
        keys_.add_member(probe.entry, sides_.at(port).partners, at(candidate.other), is_lost ? -1 : 1);
    if (!plan_.retracts || partners != (is_lost ? 0 : 1)) return;
    for (int64_t i = 0; i < candidate.copies; ++i) show_alone(port, at(candidate.other), is_lost);
  }

  void note_partners(size_t port, const Probe& probe) {
    if (!probe.copies) {
      if (probe.partners == 0) sides_.at(port).alone.add(values_of(at(probe.row)), probe.state);
      return;
    }
    const bool is_added = probe.state != RowState::retracted;
    if (probe.partners > 0 && *probe.copies == (is_added ? 1 : 0))
      keys_.add_member(probe.entry, sides_.at(port).partners, at(probe.row),
                       is_added ? probe.partners : -probe.partners);
    if (probe.partners == 0 && plan_.retracts) show_alone(port, at(probe.row), is_added);
  }

  void expire(EntryId entry, Instant seal) {
    Instant next = end_of_time;
    for (const size_t port : {0U, 1U}) {
      const Duration kept_for = plan_.inputs.at(port).expiry.value_or(Expiry{}).kept_for;
      const auto sort_out = [&](std::string_view row, int64_t count) {
        const Instant due = time_of(row) + kept_for;
        due <= seal ? expired_.push_back({port, keep(row), count}) : void(next = std::min(next, due));
        return due <= seal;
      };
      keys_.for_each_member_from(entry, sides_.at(port).rows, is_earlier, nullptr, std::cref(sort_out));
    }
    for (const auto& [port, row, count] : expired_) {
      if (plan_.preserves.at(port)) finish_if_alone(port, entry, at(row), count);
      if (next == end_of_time) continue;
      keys_.add_member(entry, sides_.at(port).rows, at(row), -count);
      keys_.set(entry, row_count_, keys_.get(entry, row_count_) - count);
    }
    next == end_of_time ? keys_.erase(entry) : keys_.schedule(entry, next);
    expired_.clear();
    bytes_.clear();
  }

  void finish_if_alone(size_t port, EntryId entry, std::string_view row, int64_t copies) {
    Side& side = sides_.at(port);
    const int64_t partners = keys_.add_member(entry, side.partners, row, 0);
    if (partners != 0) keys_.add_member(entry, side.partners, row, -partners);
    for (int64_t i = 0; partners == 0 && i < copies; ++i) {
      if (plan_.retracts) show_alone(port, row, false);
      side.alone.add(values_of(row), RowState::final);
    }
  }

  /// A pair can have the key of the row alone that it replaces, so retractions go first.
  void give_rows(Output& out) {
    for (const size_t port : {0U, 1U}) {
      const Schema& leaves = place_.input_leaves(1 - port);
      for (Batch& batch : sides_.at(port).alone.take()) {
        std::vector<ColumnPtr> nulls(leaves.size());
        for (const size_t leaf : plan_.inputs.at(1 - port).kept)
          nulls[leaf] = null_column(leaves[leaf].type.storage(), batch.size);
        add_columns(batch, port, nulls, static_cast<int64_t>(port) + 1);
        pairs_.push_back(std::move(batch));
      }
    }
    // With no rows alone, all that one run of the step gives have the same sign.
    const bool are_net = !plan_.preserves[0] && !plan_.preserves[1];
    out.give(retractions_first(std::exchange(pairs_, {}), are_net));
  }

  const Join& plan_;
  const Evaluator* residue_;
  StepPlace place_;
  StateLayout layout_;
  FieldSlot<int64_t> row_count_;
  std::array<Side, 2> sides_;
  StateTable& keys_;

  // Scratch space, empty between epochs.
  std::vector<Batch> pairs_;
  std::vector<Probe> probes_;
  std::vector<Candidate> candidates_;
  std::vector<Expired> expired_;
  std::string bytes_;
  std::string buffer_;
  std::vector<Row> late_;
};

}  // namespace

KeyedStep make_keyed_step(const Join& join, const StepPlace& place) {
  const std::shared_ptr<const Evaluator> residue = join.residue ? compile(*join.residue) : nullptr;
  KeyedStep step{{},
                 [&join, residue, place](StateShard& state) {
                   return std::make_unique<JoinOperator>(join, residue.get(), place, state);
                 },
                 [&join](std::span<const Frontier> inputs) { return expiry_frontier(inputs, join.lateness); },
                 [&join](std::span<const Frontier> inputs) {
                   return frontier_after_expiry(inputs, join.lateness, join.retracts, join.delay);
                 },
                 TimeBasis::event};
  step.takes_retractions_first = join.retracts;
  for (size_t port = 0; const StoredInput& input : join.inputs)
    step.exchanges.push_back(
        exchange_for(input, {{packed(kept_columns(input, place.input_leaves(port++))), can_match(input)}}));
  return step;
}

}  // namespace weir
