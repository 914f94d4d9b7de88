#pragma once

#include <memory>

#include "executor/connector/sink.h"
#include "executor/connector/source.h"

namespace weir {

// A server that is started with --drill is a copy of another. It must not write to the other's sinks, or move its
// offsets and slots. These give connectors that are held whenever they are opened.

std::unique_ptr<Sink> held_for_drill(std::unique_ptr<Sink> sink);
/// Only a followed source changes anything outside, so any other is returned as it is.
Source held_for_drill(Source source);

}  // namespace weir
