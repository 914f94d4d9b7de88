#include <cstring>
#include <utility>

#include "executor/connector/connectors.h"
#include "executor/format/text_decoder.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_input = "standard input";

/// Reads a file a block at a time, on all cores. A block is an epoch.
class FileReader final : public PartitionReader {
 public:
  FileReader(std::unique_ptr<InputFile> file, const InputSchema& schema, TextOptions options, const std::string& name,
             size_t readers)
      : file_(std::move(file)), decoder_(schema, options, name), readers_(readers) {}

  std::optional<DecodedRows> read(TaskRunner& runner) override {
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

 private:
  /// Moves the unfinished row to the front of a buffer with room for `more`.
  void keep_rest(size_t more) {
    const size_t needed = rest_.size() + more + text_padding;
    std::unique_ptr<char[]> old;
    if (needed > capacity_) {
      capacity_ = needed + needed / 16;
      old = std::exchange(buffer_, std::make_unique_for_overwrite<char[]>(capacity_));
    }
    if (!rest_.empty()) std::memmove(buffer_.get(), rest_.data(), rest_.size());
  }

  size_t read_side_by_side(std::span<char> space, TaskRunner& runner) const {
    constexpr size_t slice_bytes = size_t{512} << 10U;
    runner.run((space.size() + slice_bytes - 1) / slice_bytes, [&](size_t i) {
      const std::span<char> slice =
          space.subspan(i * slice_bytes, std::min(slice_bytes, space.size() - i * slice_bytes));
      if (file_->read(offset_ + i * slice_bytes, slice) != slice.size())
        throw UserError(ErrorCode::io, "a file became shorter while it was read");
    });
    return space.size();
  }

  std::unique_ptr<InputFile> file_;
  TextDecoder decoder_;
  size_t readers_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  std::string_view rest_;
  uint64_t offset_ = 0;
};

class FileSource final : public FiniteSource {
 public:
  FileSource(const Options& options, const ConnectorContext& context)
      : files_(context.files), paths_(context.paths), path_(options.required("path")) {
    if (path_.starts_with("file://")) path_.erase(0, std::string_view("file://").size());
    if (const auto format = options.choice("format", std::array<std::string, 2>{"json", "csv"})) {
      text_.format = *format == 0 ? TextOptions::Format::json : TextOptions::Format::csv;
    }
    const std::string delimiter = options.text("csv.field-delimiter", "");
    text_.delimiter = delimiter == "\\t" ? '\t' : delimiter[0];
    if ((delimiter.size() > 1 && delimiter != "\\t") || delimiter.find_first_of("\" \r\n") != std::string::npos) {
      throw options.error("csv.field-delimiter",
                          "'csv.field-delimiter' must be one ASCII character, and no quote, space or line end");
    }
  }

  std::vector<std::string> partitions() const override {
    if (path_ == "-") {
      if (paths_.is_confined())
        throw UserError(ErrorCode::forbidden, "a server cannot read standard input; send the rows over HTTP");
      return {std::string(standard_input)};
    }
    paths_.resolve(path_);
    std::vector<std::string> names;
    for (const fs::path& file : files_->list(paths_.base / path_)) {
      names.push_back(fs::path(path_).is_absolute() ? file : file.lexically_relative(paths_.base));
    }
    return names;
  }

  std::unique_ptr<PartitionReader> open(const std::string& partition, const InputSchema& schema,
                                        size_t readers) const override {
    auto file = path_ == "-" ? files_->standard_input() : files_->open(paths_.resolve(partition));
    return std::make_unique<FileReader>(std::move(file), schema, text_, partition, readers);
  }

  bool is_repeatable() const override {
    std::error_code ignored;
    return path_ != "-" && !fs::is_other(paths_.base / path_, ignored);
  }

 private:
  std::shared_ptr<FileSystem> files_;
  PathPolicy paths_;
  std::string path_;
  TextOptions text_;
};

Source make(const StreamDefinition& stream, const ConnectorContext& context) {
  return {std::make_shared<FileSource>(stream.options, context), nullptr};
}

}  // namespace

Connector filesystem_connector() {
  return {{"filesystem", ConnectorSignature::Role::source, {"path", "format", "csv.field-delimiter"}}, make};
}

}  // namespace weir
