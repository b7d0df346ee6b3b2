#include "kernels/particles/scenery_bricks.h"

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
std::pair<Quad, double> FitSlope(const grid::Scenery& scenery, const VolumeBox& brick) {
  constexpr int kSide = 5;
  constexpr double kStep = double{kBrickSide} / (kSide - 1), kMiddle = kBrickSide / 2.0;
  std::array<Vec3d, size_t{kSide} * kSide> points;
  double mean = 0, squares = 0;
  Vec3d rise;
  for (int i = 0; i < kSide * kSide; ++i) {
    const int row = i / kSide;
    Vec3d& point = points[i] = {i % kSide * kStep, row * kStep, 0};
    const Vec3d at_m = brick.origin_m + point * brick.cell_m;
    point = {point.x - kMiddle, point.y - kMiddle,
             (scenery.ground_m(at_m.x, at_m.y) - at_m.z) / brick.cell_m};
    mean += point.z / (kSide * kSide);
    rise += Vec3d{point.x, point.y, 0} * point.z;
    squares += point.x * point.x;
  }
  rise = rise / squares;
  double stray = 0;
  for (const Vec3d& point : points)
    stray = std::max(stray, std::abs(point.z - mean - Dot(rise, point)));
  const Vec3d normal = Normalized(Vec3d{0, 0, 1} - rise);
  return {{Cast<float>(normal), static_cast<float>(-Dot(normal, {kMiddle, kMiddle, mean}))}, stray};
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

int64_t SceneryBricks::BytesFor(const GridParams& params) {
  const int64_t pages = CountOf(BricksOf(params.box));
  return 2 * (pages + (params.boxless ? kMostBricks : pages) * kBrickFloats) *
         int64_t{sizeof(float)};
}

SceneryBricks::SceneryBricks(Device& device, const CellFrame& frame, grid::Scenery scenery)
    : frame_(frame),
      scenery_(std::move(scenery)),
      bricks_(BricksOf(frame.params().box)),
      pages_(device),
      distances_(device),
      slopes_(device) {
  Forget();
  if (!frame.params().boxless) Measure({}, bricks_);
}

void SceneryBricks::Forget() {
  host_pages_.assign(CountOf(bricks_), kUnmeasured);
  host_distances_.assign(kBrickFloats, grid::kFarCells);
  host_distances_.resize(size_t{kSharedBricks} * kBrickFloats, -grid::kFarCells);
  host_slopes_.clear();
  covers_ = 0;
  full_ = false;
  pages_.Assign(host_pages_);
  distances_.Assign(host_distances_);
}

void SceneryBricks::Cover(std::initializer_list<std::span<const float>> sets) {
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
void SceneryBricks::CoverBrick(const Vec3i& brick) {
  const VolumeBox& whole = frame_.params().box;
  const VolumeBox box{whole.origin_m + Cast<double>(brick * kBrickSide) * whole.cell_m,
                      whole.cell_m,
                      {kBrickSide, kBrickSide, kBrickSide}};
  const Bounds near_m = Bounds{box.origin_m, box.FarCorner()}.Grown(grid::kFarCells * box.cell_m);
  const bool has_solids = std::ranges::any_of(
      scenery_.solids.placed(),
      [&](const PlacedSolid& placed) { return placed.bounds().Overlaps(near_m); });
  const auto [slope, stray] =
      scenery_.ground_m ? FitSlope(scenery_, box) : std::pair(Quad{{}, 2 * grid::kFarCells}, 0.0);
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

void SceneryBricks::Measure(const Vec3i& first, const Vec3i& count) {
  const VolumeBox& whole = frame_.params().box;
  const Vec3i margin{kMarginCells, kMarginCells, kMarginCells}, start = first * kBrickSide - margin;
  VolumeBox box{whole.origin_m + Cast<double>(start) * whole.cell_m, whole.cell_m};
  for (int axis = 0; axis < 3; ++axis)
    box.cells[axis] =
        std::min(count[axis] * kBrickSide, whole.cells[axis] - first[axis] * kBrickSide) +
        2 * kMarginCells;
  const std::vector<float> measured = grid::MeasureScenery(scenery_, box).distances;
  const grid::GridLayout shape(box.cells);
  const size_t kept = host_distances_.size();
  std::vector<float> nodes;
  grid::ForEachPlace({}, count - Vec3i{1, 1, 1}, [&](const Vec3i& brick) {
    nodes.clear();
    grid::ForEachPlace({}, {kBrickSide, kBrickSide, kBrickSide}, [&](const Vec3i& node) {
      nodes.push_back(measured[shape.IndexOf(box.Nearest(brick * kBrickSide + node + margin) +
                                             Vec3i{1, 1, 1})]);
    });
    host_pages_[PageOf(first + brick)] = Keep(nodes);
  });
  const int from = PageOf(first), to = PageOf(first + count - Vec3i{1, 1, 1}) + 1;
  pages_.Write(from, std::span(host_pages_).subspan(from, to - from));
  Extend(distances_, host_distances_, kept, frame_.params().boxless ? 0.5 : 0);
}

int32_t SceneryBricks::Keep(std::span<const float> nodes) {
  const auto [least, most] = std::ranges::minmax(nodes);
  if (least >= kNearCells) return kOpenBrick;
  if (most <= -kNearCells) return kSolidBrick;
  const size_t brick = host_distances_.size() / kBrickFloats;
  host_distances_.insert(host_distances_.end(), nodes.begin(), nodes.end());
  return static_cast<int32_t>(brick);
}

Obstacles SceneryBricks::view() const {
  return {frame_.low(),         frame_.high(),       frame_.params().open_sides,
          Cast<float>(bricks_), pages_.const_view(), distances_.const_view(),
          slopes_.const_view()};
}

}  // namespace leeward::particles
