#include <algorithm>
#include <utility>

#include "executor/platform/s3_bucket.h"
#include "executor/storage/savepoint_place.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t part_bytes = size_t{8} << 20U;
constexpr std::string_view scheme = "s3://";

/// Marks a savepoint that is being written, so that what a crash leaves of it can be found.
constexpr std::string_view writing_mark = "WRITING";
constexpr std::string_view history_prefix = "history ";

class SavepointPrefix final : public SavepointPlace {
 public:
  /// `prefix` is empty or ends in a slash.
  SavepointPrefix(std::shared_ptr<S3Bucket> bucket, std::string prefix)
      : bucket_(std::move(bucket)), prefix_(std::move(prefix)) {}

  std::string name() const override {
    return std::string(scheme) + bucket_->name() + '/' + prefix_.substr(0, prefix_.size() - 1);
  }

  std::unique_ptr<SavepointPlace> inside(const std::string& child) const override {
    return std::make_unique<SavepointPrefix>(bucket_, prefix_ + child + '/');
  }

  std::vector<std::string> children() const override {
    std::vector<std::string> names = bucket_->list(prefix_);
    std::erase_if(names, [](const std::string& name) { return !name.ends_with('/'); });
    for (std::string& name : names) name.pop_back();
    return names;
  }

  bool is_abandoned(const std::string& history) const override {
    return std::ranges::count(lines_of_mark(), std::string(history_prefix) + history) > 0;
  }

  void create(std::span<const File> files, const Notes& notes) const override {
    if (!bucket_->list(prefix_).empty()) throw taken();
    std::string names = std::string(history_prefix) + notes.history + '\n';
    for (const File& file : files) names.append(file.name) += '\n';
    bucket_->put(key_of(writing_mark), names);
    try {
      for (const File& file : files) write(file, notes.most_bytes);
    } catch (...) {
      try_to_remove();
      throw;
    }
    bucket_->erase(key_of(writing_mark));
  }

  Reader open(std::string_view file) const override {
    std::optional<std::string> start = bucket_->get(key_of(file), 0, part_bytes);
    if (!start) return {};
    const uint64_t size = start->size();
    return [bucket = bucket_, key = key_of(file), buffer = std::move(*start), used = size_t{0}, fetched = size,
            has_more = size == part_bytes](size_t wanted) mutable {
      while (has_more && buffer.size() - used < wanted) {
        const std::string more = bucket->get(key, fetched, part_bytes).value();
        buffer.erase(0, std::exchange(used, 0)).append(more);
        fetched += more.size();
        has_more = more.size() == part_bytes;
      }
      const std::string_view bytes = std::string_view(buffer).substr(used, wanted);
      used += bytes.size();
      return bytes;
    };
  }

  void remove() const override {
    for (const std::string& line : lines_of_mark()) {
      if (!line.empty() && !line.starts_with(history_prefix)) bucket_->abort_uploads(key_of(line));
    }
    for (const std::string& file : bucket_->list(prefix_)) bucket_->erase(key_of(file));
  }

 private:
  std::string key_of(std::string_view file) const { return prefix_ + std::string(file); }

  std::vector<std::string> lines_of_mark() const {
    return split_trimmed(bucket_->get(key_of(writing_mark), 0, part_bytes).value_or(""), '\n');
  }

  /// Some stores need all parts but the last to be of one size, so that is chosen at the start.
  void write(const File& file, uint64_t most_bytes) const {
    constexpr uint64_t most_parts = 10'000;
    const size_t size = std::max<uint64_t>(part_bytes, most_bytes / most_parts + 1);
    std::optional<S3Bucket::Upload> upload;
    std::string part;
    file.fill([&](std::string_view bytes) {
      for (part += bytes; part.size() > size; part.erase(0, size)) {
        if (!upload) upload = bucket_->begin_upload(key_of(file.name));
        bucket_->add_part(*upload, std::string_view(part).substr(0, size));
      }
    });
    if (!upload) return bucket_->put(key_of(file.name), part);
    bucket_->add_part(*upload, part);
    bucket_->finish_upload(*upload);
  }

  void try_to_remove() const try { remove(); } catch (const UserError&) {
    return;
  }

  std::shared_ptr<S3Bucket> bucket_;
  std::string prefix_;
};

}  // namespace

std::unique_ptr<SavepointPlace> savepoint_prefix(const std::string& url, const std::string& endpoint,
                                                 const std::stop_token& stop) {
  const std::string path = url.substr(scheme.size()) + (url.ends_with('/') ? "" : "/");
  if (path.find("//") != std::string::npos || path.find("/./") != std::string::npos ||
      path.find("/../") != std::string::npos)
    throw UserError(ErrorCode::invalid, "a path in S3 cannot have a part that is empty or only dots");
  const size_t slash = path.find('/');
  return std::make_unique<SavepointPrefix>(std::make_shared<S3Bucket>(path.substr(0, slash), endpoint, stop),
                                           path.substr(slash + 1));
}

}  // namespace weir
