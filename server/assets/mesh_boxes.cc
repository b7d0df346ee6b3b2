#include "server/assets/mesh_boxes.h"

#include <bitset>
#include <map>
#include <mutex>

#include "kernels/bodies/model.h"
#include "kernels/status.h"
#include "server/assets/mesh_file.h"
#include "server/assets/solid_list.h"

namespace leeward {
namespace {

constexpr int kVoxelsAlong = 32;
constexpr int64_t kMostBodyMeshBytes = 64 << 20;
constexpr size_t kRememberedMeshes = 1024;

// Voxels from `low` up to `high`, and how many of them are inside the mesh.
struct VoxelBox {
  Vec3i low{kVoxelsAlong, kVoxelsAlong, kVoxelsAlong}, high;
  int filled = 0;

  int waste() const {
    return filled == 0 ? 0 : (high.x - low.x) * (high.y - low.y) * (high.z - low.z) - filled;
  }
  void Add(const VoxelBox& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    }
    filled += other.filled;
  }
};

class Voxels {
 public:
  explicit Voxels(const TriangleMesh& mesh)
      : low_(mesh.bounds().low), step_(mesh.bounds().HalfSize() * (2.0 / kVoxelsAlong)) {
    ForEach(kAll, [&](const Vec3i& at) {
      inside_[IndexOf(at)] = mesh.Encloses(PlaceOf(Cast<double>(at) + Vec3d{0.5, 0.5, 0.5}));
    });
  }

  // Cuts the emptiest box in two, where that saves the most, until there are enough.
  std::vector<Bounds> Boxes() const {
    std::vector<VoxelBox> boxes{Tight(kAll)};
    if (boxes.front().filled == 0) return {};
    while (std::ssize(boxes) < kMostBoxesInMesh) {
      VoxelBox& worst = *std::ranges::max_element(boxes, {}, &VoxelBox::waste);
      if (worst.waste() == 0) break;
      const auto [first, second] = Cut(worst);
      worst = first;
      boxes.push_back(second);
    }
    std::vector<Bounds> bounds(boxes.size());
    std::ranges::transform(boxes, bounds.begin(), [&](const VoxelBox& box) { return Shrunk(box); });
    return bounds;
  }

 private:
  static constexpr VoxelBox kAll{{0, 0, 0}, {kVoxelsAlong, kVoxelsAlong, kVoxelsAlong}};

  static int IndexOf(const Vec3i& at) { return (at.z * kVoxelsAlong + at.y) * kVoxelsAlong + at.x; }
  Vec3d PlaceOf(const Vec3d& at) const {
    return low_ + Vec3d{at.x * step_.x, at.y * step_.y, at.z * step_.z};
  }
  template <class Use>
  static void ForEach(const VoxelBox& box, const Use& use) {
    for (int z = box.low.z; z < box.high.z; ++z) {
      for (int y = box.low.y; y < box.high.y; ++y) {
        for (int x = box.low.x; x < box.high.x; ++x) use(Vec3i{x, y, z});
      }
    }
  }
  VoxelBox Tight(const VoxelBox& within) const {
    VoxelBox tight;
    ForEach(within, [&](const Vec3i& at) {
      if (inside_[IndexOf(at)]) tight.Add({at, at + Vec3i{1, 1, 1}, 1});
    });
    return tight;
  }
  VoxelBox Slice(VoxelBox box, int axis, int from, int to) const {
    box.low[axis] = std::max(from, 0);
    box.high[axis] = std::min(to, kVoxelsAlong);
    return Tight(box);
  }

  std::pair<VoxelBox, VoxelBox> Cut(const VoxelBox& box) const {
    std::pair<VoxelBox, VoxelBox> best;
    double least = HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis) {
      for (int at = box.low[axis] + 1; at < box.high[axis]; ++at) {
        const VoxelBox first = Slice(box, axis, box.low[axis], at),
                       second = Slice(box, axis, at, box.high[axis]);
        // By squares, so that where little is saved the halves are alike.
        const double cost = std::pow(first.waste(), 2) + std::pow(second.waste(), 2);
        if (cost >= least) continue;
        least = cost;
        best = {first, second};
      }
    }
    return best;
  }

  // To its true volume. The sides that it shares with others stay, so that no gaps open.
  Bounds Shrunk(const VoxelBox& box) const {
    Vec3d from_low, from_high;
    for (int axis = 0; axis < 3; ++axis) {
      const int low = box.low[axis], high = box.high[axis];
      from_low[axis] = Slice(box, axis, low - 1, low).filled == 0 ? high - low : 0;
      from_high[axis] = Slice(box, axis, high, high + 1).filled == 0 ? high - low : 0;
    }
    if (from_low + from_high == Vec3d{}) from_low = from_high = Cast<double>(box.high - box.low);
    double share = 0;
    for (int halving = 1; halving < 20; ++halving) {
      const double tried = share + std::ldexp(1.0, -halving);
      const Vec3d size = Cast<double>(box.high - box.low) - (from_low + from_high) * tried;
      if (std::min({size.x, size.y, size.z}) > 0 && size.x * size.y * size.z >= box.filled)
        share = tried;
    }
    return {PlaceOf(Cast<double>(box.low) + from_low * share),
            PlaceOf(Cast<double>(box.high) - from_high * share)};
  }

  const Vec3d low_, step_;
  std::bitset<size_t{kVoxelsAlong} * kVoxelsAlong * kVoxelsAlong> inside_;
};

// In the file's own axes.
absl::StatusOr<std::vector<Bounds>> ReadBoxes(const std::string& path) {
  LW_ASSIGN_OR_RETURN(Triangles triangles, ReadMeshFile(path, kMostBodyMeshBytes));
  const TriangleMesh mesh(std::move(triangles));
  std::vector<Bounds> boxes = mesh.clearly_open() ? std::vector<Bounds>() : Voxels(mesh).Boxes();
  if (!boxes.empty()) return boxes;
  return Invalid("%s is open or flat, and a body's mesh needs an inside; close it, or use shapes",
                 path);
}

// A game sends its parts again whenever one of them moves. Errors are remembered too.
absl::StatusOr<std::vector<Bounds>> RememberedBoxes(const std::string& path) {
  using Key = std::pair<std::string, std::filesystem::file_time_type>;
  static std::mutex mutex;
  static std::map<Key, absl::StatusOr<std::vector<Bounds>>> remembered;
  std::error_code ignored;
  const Key key{path, std::filesystem::last_write_time(path, ignored)};
  {
    const std::lock_guard lock(mutex);
    if (const auto found = remembered.find(key); found != remembered.end()) return found->second;
  }
  absl::StatusOr<std::vector<Bounds>> boxes = ReadBoxes(path);
  const std::lock_guard lock(mutex);
  if (remembered.size() == kRememberedMeshes) remembered.clear();
  return remembered[key] = std::move(boxes);
}

}  // namespace

absl::Status FillBoxes(v1::Part& part) {
  v1::Solid solid;
  solid.set_mesh(part.mesh().file());
  *solid.mutable_scale() = part.mesh().scale();
  solid.set_up(part.mesh().up());
  // It only scales and swaps axes.
  LW_ASSIGN_OR_RETURN(const Affine placement, PlaceSolid(solid, {}));
  LW_ASSIGN_OR_RETURN(const std::vector<Bounds> boxes, RememberedBoxes(solid.mesh()));
  part.mutable_mesh()->Clear();
  part.clear_boxes_m();
  for (const Bounds& box : boxes) {
    for (const Vec3d& values :
         {placement(box.Centre()), Magnitudes(placement(box.high) - placement(box.low))}) {
      for (int axis = 0; axis < 3; ++axis) part.add_boxes_m(static_cast<float>(values[axis]));
    }
  }
  return absl::OkStatus();
}

}  // namespace leeward
