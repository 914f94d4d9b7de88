#pragma once

#include <csignal>

namespace weir::client {

/// While an `Interrupt` exists, Ctrl-C only sets a flag and does not end the program. Only one may exist at a time.
class Interrupt {
 public:
  Interrupt() {
    struct sigaction noting {};
    noting.sa_handler = [](int /*signal*/) { was_pressed = 1; };
    noting.sa_flags = SA_RESTART;
    sigaction(SIGINT, &noting, &before_);
  }
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt() { sigaction(SIGINT, &before_, nullptr); }

  static bool is_pending() { return was_pressed != 0; }
  static void clear() { was_pressed = 0; }

 private:
  static inline volatile std::sig_atomic_t was_pressed = 0;
  struct sigaction before_ {};
};

}  // namespace weir::client
