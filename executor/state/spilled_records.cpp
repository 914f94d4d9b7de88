#include "executor/state/spilled_records.h"

#include <deque>

namespace weir {
namespace {

/// A segment ends once it has this many bytes, so an offset fits in 32 bits and a leftover fits in memory.
constexpr size_t most_segment_bytes = size_t{64} << 20U;
/// How much is read at once when records are read in order, and when one is looked up.
constexpr size_t stretch_bytes = size_t{32} << 10U;
constexpr size_t usual_record_bytes = 512;

/// It stands before each record. The checksum covers the due time and the record.
struct RecordHead {
  uint32_t size;
  uint32_t checksum;
  Instant due;
};
constexpr size_t checked_from = offsetof(RecordHead, due);

/// Reads the records of a segment in order, from any one on.
class RecordCursor {
 public:
  RecordCursor(const ScratchBytes& bytes, size_t offset, size_t bytes_at_once, std::string& buffer)
      : bytes_(bytes), offset_(offset), bytes_at_once_(bytes_at_once), buffer_(buffer) {}

  size_t offset() const { return offset_; }

  Instant due() { return head().due; }
  std::string_view record() {
    const RecordHead found = head();
    const std::string_view whole = ahead(sizeof found + found.size);
    if (static_cast<uint32_t>(hash_bytes(whole.substr(checked_from))) != found.checksum) throw bytes_.file().damage();
    return whole.substr(sizeof found);
  }
  void skip() {
    const size_t size = sizeof(RecordHead) + head().size;
    offset_ += size;
    ahead_.remove_prefix(std::min(size, ahead_.size()));
  }

 private:
  RecordHead head() { return load<RecordHead>(ahead(sizeof(RecordHead)).data()); }

  std::string_view ahead(size_t size) {
    if (size > ahead_.size()) {
      if (offset_ > bytes_.size() || size > bytes_.size() - offset_) throw bytes_.file().damage();
      const size_t count = std::min(std::max(size, bytes_at_once_), bytes_.size() - offset_);
      if (buffer_.size() < count) buffer_.resize(count);
      bytes_.read(offset_, {buffer_.data(), count});
      ahead_ = {buffer_.data(), count};
    }
    return ahead_.substr(0, size);
  }

  const ScratchBytes& bytes_;
  size_t offset_;
  size_t bytes_at_once_;
  std::string& buffer_;
  /// The bytes from `offset_` on that have been read.
  std::string_view ahead_;
};

/// Reads segments as they were at one moment.
class SegmentsReader {
 public:
  struct Part {
    std::shared_ptr<const ScratchBytes> bytes;
    std::vector<bool> is_taken;
    size_t record;
    size_t offset;
  };

  void add(Part part) { parts_.push_back(std::move(part)); }

  std::optional<std::string_view> next() {
    for (; !parts_.empty(); cursor_.reset(), parts_.pop_front()) {
      Part& part = parts_.front();
      cursor_ ? cursor_->skip() : void(cursor_.emplace(*part.bytes, part.offset, stretch_bytes, buffer_));
      for (; part.record < part.is_taken.size(); cursor_->skip()) {
        if (!part.is_taken[part.record++]) return cursor_->record();
      }
    }
    return std::nullopt;
  }

 private:
  std::deque<Part> parts_;
  std::string buffer_;
  std::optional<RecordCursor> cursor_;
};

}  // namespace

void SpilledRecords::add(size_t count, const Source& source) {
  free_buffer();
  if (count == 0) return;
  std::deque<std::pair<SegmentId, Segment>> added;
  std::vector<SpillPlace> places(count);
  ByteWriter out;
  for (size_t number = 0; number < count;) {
    while (segments_.contains(++last_id_)) continue;
    Segment& segment = added.emplace_back(last_id_, store_).second;
    for (bool is_full = false; !is_full && number < count;) {
      const size_t start = out.bytes().size();
      out.fixed(RecordHead{});
      const auto [hash, due, needs_saving] = source(number, out);
      const size_t size = out.bytes().size() - start - sizeof(RecordHead);
      if (size > UINT32_MAX) throw std::length_error("an entry is too large");
      out.overwrite(start, RecordHead{static_cast<uint32_t>(size), 0, due});
      out.overwrite(start + offsetof(RecordHead, checksum),
                    static_cast<uint32_t>(hash_bytes(std::string_view(out.bytes()).substr(start + checked_from))));
      places[number++] = {hash, last_id_, static_cast<uint32_t>(segment.live_count++),
                          static_cast<uint32_t>(segment.bytes->size() + start)};
      segment.next_due = std::min(segment.next_due, due);
      segment.needs_saving = segment.needs_saving || needs_saving;
      is_full = segment.bytes->size() + out.bytes().size() >= most_segment_bytes;
      if (out.bytes().size() < 4 * stretch_bytes && !is_full && number < count) continue;
      segment.bytes->append(out.bytes());
      out.clear();
    }
  }
  index_.add(
      std::move(places), [this](const SpillPlace& place) { return is_live(place); }, live_count_);
  live_count_ += count;
  for (auto& [id, segment] : added) {
    segment.is_taken.resize(segment.live_count);
    segment.live_bytes = segment.bytes->size();
    live_bytes_ += segment.live_bytes;
    segment.memory.resize(2 * sizeof(Segment) + segment.live_count / 8);
    by_due_.emplace(segment.next_due, id);
    segments_.emplace(id, std::move(segment));
    review(id);
  }
}

bool SpilledRecords::is_live(const SpillPlace& place) const {
  const auto found = segments_.find(place.segment);
  return found != segments_.end() && !found->second.is_taken[place.record];
}

void SpilledRecords::mark_taken(Segment& segment, size_t number, std::string_view record) {
  segment.is_taken[number] = true;
  segment.live_bytes -= sizeof(RecordHead) + record.size();
  live_bytes_ -= sizeof(RecordHead) + record.size();
  --segment.live_count;
  --live_count_;
}

/// Frees a segment that is empty, and notes one that has become a leftover.
void SpilledRecords::review(SegmentId id) {
  const Segment& segment = segments_.at(id);
  const size_t size = segment.bytes->size();
  if (segment.live_count == 0) {
    by_due_.erase({segment.next_due, id});
    leftovers_.erase(id);
    segments_.erase(id);
    if (segments_.empty()) index_.clear();
  } else if (size < stretch_bytes / 4 || segment.live_bytes < size / 16 ||
             segment.live_bytes < (size - segment.next_offset) / 3) {
    leftovers_.insert(id);
  }
  if (buffer_.size() > usual_record_bytes) free_buffer();
}

void SpilledRecords::take(uint32_t hash, const Offer& is_accepted) {
  std::optional<SegmentId> source;
  const auto offer = [&](const SpillPlace& place) {
    if (!is_live(place)) return false;
    Segment& segment = segments_.at(place.segment);
    RecordCursor cursor(*segment.bytes, place.offset, usual_record_bytes, buffer_);
    const std::string_view record = cursor.record();
    if (!is_accepted(record, segment.is_saved)) return false;
    mark_taken(segment, place.record, record);
    source = place.segment;
    return true;
  };
  index_.find(hash, std::cref(offer));
  if (source) review(*source);
}

/// Hands over a stretch of a segment's next records, and stops at one that is not due by `due_by`.
void SpilledRecords::take_next(SegmentId id, std::optional<Instant> due_by, const Receiver& receive) {
  Segment& segment = segments_.at(id);
  RecordCursor cursor(*segment.bytes, segment.next_offset, stretch_bytes, buffer_);
  const size_t limit = cursor.offset() + stretch_bytes - usual_record_bytes;
  Instant due = segment.next_due;
  while (segment.live_count > 0 && cursor.offset() < limit) {
    if (!segment.is_taken[segment.next_record]) {
      const std::string_view record = cursor.record();
      due = cursor.due();
      if (due_by && (due > *due_by || due == never)) break;
      receive(record, segment.is_saved);
      mark_taken(segment, segment.next_record, record);
    }
    cursor.skip();
    segment.next_offset = cursor.offset();
    ++segment.next_record;
  }
  by_due_.erase({std::exchange(segment.next_due, due), id});
  by_due_.emplace(due, id);
  review(id);
}

void SpilledRecords::take_due(Instant time, const Receiver& receive) {
  take_next(by_due_.begin()->second, time, receive);
}

void SpilledRecords::take_leftovers(size_t most_bytes, const Receiver& receive) {
  size_t bytes = 0;
  const auto count_and_receive = [&](std::string_view record, bool is_saved) {
    bytes += record.size();
    receive(record, is_saved);
  };
  while (!leftovers_.empty() && bytes < std::max(most_bytes, stretch_bytes))
    take_next(*leftovers_.begin(), std::nullopt, std::cref(count_and_receive));
}

void SpilledRecords::take_all(const Receiver& receive, const std::function<void()>& pause) {
  std::vector<SegmentId> ids;
  ids.reserve(segments_.size());
  for (const auto& [due, id] : by_due_) ids.push_back(id);
  for (const SegmentId id : ids) {
    while (segments_.contains(id)) {
      take_next(id, std::nullopt, receive);
      pause();
    }
  }
}

SpilledRecords::Reader SpilledRecords::reader(bool only_unsaved) const {
  const auto reader = std::make_shared<SegmentsReader>();
  for (const auto& [due, id] : by_due_) {
    const Segment& segment = segments_.at(id);
    if (segment.needs_saving || !only_unsaved)
      reader->add({segment.bytes, segment.is_taken, segment.next_record, segment.next_offset});
  }
  return [reader] { return reader->next(); };
}

void SpilledRecords::mark_saved() {
  for (auto& [id, segment] : segments_) {
    segment.needs_saving = false;
    segment.is_saved = true;
  }
}

void SpilledRecords::clear() {
  index_.clear();
  segments_.clear();
  by_due_.clear();
  leftovers_.clear();
  live_count_ = live_bytes_ = 0;
  free_buffer();
}

}  // namespace weir
