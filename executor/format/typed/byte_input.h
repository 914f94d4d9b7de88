#pragma once

#include <string>
#include <string_view>

#include "executor/column/bytes.h"
#include "executor/format/typed/typed_file.h"

namespace weir {

/// Takes numbers and bytes off the front of some input. It throws `BrokenBytes` rather than read past the end.
class ByteInput {
 public:
  ByteInput() = default;
  explicit ByteInput(std::string_view bytes) : at_(bytes.begin()), end_(bytes.end()) {}

  std::string_view rest() const { return {at_, end_}; }
  size_t size() const { return static_cast<size_t>(end_ - at_); }

  std::string_view take(uint64_t count) {
    if (count > size()) [[unlikely]]
      refuse();
    return {std::exchange(at_, at_ + count), count};
  }

  template <class T>
  T fixed() {
    return load<T>(take(sizeof(T)).data());
  }

  /// Seven bits a byte, the lowest first.
  uint64_t varint() {
    uint64_t number = 0;
    for (unsigned shift = 0; at_ != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(*at_++);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    refuse();
  }

  /// The same, with the sign in the lowest bit.
  int64_t zigzag() {
    const uint64_t number = varint();
    return static_cast<int64_t>((number >> 1U) ^ (0 - (number & 1U)));
  }

 private:
  [[noreturn, gnu::noinline]] static void refuse() { throw damaged("a value goes on past the end of its data"); }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

inline void append_varint(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

inline void append_zigzag(std::string& out, int64_t number) {
  append_varint(out, (static_cast<uint64_t>(number) << 1U) ^ (number < 0 ? UINT64_MAX : 0));
}

}  // namespace weir
