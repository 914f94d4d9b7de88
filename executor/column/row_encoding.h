#pragma once

#include "executor/column/batch.h"
#include "executor/column/byte_codec.h"
#include "executor/column/bytes.h"

namespace weir {

/// How rows are encoded as bytes, for keys and stored rows.
///
/// NULL is a 0 byte. A number is a 1 byte and then its 8 or 16 bytes. A string is its size plus one, and then its text.
/// That count takes one byte if it is under 255, and is otherwise a 255 byte and four more.
enum class Encoding : uint8_t {
  exact,
  /// Like `exact`, but 0.0 and -0.0 get the same bytes, and so do all NaNs.
  key,
};

class EncodedRows {
 public:
  EncodedRows() = default;
  EncodedRows(std::span<const Column* const> columns, Rows rows, Encoding encoding);

  /// The i-th of the rows that were encoded.
  std::string_view operator[](size_t i) const { return {bytes_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]}; }
  size_t bytes() const { return bytes_.size(); }

 private:
  /// For rows that all have one size.
  void encode_evenly(std::span<const Column* const> columns, Rows rows, Encoding encoding);

  std::string bytes_;
  std::vector<size_t> offsets_;
};

/// The given columns of a batch.
std::vector<const Column*> columns_at(const Batch& batch, std::span<const size_t> leaves);

/// Returns a size in bytes that holds most keys of these types.
size_t usual_encoded_size(std::span<const Storage> storages);

/// Takes one value off the front of `bytes`. A string refers into them. Throws `DamagedRecord` if they end too soon.
template <class T>
std::optional<T> take_value(std::string_view& bytes) {
  ByteReader in(bytes);
  std::optional<T> value;
  if (const size_t tag = in.fixed<uint8_t>(); tag != 0) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      value = in.raw((tag == 255 ? in.fixed<uint32_t>() : tag) - 1);
    } else {
      value = in.fixed<T>();
    }
  }
  bytes = in.rest();
  return value;
}

/// Decodes one value into each of `columns`.
void decode_row(std::string_view bytes, std::span<Column> columns, Row row);

}  // namespace weir
