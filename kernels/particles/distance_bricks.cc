#include "kernels/particles/distance_bricks.h"

#include <algorithm>

#include "kernels/grid/field.h"

namespace leeward::particles {
namespace {

// No kernel asks for a distance or a normal farther than this from a surface.
constexpr float kNearCells = 2;
// Thin walls are thickened from this far off.
constexpr int kMarginCells = 2;
// Of a boxless fluid. Past these, the ground is taken as slopes, and solids are left out. Once so
// many steps have passed it then starts again, since most will have been left behind.
constexpr int64_t kMostBricks = 512, kStepsToForget = 200;
// Ground is a slope if it lies this near to one, in cells.
constexpr double kFlatness = 0.1;

Vec3i BricksOf(const VolumeBox& box) {
  return box.Coarser(std::countr_zero(unsigned{kBrickSide})).cells;
}

int64_t CountOf(const Vec3i& size) { return int64_t{size.x} * size.y * size.z; }

// The plane that best fits the ground over a brick, and how far the ground strays from it.
std::pair<Quad, double> FitSlope(const StaticScene& scene, const VolumeBox& brick) {
  const auto [plane, stray_m] = scene.FitGround(brick.origin_m, kBrickSide * brick.cell_m);
  return {{Cast<float>(plane.normal), static_cast<float>(plane.distance_m / brick.cell_m)},
          stray_m / brick.cell_m};
}

// Writes what is new, or all of it if the buffer must grow.
template <class T>
void Extend(Buffer<T>& buffer, const std::vector<T>& values, size_t kept, double spare) {
  if (std::ssize(values) > buffer.size()) {
    buffer.Resize(static_cast<int64_t>(static_cast<double>(values.size()) * (1 + spare)));
    kept = 0;
  }
  buffer.Write(kept, std::span(values).subspan(kept));
}

}  // namespace

int64_t DistanceBricks::BytesFor(const GridParams& params) {
  const int64_t pages = CountOf(BricksOf(params.box));
  return 2 * (pages + 2 * (params.boxless ? kMostBricks : pages) * kBrickFloats) *
         int64_t{sizeof(float)};
}

DistanceBricks::DistanceBricks(Device& device, const CellFrame& frame, StaticScene scene)
    : frame_(frame),
      scene_(std::move(scene)),
      bricks_(BricksOf(frame.params().box)),
      pages_(device),
      numbers_(device),
      distances_(device),
      slopes_(device) {
  Forget();
  if (!frame.params().boxless) Measure({}, bricks_);
}

void DistanceBricks::Number(std::vector<bool> wanted) {
  const VolumeBox& box = frame_.params().box;
  const Bounds near_m = Bounds{box.origin_m, box.FarCorner()}.Grown(kNearCells * box.cell_m);
  wanted.resize(scene_.solids.placed().size());
  const auto is_wanted = [&](const PlacedSolid* solid) -> bool {
    return wanted[solid - scene_.solids.placed().data()];
  };
  if (std::ranges::none_of(scene_.solids.Overlapping(near_m), is_wanted)) return;
  wanted_ = std::move(wanted);
  Forget();
  if (!frame_.params().boxless) Measure({}, bricks_);
}

void DistanceBricks::Forget() {
  host_pages_.assign(CountOf(bricks_), kUnmeasured);
  host_distances_.assign(kBrickFloats, grid::kFarCells);
  host_distances_.resize(size_t{kSharedBricks} * kBrickFloats, -grid::kFarCells);
  host_slopes_.clear();
  host_numbers_.assign(wanted_.empty() ? 0 : host_distances_.size(), 0);
  covers_ = 0;
  full_ = false;
  pages_.Assign(host_pages_);
  distances_.Assign(host_distances_);
  numbers_.Assign(host_numbers_);
}

void DistanceBricks::Cover(std::initializer_list<std::span<const float>> sets) {
  if (++covers_ > kStepsToForget && full_) Forget();
  const Vec3f low = frame_.low(), size = frame_.high() - low;
  for (const std::span<const float> positions : sets) {
    const size_t count = positions.size() / 3;
    for (size_t i = 0; i < count; ++i) {
      Vec3i brick;
      for (int axis = 0; axis < 3; ++axis)
        brick[axis] = static_cast<int>(Clamp(positions[axis * count + i] - low[axis], 0.0f,
                                             size[axis] - 1e-3f)) /
                      kBrickSide;
      if (host_pages_[PageOf(brick)] == kUnmeasured) CoverBrick(brick);
    }
  }
}

// Spray passes through thousands of bricks, nearly all of which are air or smooth ground.
void DistanceBricks::CoverBrick(const Vec3i& brick) {
  const VolumeBox& whole = frame_.params().box;
  const VolumeBox box{whole.origin_m + Cast<double>(brick * kBrickSide) * whole.cell_m,
                      whole.cell_m,
                      {kBrickSide, kBrickSide, kBrickSide}};
  const Bounds near_m = Bounds{box.origin_m, box.FarCorner()}.Grown(grid::kFarCells * box.cell_m);
  const bool has_solids = !scene_.solids.Overlapping(near_m).empty();
  const auto [slope, stray] =
      scene_.ground ? FitSlope(scene_, box) : std::pair(Quad{{}, 2 * grid::kFarCells}, 0.0);
  const double lowest = slope.w + kBrickSide * (Min(slope.v.x, 0.0f) + Min(slope.v.y, 0.0f));
  const bool open = lowest - 2 * stray > kNearCells;
  if (has_solids || (!open && stray > kFlatness)) {
    if (std::ssize(host_distances_) < kMostBricks * kBrickFloats) return Measure(brick, {1, 1, 1});
    full_ = true;
  }
  int32_t& page = host_pages_[PageOf(brick)] = kOpenBrick;
  if (!open) {
    page = kFirstSlope - static_cast<int32_t>(host_slopes_.size());
    host_slopes_.push_back(slope);
    Extend(slopes_, host_slopes_, host_slopes_.size() - 1, 1);
  }
  pages_.Write(PageOf(brick), {&page, 1});
}

void DistanceBricks::Measure(const Vec3i& first, const Vec3i& count) {
  const VolumeBox& whole = frame_.params().box;
  const Vec3i margin{kMarginCells, kMarginCells, kMarginCells}, start = first * kBrickSide - margin;
  VolumeBox box{whole.origin_m + Cast<double>(start) * whole.cell_m, whole.cell_m};
  for (int axis = 0; axis < 3; ++axis)
    box.cells[axis] =
        std::min(count[axis] * kBrickSide, whole.cells[axis] - first[axis] * kBrickSide) +
        2 * kMarginCells;
  const NodeLattice lattice{box.origin_m, box.cell_m, box.cells};
  const NodeDistances measured = scene_.DistancesAt(lattice, grid::kLeastWall, grid::kFarCells);
  const size_t kept = host_distances_.size();
  std::vector<float> distances;
  std::vector<int32_t> nearest_solids;
  grid::ForEachPlace({}, count - Vec3i{1, 1, 1}, [&](const Vec3i& brick) {
    distances.clear();
    nearest_solids.clear();
    grid::ForEachPlace({}, {kBrickSide, kBrickSide, kBrickSide}, [&](const Vec3i& node) {
      const int index =
          lattice.IndexOf(box.Nearest(brick * kBrickSide + node + margin) + Vec3i{1, 1, 1});
      distances.push_back(measured.cells[index]);
      if (!wanted_.empty()) nearest_solids.push_back(measured.nearest_solids[index]);
    });
    host_pages_[PageOf(first + brick)] = Keep(distances, nearest_solids);
  });
  const int from = PageOf(first), to = PageOf(first + count - Vec3i{1, 1, 1}) + 1;
  pages_.Write(from, std::span(host_pages_).subspan(from, to - from));
  const double spare = frame_.params().boxless ? 0.5 : 0;
  Extend(distances_, host_distances_, kept, spare);
  if (!wanted_.empty()) Extend(numbers_, host_numbers_, kept, spare);
}

int32_t DistanceBricks::Keep(std::span<const float> distances,
                             std::span<const int32_t> nearest_solids) {
  const auto [least, most] = std::ranges::minmax(distances);
  if (least >= kNearCells) return kOpenBrick;
  if (most <= -kNearCells) return kSolidBrick;
  const size_t brick = host_distances_.size() / kBrickFloats;
  host_distances_.insert(host_distances_.end(), distances.begin(), distances.end());
  for (const int32_t solid : nearest_solids) host_numbers_.push_back(NumberOf(solid));
  return static_cast<int32_t>(brick);
}

int32_t DistanceBricks::NumberOf(int32_t solid) {
  if (solid == NodeDistances::kNoSolid || !wanted_[solid]) return 0;
  const auto [entry, is_new] =
      numbers_of_solids_.try_emplace(solid, static_cast<int32_t>(solids_.size()) + 1);
  const PlacedSolid& placed = scene_.solids.placed()[solid];
  if (is_new) solids_.push_back({solid, placed.solid().placement.origin, placed.bounds()});
  return entry->second;
}

Obstacles DistanceBricks::view() const {
  return {frame_.low(),
          frame_.high(),
          frame_.params().open_sides,
          Cast<float>(bricks_),
          pages_.const_view(),
          distances_.const_view(),
          slopes_.const_view(),
          solids_.empty() ? View<const int32_t>() : numbers_.const_view()};
}

}  // namespace leeward::particles
