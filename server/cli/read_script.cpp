#include "executor/platform/file_system.h"
#include "server/cli/commands.h"

namespace weir {

std::string read_script(const std::string& path, size_t limit) {
  const std::shared_ptr<FileSystem> files = local_file_system();
  const std::unique_ptr<InputFile> file = path == "-" ? files->standard_input() : files->open(path);
  std::string text;
  std::vector<char> block(size_t{64} << 10U);
  while (text.size() <= limit) {
    const size_t count = file->read(text.size(), block);
    if (count == 0) break;
    text.append(block.data(), count);
  }
  return text;
}

}  // namespace weir
