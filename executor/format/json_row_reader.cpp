#include "executor/format/json_row_reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <unordered_map>

#include "executor/format/format.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace json = simdjson::ondemand;

static_assert(text_padding >= simdjson::SIMDJSON_PADDING);

/// A column or a field of one, with its own fields by their names in lower case.
struct Target {
  const Field* field = nullptr;
  size_t leaf = 0;
  std::vector<Target> fields{};
  std::unordered_map<std::string, size_t> by_name{};

  void add_fields(const Schema& schema, size_t first_leaf) {
    for (const Field& each : schema) {
      by_name.emplace(lower_case(each.name), fields.size());
      fields.emplace_back(Target{&each, first_leaf}).add_fields(each.type.fields, first_leaf + 1);
      first_leaf += leaf_count(each.type);
    }
  }

  bool is_row() const { return field->type.is(TypeKind::row); }
};

bool is_bare_value(std::string_view token) {
  // Not JSON, but what Python writes.
  return token == "NaN" || token == "Infinity" || token == "-Infinity" ||
         scan_bare_value(token.begin(), token.end()) == token.end();
}

}  // namespace

bool is_valid_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

/// Walks every value, since On-Demand does not check those that it skips.
class JsonRowReader::Walker {
 public:
  explicit Walker(RowBuilder& rows) : rows_(rows) { root_.add_fields(rows.schema().fields, 0); }

  std::optional<Fault> read(std::string_view object) {
    object_ = object;
    findings_.clear();
    scalars_.clear();
    present_.clear();
    has_layout_ = true;
    last_token_ = object.data();
    if (!object.starts_with('{')) return Fault{"expected a JSON object, not " + shown(object), object.data()};
    try {
      json::document document = parser_.iterate(object.data(), object.size(), object.size() + text_padding);
      walk_object(document.get_object(), &root_, 0, 1);
      const char* rest = nullptr;
      if (document.current_location().get(rest) == simdjson::SUCCESS)
        return Fault{"more text follows the JSON object on its line", rest};
      assign();
      return std::nullopt;
    } catch (const Fault& fault) {
      return fault;
    } catch (const simdjson::simdjson_error& error) {
      return fault_of(error.error());
    }
  }

  std::optional<JsonLayout> layout() const {
    return has_layout_ ? std::optional<JsonLayout>(std::in_place, object_, scalars_, present_, rows_) : std::nullopt;
  }

 private:
  /// A value under a key that names a column.
  struct Finding {
    const Target* target;
    /// How many keys on its path differ from the column's name in letter case.
    size_t mismatches;
    std::string_view token;
    std::string_view text;
    std::optional<size_t> scalar;
  };

  Fault fault_of(simdjson::error_code error) const {
    if (error == simdjson::UTF8_ERROR) return {"the text is not valid UTF-8"};
    if (error == simdjson::UNESCAPED_CHARS)
      return {"invalid JSON: a string has a raw tab, line end or other control character"};
    if (error == simdjson::UNCLOSED_STRING) return {"invalid JSON: a string is not closed"};
    if (error == simdjson::STRING_ERROR) return {"invalid JSON: a string has a bad escape", last_token_};
    if (!object_.ends_with('}')) return {"invalid JSON: the object does not end with }", object_.end()};
    return {"invalid JSON: a comma, colon, quote or bracket is missing or out of place", last_token_};
  }

  void walk_object(json::object object, const Target* row, size_t mismatches, size_t depth) {
    for (auto field : object) {
      const std::string_view key = field.unescaped_key();
      const Target* target = nullptr;
      if (row != nullptr) {
        lowered_.resize(key.size());
        std::ranges::transform(key, lowered_.begin(), to_lower);
        if (const auto found = row->by_name.find(lowered_); found != row->by_name.end())
          target = &row->fields[found->second];
      }
      walk_value(field.value(), target, mismatches + (target != nullptr && target->field->name != key ? 1 : 0), depth);
    }
  }

  void walk_value(json::value value, const Target* target, size_t mismatches, size_t depth) {
    const std::string_view token = trimmed(value.raw_json_token());
    if (token.empty()) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    last_token_ = token.data();
    if (token[0] != '{' && token[0] != '[') {
      if (token[0] != '"' && !is_bare_value(token))
        throw Fault{fmt::format("invalid JSON: {} is not a value", shown(token)), token.data()};
      if (target != nullptr)
        findings_.push_back(
            {target, mismatches, token, token[0] == '"' ? value.get_string().value() : token, scalars_.size()});
      // Left to itself, simdjson would take a string that a colon follows for a key, and skip on.
      if (target == nullptr && token[0] == '"') value.get_raw_json_string().value();
      scalars_.push_back({token});
      return;
    }
    if (depth >= max_json_nesting)
      throw Fault{fmt::format("the JSON is nested deeper than the limit of {} levels", max_json_nesting), token.data()};
    const size_t finding = findings_.size();
    if (target != nullptr) findings_.push_back({target, mismatches, token, token, std::nullopt});
    if (token[0] == '{') {
      walk_object(value.get_object(), target != nullptr && target->is_row() ? target : nullptr, mismatches, depth + 1);
    } else {
      for (auto element : value.get_array()) walk_value(element.value(), nullptr, 0, depth + 1);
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
    const Target& target = *finding.target;
    const bool wanted = rows_.schema().wanted[target.leaf];
    if (finding.scalar && (wanted || target.is_row()))
      scalars_[*finding.scalar].leaf = target.is_row() ? JsonLayout::only_null : target.leaf;
    if (finding.token == "null") return;
    if (!target.is_row()) {
      has_layout_ = has_layout_ && (finding.scalar || !wanted);
      if (!rows_.set(target.leaf, finding.text))
        throw Fault{rows_.explain(target.leaf, finding.text), finding.token.data()};
    } else if (finding.token[0] == '{') {
      rows_.set_present(target.leaf);
      present_.push_back(target.leaf);
    } else {
      throw Fault{fmt::format("{} in the column {} is not an object", shown(finding.text),
                              shown(rows_.schema().leaves[target.leaf].name)),
                  finding.token.data()};
    }
  }

  RowBuilder& rows_;
  Target root_;
  json::parser parser_;

  std::string_view object_;
  const char* last_token_ = nullptr;
  std::string lowered_;
  std::vector<Finding> findings_;
  std::vector<const Finding*> chosen_;
  std::vector<JsonLayout::Scalar> scalars_;
  std::vector<size_t> present_;
  bool has_layout_ = false;
};

JsonRowReader::JsonRowReader(RowBuilder& rows) : walker_(std::make_unique<Walker>(rows)) {}

JsonRowReader::~JsonRowReader() = default;

std::optional<JsonRowReader::Fault> JsonRowReader::read(std::string_view object) { return walker_->read(object); }

std::optional<JsonLayout> JsonRowReader::layout() const { return walker_->layout(); }

}  // namespace weir
