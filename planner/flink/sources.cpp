#include "planner/flink/sources.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/flink/expressions.h"
#include "planner/flink/spelling.h"

namespace weir::flink {
namespace {

/// Flink stops at a row with no event time, so one that is to be left out gets this.
constexpr std::string_view no_time = "TIMESTAMP '0001-01-01 00:00:00.000'";

/// Whether it is named as inference names a blank or repeated cell of a header.
bool may_be_made_up(const Schema& cells, size_t index) {
  const std::string& cell = cells[index].name;
  return cell == fmt::format("column{}", index + 1) ||
         find_field(cells, cell.substr(0, cell.rfind('_'))).value_or(index) < index;
}

/// Text is read as text and converted here, since Flink's formats each know one spelling of a timestamp.
class SourceWriter {
 public:
  SourceWriter(const CatalogEntry& entry, const std::optional<FileSample>& sample, Script& script)
      : stream_(*entry.stream()), sample_(sample), script_(script), options_(connector_options(entry, script)) {
    if (stream_.connector != "datagen") choose_format();
    format_ == FormatKind::csv ? declare_cells() : declare_fields();
  }

  Relation read(Duration delay) {
    Relation rows{.from = script_.new_name(stream_.name), .leaves = {}, .computes = true};
    for (const std::optional<Expr>& column : stream_.columns)
      rows.leaves.emplace_back(column ? Leaf{expression(*column, inputs_)} : Leaf{"PROCTIME()", true});
    rows.leaves.emplace_back();
    if (!header_test_.empty()) rows.where.push_back("NOT " + header_test_);
    for (const size_t leaf : stream_.not_null) rows.where.push_back(inputs_[leaf]->sql + " IS NOT NULL");
    if (!stream_.not_null.empty())
      script_.note(fmt::format("Flink leaves out, uncounted, the rows of {} that have NULL in a NOT NULL column",
                               shown(stream_.name)));
    if (stream_.event_time) add_event_time(rows, delay);

    std::vector<std::string> options;
    options.reserve(options_.size());
    for (const auto& [key, value] : options_) options.push_back(string(key) + " = " + string(value));
    script_.add(fmt::format("CREATE TABLE {} (\n  {}\n) WITH (\n  {}\n)", rows.from, joined(columns_, ",\n  "),
                            joined(options, ",\n  ")));
    rows = script_.sealed(std::move(rows), stream_.name, stream_.shape.leaves);
    return stream_.dedup ? without_repeats(rows) : rows;
  }

 private:
  std::string sampled(std::string_view key) const {
    for (const auto& [name, value] : sample_ ? sample_->input.options : OptionList{}) {
      if (name == key) return value;
    }
    return "";
  }

  void choose_format() {
    const TextRules& rules = stream_.text;
    for (const char* key : {"encoding", "null-values", "csv.skip-lines", "csv.header-lines", "csv.short-rows",
                            "json.rows", "partition.fields", "key.format", "key.fields", "value.fields-include"}) {
      if (stream_.options.has(key)) throw cannot(fmt::format("the option '{}' of {}", key, shown(stream_.name)));
    }
    if (rules.is_change_feed || rules.format > FormatKind::raw || sampled("format") == "parquet" ||
        sampled("format") == "avro")
      throw cannot(fmt::format("reading {} in a format other than 'json', 'csv' and 'raw'", shown(stream_.name)));
    if (!stream_.metadata.empty()) throw cannot("a METADATA column");
    if (rules.reads_epoch_days) throw cannot("reading dates as days since 1970");
    if (rules.decimal_mark == DecimalMark::comma || sampled("csv.decimal-separator") == ",")
      throw cannot("reading decimal commas");
    format_ = rules.format != FormatKind::detect ? rules.format
              : sampled("format") == "csv"       ? FormatKind::csv
                                                 : FormatKind::json;
    if (rules.format == FormatKind::detect && !sample_ && stream_.connector == "filesystem")
      throw UserError(ErrorCode::invalid,
                      fmt::format("{} needs a 'format', since its files are not here to look at", shown(stream_.name)));
    const std::string& format = to_string(format_);
    options_.emplace_back("format", format);
    if (!stream_.skip_bad_rows || format_ == FormatKind::raw) return;
    options_.emplace_back(format + ".ignore-parse-errors", "true");
    script_.note(fmt::format("Flink keeps no bad rows of {}, and makes a bad value NULL where Weir leaves out its row",
                             shown(stream_.name)));
  }

  /// As the files spell it, since Flink minds the case of letters.
  std::string key_for(const Field& field) const {
    const std::optional<size_t> found = sample_ ? find_field(sample_->input.columns, field.name) : std::nullopt;
    return name(found && format_ != FormatKind::raw ? sample_->input.columns[*found].name : field.name);
  }

  SqlType as_read(SqlType type) const {
    if (type.is_collection() && any_type(type, [](const SqlType& part) { return part.is(TypeKind::timestamp); }))
      throw cannot("reading a TIMESTAMP inside an ARRAY or a MAP", {},
                   "declare it as a STRING, and CAST it after UNNEST");
    for (Field& field : type.fields) field.type = as_read(field.type);
    return type.is(TypeKind::timestamp) && format_ != FormatKind::detect ? SqlType{TypeKind::string} : type;
  }

  void declare_fields() {
    const auto is_row = [](const Field& field) { return field.type.is(TypeKind::row); };
    if (format_ == FormatKind::json && (!sample_ || std::ranges::any_of(stream_.input, is_row)))
      script_.note(fmt::format("Flink finds the keys of {}{} only in the letter case that is declared",
                               sample_ ? "each ROW of " : "", shown(stream_.name)));
    for (const Field& field : stream_.input) {
      columns_.push_back(key_for(field) + ' ' + type(as_read(field.type)));
      append_leaves(inputs_, key_for(field), field.type, [this](const std::string& path, const SqlType& leaf) {
        return as_read(leaf) == leaf ? path : time_in(path, leaf);
      });
    }
  }

  /// Flink reads CSV by position, and a header as a row.
  void declare_cells() {
    const Schema no_columns;
    const Schema& seen = sample_ ? sample_->input.columns : no_columns;
    const bool is_named = std::ranges::any_of(
        stream_.input, [&](const Field& field) { return find_field(seen, field.name).has_value(); });
    const bool by_header = is_named && stream_.text.has_header != false;
    Schema cells = by_header ? seen : stream_.input;
    if (!by_header) cells.resize(stream_.positional_fields());
    for (const Field& cell : cells) columns_.push_back(name(cell.name) + " STRING");
    if (by_header || (!sample_ && stream_.connector == "filesystem" && stream_.text.has_header != false)) {
      std::vector<std::string> tests;
      for (size_t i = 0; i < cells.size(); ++i) {
        if (!by_header || !may_be_made_up(cells, i))
          tests.push_back(fmt::format("LOWER(TRIM({})) = LOWER({})", name(cells[i].name), string(cells[i].name)));
      }
      header_test_ = fmt::format("COALESCE({}, FALSE)", tests.empty() ? "FALSE" : joined(tests, " AND "));
      if (!sample_)
        script_.note(fmt::format(
            "the files of {} are not here to look at, so their columns are taken to be in the declared order",
            shown(stream_.name)));
    }
    const std::string delimiter =
        stream_.text.delimiter != 0 ? std::string(1, stream_.text.delimiter) : sampled("csv.field-delimiter");
    if (!delimiter.empty() && delimiter != ",")
      options_.emplace_back("csv.field-delimiter", delimiter == "\t" ? "\\t" : delimiter);
    for (const char* key :
         {"csv.quote-character", "csv.disable-quote-character", "csv.escape-character", "csv.allow-comments"}) {
      if (stream_.options.has(key)) options_.emplace_back(key, stream_.options.required(key));
    }
    options_.emplace_back("csv.null-literal", "");
    for (const Field& field : stream_.input) {
      if (field.type.is_nested()) throw cannot("reading a ROW, an ARRAY, a MAP or JSON from CSV");
      const std::optional<size_t> cell = find_field(cells, field.name);
      inputs_.emplace_back(Leaf{cell ? value_in(name(cells[*cell].name), field.type) : cast("NULL", field.type)});
    }
  }

  std::string value_in(const std::string& cell, const SqlType& to) const {
    if (to.is(TypeKind::string)) return cell;
    const std::string text =
        header_test_.empty() ? cell : fmt::format("CASE WHEN NOT {} THEN {} END", header_test_, cell);
    if (to.is(TypeKind::timestamp))
      return header_test_.empty() ? time_in(cell, to)
                                  : fmt::format("CASE WHEN NOT {} THEN {} END", header_test_, time_in(cell, to));
    return fmt::format("{}(TRIM({}) AS {})", stream_.skip_bad_rows ? "TRY_CAST" : "CAST", text, type(to));
  }

  std::string time_in(const std::string& text, const SqlType& to) const {
    static constexpr std::array factors{"", "1000", "1", "0.001", "0.000001"};
    if (const std::optional<TimePattern>& pattern = stream_.text.time_pattern)
      return cast(to_instant(fmt::format("TO_TIMESTAMP({}, {})", text, time_pattern(pattern->text())), stream_.zone),
                  to);
    const std::string number = fmt::format("CAST({} AS DECIMAL(25, 3))", text);
    const std::string factor =
        stream_.text.epoch_unit != EpochUnit::detect
            ? factors.at(static_cast<size_t>(stream_.text.epoch_unit))
            : fmt::format(
                  "CASE WHEN {0} < 1E10 THEN 1000 WHEN {0} < 1E13 THEN 1 WHEN {0} < 1E16 THEN 0.001 ELSE 0.000001 END",
                  number);
    return fmt::format("CASE WHEN REGEXP({}, '^-?[0-9]+([.][0-9]+)?$') THEN {} ELSE {} END", text,
                       cast(from_millis(fmt::format("CAST(FLOOR({} * {}) AS BIGINT)", number, factor)), to),
                       parsed_time(text, to, stream_.zone, stream_.skip_bad_rows));
  }

  void add_event_time(Relation& rows, Duration delay) {
    const auto& [leaf, watermark] = *stream_.event_time;
    if (stream_.shape.leaves[leaf].type.precision > 3)
      script_.note(fmt::format("Flink cuts the event time of {} to the millisecond", shown(stream_.name)));
    const std::string time = cast(rows.leaves[leaf]->sql, SqlType::timestamp(3));
    const bool may_be_null = stream_.skip_bad_rows || !header_test_.empty();
    columns_.push_back("`$time` AS " + (may_be_null ? fmt::format("COALESCE({}, {})", time, no_time) : time));
    rows.leaves[leaf] = {"`$time`", true};
    if (may_be_null) rows.where.push_back(fmt::format("`$time` > {}", no_time));

    // One reader goes through several files in turn, where Weir gives each a watermark.
    if (stream_.connector == "filesystem" && !stream_.poll_interval && (!sample_ || sample_->files > 1)) {
      columns_.push_back(fmt::format("WATERMARK FOR `$time` AS {}", no_time));
      return script_.note(
          fmt::format("Flink closes the windows of {} only when all its files have been read, so no row of it is late",
                      shown(stream_.name)));
    }
    columns_.push_back(
        fmt::format("WATERMARK FOR `$time` AS {} - {}", expression(watermark, rows.leaves), interval(delay)));
    script_.note("Flink's watermarks are periodic, so which rows are late can vary; it drops those, and has no LATE()");
    if (stream_.idle_advance)
      script_.note(
          fmt::format("Flink has no 'watermark.idle-advance', so the last windows of {} stay open while it is quiet",
                      shown(stream_.name)));
    if (stream_.poll_interval && stream_.max_future)
      script_.note(
          "Flink has no 'watermark.max-future', so one row that is stamped in the future makes the others late");
  }

  /// A row with NULL in its key is kept.
  Relation without_repeats(const Relation& rows) const {
    script_.note(fmt::format("Flink keeps the 'dedup.key' of {} for good, unless 'table.exec.state.ttl' is set",
                             shown(stream_.name)));
    std::vector<std::string> keys;
    for (const size_t leaf : stream_.dedup->key) keys.push_back(rows.leaves[leaf]->sql);
    const std::string has_null = joined(keys, " IS NULL OR ") + " IS NULL";
    Relation unique = rows;
    unique.from = script_.new_name(stream_.name);
    script_.add(
        fmt::format("CREATE VIEW {0} AS\nSELECT * FROM (\n  SELECT *, ROW_NUMBER() OVER (PARTITION BY {1} ORDER BY "
                    "PROCTIME()) AS `$number` FROM {2} WHERE NOT ({3})\n) WHERE `$number` = 1\n"
                    "UNION ALL SELECT *, CAST(1 AS BIGINT) FROM {2} WHERE {3}",
                    unique.from, joined(keys, ", "), rows.from, has_null));
    return unique;
  }

  const StreamDefinition& stream_;
  const std::optional<FileSample>& sample_;
  Script& script_;
  OptionList options_;
  /// `detect` where there is no text.
  FormatKind format_ = FormatKind::detect;
  std::vector<std::string> columns_;
  /// The leaves of the stream's input, over the table's columns.
  Leaves inputs_;
  std::string header_test_;
};

}  // namespace

Relation read_stream(const CatalogEntry& stream, Duration delay, const std::optional<FileSample>& sample,
                     Script& script) {
  return SourceWriter(stream, sample, script).read(delay);
}

}  // namespace weir::flink
