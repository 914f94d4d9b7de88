#pragma once

#include "executor/session/guessed_file.h"

namespace weir {

/// The streams that stand for the files which a statement names. See planner/catalog/file_streams.h.
struct NamedFiles {
  /// For a statement that leaves nothing behind: ones that no other statement can see.
  static NamedFiles for_reading(Backend& backend, const ast::FileUse& use, const Settings& settings,
                                const Cancellation& cancellation);

  /// The same for a `SELECT`, whose files' types are guessed. It calls `run` again whenever a guess proves wrong, so
  /// `run` must give nothing while `has_guesses()`.
  static void with_guesses(Backend& backend, const ast::FileUse& use, const Settings& settings,
                           const Cancellation& cancellation, const std::function<void(NamedFiles)>& run);

  bool has_guesses() const { return !std::ranges::all_of(guesses, &GuessedFile::is_certain); }
  /// Afterwards there are none. It throws if one was wrong.
  void confirm_guesses() const;

  std::vector<StreamPtr> streams;
  std::vector<std::string> notices;
  std::span<GuessedFile> guesses{};
};

}  // namespace weir
