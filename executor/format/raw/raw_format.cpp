#include "executor/format/format.h"
#include "executor/format/legacy_text.h"

namespace weir {
namespace {

class RawFormat final : public Format {
 public:
  explicit RawFormat(bool is_utf8) : is_utf8_(is_utf8) {}

  std::optional<Progress> begin(std::string_view /*text*/, bool /*last*/) override { return Progress{}; }

  std::vector<size_t> cut(std::string_view text, bool /*last*/, size_t piece_bytes) override {
    return cut_at_lines(text, piece_bytes);
  }

  Progress decode(std::string_view piece, bool last, RowBuilder& rows) const override {
    if (!last) piece = piece.substr(0, piece.rfind('\n') + 1);
    const bool is_valid = is_valid_utf8(piece);
    LegacyText legacy;
    size_t number = 0;
    for (size_t at = 0; at < piece.size() && !rows.is_stopped();) {
      std::string_view line = piece.substr(at, piece.find('\n', at) - at);
      at += line.size() + 1;
      if (line.ends_with('\r')) line.remove_suffix(1);
      const RowOrigin origin{++number, line};
      if (!is_valid && !is_valid_utf8(line)) {
        if (is_utf8_ || !legacy.can_read(line)) {
          rows.reject(origin, std::string(LegacyText::refusal));
          continue;
        }
        line = legacy.to_utf8(line);
        rows.findings().notices.emplace(LegacyText::notice);
      }
      rows.set(0, line);
      rows.accept(origin);
    }
    return {piece.size(), number};
  }

  Standalone standing_alone(std::string_view rows) const override { return {std::string(rows)}; }

 private:
  bool is_utf8_;
};

}  // namespace

std::unique_ptr<Format> make_raw_format(const TextOptions& options) {
  return std::make_unique<RawFormat>(options.is_utf8);
}

}  // namespace weir
