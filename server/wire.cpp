#include "server/wire.h"

#include <fmt/core.h>

#include "executor/format/row_writer.h"
#include "parser/value/text.h"

namespace weir {
namespace {

std::string place_json(size_t number) { return number == 0 ? "null" : std::to_string(number); }

unsigned status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::unauthorized:
    case ErrorCode::token_expired:
      return 401;
    case ErrorCode::scope_limit:
      return 429;
    case ErrorCode::timeout:
      return 408;
    case ErrorCode::forbidden:
      return 403;
    case ErrorCode::already_exists:
      return 409;
    case ErrorCode::limit:
      return 413;
    case ErrorCode::storage:
    case ErrorCode::internal:
      return 500;
    case ErrorCode::disk_full:
      return 507;
    case ErrorCode::busy:
    case ErrorCode::cancelled:
      return 503;
    default:
      return 400;
  }
}

}  // namespace

std::string error_json(const UserError& error) {
  return fmt::format(R"({{"code":"{}","message":{},"line":{},"column":{}}})", to_string(error.code()),
                     json_string(error.describe()), place_json(error.line()), place_json(error.column()));
}

std::string error_message(const std::string& id, const UserError& error) {
  return fmt::format(R"({{"type":"error","id":{},"error":{}}})", id, error_json(error));
}

HttpReply error_reply(const UserError& error, std::optional<unsigned> status) {
  HttpReply reply{status.value_or(status_of(error.code())), fmt::format(R"({{"error":{}}})", error_json(error))};
  reply.error = error;
  if (reply.status == 401) reply.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (error.code() == ErrorCode::busy || error.code() == ErrorCode::scope_limit)
    reply.headers.emplace_back("Retry-After", "1");
  return reply;
}

UserError too_much_in_flight(size_t bytes, size_t limit) {
  if (bytes > limit) return {ErrorCode::limit, over_limit("the request", limit, "--max-in-flight")};
  return {ErrorCode::busy,
          over_limit("the size of all requests under way", limit, "--max-in-flight"),
          {},
          "try again shortly"};
}

std::string input_json(const InferredInput& input) {
  std::vector<std::string> options;
  options.reserve(input.options.size());
  for (const auto& [key, value] : input.options) options.push_back(json_string(key) + ':' + json_string(value));
  std::vector<std::string> offers(input.offers.size());
  std::ranges::transform(input.offers, offers.begin(), [](const InferredInput::Offer& offer) {
    return fmt::format(R"({{"column":{},"meaning":{},"type":"{}","options":{{{}:{}}}}})", json_string(offer.column),
                       json_string(offer.meaning), to_string(offer.type), json_string(offer.option.first),
                       json_string(offer.option.second));
  });
  return fmt::format(R"({{"columns":{}{}{}{}}})", columns_json(input.columns),
                     options.empty() ? "" : R"(,"options":{)" + joined(options, ",") + '}',
                     input.notices.empty() ? "" : R"(,"notices":)" + json_strings(input.notices),
                     offers.empty() ? "" : R"(,"offers":[)" + joined(offers, ",") + ']');
}

std::string layout_members(const ResultLayout& layout) {
  const auto name_json = [](const std::optional<std::string>& name) { return name ? json_string(*name) : "null"; };
  std::string out = fmt::format(R"("key":{},"time":{},"order":[)", json_strings(layout.key), name_json(layout.time));
  for (const auto& [column, key] : layout.order)
    out += fmt::format(R"({{"column":{},"descending":{},"nulls_first":{}}},)", name_json(column), key.descending,
                       key.nulls_first);
  close_list(out);
  return out;
}

bool is_refusal_of_load(const UserError& error) {
  using enum ErrorCode;
  return std::ranges::count(std::array{busy, scope_limit, disk_full, timeout}, error.code()) > 0;
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

std::string json_strings(std::span<const std::string> texts) {
  std::string out = "[";
  for (const std::string& text : texts) out += json_string(text) + ',';
  close_list(out);
  return out;
}

std::string receipt_members(const IngestReply& reply, bool omits_empty_errors) {
  std::string out =
      fmt::format(R"("accepted":{},"duplicates":{},"rejected":{})", reply.accepted, reply.duplicates, reply.rejected);
  if (!reply.errors.empty() || !omits_empty_errors) {
    out += R"(,"errors":[)";
    for (const RejectedRow& row : reply.errors)
      out += fmt::format(R"({{"line":{},"message":{}}},)", row.line, json_string(row.message));
    close_list(out);
  }
  return reply.notices.empty() ? out : out + R"(,"notices":)" + json_strings(reply.notices);
}

bool asks_for_quotes(std::string_view text) {
  if (text == "string") return true;
  if (text.empty() || text == "number") return false;
  throw UserError(ErrorCode::invalid, R"("numbers" can only be "string" or "number")");
}

void close_list(std::string& out) {
  if (out.back() == ',') out.pop_back();
  out += ']';
}

}  // namespace weir
