#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weir::client {

/// Reads lines from the terminal with libedit: editing, history and completion.
class LineEditor {
 public:
  /// Gives what the word that ends the line so far could become.
  using Completer = std::function<std::vector<std::string>(std::string_view line, std::string_view word)>;

  struct Input {
    enum class Kind : uint8_t { line, interrupted, ended };

    Kind kind = Kind::line;
    /// With its line end.
    std::string text{};
  };

  /// With an empty path, the history is not kept.
  LineEditor(std::filesystem::path history_file, Completer complete);
  ~LineEditor();

  /// An `Interrupt` must exist.
  Input read(const std::string& prompt);
  void remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::client
