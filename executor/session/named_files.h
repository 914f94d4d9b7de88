#pragma once

#include "executor/session/backend.h"

namespace weir {

/// The streams that stand for the files which a statement names. See planner/catalog/file_streams.h.
struct NamedFiles {
  /// For a statement that leaves nothing behind: ones that no other statement can see.
  static NamedFiles for_reading(Backend& backend, const ast::FileUse& use, const Settings& settings,
                                const Cancellation& cancellation);

  std::vector<StreamPtr> streams;
  std::vector<std::string> notices;
};

/// Reads the file whole, on the caller's thread. With `names`, it looks only at those columns.
InferredInput infer_file(Backend& backend, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const Cancellation& cancellation);

}  // namespace weir
