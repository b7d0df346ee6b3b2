#include "server/assets/probe_file.h"

#include <csv.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "input/reading.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int64_t kMaxProbeFileBytes = 16 << 20;
constexpr std::array<const char*, 3> kColumnNames = {"x", "y", "above_ground"};
constexpr std::array<const char*, 1> kGraphColumnNames = {"cell"};
// The first of these that a file has gives the probes' names.
constexpr std::array kNameTitles = {"name", "label", "probe", "station", "id"};

using Cells = std::vector<std::string>;
using ColumnNames = std::span<const char* const>;  // Up to three.

struct Header {
  char separator = ',';
  size_t width = 0;
  std::array<size_t, 3> columns{};
  std::optional<size_t> name_column;
};

struct Row {
  int line = 0;
  std::array<std::string, 3> cells;
  std::string name;
};

// Splits lines into records, which go on over the end of a line that is within quotes.
class Splitter {
 public:
  explicit Splitter(char separator) : separator_(separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // Nothing until a record ends. A run of spaces is one separator.
  std::optional<Cells> Take(absl::string_view line) {
    const std::string ended = std::string(line) + '\n';
    const auto add = [](void* text, size_t size, void* self) {
      auto& splitter = *static_cast<Splitter*>(self);
      const absl::string_view cell = absl::StripAsciiWhitespace({static_cast<char*>(text), size});
      if (!cell.empty() || splitter.separator_ != ' ') splitter.cells_.emplace_back(cell);
    };
    is_open_ = is_open_ || !absl::StripAsciiWhitespace(line).empty();
    csv_parse(
        &parser_, ended.data(), ended.size(), add,
        [](int, void* self) { static_cast<Splitter*>(self)->is_open_ = false; }, this);
    if (is_open_) return std::nullopt;
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    return std::exchange(cells_, {});
  }
  bool is_open() const { return is_open_; }

 private:
  csv_parser parser_{};
  char separator_;
  Cells cells_;
  bool is_open_ = false;
};

// "Above ground (m)" is above_ground.
bool IsColumn(absl::string_view title, absl::string_view name) {
  const auto letters = [](absl::string_view text) {
    std::string kept = absl::AsciiStrToLower(text);
    std::erase_if(kept, [](char c) { return !absl::ascii_isalnum(c); });
    return kept;
  };
  return letters(title) == letters(name) || letters(title) == letters(name) + "m";
}

std::optional<size_t> FindNameColumn(const Cells& titles) {
  for (const char* name : kNameTitles) {
    const auto found = std::ranges::find_if(
        titles, [&](const std::string& title) { return IsColumn(title, name); });
    if (found != titles.end()) return found - titles.begin();
  }
  return std::nullopt;
}

std::optional<Header> ReadHeader(absl::string_view line, ColumnNames names) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    const Cells titles = Splitter(separator).Take(line).value_or(Cells());
    Header header{separator, titles.size(), {}, FindNameColumn(titles)};
    bool each_once = true;
    for (size_t axis = 0; axis < names.size() && each_once; ++axis) {
      const auto matches = [&](const std::string& title) { return IsColumn(title, names[axis]); };
      each_once = std::ranges::count_if(titles, matches) == 1;
      header.columns[axis] = std::ranges::find_if(titles, matches) - titles.begin();
    }
    if (each_once) return header;
  }
  return std::nullopt;
}

// Or empty, or the end of a pasted block. A row may also start with a label such as #1, or a
// spreadsheet's error such as #REF!.
bool IsComment(const Cells& cells) {
  return cells.empty() || cells[0] == "```" || cells[0].starts_with(cells.size() == 1 ? "#" : "# ");
}

bool IsUnits(const Cells& cells) {
  return std::ranges::all_of(cells, [](const std::string& cell) {
    return cell.empty() || cell == "-" || IsColumn(cell, "m");
  });
}

absl::StatusOr<std::vector<Row>> ReadRows(const std::string& text, ColumnNames names) {
  const bool places = names.size() > 1;
  std::optional<Header> header;
  std::vector<Row> rows;
  std::optional<Splitter> splitter;
  int lines = 0, number = 0;  // The second is that of a record's first line.
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++lines;
    if (!header || !splitter) {  // Titles and notes may stand above it.
      header = ReadHeader(line, names);
      if (header) splitter.emplace(header->separator);
      continue;
    }
    if (!splitter->is_open()) number = lines;
    if (!splitter->is_open() && absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "# "))
      continue;
    std::optional<Cells> record = splitter->Take(line);
    if (!record) continue;
    Cells& cells = *record;
    if (IsComment(cells) || (places && rows.empty() && IsUnits(cells))) continue;
    if (cells.size() > header->width) {
      return Invalid(
          "line %d: there are %d values under %d columns; write decimals with a point, "
          "and give each column a title",
          number, cells.size(), header->width);
    }
    cells.resize(header->width);
    const auto [x, y, z] = header->columns;
    rows.push_back({number,
                    {cells[x], cells[y], cells[z]},
                    header->name_column ? cells[*header->name_column] : ""});
  }
  if (splitter && splitter->is_open())
    return Invalid("line %d: a quote is not closed; close it", number);
  if (!header && places)
    return Invalid("no line names each of the three columns once; start with 'x,y,above_ground'");
  if (!header)
    return Invalid("the world is a graph, and no line names a column 'cell'; start with that");
  if (rows.empty()) {
    return Invalid("there are no probes; add a line such as '%s'", places ? "100,200,10" : "0");
  }
  return rows;
}

// With `point` as the decimal mark. The other mark, a space or an apostrophe may group thousands.
std::optional<double> ParseWithMark(const std::string& cell, char point) {
  const char* const group_marks = point == '.' ? ", '" : ". '";
  const size_t whole = std::min(cell.find(point), cell.size());
  const std::vector<std::string> groups =
      absl::StrSplit(cell.substr(0, whole), absl::ByAnyChar(group_marks));
  std::string plain = groups[0];
  if (groups.size() > 1) {
    const std::optional<double> first = ParseNumber(plain);
    if (!first || *first == 0 || std::abs(*first) > 999) return std::nullopt;
  }
  for (size_t i = 1; i < groups.size(); ++i) {
    if (groups[i].size() != 3) return std::nullopt;
    plain += groups[i];
  }
  if (whole < cell.size()) plain.append(".").append(cell, whole + 1);
  return ParseNumber(plain);
}

// The first number that can be read in only one way settles the whole file's decimal mark.
absl::StatusOr<char> FindDecimalMark(const std::vector<Row>& rows) {
  absl::Status doubt;
  for (const Row& row : rows) {
    for (const std::string& cell : row.cells) {
      const bool with_point = ParseWithMark(cell, '.').has_value();
      if (with_point != ParseWithMark(cell, ',').has_value()) return with_point ? '.' : ',';
      if (with_point && doubt.ok() && absl::StrContains(cell, ',')) {
        doubt = Invalid(
            "line %d: the comma in %s may mark decimals or thousands; write decimals "
            "with a point, and thousands with no mark",
            row.line, Quoted(cell));
      }
    }
  }
  LW_RETURN_IF_ERROR(doubt);
  return '.';
}

absl::StatusOr<std::vector<ProbeLine>> Parse(std::string_view bytes) {
  LW_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::string(bytes)));
  LW_ASSIGN_OR_RETURN(const std::vector<Row> rows, ReadRows(text, kColumnNames));
  LW_ASSIGN_OR_RETURN(const char point, FindDecimalMark(rows));
  std::vector<ProbeLine> probes;
  for (const Row& row : rows) {
    Vec3d probe;
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<double> value = ParseWithMark(row.cells[axis], point);
      if (!value || !std::isfinite(*value)) {
        return Invalid("line %d: %s is %s; write a finite number of metres, such as 12%c5",
                       row.line, kColumnNames[axis], Quoted(row.cells[axis]), point);
      }
      probe[axis] = *value;
    }
    if (probe.z < 0) {
      return Invalid("line %d: above_ground is %g; give a height of 0 or more", row.line, probe.z);
    }
    probes.push_back({.line = row.line, .name = row.name, .place_m = probe});
  }
  return probes;
}

absl::StatusOr<std::vector<ProbeLine>> ParseCells(const std::string& bytes) {
  LW_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  LW_ASSIGN_OR_RETURN(const std::vector<Row> rows, ReadRows(text, kGraphColumnNames));
  std::vector<ProbeLine> cells;
  for (const Row& row : rows) {
    if (row.cells[0].empty())
      return Invalid("line %d: cell is empty; write a name or an id", row.line);
    cells.push_back({.line = row.line, .name = row.name, .cell = row.cells[0]});
  }
  return cells;
}

}  // namespace

absl::StatusOr<std::vector<ProbeLine>> ParseProbes(std::string_view text,
                                                   std::string_view name_for_messages) {
  absl::StatusOr<std::vector<ProbeLine>> probes = Parse(text);
  if (!probes.ok()) return InFile(name_for_messages, probes.status());
  return probes;
}

absl::StatusOr<std::vector<ProbeLine>> ReadProbeFile(const std::filesystem::path& path) {
  LW_ASSIGN_OR_RETURN(const std::string bytes, ReadSmallFile(path, kMaxProbeFileBytes));
  return ParseProbes(bytes, path.string());
}

absl::StatusOr<std::vector<ProbeLine>> ReadCellProbeFile(const std::filesystem::path& path) {
  LW_ASSIGN_OR_RETURN(const std::string bytes, ReadSmallFile(path, kMaxProbeFileBytes));
  absl::StatusOr<std::vector<ProbeLine>> cells = ParseCells(bytes);
  if (!cells.ok()) return InFile(path.string(), cells.status());
  return cells;
}

}  // namespace leeward
