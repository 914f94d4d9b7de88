#include <fmt/core.h>
#include <re2/re2.h>

#include <utility>

#include "executor/expression/characters.h"
#include "executor/expression/simple_function.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// For `SIMILAR TO`, which matches the whole text, and has LIKE's `%` and `_`. As in Flink, a dot is any character too.
std::string similar_as_regex(Text pattern, Text escape) {
  std::string regex = "(?s)^(?:";
  for (bool is_in_set = false; !pattern.empty(); pattern.remove_prefix(1)) {
    const bool is_escaped = !escape.empty() && pattern.size() > escape.size() && pattern.starts_with(escape);
    if (is_escaped) pattern.remove_prefix(escape.size());
    const char sign = pattern[0];
    if (is_escaped || sign == '\\' || (!is_in_set && (sign == '^' || sign == '$'))) {
      regex += RE2::QuoteMeta({&sign, 1});
    } else {
      regex += is_in_set ? std::string{sign} : sign == '%' ? ".*" : sign == '_' ? "." : std::string{sign};
      is_in_set = sign == '[' || (is_in_set && sign != ']');
    }
  }
  return regex + ")$";
}

/// The pattern of one call, which is its second argument. Copies share one that is constant.
class Matcher {
 public:
  explicit Matcher(const Expr& call) : is_constant_(constant_text(call, 1) != nullptr) {
    if (is_constant_) pattern_ = std::make_shared<const RE2>(*constant_text(call, 1), RE2::Quiet);
  }

  const RE2& pattern() const { return *pattern_; }

  /// Returns whether it is valid.
  bool use(Text pattern) {
    if (!is_constant_ && (!pattern_ || pattern_->pattern() != pattern))
      pattern_ = std::make_shared<const RE2>(pattern, RE2::Quiet);
    return pattern_->ok();
  }

  /// Finds the groups up to `last_group` too.
  bool find(Text text, size_t from, int last_group = 0) {
    groups_.resize(static_cast<size_t>(last_group) + 1);
    return from <= text.size() && pattern_->Match(text.data() == nullptr ? "" : text, from, text.size(),
                                                  RE2::UNANCHORED, groups_.data(), last_group + 1);
  }

  /// Null for one that took no part.
  Text group(size_t number) const { return {groups_[number].data(), groups_[number].size()}; }
  size_t start_in(Text text) const { return text.empty() ? 0 : static_cast<size_t>(groups_[0].data() - text.data()); }

  /// Where to look for the next match.
  size_t next_in(Text text) const {
    const size_t end = start_in(text) + groups_[0].size();
    return !groups_[0].empty() ? end : end + std::max<size_t>(1, bytes_of_characters(text.substr(end), 1));
  }

  std::string buffer;

 private:
  bool is_constant_;
  std::shared_ptr<const RE2> pattern_;
  std::vector<re2::StringPiece> groups_;
};

Checked<Text> regexp_extract(Matcher& matcher, Text text, int64_t group) {
  if (group < 0 || group > matcher.pattern().NumberOfCapturingGroups() ||
      !matcher.find(text, 0, static_cast<int>(group)))
    return no_value;
  const Text found = matcher.group(static_cast<size_t>(group));
  return found.data() != nullptr ? Checked{found} : no_value;
}

Checked<Text> first_match(Matcher& matcher, Text text) { return regexp_extract(matcher, text, 0); }
Checked<bool> matches(Matcher& matcher, Text text) { return matcher.find(text, 0); }

Checked<int32_t> regexp_position(Matcher& matcher, Text text) {
  return matcher.find(text, 0) ? static_cast<int32_t>(count_code_points(text.substr(0, matcher.start_in(text)))) + 1
                               : 0;
}

Checked<int32_t> count(Matcher& matcher, Text text) {
  int32_t found = 0;
  for (size_t from = 0; matcher.find(text, from); from = matcher.next_in(text)) ++found;
  return found;
}

/// Appends `replacement` with the groups of the last match in it. It never has a group that `find` was not asked for.
void append_replacement(Matcher& matcher, Text replacement, int groups) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const char sign = replacement[i];
    const char next = i + 1 < replacement.size() ? replacement[i + 1] : '\0';
    if ((sign == '\\' || sign == '$') && is_digit(next) && next - '0' <= groups) {
      matcher.buffer += matcher.group(static_cast<size_t>(replacement[++i] - '0'));
    } else {
      matcher.buffer += sign == '\\' && (next == '\\' || next == '$') ? replacement[++i] : sign;
    }
  }
}

Checked<Text> regexp_replace(Matcher& matcher, Text text, Text replacement, Text flags) {
  const int groups =
      replacement.find_first_of("\\$") == Text::npos ? 0 : std::min(matcher.pattern().NumberOfCapturingGroups(), 9);
  std::string& out = matcher.buffer;
  out.clear();
  size_t done = 0;
  for (size_t from = 0; matcher.find(text, from, groups); from = matcher.next_in(text)) {
    out.append(text.substr(done, matcher.start_in(text) - done));
    append_replacement(matcher, replacement, groups);
    done = matcher.start_in(text) + matcher.group(0).size();
    if (out.size() > most_text_bytes) return ValueError::overflow;
    if (flags.find('g') == Text::npos) break;
  }
  return Text(out.append(text.substr(done)));
}

void check(Expr& call) {
  if (constant_text(call, 1) == nullptr) return;
  const Matcher matcher(call);
  if (!matcher.pattern().ok())
    throw UserError(ErrorCode::invalid, "the regular expression is not valid: " + printable(matcher.pattern().error()),
                    call.arguments[1].span);
  const auto* group = call.arguments.size() > 2 ? std::get_if<int64_t>(&call.arguments[2].value) : nullptr;
  const int groups = matcher.pattern().NumberOfCapturingGroups();
  if (group != nullptr && (*group < 0 || *group > groups)) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("the regular expression has {}", counted(static_cast<uint64_t>(groups), "group")),
                    call.arguments[2].span);
  }
}

template <class Out, class... More>
Function matching(std::string about, Checked<Out> (*function)(Matcher&, Text, More...),
                  std::vector<Value> defaults = {}) {
  const std::vector parameters{TypeKind::string, TypeKind::string, kind_of<More>...};
  Signature signature = fixed_signature(std::move(about), parameters, kind_of<Out>, defaults.size());
  signature.check = check;
  return {std::move(signature),
          [function, parameters, defaults = std::move(defaults)](const Expr& call, Arguments arguments) {
            add_defaults(arguments, parameters, defaults);
            return map_rows<StoredAs<Out>, Text, Text, More...>(
                call, std::move(arguments),
                [function, matcher = Matcher(call)](Text text, Text pattern, More... more) mutable {
                  return to_stored(matcher.use(pattern) ? function(matcher, text, more...) : Checked<Out>(no_value));
                });
          }};
}

void ignore_case(Expr& call) {
  Expr& pattern = call.arguments[1];
  if (auto* constant = std::get_if<std::string>(&pattern.value)) {
    constant->insert(0, "(?i)");
  } else {
    pattern = Expr::call("||", {Expr::constant("(?i)", pattern.type), pattern}, pattern.type);
  }
}

/// `~`, or with a star `~*`, which ignores letter case.
Function match_operator(const std::string& name, Function regexp) {
  regexp.signature.about.clear();
  regexp.signature.check = [function = std::exchange(regexp.signature.name, name)](Expr& call) {
    check(call);
    if (std::exchange(call.function, function).ends_with('*')) ignore_case(call);
  };
  return regexp;
}

Function replacing() {
  Function function = matching(
      R"(REGEXP_REPLACE(text, pattern, replacement [, flags]): with every match replaced, where \1 or $1 is a group, \\ a backslash and \$ a dollar sign. With flags, only 'g' replaces more than the first, and 'i' ignores letter case)",
      regexp_replace, {std::string("g")});
  function.signature.check = [](Expr& call) {
    check(call);
    if (call.arguments.size() < 4) return;
    const std::string* flags = constant_text(call, 3);
    if (flags == nullptr || flags->find_first_not_of("gi") != std::string::npos)
      throw unsupported("a flag that is not the constant g or i", call.arguments[3].span);
    if (flags->find('i') != std::string::npos) ignore_case(call);
  };
  return function;
}

Function similar_to(const Function& regexp) {
  Signature signature =
      fixed_signature("SIMILAR TO(text, pattern, escape): ", {TypeKind::string, TypeKind::string, TypeKind::string},
                      TypeKind::boolean, 1);
  signature.about.clear();
  signature.check = [name = regexp.signature.name](Expr& call) {
    const std::string* pattern = constant_text(call, 1);
    const std::string* escape = constant_text(call, 2);
    if (pattern == nullptr || (call.arguments.size() > 2 && escape == nullptr))
      throw unsupported("SIMILAR TO with a pattern that is no constant", call.arguments[1].span);
    call.arguments[1].value = similar_as_regex(*pattern, escape != nullptr ? *escape : "");
    call.arguments.resize(2);
    call.function = name;
    check(call);
  };
  return {signature, regexp.make};
}

}  // namespace

std::vector<Function> regexp_functions() {
  const Function test =
      matching("REGEXP(text, pattern): whether any part matches. Patterns are in RE2's syntax", matches);
  return {
      test,
      also_called("REGEXP_LIKE", test),
      similar_to(test),
      matching("REGEXP_EXTRACT(text, pattern [, group]): the first match, or that group of it, or NULL", regexp_extract,
               {int64_t{0}}),
      matching("REGEXP_SUBSTR(text, pattern): the first match, or NULL", first_match),
      matching("REGEXP_INSTR(text, pattern): where the first match starts, or 0", regexp_position),
      matching("REGEXP_COUNT(text, pattern): how many matches there are", count),
      replacing(),
      match_operator("~", test),
      match_operator("~*", test),
  };
}

}  // namespace weir
