#pragma once

#include <string_view>

/// Cuts SQL into tokens without the grammar, so the text need not be valid.
namespace weir::syntax {

/// Returns the word that `text` starts with, or an empty view.
std::string_view leading_word(std::string_view text);

/// Returns the `$$` or `$tag$` that `text` starts with, or an empty view.
std::string_view dollar_quote(std::string_view text);

/// Takes a comment, a quoted name or string, a word, or else one byte. A comment or quote that is never closed takes
/// all of `text`, which must not be empty.
std::string_view take_token(std::string_view& text);

/// Whether a token is a space or a comment.
bool is_blank(std::string_view token);

}  // namespace weir::syntax
