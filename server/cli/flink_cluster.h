#pragma once

#include "client/json.h"
#include "executor/platform/url.h"
#include "executor/platform/web_client.h"

namespace weir {

/// The REST interface of a JobManager. Failures are UserErrors.
class FlinkCluster {
 public:
  /// `HOST:PORT`
  explicit FlinkCluster(const std::string& address);

  const Url& url() const { return url_; }
  size_t free_slots();
  bool has_checkpoint_folder();

  /// Returns once all its tasks run, or with `to_its_end`, once it has finished. Throws if it fails before.
  void await(const std::string& job, bool to_its_end);

  /// Returns the path of the new savepoint in `folder`.
  std::string stop(const std::string& job, const std::string& folder);

 private:
  client::Json call(const std::string& path, const std::string& body = {});

  Url url_;
  WebClient client_;
};

}  // namespace weir
