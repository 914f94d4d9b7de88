#pragma once

#include <optional>

#include "executor/platform/web_client.h"

namespace weir {

/// The calls on an S3 bucket that savepoints and files need, each tried a few times. For one thread. Failures are
/// UserErrors; those that may pass have the code `busy`.
class S3Bucket {
 public:
  /// It takes the key and the region from the `AWS_*` variables and nowhere else.
  S3Bucket(std::string name, std::string endpoint, std::stop_token stop);

  const std::string& name() const { return name_; }

  void put(const std::string& key, std::string_view bytes);
  /// Fewer bytes only at the end. Nothing if there is no such object. With a `tag`, it fails if the object has changed.
  std::optional<std::string> get(const std::string& key, uint64_t offset, size_t size, const std::string& tag = {});
  void erase(const std::string& key);

  /// What follows `prefix` in the keys that start so, up to and with the next slash.
  std::vector<std::string> list(const std::string& prefix);

  struct Object {
    std::string key;
    uint64_t size = 0;
    std::string tag{};
  };
  /// In the order of their keys. With `stops_at_slash`, the keys that go on after a further slash are cut there.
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
  /// Gives up any that are under way for that key. It does so as far as it can, and does not throw.
  void abort_uploads(const std::string& key);

 private:
  /// Sorted, as a signature needs it.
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
