#include "server/postgres/scram.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "executor/format/postgres/big_endian.h"

namespace weir::postgres {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

constexpr int iterations = 4096;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

Digest signed_with(const Digest& key, std::string_view text) {
  Digest digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(text), text.size(), digest.data(), nullptr);
  return digest;
}

std::string in_base64(const Digest& digest) { return absl::Base64Escape(std::string(digest.begin(), digest.end())); }

UserError not_scram() { return protocol_violation("this is not a message of SCRAM-SHA-256"); }

}  // namespace

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) != 1)
    throw std::runtime_error("there are no random numbers");
  return bytes;
}

std::string Scram::challenge(std::string_view first_message) {
  const std::string header(first_message.substr(0, 3));
  const size_t nonce_at = first_message.find(",r=");
  if ((header != "n,," && header != "y,,") || nonce_at == std::string_view::npos) throw not_scram();
  const std::string_view rest = first_message.substr(nonce_at + 3);
  const std::string nonce = std::string(rest.substr(0, rest.find(','))) + absl::Base64Escape(random_bytes(18));
  std::string reply = fmt::format("r={},s={},i={}", nonce, absl::Base64Escape(salt_), iterations);
  expected_ = fmt::format("c={},r={},", absl::Base64Escape(header), nonce);
  earlier_messages_ = fmt::format("{},{},", first_message.substr(header.size()), reply);
  return reply;
}

Scram::Verdict Scram::judge(std::string_view final_message) const {
  const size_t proof_at = final_message.rfind(",p=");
  std::string proof;
  if (!final_message.starts_with(expected_) || proof_at == std::string_view::npos ||
      !absl::Base64Unescape(std::string(final_message.substr(proof_at + 3)), &proof) || proof.size() != sizeof(Digest))
    throw not_scram();
  const std::string conversation = earlier_messages_ + std::string(final_message.substr(0, proof_at));
  Verdict verdict;
  for (const auto& [token, role] :
       {std::pair{&tokens_.owner, Role::owner}, {&tokens_.reader, Role::reader}, {&tokens_.sender, Role::sender}}) {
    Digest salted{};
    PKCS5_PBKDF2_HMAC(token->data(), static_cast<int>(token->size()), bytes_of(salt_), static_cast<int>(salt_.size()),
                      iterations, EVP_sha256(), static_cast<int>(salted.size()), salted.data());
    Digest key = signed_with(salted, "Client Key");
    Digest stored{};
    SHA256(key.data(), key.size(), stored.data());
    std::ranges::transform(key, signed_with(stored, conversation), key.begin(), std::bit_xor<unsigned char>());
    if (CRYPTO_memcmp(key.data(), proof.data(), key.size()) == 0 && !token->empty())
      verdict = {role, "v=" + in_base64(signed_with(signed_with(salted, "Server Key"), conversation))};
  }
  return verdict;
}

}  // namespace weir::postgres
