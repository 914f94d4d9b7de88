#pragma once

#include "executor/format/format.h"
#include "executor/platform/task_runner.h"
#include "parser/user_error.h"

namespace weir {

/// Decodes one input, block by block, on all cores: cuts a block at likely row ends, decodes the pieces side by side,
/// and decodes again whatever followed a cut that proves wrong.
class TextDecoder {
 public:
  /// `schema` must outlive it. `source` names the input in errors, and may be empty.
  TextDecoder(const InputSchema& schema, TextOptions options, std::string source);

  /// Takes the whole rows off the front of `text`, which needs `text_padding`. The rest must start the next block.
  /// The rows' origins refer into `text`. Throws a UserError if the input cannot be read on.
  DecodedRows decode(std::string_view& text, bool last, TaskRunner& runner);

  /// Rows that decode alone, with these options, as they do in their input.
  struct Part {
    std::string text;
    TextOptions options;
  };
  /// Takes whole rows as `decode` does, but returns their text, for sending them to a server. The schema must skip bad
  /// rows, which stay in the text. The text is empty if there is no whole row.
  Part take_part(std::string_view& text, bool last, TaskRunner& runner);
  /// Has a new decoder go on after `lines` lines of an input that begins with `start`.
  void skip_ahead(std::string_view start, size_t lines);

  /// How many lines it has taken.
  size_t lines() const { return lines_; }

 private:
  void judge_keys(DecodedRows& rows, bool last);
  template <class Work>
  auto locating_faults(const std::string_view& text, Work work);
  bool begin(std::string_view& text, bool last);
  DecodedRows decode_pieces(std::string_view& text, bool last, TaskRunner& runner);

  const InputSchema& schema_;
  TextOptions options_;
  std::string source_;
  std::unique_ptr<Format> format_;
  size_t lines_;
  std::atomic<size_t> spent_ = 0;

  /// Until a key of JSON names a column, the rows wait here, in case none does.
  bool doubts_keys_;
  std::vector<DecodedBatch> doubted_;
  size_t doubted_rows_ = 0;
  std::optional<std::string> strange_key_;
};

void take_byte_order_mark(std::string_view& text);

/// Returns `given`, or else the format that the first character shows. Throws `BrokenText` for a well-known kind of
/// file that is not text.
FormatKind format_of(std::string_view start, FormatKind given);

/// Returns an error that reads like `'file', line 3, column 8: message`.
UserError bad_row_error(const BadRow& bad, const std::string& source);

}  // namespace weir
