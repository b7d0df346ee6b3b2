#include "kernels/deform/thin_parts.h"

#include <algorithm>
#include <deque>

namespace leeward::deform {
namespace {

constexpr double kSamplesPerCube = 8;
// In cubes, along each axis. The surface of a thick part is nearer than this to a cube that is
// taken, and its corners are drawn out to it.
constexpr double kReach = 0.9;

// Calls `use` with points all over the triangles, in cubes.
template <class Use>
void SampleSurface(const TriangleMesh& mesh, const Cubes& cubes, const Use& use) {
  const auto steps = [](const Vec3d& a, const Vec3d& b) {
    return static_cast<int>(kSamplesPerCube * Length(b - a)) + 1;
  };
  for (size_t index = 0; index < mesh.size(); ++index) {
    std::array<Vec3d, 3> at = mesh.triangle(index);
    for (Vec3d& corner : at) {
      for (int axis = 0; axis < 3; ++axis)
        corner[axis] = (corner[axis] - cubes.origin_m[axis]) / cubes.step_m[axis];
    }
    // Rows run along the shortest side, so that a sliver has few points.
    for (int turn = 0; turn < 2; ++turn) {
      if (Length(at[2] - at[1]) > std::min(Length(at[1] - at[0]), Length(at[2] - at[0])))
        std::ranges::rotate(at, at.begin() + 1);
    }
    const int rows = std::max(steps(at[0], at[1]), steps(at[0], at[2]));
    for (int row = 0; row <= rows; ++row) {
      const Vec3d a = at[0] + (at[1] - at[0]) * (1.0 * row / rows),
                  b = at[0] + (at[2] - at[0]) * (1.0 * row / rows);
      for (int i = 0, count = steps(a, b); i <= count; ++i) use(a + (b - a) * (1.0 * i / count));
    }
  }
}

// By the paths from `first` that pass the fewest cubes which are not yet taken.
void JoinTo(int first, const Cubes& cubes, const std::vector<bool>& crossed,
            std::vector<int>& costs, std::vector<int>& before, std::vector<bool>& taken) {
  std::deque<int> waiting = {first};
  std::vector<int> ends;
  for (costs[first] = 0; !waiting.empty();) {
    const int index = waiting.front();
    waiting.pop_front();
    for (int face = 0; face < 6; ++face) {
      Vec3i place = cubes.PlaceOf(index);
      place[face / 2] += face % 2 == 0 ? -1 : 1;
      const int next = cubes.IndexOf(place);
      if (next < 0 || !(taken[next] || crossed[next]) || costs[next] >= 0) continue;
      costs[next] = costs[index] + (taken[next] ? 0 : 1);
      before[next] = index;
      taken[next] ? waiting.push_front(next) : waiting.push_back(next);
      if (taken[next] && !taken[index]) ends.push_back(index);
    }
  }
  for (int index : ends) {
    for (; !taken[index]; index = before[index]) taken[index] = true;
  }
}

}  // namespace

void TakeThinParts(const TriangleMesh& mesh, const Cubes& cubes, std::vector<bool>& taken) {
  const auto cube_at = [&](const Vec3d& at) {
    Vec3i place;
    for (int axis = 0; axis < 3; ++axis)
      place[axis] = static_cast<int>(Clamp(at[axis], 0.0, cubes.counts[axis] - 1.0));
    return cubes.IndexOf(place);
  };
  const std::vector<bool> thick = taken;
  std::vector<bool> crossed(taken.size());
  SampleSurface(mesh, cubes, [&](const Vec3d& at) {
    const int own = cube_at(at);
    crossed[own] = true;
    if (taken[own]) return;
    for (int i = 0; i < 27; ++i) {
      if (thick[cube_at(at + Cast<double>(Vec3i{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}) * kReach)])
        return;
    }
    taken[own] = true;
  });
  std::vector<int> costs(taken.size(), -1), before(taken.size());
  for (int index = 0; index < cubes.size(); ++index) {
    if (taken[index] && costs[index] < 0) JoinTo(index, cubes, crossed, costs, before, taken);
  }
}

}  // namespace leeward::deform
