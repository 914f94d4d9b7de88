#include "executor/storage/savepoint_files.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "executor/column/byte_codec.h"

namespace weir {
namespace {

/// It rises with the versions of the log's updates and of state, which the records hold.
constexpr uint32_t savepoint_format_version = 3;
constexpr std::string_view title = "Weir savepoint, format ";
constexpr std::string_view manifest_name = "MANIFEST";
constexpr std::string_view records_name = "records";
constexpr size_t block_bytes = size_t{1} << 20U;

/// Of bytes that come in parts.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }

  void add(std::string_view bytes) {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  std::string line() const {
    return fmt::format("{} {} {:016x}\n", records_name, size_, XXH3_64bits_digest(state_.get()));
  }

 private:
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state_{XXH3_createState(), XXH3_freeState};
  uint64_t size_ = 0;
};

std::string last_line_for(std::string_view text) { return fmt::format("end {:016x}\n", hash_bytes(text)); }

UserError failure(const SavepointPlace& place, const std::string& cause) {
  return {ErrorCode::storage, fmt::format("the savepoint in '{}': {}", place.name(), cause)};
}

SavepointPlace::Reader open_records(const SavepointPlace& place) {
  SavepointPlace::Reader read = place.open(records_name);
  if (!read) throw failure(place, fmt::format("the file {} is missing", records_name));
  return read;
}

}  // namespace

void write_savepoint(const SavepointPlace& place, const std::function<void(const RecordVisitor&)>& fill) {
  Checksum checksum;
  const auto write_records = [&](const SavepointPlace::Writer& write) {
    ByteWriter block;
    const auto write_block = [&] {
      checksum.add(block.bytes());
      write(block.bytes());
      block.clear();
    };
    fill([&](std::string_view key, std::string_view value) {
      block.text(key);
      block.text(value);
      if (block.bytes().size() >= block_bytes) write_block();
    });
    write_block();
  };
  const auto write_manifest = [&](const SavepointPlace::Writer& write) {
    const std::string text = fmt::format("{}{}\n{}", title, savepoint_format_version, checksum.line());
    write(text + last_line_for(text));
  };
  place.create(std::array<SavepointPlace::File, 2>{{{records_name, write_records}, {manifest_name, write_manifest}}});
}

bool has_savepoint(const SavepointPlace& place) { return place.open(manifest_name) != nullptr; }

void check_savepoint(const SavepointPlace& place) {
  const SavepointPlace::Reader read_manifest = place.open(manifest_name);
  if (!read_manifest) {
    throw UserError(ErrorCode::io,
                    fmt::format("'{}' is not a savepoint: it has no file {}", place.name(), manifest_name), {},
                    "if it holds savepoints, name one of them");
  }
  const std::string manifest(read_manifest(block_bytes));
  const std::string text = manifest.substr(0, manifest.rfind("\nend ") + 1);
  if (!text.starts_with(title) || manifest != text + last_line_for(text))
    throw failure(place, fmt::format("the file {} is damaged", manifest_name));
  uint32_t version = 0;
  std::from_chars(text.data() + title.size(), text.data() + text.size(), version);
  if (version == 0 || version > savepoint_format_version)
    throw failure(place, newer_format("it", version, savepoint_format_version));

  const SavepointPlace::Reader read = open_records(place);
  Checksum checksum;
  for (std::string_view block; !(block = read(block_bytes)).empty();) checksum.add(block);
  if (!text.ends_with('\n' + checksum.line()))
    throw failure(place, fmt::format("the file {} is damaged", records_name));
}

void read_savepoint(const SavepointPlace& place, const RecordVisitor& visit) {
  const SavepointPlace::Reader read = open_records(place);
  const auto read_text = [&]() -> std::optional<std::string_view> {
    const std::string_view size = read(sizeof(uint32_t));
    return size.empty() ? std::nullopt : std::optional{read(ByteReader(size).fixed<uint32_t>())};
  };
  std::string key;
  while (const std::optional<std::string_view> text = read_text()) {
    key = *text;
    visit(key, read_text().value_or(""));
  }
}

}  // namespace weir
