#pragma once

#include <set>

#include "executor/connector/filesystem/file_text.h"

namespace weir {

/// How far one followed file has been read, and what it is known by.
struct Bookmark {
  /// The name that the file was first seen under. So a log and its successor are one partition.
  std::string partition;
  /// Where it was last seen, and how it looked.
  std::string name;
  FileStamp stamp;
  /// Whether all that it held then has been read.
  bool is_read = false;
  /// Whether the file is a copy that was made before the last rows were read from its original.
  bool is_short = false;

  /// In the unpacked text. A typed file has only `lines`, which counts its rows.
  uint64_t offset = 0;
  uint64_t lines = 0;
  /// Its first line and a little more, and what stands just before `offset`.
  std::string head{};
  std::string tail{};

  void note_head(FileText& text);
  /// `text` is what stands at `offset`.
  void advance(std::string_view text);

  std::string encoded() const;
  static Bookmark decoded(std::string_view bytes);
};

/// Tells which of the files that are there now are ones that it has seen, whether renamed, copied or packed since.
/// For one thread.
class FileTracker {
 public:
  using Id = uint64_t;

  struct File {
    Bookmark mark;
    /// In how many looks in a row it was not found.
    uint64_t missed = 0;
    /// Since it last changed.
    std::optional<std::string> fault{};
    bool has_unfinished_row = false;
    /// Whether it was seen to have lost its text. What is written there next is new, even if it is the same again.
    bool was_truncated = false;
  };

  /// A file is looked for among its neighbours this often, and then its partition goes.
  static constexpr uint64_t searches = 3;

  /// `files` must outlive it. A file that has been missed in `patience` looks is forgotten.
  FileTracker(const FileSet& files, const TextRules& rules, uint64_t patience, const SourceOffsets& offsets);

  void look();

  /// In the order in which they appeared.
  std::map<Id, File>& files() { return tracked_; }
  FileText open(const Bookmark& mark) const { return {files_, mark.name, mark.stamp, rules_}; }

  void note_change(Id id) { changed_.insert(id); }
  SourceOffsets take_changes();

  /// Names some text that has lain unread for a while: an unfinished line, or a file that is taken for a copy.
  std::optional<std::string> unread_text() const;

  /// Of the last look.
  const std::optional<std::string>& trouble() const { return trouble_; }

 private:
  struct Sighting {
    std::string name;
    FileStamp stamp;
    /// Whether the path stands for it, so that it is read if it is new.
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
  /// Those that this look has met.
  std::set<Identity> sighted_;
  /// Copies of files that are being read, as they looked when that was found.
  std::map<Identity, Sighting> copies_;
  std::optional<std::string> trouble_;
};

}  // namespace weir
