#include "executor/format/unpacking.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <vector>

#include "executor/format/format.h"
#include "executor/format/json/json_rows.h"
#include "parser/user_error.h"
#include "parser/value/text.h"
#include "parser/value/utf8_converter.h"

namespace weir {
namespace {

using namespace std::string_view_literals;

constexpr size_t block_bytes = size_t{256} << 10U;

UserError unreadable(const std::string& name, std::string_view why) {
  return {ErrorCode::bad_row, fmt::format("{} {}", name.empty() ? "the body" : fmt::format("'{}'", name), why)};
}

class MemoryFile final : public InputFile {
 public:
  explicit MemoryFile(std::string_view bytes) : bytes_(bytes) {}

  std::optional<uint64_t> size() const override { return bytes_.size(); }
  size_t read(uint64_t offset, std::span<char> into) override {
    return bytes_.copy(into.data(), into.size(), std::min<uint64_t>(offset, bytes_.size()));
  }

 private:
  std::string_view bytes_;
};

/// Makes a pipe of what `refill` gives.
class Filter : public InputFile {
 public:
  Filter(std::unique_ptr<InputFile> file, bool may_wait) : file_(std::move(file)), may_wait_(may_wait) {}

  std::optional<uint64_t> size() const final { return std::nullopt; }

  size_t read(uint64_t /*offset*/, std::span<char> into) final {
    size_t total = 0;
    while (total < into.size()) {
      const size_t count = std::string_view(out_).substr(used_).copy(&into[total], into.size() - total);
      used_ += count;
      total += count;
      if (used_ < out_.size() || has_ended_ || fault_ || (total > 0 && may_wait_ && needs_input())) break;
      out_.clear();
      used_ = 0;
      try {
        has_ended_ = !refill(out_);
      } catch (const UserError& error) {
        fault_ = error;
      }
    }
    if (total == 0 && fault_) throw *fault_;
    return total;
  }

 protected:
  /// Adds to `out`, perhaps nothing, reading at most once. Returns false at the end.
  virtual bool refill(std::string& out) = 0;
  virtual bool needs_input() const { return true; }

  /// Adds to `bytes`. Returns false at the end.
  bool read_more(std::string& bytes) {
    const size_t kept = bytes.size();
    bytes.resize(kept + block_bytes);
    const size_t count = file_->read(offset_, std::span(bytes).subspan(kept));
    bytes.resize(kept + count);
    offset_ += count;
    return count > 0;
  }

 private:
  std::unique_ptr<InputFile> file_;
  bool may_wait_;
  uint64_t offset_ = 0;
  std::string out_;
  size_t used_ = 0;
  bool has_ended_ = false;
  std::optional<UserError> fault_;
};

class Gunzip final : public Filter {
 public:
  Gunzip(std::unique_ptr<InputFile> file, bool may_wait, std::string name)
      : Filter(std::move(file), may_wait), name_(std::move(name)) {
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

 private:
  bool needs_input() const override { return stream_.avail_in == 0 && stream_.avail_out > 0; }

  bool refill(std::string& out) override {
    if (stream_.avail_in == 0 && (stream_.avail_out > 0 || !is_in_member_)) {
      packed_.clear();
      const bool has_more = read_more(packed_);
      if (!has_more && is_in_member_) throw unreadable(name_, "is cut short: its gzip data has no end");
      if (!has_more) return false;
      stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_in = static_cast<uInt>(packed_.size());
    }
    // Members can be joined, and tape archives pad them with zeros.
    for (; !is_in_member_ && stream_.avail_in > 0 && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
    if (!is_in_member_ && stream_.avail_in == 0) return true;
    stream_.next_out = block_.data();
    stream_.avail_out = block_bytes;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    out.append(reinterpret_cast<const char*>(block_.data()), block_bytes - stream_.avail_out);
    is_in_member_ = status != Z_STREAM_END;
    if (!is_in_member_) inflateReset(&stream_);
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) return true;
    throw unreadable(name_,
                     fmt::format("has damaged gzip data: {}", stream_.msg != nullptr ? stream_.msg : zError(status)));
  }

  std::string name_;
  z_stream stream_{};
  std::string packed_;
  std::vector<Bytef> block_ = std::vector<Bytef>(block_bytes);
  bool is_in_member_ = false;
};

class Unzstd final : public Filter {
 public:
  Unzstd(std::unique_ptr<InputFile> file, bool may_wait, std::string name)
      : Filter(std::move(file), may_wait), name_(std::move(name)) {}

 private:
  bool needs_input() const override { return input_.pos == input_.size && !is_full_; }

  bool refill(std::string& out) override {
    if (needs_input()) {
      const bool has_more = read_more(packed_.erase());
      if (!has_more && is_in_frame_) throw unreadable(name_, "is cut short: its zstd data has no end");
      if (!has_more) return false;
      input_ = {packed_.data(), packed_.size(), 0};
    }
    ZSTD_outBuffer output{block_.data(), block_.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &output, &input_);
    if (ZSTD_isError(status) != 0)
      throw unreadable(name_, fmt::format("has damaged zstd data: {}", ZSTD_getErrorName(status)));
    out.append(block_.data(), output.pos);
    is_in_frame_ = status != 0;
    is_full_ = is_in_frame_ && output.pos == output.size;
    return true;
  }

  std::string name_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string packed_;
  ZSTD_inBuffer input_{};
  std::vector<char> block_ = std::vector<char>(block_bytes);
  bool is_in_frame_ = false;
  bool is_full_ = false;
};

class Converted final : public Filter {
 public:
  Converted(std::unique_ptr<InputFile> file, bool may_wait, std::string encoding, std::string name)
      : Filter(std::move(file), may_wait), encoding_(std::move(encoding)), name_(std::move(name)) {}

 private:
  bool refill(std::string& out) override {
    const bool has_more = read_more(bytes_);
    std::string_view rest = bytes_;
    const bool is_valid = converter_.convert(rest, out);
    lines_ += count_lines(out);
    if (!is_valid || (!has_more && !rest.empty()))
      throw unreadable(name_, fmt::format("is not valid {} on line {}; see 'encoding'", encoding_, lines_ + 1));
    bytes_.erase(0, bytes_.size() - rest.size());
    return has_more;
  }

  std::string encoding_;
  std::string name_;
  Utf8Converter converter_{encoding_};
  std::string bytes_;
  size_t lines_ = 0;
};

class OnlyRows final : public Filter {
 public:
  OnlyRows(std::unique_ptr<InputFile> file, bool may_wait, std::vector<std::string> path, std::string name)
      : Filter(std::move(file), may_wait), rows_(std::move(path)), name_(std::move(name)) {}

 private:
  bool refill(std::string& out) override {
    const bool has_more = read_more(block_.erase());
    if (!rows_.convert(block_, out)) throw unreadable(name_, rows_.fault());
    return has_more;
  }

  RowsAtPath rows_;
  std::string name_;
  std::string block_;
};

/// A pipe whose first bytes have been looked at.
class Rewound final : public InputFile {
 public:
  Rewound(std::string start, std::unique_ptr<InputFile> file) : start_(std::move(start)), file_(std::move(file)) {}

  std::optional<uint64_t> size() const override { return std::nullopt; }
  size_t read(uint64_t offset, std::span<char> into) override {
    if (used_ == start_.size()) return file_->read(offset, into);
    const size_t count = start_.copy(into.data(), into.size(), used_);
    used_ += count;
    return count;
  }

 private:
  std::string start_;
  size_t used_ = 0;
  std::unique_ptr<InputFile> file_;
};

/// At least five bytes, unless the file or its first line is shorter. Of a pipe it takes as much as a decoder samples.
std::string peek(std::unique_ptr<InputFile>& file) {
  std::string start(file->size() ? 5 : block_bytes / 4, '\0');
  size_t size = 0;
  for (size_t count = 1; count > 0 && size < 5 && (size == 0 || start[size - 1] != '\n'); size += count)
    count = file->read(size, std::span(start).subspan(size));
  start.resize(size);
  if (!file->size()) file = std::make_unique<Rewound>(start, std::move(file));
  return start;
}

/// Empty if it needs no converting.
std::string encoding_of(std::string_view start, const std::string& given) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    return start[0] == '\xFF' ? "UTF-16LE" : "UTF-16BE";
  if (start.starts_with(byte_order_mark) || same_name(given, "utf-8") || same_name(given, "utf8")) return {};
  return given;
}

bool is_gzip(std::string_view start) { return start.starts_with("\x1F\x8B"); }

/// The parallel zstd starts with a frame that is to be skipped.
bool is_zstd(std::string_view start) {
  return start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18");
}

}  // namespace

FormatKind typed_format_of(std::string_view start) {
  if (start.starts_with("PAR1\x15") || start.starts_with("PARE\x15")) return FormatKind::parquet;
  return start.starts_with("Obj\x01") ? FormatKind::avro : FormatKind::detect;
}

bool is_compact(std::string_view start) { return is_gzip(start) || is_zstd(start) || is_typed(typed_format_of(start)); }

std::unique_ptr<InputFile> file_of(std::string_view bytes) { return std::make_unique<MemoryFile>(bytes); }

UnpackedFile unpack(std::unique_ptr<InputFile> file, const TextRules& rules, const std::string& name) {
  const bool may_wait = !file->size();
  std::string start = peek(file);
  const bool was_packed = is_gzip(start) || is_zstd(start);
  if (is_gzip(start)) file = std::make_unique<Gunzip>(std::move(file), may_wait, name);
  if (is_zstd(start)) file = std::make_unique<Unzstd>(std::move(file), may_wait, name);
  if (was_packed) start = peek(file);
  if (const FormatKind found = typed_format_of(start); is_typed(found) || (is_typed(rules.format) && !start.empty()))
    return {std::move(file), was_packed, is_typed(found) ? found : rules.format};
  if (const std::string found = encoding_of(start, rules.encoding); !found.empty())
    file = std::make_unique<Converted>(std::move(file), may_wait, found, name);
  if (!rules.rows_path.empty()) file = std::make_unique<OnlyRows>(std::move(file), may_wait, rules.rows_path, name);
  return {std::move(file), was_packed};
}

std::string unpack_body(std::string body, const TextRules& rules, size_t most_bytes) {
  if (!is_gzip(body) && !is_zstd(body) && encoding_of(body, rules.encoding).empty() && rules.rows_path.empty())
    return body;
  // Past this it is only measured, and if it proves to fit, unpacked again.
  for (size_t most_kept = size_t{16} << 20U;; most_kept = SIZE_MAX) {
    const std::unique_ptr<InputFile> file = unpack(file_of(body), rules, "").file;
    std::string text;
    std::vector<char> block(block_bytes);
    size_t size = 0;
    while (const size_t count = file->read(size, block)) {
      size += count;
      if (size > most_bytes)
        throw UserError(ErrorCode::limit, over_limit("the unpacked request body", most_bytes, "--max-body-size"));
      if (size <= most_kept) text.append(block.data(), count);
    }
    if (size == text.size()) return text;
  }
}

}  // namespace weir
