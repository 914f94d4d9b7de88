#include "executor/connector/filesystem/file_set.h"

#include <mutex>

namespace weir {

namespace fs = std::filesystem;

struct FileSet::Spools {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<InputFile>> by_path;
};

FileSet::FileSet(const Options& options, const ConnectorContext& context)
    : files_(context.files), paths_(context.paths), path_(local_path(options.required("path"))) {
  if (!context.shared.has_value()) context.shared = std::make_shared<Spools>();
  spools_ = std::any_cast<std::shared_ptr<Spools>>(context.shared);
}

void FileSet::check() const {
  if (path_ == "-" && paths_.is_confined())
    throw UserError(ErrorCode::forbidden, "a server cannot read standard input; send the rows over HTTP");
  if (path_.starts_with("http://") || path_.starts_with("https://"))
    throw unsupported("reading a URL", {}, "download it first");
  paths_.locate(path_);
}

std::vector<std::string> FileSet::named_like(const std::string& path, const std::vector<fs::path>& files) const {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const fs::path& file : files)
    names.push_back(fs::path(path).is_absolute() || is_in_s3(path) ? file : file.lexically_relative(paths_.base));
  return names;
}

std::vector<std::string> FileSet::names() const {
  check();
  if (path_ == "-") return {"standard input"};
  return named_like(path_, files_->list(whole_path(path_)));
}

std::vector<std::string> FileSet::neighbours(const std::string& name) const {
  if (is_in_s3(name)) return {};
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator at((paths_.base / name).parent_path(), error); !error && at != fs::directory_iterator();
       at.increment(error))
    files.push_back(at->path());
  return named_like(name, files);
}

std::shared_ptr<InputFile> FileSet::spooled() const {
  const std::lock_guard lock(spools_->mutex);
  const auto found = spools_->by_path.find(path_);
  return found == spools_->by_path.end() ? nullptr : found->second;
}

std::unique_ptr<InputFile> FileSet::open(const std::string& name) const {
  if (std::shared_ptr<InputFile> file = spooled()) return shared_file(std::move(file));
  return path_ == "-" ? files_->standard_input() : files_->open(paths_.locate(name));
}

bool FileSet::is_repeatable() const {
  std::error_code ignored;
  return spooled() || (path_ != "-" && !fs::is_other(paths_.base / path_, ignored));
}

void FileSet::make_repeatable() const {
  check();
  if (is_repeatable()) return;
  if (paths_.is_confined()) throw unsupported("a pipe or a device in a server's FROM", {}, "send the rows over HTTP");
  std::shared_ptr<InputFile> file = spool(*open(path_));
  const std::lock_guard lock(spools_->mutex);
  spools_->by_path.emplace(path_, std::move(file));
}

}  // namespace weir
