#pragma once

#include "parser/user_error.h"
#include "parser/value/value.h"

namespace weir::flink {

// How Flink SQL spells things. Every timestamp is a `TIMESTAMP` that holds UTC, so that one job can have several zones.

/// `what cannot run on Flink`
UserError cannot(const std::string& what, std::optional<Span> span = {}, std::string hint = {});

std::string name(std::string_view text);
/// On one line, whatever it holds.
std::string string(std::string_view text);
std::string type(const SqlType& type);
std::string interval(Duration length);
std::string cast(const std::string& value, const SqlType& to);
/// Of exactly that type.
std::string constant(const Value& value, const SqlType& type);

/// From an instant to what the zone's clock shows then, and back.
std::string to_local(const std::string& time, const TimeZone& zone);
std::string to_instant(const std::string& time, const TimeZone& zone);

/// Between a timestamp and its milliseconds since 1970.
std::string millis_of(const std::string& time);
std::string from_millis(const std::string& millis);

}  // namespace weir::flink
