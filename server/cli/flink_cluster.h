#pragma once

#include "client/json.h"
#include "executor/platform/url.h"
#include "executor/platform/web_client.h"

namespace weir {

/// The REST interface of a JobManager. Failures are UserErrors.
class FlinkCluster {
 public:
  /// `address` is `HOST:PORT`.
  explicit FlinkCluster(const std::string& address);

  const Url& url() const { return url_; }
  size_t free_slots();
  bool has_checkpoint_folder();

  /// Waits until all tasks of the job are running, or with `to_its_end`, until the job has finished. Throws if it fails
  /// first.
  void await(const std::string& job, bool to_its_end);

  /// Stops the job with a savepoint in `folder`, and returns the savepoint's path.
  std::string stop(const std::string& job, const std::string& folder);

 private:
  client::Json call(const std::string& path, const std::string& body = {});

  Url url_;
  WebClient client_;
};

}  // namespace weir
