// This uses no library for such tokens, because Debian's reads a token's JSON before it checks the signature, and
// compares signatures in a time that tells how much of them is right.

#include "server/auth/signed_tokens.h"

#include <absl/strings/escaping.h>
#include <boost/json.hpp>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <map>

namespace weir {
namespace {

namespace json = boost::json;

UserError invalid_token(const std::string& why) {
  return {ErrorCode::unauthorized, "the token is not valid, because " + why};
}

std::string signature_of(std::string_view text, const std::string& key) {
  return absl::WebSafeBase64Escape(keyed_hash(key, text));
}

json::object object_in(std::string_view text, std::string_view what) {
  json::error_code error;
  json::value value = json::parse(text, error);
  if (error || !value.is_object()) throw invalid_token(fmt::format("its {} must be a JSON object", what));
  return std::move(value.get_object());
}

json::object decoded_object(std::string_view encoded, std::string_view what) {
  std::string text;
  return object_in(absl::WebSafeBase64Unescape(std::string(encoded), &text) ? text : "", what);
}

std::optional<Instant> time_claim(const json::object& claims, std::string_view name) {
  const json::value* seconds = claims.if_contains(name);
  if (seconds == nullptr) return std::nullopt;
  // A time in milliseconds is beyond this, and would make a token that never expires.
  constexpr double most_seconds = 1e11;
  if (!seconds->is_number() || seconds->to_number<double>() < 0 || seconds->to_number<double>() > most_seconds)
    throw invalid_token(fmt::format("its {} must be a number of seconds since 1970", shown(name)));
  return instant_at(static_cast<int64_t>(seconds->to_number<double>() * 1e6));
}

TokenScope::Condition condition_in(std::string_view column, const json::value& given, std::string_view object) {
  const auto fault = [&](std::string_view what) {
    return invalid_token(fmt::format("the value for the column {} of {} {}", shown(column), shown(object), what));
  };
  TokenScope::Condition condition{std::string(column), {}};
  for (const json::value& value :
       given.is_array() ? std::span(given.get_array().data(), given.get_array().size()) : std::span(&given, 1)) {
    if (!value.is_string() && !value.is_int64() && !value.is_bool())
      throw fault("must be a string, a whole number, true or false, or a list of those");
    condition.values.push_back(value.is_string()  ? TokenScope::Condition::Claim{std::string(value.get_string())}
                               : value.is_int64() ? TokenScope::Condition::Claim{value.get_int64()}
                                                  : TokenScope::Condition::Claim{value.get_bool()});
  }
  if (condition.values.empty()) throw fault("is an empty list");
  std::ranges::sort(condition.values);
  condition.values.erase(std::ranges::unique(condition.values).begin(), condition.values.end());
  return condition;
}

/// In the order of their names. Names ignore letter case, so two that differ only in that would be ambiguous.
std::map<std::string, const json::key_value_pair*> members_by_name(const json::object& object) {
  std::map<std::string, const json::key_value_pair*> members;
  for (const json::key_value_pair& member : object) {
    if (!members.emplace(lower_case(member.key()), &member).second)
      throw invalid_token(fmt::format("it names {} twice", shown(member.key())));
  }
  return members;
}

std::vector<TokenScope::Grant> grants_in(const json::object& claims, std::string_view name) {
  const json::value* objects = claims.if_contains(name);
  if (objects == nullptr) return {};
  if (!objects->is_object())
    throw invalid_token(fmt::format("its {} must be an object, with a filter under each name", shown(name)));
  std::vector<TokenScope::Grant> grants;
  for (const auto& [object, member] : members_by_name(objects->get_object())) {
    const json::value& filter = member->value();
    TokenScope::Grant& grant = grants.emplace_back(TokenScope::Grant{std::string(member->key()), {}});
    if (filter.is_string() && filter.get_string() == "*") continue;
    if (!filter.is_object() || filter.get_object().empty())
      throw invalid_token(
          fmt::format(R"(the filter for {} must have a value under each of some columns, or be "*" for all rows)",
                      shown(grant.object)));
    for (const auto& [column, values] : members_by_name(filter.get_object()))
      grant.filter.insert(grant.filter.end(), condition_in(values->key(), values->value(), grant.object));
  }
  return grants;
}

json::object as_json(std::span<const TokenScope::Grant> grants) {
  json::object all;
  for (const auto& [object, filter] : grants) {
    json::object& columns = all[lower_case(object)].emplace_object();
    for (const auto& [column, values] : filter) {
      json::array& list = columns[column].emplace_array();
      for (const TokenScope::Condition::Claim& value : values)
        std::visit([&list](const auto& each) { list.emplace_back(each); }, value);
    }
  }
  return all;
}

Claims claims_in(const json::object& claims) {
  const std::optional<Instant> expires_at = time_claim(claims, "exp");
  if (!expires_at) throw invalid_token(R"(it has no "exp")");
  TokenScope scope{grants_in(claims, "read"), grants_in(claims, "send"), ""};
  scope.id = absl::WebSafeBase64Escape(
      keyed_hash("scope", json::serialize(as_json(scope.read)) + json::serialize(as_json(scope.send))));
  return {std::move(scope), *expires_at};
}

}  // namespace

std::string keyed_hash(std::string_view key, std::string_view text) {
  std::string hash(32, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
           text.size(), reinterpret_cast<unsigned char*>(hash.data()), nullptr) == nullptr)
    throw std::bad_alloc();
  return hash;
}

UserError token_has_expired() { return {ErrorCode::token_expired, "the token has expired"}; }

std::optional<Claims> read_signed_token(std::string_view token, std::span<const std::string> keys, Instant now) {
  if (std::ranges::count(token, '.') != 2) return std::nullopt;
  const std::string_view text = token.substr(0, token.rfind('.'));
  const auto has_signed = [text, given = token.substr(text.size() + 1)](const std::string& key) {
    const std::string right = signature_of(text, key);
    return !key.empty() && right.size() == given.size() && CRYPTO_memcmp(right.data(), given.data(), right.size()) == 0;
  };
  if (std::ranges::none_of(keys, has_signed)) return std::nullopt;
  const size_t dot = text.find('.');
  json::object header = decoded_object(text.substr(0, dot), "header");
  if (header["alg"] != "HS256" || header.contains("crit"))
    throw invalid_token(R"(its header must have "alg": "HS256", and no "crit")");
  const json::object given = decoded_object(text.substr(dot + 1), "claims");
  Claims claims = claims_in(given);
  if (claims.expires_at <= now) throw token_has_expired();
  if (time_claim(given, "nbf") > now) throw invalid_token(R"(the time of its "nbf" has not come yet)");
  return claims;
}

std::string sign_token(std::string_view claims, const std::string& key, Instant expires_at) {
  json::object object = object_in(claims, "claims");
  object.emplace("exp", micros_of(expires_at) / 1'000'000);
  const TokenScope scope = claims_in(object).scope;
  if (scope.read.empty() && scope.send.empty()) throw invalid_token(R"(it names nothing under "read" or "send")");
  const std::string text = absl::WebSafeBase64Escape(R"({"alg":"HS256","typ":"JWT"})") + '.' +
                           absl::WebSafeBase64Escape(json::serialize(object));
  return text + '.' + signature_of(text, key);
}

void check_signing_key(const std::string& key, std::string_view variable) {
  if (key.size() < 32)
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} must have 32 bytes or more; openssl rand -hex 32 makes a good one", variable));
}

}  // namespace weir
