#pragma once

#include <set>

#include "executor/column/batch.h"
#include "executor/format/survey.h"
#include "executor/platform/task_runner.h"
#include "parser/limits.h"
#include "parser/value/text.h"

namespace weir {

/// A query reads only the rows whose value in a leaf lies between these. NULL stands for no limit.
struct ValueRange {
  size_t leaf = 0;
  Value least{};
  Value most{};

  /// Whether it can hold any value from `low` to `high`, which are not NULL.
  bool meets(const Value& low, const Value& high) const {
    return (is_null(least) || !(high < least)) && (is_null(most) || !(most < low));
  }
};

/// What input is decoded into.
struct InputSchema {
  Schema fields;
  Schema leaves;
  /// Says for each leaf whether it is decoded.
  std::vector<bool> wanted;
  TimeZone zone;
  TextRules rules{};
  size_t batch_rows = max_batch_rows;
  /// If this is false, decoding may stop at the first bad row.
  bool skip_bad_rows = false;
  Limits limits{};
  /// Whether a row of JSON is bad if none of its keys names a column. Input that ends is judged as a whole instead.
  bool rejects_strange_rows = false;

  /// Whether the values are looked at for `DecodedRows::survey`. With no `sample`, they are not decoded.
  bool surveys = false;
  /// The keys of JSON whose values are surveyed, in lower case. If this is not set, all are.
  std::optional<std::set<std::string>> surveyed_keys{};
  /// Set for a keyed table, whose last field is `_op`.
  bool ends_with_op = false;
  /// The fields that a keyed table's key is made from.
  std::vector<size_t> key_fields{};
  /// See `StreamDefinition`. The source appends a column to each batch for each field of `metadata`.
  std::vector<size_t> outside_fields{};
  Schema metadata{};
  /// A source may leave out rows that lie outside any of these.
  std::vector<ValueRange> ranges{};
  /// The survey from which the types of `fields` were guessed. Values that could not change it need not be surveyed.
  const Survey* sample = nullptr;

  bool surveys_key(std::string_view name) const { return !surveyed_keys || surveyed_keys->contains(lower_case(name)); }
  /// Returns the fields that a row with no header fills, in their order.
  std::vector<size_t> positional_fields() const;
};

struct BadRow {
  size_t line = 0;
  /// Counts from 1. It is 0 if the fault is not at one place.
  size_t column = 0;
  std::string message;
  std::string raw;
  /// Whether the row is past a limit. The input is then refused even where bad rows are skipped.
  bool over_limit = false;
  /// What `line` counts.
  std::string_view unit = "line";
};

inline constexpr std::string_view not_utf8 = "the text is not valid UTF-8; set 'encoding', such as to 'windows-1252'";

/// `text` is the start of the row.
BadRow too_long_row(size_t line, std::string_view text, const Limits& limits);

/// Where a row came from. The text belongs to the input.
struct RowOrigin {
  size_t line = 0;
  std::string_view text;
};

struct DecodedBatch {
  Batch batch;
  /// There is one origin for each row, or none at all if the rows never were text.
  std::vector<RowOrigin> origins;
  /// Add this to the line of an origin to get its line in the whole input.
  size_t lines_before = 0;

  /// Leaves out all other rows.
  void keep(Rows rows);
};

/// What one number of CSV says about the decimal mark. The examples are `1.5`, `1,5`, `1.234`, `1,234` and
/// `192.168.100.200`, which is a number only in a file that is known to have decimal commas.
enum class MarkClue : uint8_t { point, comma, likely_point, unclear, address };

inline bool is_proof(MarkClue clue) { return clue == MarkClue::point || clue == MarkClue::comma; }

/// A decision about a column's numbers that the decoder of a piece of CSV made without knowing the pieces before it.
struct AssumedStyle {
  size_t leaf = 0;
  MarkClue clue = MarkClue::unclear;
  /// The mark that followed from the clue. It is `unknown` if the number was refused.
  DecimalMark mark = DecimalMark::unknown;
  /// If this is set, the decision was about the currency and not about the mark.
  std::string_view currency{};
};

struct DecodedRows {
  std::vector<DecodedBatch> batches;
  std::vector<BadRow> bad;
  /// How something doubtful was read.
  std::set<std::string> notices{};
  /// Whether any key of JSON has named a column. `strange_key` is the error for the first row in which none did.
  bool has_known_key = false;
  std::optional<std::string> strange_key{};
  std::unique_ptr<Survey> survey{};
  /// For `Format::adopt`.
  std::vector<AssumedStyle> styles{};
};

/// One pass over one input. For one thread at a time.
class PartitionReader {
 public:
  virtual ~PartitionReader() = default;

  /// Returns the next rows, which may be none, or nothing at the end. Their origins are valid until the next call.
  virtual std::optional<DecodedRows> read(TaskRunner& runner) = 0;
};

/// Throws a UserError if the decoded rows of one request may not take so many bytes.
void check_request_memory(size_t bytes, const Limits& limits);

/// Gives `column` the value `fills[i]` wherever it is NULL in the row `rows[i]`.
void fill_nulls(ColumnPtr& column, Rows rows, const Column& fills);

}  // namespace weir
