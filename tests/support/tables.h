// Published measurements, from the optional real-world data.
#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "tests/support/files.h"

namespace leeward::testing {

// The rows of a CSV file that are all numbers.
inline std::vector<std::vector<double>> ReadTable(const std::filesystem::path& path) {
  std::vector<std::vector<double>> rows;
  for (const auto& line : absl::StrSplit(ReadFile(path), '\n')) {
    std::vector<double> row;
    bool numbers = true;
    for (const auto& word : absl::StrSplit(line, ','))
      numbers &= absl::SimpleAtod(word, &row.emplace_back());
    if (numbers) rows.push_back(row);
  }
  return rows;
}

}  // namespace leeward::testing
