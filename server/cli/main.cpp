#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>

#include "server/cli/commands.h"

namespace weir {
namespace {

void prepare_process() {
  // A reader that leaves is met as an error of `write`, so that sinks are finished and a server goes on.
  std::signal(SIGPIPE, SIG_IGN);
  // So is a limit on the size of files.
  std::signal(SIGXFSZ, SIG_IGN);
  // Every file of a stream is open at once, and so is every subscriber's socket.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("weir"));
  spdlog::set_pattern("%^%l%$: %v");
}

}  // namespace
}  // namespace weir

int main(int argc, char** argv) {
  try {
    weir::prepare_process();
    weir::run_command_line(argc, argv);
    return 0;
  } catch (const weir::client::OutputClosed&) {
    return 0;
  } catch (const weir::client::Error& error) {
    weir::client::print_error(error.what());
  } catch (const std::exception& error) {
    weir::client::print_error(weir::UserError::from(error).describe());
  }
  return 1;
}
