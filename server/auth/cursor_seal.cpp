#include "server/auth/cursor_seal.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>
#include <stdexcept>

namespace weir {
namespace {

constexpr size_t nonce_bytes = 12;
constexpr size_t tag_bytes = 16;
/// All are padded to this, since their length would tell how large their numbers are.
constexpr size_t cursor_bytes = 80;

/// AES-256-GCM, in place, over a nonce, a cursor and a tag. Returns false if the tag of what it opens is wrong.
bool run_cipher(std::string& box, std::string_view secret, bool seals) {
  static const EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* const context = owner.get();
  auto* const nonce = reinterpret_cast<unsigned char*>(box.data());
  unsigned char* const text = nonce + nonce_bytes;
  unsigned char* const tag = text + cursor_bytes;
  int size = 0;
  return context != nullptr && (!seals || RAND_bytes(nonce, nonce_bytes) == 1) &&
         EVP_CipherInit_ex(context, cipher, nullptr, reinterpret_cast<const unsigned char*>(secret.data()), nonce,
                           seals ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, text, &size, text, cursor_bytes) == 1 &&
         (seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, tag_bytes, tag) == 1) &&
         EVP_CipherFinal_ex(context, tag, &size) == 1 &&
         (!seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, tag_bytes, tag) == 1);
}

}  // namespace

std::string sealed_cursor(std::string_view cursor, std::string_view secret) {
  std::string box = std::string(nonce_bytes, '\0').append(cursor);
  box.resize(nonce_bytes + cursor_bytes + tag_bytes);
  if (cursor.size() > cursor_bytes || !run_cipher(box, secret, true))
    throw std::runtime_error("a cursor could not be encrypted");
  return absl::WebSafeBase64Escape(box);
}

std::string opened_cursor(std::string_view sealed, std::string_view secret) {
  std::string box;
  if (!absl::WebSafeBase64Unescape(std::string(sealed), &box) || box.size() != nonce_bytes + cursor_bytes + tag_bytes ||
      !run_cipher(box, secret, false))
    return {};
  const std::string cursor = box.substr(nonce_bytes, cursor_bytes);
  return cursor.substr(0, cursor.find('\0'));
}

}  // namespace weir
