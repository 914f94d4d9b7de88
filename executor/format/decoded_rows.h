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
  /// The other leaves are skipped unread.
  std::vector<bool> wanted;
  TimeZone zone;
  TextRules rules{};
  size_t batch_rows = max_batch_rows;
  /// If not, decoding may stop at the first bad row.
  bool skip_bad_rows = false;
  Limits limits{};
  /// For input with no end at which to judge it whole: a row of JSON none of whose keys is a column is a bad one.
  bool rejects_strange_rows = false;

  /// Whether the values are looked at for `DecodedRows::survey`. With no `sample`, they are not decoded.
  bool surveys = false;
  /// If given, JSON's other keys are noted without their values. In lower case.
  std::optional<std::set<std::string>> surveyed_keys{};
  /// Set for a keyed table, whose last field is `_op`.
  bool ends_with_op = false;
  /// The fields that its key is made from.
  std::vector<size_t> key_fields{};
  /// See `StreamDefinition`. The source appends a column to each batch for each field of `metadata`.
  std::vector<size_t> outside_fields{};
  Schema metadata{};
  /// A source may leave out rows that lie outside any of these.
  std::vector<ValueRange> ranges{};
  /// The survey from which the types of `fields` were guessed. Values that could not change it need not be surveyed.
  const Survey* sample = nullptr;

  bool surveys_key(std::string_view name) const { return !surveyed_keys || surveyed_keys->contains(lower_case(name)); }
  /// Those of a row that goes by position.
  std::vector<size_t> positional_fields() const;
};

struct BadRow {
  size_t line = 0;
  /// From 1; 0 if the fault is not at one place.
  size_t column = 0;
  std::string message;
  std::string raw;
  /// Past a limit, which refuses the input even where bad rows are skipped.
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
  /// One a row, or none for rows that never were text.
  std::vector<RowOrigin> origins;
  /// To add to the origins' lines.
  size_t lines_before = 0;

  /// Leaves out all other rows.
  void keep(Rows rows);
};

/// What a piece of CSV has taken a column's numbers to have, where no earlier row had shown it. It is a currency sign,
/// or else a decimal mark, which is `unknown` if a row was bad for want of one.
struct AssumedStyle {
  /// Among those of the `CsvDialect`.
  size_t target = 0;
  DecimalMark mark = DecimalMark::unknown;
  std::string_view currency{};
};

struct DecodedRows {
  std::vector<DecodedBatch> batches;
  std::vector<BadRow> bad;
  /// How something doubtful was read.
  std::set<std::string> notices{};
  /// Whether a key of JSON has named a column; and the error for the first row in which none has.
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

  /// The next rows, perhaps none; nothing at the end. Their origins are valid until the next call.
  virtual std::optional<DecodedRows> read(TaskRunner& runner) = 0;
};

/// Throws a UserError if the decoded rows of one request may not take so many bytes.
void check_request_memory(size_t bytes, const Limits& limits);

/// Where `column` is NULL in one of `rows`, it gets that one's value in `fills`, which has one for each.
void fill_nulls(ColumnPtr& column, Rows rows, const Column& fills);

}  // namespace weir
