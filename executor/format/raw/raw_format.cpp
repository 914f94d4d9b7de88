#include "executor/format/format.h"
#include "parser/value/text.h"

namespace weir {
namespace {

class RawFormat final : public Format {
 public:
  std::optional<Progress> begin(std::string_view /*text*/, bool /*last*/) override { return Progress{}; }

  std::vector<size_t> cut(std::string_view text, bool /*last*/, size_t piece_bytes) override {
    return cut_at_lines(text, piece_bytes);
  }

  Progress decode(std::string_view piece, bool last, RowBuilder& rows) const override {
    if (!last) piece = piece.substr(0, piece.rfind('\n') + 1);
    const bool is_valid = is_valid_utf8(piece);
    size_t number = 0;
    for (size_t at = 0; at < piece.size() && !rows.is_stopped();) {
      std::string_view line = piece.substr(at, piece.find('\n', at) - at);
      at += line.size() + 1;
      if (line.ends_with('\r')) line.remove_suffix(1);
      const RowOrigin origin{++number, line};
      if (!is_valid && !is_valid_utf8(line)) {
        rows.reject(origin, std::string(not_utf8));
        continue;
      }
      rows.set(0, line);
      rows.accept(origin);
    }
    return {piece.size(), number};
  }

  Standalone standing_alone(std::string_view rows) const override { return {std::string(rows)}; }
};

}  // namespace

std::unique_ptr<Format> make_raw_format() { return std::make_unique<RawFormat>(); }

}  // namespace weir
