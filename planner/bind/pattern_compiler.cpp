#include "planner/bind/pattern_compiler.h"

#include <fmt/format.h>

#include <set>

#include "parser/user_error.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// The states that can come next, with the preferred one first.
using Choices = std::vector<uint32_t>;

bool can_be_empty(const ast::Pattern& pattern);

bool has_empty_body(const ast::Pattern& pattern) {
  if (pattern.variable) return false;
  return pattern.is_choice ? std::ranges::any_of(pattern.parts, can_be_empty)
                           : std::ranges::all_of(pattern.parts, can_be_empty);
}

bool can_be_empty(const ast::Pattern& pattern) { return pattern.least == 0 || has_empty_body(pattern); }

bool is_repeated(const ast::Pattern& pattern) { return pattern.least != 1 || pattern.most != 1U; }

std::string quantifier_text(const ast::Pattern& pattern) {
  if (!is_repeated(pattern)) return "";
  const std::string most = pattern.most ? std::to_string(*pattern.most) : "";
  const std::string text = !pattern.most && pattern.least <= 1 ? (pattern.least == 0 ? "*" : "+")
                           : pattern.most == 1U                ? "?"
                           : pattern.most == pattern.least     ? '{' + most + '}'
                                                               : fmt::format("{{{},{}}}", pattern.least, most);
  return pattern.is_reluctant && pattern.most != pattern.least ? text + '?' : text;
}

/// Builds the states from the pattern's end to its start, so that each knows those after it.
class PatternCompiler {
 public:
  explicit PatternCompiler(Match& match) : match_(match), states_(match.program.states) {}

  /// Names the variables in the order in which they are written, and returns the pattern's text.
  std::string read(const ast::Pattern& pattern, bool is_whole) {
    if (pattern.most != 1U && has_empty_body(pattern))
      throw UserError(ErrorCode::invalid, "this repeats a part of the pattern that can be empty", pattern.span);
    if (pattern.is_reluctant && pattern.most == 1U && pattern.least == 0) match_.beyond_flink = "the quantifier ??";
    if (pattern.variable) return add_variable(*pattern.variable) + quantifier_text(pattern);
    if (pattern.is_choice || !is_whole || is_repeated(pattern))
      match_.beyond_flink = "alternatives or brackets in a pattern";
    std::vector<std::string> parts;
    parts.reserve(pattern.parts.size());
    for (const ast::Pattern& part : pattern.parts) parts.push_back(read(part, false));
    const std::string text = joined(parts, pattern.is_choice ? " | " : " ");
    if (parts.size() == 1 && !pattern.parts[0].variable && !is_repeated(pattern.parts[0]))
      return text + quantifier_text(pattern);
    return is_whole && !is_repeated(pattern) ? text : '(' + text + ')' + quantifier_text(pattern);
  }

  /// Returns the states that `pattern` starts with, if `next` follow it.
  Choices compile(const ast::Pattern& pattern, Choices next) {
    size_t required = pattern.least;
    if (pattern.most) {
      const Choices after = next;
      for (size_t copy = required; copy < *pattern.most; ++copy)
        next = either(compile_once(pattern, next), after, pattern);
    } else {
      next = compile_loop(pattern, next);
      required -= std::min<size_t>(required, 1);
    }
    for (; required > 0; --required) next = compile_once(pattern, next);
    return next;
  }

 private:
  std::string add_variable(const ast::Name& name) {
    if (find_variable(match_, name.text)) {
      match_.beyond_flink = "a variable that stands twice in a pattern";
    } else if (match_.variables.size() == Match::most_variables) {
      throw UserError(ErrorCode::limit, fmt::format("a pattern can have at most {} variables", Match::most_variables),
                      name.span);
    } else {
      match_.variables.push_back({name.text});
    }
    return is_plain_name(name.text) ? name.text : quoted_with('`', name.text);
  }

  /// Nothing after the end of a match is ever tried.
  Choices without_repeats(const Choices& all, Span span) {
    constexpr size_t most_links = 100'000;
    links_ += all.size();
    if (links_ > most_links)
      throw UserError(ErrorCode::limit,
                      fmt::format("with its repeats spelt out, this pattern has over {} steps", most_links), span,
                      "leave out the upper bound, and test COUNT in DEFINE");
    Choices kept;
    std::set<uint32_t> seen;
    for (const uint32_t state : all) {
      if (!seen.contains(PatternState::accept) && seen.insert(state).second) kept.push_back(state);
    }
    return kept;
  }

  Choices either(Choices again, const Choices& after, const ast::Pattern& pattern) {
    again.insert(pattern.is_reluctant ? again.begin() : again.end(), after.begin(), after.end());
    return without_repeats(again, pattern.span);
  }

  Choices compile_once(const ast::Pattern& pattern, Choices next) {
    if (pattern.variable) {
      states_.push_back({find_variable(match_, pattern.variable->text).value(), without_repeats(next, pattern.span)});
      return {static_cast<uint32_t>(states_.size() - 1)};
    }
    if (!pattern.is_choice) {
      for (size_t part = pattern.parts.size(); part-- > 0;) next = compile(pattern.parts[part], std::move(next));
      return next;
    }
    Choices first;
    for (const ast::Pattern& part : pattern.parts) std::ranges::copy(compile(part, next), std::back_inserter(first));
    return without_repeats(first, pattern.span);
  }

  /// What follows the body includes its own start, so a stand-in holds that place until the body is built.
  Choices compile_loop(const ast::Pattern& pattern, const Choices& after) {
    const uint32_t stand_in = --last_stand_in_;
    const size_t begin = states_.size();
    Choices body = compile_once(pattern, {stand_in});
    Choices loop = either(body, after, pattern);
    for (PatternState& state : std::span(states_).subspan(begin)) {
      const auto place = std::ranges::find(state.next, stand_in);
      if (place == state.next.end()) continue;
      state.next.insert(state.next.erase(place), loop.begin(), loop.end());
      state.next = without_repeats(state.next, pattern.span);
    }
    return pattern.least == 0 ? std::move(loop) : std::move(body);
  }

  Match& match_;
  std::vector<PatternState>& states_;
  uint32_t last_stand_in_ = PatternState::accept;
  size_t links_ = 0;
};

}  // namespace

void compile_pattern(const ast::Pattern& pattern, Match& match) {
  if (can_be_empty(pattern))
    throw UserError(ErrorCode::invalid, "this pattern can match no rows at all", pattern.span,
                    "make one of its parts required");
  PatternCompiler compiler(match);
  match.pattern = compiler.read(pattern, true);
  match.program.first = compiler.compile(pattern, {PatternState::accept});
  const ast::Pattern& last = pattern.variable ? pattern : pattern.parts.back();
  if (last.most != last.least && !last.is_reluctant) match.beyond_flink = "a greedy quantifier at the end of a pattern";
}

std::optional<size_t> find_variable(const Match& match, std::string_view name) {
  const auto found = std::ranges::find_if(
      match.variables, [name](const PatternVariable& variable) { return same_name(variable.name, name); });
  return found != match.variables.end() ? std::optional{static_cast<size_t>(found - match.variables.begin())}
                                        : std::nullopt;
}

}  // namespace weir
