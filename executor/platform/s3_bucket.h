#pragma once

#include <optional>

#include "executor/platform/web_client.h"

namespace weir {

/// The calls on an S3 bucket that savepoints and files need. Each is tried a few times. Failures are UserErrors, and
/// temporary ones have the code `busy`. For one thread.
class S3Bucket {
 public:
  /// The credentials and the region come only from the `AWS_*` variables. If `stop` is an empty token, each call ends
  /// with the `WaitScope` of its thread.
  S3Bucket(std::string name, std::string endpoint, std::stop_token stop);

  const std::string& name() const { return name_; }

  void put(const std::string& key, std::string_view bytes);
  /// Reads `size` bytes, or fewer at the end of the object. Returns nothing if there is no such object. With a `tag`,
  /// it fails if the object has changed.
  std::optional<std::string> get(const std::string& key, uint64_t offset, size_t size, const std::string& tag = {});
  void erase(const std::string& key);

  /// Lists the names directly under `prefix`, like the entries of a folder. The name of a subfolder ends with a slash.
  std::vector<std::string> list(const std::string& prefix);

  struct Object {
    std::string key;
    uint64_t size = 0;
    std::string tag{};
  };
  /// Lists the objects under `prefix`, sorted by key. With `stops_at_slash`, keys are cut after the first slash that
  /// follows the prefix.
  std::vector<Object> objects(const std::string& prefix, bool stops_at_slash = false);

  /// An object that is sent in parts. All parts but the last must be of one size, at least 5 MiB.
  struct Upload {
    std::string key;
    std::string id;
    std::vector<std::string> tags{};
  };

  Upload begin_upload(const std::string& key);
  void add_part(Upload& upload, std::string_view bytes);
  void finish_upload(const Upload& upload);
  /// Aborts the unfinished uploads for this key, as far as it can. It does not throw.
  void abort_uploads(const std::string& key);

 private:
  /// The parameters are sorted, because the signature needs that order.
  using Query = std::map<std::string, std::string>;

  WebRequest request_for(const std::string& method, const std::string& key, const Query& query = {},
                         std::string_view body = {}) const;
  /// A reply with the error code `accepted` is no failure.
  WebResponse send(const WebRequest& request, std::string_view accepted = {});

  std::string name_;
  std::string base_url_;
  WebRequest signed_;
  std::stop_token stop_;
  WebClient client_;
};

}  // namespace weir
