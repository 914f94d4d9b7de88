#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Strings as characters, which are Unicode's code points. All text must be valid UTF-8.
namespace weir {

/// How many bytes the first `count` characters take.
size_t bytes_of_characters(std::string_view text, uint64_t count);

/// Unlike the other functions here, this takes any bytes.
bool is_valid_utf8(std::string_view bytes);

/// Removes the first character from `text`, and returns it. `text` must not be empty.
char32_t take_character(std::string_view& text);
void append_character(std::string& out, char32_t character);

char32_t upper_character(char32_t character);
char32_t lower_character(char32_t character);
/// Replaces `out` with `text` in lower case, and returns a view of it.
std::string_view in_lower_case(std::string_view text, std::string& out);

}  // namespace weir
