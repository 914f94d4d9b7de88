#pragma once

#include <set>

#include "executor/connector/filesystem/file_text.h"

namespace weir {

/// How far one followed file has been read, and how to recognise it again.
struct Bookmark {
  /// The name that the file was first seen under. A rotated log and its successor are therefore one partition.
  std::string partition;
  /// The file's name and stamp when it was last seen.
  std::string name;
  FileStamp stamp;
  /// Whether everything that the file held at `stamp` has been read.
  bool is_read = false;
  /// Whether the file is a copy that was made before the last rows were read from its original.
  bool is_short = false;

  /// The position in the unpacked text. A Parquet or Avro file uses only `lines`, which counts its rows.
  uint64_t offset = 0;
  uint64_t lines = 0;
  /// `head` is the first line and a little more. `tail` is the text just before `offset`.
  std::string head{};
  std::string tail{};

  void note_head(FileText& text);
  /// Moves past `text`, which must be the text at `offset`.
  void advance(std::string_view text);

  std::string encoded() const;
  static Bookmark decoded(std::string_view bytes);
};

/// Recognises files that it has seen before, even after they were renamed, copied or compressed. For one thread.
class FileTracker {
 public:
  using Id = uint64_t;

  struct File {
    Bookmark mark;
    /// How many calls of `look` in a row have not found the file.
    uint64_t missed = 0;
    /// The error from reading the file. It is cleared when the file changes.
    std::optional<std::string> fault{};
    bool has_unfinished_row = false;
    /// Whether the file was seen to be truncated. Text that is written there next is new, even if it equals the old
    /// text.
    bool was_truncated = false;
  };

  /// A missing file is searched for in its folder this many times. Its partition is then removed.
  static constexpr uint64_t searches = 3;

  /// `files` must outlive it. A file that has been missed in `patience` looks is forgotten.
  FileTracker(const FileSet& files, const TextRules& rules, uint64_t patience, const SourceOffsets& offsets);

  void look();

  /// The files, in the order in which they appeared.
  std::map<Id, File>& files() { return tracked_; }
  FileText open(const Bookmark& mark) const { return {files_, mark.name, mark.stamp, rules_}; }

  void note_change(Id id) { changed_.insert(id); }
  SourceOffsets take_changes();

  /// Names some text that has lain unread for a while: an unfinished line, or a file that is taken for a copy.
  std::optional<std::string> unread_text() const;

  /// The first error of the last `look`.
  const std::optional<std::string>& trouble() const { return trouble_; }

 private:
  struct Sighting {
    std::string name;
    FileStamp stamp;
    /// Whether the stream's path matches the file. Only then is it read if it is new.
    bool is_listed = true;
  };

  using Identity = decltype(FileStamp::identity);

  std::vector<Sighting> list();
  void add_sighting(const std::string& name, bool is_listed, std::vector<Sighting>& all);
  void add_neighbours(std::vector<Sighting>& strangers);
  template <class Step>
  bool attempt(Step step);
  bool recognise_in_place(Id id, const Sighting& seen);
  void recognise_by_content(const Sighting& seen);
  bool is_copy(FileText& text, const Bookmark& of) const;
  void claim(Id id, const Sighting& seen, bool is_short);

  const FileSet& files_;
  const TextRules& rules_;
  uint64_t patience_;
  std::map<Id, File> tracked_;
  Id next_id_ = 1;
  std::set<Id> changed_;
  /// The files that the present `look` has found.
  std::set<Identity> sighted_;
  /// Copies of the files that are being read, with the stamps that they had when they were recognised.
  std::map<Identity, Sighting> copies_;
  std::optional<std::string> trouble_;
};

}  // namespace weir
