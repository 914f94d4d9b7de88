#include "server/postgres/conversation.h"

#include <spdlog/spdlog.h>

#include "executor/session/read_only.h"
#include "parser/value/text.h"
#include "planner/postgres/client_settings.h"
#include "server/postgres/binary_values.h"
#include "server/postgres/login.h"
#include "server/postgres/portal.h"
#include "server/wire.h"

namespace weir::postgres {
namespace {

class Conversation {
 public:
  Conversation(Peer& peer, Channel& channel, const Services& services, const Login& login)
      : peer_(peer),
        channel_(channel),
        services_(services),
        role_(login.role),
        session_(services.engine.open_session(login.settings)) {}

  void run() {
    channel_.send('K').number(peer_.key.first).number(peer_.key.second);
    send_ready();
    bool skips = false;
    for (Message message = channel_.read(); message.type != 'X'; message = channel_.read()) {
      if (message.type != 'S' && !skips) skips = !try_to_handle(message) && message.type != 'Q';
      if (message.type == 'S') skips = false;
      if (message.type == 'S' || (message.type == 'Q' && !skips)) send_ready();
      channel_.flush_if_full();
    }
  }

 private:
  /// Returns false if it has sent an error.
  bool try_to_handle(Message message) {
    std::optional<UserError> failure;
    try {
      handle(message.type, FieldReader(message.body));
    } catch (const PeerIsGone&) {
      throw;
    } catch (const FatalError&) {
      throw;
    } catch (const std::exception& error) {
      failure = UserError::from(error);
    }
    if (is_running_) peer_.set_running(std::stop_source(std::nostopstate), {});
    is_running_ = false;
    const std::shared_ptr<Prepared> subject = std::move(subject_);
    if (!failure) return true;
    if (failure->code() == ErrorCode::internal) spdlog::error("{}", failure->what());
    session_->fail();
    channel_.send_error(*failure, subject ? std::string_view(subject->script.sql) : "");
    return false;
  }

  void handle(char type, FieldReader in) {
    switch (type) {
      case 'Q':
        return query(in.text());
      case 'P':
        return parse(in);
      case 'B':
        return bind(in);
      case 'D':
        return in.number<char>() == 'S' ? describe_statement(in.text()) : describe_portal(in.text());
      case 'E':
        return execute(in, false);
      case 'C':
        in.number<char>() == 'S' ? statements_.erase(std::string(in.text())) : portals_.erase(std::string(in.text()));
        return void(channel_.send('3'));
      case 'H':
        return channel_.flush();
      // These are what is left of a COPY that has failed.
      case 'd':
      case 'c':
      case 'f':
        return;
      default:
        throw FatalError(
            protocol_violation(fmt::format("a message of the type {} cannot come here", shown({&type, 1}))));
    }
  }

  void send_ready() {
    const Session::Status status = session_->status();
    if (status == Session::Status::idle) portals_.clear();
    for (const ClientSetting& setting : may_have_new_settings_ ? client_settings() : std::span<const ClientSetting>{}) {
      const std::string value = find_setting(session_->settings(), setting.name).value();
      if (setting.is_reported && std::exchange(reported_[setting.name], value) != value)
        channel_.send('S').text(setting.name).text(value);
    }
    may_have_new_settings_ = false;
    channel_.send_ready(status == Session::Status::idle ? 'I' : status == Session::Status::failed ? 'E' : 'T');
  }

  /// It becomes the subject of the message.
  std::vector<ast::Statement> parse_text(std::string_view sql) {
    subject_ = std::make_shared<Prepared>(Prepared{
        {.sql = std::string(sql), .is_read_only = role_ == Role::reader, .only_sends = role_ == Role::sender}});
    return session_->parse(subject_->script);
  }

  void query(std::string_view sql) {
    statements_.erase("");
    portals_.erase("");
    const std::vector<ast::Statement> statements = parse_text(sql);
    if (statements.empty()) channel_.send('I');
    for (const ast::Statement& statement : statements) {
      ResultSender sender(channel_, statement, subject_->script.cancelled = begin_running({}));
      sender.describes = true;
      run_whole(subject_->script, statement, sender);
    }
  }

  /// What a connection keeps counts as in flight.
  std::unique_ptr<Allowance::Share> share_of(size_t bytes, size_t others) const {
    constexpr size_t most_objects = 10'000;
    if (others >= most_objects)
      throw UserError(ErrorCode::limit,
                      fmt::format("a connection can have {} prepared statements, and as many portals", most_objects));
    auto share = std::make_unique<Allowance::Share>(services_.in_flight);
    if (!share->resize(bytes)) throw too_much_in_flight(bytes, services_.options.bytes_in_flight);
    return share;
  }

  void parse(FieldReader in) {
    // A tree takes many times the bytes of its text.
    constexpr size_t bytes_a_letter = 20;
    const std::string name(in.text());
    if (!name.empty() && statements_.contains(name))
      throw UserError(ErrorCode::already_exists, fmt::format("the prepared statement {} exists already", shown(name)))
          .with_sql_state("42P05");
    statements_.erase(name);
    std::vector<ast::Statement> statements = parse_text(in.text());
    if (statements.size() > 1)
      throw UserError(ErrorCode::syntax, "a prepared statement cannot have several statements", statements[1].span);
    Prepared& prepared = *subject_;
    prepared.oids.resize(in.number<uint16_t>());
    for (Oid& oid : prepared.oids) oid = in.number<Oid>();
    std::ranges::replace(prepared.oids, unknown_oid, Oid{0});
    if (!statements.empty())
      prepared.oids.resize(
          std::max(prepared.oids.size(), prepared.statement.emplace(std::move(statements[0])).parameters.size()));
    std::ranges::transform(prepared.oids, std::back_inserter(prepared.types), type_for);
    prepared.share = share_of(
        name.size() + bytes_a_letter * prepared.script.sql.size() + 2 * sizeof(ast::Parameter) * prepared.oids.size(),
        statements_.size());
    statements_[name] = subject_;
    channel_.send('1');
  }

  Prepared& statement_named(std::string_view name) {
    const auto found = statements_.find(std::string(name));
    if (found == statements_.end())
      throw UserError(ErrorCode::unknown_name, "no prepared statement " + shown(name)).with_sql_state("26000");
    return *(subject_ = found->second);
  }

  Portal& portal_named(std::string_view name) {
    const auto found = portals_.find(std::string(name));
    if (found == portals_.end())
      throw UserError(ErrorCode::unknown_name, "no portal " + shown(name)).with_sql_state("34000");
    subject_ = found->second.prepared;
    return found->second;
  }

  ast::Parameter read_value(Prepared& prepared, size_t index, std::optional<std::string_view> bytes, bool is_binary) {
    if (!bytes) return {{}, prepared.types[index]};
    if (is_binary && prepared.oids[index] == 0) prepared.describe(*session_);
    std::string text = is_binary ? text_of_binary(*bytes, prepared.oids[index]) : std::string(*bytes);
    if (!is_valid_utf8(text))
      throw UserError(ErrorCode::invalid, fmt::format("the parameter ${} is not valid UTF-8", index + 1))
          .with_sql_state("22021");
    return ast::Parameter::of(std::move(text), prepared.types[index]);
  }

  void bind(FieldReader in) {
    const size_t bytes = in.rest().size();
    const std::string name(in.text());
    Prepared& prepared = statement_named(in.text());
    if (!name.empty() && portals_.contains(name))
      throw UserError(ErrorCode::already_exists, fmt::format("the portal {} exists already", shown(name)))
          .with_sql_state("42P03");
    portals_.erase(name);
    const Formats formats(in);
    const size_t count = in.number<uint16_t>();
    formats.check(count);
    if (count != prepared.oids.size())
      throw protocol_violation(
          fmt::format("the statement has {}, but was given {}", counted(prepared.oids.size(), "parameter"), count));
    Portal portal{subject_};
    portal.share = share_of(bytes + sizeof(ast::Parameter) * count, portals_.size());
    portal.values.reserve(count);
    for (size_t i = 0; i < count; ++i)
      portal.values.push_back(read_value(prepared, i, in.value(), formats.is_binary(i)));
    portal.formats = Formats(in);
    portals_.emplace(name, std::move(portal));
    channel_.send('2');
  }

  void describe_statement(std::string_view name) {
    Prepared& prepared = statement_named(name);
    prepared.describe(*session_);
    {
      MessageWriter message(channel_.out, 't');
      message.number(static_cast<uint16_t>(prepared.oids.size()));
      for (const Oid oid : prepared.oids) message.number(oid);
    }
    send_description(channel_, prepared.columns.value(), {});
  }

  void describe_portal(std::string_view name) {
    Portal& portal = portal_named(name);
    Prepared& prepared = *portal.prepared;
    if (!prepared.statement || !gives_table(*prepared.statement)) return send_description(channel_, {}, {});
    // Most clients run it at once, and it need then be planned only once.
    const std::optional<Message> next = channel_.peek();
    if (next && next->type == 'E' && FieldReader(next->body).text() == name && !portal.run && !portal.has_ended)
      return execute(FieldReader(channel_.read().body), true);
    if (!portal.columns) {
      prepared.script.parameters = portal.values;
      prepared.script.cancelled = begin_running({});
      portal.columns = as_labelled(session_->describe(prepared.script, *prepared.statement), *prepared.statement);
    }
    send_description(channel_, *portal.columns, portal.formats);
  }

  void execute(FieldReader in, bool describes) {
    Portal& portal = portal_named(in.text());
    const auto most_rows = static_cast<uint64_t>(std::max(in.number<int32_t>(), 0));
    Prepared& prepared = *portal.prepared;
    if (!prepared.statement) return void(channel_.send('I'));
    const ast::Statement& statement = *prepared.statement;
    if (std::exchange(portal.has_ended, true)) {
      if (!gives_table(statement))
        throw UserError(ErrorCode::invalid, "the portal has been run already").with_sql_state("55000");
      return void(channel_.send('C').text(command_tag(statement, prepared.script.sql, {}, 0)));
    }
    if (!portal.run) portal.stop = {};
    prepared.script.cancelled = begin_running(portal.stop);
    if (portal.run) return resume(portal, most_rows);
    prepared.script.parameters = portal.values;
    auto sender = std::make_unique<ResultSender>(channel_, statement, prepared.script.cancelled);
    sender->formats = portal.formats;
    sender->describes = describes;
    if (!describes)
      sender->described = portal.columns ? &*portal.columns : prepared.columns ? &*prepared.columns : nullptr;
    if (most_rows == 0 || !gives_table(statement)) return run_whole(prepared.script, statement, *sender);

    portal.sender = std::move(sender);
    portal.sender->suspend = [&portal] { portal.run->pause(); };
    portal.run =
        std::make_unique<TurnTaker>([this, &portal, &statement, &script = portal.script.emplace(prepared.script)] {
          session_->run(script, statement, *portal.sender);
        });
    resume(portal, most_rows);
  }

  void resume(Portal& portal, uint64_t most_rows) {
    portal.sender->given = 0;
    portal.sender->most_rows = most_rows;
    portal.has_ended = portal.run->resume();
    if (!portal.has_ended) return void(channel_.send('s'));
    channel_.send('C').text(
        command_tag(portal.prepared->statement.value(), portal.prepared->script.sql, {}, portal.sender->given));
  }

  std::stop_token begin_running(const std::stop_source& stop) {
    is_running_ = true;
    peer_.set_running(stop, statement_timeout(session_->settings()));
    if (services_.stopping.stop_requested()) throw server_is_stopping();
    return stop.get_token();
  }

  void run_whole(Script& script, const ast::Statement& statement, ResultSender& sender) {
    if (const auto* copy = std::get_if<ast::CopyOut>(&statement.node); copy != nullptr && copy->subscription)
      subscribe(script, *copy, *copy->subscription);
    const std::map<std::string, std::string>& own = session_->settings().client;
    const auto level = own.find("client_min_messages");
    sender.tells_notices =
        level == own.end() || (!same_name(level->second, "warning") && !same_name(level->second, "error"));
    may_have_new_settings_ = may_have_new_settings_ || is_about_session(statement);
    const bool had_failed = session_->status() == Session::Status::failed;
    session_->run(script, statement, sender);
    const std::string tag = had_failed ? "ROLLBACK" : command_tag(statement, script.sql, sender.written, sender.given);
    channel_.send('C').text(tag);
    const auto* deallocate = std::get_if<ast::Deallocate>(&statement.node);
    if (deallocate != nullptr && deallocate->name.text.empty()) statements_.clear();
    if (deallocate != nullptr && statements_.erase(deallocate->name.text) == 0)
      statements_.erase(lower_case(deallocate->name.text));
  }

  void subscribe(const Script& script, const ast::CopyOut& copy, Span span) {
    if (session_->status() == Session::Status::failed)
      throw UserError(ErrorCode::invalid,
                      "a statement of this transaction has failed, so it takes nothing but ROLLBACK")
          .with_sql_state("25P02");
    // The spaces keep the places of errors right.
    send_subscription(channel_, copy,
                      {.sql = std::string(span.begin, ' ') + script.sql.substr(span.begin, span.end - span.begin),
                       .settings = session_->settings(),
                       .is_read_only = script.is_read_only,
                       .cancelled = script.cancelled,
                       .parameters = script.parameters},
                      services_);
  }

  Peer& peer_;
  Channel& channel_;
  const Services& services_;
  Role role_;
  std::unique_ptr<Session> session_;
  std::map<std::string, std::shared_ptr<Prepared>> statements_;
  std::map<std::string, Portal> portals_;
  /// The text that the present message is about.
  std::shared_ptr<Prepared> subject_;
  bool is_running_ = false;
  std::map<std::string_view, std::optional<std::string>> reported_;
  bool may_have_new_settings_ = true;
};

}  // namespace

void converse(Peer& peer, const Services& services, const std::optional<UserError>& refusal) try {
  Channel channel(peer, services);
  try {
    if (const std::optional<Login> login = log_in(channel, peer, services, refusal))
      Conversation(peer, channel, services, *login).run();
  } catch (const UserError& error) {
    channel.send_fatal(error);
  }
  channel.flush();
} catch (const PeerIsGone&) {
  return;
}

}  // namespace weir::postgres
