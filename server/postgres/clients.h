#pragma once

#include <thread>

#include "executor/platform/work_queue.h"
#include "server/postgres/conversation.h"

namespace weir {

/// The connections that speak PostgreSQL's protocol. Each has a thread, on which its statements run too.
class PostgresClients {
 public:
  explicit PostgresClients(const Services& services)
      : services_(services), threads_(SIZE_MAX, WorkQueue::Priority::low) {}
  /// A stop must already have been requested on `Services::stopping`.
  ~PostgresClients() { threads_.stop(); }

  /// Takes over a socket, and returns at once. With a `refusal`, the connection only sends that error and closes.
  void serve(int socket, const std::optional<UserError>& refusal);

 private:
  class Socket;

  void converse(int socket, const std::optional<UserError>& refusal);
  void cancel(postgres::CancelKey key);
  /// Cancels the statements of clients that have left, and those that have run out of time.
  void watch(const std::stop_token& stop);

  const Services& services_;
  std::mutex mutex_;
  std::map<postgres::CancelKey, Socket*> sockets_;
  uint32_t last_process_ = 0;
  std::condition_variable_any has_clients_;
  std::jthread watcher_;
  WorkQueue threads_;
};

}  // namespace weir
