// Splits a sheet's bricks among ranks, and keeps the split even as they wake and sleep.
//
// Every rank knows which bricks are awake, and whose each is. Its sheet has its own, and copies of
// the others' that touch those. Unless noted, all ranks must make the same calls.
#pragma once

#include "kernels/graph/sheet.h"
#include "kernels/ranks/curve.h"
#include "kernels/ranks/shipment.h"

namespace leeward {

class SheetShare {
 public:
  // Sets the planes of a brick that has just been added to this rank's sheet. Unless it is new,
  // its state comes from another rank.
  using Furnish = std::function<void(const Place2& brick, int slot, bool is_new)>;

  // `state` is what bricks take along, and what copies show. All must outlive it.
  SheetShare(Device& device, Ranks& ranks, Sheet& sheet, Planes& state, Furnish furnish);

  // These three involve no other rank.
  int64_t awake() const { return std::ssize(owners_); }
  bool IsAwake(const Place2& brick) const { return owners_.contains(brick); }
  bool Owns(const Place2& brick) const { return OwnerOf(brick) == ranks_.rank(); }

  // After these, call Settle before any kernel runs.
  void Add(const Place2& brick);
  void Remove(const Place2& brick);
  void Clear();
  // After Clear: whatever each rank has put into its sheet is awake.
  void Adopt();
  // Gives new bricks their ranks, moves bricks if the split is uneven, and arranges the sheet.
  void Settle();

  // The sheet's items up to here read no copy's state.
  int64_t inner_items() const { return inner_bricks_ * kSheetCells; }
  // Send starts to bring the copies up to date. Each rank then calls Receive when it needs them.
  void Send();
  void Nudge() { shipment_.Nudge(); }
  void Receive();

  // From each rank's survey of its own bricks.
  Sheet::Survey Join(const Sheet::Survey& own);
  // This involves no other rank.
  bool HasAll(std::span<const Place2> cells) const;
  // As Sheet::Gather. Each rank names its own cells, or none.
  std::vector<float> Gather(int planes, std::span<const Place2> cells);

 private:
  static constexpr int kNew = -1, kAsleep = -2;

  int OwnerOf(const Place2& brick) const;
  // Returns whether it has cut the curve anew.
  bool Recut();
  void Migrate();
  void Place(const Place2& brick, bool is_new = false);
  void Arrange();

  Device& device_;
  Ranks& ranks_;
  Sheet& sheet_;
  Planes& state_;
  const Furnish furnish_;
  std::map<Place2, int> owners_;
  CurveCuts cuts_;
  bool changed_ = true;
  int64_t inner_bricks_ = 0;
  Buffer<int32_t> sent_, received_;  // Slots.
  Shipment shipment_;
};

}  // namespace leeward
