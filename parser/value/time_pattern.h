#pragma once

#include <string>
#include <vector>

#include "parser/value/written_time.h"

namespace weir {

/// A layout of dates and times, as Java writes it (`dd/MM/yyyy HH:mm`) or as `strftime` does (`%d/%m/%Y %H:%M`).
class TimePattern {
 public:
  /// `reading_input` is for a stream's input. Only there may a pattern lack the year, which then comes from the clock.
  /// That is safe because input is read only once.
  enum class Use : uint8_t { reading, writing, reading_input };

  /// Throws `std::invalid_argument` for a bad pattern. Its message completes a sentence that starts with "the pattern".
  explicit TimePattern(std::string_view pattern, Use use = Use::reading);

  /// Returns nothing if `text` does not fit. A pattern with only a date also accepts a time after the date. A pattern
  /// with no year takes the latest year that puts the time at most a day after `now`.
  std::optional<WrittenTime> read(std::string_view text, Instant now = {}) const;
  bool has_year() const { return has(Field::year); }

  void write(std::string& out, Instant time, const TimeZone& zone) const;

  const std::string& text() const { return text_; }
  /// Returns the order of day and month in the pattern. It also applies to dates that do not fit the pattern.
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
    /// How many letters the part has in Java's notation, such as 4 for `yyyy`.
    size_t width = 0;
    std::string literal{};
    /// The pattern letter that the part was written with.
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
