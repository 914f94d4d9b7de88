#pragma once

#include "executor/format/decoded_rows.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// Made-up rows. Each is a function of the seed and its number, so any part can be made again, on any thread.
class Generator {
 public:
  /// Row `row` happens at `time`, and the others at the set rate before and after it.
  struct Anchor {
    uint64_t row = 0;
    Instant time;
  };

  /// Throws a UserError for a bad option.
  explicit Generator(const StreamDefinition& stream);

  /// Returns nothing if the rows never end.
  std::optional<uint64_t> row_count() const { return row_count_; }
  /// Returns how many rows to generate at once, so that they take little memory.
  uint64_t rows_at_once() const;
  Duration time_for(int64_t rows) const;
  uint64_t rows_in(Duration time) const;

  DecodedRows generate(const InputSchema& schema, uint64_t first, uint64_t count, Anchor anchor) const;

 private:
  struct Rule {
    SqlType type;
    bool is_sequence = false;
    /// The range of an integer, of a decimal's units, or of a sequence. For a string, it is the range of the number
    /// that the string is made from.
    Int128 least = 0;
    Int128 most = 0;
    double least_real = 0;
    double most_real = 1;
    double skew = 0;
    double null_rate = 0;
    size_t length = 0;
    Duration max_past{};
    bool has_varying_length = false;
  };

  static Rule read_rule(const Field& leaf, const Options& options);
  uint64_t random(uint64_t row, uint64_t stream) const;
  uint64_t original_of(uint64_t row) const;
  void set(Column& column, Row at, size_t leaf, uint64_t row, Anchor anchor) const;

  std::vector<Rule> rules_;
  uint64_t seed_;
  int64_t rate_;
  double duplicate_rate_;
  std::optional<uint64_t> row_count_;
};

}  // namespace weir
