// Which bricks of a sheet exist, and their memory on a device.
#pragma once

#include <compare>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "kernels/device/buffer.h"
#include "kernels/graph/sheet_kernels.h"

namespace leeward {

// Of a cell or a brick. Neither number is negative, or 2^24 or more.
struct Place2 {
  int x = 0, y = 0;

  uint64_t key() const { return static_cast<uint64_t>(y) << 24 | static_cast<uint64_t>(x); }
  static Place2 FromKey(uint64_t key) {
    return {static_cast<int>(key & 0xffffff), static_cast<int>(key >> 24 & 0xffffff)};
  }
  Place2 Toward(int side) const {
    const int step = side % 2 == 0 ? -1 : 1;
    return side < kSouth ? Place2{x + step, y} : Place2{x, y + step};
  }
  // For a cell.
  Place2 brick() const { return {x / kSheetSide, y / kSheetSide}; }
  int in_brick() const { return y % kSheetSide * kSheetSide + x % kSheetSide; }
  // For a brick.
  Place2 CellAt(int cell) const {
    return {x * kSheetSide + cell % kSheetSide, y * kSheetSide + cell / kSheetSide};
  }

  friend bool operator==(const Place2&, const Place2&) = default;
  friend std::strong_ordering operator<=>(const Place2& a, const Place2& b) {
    return std::pair(a.y, a.x) <=> std::pair(b.y, b.x);
  }
};

// The same planes for each brick.
class Planes {
 public:
  Planes(Device& device, int planes) : buffer_(device), planes_(planes) {}

  int floats() const { return planes_ * kSheetCells; }
  ReadPlanes read() const { return {buffer_.const_view(), planes_}; }
  WritePlanes write() { return {buffer_.view(), planes_}; }
  // The bricks, by slot.
  View<const float> all() const { return buffer_.const_view(); }
  // A brick's floats there become one whole plane after another, as Get and Set have them.
  static void Unweave(std::span<const float> brick, std::span<float> values);
  void Get(int slot, std::span<float> values) const;
  void Set(int slot, std::span<const float> values);
  void Swap(Planes& other) { buffer_.Swap(other.buffer_); }

 private:
  friend class Sheet;

  Buffer<float> buffer_;
  int planes_;
};

// Kernels take the bricks in the order of their places, so results do not depend on their slots.
class Sheet {
 public:
  struct Survey {
    std::set<Place2> wanted;  // Bricks that are active, or that activity is about to reach.
    std::map<Place2, double> sums;
  };

  Sheet(Device& device, Place2 cells, int most_bricks);

  // Call it before any brick is added. Slot 0 of the planes is all zeros.
  Planes& AddPlanes(int planes);

  const std::map<Place2, int>& slots() const { return slots_; }
  int SlotOf(const Place2& brick) const;
  bool Holds(const Place2& cell) const {
    return cell.x >= 0 && cell.y >= 0 && cell.x < cells_.x && cell.y < cells_.y;
  }
  bool full() const { return std::ssize(slots_) >= most_bricks_; }

  // Returns the new brick's slot, whose planes are yet to be set; or 0 if it is outside the sheet,
  // exists already, or there is no room.
  int Add(const Place2& brick);
  void Remove(Place2 brick);
  void Clear();

  // For a sheet that ranks share: kernels take its own bricks in this order, and then the copies of
  // other ranks'. Call it again after any change.
  void Arrange(std::vector<Place2> own, std::set<Place2> copies);
  bool IsCopy(const Place2& brick) const { return copies_.contains(brick); }

  // For kernels, whose items are the bricks' cells.
  int64_t items() const { return items_with_copies() - std::ssize(copies_) * kSheetCells; }
  int64_t items_with_copies() const { return std::ssize(slots_) * kSheetCells; }
  View<const SheetBrick> bricks();

  // Activity over `waking` wakes a brick, and a quarter of that keeps it.
  Survey Look(const Planes& state, const Activity& activity, float waking);
  // The first `planes` planes at the cells, cell by cell. They are slot 0's where there is no
  // brick.
  std::vector<float> Gather(const Planes& state, int planes, std::span<const Place2> cells);

 private:
  void Grow();

  Device& device_;
  const Place2 cells_;
  const int most_bricks_;
  std::deque<Planes> planes_;
  std::map<Place2, int> slots_;
  absl::flat_hash_map<std::pair<int, int>, int> index_;  // The same, for quick finding.
  std::vector<Place2> order_;                            // Of the kernels' bricks.
  std::set<Place2> copies_;
  bool arranged_ = false;
  std::vector<int> free_;
  int capacity_ = 1;
  bool changed_ = true;
  Buffer<SheetBrick> bricks_;
  Buffer<int32_t> indices_;
  Buffer<float> results_;
};

}  // namespace leeward
