#include <fmt/core.h>

#include <bit>
#include <set>

#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"
#include "executor/window/window_grid.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

/// Passes an aggregate's rows on, and notes for each key which of the windows that are not yet final have one. From
/// that it works out the empty ones whenever the key changes or time moves on.
class FillOperator final : public KeyedOperator {
 public:
  FillOperator(const Fill& plan, const StepPlace& place, StateShard& state)
      : plan_(plan),
        grid_(plan.window),
        with_rows_(layout_.add_member_set()),
        shown_(layout_.add_member_set()),
        progress_(layout_.add_field<Progress>()),
        end_(input_layout_.add_field<WindowNumber>()),
        keys_(state.declare(layout_)),
        input_(state.declare(input_layout_)),
        builder_(storages_of(place.step.leaves), place.batch_rows) {}

  void expect(std::span<const Frontier> inputs) override { watermark_ = inputs[1].watermark; }

  void push(const KeyedBatch& input, Row begin, Row end, Output& /*out*/) override {
    const std::span rows = std::span(input.rows).subspan(begin, end - begin);
    if (input.port == 1) return note_input(rows);
    const Batch& batch = passed_.emplace_back(input.source);
    const auto time_at = [&](size_t leaf, const KeyedRow& row) {
      return instant_at(batch.columns[leaf]->values<int64_t>()[row.source]);
    };
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      const EntryId entry = keys_.insert(input.inputs[0]->values<std::string_view>()[i]).entry;
      const Occupied window{grid_.number_of({time_at(plan_.keys, row), time_at(plan_.keys + 1, row)}),
                            time_at(batch.columns.size() - 1, row)};
      change(entry, with_rows_, window, input.sign(row));
      touched_.insert(entry);
    }
  }

  void advance(Frontier time, Output& out) override {
    const std::pair before{first_open_, first_kept_};
    if (is_finite(watermark_)) raise(input_end, grid_.first_ending_after(watermark_));
    resume(time);
    filled_ = 0;
    if (before != std::pair{first_open_, first_kept_} || time.ended()) {
      keys_.scan([&](std::span<const EntryId> entries) {
        for (const EntryId entry : entries) {
          review(entry, out.omissions);
          out.give(plan_.retracts ? std::vector<Batch>{} : builder_.take_full());
        }
      });
    } else {
      for (const EntryId entry : touched_) review(entry, out.omissions);
    }
    touched_.clear();
    if (time.ended()) keys_.clear();
    builder_.finish(passed_);
    out.give(retractions_first(std::exchange(passed_, {})));
  }

  void resume(Frontier time) override {
    const WindowNumber end = time.ended() ? known(input_end) : INT64_MAX;
    first_open_ = std::min(end, grid_.first_ending_after(time.watermark));
    first_kept_ = std::min(end, grid_.first_ending_after(time.seal));
    is_running_ = is_finite(time.watermark);
  }

  Instant next_due() const override {
    return is_running_ && (keys_.size() > 0 || keys_.is_partial()) ? grid_.bounds(first_open_).end : end_of_time;
  }

 private:
  struct Occupied {
    WindowNumber number;
    Instant latest_row;
  };

  /// Of the final windows.
  struct Progress {
    bool has_had_rows;
    WindowNumber next;
    Instant latest_row;
  };

  template <class T>
  void change(EntryId entry, MemberSet set, const T& value, int64_t delta) {
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    keys_.add_member(entry, set, {bytes.data(), bytes.size()}, delta);
  }

  /// The names of what it knows of the input: the first window that neither a row nor the watermark has reached, the
  /// first that no row has, and where filling goes on after the latest jump.
  static constexpr std::string_view input_end{};
  static constexpr std::string_view rows_end = "r";
  static constexpr std::string_view after_jump = "j";

  WindowNumber known(std::string_view name) {
    const EntryId entry = input_.find(name);
    return entry == no_entry ? INT64_MIN : input_.get(entry, end_);
  }

  void raise(std::string_view name, WindowNumber number) {
    if (number > known(name)) input_.set(input_.insert(name).entry, end_, number);
  }

  /// A watermark that follows a row far ahead stops short of that row's window. So that it skips the same windows as
  /// the end of the input would, this notes where filling goes on after such a jump.
  void note_input(std::span<const KeyedRow> rows) {
    WindowNumber end = known(rows_end);
    Instant seen_until = start_of_time;
    for (const KeyedRow& row : rows) {
      if (row.time < seen_until) continue;
      const Slice slice = grid_.slice_at(row.time);
      if (end != INT64_MIN && slice.first - most_in_a_gap > end) raise(after_jump, slice.first - most_in_a_gap);
      end = std::max(end, slice.last + 1);
      seen_until = slice.until;
    }
    raise(rows_end, end);
    raise(input_end, end);
  }

  /// Moves `at` on to the first window that is filled of the gap that ends at `end`.
  void skip_most_of_gap(Progress& at, WindowNumber end, Progress& progress, Omissions& omissions) {
    if (!at.has_had_rows || end <= at.next + most_in_a_gap / 2) return;
    if (plan_.reach) end = std::min(end, grid_.slice_at(at.latest_row + *plan_.reach).last + 1);
    const WindowNumber resumed = std::max(end - most_in_a_gap, known(after_jump) < end ? known(after_jump) : INT64_MIN);
    if (const WindowNumber final_end = std::min(resumed, first_kept_); final_end > at.next) {
      omissions.add({0, static_cast<uint64_t>(final_end - at.next), grid_.bounds(at.next).start,
                     grid_.bounds(final_end - 1).end});
      progress.next = final_end;
    }
    at.next = std::max(at.next, resumed);
  }

  void write(EntryId entry, WindowNumber number, RowState state) {
    if (++filled_ > most_at_once) {
      throw UserError(ErrorCode::limit, fmt::format("FILL would add over {} empty windows at once", most_at_once), {},
                      "give FILL FOR a shorter interval");
    }
    const Row row = builder_.add_rows(1, state);
    const std::span<Column> columns = builder_.columns();
    decode_row(keys_.key(entry), columns.first(plan_.keys), row);
    const auto [start, end] = grid_.bounds(number);
    size_t leaf = plan_.keys;
    for (const Instant time : {start, end, end - window_time_lag}) columns[leaf++].set(row, micros_of(time));
    for (const bool counts : plan_.counts) {
      if (!counts) columns[leaf].set_null(row);
      ++leaf;
    }
  }

  /// The closed windows that are empty now. It moves `progress` past the final ones, and forgets their rows.
  std::vector<WindowNumber> find_empty(EntryId entry, Progress& progress, bool& has_more, Omissions& omissions) {
    std::map<WindowNumber, Instant> occupied;
    keys_.for_each_member(entry, with_rows_, [&](std::string_view bytes, int64_t /*count*/) {
      const auto [number, latest_row] = load<Occupied>(bytes.data());
      occupied[number] = latest_row;
    });
    std::vector<WindowNumber> empty;
    Progress at = progress;
    const auto is_in_reach = [&] {
      return at.has_had_rows && (!plan_.reach || grid_.bounds(at.next).start - at.latest_row <= *plan_.reach);
    };
    const auto pass_until = [&](WindowNumber end) {
      skip_most_of_gap(at, end, progress, omissions);
      for (; at.has_had_rows && at.next < end && is_in_reach() && empty.size() <= most_at_once; ++at.next) {
        if (!grid_.repeats_previous(at.next)) empty.push_back(at.next);
        if (at.next < first_kept_) progress.next = at.next + 1;
      }
    };
    has_more = false;
    for (const auto& [number, latest_row] : occupied) {
      pass_until(std::min(number, first_open_));
      at = {true, number + 1, at.has_had_rows ? std::max(at.latest_row, latest_row) : latest_row};
      has_more = number >= first_kept_;
      if (has_more) continue;
      progress = at;
      change(entry, with_rows_, Occupied{number, latest_row}, -1);
    }
    pass_until(first_open_);
    at = progress;
    has_more = has_more || is_in_reach();
    return empty;
  }

  void review(EntryId entry, Omissions& omissions) {
    Progress progress = keys_.get(entry, progress_);
    bool has_more = false;
    const std::vector<WindowNumber> empty = find_empty(entry, progress, has_more, omissions);
    std::set<WindowNumber> shown;
    keys_.for_each_member(entry, shown_, [&](std::string_view bytes, int64_t /*count*/) {
      shown.insert(load<WindowNumber>(bytes.data()));
    });
    for (const WindowNumber number : shown) {
      if (number >= first_kept_ && std::ranges::binary_search(empty, number)) continue;
      write(entry, number, RowState::retracted);
      change(entry, shown_, number, -1);
    }
    for (const WindowNumber number : empty) {
      if (number >= first_kept_ && shown.contains(number)) continue;
      write(entry, number, number < first_kept_ ? RowState::final : RowState::closed);
      if (number >= first_kept_) change(entry, shown_, number, 1);
    }
    has_more ? keys_.set(entry, progress_, progress) : keys_.erase(entry);
  }

  static constexpr WindowNumber most_in_a_gap = 100'000;
  static constexpr size_t most_at_once = 5'000'000;

  const Fill& plan_;
  WindowGrid grid_;
  StateLayout layout_{.key_bytes = 24};
  MemberSet with_rows_;
  /// The empty windows that can still get a row.
  MemberSet shown_;
  FieldSlot<Progress> progress_;
  StateLayout input_layout_;
  FieldSlot<WindowNumber> end_;
  StateTable& keys_;
  StateTable& input_;

  WindowNumber first_open_ = INT64_MIN;
  WindowNumber first_kept_ = INT64_MIN;
  bool is_running_ = false;

  // Of this epoch.
  Instant watermark_ = start_of_time;
  BatchBuilder builder_;
  std::vector<Batch> passed_;
  std::set<EntryId> touched_;
  size_t filled_ = 0;
};

}  // namespace

KeyedStep make_keyed_step(const Fill& fill, const StepPlace& place) {
  const auto of_windows = [](std::span<const Frontier> inputs) { return inputs[0]; };
  KeyedStep step{{},
                 [&fill, place](StateShard& state) { return std::make_unique<FillOperator>(fill, place, state); },
                 of_windows,
                 of_windows,
                 TimeBasis::event,
                 fill.retracts};
  std::vector<Expr> keys(fill.keys);
  for (size_t leaf = 0; leaf < keys.size(); ++leaf) keys[leaf] = Expr::column_at(leaf, place.step.leaves[leaf].type);
  step.exchanges.emplace_back(std::span<const Expr>{}, std::array{std::optional{packed(std::move(keys))}}, std::nullopt,
                              false);
  step.exchanges.emplace_back(std::span<const Expr>{}, std::span<const std::optional<Expr>>{}, fill.input_time, false);
  return step;
}

}  // namespace weir
