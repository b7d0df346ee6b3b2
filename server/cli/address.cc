#include "server/cli/address.h"

#include <absl/strings/numbers.h>

#include "kernels/loopback.h"
#include "kernels/status.h"

namespace leeward {

std::string Address::bare_host() const {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool Address::IsLoopback() const { return IsLoopbackHost(bare_host()); }

absl::StatusOr<Address> ParseAddress(const char* flag, const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon != std::string::npos && colon > 0 && absl::SimpleAtoi(text.substr(colon + 1), &port) &&
      port <= UINT16_MAX) {
    return Address{text.substr(0, colon), static_cast<int>(port)};
  }
  return Invalid("%s is \"%s\"; give HOST:PORT, such as 127.0.0.1:50051", flag, text);
}

}  // namespace leeward
