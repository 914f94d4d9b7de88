#include "executor/connector/position_text.h"

#include <fmt/core.h>

#include "parser/user_error.h"

namespace weir {
namespace {

constexpr std::string_view empty_word = "-";

std::string_view as_word(const std::string& text) { return text.empty() ? empty_word : std::string_view(text); }

}  // namespace

std::string position_text(const SinkPosition& position) {
  return fmt::format("{} {} {} {} {}", sink_format_version, as_word(position.run), position.generation,
                     static_cast<uint64_t>(position.position), as_word(position.key_suffix));
}

SinkPosition read_position_text(std::istream& in, const std::string& place) {
  unsigned version = 0;
  if (in >> version && version > sink_format_version)
    throw UserError(ErrorCode::storage, newer_format(place, version, sink_format_version));
  SinkPosition read;
  uint64_t position = 0;
  if (!(in >> read.run >> read.generation >> position) || (version > 1 && !(in >> read.key_suffix)))
    throw UserError(ErrorCode::storage, place + " is damaged", {}, "remove it");
  read.position = LogPosition{position};
  for (std::string* word : {&read.run, &read.key_suffix}) {
    if (*word == empty_word) word->clear();
  }
  return read;
}

}  // namespace weir
