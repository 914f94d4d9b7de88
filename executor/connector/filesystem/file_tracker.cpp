#include "executor/connector/filesystem/file_tracker.h"

#include <fmt/core.h>

#include <algorithm>

#include "executor/column/byte_codec.h"
#include "executor/connector/filesystem/path_columns.h"
#include "executor/format/unpacking.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t tail_bytes = 256;

/// Files of one kind share their first line, so it reaches past that.
std::string head_of(FileText& text) {
  constexpr size_t more_bytes = 1024;
  constexpr size_t longest_line = size_t{256} << 10U;
  size_t line = text.at(0, more_bytes).find('\n');
  if (line == std::string_view::npos) line = std::min(text.at(0, longest_line).find('\n'), longest_line);
  return std::string(text.at(0, line + more_bytes));
}

bool has_all_that_was_read(FileText& text, const Bookmark& mark) {
  const size_t head = std::min<uint64_t>(mark.head.size(), mark.offset == 0 ? SIZE_MAX : mark.offset);
  return text.at(0, head) == std::string_view(mark.head).substr(0, head) &&
         text.at(mark.offset - mark.tail.size(), mark.tail.size()) == mark.tail;
}

bool start_alike(std::string_view a, std::string_view b) { return a.starts_with(b) || b.starts_with(a); }

/// `access` of `logs/access.log.1`.
std::string stem_of(const std::string& name) {
  const std::string file = std::filesystem::path(name).filename();
  return file.substr(0, file.find('.', 1));
}

}  // namespace

void Bookmark::note_head(FileText& text) {
  if (std::string longer = head_of(text); longer.starts_with(head)) head = std::move(longer);
}

void Bookmark::advance(std::string_view text) {
  offset += text.size();
  tail += text.substr(text.size() - std::min(text.size(), tail_bytes));
  tail.erase(0, tail.size() - std::min(tail.size(), tail_bytes));
}

std::string Bookmark::encoded() const {
  ByteWriter out;
  out.text(partition);
  out.text(name);
  out.fixed(stamp.identity.first, stamp.identity.second, stamp.size, stamp.modified_ns);
  out.flag(is_read);
  out.flag(is_short);
  out.fixed(offset, lines);
  out.text(head);
  out.text(tail);
  return out.take();
}

Bookmark Bookmark::decoded(std::string_view bytes) {
  ByteReader in(bytes);
  Bookmark mark{in.string(),
                in.string(),
                {{in.fixed<uint64_t>(), in.fixed<uint64_t>()}, in.fixed<uint64_t>(), in.fixed<int64_t>()},
                in.flag(),
                in.flag(),
                in.fixed<uint64_t>(),
                in.fixed<uint64_t>(),
                in.string(),
                in.string()};
  if (mark.tail.size() > mark.offset) throw DamagedRecord();
  return mark;
}

FileTracker::FileTracker(const FileSet& files, const TextRules& rules, uint64_t patience, const SourceOffsets& offsets)
    : files_(files), rules_(rules), patience_(patience) {
  for (const auto& [key, value] : offsets) {
    const auto id = ByteReader(key).fixed<Id>();
    tracked_.emplace(id, File{Bookmark::decoded(value)});
    next_id_ = std::max(next_id_, id + 1);
  }
}

SourceOffsets FileTracker::take_changes() {
  SourceOffsets offsets;
  for (const Id id : std::exchange(changed_, {})) {
    ByteWriter key;
    key.fixed(id);
    const auto file = tracked_.find(id);
    offsets[key.take()] = file == tracked_.end() ? "" : file->second.mark.encoded();
  }
  return offsets;
}

std::optional<std::string> FileTracker::unread_text() const {
  const auto is_at_rest = [](const FileStamp& stamp) {
    return std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds{stamp.modified_ns} >
           std::chrono::seconds{10};
  };
  for (const auto& [id, file] : tracked_) {
    if (file.has_unfinished_row && file.missed == 0 && is_at_rest(file.mark.stamp))
      return fmt::format("from line {} on, '{}' is unfinished", file.mark.lines + 1, printable(file.mark.name));
  }
  for (const auto& [identity, copy] : copies_) {
    if (is_at_rest(copy.stamp))
      return fmt::format("'{}' has only what another file starts with, and is taken for a copy", printable(copy.name));
  }
  return std::nullopt;
}

/// Returns false if a file could not be read.
template <class Step>
bool FileTracker::attempt(Step step) try {
  step();
  return true;
} catch (const FileText::Moved&) {
  return false;
} catch (const UserError& error) {
  if (!trouble_) trouble_ = error.what();
  return false;
}

void FileTracker::add_sighting(const std::string& name, bool is_listed, std::vector<Sighting>& all) {
  const std::optional<FileStamp> stamp = files_.stamp(name);
  if (stamp && sighted_.insert(stamp->identity).second) all.push_back({name, *stamp, is_listed});
}

std::vector<FileTracker::Sighting> FileTracker::list() {
  std::vector<Sighting> all;
  sighted_.clear();
  attempt([&] {
    for (const std::string& name : files_.names()) add_sighting(name, true, all);
  });
  const size_t listed = all.size();
  // A file that has been renamed out of the path is followed where it is.
  for (const auto& [id, file] : tracked_) {
    if (file.missed == 0 && !sighted_.contains(file.mark.stamp.identity)) add_sighting(file.mark.name, false, all);
  }
  if (listed < all.size()) trouble_.reset();
  return all;
}

void FileTracker::add_neighbours(std::vector<Sighting>& strangers) {
  std::map<std::filesystem::path, std::vector<const Bookmark*>> lost_by_folder;
  for (const auto& [id, file] : tracked_) {
    if (file.missed > 0 && file.missed <= searches)
      lost_by_folder[std::filesystem::path(file.mark.name).parent_path()].push_back(&file.mark);
  }
  for (const auto& [folder, lost] : lost_by_folder) {
    std::set<std::string> stems;
    std::set<Identity> identities;
    for (const Bookmark* mark : lost) {
      stems.insert(stem_of(mark->name));
      identities.insert(mark->stamp.identity);
    }
    for (const std::string& name : files_.neighbours(lost[0]->name)) {
      const std::string stem = stem_of(name);
      const std::optional<FileStamp> stamp = files_.stamp(name);
      const bool is_likely = stems.contains(stem) || stems.contains(stem.substr(0, stem.find_first_of("-_")));
      if (stamp && (is_likely || identities.contains(stamp->identity))) add_sighting(name, false, strangers);
    }
  }
}

void FileTracker::claim(Id id, const Sighting& seen, bool is_short) {
  File& file = tracked_.at(id);
  Bookmark& mark = file.mark;
  if (mark.name != seen.name || mark.stamp.identity != seen.stamp.identity) note_change(id);
  if (mark.stamp != seen.stamp || file.missed > searches) {
    mark.is_read = false;
    file.fault.reset();
  }
  mark.name = seen.name;
  mark.stamp = seen.stamp;
  mark.is_short = is_short;
  file.missed = 0;
  file.was_truncated = false;
}

/// For a file with the identity that the tracked one had. It may have been truncated, or be another that has got it.
bool FileTracker::recognise_in_place(Id id, const Sighting& seen) {
  File& file = tracked_.at(id);
  const Bookmark& mark = file.mark;
  if (file.was_truncated) return false;
  if (mark.stamp == seen.stamp) {
    claim(id, seen, mark.is_short);
    return true;
  }
  bool is_same = false;
  const bool is_known = attempt([&] {
    FileText text(files_, seen.name, seen.stamp, rules_);
    is_same = has_all_that_was_read(text, mark);
  });
  if (is_same) claim(id, seen, false);
  if (!is_known) file.missed = 0;
  file.was_truncated = is_known && !is_same && !mark.is_short && mark.name == seen.name;
  return is_same || !is_known;
}

/// Whether all of `text` is also in the tracked file.
bool FileTracker::is_copy(FileText& text, const Bookmark& of) const {
  const uint64_t length = text.length();
  const size_t size = std::min<uint64_t>(length, tail_bytes);
  FileText original = open(of);
  const bool ends_alike = text.at(length - size, size) == original.at(length - size, size);
  // A copy is often made just before its original is truncated.
  if (!has_all_that_was_read(original, of)) throw FileText::Moved{};
  return ends_alike;
}

void FileTracker::recognise_by_content(const Sighting& seen) {
  FileText text(files_, seen.name, seen.stamp, rules_);
  const std::string head = head_of(text);
  if (head.empty()) return;
  std::vector<Id> alike;
  for (const auto& [id, file] : tracked_) {
    const bool is_refilled = file.was_truncated && file.mark.stamp.identity == seen.stamp.identity;
    if (!is_refilled && start_alike(head, file.mark.head) && are_in_one_partition(seen.name, file.mark.name))
      alike.push_back(id);
  }
  for (const Id id : alike) {
    const File& file = tracked_.at(id);
    if ((file.missed > 0 || file.mark.is_short) && has_all_that_was_read(text, file.mark))
      return claim(id, seen, false);
  }
  for (const Id id : alike) {
    const Bookmark& mark = tracked_.at(id).mark;
    const uint64_t missed = tracked_.at(id).missed;
    const bool is_in_place = mark.stamp.identity == seen.stamp.identity && !mark.is_short;
    if (missed > 0 && !is_in_place && text.length() < std::max<uint64_t>(mark.offset, mark.head.size()))
      return claim(id, seen, true);
    // Only a log is copied in order to be rotated.
    if (missed > 0 || mark.is_short || !seen.is_listed || is_typed(typed_format_of(head)) || !is_copy(text, mark))
      continue;
    copies_[seen.stamp.identity] = seen;
    return;
  }
  if (seen.is_listed) tracked_.emplace(next_id_++, File{{seen.name, seen.name, seen.stamp, false, false, 0, 0, head}});
}

void FileTracker::look() {
  trouble_.reset();
  std::vector<Sighting> strangers = list();
  std::map<Identity, Id> by_identity;
  for (auto& [id, file] : tracked_) {
    if (file.missed++ == 0 || !by_identity.contains(file.mark.stamp.identity))
      by_identity[file.mark.stamp.identity] = id;
  }
  std::erase_if(strangers, [&](const Sighting& seen) {
    const auto known = by_identity.find(seen.stamp.identity);
    return known != by_identity.end() && recognise_in_place(known->second, seen);
  });

  // Once an original has gone, its copy takes its place.
  const bool has_lost = std::ranges::any_of(tracked_, [](const auto& each) { return each.second.missed == 1; });
  std::erase_if(copies_, [&](const auto& copy) { return has_lost || !sighted_.contains(copy.first); });
  add_neighbours(strangers);
  std::ranges::stable_sort(strangers, {}, [](const Sighting& seen) { return seen.stamp.modified_ns; });
  for (const Sighting& seen : strangers) {
    const auto copy = copies_.find(seen.stamp.identity);
    if (seen.stamp.size > 0 && (copy == copies_.end() || copy->second.stamp != seen.stamp))
      attempt([&] { recognise_by_content(seen); });
  }

  std::erase_if(tracked_, [this](const auto& each) {
    if (each.second.missed > patience_) note_change(each.first);
    return each.second.missed > patience_;
  });
}

}  // namespace weir
