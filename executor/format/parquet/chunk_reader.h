#pragma once

#include "executor/format/parquet/encodings.h"
#include "executor/format/parquet/layout.h"

namespace weir::parquet {

/// The entries of one column for some whole rows.
struct Entries {
  /// NULL where an entry's definition level is below the greatest.
  Column values;
  /// Each is empty where the column has no such levels.
  std::vector<uint8_t> definitions{};
  std::vector<uint8_t> repetitions{};
};

/// Reads one column of one row group, a page at a time. It throws `BrokenBytes`. For one thread at a time.
class ChunkReader {
 public:
  /// All must outlive it. Unless it `wants_values`, it decodes only levels.
  ChunkReader(InputFile& file, const Chunk& chunk, const StoredColumn& column, const InputSchema& schema,
              bool wants_values);

  Entries read(size_t rows, DecodingAllowance& allowance);

 private:
  /// Memory that is not touched until it is used, since its size is what a file claims.
  class Space {
   public:
    /// Followed by `page_padding`.
    std::span<char> take(size_t size);

   private:
    std::unique_ptr<char[]> bytes_;
    size_t capacity_ = 0;
  };

  std::string_view ahead(size_t least);
  PageHeader take_header();
  bool next_page();
  std::string_view unpacked(std::string_view packed, size_t size, bool is_packed);
  void read_dictionary(const PageHeader& header, std::string_view page);
  void begin_data(const PageHeader& header, std::string_view page);
  size_t take_repetitions(size_t& rows, std::vector<uint8_t>& levels);
  void take_entries(size_t count, Entries& entries);
  void take_values(size_t count, Column& out, Row first);

  InputFile& file_;
  const Chunk& chunk_;
  const StoredColumn& column_;
  const InputSchema& schema_;
  bool wants_values_;

  /// What has been read from the file and not yet used, and where that starts.
  std::string_view window_;
  uint64_t offset_;
  Space window_space_;
  Space page_space_;

  ColumnPtr dictionary_;
  uint64_t left_in_chunk_;
  size_t left_in_page_ = 0;
  RunDecoder repetitions_;
  RunDecoder definitions_;
  /// The page's values, which are set up when the first is needed, since a page of NULLs may have no bytes for them.
  std::string_view value_bytes_;
  PageEncoding encoding_{};
  std::optional<RunDecoder> indexes_;
  std::unique_ptr<ValueDecoder> values_;
  /// The end of a row shows only in the next entry, so these levels are decoded ahead.
  std::vector<uint8_t> coming_;
  size_t next_coming_ = 0;
  std::vector<uint32_t> index_buffer_;
};

}  // namespace weir::parquet
