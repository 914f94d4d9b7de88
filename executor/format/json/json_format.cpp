#include "executor/format/debezium/change_reader.h"
#include "executor/format/format.h"
#include "executor/format/json/json_row_reader.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view spaces = " \t\r\n";

/// The end of the object that opens at `at`, by its brackets alone.
size_t object_end(std::string_view text, size_t at) {
  bool in_string = false;
  for (size_t depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return npos;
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

/// Decodes the objects of one piece, by a known layout where it can.
class ObjectDecoder {
 public:
  ObjectDecoder(std::string_view piece, RowBuilder& rows)
      : piece_(piece), rows_(rows), is_utf8_(is_valid_utf8(piece)) {}

  /// The end of the object at `at`, if it has a known layout; the caller then accepts or restarts the row.
  const char* match(const char* at) {
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (const char* end = at; layouts_[i].match({&end, 1}, piece_.end()) == 1) {
        if (i > 0) std::swap(layouts_[i], layouts_[i - 1]);
        misses_ = 0;
        return end;
      }
      rows_.restart_row();
    }
    return nullptr;
  }

  /// Accepts the lines at `at` that have the likeliest layout, moves past them and counts them in `line`. It tries more
  /// at once the longer that has gone well.
  void accept_like_lines(const char*& at, size_t& line) {
    if (layouts_.empty() || ++run_ < least_run) return;
    std::array<const char*, most_lines + 1> starts{at};
    std::array<const char*, most_lines> cursors;
    for (size_t count = 0, accepted = 0; accepted == count; at = starts[0] = starts[accepted]) {
      const size_t wanted = std::min({run_, most_lines, rows_.room()});
      for (count = 0; count < wanted; ++count) {
        const size_t size = std::string_view(starts[count], piece_.end()).find('\n');
        if (size > rows_.schema().limits.row_bytes) break;
        cursors[count] = starts[count];
        starts[count + 1] = starts[count] + size + 1;
      }
      if (count == 0) return;
      const size_t matched = layouts_[0].match({cursors.data(), count}, piece_.end());
      for (accepted = 0; accepted < matched; ++accepted) {
        const char* const end = cursors[accepted];
        if (end + (*end == '\r' ? 2 : 1) != starts[accepted + 1]) break;
        rows_.accept({++line, {starts[accepted], end}});
      }
      run_ = accepted < count ? 0 : run_ + count;
      if (accepted < count) rows_.restart_row(count - accepted - 1);
    }
  }

  void read(RowOrigin origin) {
    if (origin.text.size() > rows_.schema().limits.row_bytes) return rows_.reject(origin, "");
    if (rows_.schema().rules.is_change_feed) return (changes_ ? *changes_ : changes_.emplace(rows_)).read(origin);
    if (!reader_) reader_.emplace(rows_);
    if (auto fault = reader_->read(origin.text)) return rows_.reject(origin, std::move(fault->message), fault->place);
    rows_.accept(origin);
    // Where no layout ever recurs, learning and trying them would only add work.
    if (++misses_ > patience) layouts_.clear();
    if (!is_utf8_ || origin.text.end() == piece_.end() || (misses_ > patience && misses_ % patience != 0)) return;
    if (auto layout = reader_->layout()) {
      if (layouts_.size() == most_layouts) layouts_.pop_back();
      layouts_.insert(layouts_.begin(), std::move(*layout));
    }
  }

 private:
  static constexpr size_t most_layouts = 6;
  static constexpr size_t patience = 32;
  static constexpr size_t least_run = 8;
  static constexpr size_t most_lines = 64;

  std::string_view piece_;
  RowBuilder& rows_;
  bool is_utf8_;
  std::optional<JsonRowReader> reader_;
  std::optional<ChangeReader> changes_;
  std::vector<JsonLayout> layouts_;
  size_t misses_ = 0;
  /// Lines since `accept_like_lines` last met one that it could not take.
  size_t run_ = 0;
};

Progress decode_lines(std::string_view piece, bool last, RowBuilder& rows) {
  if (!last) piece = piece.substr(0, piece.rfind('\n') + 1);
  ObjectDecoder decoder(piece, rows);
  size_t line = 0;
  for (const char* at = piece.begin(); at < piece.end() && !rows.is_stopped();) {
    ++line;
    if (const char* end = decoder.match(at)) {
      const char* line_end = end + (end != piece.end() && *end == '\r' ? 1 : 0);
      if (line_end == piece.end() || *line_end == '\n') {
        rows.accept({line, {at, end}});
        at = line_end + 1;
        if (at < piece.end()) decoder.accept_like_lines(at, line);
        continue;
      }
      rows.restart_row();
    }
    std::string_view text(at, piece.end());
    text = text.substr(0, text.find('\n'));
    at = text.end() + 1;
    if (!trimmed(text).empty()) decoder.read({line, trimmed(text)});
  }
  return {piece.size(), line};
}

/// The piece holds whole objects, and between them only what `cut` has checked.
Progress decode_objects(std::string_view piece, RowBuilder& rows) {
  ObjectDecoder decoder(piece, rows);
  size_t line = 1;
  size_t counted = 0;
  for (size_t at = piece.find('{'); at != npos && !rows.is_stopped();) {
    line += count_lines(piece.substr(counted, at - counted));
    counted = at;
    const char* end = decoder.match(&piece[at]);
    const std::string_view object =
        end != nullptr ? std::string_view(&piece[at], end) : piece.substr(at, object_end(piece, at) - at);
    if (end != nullptr) {
      rows.accept({line, object});
    } else {
      decoder.read({line, object});
    }
    at = piece.find('{', at + object.size());
  }
  return {piece.size(), line - 1 + count_lines(piece.substr(counted))};
}

class JsonFormat final : public Format {
 public:
  JsonFormat(size_t most_row_bytes, bool is_later_part)
      : most_row_bytes_(most_row_bytes), is_later_part_(is_later_part) {}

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
    return one_a_line_ ? decode_lines(piece, last, rows) : decode_objects(piece, rows);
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

  size_t most_row_bytes_;
  bool is_later_part_;
  bool one_a_line_ = false;
  Place place_ = Place::outside;
};

}  // namespace

std::unique_ptr<Format> make_json_format(const InputSchema& schema, const TextOptions& options) {
  return std::make_unique<JsonFormat>(schema.limits.row_bytes, options.first_line > 1);
}

}  // namespace weir
