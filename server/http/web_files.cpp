#include "server/http/web_files.h"

#include <algorithm>

namespace weir {
namespace {

/// The console runs only its own files, and talks only to its own server.
constexpr std::string_view policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

std::string_view content_type_of(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

}  // namespace

std::optional<HttpReply> web_file_reply(std::string_view path) {
  const std::span<const WebFile> files = web_files();
  const auto file = std::ranges::find(files, path == "/" ? "/web/index.html" : path, &WebFile::path);
  if (file == files.end()) return std::nullopt;
  HttpReply reply{200, std::string(file->bytes), {{"Cache-Control", "no-cache"}}, content_type_of(file->path)};
  reply.headers.emplace_back("Content-Security-Policy", policy);
  return reply;
}

}  // namespace weir
