#include "executor/connector/filesystem/file_text.h"

#include "executor/format/format.h"
#include "executor/format/unpacking.h"

namespace weir {

FileText::FileText(const FileSet& files, std::string name, const FileStamp& stamp, const TextRules& rules)
    : files_(files), name_(std::move(name)), stamp_(stamp), rules_(rules) {
  open();
}

UnpackedFile FileText::reopened() const {
  const auto is_it = [this](const std::optional<FileStamp>& found) {
    return found && found->identity == stamp_.identity;
  };
  std::unique_ptr<InputFile> file;
  try {
    file = files_.open(name_);
  } catch (const UserError&) {
    if (is_it(files_.stamp(name_))) throw;
  }
  if (!file || !is_it(file->stamp())) throw Moved{};
  return unpack(std::move(file), rules_, name_);
}

void FileText::open() {
  UnpackedFile unpacked = reopened();
  file_ = std::move(unpacked.file);
  was_packed_ = unpacked.was_packed;
  format_ = unpacked.format;
  start_ = size_ = 0;
  has_ended_ = false;
  fault_.reset();
}

/// Drops what is before `offset`.
void FileText::read_up_to(uint64_t offset, uint64_t end) {
  constexpr size_t most_at_once = size_t{1} << 20U;
  while (true) {
    const auto dropped = static_cast<size_t>(std::min<uint64_t>(offset - start_, size_));
    buffer_.erase(0, dropped);
    start_ += dropped;
    size_ -= dropped;
    if (has_ended_ || start_ + size_ >= end) return;
    const auto wanted = static_cast<size_t>(std::min<uint64_t>(end - start_ - size_, most_at_once));
    buffer_.resize(size_ + wanted + text_padding);
    size_t count = 0;
    try {
      count = file_->read(start_ + size_, std::span(buffer_).subspan(size_, wanted));
    } catch (const UserError& error) {
      fault_ = error.what();
    }
    size_ += count;
    has_ended_ = count == 0;
  }
}

std::string_view FileText::at(uint64_t offset, size_t size) {
  if (!is_plain() && offset < start_) open();
  if (is_plain()) {
    const uint64_t length = this->length();
    buffer_.resize(std::min<uint64_t>(size, length - std::min(length, offset)) + text_padding);
    return {buffer_.data(), file_->read(offset, std::span(buffer_).first(buffer_.size() - text_padding))};
  }
  read_up_to(offset, offset + size);
  return {buffer_.data(), std::min(size, size_)};
}

uint64_t FileText::length() {
  if (is_plain()) return file_->stamp().value_or(stamp_).size;
  read_up_to(UINT64_MAX, UINT64_MAX);
  return start_;
}

}  // namespace weir
