#include "executor/format/parquet/chunk_reader.h"

#include <bit>

#include "executor/format/parquet/values.h"

namespace weir::parquet {
namespace {

constexpr size_t entries_at_once = 4096;

/// In version 1, levels have their size before them.
RunDecoder take_levels(ByteInput& in, uint8_t greatest, PageEncoding encoding) {
  if (greatest == 0) return {};
  if (encoding != PageEncoding::rle)
    throw BrokenBytes("has levels in the obsolete encoding BIT_PACKED", ErrorCode::unsupported);
  return {in.take(in.fixed<uint32_t>()), std::bit_width(greatest)};
}

/// Moves the values at the front of `rows` to the entries that have one, and makes the others NULL.
void spread(Column& column, Row first, std::span<const uint8_t> levels, uint8_t greatest, size_t count) {
  uint8_t* const nulls = column.null_mask() + first;
  with_storage(column.storage(), [&]<class T>(T) {
    T* const values = column.values<T>() + first;
    for (size_t i = levels.size(); i-- > 0;) {
      nulls[i] = levels[i] == greatest ? 0 : 1;
      values[i] = levels[i] == greatest ? values[--count] : T{};
    }
  });
}

}  // namespace

std::span<char> ChunkReader::Space::take(size_t size) {
  if (size + page_padding > capacity_) bytes_ = std::make_unique_for_overwrite<char[]>(capacity_ = size + page_padding);
  std::fill_n(bytes_.get() + size, page_padding, 0);
  return {bytes_.get(), size};
}

ChunkReader::ChunkReader(InputFile& file, const Chunk& chunk, const StoredColumn& column, const InputSchema& schema,
                         bool wants_values)
    : file_(file),
      chunk_(chunk),
      column_(column),
      schema_(schema),
      wants_values_(wants_values && column.element.annotation != Annotation::null),
      offset_(chunk.offset),
      left_in_chunk_(chunk.values) {}

/// The bytes that come next: at least `least`, unless the file ends before.
std::string_view ChunkReader::ahead(size_t least) {
  constexpr uint64_t usual_bytes = uint64_t{1} << 20U;
  if (window_.size() >= least) return window_;
  const uint64_t end = chunk_.offset + chunk_.packed_size;
  const uint64_t wanted = std::max<uint64_t>(least, std::min(usual_bytes, end - std::min(end, offset_)));
  const uint64_t size = file_.size().value();
  const std::span<char> space = window_space_.take(std::min(wanted, size - std::min(size, offset_)));
  return window_ = {space.data(), file_.read(offset_, space)};
}

PageHeader ChunkReader::take_header() {
  constexpr size_t most_bytes = size_t{16} << 20U;
  for (size_t least = 1; least <= most_bytes; least = 16 * window_.size()) {
    std::string_view bytes = ahead(least);
    if (const std::optional<PageHeader> header = bytes.empty() ? std::nullopt : take_page_header(bytes)) {
      offset_ += window_.size() - bytes.size();
      window_ = bytes;
      return *header;
    }
    if (window_.size() < least) break;
  }
  throw damaged(fmt::format("a page of the column {} has no valid header", shown(column_.path)));
}

std::string_view ChunkReader::unpacked(std::string_view packed, size_t size, bool is_packed) {
  if (!is_packed || chunk_.codec == Codec::none) return packed;
  const std::span<char> space = page_space_.take(size);
  unpack_block(chunk_.codec, packed, space);
  return {space.data(), size};
}

void ChunkReader::read_dictionary(const PageHeader& header, std::string_view page) {
  page = unpacked(page, header.plain_size, true);
  if (header.values > page.size()) throw damaged("a dictionary has fewer values than it claims");
  const std::unique_ptr<ValueDecoder> decoder = make_decoder(PageEncoding::plain, column_.element, page);
  Column values(column_.type.storage(), 0);
  for (size_t done = 0; done < header.values; done = values.size()) {
    const RawValues raw = decoder->take(std::min(std::max(done, entries_at_once), header.values - done));
    values.resize(done + raw.count);
    convert_values(raw, column_, schema_, values, static_cast<Row>(done));
  }
  dictionary_ = share(std::move(values));
}

void ChunkReader::begin_data(const PageHeader& header, std::string_view page) {
  if (header.values > left_in_chunk_) throw damaged("a page has more values than its column");
  if (header.kind == PageKind::data) {
    ByteInput in(unpacked(page, header.plain_size, true));
    repetitions_ = take_levels(in, column_.repetition, header.repetition_encoding);
    definitions_ = take_levels(in, column_.definition, header.definition_encoding);
    value_bytes_ = in.rest();
  } else {
    ByteInput in(page);
    repetitions_ = {in.take(header.repetition_bytes), std::bit_width(column_.repetition)};
    definitions_ = {in.take(header.definition_bytes), std::bit_width(column_.definition)};
    const size_t levels = page.size() - in.size();
    if (wants_values_)
      value_bytes_ = unpacked(in.rest(), header.plain_size - std::min(levels, header.plain_size), header.is_packed);
  }
  encoding_ = header.encoding;
  indexes_.reset();
  values_.reset();
  left_in_chunk_ -= left_in_page_ = header.values;
}

/// Returns false at the end of the chunk.
bool ChunkReader::next_page() {
  while (left_in_page_ == 0 && left_in_chunk_ > 0) {
    const PageHeader header = take_header();
    if (const size_t most = schema_.limits.body_bytes; std::max(header.plain_size, header.packed_size) > most)
      throw too_large("a page", most, "--max-body-size");
    const std::string_view page = ByteInput(ahead(header.packed_size)).take(header.packed_size);
    window_.remove_prefix(page.size());
    offset_ += page.size();
    if (header.checksum && header.checksum != crc_of(page))
      throw damaged(fmt::format("a page of the column {} has the wrong checksum", shown(column_.path)));
    if (header.kind == PageKind::dictionary && wants_values_) read_dictionary(header, page);
    if (header.kind == PageKind::data || header.kind == PageKind::data_v2) begin_data(header, page);
  }
  return left_in_page_ > 0;
}

/// Takes the levels of the page's next entries, up to the one that would begin a row too many. It counts `rows` down.
size_t ChunkReader::take_repetitions(size_t& rows, std::vector<uint8_t>& levels) {
  if (next_coming_ == coming_.size()) {
    coming_.resize(std::min(left_in_page_, entries_at_once));
    repetitions_.take(std::span(coming_));
    next_coming_ = 0;
  }
  const size_t first = next_coming_;
  for (; next_coming_ < coming_.size() && (coming_[next_coming_] != 0 || rows > 0); ++next_coming_) {
    if (coming_[next_coming_] == 0) --rows;
    levels.push_back(coming_[next_coming_]);
  }
  return next_coming_ - first;
}

void ChunkReader::take_values(size_t count, Column& out, Row first) {
  if (encoding_ != PageEncoding::dictionary && encoding_ != PageEncoding::plain_dictionary) {
    if (!values_) values_ = make_decoder(encoding_, column_.element, value_bytes_);
    return convert_values(values_->take(count), column_, schema_, out, first);
  }
  if (ByteInput in(value_bytes_); !indexes_) {
    const auto bits = in.fixed<uint8_t>();
    indexes_.emplace(in.rest(), bits);
  }
  index_buffer_.resize(count);
  indexes_->take(std::span(index_buffer_));
  if (!dictionary_) throw damaged("a page refers to a dictionary that is not there");
  if (out.storage() == Storage::string) out.borrow_from(dictionary_);
  dictionary_->visit([&, size = dictionary_->size()]<class T>(const T* known) {
    for (T* value = out.values<T>() + first; const uint32_t index : index_buffer_) {
      if (index >= size) throw damaged("a page refers to a value that its dictionary lacks");
      *value++ = known[index];
    }
  });
}

void ChunkReader::take_entries(size_t count, Entries& entries) {
  const auto first = static_cast<Row>(entries.values.size());
  entries.values.resize(first + count);
  left_in_page_ -= count;
  size_t present = count;
  if (column_.definition > 0) {
    entries.definitions.resize(first + count);
    definitions_.take(std::span(entries.definitions).subspan(first));
    const std::string_view levels(reinterpret_cast<const char*>(&entries.definitions[first]), count);
    // Mostly there is no NULL, which this finds out quickly.
    const bool are_alike = levels.substr(1) == levels.substr(0, count - 1);
    const auto greatest = static_cast<char>(column_.definition);
    present =
        are_alike ? (levels[0] == greatest ? count : 0) : static_cast<size_t>(std::ranges::count(levels, greatest));
  }
  if (!wants_values_) return void(std::fill_n(entries.values.null_mask() + first, count, 1));
  if (present > 0) take_values(present, entries.values, first);
  if (present < count)
    spread(entries.values, first, std::span(entries.definitions).subspan(first), column_.definition, present);
}

Entries ChunkReader::read(size_t rows, DecodingAllowance& allowance) {
  constexpr size_t bytes_an_entry = 20;
  Entries entries{{column_.type.storage(), 0}};
  const bool is_flat = column_.repetition == 0;
  while ((rows > 0 || !is_flat) && next_page()) {
    const size_t count = is_flat ? std::min(rows, left_in_page_) : take_repetitions(rows, entries.repetitions);
    if (count == 0) break;
    if (is_flat) rows -= count;
    allowance.spend(count * bytes_an_entry);
    take_entries(count, entries);
  }
  if (rows > 0) throw damaged(fmt::format("the column {} has fewer rows than its row group", shown(column_.path)));
  return entries;
}

}  // namespace weir::parquet
