// Hashes of strings, in hexadecimal digits.

#include <absl/strings/escaping.h>
#include <openssl/evp.h>

#include "executor/expression/simple_function.h"

namespace weir {
namespace {

template <const EVP_MD* (*Kind)()>
Checked<Text> digest(Scratch& scratch, Text text) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  if (EVP_Digest(text.data(), text.size(), bytes.data(), &size, Kind(), nullptr) != 1) return ValueError::failed_cast;
  return Text(scratch.text = absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), size}));
}

Checked<Text> sha2(Scratch& scratch, Text text, int64_t bits) {
  if (bits == 224) return digest<EVP_sha224>(scratch, text);
  if (bits == 256) return digest<EVP_sha256>(scratch, text);
  if (bits == 384) return digest<EVP_sha384>(scratch, text);
  return bits == 512 ? digest<EVP_sha512>(scratch, text) : ValueError::failed_cast;
}

}  // namespace

std::vector<Function> digest_functions() {
  return {
      simple("MD5(text): that hash, in hexadecimal digits", digest<EVP_md5>),
      simple("SHA1(text): that hash, in hexadecimal digits", digest<EVP_sha1>),
      simple("SHA2(text, bits): the hash of 224, 256, 384 or 512 bits, in hexadecimal digits", sha2),
      simple("SHA224(text): the same as SHA2 with 224 bits", digest<EVP_sha224>),
      simple("SHA256(text): the same as SHA2 with 256 bits", digest<EVP_sha256>),
      simple("SHA384(text): the same as SHA2 with 384 bits", digest<EVP_sha384>),
      simple("SHA512(text): the same as SHA2 with 512 bits", digest<EVP_sha512>),
  };
}

}  // namespace weir
