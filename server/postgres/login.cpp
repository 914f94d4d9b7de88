#include "server/postgres/login.h"

#include "parser/value/text.h"
#include "planner/postgres/client_settings.h"
#include "server/postgres/scram.h"

namespace weir::postgres {
namespace {

// In place of a version, the first message can have one of these.
constexpr uint32_t cancel_request = 80877102;
constexpr uint32_t tls_request = 80877103;
constexpr uint32_t gss_request = 80877104;

using StartupOptions = std::vector<std::pair<std::string, std::string>>;

/// Those of `options`, such as `-c statement_timeout=5s`, are among them.
StartupOptions read_startup_options(FieldReader in) {
  StartupOptions all;
  for (std::string_view name = in.text(); !name.empty(); name = in.text()) {
    const std::string_view value = in.text();
    if (!is_valid_utf8(name) || !is_valid_utf8(value)) throw protocol_violation("the first message is not UTF-8");
    if (name != "options") all.emplace_back(name, value);
    for (const std::string& word : split_trimmed(name == "options" ? value : "", ' ')) {
      const size_t start = word.starts_with("-c") || word.starts_with("--") ? 2 : 0;
      const size_t sign = word.find('=');
      if (sign != std::string::npos)
        all.emplace_back(replaced(word.substr(start, sign - start), "-", "_"), word.substr(sign + 1));
    }
  }
  return all;
}

Settings settings_for(const StartupOptions& options) {
  Settings settings;
  for (auto [name, value] : options) {
    // Drivers name a fixed zone as POSIX does, with the sign of west.
    if (same_name(name, "timezone") && (value.starts_with("GMT+") || value.starts_with("GMT-")))
      value[3] = value[3] == '+' ? '-' : '+';
    if (name == "user" || name == "database") {
      settings.client[name == "user" ? "session_authorization" : "database"] = value;
    } else if (!name.starts_with("_pq_.")) {
      set_for_client(settings, {name, {}}, value);
    }
  }
  return settings;
}

void offer_version_3(Channel& channel, uint32_t version, const StartupOptions& options) {
  const auto is_extension = [](const auto& option) { return option.first.starts_with("_pq_."); };
  const auto extensions = static_cast<uint32_t>(std::ranges::count_if(options, is_extension));
  if (version % 65536 == 0 && extensions == 0) return;
  MessageWriter message(channel.out, 'v');
  message.number(uint32_t{3} << 16U).number(extensions);
  for (const auto& option : options) {
    if (is_extension(option)) message.text(option.first);
  }
}

Role check_password(Channel& channel, const Tokens& tokens) {
  constexpr std::string_view mechanism = "SCRAM-SHA-256";
  constexpr uint32_t offer = 10;
  const auto answer = [&channel] {
    const Message message = channel.read_login();
    if (message.type != 'p') throw protocol_violation("this server needs a password, which is one of its tokens");
    return message.body;
  };
  Scram scram(tokens);
  channel.send('R').number(offer).text(mechanism).text("");
  FieldReader first(answer());
  if (first.text() != mechanism) throw protocol_violation("the only way to log in is SCRAM-SHA-256");
  const std::string challenge = scram.challenge(first.value().value_or(""));
  channel.send('R').number(offer + 1).bytes(challenge);
  const Scram::Verdict verdict = scram.judge(answer());
  if (verdict.role == Role::none)
    throw UserError(ErrorCode::unauthorized, "password authentication failed", {},
                    "the password is the value of WEIR_TOKEN, WEIR_READ_TOKEN or WEIR_INGEST_TOKEN");
  channel.send('R').number(offer + 2).bytes(verdict.last_message);
  return verdict.role;
}

}  // namespace

std::optional<Login> log_in(Channel& channel, Peer& peer, const Services& services,
                            const std::optional<UserError>& refusal) {
  FieldReader in(channel.read_startup());
  auto version = in.number<uint32_t>();
  for (int asked = 0; asked < 2 && (version == tls_request || version == gss_request); ++asked) {
    const bool agrees = version == tls_request && services.tls != nullptr && !channel.has_tls();
    channel.out += agrees ? 'S' : 'N';
    if (agrees) channel.start_tls(*services.tls);
    in = FieldReader(channel.read_startup());
    version = in.number<uint32_t>();
  }
  if (version == cancel_request) {
    peer.cancel_other({in.number<uint32_t>(), in.number<uint32_t>()});
    return std::nullopt;
  }
  if (version >> 16U != 3)
    throw unsupported(fmt::format("version {} of PostgreSQL's protocol, rather than 3,", version >> 16U));
  if (services.tls != nullptr && !channel.has_tls())
    throw UserError(ErrorCode::unauthorized, "this server takes only TLS", {}, "connect with sslmode=verify-full")
        .with_sql_state("28000");
  if (refusal) throw UserError(*refusal);
  const StartupOptions options = read_startup_options(in);
  offer_version_3(channel, version, options);
  const Role role = services.access.has_tokens() ? check_password(channel, services.options.tokens) : Role::owner;
  channel.send('R').number(uint32_t{0});
  return Login{role, settings_for(options)};
}

}  // namespace weir::postgres
