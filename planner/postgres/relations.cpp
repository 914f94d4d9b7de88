#include "planner/postgres/relations.h"

namespace weir::postgres {

std::vector<size_t> Relation::key() const {
  const StreamDefinition* table = entry->stream();
  std::vector<size_t> columns;
  if (table == nullptr) return columns;
  const std::vector<size_t>& offsets = table->shape.offsets;
  for (const size_t leaf : table->key) {
    const auto column = std::ranges::find(offsets, leaf);
    if (column != offsets.end()) columns.push_back(static_cast<size_t>(column - offsets.begin()));
  }
  return columns;
}

std::vector<Relation> relations_of(const Catalog& catalog) {
  // PostgreSQL's own objects have lower numbers. Each relation takes four, and drivers want them to fit 31 bits.
  constexpr int64_t first_oid = 16384;
  constexpr uint32_t places = 500'000'000;
  std::vector<Relation> relations;
  std::set<int64_t> taken;
  for (const CatalogEntryPtr& entry : catalog.entries()) {
    if ((entry->stream() == nullptr && entry->view() == nullptr) || entry->origin.author == Definition::Author::weir)
      continue;
    uint32_t hash = 0;
    for (const char c : entry->name) hash = (hash + static_cast<uint8_t>(c)) * 16'777'619U;
    int64_t oid = first_oid + int64_t{4} * (hash % places);
    while (!taken.insert(oid).second) oid += 4;
    relations.push_back({oid, entry});
  }
  return relations;
}

}  // namespace weir::postgres
