#include "executor/engine/stream.h"

namespace weir {

Stream::Stream(CatalogEntryPtr catalog_entry, StreamId stream_id, Source rows, size_t batch_rows, const StateHome& home)
    : entry(std::move(catalog_entry)),
      definition(*entry->stream()),
      id(stream_id),
      source(std::move(rows)),
      screener(definition, batch_rows),
      gate(definition, batch_rows, home.below("d")),
      status(home.below("s")) {}

void Stream::save(ByteWriter& out) const {
  out.fixed(first_position);
  status.save(out);
}

void Stream::restore(ByteReader& in) {
  in.fixed_into(first_position);
  status.restore(in);
  if (!source.finite) gate.restore(status);
}

}  // namespace weir
