#include "server/rpc/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <fstream>
#include <memory>

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr size_t kLongestFile = 1 << 20;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The first object of its kind, or null. It never asks for a password.
template <class T>
Owned<T> Parse(const std::string& pem, T* (*read)(BIO*, T**, pem_password_cb*, void*),
               void (*free)(T*)) {
  const Owned<BIO> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_vfree);
  return {read(text.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr), free};
}

}  // namespace

absl::StatusOr<std::string> ReadFlagFile(const char* flag, const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(kLongestFile, '\0');
  stream.read(text.data(), std::ssize(text));
  if (!stream.eof())
    return Invalid("%s %s cannot be read, or has over 1 MiB; check its path and permissions", flag,
                   file.string());
  text.resize(stream.gcount());
  return text;
}

absl::StatusOr<TlsTexts> ReadTls(const TlsFiles& files, const TlsFlags& flags) {
  TlsTexts texts;
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  if (files.certificate.empty() != files.key.empty())
    return Invalid("TLS needs both %s and %s", flags.certificate, flags.key);
  if (!files.authorities.empty()) {
    LW_ASSIGN_OR_RETURN(texts.authorities, ReadFlagFile(flags.authorities, files.authorities));
    if (!Parse(texts.authorities, PEM_read_bio_X509, X509_free))
      return Invalid("%s %s holds no PEM certificate", flags.authorities,
                     files.authorities.string());
  }
  if (files.certificate.empty()) return texts;
  LW_ASSIGN_OR_RETURN(texts.certificate, ReadFlagFile(flags.certificate, files.certificate));
  LW_ASSIGN_OR_RETURN(texts.key, ReadFlagFile(flags.key, files.key));
  const Owned<X509> certificate = Parse(texts.certificate, PEM_read_bio_X509, X509_free);
  if (!certificate)
    return Invalid("%s %s holds no PEM certificate", flags.certificate, files.certificate.string());
  const Owned<EVP_PKEY> key = Parse(texts.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!key)
    return Invalid("%s %s holds no PEM private key, or one with a password", flags.key,
                   files.key.string());
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return Invalid("%s %s is not the key of the first certificate in %s", flags.key,
                   files.key.string(), flags.certificate);
  }
  if (X509_cmp_current_time(X509_get0_notAfter(certificate.get())) < 0) {
    spdlog::error("{} {} has expired, and will be refused", flags.certificate,
                  files.certificate.string());
  }
  return texts;
}

}  // namespace leeward
