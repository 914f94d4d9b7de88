#include "executor/connector/filesystem/followed_files.h"
#include "executor/format/text_reader.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

/// A block is an epoch.
class FileReader final : public PartitionReader {
 public:
  FileReader(std::unique_ptr<InputFile> file, const InputSchema& schema, const std::string& name, size_t readers)
      : reader_(std::move(file), schema, name, readers) {}

  std::optional<DecodedRows> read(TaskRunner& runner) override { return reader_.read(runner); }

 private:
  TextReader reader_;
};

class FileSource final : public FiniteSource {
 public:
  explicit FileSource(FileSet files) : files_(std::move(files)) {}

  std::vector<std::string> partitions() const override { return files_.names(); }
  bool is_repeatable() const override { return files_.is_repeatable(); }

  std::unique_ptr<PartitionReader> open(const std::string& partition, const InputSchema& schema,
                                        size_t readers) const override {
    return std::make_unique<FileReader>(files_.open(partition), schema, partition, readers);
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
    return infer_input(
        files.names(), [&](const std::string& name) { return files.open(name); }, request, runner);
  };
}

}  // namespace

Connector file_source_connector() {
  return {
      {"filesystem", ConnectorSignature::Role::source, {"path", "source.monitor-interval", std::string(reload_option)}},
      make_source,
      nullptr,
      make_probe};
}

}  // namespace weir
