#include "parser/value/nested.h"

#include <algorithm>

namespace weir {

std::string_view NestedCursor::take_any_text() {
  for (text_.clear();; text_ += '\0') {
    const size_t size = std::min(rest_.find('\0'), rest_.size());
    const std::string_view part(take_bytes(size), size);
    const bool is_last = take_bytes(2)[1] == 0;
    if (is_last && text_.empty()) return part;
    text_ += part;
    if (is_last) return text_;
  }
}

std::string_view NestedCursor::take_collection(const SqlType& type) {
  const char* const first = rest_.data();
  while (has_next()) take_element(*type.element);
  return {first, rest_.data()};
}

std::string_view NestedCursor::take_element(const SqlType& type) {
  const char* const first = rest_.data();
  if (!is_there()) return {first, 1};
  const Storage storage = type.storage();
  if (type.is(TypeKind::row)) {
    for (const Field& field : type.fields) take_element(field.type);
  } else if (storage == Storage::string) {
    take<std::string_view>(type);
  } else {
    take_bytes(storage == Storage::int128 ? sizeof(Int128) : sizeof(int64_t));
  }
  return {first, rest_.data()};
}

void split_elements(std::string_view bytes, const SqlType& type, std::vector<std::string_view>& elements) {
  elements.clear();
  for (NestedCursor in(bytes); in.has_next();) elements.push_back(in.take_element(*type.element));
}

void finish_map(std::string& out, size_t start, const SqlType& map) {
  struct Entry {
    std::string_view key;
    std::string_view whole;
  };
  thread_local std::vector<Entry> entries;
  entries.clear();
  bool is_finished = true;
  for (NestedCursor in(std::string_view(out).substr(start)); !in.is_empty();) {
    const std::string_view whole = in.take_element(*map.element);
    const bool has_key = whole.size() > 1 && whole[1] == value_mark;
    const std::string_view key = has_key ? NestedCursor(whole.substr(1)).take_element(map.key_type()) : "";
    is_finished = is_finished && has_key && (entries.empty() || entries.back().key < key);
    if (has_key) entries.push_back({key, whole});
  }
  if (!is_finished) {
    std::ranges::stable_sort(entries, {}, &Entry::key);
    std::string sorted;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (i + 1 == entries.size() || entries[i + 1].key != entries[i].key) sorted += entries[i].whole;
    }
    out.replace(start, std::string::npos, sorted);
  }
  out += end_mark;
}

}  // namespace weir
