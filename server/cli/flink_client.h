#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "server/cli/temporary_folder.h"
#include "server/http/web_files.h"

namespace weir {

/// The sources in client/flink.
std::span<const WebFile> flink_client_files();

/// The Java client, built in a temporary folder against the Flink in `FLINK_HOME`. Failures are UserErrors that say
/// what is missing.
class FlinkClient {
 public:
  FlinkClient();

  /// Runs `statements`, the last of which starts a job. Returns the job's id.
  std::string submit(std::vector<std::string> statements) const;

 private:
  std::filesystem::path home_;
  TemporaryFolder folder_{"weir-flink"};
};

}  // namespace weir
