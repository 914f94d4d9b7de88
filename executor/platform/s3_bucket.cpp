#include "executor/platform/s3_bucket.h"

#include <boost/property_tree/xml_parser.hpp>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <sstream>

#include "executor/platform/back_off.h"
#include "executor/platform/url.h"
#include "executor/platform/wait_scope.h"
#include "parser/user_error.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using Xml = boost::property_tree::ptree;

/// The first of them that is set.
std::string variable(std::initializer_list<const char*> names, const std::string& fallback = "") {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != 0) return value;
  }
  return fallback;
}

/// The root element; an empty one if it is no XML.
Xml parse_xml(const std::string& text) try {
  std::istringstream in(text);
  Xml document;
  boost::property_tree::read_xml(in, document, boost::property_tree::xml_parser::no_comments);
  return document.empty() ? document : document.back().second;
} catch (const boost::property_tree::ptree_error&) {
  return {};
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string text;
  for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

/// Returns the header by which S3 checks a body. A bucket with Object Lock refuses an upload without it.
std::string checksum_header(std::string_view bytes) {
  std::array<unsigned char, 16> digest{};
  std::array<unsigned char, 25> text{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  EVP_EncodeBlock(text.data(), digest.data(), digest.size());
  return std::string("Content-MD5: ") + reinterpret_cast<const char*>(text.data());
}

}  // namespace

S3Bucket::S3Bucket(std::string name, std::string endpoint, std::stop_token stop)
    : name_(std::move(name)), stop_(std::move(stop)) {
  const std::string region = variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1");
  if (name_.empty() || name_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos)
    throw UserError(ErrorCode::invalid, shown(name_) + " is not the name of a bucket");
  signed_ = {.method = "",
             .url = "",
             .timeout = std::chrono::minutes{2},
             .user = variable({"AWS_ACCESS_KEY_ID"}),
             .password = variable({"AWS_SECRET_ACCESS_KEY"}),
             .aws_scope = region + ":s3",
             .certificates = variable({"AWS_CA_BUNDLE"})};
  if (signed_.user.empty() || signed_.password.empty())
    throw UserError(ErrorCode::invalid,
                    "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment where Weir runs");
  if (const std::string token = variable({"AWS_SESSION_TOKEN"}); !token.empty())
    signed_.headers.push_back("x-amz-security-token: " + token);

  if (endpoint.empty()) endpoint = variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  // A bucket with a dot in its name has no certificate as a host.
  const bool is_host = endpoint.empty() && name_.find('.') == std::string::npos;
  const std::optional<Url> url = Url::parse(
      endpoint.empty() ? fmt::format("https://{}s3.{}.amazonaws.com", is_host ? name_ + '.' : "", region) : endpoint);
  if (!url || !url->is_http())
    throw UserError(ErrorCode::invalid, "the S3 endpoint must be like https://s3.example.com:9000");
  base_url_ = url->origin() + url->path + (url->path.ends_with('/') ? "" : "/") + (is_host ? "" : name_ + '/');
}

/// curl 7.88 signs the path and the query as they are written.
WebRequest S3Bucket::request_for(const std::string& method, const std::string& key, const Query& query,
                                 std::string_view body) const {
  WebRequest request = signed_;
  request.method = method;
  request.url = base_url_ + replaced(percent_encoded(key), "%2F", "/");
  for (char mark = '?'; const auto& [name, value] : query)
    request.url += std::exchange(mark, '&') + name + '=' + percent_encoded(value);
  request.body = body;
  request.headers.push_back("x-amz-content-sha256: " + sha256(body));
  if (method == "PUT") request.headers.push_back(checksum_header(body));
  if (method == "PUT" || method == "POST") request.headers.emplace_back("Content-Type: application/octet-stream");
  request.most_reply_bytes = size_t{16} << 20U;
  return request;
}

WebResponse S3Bucket::send(const WebRequest& request, std::string_view accepted) {
  constexpr size_t most_tries = 6;
  const std::stop_token stop = stop_.stop_possible() ? stop_ : WaitScope::token();
  for (size_t tries = 1;; ++tries) {
    try {
      WebResponse response = client_.send(request, stop);
      // Finishing an upload can fail after its status has been sent.
      const Xml error = response.is_success() && request.method != "POST" ? Xml{} : parse_xml(response.body);
      const std::string code = error.get("Code", "");
      if (code.empty() ? response.is_success() : code == accepted) return response;
      const bool may_pass =
          response.is_success() || response.status >= 500 || response.status == 429 || code == "RequestTimeout";
      throw UserError(may_pass ? ErrorCode::io : ErrorCode::invalid,
                      fmt::format("the bucket {} answered with the status {}{}", shown(name_), response.status,
                                  code.empty() ? "" : fmt::format(", {}: {}", code, error.get("Message", ""))));
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::io) throw;
      if (tries == most_tries || stop.stop_requested()) throw UserError(ErrorCode::busy, error.what());
    }
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, back_off(tries), [] { return false; });
  }
}

void S3Bucket::put(const std::string& key, std::string_view bytes) { send(request_for("PUT", key, {}, bytes)); }
void S3Bucket::erase(const std::string& key) { send(request_for("DELETE", key)); }

std::optional<std::string> S3Bucket::get(const std::string& key, uint64_t offset, size_t size, const std::string& tag) {
  WebRequest request = request_for("GET", key);
  if (!tag.empty()) request.headers.push_back("If-Match: " + tag);
  request.headers.push_back(fmt::format("Range: bytes={}-{}", offset, offset + size - 1));
  request.most_reply_bytes = std::max(size, request.most_reply_bytes);
  WebResponse response = send(request, offset == 0 ? "NoSuchKey" : "InvalidRange");
  if (response.is_success()) return std::move(response.body);
  return offset == 0 ? std::nullopt : std::optional<std::string>{""};
}

std::vector<std::string> S3Bucket::list(const std::string& prefix) {
  std::vector<std::string> names;
  for (const Object& object : objects(prefix, true)) {
    if (object.key.size() > prefix.size()) names.push_back(object.key.substr(prefix.size()));
  }
  return names;
}

std::vector<S3Bucket::Object> S3Bucket::objects(const std::string& prefix, bool stops_at_slash) {
  std::vector<Object> found;
  Query query{{"list-type", "2"}, {"prefix", prefix}};
  if (stops_at_slash) query["delimiter"] = "/";
  do {
    WebRequest request = request_for("GET", "", query);
    request.timeout = std::chrono::seconds{10};
    const Xml page = parse_xml(send(request).body);
    for (const auto& [tag, item] : page) {
      const std::string key = item.get(tag == "Contents" ? "Key" : "Prefix", "");
      if (!key.empty()) found.push_back({key, item.get("Size", uint64_t{0}), item.get("ETag", "")});
    }
    query["continuation-token"] = page.get("NextContinuationToken", "");
  } while (!query["continuation-token"].empty());
  return found;
}

S3Bucket::Upload S3Bucket::begin_upload(const std::string& key) {
  return {key, parse_xml(send(request_for("POST", key, {{"uploads", ""}})).body).get("UploadId", "")};
}

void S3Bucket::add_part(Upload& upload, std::string_view bytes) {
  const Query query{{"partNumber", std::to_string(upload.tags.size() + 1)}, {"uploadId", upload.id}};
  upload.tags.push_back(send(request_for("PUT", upload.key, query, bytes)).headers["etag"]);
}

void S3Bucket::finish_upload(const Upload& upload) {
  std::string parts;
  for (size_t number = 0; const std::string& tag : upload.tags)
    parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", ++number, tag);
  const std::string body = "<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>";
  send(request_for("POST", upload.key, {{"uploadId", upload.id}}, body));
}

void S3Bucket::abort_uploads(const std::string& key) try {
  for (const auto& [tag, upload] : parse_xml(send(request_for("GET", "", {{"prefix", key}, {"uploads", ""}})).body)) {
    if (tag == "Upload" && upload.get("Key", "") == key)
      send(request_for("DELETE", key, {{"uploadId", upload.get("UploadId", "")}}));
  }
} catch (const UserError&) {
  return;
}

}  // namespace weir
