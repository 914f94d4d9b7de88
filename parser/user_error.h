#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weir {

/// Byte offsets into a script.
struct Span {
  size_t begin = 0;
  size_t end = 0;
};

/// Checkpoints store these numbers.
enum class ErrorCode : uint8_t {
  syntax,
  unknown_name,
  already_exists,
  type_mismatch,
  invalid,
  unsupported,
  bad_row,
  limit,
  forbidden,
  io,
  storage,
  disk_full,
  cancelled,
  replaced,
  internal,
  unauthorized,
  busy,
  timeout,
  token_expired,
  scope_limit,
};

/// Returns the code's name in replies to clients, such as `syntax_error`.
std::string_view to_string(ErrorCode code);

/// Something that a user can put right. Any other exception is a fault of Weir's.
class UserError : public std::runtime_error {
 public:
  UserError(ErrorCode code, const std::string& message, std::optional<Span> span = {}, std::string hint = {});

  /// An error in input data, whose message already names the place. A `column` of 0 is unknown.
  static UserError in_data(ErrorCode code, const std::string& message, size_t line, size_t column = 0);

  /// Returns `error` itself if it is a UserError. Running out of memory becomes `busy`, and anything else `internal`.
  static UserError from(const std::exception& error);

  ErrorCode code() const { return code_; }
  /// Sets PostgreSQL's SQLSTATE, for an error where that says more than `code` does. `state` must be a string literal.
  UserError with_sql_state(std::string_view state) && {
    sql_state_ = state;
    return std::move(*this);
  }
  std::string_view sql_state() const { return sql_state_; }
  const std::optional<Span>& span() const { return span_; }
  const std::string& hint() const { return hint_; }
  /// Lines and columns count from 1, and are 0 if unknown.
  size_t line() const { return line_; }
  size_t column() const { return column_; }

  /// Turns the span into a line, a column and an excerpt of `script`. An error with no span uses `fallback`.
  void locate(std::string_view script, std::optional<Span> fallback = {});

  /// Sets the span, unless the error already has a span or a line.
  void point_to(Span span) {
    if (!span_ && line_ == 0) span_ = span;
  }

  /// Puts `context` and a colon before the message.
  void add_context(std::string_view context);

  /// Puts `stand_in` wherever the message or the hint has `secret`.
  void hide(std::string_view secret, std::string_view stand_in);

  /// The message and the hint, on one line.
  std::string with_hint() const;
  /// The message and its place, then the excerpt with a caret and the hint.
  std::string describe() const;

 private:
  std::string hide_secrets(std::string_view script, Span place);

  ErrorCode code_;
  std::string_view sql_state_;
  std::optional<Span> span_;
  std::string hint_;
  std::string excerpt_;
  size_t line_ = 0;
  size_t column_ = 0;
};

/// Returns a hint for an unknown name: `did you mean "x"?` if a candidate is close, or else the list of candidates if
/// it is short. Otherwise the hint is empty.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// Returns the message `subject was written by a newer Weir`, with both format versions.
std::string newer_format(std::string_view subject, uint64_t found, uint64_t known);

/// Like `newer_format`, but `found` may also be older than any version that a release has written.
std::string unknown_format(std::string_view subject, uint64_t found, uint64_t latest);

/// Returns the error `what is not supported`.
UserError unsupported(std::string_view what, std::optional<Span> span = {}, std::string hint = {});

}  // namespace weir
