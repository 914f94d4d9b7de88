#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "executor/format/csv/cell_values.h"
#include "parser/value/sql_type.h"
#include "planner/catalog/file_streams.h"
#include "planner/catalog/text_rules.h"

namespace weir {

/// Which types fit all the values of a column, or of a row's or an object's members. For one thread.
class Survey {
 public:
  enum class Spelling : uint8_t { cell, json_string, json_word, folder };

  /// An object with more keys than this is more likely a map than a `ROW`.
  static constexpr size_t most_fields = 200;
  static constexpr size_t most_columns = 100'000;

  /// `rules` must outlive it.
  explicit Survey(const TextRules& rules, std::string name = {}) : rules_(rules), name_(std::move(name)) {}

  void add(std::string_view text, Spelling spelling);
  /// Notes that the column's values are text, whatever they look like.
  void add_text() { give_up(); }
  void add_array() { is_array_ = true; }
  void add_object() { is_object_ = true; }
  /// Notes a line of CSV such as `"",""`, which is a row only if all columns are text.
  void add_empty_quotes() { has_empty_quotes_ = true; }
  bool has_empty_quotes() const { return has_empty_quotes_; }

  /// Returns the survey that all elements of this column's arrays share.
  Survey& element();
  /// Returns the survey of one key of this column's objects. The keys beyond `most_fields` share one survey.
  Survey& field(std::string_view name);
  /// Returns the survey of a member, and adds it if it is new. Returns null for a new one once there are `most`.
  Survey* member(std::string_view name, size_t most = most_columns);
  /// Null if there is no such member.
  Survey* find(std::string_view name) const;
  const std::vector<std::unique_ptr<Survey>>& members() const { return members_; }
  bool has_too_many_members() const { return has_too_many_members_; }

  /// Adds what another survey has seen. Its values come after those of this one in the input.
  void merge(const Survey& later);

  const std::string& name() const { return name_; }
  /// Returns the decimal mark that the values prove, if they are all numbers.
  DecimalMark evidence() const;
  /// Returns a value such as `1.234` that could be misread. It is empty if other numbers prove a decimal point.
  std::string doubtful_number() const;
  bool has_commas() const { return !with_comma_.empty(); }
  bool has_amounts() const { return !currency_.empty(); }
  /// Whether what other columns show of the file's decimal mark could change its type or its values.
  bool depends_on_mark() const;

  /// `mark` is how the file writes fractions. `notices` gets what would give it a better type than `STRING`.
  SqlType type(DecimalMark mark, std::vector<std::string>& notices) const;

  /// Whether values that a fast path reads as `found`, the type inferred so far, can no longer change the survey.
  bool is_settled_as(const SqlType& found) const;

  /// The ways in which a column of the type `found` might be meant as a time.
  std::vector<InferredInput::Offer> offers(const SqlType& found) const;

 private:
  /// All the values as numbers, under one convention.
  struct Numbers {
    bool fit = true;
    bool has_fraction = false;
    bool has_exponent = false;
    bool is_beyond_bigint = false;
    bool is_beyond_double = false;
    size_t whole_digits = 0;
    size_t fewest_digits = SIZE_MAX;
    size_t scale = 0;

    /// Returns false, and changes nothing, unless it is spelt as in SQL, with no leading zero.
    bool add(std::string_view text);
    void merge(const Numbers& other);
    SqlType type() const;
  };

  /// A value that has ruled out a type, or has been the first amount. Only such a one can be a misfit after a merge.
  struct Witness {
    std::string text;
    Spelling spelling;
    uint64_t values_before;
  };

  /// Three values are the fewest among which one can be the odd one.
  static constexpr size_t most_first_values = 3;

  void give_up();
  void keep_early_value(std::string_view text, Spelling spelling);
  void narrow_types(std::string_view text, Spelling spelling);
  std::optional<std::string> early_misfit(DecimalMark mark) const;
  void add_value(std::string_view text, Spelling spelling);
  void find_misfit(const Survey& later);
  bool is_open() const { return fits_boolean_ || fits_time_ || by_point_.fit || by_comma_.fit; }
  bool add_number(std::string_view text, Spelling spelling);
  bool add_amount(const Amount& amount);
  bool add_time(std::string_view text);
  bool is_like_last_time(std::string_view text) const;
  SqlType scalar_type(DecimalMark mark, std::vector<std::string>& notices) const;
  SqlType nested_type(DecimalMark mark, std::vector<std::string>& notices) const;
  Survey& part(std::unique_ptr<Survey>& slot);

  const TextRules& rules_;
  std::string name_;

  bool has_values_ = false;
  bool fits_boolean_ = true;
  bool fits_time_ = true;
  Numbers by_point_;
  Numbers by_comma_;
  DecimalMark evidence_ = DecimalMark::unknown;
  bool has_spaced_digits_ = false;
  bool has_nan_ = false;
  bool has_time_of_day_ = false;
  bool has_microseconds_ = false;
  std::string last_time_;

  /// The first value of each kind, for notices.
  std::string with_comma_;
  std::string unclear_date_;
  std::string null_word_;
  std::string_view currency_;
  std::string ambiguous_number_;
  std::string ambiguous_with_point_;
  /// The first value that left no type but `STRING`, and how many values came before it.
  std::string misfit_;
  uint64_t fitting_values_ = 0;
  std::vector<Witness> witnesses_;
  /// The first values that are not NULL, which are kept even after one of them has ruled out all types.
  std::vector<std::pair<std::string, Spelling>> first_values_;

  bool has_empty_quotes_ = false;
  bool has_json_word_ = false;
  bool is_array_ = false;
  std::unique_ptr<Survey> element_;
  std::unique_ptr<Survey> other_fields_;
  bool is_object_ = false;
  bool has_too_many_members_ = false;
  std::vector<std::unique_ptr<Survey>> members_;
  std::map<std::string, Survey*, std::less<>> by_name_;
};

}  // namespace weir
