#include "server/access/signature.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>

namespace leeward {
namespace {

template <class Object, class Result>
auto Owned(Object* object, Result (*release)(Object*)) {
  return std::unique_ptr<Object, Result (*)(Object*)>(object, release);
}

const unsigned char* BytesOf(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

bool HasMac(const std::string& secret, const std::string& text, const std::string& signature) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> mac{};
  return signature.size() == mac.size() &&
         HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), BytesOf(text),
              text.size(), mac.data(), nullptr) != nullptr &&
         CRYPTO_memcmp(mac.data(), signature.data(), mac.size()) == 0;
}

// ES256 has r and s side by side, and OpenSSL takes DER. Empty if it is of another length.
std::string AsDer(const std::string& signature) {
  constexpr int kHalf = 32;
  const auto pair = Owned(ECDSA_SIG_new(), ECDSA_SIG_free);
  if (signature.size() != size_t{2} * kHalf || !pair ||
      ECDSA_SIG_set0(pair.get(), BN_bin2bn(BytesOf(signature), kHalf, nullptr),
                     BN_bin2bn(BytesOf(signature) + kHalf, kHalf, nullptr)) != 1) {
    return {};
  }
  std::string der(std::max(i2d_ECDSA_SIG(pair.get(), nullptr), 0), '\0');
  auto* next = reinterpret_cast<unsigned char*>(der.data());
  if (!der.empty()) i2d_ECDSA_SIG(pair.get(), &next);
  return der;
}

bool Verifies(const std::string& pem, const std::string& text, const std::string& signature) {
  const auto source = Owned(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const auto key =
      Owned(PEM_read_bio_PUBKEY(source.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const auto digest = Owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return key && digest &&
         EVP_DigestVerifyInit(digest.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
         EVP_DigestVerify(digest.get(), BytesOf(signature), signature.size(), BytesOf(text),
                          text.size()) == 1;
}

}  // namespace

bool IsSignedBy(const Key& key, const std::string& text, const std::string& signature) {
  const bool sound =
      key.algorithm == "HS256"
          ? HasMac(key.bytes, text, signature)
          : Verifies(key.bytes, text, key.algorithm == "ES256" ? AsDer(signature) : signature);
  // TLS shares this thread's queue of errors.
  ERR_clear_error();
  return sound;
}

}  // namespace leeward
