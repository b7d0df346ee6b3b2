#include "kernels/particles/scenery_bricks.h"

#include <algorithm>

#include "kernels/grid/field.h"

namespace leeward::particles {
namespace {

constexpr float kUnmeasured = -1;
// No kernel asks for a distance or a normal farther than this from a surface.
constexpr float kNearCells = 2;
// Thin walls are thickened from this far off.
constexpr int kMarginCells = 2;
// Of a boxless fluid. If it touches more at once, the rest count as solid.
constexpr int64_t kMostBricks = 512;

Vec3i BricksOf(const VolumeBox& box) {
  return box.Coarser(std::countr_zero(unsigned{kBrickSide})).cells;
}

int64_t CountOf(const Vec3i& size) { return int64_t{size.x} * size.y * size.z; }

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
      distances_(device) {
  Forget();
  if (!frame.params().boxless) Measure({}, bricks_);
}

void SceneryBricks::Forget() {
  host_pages_.assign(CountOf(bricks_), kUnmeasured);
  host_distances_.assign(kBrickFloats, grid::kFarCells);
  host_distances_.resize(size_t{kSharedBricks} * kBrickFloats, -grid::kFarCells);
  pages_.Assign(host_pages_);
  distances_.Assign(host_distances_);
}

void SceneryBricks::Cover(std::span<const float> positions) {
  if (TryToCover(positions)) return;
  Forget();
  TryToCover(positions);
}

bool SceneryBricks::TryToCover(std::span<const float> positions) {
  const size_t count = positions.size() / 3;
  const Vec3f low = frame_.low(), size = frame_.high() - low;
  bool fits = true;
  for (size_t i = 0; i < count; ++i) {
    Vec3i brick;
    for (int axis = 0; axis < 3; ++axis)
      brick[axis] = static_cast<int>(
                        Clamp(positions[axis * count + i] - low[axis], 0.0f, size[axis] - 1e-3f)) /
                    kBrickSide;
    float& page = host_pages_[PageOf(brick)];
    if (page != kUnmeasured) continue;
    fits = std::ssize(host_distances_) < kMostBricks * kBrickFloats;
    if (fits) {
      Measure(brick, {1, 1, 1});
    } else {
      page = kSolidBrick;
      pages_.Write(PageOf(brick), {&page, 1});
    }
  }
  return fits;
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
  const grid::Shape shape(box.cells);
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
  const bool grows = std::ssize(host_distances_) > distances_.size();
  if (grows)
    distances_.Resize(
        static_cast<int64_t>(host_distances_.size() * (frame_.params().boxless ? 1.5 : 1)));
  distances_.Write(grows ? 0 : kept, std::span(host_distances_).subspan(grows ? 0 : kept));
}

float SceneryBricks::Keep(std::span<const float> nodes) {
  const auto [least, most] = std::ranges::minmax(nodes);
  if (least >= kNearCells) return kOpenBrick;
  if (most <= -kNearCells) return kSolidBrick;
  const size_t brick = host_distances_.size() / kBrickFloats;
  host_distances_.insert(host_distances_.end(), nodes.begin(), nodes.end());
  return static_cast<float>(brick);
}

Obstacles SceneryBricks::view() const {
  return {frame_.low(),         frame_.high(),       frame_.params().open_sides,
          Cast<float>(bricks_), pages_.const_view(), distances_.const_view()};
}

}  // namespace leeward::particles
