#include "tests/support/edited_savepoint.h"

#include "executor/storage/savepoint_files.h"

namespace weir::test {

void edit_records(const std::filesystem::path& folder, const std::function<void(SavepointRecords&)>& edit) {
  const SavepointManifest manifest = check_savepoint(*savepoint_folder(folder));
  SavepointRecords records;
  read_savepoint(*savepoint_folder(folder),
                 [&](std::string_view key, std::string_view value) { records.emplace(key, value); });
  edit(records);
  std::filesystem::remove_all(folder);
  write_savepoint(*savepoint_folder(folder), [&](const RecordVisitor& add) {
    for (const auto& [key, value] : records) add(key, value);
    return manifest.origin.value();
  });
}

void edit_registry(const std::filesystem::path& folder, const std::function<void(StoredRegistry&)>& edit) {
  edit_records(folder, [&](SavepointRecords& records) {
    StoredRegistry registry = decode_registry(records.at("m"));
    edit(registry);
    records["m"] = encode_registry(registry);
  });
}

}  // namespace weir::test
