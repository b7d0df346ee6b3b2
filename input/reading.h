// What the readers share: opening files, decoding text and reading numbers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace leeward {

// Opens a regular file: a pipe or a device could block for ever. Messages start with its path.
absl::StatusOr<std::ifstream> OpenFile(const std::filesystem::path& path);
absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path, int64_t max_bytes);

int64_t StreamSize(std::istream& stream);
// Fails where the stream ends early.
bool ReadAt(std::istream& stream, int64_t offset, void* out, int64_t bytes);
// Refuses an empty file, and the pointer that Git LFS leaves in place of one.
absl::Status CheckHasContent(std::istream& stream);

// From UTF-8, UTF-16, UTF-32 or Windows-1252, to UTF-8 with no byte-order mark, with LF line ends,
// and with plain spaces and minus signs.
absl::StatusOr<std::string> DecodeText(std::string bytes);

// The whole of the text as a decimal number, in any locale. It may be NaN or infinite.
std::optional<double> ParseNumber(std::string_view text);

// In lower case, with its point.
std::string ExtensionOf(const std::filesystem::path& path);

// For a message: on one line, in UTF-8, and cut short.
std::string Printable(std::string_view text, size_t longest = 120);
std::string Quoted(std::string_view text);
// Such as "1.5 GiB".
std::string FormatBytes(double bytes);
// Starts an error's message with the name of what was being read.
absl::Status InFile(std::string_view name, const absl::Status& status);

// Debian's Abseil has a string_view of its own.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace leeward
