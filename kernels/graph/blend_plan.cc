#include "kernels/graph/blend_plan.h"

namespace leeward {

void BlendPlan::Add(std::span<const Tap> taps) {
  const int64_t lane = size_++ % kItemGroup;
  for (int level = 0; level < std::ssize(tables_); ++level) {
    Table& table = tables_[level];
    if (lane == 0) table.first_row.push_back(table.first_row.back());
    int64_t row = table.first_row[table.first_row.size() - 2];
    for (const Tap& tap : taps) {
      if (tap.level != level) continue;
      if (row == table.first_row.back()) {
        table.sources.resize(int64_t{++table.first_row.back()} * kItemGroup, kNoCell);
        table.weights.resize(table.sources.size() * kTapFields);
      }
      const int64_t entry = row++ * kItemGroup + lane;
      table.sources[entry] = tap.cell;
      table.weights[GroupOffset(entry, kTapFields, kTapWeight)] = tap.weight;
      table.weights[GroupOffset(entry, kTapFields, kTapVelocityWeight)] = tap.velocity_weight;
    }
  }
}

void BlendPlan::Append(const BlendPlan& other) {
  LW_ASSERT(size_ % kItemGroup == 0 && tables_.size() == other.tables_.size());
  size_ += other.size_;
  for (size_t level = 0; level < tables_.size(); ++level) {
    Table& table = tables_[level];
    const Table& more = other.tables_[level];
    const int32_t rows = table.first_row.back();
    for (const int32_t row : std::span(more.first_row).subspan(1)) {
      table.first_row.push_back(rows + row);
    }
    table.sources.insert(table.sources.end(), more.sources.begin(), more.sources.end());
    table.weights.insert(table.weights.end(), more.weights.begin(), more.weights.end());
  }
}

void BlendPlan::Clear() {
  size_ = 0;
  for (Table& table : tables_) {
    table.first_row.resize(1);
    table.sources.clear();
    table.weights.clear();
  }
}

}  // namespace leeward
