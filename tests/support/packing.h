#pragma once

#include <string>

namespace weir::test {

/// `copies` members, each of which unpacks to `text`.
std::string gzip(const std::string& text, size_t copies = 1);

std::string repeated(const std::string& text, size_t times);

}  // namespace weir::test
