#include "kernels/geometry/bounds_tree.h"

namespace leeward {

BoundsTree::BoundsTree(std::vector<Item> items, size_t items_in_leaf) {
  if (items.empty()) return;
  ids_.reserve(items.size());
  Add(items, items_in_leaf);
  nodes_.shrink_to_fit();
}

// Halving at the median keeps the depth logarithmic, whatever the items.
void BoundsTree::Add(std::span<Item> items, size_t items_in_leaf) {
  Bounds all = items.front().bounds;
  Bounds centres{all.Centre(), all.Centre()};
  for (const Item& item : items) {
    all = all.With(item.bounds.low).With(item.bounds.high);
    centres = centres.With(item.bounds.Centre());
  }
  if (items.size() <= items_in_leaf) {
    nodes_.push_back(
        {all, static_cast<uint32_t>(ids_.size()), static_cast<uint32_t>(items.size())});
    for (const Item& item : items) ids_.push_back(item.id);
    return;
  }
  const Vec3d spread = centres.HalfSize();
  int axis = spread.x >= spread.y ? 0 : 1;
  if (spread.z > spread[axis]) axis = 2;
  const size_t half = items.size() / 2;
  std::ranges::nth_element(
      items, items.begin() + static_cast<ptrdiff_t>(half), {},
      [axis](const Item& item) { return item.bounds.low[axis] + item.bounds.high[axis]; });
  const size_t branch = nodes_.size();
  nodes_.push_back({.bounds = all});
  Add(items.first(half), items_in_leaf);
  Add(items.subspan(half), items_in_leaf);
  nodes_[branch].index = static_cast<uint32_t>(nodes_.size());
}

}  // namespace leeward
