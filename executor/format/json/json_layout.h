#pragma once

#include "executor/expression/json_scan.h"
#include "executor/format/row_builder.h"

namespace weir {

/// The fast path for JSON. Rows of one input mostly differ only in their values, so the text between the values of a
/// row that simdjson has accepted is kept, and later rows are compared with it. What does not match goes to simdjson.
class JsonLayout {
 public:
  static constexpr size_t skipped = SIZE_MAX;
  /// Where a `ROW` was null, only `null` matches.
  static constexpr size_t only_null = SIZE_MAX - 1;

  /// A value that can differ from row to row, and the leaf that it goes to. It can be a whole array or object.
  struct Scalar {
    std::string_view token;
    size_t leaf = skipped;
    Survey* survey = nullptr;
    /// How many levels of brackets it may have.
    size_t depth = 0;
  };

  /// `present` are the leaves of the `ROW`s that the row has. It decodes into `rows`, which must outlive it.
  JsonLayout(std::string_view row, std::span<const Scalar> scalars, std::vector<size_t> present, RowBuilder& rows);

  /// Decodes the objects at `cursors` into the rows from the current one on, which must have room. Returns how many of
  /// the first match, and moves their cursors to their ends. The other rows must be restarted. It goes a value at a
  /// time through all objects, since within one, each value must wait for the end of the last. The text must be valid
  /// UTF-8, and padded.
  size_t match(std::span<const char*> cursors, const char* end) const;

 private:
  class Literal {
   public:
    explicit Literal(std::string_view text);
    /// The end of the match, or null.
    const char* match(const char* at, const char* end) const;

   private:
    /// The first 16 bytes, for comparing without a loop.
    std::array<uint64_t, 2> words_{};
    std::array<uint64_t, 2> masks_{};
    std::string text_;
  };

  /// What a value is likely to be, from its column and the first row.
  enum class Guess : uint8_t { none, skipped_string, skipped_integer, number, timestamp, string };

  struct Step {
    /// As `match`, for this value and the text before it.
    template <Guess Likely>
    size_t take_all(std::span<const char*> cursors, const char* end, Row first) const;
    /// Each returns the end of the value at `at`, or null. The second takes any that a layout can.
    template <Guess Likely>
    const char* take_as_guessed(const char* at, const char* end, Row row) const;
    const char* take(const char* at, const char* end, Row row) const;
    const char* take_brackets(const char* at, const char* end, Row row) const;

    Literal before;
    Guess guess;
    RowBuilder::Leaf* target;
    size_t leaf;
    Survey* survey;
    size_t depth;
  };

  RowBuilder* rows_;
  std::vector<Step> steps_;
  Literal closing_;
  std::vector<size_t> present_;
};

}  // namespace weir
