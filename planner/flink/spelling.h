#pragma once

#include "parser/user_error.h"
#include "parser/value/value.h"

namespace weir::flink {

// How Flink SQL spells things. Every timestamp is a `TIMESTAMP` that holds UTC, so that one job can have several zones.

/// Returns the error `what cannot run on Flink`.
UserError cannot(const std::string& what, std::optional<Span> span = {}, std::string hint = {});

std::string name(std::string_view text);
/// Returns a string literal. Control characters are escaped, so it is always on one line.
std::string string(std::string_view text);
std::string type(const SqlType& type);
std::string interval(Duration length);
std::string cast(const std::string& value, const SqlType& to);
/// Returns a constant that has exactly `type` in Flink.
std::string constant(const Value& value, const SqlType& type);

/// These convert from UTC to the local time of `zone`, and back.
std::string to_local(const std::string& time, const TimeZone& zone);
std::string to_instant(const std::string& time, const TimeZone& zone);

/// These convert a timestamp to milliseconds since 1970, and back.
std::string millis_of(const std::string& time);
std::string from_millis(const std::string& millis);

}  // namespace weir::flink
