#include "executor/format/debezium/change_reader.h"
#include "executor/format/format.h"
#include "executor/format/json/json_matcher.h"
#include "executor/format/json/json_row_reader.h"
#include "executor/format/vector_scan.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view spaces = " \t\r\n";

/// The end of the object that opens at `at`, by its brackets alone.
size_t object_end(std::string_view text, size_t at) {
  const size_t size = find_closing_bracket(text.substr(at));
  return size == npos ? npos : at + size;
}

/// Whether the start of an object ends with a comma inside an array, where another object can follow.
bool is_between_elements(std::string_view start) {
  std::string open;
  bool in_string = false;
  for (size_t at = 0; at < start.size(); ++at) {
    const char c = start[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      open += c;
    } else if ((c == '}' || c == ']') && !open.empty()) {
      open.pop_back();
    }
  }
  return !in_string && start.ends_with(',') && open.ends_with('[');
}

/// Decodes the objects of one piece, by the fast path where it can.
class ObjectDecoder {
 public:
  ObjectDecoder(std::string_view piece, const JsonTarget& root, RowBuilder& rows)
      : rows_(rows), runs_(rows), matcher_(piece, root, rows) {}

  void decode(std::span<const RowOrigin> objects, bool is_utf8) {
    const bool can_match = is_utf8 && !rows_.schema().rules.is_change_feed;
    runs_.decode(
        objects.size(),
        [&](size_t first, size_t size) {
          return can_match ? matcher_.match(objects.subspan(first, size)) : RunMatches{};
        },
        [&](size_t first, size_t size) { rows_.accept_all(objects.subspan(first, size)); },
        [&](size_t number) {
          read(objects[number]);
          return number + 1;
        });
  }

 private:
  void read(RowOrigin origin) {
    if (origin.text.size() > rows_.schema().limits.row_bytes) return rows_.reject(origin, "");
    if (rows_.schema().rules.is_change_feed) return (changes_ ? *changes_ : changes_.emplace(rows_)).read(origin);
    if (!reader_) reader_.emplace(rows_);
    if (auto fault = reader_->read(origin.text)) return rows_.reject(origin, std::move(fault->message), fault->place);
    rows_.accept(origin);
  }

  RowBuilder& rows_;
  RunDecoder runs_;
  JsonMatcher matcher_;
  std::optional<JsonRowReader> reader_;
  std::optional<ChangeReader> changes_;
};

/// Returns how many lines there were.
size_t decode_lines(std::string_view piece, ObjectDecoder& decoder, const RowBuilder& rows) {
  std::vector<RowOrigin> objects;
  size_t line = 0;
  while (!piece.empty() && !rows.is_stopped()) {
    const std::string_view stretch = first_stretch(piece);
    piece.remove_prefix(stretch.size());
    LineIndex lines = index_lines(stretch);
    if (!stretch.ends_with('\n')) lines.ends.push_back(stretch.end());
    if (objects.size() < lines.ends.size()) objects.resize(lines.ends.size());
    RowOrigin* next = objects.data();
    for (const char* start = stretch.begin(); const char* const end : lines.ends) {
      const std::string_view text = trimmed({std::exchange(start, end + 1), end});
      next->line = ++line;
      next->text = text;
      next += static_cast<size_t>(!text.empty());
    }
    decoder.decode({objects.data(), next}, lines.is_ascii || is_valid_utf8(stretch));
  }
  return line;
}

/// The piece holds whole objects, and between them only what `cut` has checked.
size_t decode_objects(std::string_view piece, ObjectDecoder& decoder) {
  const LineIndex lines = index_lines(piece);
  std::vector<RowOrigin> objects;
  size_t lines_before = 0;
  for (size_t at = piece.find('{'); at != npos; at = piece.find('{', at + objects.back().text.size())) {
    while (lines_before < lines.ends.size() && lines.ends[lines_before] < &piece[at]) ++lines_before;
    objects.push_back({lines_before + 1, piece.substr(at, object_end(piece, at) - at)});
  }
  decoder.decode(objects, lines.is_ascii || is_valid_utf8(piece));
  return lines.ends.size();
}

class JsonFormat final : public Format {
 public:
  JsonFormat(const InputSchema& schema, bool is_later_part)
      : root_(JsonTarget::root_of(schema)), most_row_bytes_(schema.limits.row_bytes), is_later_part_(is_later_part) {}

  std::optional<Progress> begin(std::string_view text, bool last) override {
    const size_t first = text.find_first_not_of(spaces);
    if (text[first] == '[') return Progress{};
    // The first line of a later part may be a broken one, which must not decide how the others are read.
    one_a_line_ = is_later_part_;
    if (one_a_line_) return Progress{};
    const size_t line_end = text.find('\n', first);
    // One very long line can only be objects side by side.
    if (line_end == npos && !last) return text.size() > most_row_bytes_ ? std::optional{Progress{}} : std::nullopt;
    const std::string_view line = trimmed(text.substr(first, line_end - first));
    const size_t end = line[0] == '{' ? object_end(line, 0) : line.size();
    if (end == npos && line_end != npos) {
      // Pretty-printed, unless the first line is cut short and a new row follows it.
      const size_t next = text.find_first_not_of("\r\n", line_end);
      if (next == npos && !last) return std::nullopt;
      one_a_line_ = next == npos ||
                    (text[next] == '{' && !line.ends_with(':') && !line.ends_with('[') && !is_between_elements(line));
    } else {
      one_a_line_ = end == npos || end == line.size();
    }
    return Progress{};
  }

  std::vector<size_t> cut(std::string_view text, bool last, size_t piece_bytes) override {
    if (one_a_line_) return cut_at_lines(text, piece_bytes);
    std::vector<size_t> ends;
    size_t at = std::min(text.find_first_not_of(spaces), text.size());
    for (; at < text.size(); at = std::min(text.find_first_not_of(spaces, at), text.size())) {
      const size_t end = text[at] == '{' ? object_end(text, at) : at + 1;
      if (end == npos && last) throw BrokenText{at, "invalid JSON: the object is not closed"};
      if (end == npos) break;
      step(text, at);
      at = end;
      if (at - (ends.empty() ? 0 : ends.back()) >= piece_bytes) ends.push_back(at);
    }
    if (last && place_ != Place::outside && place_ != Place::unknown)
      throw BrokenText{trimmed(text).empty() ? 0 : text.find_last_not_of(spaces),
                       "invalid JSON: the array is not closed"};
    ends.push_back(at);
    return ends;
  }

  Progress decode(std::string_view piece, bool last, RowBuilder& rows) const override {
    if (one_a_line_ && !last) piece = piece.substr(0, piece.rfind('\n') + 1);
    ObjectDecoder decoder(piece, root_, rows);
    return {piece.size(), one_a_line_ ? decode_lines(piece, decoder, rows) : decode_objects(piece, decoder)};
  }

  Standalone standing_alone(std::string_view rows) const override {
    if (one_a_line_) return {std::string(rows)};
    std::string array = "[";
    for (size_t done = 0, at = 0; (at = rows.find('{', done)) != npos;) {
      if (done > 0) array += ',';
      array.append(count_lines(rows.substr(done, at - done)), '\n');
      done = object_end(rows, at);
      array.append(rows.substr(at, done - at));
    }
    return {array + ']'};
  }

  void skip_ahead() override { place_ = Place::unknown; }

 private:
  enum class Place : uint8_t { outside, array_start, after_object, after_comma, unknown };

  /// Checks one object or sign outside the rows.
  void step(std::string_view text, size_t at) {
    const char c = text[at];
    if (place_ == Place::unknown && std::string_view("{[,]").find(c) != npos) return;
    if (c == '{' && place_ != Place::after_object) {
      if (place_ != Place::outside) place_ = Place::after_object;
    } else if (c == '[' && place_ == Place::outside) {
      place_ = Place::array_start;
    } else if (c == ',' && place_ == Place::after_object) {
      place_ = Place::after_comma;
    } else if (c == ']' && (place_ == Place::array_start || place_ == Place::after_object)) {
      place_ = Place::outside;
    } else {
      const std::string_view found = text.substr(at, std::min<size_t>(text.find('\n', at) - at, 20));
      throw BrokenText{
          at, (place_ == Place::after_object ? "invalid JSON: expected , or ] at " : "expected a JSON object at ") +
                  shown(found)};
    }
  }

  JsonTarget root_;
  size_t most_row_bytes_;
  bool is_later_part_;
  bool one_a_line_ = false;
  Place place_ = Place::outside;
};

}  // namespace

std::unique_ptr<Format> make_json_format(const InputSchema& schema, const TextOptions& options) {
  return std::make_unique<JsonFormat>(schema, options.first_line > 1);
}

}  // namespace weir
