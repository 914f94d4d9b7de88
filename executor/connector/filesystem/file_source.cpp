#include "executor/connector/filesystem/followed_files.h"
#include "executor/connector/filesystem/path_columns.h"
#include "executor/format/reading.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

/// A block is an epoch.
class FileReader final : public PartitionReader {
 public:
  FileReader(const FileSet& files, const InputSchema& schema, const std::string& name, size_t readers)
      : path_(schema, name, files.whole_path(name)),
        reader_(path_.may_have_wanted_rows() ? read_file(files.open(name), schema, name, readers) : nullptr) {}

  std::optional<DecodedRows> read(TaskRunner& runner) override {
    std::optional<DecodedRows> rows = reader_ ? reader_->read(runner) : std::nullopt;
    if (rows) path_.complete(*rows);
    return rows;
  }

 private:
  PathColumns path_;
  std::unique_ptr<PartitionReader> reader_;
};

class FileSource final : public FiniteSource {
 public:
  explicit FileSource(FileSet files) : files_(std::move(files)) {}

  std::vector<std::string> partitions() const override { return files_.names(); }
  bool is_repeatable() const override { return files_.is_repeatable(); }

  std::unique_ptr<PartitionReader> open(const std::string& partition, const InputSchema& schema,
                                        size_t readers) const override {
    return std::make_unique<FileReader>(files_, schema, partition, readers);
  }

 private:
  FileSet files_;
};

Source make_source(const StreamDefinition& stream, const ConnectorContext& context) {
  FileSet files(stream.options, context);
  if (!stream.poll_interval || stream.copied_key) return {std::make_shared<FileSource>(std::move(files))};
  if (stream.options.required("path") == "-")
    throw stream.options.error("source.monitor-interval", "standard input cannot be followed; it is read as it comes");
  return {nullptr, nullptr, follow_files(std::move(files), *stream.poll_interval)};
}

Probe make_probe(const Options& options, const ConnectorContext& context) {
  return [files = FileSet(options, context)](const InferenceRequest& request, TaskRunner& runner) {
    files.make_repeatable();
    const std::vector<std::string> names = files.names();
    InferredInput input = infer_input(
        names, [&](const std::string& name) { return files.open(name); }, request, runner);
    add_folder_columns(names, request.rules, input);
    return input;
  };
}

}  // namespace

Connector file_source_connector() {
  return {
      {.name = "filesystem",
       .options = {"path", "source.monitor-interval", std::string(reload_option), std::string(ast::partition_option)},
       .metadata = file_metadata()},
      make_source,
      nullptr,
      make_probe};
}

}  // namespace weir
