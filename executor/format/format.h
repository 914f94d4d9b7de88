#pragma once

#include "executor/expression/characters.h"
#include "executor/format/row_builder.h"

namespace weir {

/// Text given to a decoder must be followed by this many readable bytes, whatever they hold.
inline constexpr size_t text_padding = 64;

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A fault in the input that ends the reading, even where bad rows are skipped.
struct BrokenText {
  size_t offset = 0;
  std::string message;
};

/// How much of a text was used.
struct Progress {
  size_t bytes = 0;
  size_t lines = 0;
};

/// One input in one format. In each call, `last` says that no text follows. Calls may throw `BrokenText`.
class Format {
 public:
  virtual ~Format() = default;

  /// Reads what stands before the rows, such as a header. Returns nothing if it must be called again with more text.
  virtual std::optional<Progress> begin(std::string_view text, bool last) = 0;

  /// Returns the ends of pieces of about `piece_bytes`. A cut may fall inside a row, and `decode` then stops before it.
  virtual std::vector<size_t> cut(std::string_view text, bool last, size_t piece_bytes) = 0;

  /// Decodes the whole rows of a piece, counting lines from 1. Threads call it at once.
  virtual Progress decode(std::string_view piece, bool last, RowBuilder& rows) const = 0;

  /// Takes what a decoded piece has assumed as given for all later ones. Returns false, and takes nothing, if an
  /// earlier piece has shown otherwise. The piece must then be decoded again.
  virtual bool adopt(const DecodedRows& /*piece*/) { return true; }

  struct Standalone {
    std::string text;
    /// How many lines stand before the first of the rows.
    size_t added_lines = 0;
  };
  /// Wraps some whole rows in what they need to be read alone, such as the header. Their line breaks stay.
  virtual Standalone standing_alone(std::string_view rows) const = 0;

  /// Says that the next text comes from later in the input, where a row has ended. Call `begin` first.
  virtual void skip_ahead() {}
  /// Returns the decimal mark that the columns have had so far, or `unknown` if they differ. Call `begin` first.
  virtual DecimalMark decimal_mark() const { return DecimalMark::unknown; }
};

/// What is known of one input, such as a request's content type. These options outrank the rules of the stream.
struct TextOptions {
  FormatKind format = FormatKind::detect;
  char delimiter = 0;
  /// The number that its first line has in errors, for a text that is part of a longer one.
  size_t first_line = 1;
  DecimalMark decimal_mark = DecimalMark::unknown;
  /// Whether all its rows are held at once, so that their memory is limited.
  bool is_request = false;
};

/// `schema` must outlive the format.
std::unique_ptr<Format> make_json_format(const InputSchema& schema, const TextOptions& options);
std::unique_ptr<Format> make_csv_format(const InputSchema& schema, const TextOptions& options);
std::unique_ptr<Format> make_raw_format();

std::vector<size_t> cut_at_lines(std::string_view text, size_t piece_bytes);

inline size_t count_lines(std::string_view text) { return static_cast<size_t>(std::ranges::count(text, '\n')); }

}  // namespace weir
