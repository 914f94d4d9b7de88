#include "executor/session/read_only.h"

#include "executor/runtime/stream_reader.h"

namespace weir {
namespace {

template <class... Kinds>
bool is_one_of(const ast::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement.node) || ...);
}

}  // namespace

bool only_gives_rows(const ast::Statement& statement) {
  // A list of what is allowed, so that a new kind of statement starts out refused.
  return is_one_of<ast::Select, ast::Explain, ast::Show, ast::ShowFunctions, ast::ShowCreate, ast::Describe,
                   ast::Summarize, ast::ShowSetting, ast::CopyOut>(statement);
}

bool is_about_session(const ast::Statement& statement) {
  return is_one_of<ast::Set, ast::SetForClient, ast::ShowSetting, ast::Transaction, ast::Deallocate>(statement);
}

bool only_writes_rows(const ast::Statement& statement) {
  return is_one_of<ast::Insert, ast::InsertQuery, ast::Update, ast::CopyFrom, ast::CopyIn>(statement);
}

void check_only_sends(const ast::Statement& statement) {
  if (!is_one_of<ast::Insert, ast::CopyIn>(statement) && !is_about_session(statement))
    throw UserError(ErrorCode::forbidden,
                    "an ingest token can only send rows, with INSERT … VALUES or COPY … FROM STDIN", statement.span);
}

void check_only_selects(const ast::Statement& statement) {
  const auto* set = std::get_if<ast::Set>(&statement.node);
  if (!is_one_of<ast::Select, ast::Subscribe>(statement) && (set == nullptr || !set->setting))
    throw UserError(ErrorCode::forbidden, "a scoped token can only select and subscribe", statement.span);
  if (!statement.file_use.files.empty())
    throw UserError(ErrorCode::forbidden, "a scoped token cannot read files", statement.file_use.files[0].path.span);
}

void check_only_reads(const ast::Statement& statement) {
  if (!only_gives_rows(statement) && !is_one_of<ast::Subscribe>(statement) && !is_about_session(statement))
    throw only_reads("change anything", statement.span);
  if (!statement.file_use.files.empty()) throw only_reads("read files", statement.file_use.files[0].path.span);
}

}  // namespace weir
