#include "executor/format/json/json_row_reader.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <unordered_map>

#include "executor/expression/json_scan.h"
#include "executor/expression/surrogates.h"
#include "executor/format/format.h"
#include "executor/format/json/json_target.h"
#include "executor/format/vector_scan.h"
#include "parser/user_error.h"
#include "parser/value/json_printer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace json = simdjson::ondemand;

static_assert(text_padding >= simdjson::SIMDJSON_PADDING);

}  // namespace

/// Walks every value, since On-Demand does not check those that it skips.
class JsonRowReader::Walker {
 public:
  explicit Walker(RowBuilder& rows) : rows_(rows), root_(JsonTarget::root_of(rows.schema())) {}

  /// It reads a copy, because simdjson would run past the end of a mapped file's row that changed between its passes.
  std::optional<Fault> read(std::string_view object) {
    copy_.assign(object).append(text_padding, '\0');
    std::optional<Fault> fault = read_copy({copy_.data(), object.size()});
    if (fault && fault->place != nullptr) fault->place = object.data() + (fault->place - copy_.data());
    return fault;
  }

 private:
  std::optional<Fault> read_copy(std::string_view object) {
    object_ = object;
    findings_.clear();
    strange_key_.reset();
    keys_.clear();
    rows_path_.clear();
    last_token_ = object.data();
    if (!object.starts_with('{')) return Fault{"expected a JSON object, not " + shown(object), object.data()};
    try {
      json::document document = parser_.iterate(object.data(), object.size(), object.size() + text_padding);
      walk_object(document.get_object(), {&root_, 0, rows_.findings().survey.get()}, 1);
      const char* rest = nullptr;
      if (document.current_location().get(rest) == simdjson::SUCCESS)
        return Fault{"more text follows the JSON object on its line", rest};
      assign();
      return judge_keys();
    } catch (const Fault& fault) {
      return fault;
    } catch (const simdjson::simdjson_error& error) {
      if (auto mended = error.error() == simdjson::STRING_ERROR ? with_whole_surrogates(object) : std::nullopt) {
        std::ranges::copy(*mended, copy_.begin());
        return read_copy(object);
      }
      return fault_of(error.error());
    }
  }

  /// A value under a key that names a column.
  struct Finding {
    const JsonTarget* target;
    /// How many keys on its path differ from the column's name in letter case.
    size_t mismatches;
    std::string_view token;
    std::string_view text;
  };

  /// Where a value goes.
  struct Place {
    const JsonTarget* target = nullptr;
    size_t mismatches = 0;
    Survey* survey = nullptr;
  };

  std::optional<Fault> judge_keys() {
    DecodedRows& findings = rows_.findings();
    findings.has_known_key = findings.has_known_key || !findings_.empty();
    if (!findings_.empty() || !strange_key_ || rows_.schema().surveys) return std::nullopt;
    if (rows_.schema().rejects_strange_rows) return Fault{no_key_matches(*strange_key_)};
    if (!findings.strange_key) findings.strange_key = no_key_matches(*strange_key_);
    return std::nullopt;
  }

  std::string no_key_matches(std::string_view key) const {
    const std::string advice = rows_path_.empty() ? suggestion(key, names_of(rows_.schema().fields))
                                                  : "to take the rows from the array inside, set 'json.rows' = " +
                                                        quoted_with('\'', printable(rows_path_));
    return fmt::format("no key matches a column; the first is {}{}{}", shown(key), advice.empty() ? "" : ": ", advice);
  }

  Survey* survey_of(Survey& object, std::string_view key, size_t depth) const {
    Survey* const member = depth == 1 ? object.member(key) : &object.field(key);
    return depth > 1 || rows_.schema().surveys_key(key) ? member : nullptr;
  }

  Fault fault_of(simdjson::error_code error) const {
    if (error == simdjson::UTF8_ERROR) return {std::string(not_utf8)};
    if (error == simdjson::UNESCAPED_CHARS)
      return {"invalid JSON: a string has a raw tab, line end or other control character"};
    if (error == simdjson::UNCLOSED_STRING) return {"invalid JSON: a string is not closed"};
    if (error == simdjson::STRING_ERROR) return {"invalid JSON: a string has a bad escape", last_token_};
    if (!object_.ends_with('}')) return {"invalid JSON: the object does not end with }", object_.end()};
    return {"invalid JSON: a comma, colon, quote or bracket is missing or out of place", last_token_};
  }

  void walk_object(json::object object, Place row, size_t depth) {
    for (auto field : object) {
      const std::string_view key = field.unescaped_key();
      Place place{row.target != nullptr ? row.target->find(key) : nullptr};
      if (place.target != nullptr) place.mismatches = row.mismatches + (place.target->field->name != key ? 1 : 0);
      if (row.survey != nullptr) place.survey = survey_of(*row.survey, key, depth);
      if (!strange_key_) strange_key_ = key;
      keys_.push_back(key);
      walk_value(field.value(), place, depth);
      keys_.pop_back();
    }
  }

  void walk_scalar(json::value value, std::string_view token, Place place) {
    const bool quoted = token[0] == '"';
    if (!quoted && scan_bare_value(token.begin(), token.end()) != token.end())
      throw Fault{fmt::format("invalid JSON: {} is not a value", shown(token)), token.data()};
    const bool is_read =
        place.survey != nullptr ||
        (place.target != nullptr && (place.target->is_row() || rows_.schema().wanted[place.target->leaf]));
    // Left to itself, simdjson would take a string that a colon follows for a key, and skip on.
    if (!is_read && quoted) value.get_raw_json_string().value();
    const std::string_view text = is_read && quoted ? value.get_string().value() : token;
    if (place.target != nullptr) findings_.push_back({place.target, place.mismatches, token, text});
    if (place.survey != nullptr && token != "null")
      place.survey->add(text, quoted ? Survey::Spelling::json_string : Survey::Spelling::json_word);
  }

  void walk_value(json::value value, Place place, size_t depth) {
    const std::string_view token = trimmed(value.raw_json_token());
    if (token.empty()) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    last_token_ = token.data();
    if (token[0] != '{' && token[0] != '[') return walk_scalar(value, token, place);
    if (const size_t most = rows_.schema().limits.json_nesting; depth >= most)
      throw Fault{fmt::format("the JSON is nested deeper than the limit of {} levels (--max-json-nesting)", most),
                  token.data()};
    const auto [target, mismatches, survey] = place;
    const size_t finding = findings_.size();
    if (target != nullptr) findings_.push_back({target, mismatches, token, token});
    if (token[0] == '{') {
      if (survey != nullptr) survey->add_object();
      walk_object(value.get_object(),
                  {target != nullptr && target->is_row() ? target : nullptr, mismatches,
                   depth < deepest_surveyed_object ? survey : nullptr},
                  depth + 1);
    } else {
      if (survey != nullptr) survey->add_array();
      Survey* const elements = survey != nullptr && depth < deepest_surveyed_object ? &survey->element() : nullptr;
      if (findings_.empty() && rows_path_.empty() && keys_.size() == depth &&
          trimmed({token.data() + 1, object_.end()}).starts_with('{'))
        rows_path_ = fmt::format("$.{}", fmt::join(keys_, "."));
      for (auto element : value.get_array()) walk_value(element.value(), {nullptr, 0, elements}, depth + 1);
    }
    if (target != nullptr) findings_[finding].text = trimmed({token.data(), value.current_location().value()});
  }

  /// Of several values for one column, the best match of the name counts, and among equals the last.
  void assign() {
    chosen_.assign(rows_.schema().leaves.size(), nullptr);
    for (const Finding& finding : findings_) {
      const Finding*& chosen = chosen_[finding.target->leaf];
      if (chosen != nullptr && finding.mismatches > chosen->mismatches) continue;
      if (chosen != nullptr) std::fill_n(&chosen, leaf_count(finding.target->field->type), nullptr);
      chosen = &finding;
    }
    for (const Finding* finding : chosen_) {
      if (finding != nullptr) assign(*finding);
    }
  }

  void assign(const Finding& finding) {
    const JsonTarget& target = *finding.target;
    if (finding.token == "null") return;
    if (!target.is_row()) {
      const std::string_view text =
          target.field->type.is(TypeKind::json) && finding.token[0] == '"' ? finding.token : finding.text;
      if (!rows_.set(target.leaf, text)) throw Fault{rows_.explain(target.leaf, text), finding.token.data()};
    } else if (finding.token[0] == '{') {
      rows_.set_present(target.leaf);
    } else if (const std::string_view text = trimmed(finding.text);
               !text.empty() && std::ranges::count(rows_.schema().rules.null_values, text) == 0) {
      throw Fault{fmt::format("{} in the column {} is not an object", shown(finding.text),
                              shown(rows_.schema().leaves[target.leaf].name)),
                  finding.token.data()};
    }
  }

  RowBuilder& rows_;
  JsonTarget root_;
  json::parser parser_;

  std::string copy_;
  std::string_view object_;
  const char* last_token_ = nullptr;
  /// The keys that lead to the present value, and the path of the first array of objects.
  std::vector<std::string_view> keys_;
  std::string rows_path_;
  std::optional<std::string_view> strange_key_;
  std::vector<Finding> findings_;
  std::vector<const Finding*> chosen_;
};

JsonRowReader::JsonRowReader(RowBuilder& rows) : walker_(std::make_unique<Walker>(rows)) {}

JsonRowReader::~JsonRowReader() = default;

std::optional<JsonRowReader::Fault> JsonRowReader::read(std::string_view object) { return walker_->read(object); }

std::optional<JsonRowReader::Fault> JsonRowReader::read_column(const Field& column, std::string_view value) {
  const std::string_view text = trimmed(value);
  std::string object = "{";
  append_json_string(object, column.name);
  const size_t start = object.append(":").size();
  object.append(text).append("}").append(text_padding, ' ');
  // Text after the closing brace would become further keys of the row, and could set other columns.
  if (!text.starts_with('{') || find_closing_bracket({&object[start], text.size()}) != text.size())
    return Fault{fmt::format("{} in the column {} is not a JSON object", shown(value), shown(column.name))};
  std::optional<Fault> fault = read({object.data(), object.size() - text_padding});
  if (fault) fault->place = nullptr;
  return fault;
}

}  // namespace weir
