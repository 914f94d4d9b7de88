#pragma once

#include "executor/expression/characters.h"
#include "executor/format/row_builder.h"

namespace weir {

/// Text given to a decoder must be followed by this many readable bytes, whatever they hold.
inline constexpr size_t text_padding = 64;

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A fault that no row can be skipped past.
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

  /// Reads what stands before the rows. Nothing means that it needs more text, and will be called again.
  virtual std::optional<Progress> begin(std::string_view text, bool last) = 0;

  /// The ends of pieces of about `piece_bytes`. A cut may be wrong if `decode` then stops short of it.
  virtual std::vector<size_t> cut(std::string_view text, bool last, size_t piece_bytes) = 0;

  /// Decodes the whole rows of a piece, counting lines from 1. Threads call it at once.
  virtual Progress decode(std::string_view piece, bool last, RowBuilder& rows) const = 0;

  /// Takes what a decoded piece has assumed as given for all later ones. Returns false, and takes nothing, if an
  /// earlier piece has shown otherwise. The piece must then be decoded again.
  virtual bool adopt(const DecodedRows& /*piece*/) { return true; }

  struct Standalone {
    std::string text;
    /// Before the first of the rows.
    size_t added_lines = 0;
  };
  /// An input of its own with these whole rows, which keep their lines.
  virtual Standalone standing_alone(std::string_view rows) const = 0;

  /// After `begin`: the next text is from somewhere later in the input, where a row has ended.
  virtual void skip_ahead() {}
  /// After `begin`: the one that all columns have, if they agree.
  virtual DecimalMark decimal_mark() const { return DecimalMark::unknown; }
};

/// What is known of one input, beyond the rules of its stream, which it outranks.
struct TextOptions {
  FormatKind format = FormatKind::detect;
  char delimiter = 0;
  /// The number that its first line has in errors, for a text that is part of a longer one.
  size_t first_line = 1;
  DecimalMark decimal_mark = DecimalMark::unknown;
  /// Whether all its rows are held at once, so that their memory is limited.
  bool is_request = false;
};

/// Each keeps `schema`.
std::unique_ptr<Format> make_json_format(const InputSchema& schema, const TextOptions& options);
std::unique_ptr<Format> make_csv_format(const InputSchema& schema, const TextOptions& options);
std::unique_ptr<Format> make_raw_format();

std::vector<size_t> cut_at_lines(std::string_view text, size_t piece_bytes);

inline size_t count_lines(std::string_view text) { return static_cast<size_t>(std::ranges::count(text, '\n')); }

}  // namespace weir
