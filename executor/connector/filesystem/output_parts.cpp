#include "executor/connector/filesystem/output_parts.h"

#include <spdlog/spdlog.h>

#include <charconv>
#include <fstream>
#include <sstream>

#include "executor/column/bytes.h"
#include "executor/connector/position_text.h"
#include "executor/platform/random_name.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view part_prefix = "part-";

std::string sealed_line(const std::string& text) { return fmt::format("{:<238} {:016x}\n", text, hash_bytes(text)); }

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
  return sealed_line(
      fmt::format("{} {} {}", position_text(ledger.position), ledger.end.text(), static_cast<int>(ledger.activity)));
}

std::optional<Ledger> OutputParts::read_ledger() const {
  std::string line;
  if (!std::getline(std::ifstream(ledger_path()), line)) return std::nullopt;
  const std::string name = fmt::format("the file '{}'", ledger_path().string());
  const std::string text(trimmed(std::string_view(line).substr(0, line.rfind(' '))));
  std::istringstream in(text);
  Ledger ledger{read_position_text(in, name), {}};
  if (sealed_line(text) != line + '\n') throw UserError(ErrorCode::storage, name + " is damaged", {}, "remove it");
  in >> ledger.end.run >> ledger.end.part >> ledger.end.size >> ledger.end.fingerprint;
  int activity = 0;
  ledger.activity = in >> activity ? static_cast<Ledger::Activity>(activity) : Ledger::Activity::unknown;
  return ledger;
}

uint64_t OutputParts::count_rows(bool is_csv, bool has_header) const {
  uint64_t rows = 0;
  for (const auto& [number, path] : present()) {
    std::ifstream file(path);
    bool is_in_quotes = false;
    bool is_header = has_header;
    for (std::string line; std::getline(file, line);) {
      if (!is_in_quotes && !std::exchange(is_header, false)) ++rows;
      is_in_quotes = is_in_quotes != (is_csv && std::ranges::count(line, '"') % 2 == 1);
    }
  }
  return rows;
}

bool OutputParts::ends_with_line_end(uint64_t part) const {
  return std::ifstream(path_of(part)).seekg(-1, std::ios::end).get() == '\n';
}

void OutputParts::cut_to(const OutputEnd& end) const {
  for (const auto& [number, path] : present()) {
    const bool deletes_all = end.part == 1 && end.size == 0;
    if (is_folder() && (deletes_all || number > end.part || (number == end.part && end.size == 0))) {
      fs::remove(path);
    } else if (number == end.part && fs::file_size(path) > end.size) {
      fs::resize_file(path, end.size);
    }
  }
}

void OutputParts::keep_tail(const OutputEnd& end) const {
  const fs::path path = path_of(end.part);
  const fs::path kept = hidden("cut-" + random_name());
  std::ofstream copy(kept, std::ios::binary);
  if (!(copy << std::ifstream(path, std::ios::binary).seekg(static_cast<std::streamoff>(end.size)).rdbuf()
             << std::flush))
    throw UserError(ErrorCode::io, fmt::format("cannot write '{}'", kept.string()));
  spdlog::warn("the end of '{}' looks like a write that was cut short, and has been moved to '{}'",
               printable(path.string()), printable(kept.string()));
}

}  // namespace weir
