#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace weir::client {

/// Reads lines from the terminal with libedit: editing, history and completion.
class LineEditor {
 public:
  /// Returns the completions of `word`, which is the last word of the `line` typed so far.
  using Completer = std::function<std::vector<std::string>(std::string_view line, std::string_view word)>;

  struct Input {
    enum class Kind : uint8_t { line, interrupted, ended };

    Kind kind = Kind::line;
    /// The line, including its line end.
    std::string text{};
  };

  /// With an empty path, the history is not kept.
  LineEditor(std::filesystem::path history_file, Completer complete);
  ~LineEditor();

  /// Reads one line. An `Interrupt` must exist during the call.
  Input read(const std::string& prompt);
  void remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::client
