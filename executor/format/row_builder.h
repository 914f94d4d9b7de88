#pragma once

#include <atomic>

#include "executor/format/decoded_rows.h"

namespace weir {

class NestedReader;

/// Turns fields of text into columns, one row at a time. A leaf that is not set is NULL.
class RowBuilder {
 public:
  /// `text` is the input that the rows come from, if there is one; its size guides how much room is made.
  /// `spent` counts the memory that all rows of a request take, which is then limited.
  explicit RowBuilder(const InputSchema& schema, std::string_view text = {}, std::atomic<size_t>* spent = nullptr);

  const InputSchema& schema() const { return schema_; }

  /// Returns false if `text` is no value of the leaf's type.
  bool set(size_t leaf, std::string_view text) { return leaves_[leaf].set(row_, text); }
  void set_present(size_t leaf) { leaves_[leaf].set_present(row_); }
  void set_decimal_mark(size_t leaf, DecimalMark mark);
  /// Returns the result so far, to which a decoder may add notices and the like, but no rows.
  DecodedRows& findings() { return rows_; }

  /// Returns why `set` has refused `text`.
  std::string explain(size_t leaf, std::string_view text) const;

  /// Both `accept` and `reject` end the current row.
  [[gnu::always_inline]] void accept(RowOrigin origin) {
    RowOrigin& kept = origins_.emplace_back();
    kept.line = origin.line;
    kept.text = origin.text;
    if (origin.text.size() > most_row_bytes_) return reject_as_too_long();
    count_accepted(1);
  }
  void reject(RowOrigin origin, std::string message, const char* place = nullptr);
  /// Accepts several rows, none of which is too long. There must be room for them.
  void accept_all(std::span<const RowOrigin> origins) {
    origins_.insert(origins_.end(), origins.begin(), origins.end());
    count_accepted(origins.size());
  }

  /// Forgets what was set in the current row, and in so many after it.
  void restart_row(size_t more = 0);

  /// Whether further rows are of any use.
  bool is_stopped() const { return !schema_.skip_bad_rows && !rows_.bad.empty(); }

  DecodedRows finish();

  /// One column in the making.
  struct Leaf {
    /// Says which fast path of quick_fields.h can read the column.
    enum class Kind : uint8_t { skipped, number, floating, timestamp, string, nested, other };
    /// Which cells of CSV the fast path must leave to the general one. `marks` means those with a point or a comma, and
    /// `lone_points` those with a point and no comma.
    enum class Watch : uint8_t { nothing, marks, lone_points };

    bool set(Row row, std::string_view text) { return parse == nullptr || parse(*this, row, text); }
    /// Marks a `ROW` as not NULL.
    void set_present(Row row) {
      if (parse != nullptr) put(row, int64_t{1});
    }
    template <class T>
    void put(Row row, T value) {
      static_cast<T*>(values)[row] = value;
      nulls[row] = 0;
    }

    Kind kind = Kind::skipped;
    bool (*parse)(Leaf& leaf, Row row, std::string_view text) = nullptr;
    void* values = nullptr;
    uint8_t* nulls = nullptr;
    const SqlType* type = nullptr;
    const InputSchema* schema = nullptr;
    /// The greatest value of an integer or narrow decimal.
    int64_t most = 0;
    /// A decimal's scale, or a timestamp's precision.
    unsigned fraction_digits = 0;
    /// The last date that was read: its bytes 0 to 7 and 3 to 10, and its midnight by the local clock.
    std::array<uint64_t, 2> day_text{};
    int64_t day = 0;
    Column column{Storage::int64, 0};
    DecimalMark mark = DecimalMark::unknown;
    Watch watch = Watch::nothing;
    /// Where `'null-values'` is set, `parse` checks for those and calls this for any other text.
    bool (*parse_value)(Leaf& leaf, Row row, std::string_view text) = nullptr;
    /// Set for a column of CSV that is surveyed. Its decoder adds the cells. JSON is surveyed by its keys.
    Survey* survey = nullptr;
    /// Reads the values of an array, a map or `JSON`.
    std::shared_ptr<NestedReader> nested;
  };

  Leaf& leaf(size_t index) { return leaves_[index]; }
  Row row() const { return row_; }
  size_t accepted() const { return accepted_; }
  /// How many rows can be set before the first of them is accepted.
  size_t room() const { return capacity_ - row_; }

 private:
  void count_accepted(size_t count) {
    accepted_ += count;
    row_ += static_cast<Row>(count);
    if (row_ == capacity_) make_room_after(origins_.back());
  }
  void reject_as_too_long();
  void make_room(size_t capacity);
  void make_room_after(RowOrigin last);
  void seal();
  void spend(size_t bytes);

  const InputSchema& schema_;
  std::string_view text_;
  size_t most_row_bytes_ = schema_.limits.row_bytes;
  std::atomic<size_t>* spent_;
  std::vector<Leaf> leaves_;
  std::vector<RowOrigin> origins_;
  Row row_ = 0;
  size_t capacity_ = 0;
  size_t accepted_ = 0;
  DecodedRows rows_;
};

}  // namespace weir
