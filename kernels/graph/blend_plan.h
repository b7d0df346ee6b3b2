// Lists of weighted cells, laid out for lanes and warps as a LinkTable is.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/link_table.h"

namespace leeward {

struct Tap {
  int32_t level = 0;
  CellIndex cell = kNoCell;
  float weight = 1;
  // Velocity has its own, which can carry it from one height of the log profile to another.
  float velocity_weight = 1;
};

enum TapField { kTapWeight, kTapVelocityWeight, kTapFields };

// Samples, each a sum of cells of any levels. One with no taps is still air.
class BlendPlan {
 public:
  // One level's taps. Group g of the samples has the rows from first_row[g] to first_row[g + 1].
  struct Table {
    std::vector<int32_t> first_row = {0};
    std::vector<CellIndex> sources;
    std::vector<float> weights;
  };

  explicit BlendPlan(int levels = 1) : tables_(levels) {}

  // Adds a sample.
  void Add(std::span<const Tap> taps);
  // Adds the other's samples. This one's must be whole groups.
  void Append(const BlendPlan& other);
  void Clear();

  int64_t size() const { return size_; }
  const std::vector<Table>& tables() const { return tables_; }
  // To give its cells other numbers. Padding is kNoCell.
  std::span<CellIndex> sources(int level) { return tables_[level].sources; }

 private:
  std::vector<Table> tables_;
  int64_t size_ = 0;
};

}  // namespace leeward
