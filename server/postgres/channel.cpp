#include "server/postgres/channel.h"

#include "executor/platform/cancellation.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "server/wire.h"

namespace weir::postgres {
namespace {

constexpr size_t usual_bytes = size_t{16} << 10U;
/// For the messages before a client has logged in.
constexpr size_t most_early_bytes = 10'000;

std::string_view sql_state_of(const UserError& error) {
  using enum ErrorCode;
  static const std::map<ErrorCode, std::string_view> states{
      {syntax, "42601"},    {unknown_name, "42P01"}, {already_exists, "42P07"}, {type_mismatch, "42804"},
      {invalid, "42000"},   {unsupported, "0A000"},  {bad_row, "22P02"},        {limit, "54000"},
      {forbidden, "42501"}, {io, "58030"},           {storage, "XX001"},        {disk_full, "53100"},
      {cancelled, "57014"}, {replaced, "40001"},     {internal, "XX000"},       {unauthorized, "28P01"},
      {busy, "53000"},      {timeout, "08006"},      {token_expired, "28000"},  {scope_limit, "53400"}};
  // Every format's decoder reports a bad row by its message alone.
  const auto says = [&error](std::string_view words) {
    return error.code() == bad_row && std::string_view(error.what()).find(words) != std::string_view::npos;
  };
  if (says(" is NOT NULL, but has no value")) return "23502";
  if (says(" is out of range for ")) return "22003";
  return error.sql_state().empty() ? states.at(error.code()) : error.sql_state();
}

void add_report(MessageWriter& message, std::string_view severity, std::string_view state, std::string_view text) {
  message.number('S').text(severity).number('V').text(severity).number('C').text(state).number('M').text(text);
}

void append_error(std::string& out, const UserError& error, std::string_view severity, std::string_view sql) {
  MessageWriter message(out, 'E');
  add_report(message, severity, sql_state_of(error), error.what());
  if (!error.hint().empty()) message.number('H').text(error.hint());
  if (const std::optional<Span>& span = error.span();
      span && span->end > 0 && span->begin <= sql.size() && !sql.empty())
    message.number('P').text(std::to_string(1 + count_code_points(sql.substr(0, span->begin))));
  message.number('\0');
}

}  // namespace

size_t Channel::most_bytes() const {
  return std::max(services_.options.message_bytes, services_.engine.limits().sql_bytes + usual_bytes);
}

/// The buffer grows only as bytes arrive, whatever size a message claims.
bool Channel::fill(size_t count, std::optional<Deadline> deadline, const std::stop_token& stop) {
  while (end_ - begin_ < count) {
    flush(stop);
    std::copy(in_.begin() + static_cast<ptrdiff_t>(begin_), in_.begin() + static_cast<ptrdiff_t>(end_), in_.begin());
    end_ -= std::exchange(begin_, 0);
    const size_t wanted = std::max(usual_bytes, std::min(count, 2 * end_));
    if (wanted > in_.size() || (end_ == 0 && !deadline && in_.size() > usual_bytes)) {
      if (!share_.resize(wanted - usual_bytes))
        throw FatalError(too_much_in_flight(count, services_.options.bytes_in_flight));
      in_.resize(wanted);
      in_.shrink_to_fit();
    }
    const std::span<char> space = std::span(in_).subspan(end_);
    const size_t got = encryption_ ? encryption_->read(space, deadline, stop) : peer_.read(space, deadline, stop);
    end_ += got;
    if (got > 0) continue;
    if (services_.stopping.stop_requested()) throw FatalError(server_is_stopping().with_sql_state("57P01"));
    if (stop.stop_requested()) return false;
    throw FatalError({ErrorCode::timeout, fmt::format("a message came too slowly, or paused for over {} (--timeout)",
                                                      to_string(services_.options.timeout))});
  }
  return true;
}

std::optional<Message> Channel::take(size_t type_bytes, size_t most, std::optional<Deadline> deadline,
                                     const std::stop_token& stop) {
  constexpr size_t least_bytes_a_second = size_t{16} << 10U;
  if (!fill(1, deadline, stop)) return std::nullopt;
  const Deadline limit = deadline.value_or(std::chrono::steady_clock::now() + services_.options.timeout);
  if (!fill(type_bytes + 4, limit, stop)) return std::nullopt;
  const size_t size = FieldReader({in_.data() + begin_ + type_bytes, 4}).number<uint32_t>();
  if (size < 4 || (size > most && most == most_early_bytes))
    throw FatalError(protocol_violation("this is not a message of PostgreSQL's protocol"));
  if (size > most) throw FatalError({ErrorCode::limit, over_limit("the message", most, "--max-message-size")});
  if (!fill(type_bytes + size, limit + std::chrono::seconds{size / least_bytes_a_second}, stop)) return std::nullopt;
  const char* const first = in_.data() + std::exchange(begin_, begin_ + type_bytes + size);
  return Message{first[0], {first + type_bytes + 4, size - 4}};
}

void Channel::start_tls(const Tls& tls) {
  // Such bytes could be anybody's, and would pass for encrypted ones.
  if (begin_ != end_) throw FatalError(protocol_violation("a message came before the handshake of TLS"));
  flush();
  encryption_.emplace(peer_, tls);
}

std::string_view Channel::read_startup() { return take(0, most_early_bytes, login_deadline_, {}).value().body; }

Message Channel::read_login() { return take(1, most_early_bytes, login_deadline_, {}).value(); }

Message Channel::read() { return take(1, most_bytes(), std::nullopt, {}).value(); }

std::optional<Message> Channel::read_copy(const std::stop_token& stop) {
  return take(1, most_bytes(), std::chrono::steady_clock::now() + services_.options.timeout, stop);
}

std::optional<Message> Channel::peek() const {
  const std::string_view rest = std::string_view(in_).substr(begin_, end_ - begin_);
  const size_t size = rest.size() > 4 ? FieldReader(rest.substr(1)).number<uint32_t>() : 0;
  return size >= 4 && size < rest.size() ? std::optional{Message{rest[0], rest.substr(5, size - 4)}} : std::nullopt;
}

void Channel::send_error(const UserError& error, std::string_view sql) { append_error(out, error, "ERROR", sql); }

void Channel::send_fatal(const UserError& error) { append_error(out, error, "FATAL", {}); }

void Channel::send_notice(const std::string& text, bool is_warning) {
  MessageWriter message(out, 'N');
  add_report(message, is_warning ? "WARNING" : "NOTICE", is_warning ? "01000" : "00000", text);
  message.number('\0');
}

void Channel::flush(const std::stop_token& stop) {
  if (!out.empty() && encryption_) encryption_->write(out, stop);
  if (!out.empty()) out.erase(0, encryption_ ? out.size() : peer_.write(out, stop));
  if (out.empty() && out.capacity() > 64 * usual_bytes) out.shrink_to_fit();
}

void Channel::flush_if_full(const std::stop_token& stop) {
  if (out.size() >= 4 * usual_bytes) flush(stop);
}

}  // namespace weir::postgres
