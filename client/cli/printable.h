// Text that a server, or another of its clients, has chosen.
#pragma once

#include <string>
#include <string_view>

#include <absl/strings/str_format.h>

namespace leeward::cli {

// Writes each control character of UTF-8 text as an escape, so that it cannot steer a terminal,
// forge a line or reverse what follows it.
inline std::string Printable(std::string_view text) {
  std::string shown;
  for (size_t index = 0; index < text.size();) {
    const auto byte = [&](size_t ahead) {
      return index + ahead < text.size() ? static_cast<unsigned char>(text[index + ahead]) : 0;
    };
    int point = byte(0);
    size_t length = 1;
    if (point == 0xc2 && byte(1) >> 6 == 2) {
      point = byte(length++);
    } else if (point == 0xe2 && byte(1) >> 6 == 2 && byte(2) >> 6 == 2) {
      point = 0x2000 | (byte(1) & 63) << 6 | (byte(2) & 63);
      length = 3;
    }
    const bool control = point < 0x20 || point == 0x7f || (length == 2 && point < 0xa0) ||
                         (point >= 0x2028 && point <= 0x202e) ||
                         (point >= 0x2066 && point <= 0x2069);
    shown += control ? absl::StrFormat("\\u%04x", point) : std::string(text.substr(index, length));
    index += length;
  }
  return shown;
}

}  // namespace leeward::cli
