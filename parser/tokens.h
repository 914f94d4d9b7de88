#pragma once

#include <tao/pegtl.hpp>

#include <algorithm>

#include "parser/parser.h"
#include "parser/plain_tokens.h"
#include "parser/syntax_error.h"
#include "parser/syntax_tree.h"
#include "parser/value/text.h"

/// The PEGTL rules that the grammar is made of: tokens, tree nodes and the nesting guard. Each token consumes the space
/// after it. A token that fails to match is noted for the error message.
namespace weir::syntax {

namespace peg = tao::pegtl;

struct Recognition : Tree {
  Expectations expectations{};
  size_t token_end = 0;
  size_t depth = 0;
};

using Input = peg::memory_input<peg::tracking_mode::lazy>;

/// PEGTL does not undo what a failed rule did, so this drops the nodes that the rule made.
template <class Rule>
struct Control : peg::normal<Rule> {
  template <peg::apply_mode A, peg::rewind_mode M, template <class...> class Action, template <class...> class Self>
  static bool match(Input& in, Recognition& state) {
    const size_t entries = state.entries.size();
    const size_t token_end = state.token_end;
    if (peg::normal<Rule>::template match<A, M, Action, Self>(in, state)) return true;
    state.entries.resize(entries);
    state.token_end = token_end;
    return false;
  }
};

/// A rule whose matching is `Self::run`.
template <class Self>
struct Custom {
  using rule_t = Self;
  using subs_t = peg::empty_list;

  template <peg::apply_mode, peg::rewind_mode, template <class...> class, template <class...> class>
  static bool match(Input& in, Recognition& state) {
    return Self::run(in, state);
  }
};

template <class... Rules>
bool run_rules(Input& in, Recognition& state) {
  return Control<peg::seq<Rules...>>::template match<peg::apply_mode::nothing, peg::rewind_mode::required, peg::nothing,
                                                     Control>(in, state);
}

template <class Rule>
bool run_lexical(Input& in) {
  return peg::parse<Rule, peg::nothing, peg::normal, peg::apply_mode::nothing, peg::rewind_mode::required>(in);
}

inline size_t offset_of(const Input& in, const Recognition& state) {
  return static_cast<size_t>(in.current() - state.script.data());
}

template <size_t Size>
struct Spelling {
  constexpr Spelling(const char (&literal)[Size]) { std::copy_n(literal, Size, letters.begin()); }
  constexpr std::string_view view() const { return {letters.data(), Size - 1}; }
  std::array<char, Size> letters{};
};

struct LineComment : peg::seq<peg::two<'-'>, peg::until<peg::eolf>> {};
struct BlockComment : peg::seq<peg::string<'/', '*'>, peg::until<peg::string<'*', '/'>>> {};
struct Spacing : peg::star<peg::sor<peg::space, LineComment, BlockComment>> {};
struct Letter : peg::sor<peg::identifier_first, peg::utf8::range<0x80, 0x10FFFF>> {};
struct WordTail : peg::sor<Letter, peg::digit, peg::one<'$'>> {};
struct BareWord : peg::seq<Letter, peg::star<WordTail>> {};

template <char Quote>
struct QuotedBy : peg::plus<peg::one<Quote>, peg::until<peg::one<Quote>>> {};

struct EscapedText
    : peg::seq<peg::one<'E', 'e'>,
               peg::plus<peg::one<'\''>, peg::until<peg::one<'\''>, peg::opt<peg::one<'\\'>>, peg::any>>> {};

/// `$$text$$`, or `$tag$text$tag$`.
struct DollarText {
  using rule_t = DollarText;
  using subs_t = peg::empty_list;

  static bool match(Input& in) {
    const std::string_view rest(in.current(), in.size());
    const std::string_view tag = dollar_quote(rest);
    const size_t close = tag.empty() ? std::string_view::npos : rest.find(tag, tag.size());
    if (close == std::string_view::npos) return false;
    in.bump(close + tag.size());
    return true;
  }
};

inline bool end_token(bool matched, std::string_view expected, Input& in, Recognition& state) {
  if (!matched) {
    state.expectations.note(offset_of(in, state), expected);
    return false;
  }
  state.token_end = offset_of(in, state);
  run_lexical<Spacing>(in);
  if (offset_of(in, state) > state.token_end + 3 && hint_after(state.script, state.token_end))
    state.hints.insert(state.token_end);
  return true;
}

inline bool take_spelling(std::string_view spelling, Input& in, Recognition& state) {
  const std::string_view rest(in.current(), in.size());
  const bool is_word = spelling[0] >= 'A' && spelling[0] <= 'Z';
  const bool matched = same_name(rest.substr(0, spelling.size()), spelling) &&
                       (!is_word || leading_word(rest).size() == spelling.size());
  if (matched) in.bump_in_this_line(spelling.size());
  return end_token(matched, spelling, in, state);
}

/// A keyword in any letter case, or punctuation.
template <Spelling Text>
struct Is : Custom<Is<Text>> {
  static bool run(Input& in, Recognition& state) { return take_spelling(Text.view(), in, state); }
};

template <Spelling Description, class Rule>
struct Token : Custom<Token<Description, Rule>> {
  static bool run(Input& in, Recognition& state) {
    return end_token(run_lexical<Rule>(in), Description.view(), in, state);
  }
};

struct NotReserved {
  using rule_t = NotReserved;
  using subs_t = peg::empty_list;

  static bool match(Input& in) { return !is_reserved(leading_word({in.current(), in.size()})); }
};

/// Succeeds where a query starts, and consumes nothing. The query can start with brackets, as in `(SELECT 1) UNION …`,
/// but so can an expression or a join. This looks ahead to tell them apart, because trying each would take exponential
/// time.
struct QueryAhead : Custom<QueryAhead> {
  static bool run(Input& in, Recognition& state) {
    Input ahead(in.current(), in.end(), "");
    const auto is_at = [&](std::initializer_list<std::string_view> words) {
      const std::string_view next = leading_word({ahead.current(), ahead.size()});
      return std::ranges::any_of(words, [next](std::string_view word) { return same_name(next, word); });
    };
    size_t open = 0;
    while (open <= state.most_nesting && run_lexical<peg::seq<peg::one<'('>, Spacing>>(ahead)) ++open;
    const bool has_values = is_at({"VALUES"}) && run_lexical<peg::seq<BareWord, Spacing>>(ahead) &&
                            (is_at({"ROW"}) || run_lexical<peg::at<peg::one<'('>>>(ahead));
    const bool has_table =
        is_at({"TABLE"}) && run_lexical<peg::seq<BareWord, Spacing, peg::not_at<peg::one<'('>>>>(ahead);
    if (!has_values && !has_table && !is_at({"SELECT", "WITH"})) return false;
    using Skipped = peg::sor<EscapedText, DollarText, BareWord, QuotedBy<'\''>, QuotedBy<'"'>, QuotedBy<'`'>,
                             LineComment, BlockComment, peg::not_one<'(', ')'>>;
    for (size_t inner = 0; open > 0 && run_lexical<peg::star<Skipped>>(ahead) && !ahead.empty();) {
      if (run_lexical<peg::one<'('>>(ahead)) {
        ++inner;
      } else if (run_lexical<peg::seq<peg::one<')'>, Spacing>>(ahead) && inner > 0) {
        --inner;
      } else if (is_at({"UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"}) ||
                 run_lexical<peg::at<peg::one<')'>>>(ahead)) {
        --open;
      } else {
        return false;
      }
    }
    return true;
  }
};

/// Makes a tree node of what `Rules` match.
template <Kind NodeKind, class... Rules>
struct Make : Custom<Make<NodeKind, Rules...>> {
  static bool run(Input& in, Recognition& state) {
    const size_t index = state.entries.size();
    state.entries.push_back({NodeKind, {offset_of(in, state), 0}});
    if (!run_rules<Rules...>(in, state)) return false;
    state.entries[index].span.end = state.token_end;
    state.entries[index].descendants = state.entries.size() - index - 1;
    return true;
  }
};

/// If `Rule` fails at its first token, the error says `Description` instead of listing every token that could start it.
template <Spelling Description, class Rule>
struct Described : Custom<Described<Description, Rule>> {
  static bool run(Input& in, Recognition& state) {
    const size_t offset = offset_of(in, state);
    const size_t before = state.expectations.count_at(offset);
    if (run_rules<Rule>(in, state)) return true;
    state.expectations.summarize(offset, before, Description.view());
    return false;
  }
};

/// Matches `Rules`, but keeps their tokens out of the list of what an error says was expected.
template <class... Rules>
struct Quiet : Custom<Quiet<Rules...>> {
  static bool run(Input& in, Recognition& state) {
    const bool was_muted = state.expectations.mute(true);
    const bool matched = run_rules<Rules...>(in, state);
    state.expectations.mute(was_muted);
    return matched;
  }
};

/// Counts one level of nesting. Every recursive cycle of rules must pass through it, so that the stack is bounded.
template <class... Rules>
struct Nested : Custom<Nested<Rules...>> {
  static bool run(Input& in, Recognition& state) {
    const size_t offset = offset_of(in, state);
    if (state.depth++ > state.most_nesting) throw nested_too_deeply({offset, offset + 1}, state.most_nesting);
    const bool matched = run_rules<Rules...>(in, state);
    --state.depth;
    return matched;
  }
};

/// A hint is a comment, so the previous token has already skipped it. If there is a hint, this goes back, and `Rules`
/// must match it.
template <class... Rules>
struct Hint : Custom<Hint<Rules...>> {
  static bool run(Input& in, Recognition& state) {
    const std::optional<size_t> start = hint_after(state.script, state.token_end);
    if (!start) return true;
    state.hints.erase(state.token_end);
    in.iterator() = state.script.data() + *start;
    state.expectations = {};
    if (!run_rules<Rules...>(in, state)) throw state.expectations.error(state.script);
    return true;
  }
};

[[noreturn]] inline void refuse(std::string_view text, Span span) {
  const size_t end = std::min(text.find("; "), text.size());
  throw unsupported(text.substr(0, end), span, std::string(text.substr(std::min(end + 2, text.size()))));
}

/// Throws "`What` is not supported" if `Rules` match. Any text after a semicolon in `What` becomes the error's hint.
template <Spelling What, class... Rules>
struct Refuse : Custom<Refuse<What, Rules...>> {
  static bool run(Input& in, Recognition& state) {
    const size_t offset = offset_of(in, state);
    const bool was_muted = state.expectations.mute(true);
    if (run_rules<Rules...>(in, state)) refuse(What.view(), Span{offset, state.token_end});
    state.expectations.mute(was_muted);
    return false;
  }
};

}  // namespace weir::syntax
