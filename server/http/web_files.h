#pragma once

#include <optional>
#include <span>

#include "server/http/http_message.h"

namespace weir {

struct WebFile {
  std::string_view path;
  std::string_view bytes;
};

/// The console and the JavaScript client, as the build has put them in the program.
std::span<const WebFile> web_files();

/// Nothing if there is no file at `path`.
std::optional<HttpReply> web_file_reply(std::string_view path);

}  // namespace weir
