#include "executor/engine/read_only.h"

#include <fmt/core.h>

namespace weir {
namespace {

template <class... Kinds>
bool is_one_of(const ast::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement.node) || ...);
}

}  // namespace

UserError only_reads(std::string_view what, std::optional<Span> span) {
  return {ErrorCode::forbidden, fmt::format("a read token cannot {}", what), span};
}

bool only_gives_rows(const ast::Statement& statement) {
  // A list of what is allowed, so that a new kind of statement starts out refused.
  return is_one_of<ast::Select, ast::Explain, ast::Show, ast::ShowFunctions, ast::ShowCreate, ast::Describe>(statement);
}

void check_only_reads(const ast::Statement& statement) {
  if (!only_gives_rows(statement) && !is_one_of<ast::Subscribe, ast::Set>(statement))
    throw only_reads("change anything", statement.span);
  if (!statement.file_use.files.empty()) throw only_reads("read files", statement.file_use.files[0].path.span);
}

}  // namespace weir
