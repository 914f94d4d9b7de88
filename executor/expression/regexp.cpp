#include <fmt/core.h>
#include <re2/re2.h>

#include "executor/expression/kernel.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Text = std::string_view;
using Pattern = std::shared_ptr<const RE2>;

Pattern compile_pattern(Text text) { return std::make_shared<const RE2>(text, RE2::Quiet); }

/// Null unless the call's second argument is a constant.
Pattern constant_pattern(const Expr& call) {
  const auto* text = std::get_if<std::string>(&call.arguments[1].value);
  return text != nullptr ? compile_pattern(*text) : nullptr;
}

void check_extract(const Expr& call) {
  const Pattern pattern = constant_pattern(call);
  if (!pattern) return;
  if (!pattern->ok())
    throw UserError(ErrorCode::invalid, "the regular expression is not valid: " + pattern->error(),
                    call.arguments[1].span);
  const auto* group = call.arguments.size() > 2 ? std::get_if<int64_t>(&call.arguments[2].value) : nullptr;
  const int groups = pattern->NumberOfCapturingGroups();
  if (group != nullptr && (*group < 0 || *group > groups)) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("the regular expression has {}", counted(static_cast<uint64_t>(groups), "group")),
                    call.arguments[2].span);
  }
}

std::optional<Overload> resolve_extract(ArgumentTypes types) {
  if (types.size() < 2 || types.size() > 3 || !all_are(types.first(2), TypeKind::string)) return std::nullopt;
  Overload overload = uniform(types, {TypeKind::string}, {TypeKind::string});
  if (types.size() == 2) return overload;
  overload.parameters[2] = {TypeKind::bigint};
  return types[2].is_integer() || types[2].is(TypeKind::null) ? std::optional{overload} : std::nullopt;
}

/// As in Flink, it is NULL where nothing matches, and with no group's number it is the whole match.
EvaluatorPtr make_extract(const Expr& call, Arguments arguments) {
  if (arguments.size() == 2) arguments.push_back(compile(Expr::constant(int64_t{0}, {TypeKind::bigint})));
  return make_kernel(call, std::move(arguments), [constant = constant_pattern(call)](const Invocation& invocation) {
    const std::array columns{invocation.argument(0), invocation.argument(1), invocation.argument(2)};
    Pattern pattern = constant;
    std::vector<re2::StringPiece> groups;
    for (const Row row : invocation.rows) {
      const auto find = [&] {
        const Text text = columns[0]->values<Text>()[row];
        const Text wanted = columns[1]->values<Text>()[row];
        const int64_t group = columns[2]->values<int64_t>()[row];
        if (!constant && (!pattern || pattern->pattern() != wanted)) pattern = compile_pattern(wanted);
        if (group < 0 || group > pattern->NumberOfCapturingGroups()) return false;
        groups.resize(static_cast<size_t>(group) + 1);
        return pattern->Match(text.empty() ? "" : text, 0, text.size(), RE2::UNANCHORED, groups.data(),
                              static_cast<int>(groups.size())) &&
               groups.back().data() != nullptr;
      };
      if (std::ranges::none_of(columns, [row](const ColumnPtr& column) { return column->is_null(row); }) && find()) {
        invocation.result.set(row, Text(groups.back().data(), groups.back().size()));
      } else {
        invocation.result.set_null(row);
      }
    }
  });
}

}  // namespace

std::vector<Function> regexp_functions() {
  return {{{"REGEXP_EXTRACT", "a STRING, a regular expression and optionally a group's number", resolve_extract,
            check_extract},
           make_extract}};
}

}  // namespace weir
