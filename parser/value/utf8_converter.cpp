#include "parser/value/utf8_converter.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <stdexcept>

namespace weir {

bool Utf8Converter::knows(const std::string& encoding) try {
  const Utf8Converter converter(encoding);
  return true;
} catch (const std::invalid_argument&) {
  return false;
}

Utf8Converter::Utf8Converter(const std::string& encoding) : handle_(nullptr, iconv_close) {
  // After a slash, iconv takes orders such as to drop what it cannot read. No name means the machine's locale.
  if (encoding.empty() || encoding.find('/') != std::string::npos) throw std::invalid_argument("no such encoding");
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(handle) == -1) throw std::invalid_argument("no such encoding");
  handle_.reset(handle);
}

bool Utf8Converter::convert(std::string_view& text, std::string& out) {
  int failure = E2BIG;
  while (failure == E2BIG && !text.empty()) {
    size_t room = 2 * text.size() + 16;
    out.resize(out.size() + room);
    char* to = out.data() + out.size() - room;
    char* from = const_cast<char*>(text.data());
    size_t left = text.size();
    failure = iconv(handle_.get(), &from, &left, &to, &room) == static_cast<size_t>(-1) ? errno : 0;
    out.resize(out.size() - room);
    text = {from, left};
  }
  return failure != EILSEQ;
}

}  // namespace weir
