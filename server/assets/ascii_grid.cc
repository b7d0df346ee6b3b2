// ESRI ASCII grids: keyword and value pairs, and then the heights, row by row from the north.
#include <algorithm>
#include <cmath>
#include <map>

#include <absl/strings/ascii.h>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

// DecodeText holds the bytes and their decoded form at once.
constexpr double kBytesPerFileByte = 3;
constexpr std::string_view kKeywords[] = {
    "ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",    "yllcenter", "xllcentre",
    "yllcentre", "cellsize", "dx",        "dy",        "nodata_value", "nodata"};

using Keywords = std::map<std::string, double>;

class Words {
 public:
  Words(std::string_view text, bool commas_separate)
      : text_(text), commas_separate_(commas_separate) {}

  // Empty at the end.
  std::string_view Next() {
    for (; next_ < text_.size() && Separates(text_[next_]); ++next_) line_ += text_[next_] == '\n';
    const size_t start = next_;
    while (next_ < text_.size() && !Separates(text_[next_])) ++next_;
    return text_.substr(start, next_ - start);
  }

  int64_t CountRest() const {
    int64_t count = 0;
    for (Words rest = *this; !rest.Next().empty();) ++count;
    return count;
  }

  int64_t line() const { return line_; }
  std::string_view rest() const { return text_.substr(next_); }
  void set_commas_separate(bool separate) { commas_separate_ = separate; }

 private:
  bool Separates(char c) const {
    return absl::ascii_isspace(c) || c == ';' || c == '"' || (c == ',' && commas_separate_);
  }

  std::string_view text_;
  bool commas_separate_;
  size_t next_ = 0;
  int64_t line_ = 1;
};

// ArcGIS writes decimal commas where its machine's locale has them.
std::optional<double> ParseValue(std::string_view word) {
  const size_t comma = word.find(',');
  if (comma == std::string_view::npos) return ParseNumber(word);
  return ParseNumber(std::string(word).replace(comma, 1, "."));
}

// Leaves `words` before the first height.
absl::StatusOr<Keywords> ReadKeywords(Words& words) {
  Keywords keywords;
  while (true) {
    Words ahead = words;
    ahead.set_commas_separate(true);
    const std::string_view word = ahead.Next();
    if (word.empty() || !absl::ascii_isalpha(word[0]) || ParseNumber(word)) return keywords;
    const std::string keyword = absl::AsciiStrToLower(ToAbsl(word.substr(0, 20)));
    if (std::ranges::count(kKeywords, keyword) == 0) {
      return Invalid(
          "line %d: %s is not a keyword; the header has ncols, nrows, xllcorner, "
          "yllcorner, cellsize and nodata_value",
          ahead.line(), Quoted(word));
    }
    ahead.set_commas_separate(false);
    std::string_view text = ahead.Next();
    text.remove_prefix(std::min(text.find_first_not_of(','), text.size()));
    if (text.empty()) text = ahead.Next();
    const std::optional<double> value = ParseValue(text.substr(0, text.find_last_not_of(',') + 1));
    if (!value)
      return Invalid("line %d: %s is %s; write a number", ahead.line(), keyword, Quoted(text));
    if (!keywords.emplace(keyword, *value).second) {
      return Invalid("line %d: %s is given twice; keep one of them", ahead.line(), keyword);
    }
    words = ahead;
  }
}

std::optional<double> Find(const Keywords& keywords, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto found = keywords.find(name); found != keywords.end()) return found->second;
  }
  return std::nullopt;
}

absl::StatusOr<int64_t> FindCount(const Keywords& keywords, const char* name) {
  const std::optional<double> count = Find(keywords, {name});
  if (!count) return Invalid("the header has no %s; check that this is an ESRI ASCII grid", name);
  if (!(*count >= 1 && *count <= 2e9) || *count != std::floor(*count)) {
    return Invalid("%s is %g; write a positive whole number, up to 2e9", name, *count);
  }
  return static_cast<int64_t>(*count);
}

// The format has no units. Cells under a hundredth whose corner could be a longitude and latitude
// are taken as degrees, except at the origin, where laboratory grids start.
absl::Status FindSpacing(const Keywords& keywords, HeightmapHeader& header) {
  const std::optional<double> dx = Find(keywords, {"cellsize", "dx"});
  const std::optional<double> dy = Find(keywords, {"cellsize", "dy"});
  if (!dx || !dy) return Invalid("the header has no cellsize; add one");
  for (const double size : {*dx, *dy}) {
    if (!(size > 0)) return Invalid("cellsize is %g; write a positive number", size);
  }
  header.spacing_m = {*dx, *dy};
  const double west = Find(keywords, {"xllcorner", "xllcenter", "xllcentre"}).value_or(0);
  const double south = Find(keywords, {"yllcorner", "yllcenter", "yllcentre"}).value_or(0);
  const double latitude = south + *dy * header.rows / 2;
  if (*dx < 0.01 && std::abs(west) <= 360 && std::abs(latitude) < 90 &&
      std::hypot(west, south) > 1) {
    header.spacing_m = DegreesToMetres({*dx, *dy}, latitude);
    header.spacing_guess = absl::StrFormat("cellsize %g was taken as degrees", *dx);
  }
  return absl::OkStatus();
}

class AsciiGrid : public Heightmap {
 public:
  explicit AsciiGrid(std::string text) : text_(std::move(text)), words_(text_, false) {}

  absl::Status ReadHeader() {
    LW_ASSIGN_OR_RETURN(const Keywords keywords, ReadKeywords(words_));
    header = {.cell_centred = true,
              .nodata = Find(keywords, {"nodata_value", "nodata"}),
              .unit_m = 1,
              .scratch_bytes = static_cast<double>(text_.capacity())};
    LW_ASSIGN_OR_RETURN(header.columns, FindCount(keywords, "ncols"));
    LW_ASSIGN_OR_RETURN(header.rows, FindCount(keywords, "nrows"));
    LW_RETURN_IF_ERROR(FindSpacing(keywords, header));

    // Commas are decimal marks where that gives the right count, and no number has a point.
    const int64_t expected = header.columns * header.rows;
    const std::string_view body = words_.rest();
    int64_t count = words_.CountRest();
    if (body.find(',') != body.npos &&
        (count != expected || body.find('.') != body.npos || body.find(", ") != body.npos)) {
      words_.set_commas_separate(true);
      count = words_.CountRest();
    }
    if (count == expected) return absl::OkStatus();
    return Invalid("there are %d heights, but ncols %d and nrows %d make %d; %s", count,
                   header.columns, header.rows, expected,
                   count < expected
                       ? "the file is truncated or its header is wrong, so export it again"
                       : "correct the header, or remove what is not a height");
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    for (int64_t y = 0; y < window.row + window.rows; ++y) {
      for (int64_t x = 0; x < header.columns; ++x) {
        const std::string_view word = words_.Next();
        if (!window.Contains(x, y)) continue;
        const std::optional<double> value = ParseValue(word);
        if (!value) {
          return Invalid("line %d: %s is not a height; write a number, or the nodata_value",
                         words_.line(), Quoted(word));
        }
        values[window.Index(x, y)] = *value;
      }
    }
    return absl::OkStatus();
  }

 private:
  std::string text_;
  Words words_;
};

}  // namespace

OpenedHeightmap OpenAsciiGrid(std::istream& stream, int64_t max_bytes) {
  const int64_t size = StreamSize(stream);
  LW_RETURN_IF_ERROR(CheckMemory(kBytesPerFileByte * size, max_bytes, "convert it to GeoTIFF"));
  std::string bytes(size, '\0');
  if (!ReadAt(stream, 0, bytes.data(), size)) return Invalid("reading failed; copy the file again");
  LW_ASSIGN_OR_RETURN(std::string text, DecodeText(std::move(bytes)));
  auto grid = std::make_unique<AsciiGrid>(std::move(text));
  LW_RETURN_IF_ERROR(grid->ReadHeader());
  return grid;
}

}  // namespace leeward
