#pragma once

#include <unordered_set>

#include "executor/connector/kafka/client.h"
#include "executor/connector/sink.h"

namespace weir::kafka {

/// Each row of an upsert sink has its name in the first of these headers, and its `SinkDefinition::time` in the second.
inline constexpr const char* sink_header = "weir-sink";
inline constexpr const char* time_header = "weir-time";

/// Reads a topic whole, and gives the keys whose last message is a row of that sink that is not spared. If it may not
/// read the topic, it logs that and gives none.
std::unordered_set<std::string> live_keys(Properties properties, const std::string& topic, const std::string& sink,
                                          const Rebuild& rebuild, const std::stop_token& stop);

}  // namespace weir::kafka
