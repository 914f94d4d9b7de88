#pragma once

#include "executor/format/input_survey.h"
#include "executor/session/backend.h"

namespace weir {

/// Infers a file's columns by reading all of it on the caller's thread. With `names`, it infers only those columns.
InferredInput infer_file(Backend& backend, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const Cancellation& cancellation);

/// The columns of a file that a `SELECT` names, guessed from its first rows so that the file is read only once.
///
/// While the query reads the file, each value that could change a type is surveyed. If the types still hold at the end
/// of the file, they are those of the whole file. Until then the query must give no rows.
class GuessedFile {
 public:
  /// Thrown when the guess proves wrong. `input()` is then right, and the statement must start again.
  struct WrongGuess : std::exception {};

  /// All arguments must outlive this object.
  GuessedFile(Backend& backend, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
              const Cancellation& cancellation);

  const InferredInput& input() const { return input_; }
  bool is_certain() const { return is_certain_; }

  /// Returns a source that gives the same rows as `source` and checks the guess as it reads. This object must outlive
  /// that source.
  std::shared_ptr<const FiniteSource> watch(std::shared_ptr<const FiniteSource> source);
  /// Reads the whole file to check the guess, unless the guess is already certain. Throws `WrongGuess` if it was wrong.
  void confirm();

 private:
  class Reader;
  class Watching;

  void check(const DecodedRows& rows);

  Backend& backend_;
  const ast::FileName& file_;
  const std::optional<std::set<std::string>>& names_;
  const Cancellation& cancellation_;
  /// Null if the first sample covered the whole file.
  std::unique_ptr<InputSurvey> survey_;
  InferredInput input_;
  /// The result of surveying the first sample. Unlike `input_`, it lacks the columns that come from folder names.
  InferredInput surveyed_;
  /// The files that the query has not yet read to their end.
  std::set<std::string> unread_;
  bool is_certain_ = false;
};

}  // namespace weir
