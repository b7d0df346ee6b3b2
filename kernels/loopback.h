// Which addresses stay on this machine. It looks up no name, so what is in doubt is not loopback.
#pragma once

#include <algorithm>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace leeward {

// localhost, 127.0.0.0/8 or ::1, with no brackets and no port.
inline bool IsLoopbackHost(absl::string_view host) {
  if (absl::EqualsIgnoreCase(host, "localhost")) return true;
  if (absl::ConsumePrefix(&host, "127.") || absl::ConsumePrefix(&host, "::ffff:127.")) {
    const std::vector<absl::string_view> bytes = absl::StrSplit(host, '.');
    return bytes.size() == 3 && std::ranges::all_of(bytes, [](absl::string_view text) {
             unsigned value = 0;
             return absl::SimpleAtoi(text, &value) && value < 256 && absl::StrCat(value) == text;
           });
  }
  const bool whole = absl::StrContains(host, "::") || std::ranges::count(host, ':') == 7;
  return whole && absl::ConsumeSuffix(&host, "1") &&
         host.find_first_not_of("0:") == absl::string_view::npos;
}

// HOST, HOST:PORT, [HOST] or [HOST]:PORT.
inline bool IsLoopbackAddress(absl::string_view address) {
  const size_t colon = address.rfind(':');
  const bool has_port = colon != absl::string_view::npos && colon > 0 &&
                        (address[colon - 1] == ']' || address.find(':') == colon) &&
                        std::ranges::all_of(address.substr(colon + 1), absl::ascii_isdigit);
  if (has_port) address = address.substr(0, colon);
  if (absl::StartsWith(address, "[") && absl::EndsWith(address, "]"))
    address = address.substr(1, address.size() - 2);
  return IsLoopbackHost(address);
}

// One of gRPC's names for a server. A name that a chosen DNS server resolves could be anywhere.
inline bool IsLoopbackTarget(absl::string_view target) {
  if (absl::StartsWith(target, "unix:") || absl::StartsWith(target, "unix-abstract:")) return true;
  if (absl::ConsumePrefix(&target, "ipv4:") || absl::ConsumePrefix(&target, "ipv6:")) {
    absl::ConsumePrefix(&target, "///");
    const std::vector<absl::string_view> addresses = absl::StrSplit(target, ',');
    return std::ranges::all_of(addresses, IsLoopbackAddress);
  }
  if (absl::ConsumePrefix(&target, "dns:")) absl::ConsumePrefix(&target, "///");
  return IsLoopbackAddress(target);
}

}  // namespace leeward
