#pragma once

#include "executor/format/format.h"
#include "executor/platform/task_runner.h"
#include "parser/user_error.h"

namespace weir {

struct TextOptions {
  enum class Format : uint8_t { detect, json, csv };

  Format format = Format::detect;
  char delimiter = 0;
  /// The number that its first line has in errors, for a text that is part of a longer one.
  size_t first_line = 1;
};

/// Decodes one input, block by block, on all cores: cuts a block at likely row ends, decodes the pieces side by side,
/// and decodes again whatever followed a cut that proves wrong.
class TextDecoder {
 public:
  /// `schema` must outlive it. `source` names the input in errors, and may be empty.
  TextDecoder(const InputSchema& schema, TextOptions options, std::string source)
      : schema_(schema), options_(options), source_(std::move(source)), lines_(options.first_line - 1) {}

  /// Takes the whole rows off the front of `text`, which needs `text_padding`. The rest must start the next block.
  /// The rows' origins refer into `text`. Throws a UserError if the input cannot be read on.
  DecodedRows decode(std::string_view& text, bool last, TaskRunner& runner);

  /// Rows that decode alone, with these options, as they do in their input.
  struct Part {
    std::string text;
    TextOptions options;
  };
  /// As `decode`, for sending the rows on. The schema must skip bad rows, which are then among them. The text is empty
  /// if there are none.
  Part take_part(std::string_view& text, bool last, TaskRunner& runner);
  /// How many lines it has taken.
  size_t lines() const { return lines_; }

 private:
  template <class Work>
  auto locating_faults(const std::string_view& text, Work work);
  bool begin(std::string_view& text, bool last);
  DecodedRows decode_pieces(std::string_view& text, bool last, TaskRunner& runner);

  const InputSchema& schema_;
  TextOptions options_;
  std::string source_;
  std::unique_ptr<Format> format_;
  size_t lines_;
};

/// `'file', line 3, column 8: message`
UserError bad_row_error(const BadRow& bad, const std::string& source);

}  // namespace weir
