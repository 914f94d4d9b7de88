#pragma once

#include "executor/column/bytes.h"
#include "parser/value/damaged_record.h"
#include "parser/value/instant.h"

namespace weir {

/// Encodes a number as eight big-endian bytes, so that keys sort by number. `unsorted` decodes them.
template <class Number>
std::string sortable(Number number) {
  std::string bytes;
  append_bytes(bytes, __builtin_bswap64(static_cast<uint64_t>(number)));
  return bytes;
}

inline uint64_t unsorted(const char* bytes) { return __builtin_bswap64(load<uint64_t>(bytes)); }

/// Writes stored records: numbers are little-endian, and counts and the sizes of texts take four bytes.
class ByteWriter {
 public:
  template <class... T>
  void fixed(T... values) {
    (append_bytes(bytes_, values), ...);
  }
  void count(size_t value) { fixed(static_cast<uint32_t>(value)); }
  void flag(bool value) { fixed<uint8_t>(value ? 1 : 0); }
  void raw(const void* data, size_t size) { bytes_.append(static_cast<const char*>(data), size); }

  /// Appends `size` bytes, which the caller must fill before it writes anything else.
  char* extend(size_t size) {
    bytes_.resize(bytes_.size() + size);
    return bytes_.data() + bytes_.size() - size;
  }
  template <class T>
  void overwrite(size_t offset, T value) {
    store(bytes_.data() + offset, value);
  }
  void reserve(size_t size) { bytes_.reserve(size); }

  void text(std::string_view value) {
    count(value.size());
    bytes_ += value;
  }

  const std::string& bytes() const { return bytes_; }
  std::string take() { return std::move(bytes_); }
  void clear() { bytes_.clear(); }

 private:
  std::string bytes_;
};

/// Throws `DamagedRecord` rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view raw(size_t size) {
    if (size > bytes_.size()) throw DamagedRecord();
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T fixed() {
    return load<T>(raw(sizeof(T)).data());
  }
  template <class... T>
  void fixed_into(T&... values) {
    ((values = fixed<T>()), ...);
  }
  bool flag() { return fixed<uint8_t>() != 0; }
  /// Reads a time that is near enough to the years 0000 to 9999 for arithmetic on it not to overflow, or an end of
  /// time.
  Instant time() {
    const auto value = fixed<Instant>();
    if (is_finite(value) &&
        (value < earliest_timestamp - 4 * longest_interval || value > latest_timestamp + 4 * longest_interval))
      throw DamagedRecord();
    return value;
  }
  std::string_view text() { return raw(count()); }
  std::string string() { return std::string(text()); }

  /// Reads a count of items that take at least a byte each. Throws if that many cannot be left.
  size_t count() {
    const size_t value = fixed<uint32_t>();
    if (value > bytes_.size()) throw DamagedRecord();
    return value;
  }

  std::string_view rest() const { return bytes_; }

  void expect_end() const {
    if (!bytes_.empty()) throw DamagedRecord();
  }

 private:
  std::string_view bytes_;
};

}  // namespace weir
