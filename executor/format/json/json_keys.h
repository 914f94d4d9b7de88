#pragma once

#include <deque>

#include "executor/column/byte_scan.h"
#include "executor/format/json/json_target.h"
#include "executor/format/row_runs.h"
#include "executor/state/hash_index.h"

namespace weir {

/// The keys that `JsonMatcher` has met in one piece of input, and where the value of each goes.
class JsonKeys {
 public:
  struct Key;
  struct Object;

  /// The text between two values, and the key that it leads to.
  struct Gap {
    ExpectedText text{};
    Key* next = nullptr;
  };

  /// What most often comes at one place.
  struct UsualGap : Gap {
    /// How many more rows have lately agreed with it than not.
    ptrdiff_t lead = 0;
  };

  /// The rows of a run that have had a value for one column. Keys that differ only in letter case share one.
  struct Sightings {
    bool has(size_t row_in_run) const { return has_all || rows[row_in_run]; }

    size_t run = 0;
    /// Whether all rows of the run have had one. `rows` is then not filled in.
    bool has_all = false;
    RunMatches rows{};
  };

  /// A key of an object, or the end of an object, which has no value.
  struct Key {
    /// Null for the start and the end of a whole row.
    Object* owner = nullptr;
    /// The key as it was written, with its quotes.
    std::string_view token{};
    bool is_end = false;
    const JsonTarget* target = nullptr;
    /// Null unless the value is decoded.
    RowBuilder::Leaf* leaf = nullptr;
    Survey* survey = nullptr;
    /// See `InputSchema::sample`.
    const Survey* sample = nullptr;
    /// Whether the survey needs every value, so that no fast path may take one.
    bool is_watched = false;
    /// Finds the rows that have this key twice. It is null if the key names no column.
    Sightings* sightings = nullptr;
    /// The keys of its values that are objects.
    Object* inner = nullptr;

    /// What usually follows its value.
    UsualGap usual{};
    /// Whether a string of it has taken the general path, which one that is long or has escapes does.
    bool has_long_strings = false;
    /// The rows that have come to it.
    RunCursor* list = nullptr;
    size_t list_size = 0;
  };

  struct Object {
    /// The key whose value it is.
    const Key& parent;
    size_t depth;
    Key end{};
    /// What usually comes before its first value.
    UsualGap opening{};
    std::vector<Key*> keys{};
    HashIndex by_token{false};
    std::vector<Sightings*> by_field{};
    size_t unknown_keys = 0;
  };

  /// Both must outlive it.
  JsonKeys(const JsonTarget& root, RowBuilder& rows);

  /// The key whose value is a whole row.
  Key& row() { return keys_.front(); }
  /// Whether a row of this run has had a key that names a column.
  bool has_named_a_column(size_t run, size_t row_in_run) const;
  bool have_all_named_a_column(size_t run) const;

  /// Returns null if the value of `key` is not to be read key by key.
  Object* enter(Key& key);
  /// Returns null for a key that the general path must see.
  Key* find(Object& object, std::string_view token) {
    const auto hash = static_cast<uint32_t>(hash_bytes(token));
    const EntryId found = object.by_token.find(hash, [&](EntryId index) {
      const std::string_view known = object.keys[index]->token;
      return known.size() == token.size() && same_bytes(known.data(), token.data(), token.size());
    });
    return found != no_entry ? object.keys[found] : add(object, token, hash);
  }

 private:
  Key* add(Object& object, std::string_view token, uint32_t hash);
  bool attach_survey(Key& key, std::string_view name) const;

  RowBuilder& rows_;
  std::deque<Key> keys_;
  std::deque<Object> objects_;
  std::deque<Sightings> sightings_;
  std::vector<const Sightings*> of_columns_;
};

}  // namespace weir
