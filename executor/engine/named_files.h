#pragma once

#include "executor/engine/core.h"

namespace weir {

/// The streams that stand for the files which a statement names. See planner/catalog/file_streams.h.
struct NamedFiles {
  /// For a statement that leaves nothing behind: ones that no other statement can see.
  static NamedFiles for_reading(Core& core, const ast::FileUse& use, const Script& script);

  std::vector<StreamPtr> streams;
  std::vector<std::string> notices;
};

/// Reads the file whole, on the caller's thread. With `names`, it looks only at those columns.
InferredInput infer_file(Core& core, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const std::stop_token& cancelled);

}  // namespace weir
