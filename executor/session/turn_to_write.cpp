#include "executor/session/turn_to_write.h"

namespace weir {

TurnToWrite::TurnToWrite(const StatementContext& context, std::span<const StreamPtr> targets,
                         const std::vector<CatalogEntryPtr>& reads)
    : committer_(context.backend.committer) {
  std::vector<std::string> names;
  std::vector<StreamWriterPtr> read;
  for (const StreamPtr& target : targets) {
    if (leads_to(reads, names.emplace_back(target->name))) read.push_back(target->writer);
  }
  claim_ = committer_.claims().claim(std::move(names), reads, context.cancellation());
  if (read.empty()) return;
  committer_.call([&] {
    committer_.flush();
    for (const StreamWriterPtr& writer : read) writer->is_claimed = true;
  });
  held_ = std::move(read);
}

TurnToWrite::~TurnToWrite() {
  if (held_.empty()) return;
  outcome_of([this] {
    committer_.call([this] {
      for (const StreamWriterPtr& writer : held_) writer->is_claimed = false;
      committer_.release_deferred();
    });
    return true;
  });
}

}  // namespace weir
