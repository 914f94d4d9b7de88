#include "executor/expression/simple_function.h"

namespace weir {
namespace {

bool is_taken_as(const SqlType& type, TypeKind parameter) {
  if (type.is(TypeKind::null) || type.is(parameter)) return true;
  if (parameter == TypeKind::bigint) return type.is_integer();
  if (parameter == TypeKind::double_precision) return type.is_numeric();
  return parameter == TypeKind::timestamp && (type.is(TypeKind::date) || type.is(TypeKind::string));
}

}  // namespace

Signature fixed_signature(std::string about, std::vector<TypeKind> parameters, TypeKind result, size_t optional) {
  std::string takes = "(";
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string type = parameters[i] == TypeKind::timestamp ? "TIMESTAMP" : to_string(SqlType{parameters[i]});
    takes += i + optional < parameters.size() ? (i > 0 ? ", " : "") + type : " [, " + type + ']';
  }
  const auto resolve = [parameters = std::move(parameters), result,
                        optional](ArgumentTypes types) -> std::optional<Overload> {
    if (types.size() > parameters.size() || types.size() + optional < parameters.size()) return std::nullopt;
    Overload overload{{}, result == TypeKind::timestamp ? SqlType::timestamp(3) : SqlType{result}};
    for (size_t i = 0; i < types.size(); ++i) {
      if (!is_taken_as(types[i], parameters[i])) return std::nullopt;
      overload.parameters.push_back(parameters[i] != TypeKind::timestamp ? SqlType{parameters[i]}
                                    : types[i].is(TypeKind::timestamp)   ? types[i]
                                                                         : SqlType::timestamp(3));
    }
    return overload;
  };
  std::string name = about.substr(0, about.find_first_of("(:"));
  return {std::move(name), takes + ')', resolve, std::move(about)};
}

void add_defaults(Arguments& arguments, std::span<const TypeKind> parameters, std::span<const Value> defaults) {
  for (size_t i = arguments.size(); i < parameters.size(); ++i)
    arguments.push_back(compile(Expr::constant(defaults[defaults.size() - (parameters.size() - i)], {parameters[i]})));
}

const std::string* constant_text(const Expr& call, size_t index) {
  return index < call.arguments.size() ? std::get_if<std::string>(&call.arguments[index].value) : nullptr;
}

}  // namespace weir
