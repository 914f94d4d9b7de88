#include "executor/connector/redis/connection.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <sys/socket.h>

namespace weir::redis {
namespace {

Reply converted(const redisReply& raw, const std::string& origin) {
  const std::string_view text(raw.str, raw.len);
  if (raw.type == REDIS_REPLY_ERROR && !text.starts_with("WRONGTYPE")) {
    // Its complaint about a command that it lacks repeats the arguments, which can be a password.
    throw UserError(ErrorCode::io, fmt::format("{} says: {}", origin, text.substr(0, text.find(", with args"))));
  }
  Reply reply{std::nullopt, {}, raw.type == REDIS_REPLY_ERROR};
  if (raw.type == REDIS_REPLY_STRING) reply.text = text;
  for (size_t i = 0; raw.type == REDIS_REPLY_ARRAY && i < raw.elements; ++i)
    reply.items.push_back(converted(*raw.element[i], origin));
  return reply;
}

timeval as_timeval(Duration time) { return {time / std::chrono::seconds{1}, (time % std::chrono::seconds{1}).count()}; }

}  // namespace

Connection::Connection(const Url& url, Duration timeout, const std::stop_token& stop)
    : origin_(url.origin()), context_(nullptr, redisFree) {
  // Nothing can break off connecting.
  constexpr Duration most_for_connecting = std::chrono::seconds{3};
  const std::string host = url.host.starts_with('[') ? url.host.substr(1, url.host.size() - 2) : url.host;
  context_.reset(redisConnectWithTimeout(host.c_str(), url.port.empty() ? 6379 : std::stoi(url.port),
                                         as_timeval(std::min(timeout, most_for_connecting))));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), as_timeval(timeout)) != REDIS_OK) throw lost();
  on_stop_.emplace(stop, [socket = context_->fd] { shutdown(socket, SHUT_RDWR); });
  if (!url.password.empty())
    call(url.user.empty() ? Command{"AUTH", url.password} : Command{"AUTH", url.user, url.password});
  if (url.path.size() > 1) call({"SELECT", std::string_view(url.path).substr(1)});
}

UserError Connection::lost() const {
  const bool is_silent = context_->err == REDIS_ERR_IO && errno == EAGAIN;
  return {ErrorCode::io, is_silent ? origin_ + " did not answer in time"
                                   : fmt::format("cannot reach {}: {}", origin_, context_->errstr)};
}

void Connection::add(const Command& command) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string_view word : command) {
    starts.push_back(word.empty() ? "" : word.data());
    sizes.push_back(word.size());
  }
  if (redisAppendCommandArgv(context_.get(), static_cast<int>(command.size()), starts.data(), sizes.data()) != REDIS_OK)
    throw lost();
  ++waiting_;
}

std::vector<Reply> Connection::take_replies() {
  std::vector<Reply> replies;
  for (; waiting_ > 0; --waiting_) {
    void* raw = nullptr;
    if (redisGetReply(context_.get(), &raw) != REDIS_OK) throw lost();
    const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
    replies.push_back(converted(*static_cast<const redisReply*>(raw), origin_));
  }
  return replies;
}

Reply Connection::call(const Command& command) {
  add(command);
  return std::move(take_replies().back());
}

}  // namespace weir::redis
