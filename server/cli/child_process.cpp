#include "server/cli/child_process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <system_error>

namespace weir {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Unlike a pipe, it is never full.
File memory_file(const std::string& text) {
  File file(fdopen(memfd_create("weir", MFD_CLOEXEC), "w+"), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() || std::fflush(file.get()) != 0 ||
      lseek(fileno(file.get()), 0, SEEK_SET) != 0)
    throw std::system_error(errno, std::system_category());
  return file;
}

}  // namespace

std::optional<ChildResult> run_child(std::vector<std::string> arguments, const std::string& input) {
  const File in = memory_file(input);
  const File out = memory_file("");
  std::vector<char*> words(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), stream);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return std::nullopt;

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  ChildResult result{status == 0, {}};
  std::array<char, 4096> block{};
  for (ssize_t count = 0;
       (count = pread(fileno(out.get()), block.data(), block.size(), std::ssize(result.output))) > 0;)
    result.output.append(block.data(), static_cast<size_t>(count));
  return result;
}

}  // namespace weir
