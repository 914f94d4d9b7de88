// Functions that cut, search and rewrite strings. Positions count characters from 1.

#include <absl/strings/escaping.h>

#include "executor/expression/characters.h"
#include "executor/expression/simple_function.h"
#include "parser/value/text.h"

namespace weir {
namespace {

Text first(Text text, int64_t count) {
  return text.substr(0, bytes_of_characters(text, static_cast<uint64_t>(std::max<int64_t>(count, 0))));
}
Text after(Text text, int64_t count) { return text.substr(first(text, count).size()); }
int32_t length_of(Text text) { return static_cast<int32_t>(count_code_points(text)); }

Checked<Text> made(const Scratch& scratch) {
  return scratch.text.size() <= most_text_bytes ? Checked<Text>(scratch.text) : ValueError::overflow;
}

Checked<int32_t> length(Scratch& /*scratch*/, Text text) { return length_of(text); }
Checked<int32_t> byte_length(Scratch& /*scratch*/, Text text) { return static_cast<int32_t>(text.size()); }
Checked<Text> left(Scratch& /*scratch*/, Text text, int64_t count) { return first(text, count); }
Checked<Text> right(Scratch& /*scratch*/, Text text, int64_t count) {
  return after(text, length_of(text) - std::max<int64_t>(count, 0));
}
Checked<Text> lower(Scratch& scratch, Text text) { return in_lower_case(text, scratch.text); }
Checked<bool> starts_with(Scratch& /*scratch*/, Text text, Text part) { return text.starts_with(part); }
Checked<bool> ends_with(Scratch& /*scratch*/, Text text, Text part) { return text.ends_with(part); }
Checked<int32_t> ascii(Scratch& /*scratch*/, Text text) {
  return text.empty() ? 0 : static_cast<int32_t>(take_character(text));
}

Checked<Text> chr(Scratch& scratch, int64_t code) {
  scratch.text.clear();
  if (code >= 0) append_character(scratch.text, static_cast<char32_t>(code % 256));
  return made(scratch);
}

Checked<Text> upper(Scratch& scratch, Text text) {
  scratch.text.clear();
  while (!text.empty()) append_character(scratch.text, upper_character(take_character(text)));
  return made(scratch);
}

Checked<Text> initcap(Scratch& scratch, Text text) {
  scratch.text.clear();
  for (bool is_in_word = false; !text.empty();) {
    const bool is_number = is_digit(text[0]);
    const char32_t character = take_character(text);
    append_character(scratch.text, is_in_word ? lower_character(character) : upper_character(character));
    is_in_word = is_number || lower_character(character) != upper_character(character);
  }
  return made(scratch);
}

Checked<Text> substring(Scratch& /*scratch*/, Text text, int64_t from, int64_t count) {
  if (count < 0) return no_value;
  const int64_t skipped = from < 0 ? length_of(text) + from : std::max<int64_t>(from, 1) - 1;
  return skipped < 0 ? Text() : first(after(text, skipped), count);
}

template <bool AtStart, bool AtEnd>
Checked<Text> trim(Scratch& /*scratch*/, Text text, Text characters) {
  while (AtStart && !text.empty() && characters.find(first(text, 1)) != Text::npos) text = after(text, 1);
  while (AtEnd && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && is_utf8_continuation(text[last])) --last;
    if (characters.find(text.substr(last)) == Text::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

Checked<int32_t> position(Scratch& /*scratch*/, Text part, Text text, int64_t from) {
  const size_t found = text.find(part, first(text, std::max<int64_t>(from, 1) - 1).size());
  return found == Text::npos ? 0 : length_of(text.substr(0, found)) + 1;
}

Checked<int32_t> instr(Scratch& scratch, Text text, Text part) { return position(scratch, part, text, 1); }

Checked<Text> replace(Scratch& scratch, Text text, Text part, Text replacement) {
  scratch.text.clear();
  for (size_t at = text.find(part); !part.empty() && at != Text::npos && scratch.text.size() <= most_text_bytes;
       at = text.find(part)) {
    scratch.text.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + part.size());
  }
  scratch.text += text;
  return made(scratch);
}

Checked<Text> overlay(Scratch& scratch, Text text, Text replacement, int64_t from, int64_t count) {
  if (from < 1 || from > length_of(text)) return text;
  scratch.text.assign(first(text, from - 1))
      .append(replacement)
      .append(after(after(text, from - 1), count < 0 ? length_of(replacement) : count));
  return made(scratch);
}

Checked<Text> translate(Scratch& scratch, Text text, Text from, Text to) {
  scratch.text.clear();
  for (; !text.empty(); text = after(text, 1)) {
    const size_t found = from.find(first(text, 1));
    scratch.text += found == Text::npos ? first(text, 1) : first(after(to, length_of(from.substr(0, found))), 1);
  }
  return made(scratch);
}

Checked<Text> repeat(Scratch& scratch, Text text, int64_t times) {
  if (text.empty() || times <= 0) return Text();
  if (static_cast<uint64_t>(times) > most_text_bytes / text.size()) return ValueError::overflow;
  scratch.text.clear();
  for (int64_t i = 0; i < times; ++i) scratch.text += text;
  return made(scratch);
}

Checked<Text> reverse(Scratch& scratch, Text text) {
  scratch.text.resize(text.size());
  for (; !text.empty(); text = after(text, 1)) std::ranges::copy(first(text, 1), &scratch.text[after(text, 1).size()]);
  return made(scratch);
}

template <bool AtStart>
Checked<Text> pad(Scratch& scratch, Text text, int64_t width, Text padding) {
  if (width < 0 || padding.empty()) return no_value;
  if (static_cast<uint64_t>(width) > most_text_bytes) return ValueError::overflow;
  text = first(text, width);
  scratch.text = AtStart ? Text() : text;
  for (int64_t missing = width - length_of(text), step = length_of(padding); missing > 0; missing -= step)
    scratch.text += first(padding, missing);
  scratch.text += AtStart ? text : Text();
  return made(scratch);
}

Checked<Text> split_index(Scratch& /*scratch*/, Text text, Text separator, int64_t index) {
  if (index < 0 || text.empty() || separator.empty()) return no_value;
  for (; index > 0; --index) {
    const size_t at = text.find(separator);
    if (at == Text::npos) return no_value;
    text.remove_prefix(at + separator.size());
  }
  return text.substr(0, text.find(separator));
}

Checked<Text> split_part(Scratch& scratch, Text text, Text separator, int64_t number) {
  if (number == 0) return no_value;
  if (separator.empty()) return number == 1 || number == -1 ? text : Text();
  if (number < 0) {
    number += 2;
    for (size_t at = text.find(separator); at != Text::npos; at = text.find(separator, at + separator.size())) ++number;
  }
  if (number < 1) return Text();
  return split_index(scratch, text, separator, number - 1).value;
}

Checked<Text> to_base64(Scratch& scratch, Text text) {
  absl::Base64Escape({text.data(), text.size()}, &scratch.text);
  return made(scratch);
}

Checked<Text> from_base64(Scratch& scratch, Text text) {
  return absl::Base64Unescape({text.data(), text.size()}, &scratch.text) && is_valid_utf8(scratch.text)
             ? made(scratch)
             : ValueError::failed_cast;
}

}  // namespace

Checked<bool> has_only_digits(Scratch& /*scratch*/, Text text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

Checked<bool> has_only_letters(Scratch& /*scratch*/, Text text) {
  bool is_letter = false;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    is_letter = lower_character(character) != upper_character(character);
    if (!is_letter) break;
  }
  return is_letter;
}

Checked<bool> is_number(Scratch& /*scratch*/, Text text) { return parse_double(trimmed(text)).has_value(); }

std::vector<Function> text_functions() {
  const Value space = std::string(" ");
  const Function char_length = simple("CHAR_LENGTH(text): how many characters it has", length);
  const Function part = simple(
      "SUBSTRING(text, from [, count]): a part; a negative start counts from the end. Also SUBSTRING(text FROM a FOR "
      "b)",
      substring, {INT64_MAX});
  const Function trimmed = simple(
      "TRIM(text [, characters]): without spaces, or those characters, at either end. Also TRIM(LEADING 'x' FROM text)",
      trim<true, true>, {space});
  const Function place =
      simple("POSITION(part, text [, from]): where the part first starts, or 0. Also POSITION(part IN text)", position,
             {int64_t{1}});
  return {
      char_length,
      simple("IS_DIGIT(text): whether it has digits, and nothing else", has_only_digits),
      simple("IS_ALPHA(text): whether it has letters that have a capital, and nothing else", has_only_letters),
      simple("IS_DECIMAL(text): whether it spells a number", is_number),
      also_called("CHARACTER_LENGTH", char_length),
      also_called("LENGTH", char_length),
      newer(simple("OCTET_LENGTH(text): how many bytes it has in UTF-8", byte_length)),
      newer(simple("STRLEN(text): the same as OCTET_LENGTH", byte_length)),
      newer(simple("STRPOS(text, part): the same as INSTR", instr)),
      newer(simple("STARTS_WITH(text, part): the same as STARTSWITH", starts_with)),
      newer(simple("ENDS_WITH(text, part): the same as ENDSWITH", ends_with)),
      part,
      also_called("SUBSTR", part),
      trimmed,
      also_called("BTRIM", trimmed),
      place,
      also_called("LOCATE", place),
      simple("LTRIM(text [, characters]): without spaces, or those characters, at its start", trim<true, false>,
             {space}),
      simple("RTRIM(text [, characters]): without spaces, or those characters, at its end", trim<false, true>, {space}),
      simple("UPPER(text): in capitals", upper),
      simple("LOWER(text): in small letters", lower),
      simple("INITCAP(text): each word with one capital", initcap),
      simple("LEFT(text, count): its first characters", left),
      simple("RIGHT(text, count): its last characters", right),
      simple("INSTR(text, part): where the part first starts, or 0", instr),
      simple("STARTSWITH(text, part): whether it starts so", starts_with),
      simple("ENDSWITH(text, part): whether it ends so", ends_with),
      simple("REPLACE(text, part, replacement): with every such part replaced", replace),
      simple("OVERLAY(text PLACING other FROM start [FOR count]): with those characters replaced", overlay,
             {int64_t{-1}}),
      simple("TRANSLATE(text, from, to): with each character of from replaced by that of to, or else dropped",
             translate),
      simple("REPEAT(text, times): so many times over", repeat),
      simple("REVERSE(text): backwards", reverse),
      simple("LPAD(text, width [, padding]): cut, or padded at its start, to that width", pad<true>, {space}),
      simple("RPAD(text, width [, padding]): cut, or padded at its end, to that width", pad<false>, {space}),
      simple("SPLIT_INDEX(text, separator, index): that piece, counted from 0, or NULL", split_index),
      simple("SPLIT_PART(text, separator, number): that piece, counted from 1 or back from -1, or the empty string",
             split_part),
      simple("ASCII(text): the code of its first character", ascii),
      simple("CHR(code): the character of that code, modulo 256", chr),
      simple("TO_BASE64(text): encoded in Base64", to_base64),
      simple("FROM_BASE64(text): decoded from Base64", from_base64),
  };
}

}  // namespace weir
