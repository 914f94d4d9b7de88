// Usage: WEIR_FUZZ=TARGET weir_fuzz CORPUS_FOLDER [-FLAG...], or with the file of a finding in place of the folder.

#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets.h"

namespace {

const weir::fuzz::Target& chosen() {
  const char* name = std::getenv("WEIR_FUZZ");
  static const weir::fuzz::Target target = weir::fuzz::targets().at(name != nullptr ? name : "sql");
  return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  for (size_t number = 0; const std::string& seed : chosen().seeds())
    std::ofstream(std::filesystem::path((*argv)[1]) / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen().run({data, data + size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
