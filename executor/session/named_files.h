#pragma once

#include "executor/session/guessed_file.h"

namespace weir {

/// The streams that stand for the files which a statement names. See planner/catalog/file_streams.h.
struct NamedFiles {
  /// Declares a private stream for each file, for a statement that defines nothing. No other statement can see them.
  static NamedFiles for_reading(Backend& backend, const ast::FileUse& use, const Settings& settings,
                                const Cancellation& cancellation);

  /// Like `for_reading`, but guesses the files' types from their first rows and passes the result to `run`. It calls
  /// `run` again whenever a guess proves wrong, so `run` must give no rows while `has_guesses()` is true.
  static void with_guesses(Backend& backend, const ast::FileUse& use, const Settings& settings,
                           const Cancellation& cancellation, const std::function<void(NamedFiles)>& run);

  bool has_guesses() const { return !std::ranges::all_of(guesses, &GuessedFile::is_certain); }
  /// Makes every guess certain. Throws `GuessedFile::WrongGuess` if one was wrong.
  void confirm_guesses() const;

  std::vector<StreamPtr> streams;
  std::vector<std::string> notices;
  std::span<GuessedFile> guesses{};
};

}  // namespace weir
