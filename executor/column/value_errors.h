#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace weir {

/// `no_value` is a NULL that is no error, and is never counted.
enum class ValueError : uint8_t { none, overflow, division_by_zero, failed_cast, no_time, several_rows, no_value };

/// Counts the values that became NULL because they could not be computed, and the rows that no window could place.
class ValueErrors {
 public:
  void add(ValueError error, uint64_t count = 1) { counts_[place_of(error)] += count; }
  void add(const ValueErrors& other);

  uint64_t total() const;
  /// Returns the kind of error that was counted most often, or `none`.
  ValueError any() const;

  /// Returns one notice for each kind of error that was counted.
  std::vector<std::string> notices() const;

 private:
  /// Checkpoints store exactly five counts, so `several_rows` uses the place of `none`, which is never counted.
  static size_t place_of(ValueError error) {
    return error == ValueError::several_rows ? 0 : static_cast<size_t>(error);
  }

  std::array<uint64_t, 5> counts_{};
};

/// A value, or why there is none.
template <class T>
struct Checked {
  Checked(T result) : value(result) {}
  Checked(ValueError why) : error(why) {}

  T value{};
  ValueError error = ValueError::none;
};

}  // namespace weir
