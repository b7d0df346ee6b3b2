// Writing text that a user, a file or a server has chosen, so that it stays text.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>

#include <absl/strings/str_format.h>

namespace leeward {

// Writes each control character of UTF-8 text as an escape, so that it cannot steer a terminal,
// forge a line or reverse what follows it. A line of JSON keeps its meaning.
inline std::string Escaped(std::string_view text) {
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

template <class Value>
auto EscapedIfText(const Value& value) {
  if constexpr (std::is_convertible_v<const Value&, absl::string_view>) {
    const absl::string_view text = value;
    return Escaped({text.data(), text.size()});
  } else {
    return value;
  }
}

template <class... Args>
using TextFormat = absl::FormatSpec<decltype(EscapedIfText(std::declval<const Args&>()))...>;

// The programs' printf, to standard output and to standard error. Only the format can end a line or
// steer the terminal: each argument is escaped.
template <class... Args>
void PrintOut(const TextFormat<Args...>& format, const Args&... args) {
  absl::PrintF(format, EscapedIfText(args)...);
}
template <class... Args>
void PrintErr(const TextFormat<Args...>& format, const Args&... args) {
  absl::FPrintF(stderr, format, EscapedIfText(args)...);
}

}  // namespace leeward
