#pragma once

#include <string>
#include <vector>

#include "parser/value/written_time.h"

namespace weir {

/// A layout of dates and times, as Java writes it (`dd/MM/yyyy HH:mm`) or as `strftime` does (`%d/%m/%Y %H:%M`).
class TimePattern {
 public:
  /// Only for input, which is read once, can the year be left to the clock.
  enum class Use : uint8_t { reading, writing, reading_input };

  /// Throws `std::invalid_argument`, whose text can follow the pattern in a sentence.
  explicit TimePattern(std::string_view pattern, Use use = Use::reading);

  /// A pattern of only a date also reads one that a time follows. One with no year takes the latest that does not put
  /// the time more than a day ahead of `now`.
  std::optional<WrittenTime> read(std::string_view text, Instant now = {}) const;
  bool has_year() const { return has(Field::year); }

  void write(std::string& out, Instant time, const TimeZone& zone) const;

  const std::string& text() const { return text_; }
  /// What it implies for dates that it does not fit.
  DayOrder day_order() const;

 private:
  enum class Field : uint8_t {
    year,
    month,
    day,
    hour,
    minute,
    second,
    fraction,
    half_of_day,
    weekday,
    zone,
    literal,
    optional_start,
    optional_end,
  };

  struct Part {
    Field field;
    /// How many letters spell it in Java's manner.
    size_t width = 0;
    std::string literal{};
    /// The one that spells it.
    char letter = 0;
  };

  struct Reading;

  void add_java_parts(std::string_view pattern);
  size_t add_letters(std::string_view pattern);
  size_t place_of(Field field) const;
  bool has(Field field) const { return place_of(field) < parts_.size(); }
  bool take(size_t index, Reading& reading) const;

  std::string text_;
  Use use_;
  std::vector<Part> parts_;
};

}  // namespace weir
