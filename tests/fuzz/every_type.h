#pragma once

#include "parser/value/value.h"

namespace weir::fuzz {

inline Schema columns_of_every_type() {
  const SqlType text{TypeKind::string};
  const SqlType row = SqlType::row({{"x", {TypeKind::tinyint}}});
  return {{"n", {TypeKind::bigint}},
          {"s", text},
          {"d", SqlType::decimal(9, 2)},
          {"ts", SqlType::timestamp(3)},
          {"f", {TypeKind::double_precision}},
          {"b", {TypeKind::boolean}},
          {"day", {TypeKind::date}},
          {"r", row},
          {"a", SqlType::array({TypeKind::integer})},
          {"m", SqlType::map(text, SqlType::array(row))},
          {"j", {TypeKind::json}},
          {"wide", SqlType::decimal(30, 5)}};
}

inline constexpr std::string_view row_of_every_type =
    R"({"n":7,"s":"é","d":1.25,"ts":"2025-01-01T00:00:00Z","f":0.5,"b":true,"day":"2025-01-01","r":{"x":1},"a":[1,null],)"
    R"("m":{"k":[{"x":2},null],"l":[]},"j":{"z":[1.10],"y":"\u0000"},"wide":-12345678901234567890.5})";

}  // namespace weir::fuzz
