#include <fmt/core.h>

#include <charconv>

#include "executor/expression/characters.h"
#include "executor/expression/simple_function.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t none = Text::npos;

/// Takes off what follows `mark`, and gives that.
Checked<Text> take_after(Text& text, char mark) {
  const size_t at = text.find(mark);
  if (at == none) return no_value;
  return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

Checked<Text> parameter(Text query, Text key) {
  for (size_t end = 0; end != none; query.remove_prefix(end + 1)) {
    end = query.find('&');
    Text name = query.substr(0, end);
    if (const Checked<Text> value = take_after(name, '='); name == key) return value;
  }
  return no_value;
}

/// Unlike a strict parser, it takes the spaces and brackets that URLs in logs have.
Checked<Text> parse_url(Scratch& /*scratch*/, Text url, Text part, Text key) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == none || url.find_first_of("/?#") < scheme_end) return no_value;
  if (same_name(part, "PROTOCOL")) return url.substr(0, scheme_end);
  url.remove_prefix(scheme_end + 3);
  if (const Checked<Text> fragment = take_after(url, '#'); same_name(part, "REF")) return fragment;
  const Text authority = url.substr(0, url.find_first_of("/?"));
  url.remove_prefix(authority.size());
  if (same_name(part, "FILE")) return url;
  const Checked<Text> query = take_after(url, '?');
  if (same_name(part, "QUERY")) return key.empty() ? query : parameter(query.value, key);
  if (!key.empty()) return no_value;
  if (same_name(part, "PATH")) return url;
  if (same_name(part, "AUTHORITY")) return authority;
  const size_t at = authority.rfind('@');
  if (same_name(part, "USERINFO")) return at == none ? no_value : Checked{authority.substr(0, at)};
  const Text host = authority.substr(at + 1);
  return same_name(part, "HOST") ? Checked{host.substr(0, host.find(':', host.starts_with('[') ? host.find(']') : 0))}
                                 : no_value;
}

void check_part(Expr& call) {
  static const std::vector<std::string> parts{"HOST",     "PATH",      "QUERY", "REF",
                                              "PROTOCOL", "AUTHORITY", "FILE",  "USERINFO"};
  const std::string* part = constant_text(call, 1);
  if (part != nullptr && std::ranges::count(parts, upper_case(*part)) == 0)
    throw UserError(ErrorCode::invalid, "a URL has no part " + shown(*part), call.arguments[1].span,
                    suggestion(*part, parts));
}

Checked<Text> encode(Scratch& scratch, Text text) {
  scratch.text.clear();
  for (const char c : text) {
    const bool is_plain = is_digit(c) || is_letter(c) || Text("-_.*").find(c) != none;
    scratch.text += is_plain ? std::string(1, c) : c == ' ' ? "+" : fmt::format("%{:02X}", static_cast<uint8_t>(c));
    if (scratch.text.size() > most_text_bytes) return ValueError::overflow;
  }
  return Text(scratch.text);
}

Checked<Text> decode(Scratch& scratch, Text text) {
  scratch.text.clear();
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i] == '+' ? ' ' : text[i]);
    if (byte == '%') {
      const Text digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.begin() + 2) return no_value;
      i += 2;
    }
    scratch.text += static_cast<char>(byte);
  }
  return is_valid_utf8(scratch.text) ? Checked<Text>(scratch.text) : no_value;
}

}  // namespace

std::vector<Function> url_functions() {
  Function parse = simple(
      "PARSE_URL(url, part [, key]): its HOST, PATH, QUERY, REF, PROTOCOL, AUTHORITY, FILE or USERINFO; or one key of "
      "its QUERY",
      parse_url, {std::string()});
  parse.signature.check = check_part;
  return {parse, simple("URL_ENCODE(text): as a form sends it", encode),
          simple("URL_DECODE(text): the reverse of that, or NULL", decode)};
}

}  // namespace weir
