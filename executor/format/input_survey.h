#pragma once

#include <set>

#include "executor/format/survey.h"

namespace weir {

/// What has been seen of some files of text, and the columns that follow from it.
struct InputSurvey {
  /// `input_name` is for errors.
  InputSurvey(TextRules text_rules, bool looks_at_all_columns, std::string input_name)
      : rules(std::move(text_rules)), sees_all(looks_at_all_columns), what(std::move(input_name)) {}
  InputSurvey(const InputSurvey&) = delete;
  InputSurvey& operator=(const InputSurvey&) = delete;

  /// Whether a column that was not looked at could tell which lines are rows, or how to read the numbers of one that
  /// was.
  bool needs_other_columns() const;
  /// Throws a UserError if there are no columns or too many.
  InferredInput conclude() const;

  const TextRules rules;
  const bool sees_all;
  const std::string what;
  Survey columns{rules};
  std::set<FormatKind> formats;
  std::set<char> delimiters;
  /// Holds true if some file of CSV has a header, and false if some file has none.
  std::set<bool> headers;
  std::vector<std::string> notices;
};

}  // namespace weir
