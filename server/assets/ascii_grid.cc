#include "server/assets/ascii_grid.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include "input/reading.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr std::string_view kKeywords[] = {"ncols",     "nrows",       "xllcorner", "yllcorner",
                                          "xllcenter", "yllcenter",   "cellsize",  "dx",
                                          "dy",        "nodata_value"};

// Takes the next word off the text. It is empty at the end.
std::string_view TakeWord(std::string_view& text) {
  const auto* const start = std::ranges::find_if_not(text, absl::ascii_isspace);
  const auto* const end = std::find_if(start, text.end(), absl::ascii_isspace);
  text = {end, text.end()};
  return {start, end};
}

int64_t LineOf(std::string_view word, std::string_view text) {
  return 1 + std::count(text.begin(), word.begin(), '\n');
}

// ArcGIS writes decimal commas where its machine's locale has them, and spreadsheets put commas
// between values. A decimal comma stands between digits, and at most once in a word.
bool HasDecimalCommas(std::string_view text) {
  for (std::string_view word = TakeWord(text); !word.empty(); word = TakeWord(text)) {
    const size_t comma = word.find(',');
    if (comma == std::string_view::npos) continue;
    if (!ParseNumber(std::string(word).replace(comma, 1, "."))) return false;
  }
  return true;
}

// Leaves `rest` at the first height.
absl::StatusOr<std::map<std::string, double>> TakeHeader(std::string_view text,
                                                         std::string_view& rest) {
  std::map<std::string, double> header;
  for (std::string_view ahead = rest;; rest = ahead) {
    const std::string_view word = TakeWord(ahead), value = TakeWord(ahead);
    if (word.empty() || !absl::ascii_isalpha(word[0]) || ParseNumber(word)) return header;
    std::string key = absl::StrReplaceAll(absl::AsciiStrToLower(ToAbsl(word)), {{"tre", "ter"}});
    if (key == "nodata") key = "nodata_value";
    if (std::ranges::count(kKeywords, key) == 0) {
      return Invalid(
          "line %d: %s is not a keyword; the header has ncols, nrows, xllcorner, yllcorner, "
          "cellsize and nodata_value",
          LineOf(word, text), Quoted(word));
    }
    const std::optional<double> number = ParseNumber(value);
    const bool is_size = key == "cellsize" || key == "dx" || key == "dy";
    const bool is_count = key == "ncols" || key == "nrows";
    if (!number || ((is_size || is_count) && !(*number > 0)) ||
        (is_count && (*number > 2e9 || *number != std::floor(*number)))) {
      return Invalid("line %d: %s is %s; write a %snumber", LineOf(word, text), key,
                     Printable(value, 40),
                     is_count  ? "positive whole "
                     : is_size ? "positive "
                               : "");
    }
    if (!header.emplace(key, *number).second)
      return Invalid("line %d: %s is given twice; keep one of them", LineOf(word, text), key);
  }
}

absl::StatusOr<std::string> TidyGrid(const std::string& text) {
  std::string_view rest = text;
  LW_ASSIGN_OR_RETURN(auto header, TakeHeader(text, rest));
  for (const char* key : {"ncols", "nrows", header.contains("dx") ? "dy" : "cellsize"}) {
    if (!header.contains(key))
      return Invalid("the header has no %s; check that this is an ESRI ASCII grid", key);
  }
  // The first height shows GDAL where the header ends, so it must not be a word such as nan.
  const double nodata = header.emplace("nodata_value", NAN).first->second;
  if (!std::isfinite(nodata)) header["nodata_value"] = -3e38;
  if (!header.contains("xllcenter")) header.emplace("xllcorner", 0);
  if (!header.contains("yllcenter")) header.emplace("yllcorner", 0);
  std::string tidy;
  for (const std::string_view key : kKeywords) {
    if (const auto found = header.find(std::string(key)); found != header.end())
      absl::StrAppendFormat(&tidy, "%s %.17g\n", found->first, found->second);
  }
  tidy.reserve(tidy.size() + rest.size());
  const std::string missing = absl::StrFormat("%.17g", header["nodata_value"]);
  double count = 0;
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest), ++count) {
    const std::optional<double> height = ParseNumber(word);
    if (!height) {
      return Invalid("line %d: %s is not a height; write a number, or the nodata_value",
                     LineOf(word, text), Quoted(word));
    }
    tidy.append(std::isfinite(*height) ? word : missing) += '\n';
  }
  const double expected = header["ncols"] * header["nrows"];
  if (count == expected) return tidy;
  return Invalid("there are %.0f heights, but ncols %.0f and nrows %.0f make %.0f; %s", count,
                 header["ncols"], header["nrows"], expected,
                 count < expected
                     ? "the file is truncated or its header is wrong, so export it again"
                     : "correct the header, or remove what is not a height");
}

// The first line may name the columns. Comments and blank lines are left out.
absl::StatusOr<std::string> TidyPoints(const std::string& text) {
  std::string tidy;
  int64_t columns = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    std::string_view words = line;
    int64_t count = 0, numbers = 0;
    for (std::string_view word = TakeWord(words); !word.empty(); word = TakeWord(words), ++count)
      numbers += ParseNumber(word) ? 1 : 0;
    if (count == 0 || line.starts_with('#') || (numbers == 0 && count < 3 && columns == 0))
      continue;
    if (numbers > 0 && columns == 0) columns = std::max<int64_t>(count, 3);
    if (columns > 0 && (numbers != columns || count != columns)) {
      return Invalid("line %d: %s is not a point; write x, y and z as three numbers",
                     LineOf(line, text), Quoted(line));
    }
    if (numbers == 0) tidy.clear();
    tidy.append(line) += '\n';
  }
  if (columns == 0) return Invalid("there are no points; write x, y and z on each line");
  return tidy;
}

}  // namespace

absl::StatusOr<std::string> TidyTextRaster(std::string text, bool must_be_grid) {
  std::ranges::replace_if(text, [](char c) { return c == ';' || c == '"' || c == '|'; }, ' ');
  std::ranges::replace(text, ',', HasDecimalCommas(text) ? '.' : ' ');
  const std::string start = absl::AsciiStrToLower(text.substr(0, 1000));
  return absl::StrContains(start, "ncols") || absl::StrContains(start, "nrows") || must_be_grid
             ? TidyGrid(text)
             : TidyPoints(text);
}

}  // namespace leeward
