#pragma once

#include "executor/expression/evaluator.h"
#include "planner/catalog/builtins.h"

namespace weir {

using Arguments = std::vector<EvaluatorPtr>;

/// A scalar function or operator: what the planner checks, and how it runs.
struct Function {
  Signature signature;
  std::function<EvaluatorPtr(const Expr& call, Arguments arguments)> make;
};

/// Each of these has a file of its own. To add functions, add a file and a line to the list in functions.cpp.
std::vector<Function> arithmetic_functions();
std::vector<Function> array_functions();
std::vector<Function> bucket_functions();
std::vector<Function> cast_functions();
std::vector<Function> comparison_functions();
std::vector<Function> conditional_functions();
std::vector<Function> calendar_functions();
std::vector<Function> element_functions();
std::vector<Function> digest_functions();
std::vector<Function> json_functions();
std::vector<Function> json_operator_functions();
std::vector<Function> logic_functions();
std::vector<Function> map_functions();
std::vector<Function> math_functions();
std::vector<Function> packing_functions();
std::vector<Function> printf_functions();
std::vector<Function> regexp_functions();
std::vector<Function> rounding_functions();
std::vector<Function> string_functions();
std::vector<Function> text_functions();
std::vector<Function> time_functions();
std::vector<Function> to_char_functions();
std::vector<Function> url_functions();

/// The same function under another name.
Function also_called(std::string name, Function function);

/// Marks a function that the first release lacked, so that a user's function may have its name. See
/// `Signature::yields_its_name`.
inline Function newer(Function function) {
  function.signature.yields_its_name = true;
  return function;
}

std::vector<Signature> function_signatures();

/// `name` must be that of a signature.
const Function& find_function(std::string_view name);

}  // namespace weir
