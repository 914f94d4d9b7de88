#pragma once

#include "executor/expression/evaluator.h"
#include "planner/builtins.h"

namespace weir {

using Arguments = std::vector<EvaluatorPtr>;

/// A scalar function or operator: what the planner checks, and how it runs.
struct Function {
  Signature signature;
  EvaluatorPtr (*make)(const Expr& call, Arguments arguments) = nullptr;
};

/// One a file. To add functions, add a file and a line to the list in functions.cpp.
std::vector<Function> arithmetic_functions();
std::vector<Function> cast_functions();
std::vector<Function> comparison_functions();
std::vector<Function> conditional_functions();
std::vector<Function> logic_functions();
std::vector<Function> regexp_functions();
std::vector<Function> string_functions();
std::vector<Function> time_functions();

std::vector<Signature> function_signatures();

/// `name` must be that of a signature.
const Function& find_function(std::string_view name);

}  // namespace weir
