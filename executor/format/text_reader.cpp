#include "executor/format/text_reader.h"

#include <cstring>

#include "executor/format/unpacking.h"

namespace weir {

TextReader::TextReader(std::unique_ptr<InputFile> file, const InputSchema& schema, const std::string& name,
                       size_t readers)
    : file_(std::move(file)), decoder_(schema, {}, name), readers_(readers) {}

std::optional<DecodedRows> TextReader::read(TaskRunner& runner) {
  if (!file_) return std::nullopt;
  constexpr size_t bytes_a_thread = size_t{4} << 20U;
  constexpr size_t least_bytes = size_t{64} << 10U;
  const std::optional<uint64_t> size = file_->size();
  size_t wanted =
      std::max({bytes_a_thread * std::min<size_t>(runner.threads(), 16) / readers_, least_bytes, rest_.size()});
  if (size) wanted = std::min<uint64_t>(wanted, *size - offset_);

  keep_rest(wanted);
  const std::span<char> space(buffer_.get() + rest_.size(), wanted);
  const size_t count = size ? read_side_by_side(space, runner) : file_->read(offset_, space);
  std::memset(space.data() + count, 0, text_padding);
  offset_ += count;
  if (size ? offset_ == *size : count == 0) file_.reset();
  rest_ = {buffer_.get(), rest_.size() + count};
  return decoder_.decode(rest_, !file_, runner);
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
    if (file_->read(offset_ + i * slice_bytes, slice) != slice.size())
      throw UserError(ErrorCode::io, "a file became shorter while it was read");
  });
  return space.size();
}

}  // namespace weir
