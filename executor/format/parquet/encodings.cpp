#include "executor/format/parquet/encodings.h"

#include <algorithm>

namespace weir::parquet {
namespace {

/// Integers as their differences, in blocks whose parts each have a width of their own.
class DeltaNumbers {
 public:
  explicit DeltaNumbers(std::string_view bytes) : in_(bytes) {
    const uint64_t block = in_.varint();
    parts_ = in_.varint();
    left_ = in_.varint();
    value_ = static_cast<uint64_t>(in_.zigzag());
    if (parts_ == 0 || block == 0 || block > INT32_MAX || parts_ > block || block % (8 * parts_) != 0)
      throw damaged("a page has blocks of an impossible size");
    part_size_ = block / parts_;
  }

  int64_t next() {
    if (left_-- == 0) throw damaged("a page has fewer values than it claims");
    if (std::exchange(is_first_, false)) return static_cast<int64_t>(value_);
    if (left_in_part_ == 0) begin_part();
    --left_in_part_;
    const auto word = static_cast<uint64_t>(load<__uint128_t>(packed_ + bit_ / 8) >> (bit_ % 8));
    bit_ += bits_;
    value_ += least_ + (bits_ == 64 ? word : word & ((uint64_t{1} << bits_) - 1));
    return static_cast<int64_t>(value_);
  }

  /// What follows all the numbers. It must not have given any.
  std::string_view rest() const {
    DeltaNumbers ahead = *this;
    for (uint64_t passed = 1; passed < left_; passed += part_size_) ahead.begin_part();
    return ahead.in_.rest();
  }

 private:
  void begin_part() {
    if (widths_.empty()) {
      least_ = static_cast<uint64_t>(in_.zigzag());
      widths_ = in_.take(parts_);
    }
    bits_ = static_cast<uint8_t>(widths_[0]);
    widths_.remove_prefix(1);
    if (bits_ > 64) throw damaged("a page has numbers of over 64 bits");
    packed_ = in_.take(part_size_ * bits_ / 8).data();
    bit_ = 0;
    left_in_part_ = part_size_;
  }

  ByteInput in_;
  uint64_t parts_ = 0;
  uint64_t part_size_ = 0;
  uint64_t left_ = 0;
  uint64_t value_ = 0;
  bool is_first_ = true;
  uint64_t least_ = 0;
  std::string_view widths_;
  const char* packed_ = nullptr;
  unsigned bits_ = 0;
  uint64_t bit_ = 0;
  uint64_t left_in_part_ = 0;
};

/// Holds what it last gave.
class BufferingDecoder : public ValueDecoder {
 protected:
  explicit BufferingDecoder(const SchemaElement& column)
      : width_(stored_width(column)), has_texts_(column.physical >= Physical::bytes) {}

  /// For values of one width, one after another.
  RawValues evenly(const char* bytes, size_t count) {
    if (!has_texts_) return {count, bytes};
    return texts(count, [&] { return std::string_view(std::exchange(bytes, bytes + width_), width_); });
  }

  template <class Next>
  RawValues texts(size_t count, Next next) {
    texts_.resize(count);
    std::ranges::generate(texts_, next);
    return {count, nullptr, texts_};
  }

  size_t width_;
  std::vector<uint8_t> numbers_;

 private:
  bool has_texts_;
  std::vector<std::string_view> texts_;
};

class PlainDecoder final : public BufferingDecoder {
 public:
  PlainDecoder(const SchemaElement& column, std::string_view bytes) : BufferingDecoder(column), in_(bytes) {}

  RawValues take(size_t count) override {
    return width_ > 0 ? evenly(in_.take(count * width_).data(), count)
                      : texts(count, [this] { return in_.take(in_.fixed<uint32_t>()); });
  }

 private:
  ByteInput in_;
};

class BooleanDecoder final : public BufferingDecoder {
 public:
  BooleanDecoder(const SchemaElement& column, std::string_view bytes, bool has_runs)
      : BufferingDecoder(column), bits_(bytes) {
    if (ByteInput in(bytes); has_runs) runs_.emplace(in.take(in.fixed<uint32_t>()), 1);
  }

  RawValues take(size_t count) override {
    numbers_.resize(count);
    if (runs_) runs_->take(std::span(numbers_));
    if (!runs_ && next_ + count > 8 * bits_.size()) throw damaged("a page has fewer values than it claims");
    for (size_t i = 0; !runs_ && i < count; ++i, ++next_)
      numbers_[i] = (static_cast<uint8_t>(bits_[next_ / 8]) >> (next_ % 8)) & 1U;
    return {count, reinterpret_cast<const char*>(numbers_.data())};
  }

 private:
  std::string_view bits_;
  size_t next_ = 0;
  std::optional<RunDecoder> runs_;
};

class DeltaDecoder final : public BufferingDecoder {
 public:
  DeltaDecoder(const SchemaElement& column, std::string_view bytes) : BufferingDecoder(column), deltas_(bytes) {}

  RawValues take(size_t count) override {
    numbers_.resize(count * width_ + sizeof(int64_t));
    char* const bytes = reinterpret_cast<char*>(numbers_.data());
    for (size_t i = 0; i < count; ++i) store(bytes + i * width_, deltas_.next());
    return {count, bytes};
  }

 private:
  DeltaNumbers deltas_;
};

/// All sizes come first. With prefixes, so do the numbers of bytes that each value shares with the one before it.
class DeltaTextDecoder final : public BufferingDecoder {
 public:
  DeltaTextDecoder(const SchemaElement& column, std::string_view bytes, bool has_prefixes)
      : BufferingDecoder(column),
        prefixes_(has_prefixes ? std::optional{DeltaNumbers(bytes)} : std::nullopt),
        sizes_(prefixes_ ? prefixes_->rest() : bytes),
        in_(sizes_.rest()) {}

  RawValues take(size_t count) override {
    arena_ = {};
    return texts(count, [this] {
      const std::string_view own = in_.take(static_cast<uint32_t>(sizes_.next()));
      const size_t shared = prefixes_ ? static_cast<uint32_t>(prefixes_->next()) : 0;
      if (shared > last_.size() || (width_ > 0 && shared + own.size() != width_))
        throw damaged("a page has a value of an impossible size");
      return prefixes_ ? arena_.copy(last_.erase(shared).append(own)) : own;
    });
  }

 private:
  std::optional<DeltaNumbers> prefixes_;
  DeltaNumbers sizes_;
  ByteInput in_;
  std::string last_;
  StringArena arena_;
};

/// The first bytes of all values, then their second bytes, and so on.
class ByteStreamDecoder final : public BufferingDecoder {
 public:
  ByteStreamDecoder(const SchemaElement& column, std::string_view bytes) : BufferingDecoder(column), bytes_(bytes) {}

  RawValues take(size_t count) override {
    const size_t total = bytes_.size() / width_;
    if (next_ + count > total) throw damaged("a page has fewer values than it claims");
    numbers_.resize(count * width_);
    for (size_t stream = 0; stream < width_; ++stream) {
      for (size_t i = 0; i < count; ++i)
        numbers_[i * width_ + stream] = static_cast<uint8_t>(bytes_[stream * total + next_ + i]);
    }
    next_ += count;
    return evenly(reinterpret_cast<const char*>(numbers_.data()), count);
  }

 private:
  std::string_view bytes_;
  size_t next_ = 0;
};

}  // namespace

RunDecoder::RunDecoder(std::string_view bytes, unsigned bits) : in_(bytes), bits_(bits) {
  if (bits > 32) throw damaged("a page has indexes of over 32 bits");
}

template <class T>
void RunDecoder::take(std::span<T> values) {
  while (!values.empty()) {
    if (left_ == 0) {
      const uint64_t header = in_.varint();
      left_ = std::min<uint64_t>(header >> 1U, UINT32_MAX);
      const bool is_packed = (header & 1U) != 0;
      // The last group may be cut short after its last value.
      const std::string_view bytes =
          in_.take(is_packed ? std::min<uint64_t>(left_ * bits_, in_.size()) : (bits_ + 7) / 8);
      if (is_packed) left_ = bits_ == 0 ? 8 * left_ : 8 * bytes.size() / bits_;
      packed_ = is_packed ? bytes.data() : nullptr;
      bit_ = repeated_ = 0;
      if (!is_packed) bytes.copy(reinterpret_cast<char*>(&repeated_), bytes.size());
    }
    const std::span<T> part = values.first(std::min<uint64_t>(left_, values.size()));
    if (packed_ == nullptr) {
      std::ranges::fill(part, static_cast<T>(repeated_));
    } else {
      const char* const packed = packed_;
      const unsigned bits = bits_;
      const uint64_t mask = (uint64_t{1} << bits) - 1;
      for (uint64_t bit = std::exchange(bit_, bit_ + part.size() * bits); T & value : part) {
        value = static_cast<T>((load<uint64_t>(packed + bit / 8) >> (bit % 8)) & mask);
        bit += bits;
      }
    }
    left_ -= part.size();
    values = values.subspan(part.size());
  }
}

template void RunDecoder::take(std::span<uint8_t> values);
template void RunDecoder::take(std::span<uint32_t> values);

void append_runs(std::string& out, std::span<const uint8_t> levels) {
  while (!levels.empty()) {
    const uint8_t level = levels[0];
    const auto count = static_cast<size_t>(
        std::ranges::find_if(levels, [level](uint8_t other) { return other != level; }) - levels.begin());
    append_varint(out, 2 * count);
    out += static_cast<char>(level);
    levels = levels.subspan(count);
  }
}

size_t stored_width(const SchemaElement& column) {
  static constexpr std::array<size_t, 7> widths{1, 4, 8, 12, 4, 8, 0};
  return column.physical == Physical::fixed ? column.width : widths.at(static_cast<size_t>(column.physical.value()));
}

std::unique_ptr<ValueDecoder> make_decoder(PageEncoding encoding, const SchemaElement& column, std::string_view bytes) {
  const Physical physical = column.physical.value();
  if (physical == Physical::boolean && (encoding == PageEncoding::plain || encoding == PageEncoding::rle))
    return std::make_unique<BooleanDecoder>(column, bytes, encoding == PageEncoding::rle);
  if (encoding == PageEncoding::plain) return std::make_unique<PlainDecoder>(column, bytes);
  if (encoding == PageEncoding::delta && (physical == Physical::int32 || physical == Physical::int64))
    return std::make_unique<DeltaDecoder>(column, bytes);
  if ((encoding == PageEncoding::delta_lengths || encoding == PageEncoding::delta_strings) &&
      physical >= Physical::bytes)
    return std::make_unique<DeltaTextDecoder>(column, bytes, encoding == PageEncoding::delta_strings);
  if (encoding == PageEncoding::byte_streams && physical != Physical::bytes)
    return std::make_unique<ByteStreamDecoder>(column, bytes);
  throw damaged("a page has an encoding that does not go with its column's type");
}

}  // namespace weir::parquet
