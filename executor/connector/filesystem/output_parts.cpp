#include "executor/connector/filesystem/output_parts.h"

#include <spdlog/spdlog.h>

#include <charconv>
#include <fstream>
#include <sstream>

#include "executor/column/bytes.h"
#include "executor/connector/position_text.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr unsigned format_version = 1;
constexpr std::string_view part_prefix = "part-";

}  // namespace

std::string OutputEnd::text() const { return fmt::format("{} {} {} {}", run, part, size, fingerprint); }

OutputEnd OutputEnd::from(const std::string& text) {
  OutputEnd end;
  std::istringstream(text) >> end.run >> end.part >> end.size >> end.fingerprint;
  return end;
}

OutputParts::OutputParts(PathPolicy paths, const std::string& path, std::string extension)
    : paths_(std::move(paths)), path_(path), extension_(std::move(extension)) {}

fs::path OutputParts::path_of(uint64_t part) const {
  return paths_.resolve(is_folder() ? path_ / fmt::format("{}{:06}.{}", part_prefix, part, extension_) : path_);
}

fs::path OutputParts::hidden(std::string_view name) const {
  return paths_.resolve(is_folder() ? path_ / fmt::format(".{}", name)
                                    : path_.parent_path() / fmt::format(".{}.{}", path_.filename().string(), name));
}

std::multimap<uint64_t, fs::path> OutputParts::present() const {
  std::multimap<uint64_t, fs::path> parts;
  const fs::path path = paths_.resolve(path_);
  if (!fs::exists(path)) return parts;
  if (!is_folder()) {
    parts.emplace(1, path);
  } else {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      const std::string stem = entry.path().stem();
      uint64_t number = 0;
      if (stem.starts_with(part_prefix) &&
          std::from_chars(&stem[part_prefix.size()], stem.data() + stem.size(), number).ptr ==
              stem.data() + stem.size())
        parts.emplace(number, entry);
    }
  }
  std::erase_if(parts, [](const auto& part) { return fs::file_size(part.second) == 0; });
  return parts;
}

uint64_t OutputParts::size_of(uint64_t part) const {
  return fs::exists(path_of(part)) ? fs::file_size(path_of(part)) : 0;
}

uint64_t OutputParts::fingerprint_of(const OutputEnd& end) const {
  if (end.size == 0) return 0;
  const auto count = static_cast<std::streamsize>(std::min<uint64_t>(end.size, 4096));
  std::string bytes(2 * static_cast<size_t>(count), '\0');
  std::ifstream(path_of(end.part))
      .read(bytes.data(), count)
      .seekg(static_cast<std::streamoff>(end.size) - count)
      .read(bytes.data() + count, count);
  return hash_bytes(bytes);
}

std::string OutputParts::ledger_text(const Ledger& ledger) {
  const std::string text = position_text(format_version, ledger.position) + ' ' + ledger.end.text();
  return fmt::format("{:<238} {:016x}\n", text, hash_bytes(text));
}

std::optional<Ledger> OutputParts::read_ledger() const {
  std::string line;
  if (!std::getline(std::ifstream(ledger_path()), line)) return std::nullopt;
  const std::string name = fmt::format("the file '{}'", ledger_path().string());
  std::istringstream in(line);
  Ledger ledger{read_position_text(in, format_version, name), {}};
  std::string end;
  std::getline(in, end);
  ledger.end = OutputEnd::from(end);
  if (ledger_text(ledger) != line + '\n')
    throw UserError(ErrorCode::storage, name + " is damaged", {}, "move it and the sink's files away");
  return ledger;
}

void OutputParts::set_aside(const OutputEnd& end, const SinkAncestry& owner) const {
  const fs::path folder = hidden("replaced") / fmt::format("{}-{}", owner.history, static_cast<uint64_t>(owner.end));
  for (const auto& [number, path] : present()) {
    if (number < end.part || (number == end.part && fs::file_size(path) <= end.size)) continue;
    if (!fs::exists(folder)) {
      fs::remove_all(folder.parent_path());
      fs::create_directories(folder);
    }
    fs::path kept = folder / path.filename();
    while (fs::exists(kept)) kept += '~';
    spdlog::info("rows that a sink has taken out of '{}' are kept in '{}'", printable(path.string()),
                 printable(kept.string()));
    if (number > end.part || end.size == 0) {
      fs::rename(path, kept);
    } else {
      fs::copy_file(path, kept);
      fs::resize_file(path, end.size);
    }
  }
}

}  // namespace weir
