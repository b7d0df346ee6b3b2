#include "input/reading.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <system_error>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward {
namespace {

using std::string_view_literals::operator""sv;

// Without a byte-order mark, UTF-16 shows by the zero half of its first, ASCII, character.
const char* GuessEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) return "UTF-16BE";
  return "UTF-8";
}

std::optional<std::string> ToUtf8(std::string& bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string text;
  char* in = bytes.data();
  size_t in_left = bytes.size();
  bool valid = true;
  while (valid && in_left > 0) {
    char block[16384];
    char* out = block;
    size_t out_left = sizeof block;
    valid = iconv(converter, &in, &in_left, &out, &out_left) == 0 || errno == E2BIG;
    text.append(block, out);
  }
  iconv_close(converter);
  if (!valid) return std::nullopt;
  return text;
}

}  // namespace

absl::StatusOr<std::ifstream> OpenFile(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (status.type() == std::filesystem::file_type::not_found) {
    return absl::NotFoundError(path.string() + ": no such file; check the path and its spelling");
  }
  if (!error && !std::filesystem::is_regular_file(status)) {
    return Invalid("%s: this is a folder, pipe or device; give the path of a file", path.string());
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) {
    return Invalid("%s: cannot be opened (%s); check the path and its permissions", path.string(),
                   std::generic_category().message(errno));
  }
  return stream;
}

absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path, int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(std::ifstream stream, OpenFile(path));
  const int64_t size = StreamSize(stream);
  if (size > max_bytes) {
    return Invalid("%s: the file has %s, and the limit is %s; check that it is the right file",
                   path.string(), FormatBytes(size), FormatBytes(max_bytes));
  }
  std::string bytes(size, '\0');
  if (!ReadAt(stream, 0, bytes.data(), size)) {
    return Invalid("%s: reading failed; check the disk and try again", path.string());
  }
  return bytes;
}

int64_t StreamSize(std::istream& stream) {
  stream.clear();
  return std::max<int64_t>(stream.seekg(0, std::ios::end).tellg(), 0);
}

bool ReadAt(std::istream& stream, int64_t offset, void* out, int64_t bytes) {
  stream.clear();
  return !stream.seekg(offset).read(static_cast<char*>(out), bytes).fail();
}

absl::Status CheckHasContent(std::istream& stream) {
  constexpr std::string_view kPointer = "version https://git-lfs";
  if (StreamSize(stream) == 0) return Invalid("the file is empty; copy or export it again");
  std::string start(kPointer.size(), '\0');
  if (ReadAt(stream, 0, start.data(), std::ssize(start)) && start == kPointer)
    return Invalid("this is a Git LFS pointer; run 'git lfs pull'");
  return absl::OkStatus();
}

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  if (!std::ranges::all_of(bytes, [](unsigned char c) { return c > 0 && c < 0x80; })) {
    const char* encoding = GuessEncoding(bytes);
    std::optional<std::string> text = ToUtf8(bytes, encoding);
    if (!text && encoding == "UTF-8"sv) text = ToUtf8(bytes, "WINDOWS-1252");
    if (!text || text->find('\0') != std::string::npos) {
      return Invalid("this is not text, or it is damaged; save it as plain UTF-8 text");
    }
    bytes = *std::move(text);
    absl::StrReplaceAll(
        {{"\uFEFF", ""}, {"\u200B", ""}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2212", "-"}},
        &bytes);
  }
  if (bytes.ends_with('\x1a')) bytes.pop_back();  // The end-of-file mark of DOS.
  size_t length = 0;
  char previous = 0;
  for (const char c : bytes) {
    if (c != '\n' || previous != '\r') bytes[length++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  bytes.resize(length);
  return bytes;
}

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), value);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  return value;
}

std::string ExtensionOf(const std::filesystem::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

std::string Printable(std::string_view text, size_t longest) {
  while (longest > 0 && longest < text.size() && (text[longest] & 0xc0) == 0x80) --longest;
  std::string shown(text.substr(0, longest));
  const bool is_utf8 = ToUtf8(shown, "UTF-8").has_value();
  std::ranges::replace_if(
      shown, [&](unsigned char c) { return c < 0x80 ? !absl::ascii_isprint(c) : !is_utf8; }, '?');
  return Escaped(shown) + (text.size() > longest ? "..." : "");
}

std::string Quoted(std::string_view text) { return absl::StrFormat("'%s'", Printable(text, 40)); }

std::string FormatBytes(double bytes) {
  if (bytes < 1024) return absl::StrFormat("%.0f bytes", bytes);
  constexpr const char* kUnits[] = {"KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < std::size(kUnits); bytes /= 1024) ++unit;
  return absl::StrFormat("%.1f %s", bytes, kUnits[unit]);
}

absl::Status InFile(std::string_view name, const absl::Status& status) {
  return {status.code(), absl::StrFormat("%s: %s", name, status.message())};
}

}  // namespace leeward
