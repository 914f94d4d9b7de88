#include "executor/expression/functions.h"

namespace weir {
namespace {

const std::vector<Function>& all_functions() {
  static const std::vector<Function> functions = [] {
    std::vector<Function> all;
    for (const auto& family :
         {arithmetic_functions, array_functions,   element_functions,    json_operator_functions, map_functions,
          bucket_functions,     cast_functions,    comparison_functions, conditional_functions,   calendar_functions,
          digest_functions,     json_functions,    logic_functions,      math_functions,          packing_functions,
          printf_functions,     regexp_functions,  rounding_functions,   string_functions,        text_functions,
          time_functions,       to_char_functions, url_functions}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    return all;
  }();
  return functions;
}

}  // namespace

Function also_called(std::string name, Function function) {
  Signature& signature = function.signature;
  const size_t arguments = signature.name.size();
  signature.about = name + signature.about.substr(arguments, signature.about.find(": ") - arguments) +
                    ": the same as " + signature.name;
  signature.name = std::move(name);
  return function;
}

std::vector<Signature> function_signatures() {
  std::vector<Signature> signatures;
  for (const Function& function : all_functions()) signatures.push_back(function.signature);
  return signatures;
}

const Function& find_function(std::string_view name) {
  for (const Function& function : all_functions()) {
    if (function.signature.name == name) return function;
  }
  throw std::logic_error("the plan calls a function that is not listed");
}

}  // namespace weir
