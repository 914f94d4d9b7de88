#include "executor/column/byte_codec.h"
#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// Each key has a sorted list of its best rows, which an epoch's changes are merged into at once. Where rows can be
/// retracted it also has a set of all, from which the list is filled again; the list is then longer than the limit, so
/// that this is rare.
class TopNOperator final : public KeyedOperator {
 public:
  TopNOperator(const TopN& plan, const StepPlace& place, StateShard& state)
      : plan_(plan),
        late_source_(place.late()),
        has_list_(plan.retracts || plan.limit <= longest_waiting_list),
        list_size_(plan.input.retracts ? 2 * std::min(plan.limit, SIZE_MAX / 4) + 16 : plan.limit),
        layout_(layout_keyed_by(plan.input)),
        list_(layout_.add_blob()),
        cut_at_(layout_.add_field<uint32_t>()),
        is_shown_(layout_.add_field<uint8_t>()),
        all_(plan.input.retracts || !has_list_ ? std::optional{layout_.add_member_set()} : std::nullopt),
        keys_(state.declare(layout_)),
        writer_(plan.input, place.input_leaves(), place.batch_rows, std::array{Storage::int64}) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row i = begin; i < end; ++i) {
      preload_ahead(keys_, input, begin, i, end);
      const KeyedRow& row = input.rows[i];
      if (is_late(row, plan_.input, plan_.lateness)) {
        late_.push_back(i);
      } else if (plan_.limit > 0) {
        add({input.inputs[0]->values<std::string_view>()[i], input.source.state(row.source)}, entry_for(input, row));
      }
    }
    report_late(late_source_, input, late_, out);
    if (!plan_.retracts) settle({});
  }

  void advance(Frontier time, Output& out) override {
    settle(time);
    visit_due(keys_, plan_.input.expiry.has_value(), time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) finish(entry);
      keys_.erase(entries);
      if (!plan_.retracts) out.give(writer_.take());
    });
    out.give(retractions_first(writer_.take(), true));
  }

  void forget(std::string_view key) override { erase_key(keys_, key); }

  Instant next_due() const override { return plan_.input.expiry ? keys_.next_due() : end_of_time; }

 private:
  /// A longer list that no one sees would be rewritten for nothing.
  static constexpr size_t longest_waiting_list = 1024;

  struct Item {
    std::string_view record;
    RowState state;
  };
  using Items = std::vector<Item>;

  struct Change {
    EntryId entry;
    Item item;
  };

  EntryId entry_for(const KeyedBatch& input, const KeyedRow& row) {
    if (const EntryId entry = keys_.find(input.key(row), row.hash); entry != no_entry) return entry;
    const EntryId entry = keys_.insert(input.key(row), row.hash).entry;
    if (plan_.input.expiry) keys_.schedule(entry, row.time + plan_.input.expiry->kept_for);
    return entry;
  }

  static Item take_item(ByteReader& list) { return {list.text(), list.fixed<RowState>()}; }

  void add(Item item, EntryId entry) {
    if (all_) change_stored_row({&keys_, entry}, *all_, buffer_.assign(item.record), item.state);
    if (!has_list_) return;
    if (const uint32_t cut_at = keys_.get(entry, cut_at_); cut_at != 0) {
      ByteReader last(keys_.blob(entry, list_).substr(cut_at - 1));
      if (item.record > take_item(last).record) return;
    }
    changes_.push_back({entry, item});
  }

  /// They refer to `list_copy_`.
  void read_list(EntryId entry, Items& items) {
    items.clear();
    for (ByteReader list(list_copy_ = keys_.blob(entry, list_)); !list.rest().empty();)
      items.push_back(take_item(list));
  }

  /// They refer to `all_copy_`.
  void read_best(EntryId entry, size_t most, Items& items) {
    all_copy_.clear();
    keys_.for_each_member_from(entry, all_.value(), in_byte_order, nullptr,
                               [&](std::string_view row, int64_t /*count*/) {
                                 all_copy_.emplace_back(row);
                                 return all_copy_.size() < most;
                               });
    items.clear();
    for (const std::string_view row : all_copy_) items.push_back({row.substr(0, row.size() - 1), state_of_stored(row)});
    const auto end = items.begin() + static_cast<ptrdiff_t>(std::min(most, items.size()));
    std::ranges::nth_element(items, end, {}, &Item::record);
    items.erase(end, items.end());
    std::ranges::sort(items, {}, &Item::record);
  }

  void settle(Frontier time) {
    std::ranges::stable_sort(changes_, [](const Change& a, const Change& b) {
      return a.entry != b.entry ? a.entry < b.entry : a.item.record < b.item.record;
    });
    for (auto first = changes_.begin(), last = first; first != changes_.end(); first = last) {
      last = std::find_if(first, changes_.end(), [&](const Change& change) { return change.entry != first->entry; });
      merge({first, last}, time);
    }
    changes_.clear();
  }

  /// The last change of a record decides.
  void merge(std::span<const Change> changes, Frontier time) {
    const EntryId entry = changes[0].entry;
    read_list(entry, before_);
    after_.clear();
    auto old = before_.begin();
    for (const auto& [owner, item] : changes) {
      for (; old != before_.end() && old->record <= item.record; ++old) after_.push_back(*old);
      if (!after_.empty() && after_.back().record == item.record) after_.pop_back();
      if (item.state != RowState::retracted) after_.push_back(item);
    }
    after_.insert(after_.end(), old, before_.end());
    bool is_cut = keys_.get(entry, cut_at_) != 0;
    if (is_cut && after_.size() < plan_.limit) {
      read_best(entry, list_size_, after_);
      is_cut = false;
    }
    is_cut = is_cut || after_.size() >= list_size_;
    after_.resize(std::min(after_.size(), list_size_));
    const bool is_shown = plan_.retracts && !time.ended() && !(plan_.input.expiry && keys_.due(entry) <= time.seal);
    if (plan_.retracts) show_difference(is_shown ? std::min(after_.size(), plan_.limit) : 0);
    keys_.set(entry, is_shown_, static_cast<uint8_t>(is_shown));
    after_.empty() ? keys_.erase(entry) : write_list(entry, is_cut);
  }

  void write_list(EntryId entry, bool is_cut) {
    written_.clear();
    for (const Item& item : after_) {
      if (&item == &after_.back())
        keys_.set(entry, cut_at_, is_cut ? static_cast<uint32_t>(written_.bytes().size() + 1) : 0);
      written_.text(item.record);
      written_.fixed(item.state);
    }
    keys_.set_blob(entry, list_, written_.bytes());
  }

  /// A row is not final while another can take its place.
  RowState shown_state(const Item& item) const {
    return plan_.input.expiry && plan_.input.retracts ? std::max(item.state, RowState::closed) : RowState::open;
  }

  void show(const Item& item, size_t index, RowState state) {
    const Row row = writer_.add(values_of_record(item.record), state);
    writer_.further()[0].set(row, plan_.shows_number ? static_cast<int64_t>(index) + 1 : 0);
  }

  void show_difference(size_t new_count) {
    const size_t old_count = std::min(before_.size(), plan_.limit);

    for (size_t i = 0, j = 0; i < old_count || j < new_count;) {
      const int order = i == old_count ? 1 : j == new_count ? -1 : before_[i].record.compare(after_[j].record);
      const bool stays =
          order == 0 && shown_state(before_[i]) == shown_state(after_[j]) && (i == j || !plan_.shows_number);
      if (!stays && order <= 0) show(before_[i], i, RowState::retracted);
      if (!stays && order >= 0) show(after_[j], j, shown_state(after_[j]));
      i += order <= 0 ? 1 : 0;
      j += order >= 0 ? 1 : 0;
    }
  }

  void finish(EntryId entry) {
    has_list_ ? read_list(entry, before_) : read_best(entry, plan_.limit, before_);
    for (size_t i = 0; i < std::min(before_.size(), plan_.limit); ++i) {
      if (keys_.get(entry, is_shown_) != 0) show(before_[i], i, RowState::retracted);
      show(before_[i], i, RowState::final);
    }
  }

  const TopN& plan_;
  const LateSource* late_source_;
  bool has_list_;
  size_t list_size_;
  StateLayout layout_;
  BlobSlot list_;
  /// If rows after the list's last may be missing from it: where that one starts, plus one.
  FieldSlot<uint32_t> cut_at_;
  /// Whether its readers have the list. One that changes in its last epoch is given only as final.
  FieldSlot<uint8_t> is_shown_;
  std::optional<MemberSet> all_;
  StateTable& keys_;
  StoredRowWriter writer_;

  // Scratch space. The changes refer to the epoch's input.
  std::vector<Change> changes_;
  std::vector<Row> late_;
  Items before_;
  Items after_;
  std::string list_copy_;
  std::vector<std::string> all_copy_;
  std::string buffer_;
  ByteWriter written_;
};

}  // namespace

KeyedStep make_keyed_step(const TopN& top, const StepPlace& place) {
  KeyedStep step{
      {},
      [&top, place](StateShard& state) { return std::make_unique<TopNOperator>(top, place, state); },
      [&top](std::span<const Frontier> inputs) { return expiry_frontier(inputs, top.lateness); },
      [&top](std::span<const Frontier> inputs) { return frontier_after_expiry(inputs, top.lateness, top.retracts); },
      TimeBasis::event,
      top.retracts};
  step.exchanges.push_back(exchange_for(
      top.input, {{ranked_record(rankings_of(top.order), kept_columns(top.input, place.input_leaves()))}}));
  return step;
}

}  // namespace weir
