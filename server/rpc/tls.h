// Reads and checks TLS files, since gRPC would only say that it cannot listen or connect.
#pragma once

#include <filesystem>
#include <string>

#include <absl/status/statusor.h>

namespace leeward {

struct TlsFiles {
  std::filesystem::path certificate, key, authorities;
};

// PEM, or empty where there is no file. The authorities are those of the other side.
struct TlsTexts {
  std::string certificate, key, authorities;
};

// For errors.
struct TlsFlags {
  const char *certificate, *key, *authorities;
};

absl::StatusOr<TlsTexts> ReadTls(const TlsFiles& files, const TlsFlags& flags);
// Of up to 1 MiB.
absl::StatusOr<std::string> ReadFlagFile(const char* flag, const std::filesystem::path& file);

}  // namespace leeward
