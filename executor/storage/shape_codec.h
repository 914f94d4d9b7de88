#pragma once

#include "executor/column/byte_codec.h"
#include "planner/catalog/stand_ins.h"

namespace weir {

// The stored forms of what the planner knows about rows. Reading throws `DamagedRecord` for what no planner could give.

void write(ByteWriter& out, const Schema& schema);
Schema read_schema(ByteReader& in);

void write(ByteWriter& out, const PlanOutline& outline);
PlanOutline read_outline(ByteReader& in);

}  // namespace weir
