#include <utility>

#include "executor/storage/s3_bucket.h"
#include "executor/storage/savepoint_place.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t part_bytes = size_t{8} << 20U;
constexpr std::string_view scheme = "s3://";

/// Marks a savepoint that is being written, so that what a crash leaves of it can be found.
constexpr std::string_view writing_mark = "WRITING";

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

  void create(std::span<const File> files) const override {
    if (!bucket_->list(prefix_).empty()) throw taken();
    std::string names;
    for (const File& file : files) names.append(file.name) += '\n';
    bucket_->put(key_of(writing_mark), names);
    try {
      for (const File& file : files) write(file);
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
    for (const std::string& file :
         split_trimmed(bucket_->get(key_of(writing_mark), 0, part_bytes).value_or(""), '\n')) {
      if (!file.empty()) bucket_->abort_uploads(key_of(file));
    }
    for (const std::string& file : bucket_->list(prefix_)) bucket_->erase(key_of(file));
  }

 private:
  std::string key_of(std::string_view file) const { return prefix_ + std::string(file); }

  void write(const File& file) const {
    std::optional<S3Bucket::Upload> upload;
    std::string part;
    file.fill([&](std::string_view bytes) {
      // An upload has at most 10,000 parts, so they grow.
      if (part.size() >= part_bytes * (1 + (upload ? upload->tags.size() / 500 : 0))) {
        if (!upload) upload = bucket_->begin_upload(key_of(file.name));
        bucket_->add_part(*upload, part);
        part.clear();
      }
      part += bytes;
    });
    if (!upload) return bucket_->put(key_of(file.name), part);
    if (!part.empty()) bucket_->add_part(*upload, part);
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
