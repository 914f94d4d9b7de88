#include "executor/storage/savepoint_files.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <sstream>

#include "executor/column/byte_codec.h"
#include "executor/storage/stored_registry.h"

namespace weir {
namespace {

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

/// Returns the manifest without its last line, which it has checked.
std::string manifest_text(const SavepointPlace& place) {
  const SavepointPlace::Reader read = place.open(manifest_name);
  if (!read) {
    throw UserError(ErrorCode::io,
                    fmt::format("'{}' is not a savepoint: it has no file {}", place.name(), manifest_name), {},
                    "if it holds savepoints, name one of them");
  }
  const std::string manifest(read(block_bytes));
  std::string text = manifest.substr(0, manifest.rfind("\nend ") + 1);
  if (!text.starts_with(title) || manifest != text + last_line_for(text))
    throw failure(place, fmt::format("the file {} is damaged", manifest_name));
  return text;
}

SavepointManifest parse_manifest(const SavepointPlace& place, const std::string& text) {
  std::istringstream in(text.substr(title.size()));
  SavepointManifest manifest;
  in >> manifest.version;
  if (manifest.version < first_released_state_version || manifest.version > state_format_version)
    throw failure(place, unknown_format("it", manifest.version, state_format_version));
  std::string word;
  SavepointOrigin origin;
  if (uint64_t position = 0; in >> word >> origin.history >> origin.run >> position && word == "from") {
    origin.position = LogPosition{position};
    manifest.origin = std::move(origin);
  }
  return manifest;
}

/// Reads in blocks, so that a size which is nonsense costs no more memory than the file has bytes.
std::optional<std::string> read_text(const SavepointPlace::Reader& read) {
  const std::string_view prefix = read(sizeof(uint32_t));
  if (prefix.empty()) return std::nullopt;
  std::string text;
  for (size_t size = ByteReader(prefix).fixed<uint32_t>(); text.size() < size;) {
    const std::string_view block = read(std::min(block_bytes, size - text.size()));
    if (block.empty()) throw DamagedRecord();
    text += block;
  }
  return text;
}

}  // namespace

void write_savepoint(const SavepointPlace& place, const std::function<SavepointOrigin(const RecordVisitor&)>& fill,
                     const SavepointPlace::Notes& notes) {
  SavepointOrigin origin;
  Checksum checksum;
  const auto write_records = [&](const SavepointPlace::Writer& write) {
    ByteWriter block;
    const auto write_block = [&] {
      checksum.add(block.bytes());
      write(block.bytes());
      block.clear();
    };
    origin = fill([&](std::string_view key, std::string_view value) {
      block.text(key);
      block.text(value);
      if (block.bytes().size() >= block_bytes) write_block();
    });
    write_block();
  };
  const auto write_manifest = [&](const SavepointPlace::Writer& write) {
    const std::string text = fmt::format("{}{}\nfrom {} {} {}\n{}", title, state_format_version, origin.history,
                                         origin.run, static_cast<uint64_t>(origin.position), checksum.line());
    write(text + last_line_for(text));
  };
  place.create(std::array<SavepointPlace::File, 2>{{{records_name, write_records}, {manifest_name, write_manifest}}},
               notes);
}

bool has_savepoint(const SavepointPlace& place) { return place.open(manifest_name) != nullptr; }

SavepointManifest read_manifest(const SavepointPlace& place) { return parse_manifest(place, manifest_text(place)); }

SavepointManifest check_savepoint(const SavepointPlace& place) {
  const std::string text = manifest_text(place);
  SavepointManifest manifest = parse_manifest(place, text);
  const SavepointPlace::Reader read = open_records(place);
  Checksum checksum;
  for (std::string_view block; !(block = read(block_bytes)).empty();) checksum.add(block);
  if (!text.ends_with('\n' + checksum.line()))
    throw failure(place, fmt::format("the file {} is damaged", records_name));
  return manifest;
}

void read_savepoint(const SavepointPlace& place, const RecordVisitor& visit) {
  const SavepointPlace::Reader read = open_records(place);
  while (const std::optional<std::string> key = read_text(read)) {
    const std::optional<std::string> value = read_text(read);
    if (!value) throw DamagedRecord();
    visit(*key, *value);
  }
}

}  // namespace weir
