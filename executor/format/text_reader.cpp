#include "executor/format/text_reader.h"

#include <fmt/core.h>

#include <cstring>
#include <thread>

#include "executor/format/unpacking.h"

namespace weir {
namespace {

/// Mapping less than this costs more than copying it.
constexpr size_t least_mapped_bytes = size_t{1} << 20U;

/// Unmaps the last block beside the tasks that decode the next, since that takes too long to do between them.
class UnmappingRunner final : public TaskRunner {
 public:
  UnmappingRunner(TaskRunner& runner, std::unique_ptr<MappedBytes> last) : runner_(runner), last_(std::move(last)) {}

  size_t threads() const override { return runner_.threads(); }
  void run(size_t count, const std::function<void(size_t)>& task) override {
    runner_.run(count + 1, [&](size_t i) { i == 0 ? last_.reset() : task(i - 1); });
  }

 private:
  TaskRunner& runner_;
  std::unique_ptr<MappedBytes> last_;
};

}  // namespace

TextReader::TextReader(std::unique_ptr<InputFile> file, const InputSchema& schema, const std::string& name,
                       size_t readers)
    : file_(std::move(file)),
      name_(name),
      decoder_(schema, {}, name),
      readers_(readers),
      // A change feed's reader goes over its text twice, and trusts the first pass.
      may_map_(!schema.rules.is_change_feed) {}

/// A block is an epoch. The more rows an epoch has, the more of them find their key's state already in the cache.
size_t TextReader::next_block_bytes(size_t threads) const {
  constexpr size_t rows_a_thread = 100'000;
  constexpr size_t first_bytes_a_thread = size_t{4} << 20U;
  constexpr size_t most_bytes_a_thread = size_t{16} << 20U;
  constexpr size_t least_bytes = size_t{64} << 10U;
  const size_t lines = decoder_.lines();
  const size_t bytes_a_thread =
      lines == 0 ? first_bytes_a_thread : std::min(offset_ / lines * rows_a_thread, most_bytes_a_thread);
  return std::max({bytes_a_thread * std::min<size_t>(threads, 16) / readers_, least_bytes, rest_.size()});
}

std::optional<DecodedRows> TextReader::read(TaskRunner& runner) {
  if (!file_) return std::nullopt;
  const std::optional<uint64_t> size = file_->size();
  const size_t wanted = std::min<uint64_t>(next_block_bytes(runner.threads()), size.value_or(UINT64_MAX) - offset_);
  // The decoder reads past the end of its text, so the last bytes of a file are always copied.
  if (size && may_map_ && wanted >= least_mapped_bytes) {
    if (auto rows = read_mapped(std::min<uint64_t>(wanted, *size - offset_ - text_padding), runner)) return rows;
  }
  keep_rest(wanted);
  const std::span<char> space(buffer_.get() + rest_.size(), wanted);
  const size_t count = size ? read_side_by_side(space, runner) : file_->read(offset_, space);
  std::memset(space.data() + count, 0, text_padding);
  offset_ += count;
  if (size ? offset_ == *size : count == 0) file_.reset();
  rest_ = {buffer_.get(), rest_.size() + count};
  return decoder_.decode(rest_, !file_, runner);
}

std::optional<DecodedRows> TextReader::read_mapped(size_t more, TaskRunner& runner) {
  const std::optional<FileStamp> before = file_->stamp();
  std::unique_ptr<MappedBytes> mapped =
      before ? file_->map(offset_ - rest_.size(), rest_.size() + more + text_padding) : nullptr;
  if (!mapped) return std::nullopt;
  UnmappingRunner unmapping(runner, std::exchange(mapped_, std::move(mapped)));
  std::string_view text = mapped_->bytes().substr(0, rest_.size() + more);
  offset_ += more;
  const auto check_is_unchanged = [&] {
    const FileStamp after = file_->stamp().value_or(FileStamp{});
    if (after.size < offset_) throw changed_file("became shorter");
    if (mapped_->has_lost_pages()) throw changed_file("became unreadable");
    // A file that has grown is being appended to, which leaves these bytes as they are.
    if (after.size > before->size || after == *before) return;
    // An append changes the file's time a moment before its size.
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    if (file_->stamp().value_or(after).size <= before->size) throw changed_file("was overwritten");
  };
  std::optional<DecodedRows> rows;
  try {
    rows = decoder_.decode(text, false, unmapping);
    // The unfinished row is copied now, while it can still be checked.
    rest_ = text;
    keep_rest(0);
    rest_ = {buffer_.get(), text.size()};
  } catch (const std::exception&) {
    check_is_unchanged();
    throw;
  }
  check_is_unchanged();
  return rows;
}

UserError TextReader::changed_file(std::string_view how) const {
  return {ErrorCode::io, fmt::format("'{}' {} while it was read", printable(name_), how)};
}

/// Moves the unfinished row to the front of a buffer with room for `more`.
void TextReader::keep_rest(size_t more) {
  const size_t needed = rest_.size() + more + text_padding;
  std::unique_ptr<char[]> old;
  if (needed > capacity_) {
    capacity_ = needed + needed / 16;
    old = std::exchange(buffer_, std::make_unique_for_overwrite<char[]>(capacity_));
  }
  if (!rest_.empty()) std::memmove(buffer_.get(), rest_.data(), rest_.size());
}

size_t TextReader::read_side_by_side(std::span<char> space, TaskRunner& runner) const {
  constexpr size_t slice_bytes = size_t{512} << 10U;
  runner.run((space.size() + slice_bytes - 1) / slice_bytes, [&](size_t i) {
    const std::span<char> slice = space.subspan(i * slice_bytes, std::min(slice_bytes, space.size() - i * slice_bytes));
    if (file_->read(offset_ + i * slice_bytes, slice) != slice.size()) throw changed_file("became shorter");
  });
  return space.size();
}

}  // namespace weir
