#include <algorithm>

#include "parser/builders.h"
#include "parser/parser.h"
#include "parser/plain_tokens.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

using ast::Expr;

enum Precedence : uint8_t {
  lowest,
  disjunction,
  conjunction,
  negation,
  test,
  comparison,
  joining,
  sum,
  product,
  sign,
  suffix
};

template <class... Exprs>
Expr make_operator(std::string name, Span name_span, Span span, Exprs... operands) {
  ast::Call call{{std::move(name), name_span}, {}};
  (call.arguments.push_back(std::move(operands)), ...);
  return make_call(std::move(call), span);
}

Expr make_cast(Expr operand, Node parent, bool is_try, Span span) {
  const size_t below = operand.height;
  auto shared = std::make_shared<const Expr>(std::move(operand));
  const Node type = parent.get(Kind::type);
  const std::string name = type.has(Kind::name) ? upper_case(type.get(Kind::name).text()) : "";
  // These name a row of one of PostgreSQL's catalogs, and a cast to them looks it up.
  if (name == "REGCLASS" || name == "REGTYPE" || name == "REGNAMESPACE" || name == "REGPROC")
    return make_operator(name, type.span(), span, Expr(*shared));
  if (name == "INTERVAL" && !type.has(Kind::array)) {
    const auto* text = std::get_if<ast::Literal>(&shared->node);
    if (text != nullptr && text->kind == ast::Literal::Kind::string && !is_try)
      return {ast::Literal{ast::Literal::Kind::interval, text->text}, span};
    return {ast::Cast{shared, SqlType::calendar_interval(), is_try}, span, below + 1};
  }
  Expr cast{ast::Cast{shared, build_type(type), is_try}, span, below + 1};
  const std::optional<Node> length = type.find(Kind::number);
  if (!length || !std::get<ast::Cast>(cast.node).type.is(TypeKind::string)) return cast;
  // Strings have no length of their own, but a cast to one cuts, and to a CHAR also pads.
  const bool pads = name.starts_with("CHAR") && type.words() != "VARYING";
  return make_operator(pads ? "RPAD" : "LEFT", type.span(), span, std::move(cast),
                       Expr{ast::Literal{ast::Literal::Kind::number, std::string(length->text())}, length->span()});
}

Expr negate_if_asked(Node op, Expr expr) {
  if (!op.has(Kind::negated)) return expr;
  const Span span = expr.span;
  return make_operator("NOT", op.span(), span, std::move(expr));
}

Expr build_case(Node node) {
  ast::Call call{{node.has(Kind::expression) ? "CASE OF" : "CASE", node.span()}, build_expressions(node)};
  for (const Node when : node.all(Kind::when)) {
    std::vector<Expr> parts = build_expressions(when);
    if (parts.size() > 2 && !node.has(Kind::expression))
      throw UserError(ErrorCode::syntax, "a list after WHEN needs a value after CASE", when.span());
    // Its result is spelt out for each value of a list, so nested ones would grow without bound.
    if (parts.size() > 2 && !when.all(Kind::expression).back().descendants(Kind::case_of).empty())
      throw unsupported("a CASE inside the result of a WHEN with a list", when.span());
    for (size_t i = 0; i + 2 < parts.size(); ++i) call.arguments.insert(call.arguments.end(), {parts[i], parts.back()});
    std::move(parts.end() - 2, parts.end(), std::back_inserter(call.arguments));
  }
  const auto otherwise = node.find(Kind::otherwise);
  call.arguments.push_back(otherwise ? build_expression(otherwise->get(Kind::expression))
                                     : Expr{ast::Literal{}, node.span()});
  return make_call(std::move(call), node.span());
}

bool is_quantified(Node node) {
  return node.kind() == Kind::subquery && node.has(Kind::word) && node.words() != "EXISTS";
}

Expr build_operand(Node node) {
  using Literal = ast::Literal::Kind;
  const auto literal = [&](Literal kind, std::string text) {
    return Expr{ast::Literal{kind, std::move(text)}, node.span()};
  };
  switch (node.kind()) {
    case Kind::number:
      return literal(Literal::number, std::string(node.text()));
    case Kind::boolean:
      return literal(Literal::boolean, std::string(node.text()));
    case Kind::string:
      return literal(Literal::string, node.name().text);
    case Kind::parameter:
      return {ast::Literal{Literal::parameter, std::string(node.text()), node.parameter()}, node.span()};
    case Kind::array_query:
      return build_array_query(node);
    case Kind::escaped_string:
      return literal(Literal::string, unescaped_text(node));
    case Kind::dollar_string: {
      const size_t quote = dollar_quote(node.text()).size();
      return literal(Literal::string, std::string(node.text().substr(quote, node.text().size() - 2 * quote)));
    }
    case Kind::scaled_interval:
      return make_operator("*", node.span(), node.span(), build_expression(node.get(Kind::expression)),
                           literal(Literal::interval, "1 " + node.words()));
    case Kind::subquery:
      if (is_quantified(node))
        throw UserError(ErrorCode::syntax, node.words() + " must follow a comparison, such as = or >", node.span());
      return build_subquery(node,
                            {node.has(Kind::word) ? ast::Subquery::Kind::exists : ast::Subquery::Kind::scalar, {}, {}},
                            node.span());
    case Kind::grouping_sets: {
      ast::Call sets{{"GROUPING SETS", node.span()}, {}};
      for (const Node set : node.children()) sets.arguments.push_back(build_expression(set));
      return make_call(std::move(sets), node.span());
    }
    case Kind::date:
      return literal(Literal::date, node.get(Kind::string).name().text);
    case Kind::timestamp:
      return literal(Literal::timestamp, node.get(Kind::string).name().text);
    case Kind::interval:
      return literal(Literal::interval, node.children()[0].name().text + ' ' + node.words());
    case Kind::reference: {
      ast::Reference reference;
      for (const Node part : node.children()) reference.path.push_back(part.name());
      return {std::move(reference), node.span()};
    }
    case Kind::array:
      return make_call({{node.words() == "MAP" ? "MAP[]" : "ARRAY[]", node.span()}, build_expressions(node)},
                       node.span());
    case Kind::call:
      return build_call(node);
    case Kind::clock:
      return make_call({{node.words(), node.span()}, {}}, node.span());
    case Kind::case_of:
      return build_case(node);
    case Kind::cast:
      return make_cast(build_expression(node.get(Kind::expression)), node, node.words() == "TRY_CAST", node.span());
    case Kind::parenthesized: {
      std::vector<Expr> inner = build_expressions(node);
      if (inner.size() != 1) return make_call({{"ROW", node.span()}, std::move(inner)}, node.span());
      inner[0].span = node.span();
      return std::move(inner[0]);
    }
    default:
      return literal(Literal::null, "");
  }
}

Precedence precedence_of(Node op) {
  if (op.kind() == Kind::cast_suffix || op.kind() == Kind::at_zone || op.kind() == Kind::subscript ||
      op.kind() == Kind::field)
    return suffix;
  if (op.kind() == Kind::is_test || op.kind() == Kind::null_suffix) return test;
  const std::string word = op.words();
  if (word == "OR") return disjunction;
  if (word == "AND") return conjunction;
  if (word == "DISTINCT") return test;
  if (word == "||" || word.starts_with("->")) return joining;
  if (word == "+" || word == "-") return sum;
  return word == "*" || word == "/" || word == "%" ? product : comparison;
}

/// For `value[i]`, `value[i:j]` and `value.field`.
Expr part_of(Expr value, Node suffix, Span span) {
  if (suffix.kind() == Kind::field) {
    const ast::Name field = suffix.get(Kind::name).name();
    return make_operator(".", field.span, span, std::move(value),
                         Expr{ast::Literal{ast::Literal::Kind::string, field.text}, field.span});
  }
  const std::optional<Node> slice = suffix.find(Kind::limit);
  const auto bound = [&](Node parent, const char* otherwise) {
    return parent.has(Kind::expression) ? build_expression(parent.get(Kind::expression))
                                        : Expr{ast::Literal{ast::Literal::Kind::number, otherwise}, suffix.span()};
  };
  return slice ? make_operator("[:]", suffix.span(), span, std::move(value), bound(suffix, "1"), bound(*slice, "-1"))
               : make_operator("[]", suffix.span(), span, std::move(value), bound(suffix, "1"));
}

/// Makes one call of `value = ANY(array)` and its kin.
void take_quantifier(ast::Call& comparison) {
  auto* right = std::get_if<ast::Call>(&comparison.arguments[1].node);
  const std::string word = right != nullptr && right->arguments.size() == 1 ? upper_case(right->name.text) : "";
  if (word != "ANY" && word != "SOME" && word != "ALL") return;
  comparison.name.text += word == "ALL" ? " ALL" : " ANY";
  comparison.arguments[1] = Expr(std::move(right->arguments[0]));
  // Text such as '{1,2}' takes its type from the other side, as a parameter does.
  if (auto* text = std::get_if<ast::Literal>(&comparison.arguments[1].node);
      text != nullptr && text->kind == ast::Literal::Kind::string)
    *text = {ast::Literal::Kind::parameter, text->text,
             std::make_shared<ast::Parameter>(ast::Parameter::of(text->text))};
}

/// Applies precedence to a flat list of operands and operators.
class Climber {
 public:
  explicit Climber(Node expression) : parts_(expression.children()), limit_(expression.most_nesting()) {}

  /// Takes an operand and all following operators that bind tighter than `floor`.
  Expr climb(Precedence floor) {
    if (++depth_ > limit_) throw nested_too_deeply(parts_[next_].span(), limit_);
    Expr left = checked(take_operand());
    while (next_ < parts_.size() && precedence_of(parts_[next_]) > floor)
      left = checked(apply(parts_[next_++], std::move(left)));
    --depth_;
    return left;
  }

 private:
  Expr checked(Expr expr) const {
    if (expr.height > limit_) throw nested_too_deeply(expr.span, limit_);
    return expr;
  }

  bool take_word(std::string_view word) {
    const bool found = next_ < parts_.size() && parts_[next_].words() == word;
    if (found) ++next_;
    return found;
  }

  Span since(Span first) const { return {first.begin, parts_[next_ - 1].span().end}; }

  Expr take_operand() {
    const Node node = parts_[next_++];
    if (node.kind() != Kind::prefix) return build_operand(node);
    const std::string word = node.words();
    Expr operand = climb(word == "NOT" ? negation : sign);
    auto* literal = std::get_if<ast::Literal>(&operand.node);
    // The sign is part of a number, or the least BIGINT could not be written.
    if (word == "-" && literal != nullptr && literal->kind == ast::Literal::Kind::number && literal->text[0] != '-') {
      return {ast::Literal{literal->kind, word + literal->text}, since(node.span())};
    }
    return make_operator(word, node.span(), since(node.span()), std::move(operand));
  }

  Expr apply(Node op, Expr left) {
    const Span first = left.span;
    if (op.kind() == Kind::cast_suffix) return make_cast(std::move(left), op, false, since(first));
    if (op.kind() == Kind::subscript || op.kind() == Kind::field) return part_of(std::move(left), op, since(first));
    if (op.kind() == Kind::at_zone)
      return make_operator("AT TIME ZONE", op.span(), since(first), std::move(left),
                           build_expression(op.get(Kind::expression)));
    const std::string word = op.words();
    if (op.kind() == Kind::null_suffix) {
      Expr is_null = make_operator("IS NULL", op.span(), since(first), std::move(left));
      return word == "ISNULL" ? std::move(is_null) : make_operator("NOT", op.span(), since(first), std::move(is_null));
    }
    ast::Call call{{word == "!=" ? "<>" : word, op.span()}, {}};
    if (const auto list = op.find(Kind::subquery))
      return negate_if_asked(op, quantified(*list, {"=", op.span()}, left));
    const bool compares = word == "=" || word.find_first_of("<>") == 0 || word == "!=";
    if (compares && is_quantified(parts_[next_])) return quantified(parts_[next_++], call.name, left);
    call.arguments.push_back(std::move(left));
    if (op.kind() == Kind::is_test) {
      call.name.text = "IS " + (word == "UNKNOWN" ? "NULL" : word);
    } else if (op.kind() == Kind::in_list) {
      call.name.text = "IN";
      for (Expr& item : build_expressions(op)) call.arguments.push_back(std::move(item));
    } else {
      take_right_operands(op, word, call);
      if (compares) take_quantifier(call);
    }
    if (word.starts_with("!~")) {
      call.name.text.erase(0, 1);
      return make_operator("NOT", op.span(), since(first), make_call(std::move(call), since(first)));
    }
    return negate_if_asked(op, make_call(std::move(call), since(first)));
  }

  static Expr quantified(Node list, ast::Name comparison, Expr& tested) {
    const Span span{tested.span.begin, list.span().end};
    const auto kind = list.words() == "ALL" ? ast::Subquery::Kind::all : ast::Subquery::Kind::any;
    return build_subquery(list, {kind, {}, {}, std::move(comparison), std::make_shared<const Expr>(std::move(tested))},
                          span);
  }

  void take_right_operands(Node op, const std::string& word, ast::Call& call) {
    if (word == "ESCAPE") throw UserError(ErrorCode::syntax, "ESCAPE must follow LIKE and a pattern", op.span());
    if (word == "DISTINCT") call.name.text = "IS DISTINCT FROM";
    if (word == "SIMILAR") call.name.text = "SIMILAR TO";
    const Precedence precedence = precedence_of(op);
    call.arguments.push_back(climb(precedence));
    // AND and OR stay lists, so that a long chain is not a deep tree.
    while (precedence <= conjunction && take_word(word)) call.arguments.push_back(climb(precedence));
    if ((word.ends_with("LIKE") || word == "SIMILAR") && take_word("ESCAPE"))
      call.arguments.push_back(climb(precedence));
    if (!word.starts_with("BETWEEN")) return;
    if (!take_word("AND")) throw UserError(ErrorCode::syntax, "BETWEEN needs AND and an upper bound", op.span());
    call.arguments.push_back(climb(precedence));
  }

  std::vector<Node> parts_;
  size_t limit_;
  size_t next_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Expr build_expression(Node node) {
  return node.kind() == Kind::expression ? Climber(node).climb(lowest) : build_operand(node);
}

Expr build_subquery(Node parent, ast::Subquery subquery, Span span) {
  subquery.query = build_query(parent.get(Kind::query));
  subquery.text = parent.get(Kind::query).text();
  const size_t below = std::max(subquery.query->height, subquery.tested ? subquery.tested->height : 0);
  return {std::move(subquery), span, below + 1};
}

std::vector<Expr> build_expressions(Node parent) {
  std::vector<Expr> exprs;
  for (const Node child : parent.all(Kind::expression)) exprs.push_back(build_expression(child));
  return exprs;
}

}  // namespace weir::syntax
