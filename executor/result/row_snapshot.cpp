#include "executor/result/row_snapshot.h"

namespace weir {
namespace {

/// Calls `visit` with the key and the whole of each entry that `StateTable::copy_entry` has written.
template <class Visitor>
void for_each_copy(std::string_view copies, Visitor visit) {
  for (ByteReader in(copies); !in.rest().empty();) {
    const std::string_view start = in.rest();
    const std::string_view key = CopiedEntry(in).key;
    visit(key, start.substr(0, start.size() - in.rest().size()));
  }
}

std::string sorted_by_key(std::string_view copies) {
  std::vector<std::pair<std::string_view, std::string_view>> entries;
  for_each_copy(copies, [&](std::string_view key, std::string_view whole) { entries.emplace_back(key, whole); });
  std::ranges::sort(entries);
  std::string sorted;
  for (const auto& [key, whole] : entries) sorted += whole;
  return sorted;
}

}  // namespace

void SetAsideRows::relieve_now_and_then(size_t bytes) {
  unrelieved_bytes_ += bytes;
  if (unrelieved_bytes_ < size_t{32} << 10U) return;
  unrelieved_bytes_ = 0;
  rows_.relieve();
}

void SetAsideRows::add(const StateTable& table, EntryId entry) {
  buffer_.clear();
  table.copy_entry(entry, buffer_);
  rows_.set_blob(rows_.insert(sortable(uint64_t{entry})).entry, copy_, buffer_.bytes());
  bytes_ += buffer_.bytes().size();
  relieve_now_and_then(buffer_.bytes().size());
}

void SetAsideRows::copy(EntryId entry, ByteWriter& out) {
  const EntryId found = rows_.find(sortable(uint64_t{entry}));
  if (found == no_entry) return;
  const std::string_view bytes = rows_.blob(found, copy_);
  out.raw(bytes.data(), bytes.size());
  relieve_now_and_then(bytes.size());
}

RowSnapshot::RowSnapshot(RowStore& store, SnapshotRequest request, bool must_sort)
    : layout_(store.layout_),
      owner_(store.options_.owner),
      home_(store.home_),
      request_(std::move(request)),
      must_sort_(must_sort),
      id_limit_(store.table_.id_limit()),
      store_(&store),
      room_(home_.budget()) {}

void RowSnapshot::give_up() {
  is_done_ = true;
  set_aside_.reset();
  request_.on_overtaken();
}

bool RowSnapshot::note_change(EntryId entry, bool was_there) {
  constexpr size_t most_bytes = size_t{2} << 20U;
  if (entry < first_to_come() || entry >= id_limit_) return !is_done_;
  auto has_changed = changed_[entry / RowStore::block_ids][entry % RowStore::block_ids];
  if (has_changed) return true;
  has_changed = true;
  if (!was_there) return true;
  if (!set_aside_) set_aside_ = std::make_unique<SetAsideRows>(home_.fresh());
  set_aside_->add(store_->table_, entry);
  if (request_.on_overtaken && set_aside_->bytes() > most_bytes) give_up();
  return !is_done_;
}

EntryId RowSnapshot::go_on_from(const std::shared_ptr<SetAsideRows>& copy) {
  if (request_.on_overtaken && !is_done_) give_up();
  store_ = nullptr;
  if (!is_done_) unchanged_ = copy;
  return first_to_come();
}

void RowSnapshot::copy(EntryId entry, ByteWriter& out) {
  const auto block = changed_.empty() ? changed_.end() : changed_.find(entry / RowStore::block_ids);
  if (block != changed_.end() && block->second[entry % RowStore::block_ids]) {
    if (set_aside_) set_aside_->copy(entry, out);
  } else if (store_ == nullptr) {
    unchanged_->copy(entry, out);
  } else if (store_->table_.is_live(entry)) {
    store_->table_.copy_entry(entry, out);
  }
}

bool RowSnapshot::can_skip(EntryId block) {
  return store_ != nullptr && store_->options_.time_of && !request_.rows.time.is_unbounded() &&
         !changed_.contains(block) && !store_->times_in_block(block).overlaps(request_.rows.time);
}

/// Copies the next entries in the order of their ids, or lists them. It may stop before it has found any.
std::string RowSnapshot::walk_on() {
  constexpr EntryId most_blocks = 32;
  const EntryId limit = std::min(id_limit_, next_ + most_blocks * RowStore::block_ids);
  ByteWriter page;
  for (size_t bytes = 0; !is_done_ && next_ < limit && bytes < request_.page_bytes;) {
    if (next_ % RowStore::block_ids == 0 && can_skip(next_ / RowStore::block_ids)) {
      next_ += RowStore::block_ids;
      continue;
    }
    const size_t before = page.bytes().size();
    copy(next_++, page);
    bytes += page.bytes().size() - before;
    if (!must_sort_ || page.bytes().empty()) continue;
    listed_.emplace_back(unsorted(ByteReader(ByteReader(page.bytes()).text()).raw(sizeof(uint64_t)).data()), next_ - 1);
    page.clear();
  }
  if (must_sort_) {
    has_listed_ = next_ >= id_limit_;
  } else {
    has_ended_ = is_done_ = is_done_ || next_ >= id_limit_;
  }
  return page.take();
}

void RowSnapshot::on_owner(const std::function<void()>& work) const {
  request_.cancellation.check();
  owner_ ? owner_->call_in_spare_time(work, &request_.cancellation) : work();
}

void RowSnapshot::list_rows() {
  constexpr size_t always_allowed = size_t{256} << 10U;
  while (!has_listed_) {
    on_owner([this] { walk_on(); });
    const size_t bytes = listed_.size() * sizeof listed_[0];
    if (request_.may_be_refused && bytes > always_allowed && !room_.try_resize(bytes))
      throw home_.budget()->exceeded("putting the view's rows in order");
  }
  std::ranges::sort(listed_);
}

/// Rows of one number stay in one page, so that sorting that is enough.
std::string RowSnapshot::copy_listed_rows() {
  ByteWriter page;
  for (uint64_t number = 0;
       !listed_.empty() && (page.bytes().size() < request_.page_bytes || listed_[0].first == number);
       listed_.pop_front()) {
    number = listed_[0].first;
    copy(listed_[0].second, page);
  }
  has_ended_ = is_done_ = listed_.empty();
  return page.take();
}

std::string RowSnapshot::next_page() {
  if (must_sort_ && !has_listed_) list_rows();
  std::string page;
  on_owner([&] { page = must_sort_ ? copy_listed_rows() : walk_on(); });
  if (must_sort_) page = sorted_by_key(page);
  return page;
}

std::optional<StoredEntry> RowSnapshot::next() {
  while (true) {
    if (std::optional<StoredEntry> entry = page_ ? page_() : std::nullopt) return entry;
    if (has_ended_) return std::nullopt;
    page_ = entries_in(layout_, next_page());
  }
}

}  // namespace weir
