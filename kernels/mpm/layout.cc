#include "kernels/mpm/layout.h"

#include "kernels/grid/field.h"

namespace leeward::mpm {
namespace {

// Bit a is set if a particle may come to reach the block behind along axis a, and bit 3 + a the one
// ahead.
enum Mark : uint16_t { kOccupied = 64, kRestless = 128, kAwake = 256, kNeeded = 512 };

class Marks {
 public:
  explicit Marks(const Vec3i& cells) : box_(BlocksOf(cells)), marks_(box_.count()) {}

  int Add(const Vec3f& at, bool restless) {
    int mark = kOccupied | (restless ? kRestless : 0);
    Vec3i block;
    for (int axis = 0; axis < 3; ++axis) {
      const auto cell = static_cast<unsigned>(Max(at[axis] - 0.5f, 0.0f));
      block[axis] = static_cast<int>(cell / kBlockSide);
      mark |= (cell % kBlockSide == 0 ? 1 : 8) << axis;
    }
    marks_[box_.IndexOf(block)] |= mark;
    return box_.IndexOf(block);
  }

  void Wake(std::span<const CellBody> colliders) {
    for (const CellBody& collider : colliders) {
      const Bounds bounds = collider.bounds().Grown(kBlockSide);
      Set(Cast<int>(bounds.low / double{kBlockSide}), Cast<int>(bounds.high / double{kBlockSide}),
          kAwake);
    }
    box_.ForEachCell([&](const Vec3i& block, int index) {
      if ((marks_[index] & kRestless) != 0)
        Set(block - Vec3i{1, 1, 1}, block + Vec3i{1, 1, 1}, kAwake);
    });
    box_.ForEachCell([&](const Vec3i& block, int index) {
      const int mark = marks_[index];
      if ((mark & kOccupied) == 0 || (mark & kAwake) == 0) return;
      Set(block - Vec3i{mark & 1, mark >> 1 & 1, mark >> 2 & 1},
          block + Vec3i{mark >> 3 & 1, mark >> 4 & 1, mark >> 5 & 1}, kNeeded);
    });
  }

  const VolumeBox& box() const { return box_; }
  bool Sleeps(int index) const { return (marks_[index] & (kOccupied | kAwake)) == kOccupied; }
  bool IsNeeded(int index) const { return (marks_[index] & kNeeded) != 0; }

 private:
  void Set(const Vec3i& first, const Vec3i& last, Mark mark) {
    grid::ForEachPlace(box_.Nearest(first), box_.Nearest(last),
                       [&](const Vec3i& block) { marks_[box_.IndexOf(block)] |= mark; });
  }

  const VolumeBox box_;
  std::vector<uint16_t> marks_;
};

}  // namespace

Layout::Layout(const Vec3i& cells, std::span<const float> positions, std::span<const float> calm_s,
               std::span<const CellBody> colliders)
    : blocks(kSharedSlots) {
  const size_t count = calm_s.size();
  Marks marks(cells);
  std::vector<int> homes(count);
  for (size_t i = 0; i < count; ++i) {
    calm &= calm_s[i] >= kCalmS;
    homes[i] = marks.Add({positions[i], positions[count + i], positions[2 * count + i]},
                         calm_s[i] < kCalmS);
  }
  marks.Wake(colliders);
  for (size_t i = 0; i < count; ++i) {
    if (!marks.Sleeps(homes[i])) awake_first &= std::cmp_equal(i, awake++);
  }

  const VolumeBox& box = marks.box();
  pages.assign(box.count(), kEmptySlot);
  box.ForEachCell([&](const Vec3i& block, int index) {
    if (marks.Sleeps(index)) {
      pages[index] = kSleepingSlot;
    } else if (marks.IsNeeded(index)) {
      pages[index] = static_cast<float>(blocks.size());
      blocks.push_back({Cast<float>(block * kBlockSide)});
    }
  });
  const auto slot = [&](const Vec3i& block) {
    return box.Holds(block) ? static_cast<int32_t>(pages[box.IndexOf(block)]) : kEmptySlot;
  };
  for (Block& block : std::span(blocks).subspan(kSharedSlots)) {
    const Vec3i place = Cast<int>(block.corner) / kBlockSide;
    for (int neighbour = 0; neighbour < 8; ++neighbour) {
      const Vec3i step{neighbour & 1, neighbour >> 1 & 1, neighbour >> 2};
      block.ahead[neighbour] = static_cast<float>(slot(place + step) * kBlockNodes);
      block.behind[neighbour] = slot(place - step);
    }
  }
}

}  // namespace leeward::mpm
