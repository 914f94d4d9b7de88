#include "executor/format/legacy_text.h"

#include "parser/value/text.h"

namespace weir {

bool LegacyText::convert(std::string_view text) {
  if (!converter_) converter_.emplace("WINDOWS-1252");
  buffer_.clear();
  return converter_->convert(text, buffer_);
}

bool LegacyText::can_read(std::string_view row) {
  for (size_t at = 0; at < row.size(); ++at) {
    if (row[at] == '\0' || (static_cast<uint8_t>(row[at]) >= 0x80 && utf8_sequence_size(row.substr(at)) > 0))
      return false;
  }
  return convert(row);
}

std::string_view LegacyText::to_utf8(std::string_view text) {
  convert(text);
  return buffer_;
}

}  // namespace weir
