#include "server/layers/wetness/shelter.h"

#include <bit>

namespace leeward {
namespace {

constexpr int64_t kMostPatches = 16384, kCallsOfTheFirstSweep = 4;
constexpr double kNoticedRadians = 0.05, kNoticedM = 0.25;
// A ray starts this far off the surface, which may be a solid's too.
constexpr double kClearanceM = 0.01, kRayM = 200;

}  // namespace

void Shelter::Sweep(int rays, const Vec3d& toward, const Pose& pose, const TriangleMesh& mesh,
                    const StaticScene& scene, surface::FilmSolver& solver) {
  const std::span cells(solver.graph().cells);
  const Vec3d own_toward = pose.Unturned(toward);
  const auto patch_for = [&](int64_t patches) {
    return static_cast<int64_t>(std::bit_ceil((cells.size() - 1) / patches + 1));
  };
  const int64_t finest = patch_for(kMostPatches);
  if (patch == 0) patch = std::max(patch_for(kCallsOfTheFirstSweep * rays), finest);
  if (next >= std::ssize(cells)) {
    const bool same_view =
        Length(toward - view[0]) + Length(own_toward - view[1]) < 2 * kNoticedRadians &&
        Length(pose.position_m - view[2]) < kNoticedM;
    if (same_view && patch <= finest) return;
    if (same_view) patch = std::max(patch / 4, finest);
    next = 0;
  }
  if (next == 0) view = {toward, own_toward, pose.position_m};

  const auto facing = [&](const surface::TexelGraph::Cell& cell) {
    return Dot(Cast<double>(cell.normal), own_toward);
  };
  const double size_m = 2 * Length(mesh.bounds().HalfSize());
  const int64_t first = next;
  std::vector<float> shares;
  for (; rays > 0 && next < std::ssize(cells); next = first + std::ssize(shares)) {
    const std::span run = cells.subspan(next, std::min(patch, std::ssize(cells) - next));
    const surface::TexelGraph::Cell& cell = *std::ranges::max_element(run, {}, facing);
    bool open = facing(cell) > 0;
    if (open) {
      --rays;
      const Vec3d from_m =
          Cast<double>(cell.centre_m + cell.normal * (std::sqrt(cell.area_m2) / 2));
      const Vec3d world_m = pose.ToWorld(from_m + Cast<double>(cell.normal) * kClearanceM);
      open = !mesh.AnyCrossing(Segment(from_m, from_m + own_toward * size_m), [](const auto&) {
        return true;
      }) && !scene.Blocks(world_m, world_m + toward * kRayM);
    }
    shares.insert(shares.end(), run.size(), open ? 1 : 0);
  }
  solver.Expose(first, shares);
}

}  // namespace leeward
