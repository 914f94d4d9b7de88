#pragma once

#include <memory>
#include <span>

#include "executor/format/parquet/metadata.h"
#include "executor/format/typed/byte_input.h"

namespace weir::parquet {

// Each decoder gives its values a few at a time, since a few bytes can stand for any number of them. Its bytes must be
// followed by `page_padding` readable ones. Each throws `BrokenBytes` if they run out.

inline constexpr size_t page_padding = 16;

/// Small numbers, as runs of one value and groups of packed bits.
class RunDecoder {
 public:
  RunDecoder() = default;
  RunDecoder(std::string_view bytes, unsigned bits);

  /// For `uint8_t` and `uint32_t`.
  template <class T>
  void take(std::span<T> values);

 private:
  ByteInput in_;
  unsigned bits_ = 0;
  uint64_t left_ = 0;
  uint32_t repeated_ = 0;
  /// Null in a run of one value.
  const char* packed_ = nullptr;
  uint64_t bit_ = 0;
};

/// Appends levels of up to 8 bits in that encoding.
void append_runs(std::string& out, std::span<const uint8_t> levels);

/// Values as they are stored. They are valid until their decoder gives more.
struct RawValues {
  size_t count = 0;
  /// Numbers, one after another. A boolean takes a byte.
  const char* numbers = nullptr;
  /// For `bytes` and `fixed`.
  std::span<const std::string_view> texts{};
};

/// The size of one of those numbers, or of a `fixed` value.
size_t stored_width(const SchemaElement& column);

class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;

  virtual RawValues take(size_t count) = 0;
};

/// For any encoding but that of a dictionary.
std::unique_ptr<ValueDecoder> make_decoder(PageEncoding encoding, const SchemaElement& column, std::string_view bytes);

}  // namespace weir::parquet
