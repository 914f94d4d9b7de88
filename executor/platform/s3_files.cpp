#include <fmt/format.h>

#include <map>
#include <mutex>

#include "executor/platform/file_system.h"
#include "executor/platform/s3_bucket.h"
#include "executor/platform/wait_scope.h"
#include "parser/user_error.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

struct S3Path {
  explicit S3Path(const std::string& url) {
    constexpr size_t scheme_size = 5;
    const size_t slash = std::min(url.find('/', scheme_size), url.size());
    bucket = url.substr(scheme_size, slash - scheme_size);
    key = url.substr(std::min(slash + 1, url.size()));
    // A URL would take them for steps, and lead elsewhere.
    if (const std::string steps = '/' + key + '/';
        steps.find("/./") != std::string::npos || steps.find("/../") != std::string::npos)
      throw UserError(ErrorCode::invalid, "a path in S3 cannot have a part that is only dots");
  }

  std::string url_of(const std::string& other_key) const { return fmt::format("s3://{}/{}", bucket, other_key); }

  std::string bucket;
  std::string key;
};

/// An object is replaced whole, so another tag means another file.
FileStamp stamp_of_object(const std::string& url, const S3Bucket::Object& object) {
  return {{std::hash<std::string>{}(url), std::hash<std::string>{}(object.tag)}, object.size, 0};
}

/// It reads ahead, and further the longer it is read in order.
class S3File final : public InputFile {
 public:
  S3File(const std::string& url, const std::string& endpoint, S3Bucket::Object object)
      : url_(url), bucket_(S3Path(url).bucket, endpoint, {}), object_(std::move(object)) {}

  std::optional<uint64_t> size() const override { return object_.size; }
  std::optional<FileStamp> stamp() const override { return stamp_of_object(url_, object_); }

  size_t read(uint64_t offset, std::span<char> into) override {
    constexpr size_t most_ahead = size_t{8} << 20U;
    const auto size =
        static_cast<size_t>(std::min<uint64_t>(into.size(), object_.size - std::min(offset, object_.size)));
    const std::lock_guard lock(mutex_);
    if (size > 0 && (offset < start_ || offset + size > start_ + bytes_.size())) {
      const bool goes_on = offset >= start_ && offset <= start_ + bytes_.size() + size;
      const size_t wanted = std::max(size, goes_on ? std::min(4 * bytes_.size(), most_ahead) : 0);
      bytes_ = bucket_.get(object_.key, offset, wanted, object_.tag).value_or("");
      start_ = offset;
      if (bytes_.size() < size) throw UserError(ErrorCode::io, fmt::format("'{}' was changed while it was read", url_));
    }
    return size == 0 ? 0 : bytes_.copy(into.data(), size, offset - start_);
  }

 private:
  std::string url_;
  std::mutex mutex_;
  S3Bucket bucket_;
  S3Bucket::Object object_;
  uint64_t start_ = 0;
  std::string bytes_;
};

class S3NewFile final : public NewFile {
 public:
  S3NewFile(const S3Path& path, const std::string& endpoint) : bucket_(path.bucket, endpoint, {}), key_(path.key) {
    if (key_.empty() || key_.ends_with('/'))
      throw UserError(ErrorCode::invalid, fmt::format("cannot write '{}': it names a folder", path.url_of(key_)), {},
                      "add the name of a file");
  }
  S3NewFile(const S3NewFile&) = delete;
  S3NewFile& operator=(const S3NewFile&) = delete;
  ~S3NewFile() override {
    // The parts must be deleted even if the statement was cancelled.
    const WaitScope waits({});
    if (upload_) bucket_.abort_uploads(key_);
  }

  void append(std::string_view bytes) override {
    constexpr size_t part_bytes = size_t{16} << 20U;
    for (waiting_ += bytes; waiting_.size() > part_bytes; waiting_.erase(0, part_bytes)) {
      if (!upload_) upload_ = bucket_.begin_upload(key_);
      bucket_.add_part(*upload_, std::string_view(waiting_).substr(0, part_bytes));
    }
  }

  void commit() override {
    if (!upload_) return bucket_.put(key_, waiting_);
    bucket_.add_part(*upload_, waiting_);
    bucket_.finish_upload(*upload_);
    upload_.reset();
  }

 private:
  S3Bucket bucket_;
  std::string key_;
  std::string waiting_;
  std::optional<S3Bucket::Upload> upload_;
};

class FilesWithS3 final : public FileSystem {
 public:
  FilesWithS3(std::shared_ptr<FileSystem> local, std::string endpoint)
      : local_(std::move(local)), endpoint_(std::move(endpoint)) {}

  std::vector<fs::path> list(const fs::path& pattern) const override {
    if (!is_in_s3(pattern.native())) return local_->list(pattern);
    const S3Path path(pattern);
    const std::string prefix = path.key.substr(0, path.key.find_first_of("*?["));
    std::vector<S3Bucket::Object> objects = S3Bucket(path.bucket, endpoint_, {}).objects(prefix);
    const bool is_folder = prefix == path.key && std::ranges::any_of(objects, [&](const S3Bucket::Object& object) {
                             return is_under(object, prefix);
                           });
    std::vector<fs::path> files;
    const std::lock_guard lock(mutex_);
    std::erase_if(listed_, [&pattern](const auto& known) { return is_listed_for(pattern, known.first); });
    for (S3Bucket::Object& object : objects) {
      const std::string url = path.url_of(object.key);
      if (!url.ends_with('/') && is_listed_for(pattern, url)) listed_[files.emplace_back(url)] = std::move(object);
    }
    if (files.empty() && !is_folder)
      throw UserError(ErrorCode::io, fmt::format("no file matches '{}'", pattern.string()));
    return files;
  }

  std::unique_ptr<InputFile> open(const fs::path& path) const override {
    if (!is_in_s3(path.native())) return local_->open(path);
    std::optional<S3Bucket::Object> object = find(path);
    if (!object)
      throw UserError(ErrorCode::io, fmt::format("cannot read '{}': there is no such object", path.string()));
    return std::make_unique<S3File>(path, endpoint_, std::move(*object));
  }

  std::unique_ptr<InputFile> standard_input() const override { return local_->standard_input(); }

  std::optional<FileStamp> stamp(const fs::path& path) const override {
    if (!is_in_s3(path.native())) return local_->stamp(path);
    const std::optional<S3Bucket::Object> object = find(path);
    return object ? std::optional{stamp_of_object(path, *object)} : std::nullopt;
  }

  bool has(const fs::path& place) const override {
    if (!is_in_s3(place.native())) return local_->has(place);
    const S3Path path(place);
    return std::ranges::any_of(
        S3Bucket(path.bucket, endpoint_, {}).objects(path.key, true),
        [&path](const S3Bucket::Object& object) { return object.key == path.key || is_under(object, path.key); });
  }

  std::unique_ptr<NewFile> create(const fs::path& path) const override {
    return is_in_s3(path.native()) ? std::make_unique<S3NewFile>(S3Path(path), endpoint_) : local_->create(path);
  }

  void remove(const fs::path& place) const override {
    if (!is_in_s3(place.native())) return local_->remove(place);
    const S3Path path(place);
    S3Bucket(path.bucket, endpoint_, {}).erase(path.key);
  }

 private:
  static bool is_under(const S3Bucket::Object& object, const std::string& folder) {
    return object.key.starts_with(folder.empty() || folder.ends_with('/') ? folder : folder + '/');
  }

  std::optional<S3Bucket::Object> find(const std::string& url) const {
    if (const std::lock_guard lock(mutex_); listed_.contains(url)) return listed_.at(url);
    const S3Path path(url);
    const std::vector<S3Bucket::Object> objects = S3Bucket(path.bucket, endpoint_, {}).objects(path.key, true);
    const auto found = std::ranges::find(objects, path.key, &S3Bucket::Object::key);
    return found != objects.end() ? std::optional{*found} : std::nullopt;
  }

  std::shared_ptr<FileSystem> local_;
  std::string endpoint_;
  /// Files are listed just before they are read, so what the listing has said saves a request for each.
  mutable std::map<std::string, S3Bucket::Object> listed_;
  mutable std::mutex mutex_;
};

}  // namespace

std::shared_ptr<FileSystem> with_s3(std::shared_ptr<FileSystem> local, std::string endpoint) {
  return std::make_shared<FilesWithS3>(std::move(local), std::move(endpoint));
}

}  // namespace weir
