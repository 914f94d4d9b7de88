#pragma once

#include <deque>

#include "executor/format/json/gap_cache.h"

namespace weir {

/// The fast path for JSON. It decodes a run of objects one key at a time.
///
/// Each key has a list of the rows that have come to its value. One loop reads that value in all of those rows, and
/// compares the text after it with what usually follows, such as `,"price":`. A row that agrees joins the list of that
/// next key. Any other row has its next key looked up, so keys may be missing or come in any order.
///
/// It declines a row that is not valid JSON, has a key twice, or has a value that does not fit. `JsonRowReader` then
/// reads that row, or says what is wrong with it.
class JsonMatcher {
 public:
  /// It decodes objects of `piece`, which must be valid UTF-8 and padded. All arguments must outlive it.
  JsonMatcher(std::string_view piece, const JsonTarget& root, RowBuilder& rows);

  /// Decodes `objects` into the rows from the current one on, which must have room.
  RunMatches match(std::span<const RowOrigin> objects);

 private:
  using Key = JsonKeys::Key;
  using Object = JsonKeys::Object;
  using Cursors = std::span<const RunCursor>;

  /// A row whose value, or the text after it, is not the usual one. The value has no end if it is still to be read.
  struct Unusual {
    const RunCursor* cursor;
    const char* value_end;
  };

  Cursors without_repeats(JsonKeys::Sightings& sightings, std::span<RunCursor> cursors) const;
  void read_values(Key& key, Cursors cursors);
  template <class Quick>
  void read_quickly(Key& key, Cursors cursors, bool opens, Quick quick);
  void route_unusual(Key& key, bool opens, std::span<const Unusual> rows);
  void read_unusual(Key& key, RunCursor cursor, const char* value_end);
  const char* read_any_value(Key& key, RunCursor cursor);
  void cross_gap(Object& object, char sign, RunCursor cursor);
  void finish_rows(Cursors cursors);

  RunCursor* list_of(Key& key);
  const char* end_of(Row row) const { return objects_[row - first_row_].text.end(); }

  const char* end_;
  RowBuilder& rows_;
  JsonKeys keys_;
  GapCache gaps_;
  /// The keys that have a list.
  std::vector<Key*> waiting_;
  std::deque<std::array<RunCursor, most_run_rows>> lists_;
  std::vector<RunCursor*> free_lists_;

  // Of the present run.
  std::span<const RowOrigin> objects_;
  Row first_row_ = 0;
  size_t run_ = 0;
  RunMatches matches_{};
  /// The gap that the last unusual row has crossed.
  const GapCache::Entry* last_gap_ = nullptr;
  std::string unescaped_;
};

}  // namespace weir
