#include "kernels/mesh/back_faces.h"

#include <algorithm>
#include <map>

#include "kernels/geometry/nearest.h"

namespace leeward {
namespace {

constexpr double kThickestShare = 0.02, kThickestM = 0.05;
// Cosines: of the sharpest crease within a patch, and of how far a back may turn from its front.
constexpr double kCrease = 0.2, kOpposite = -0.7;
// Of a patch's area.
constexpr double kLeastCovered = 0.8;

Vec3d AreaVector(const std::array<Vec3d, 3>& at) { return Cross(at[1] - at[0], at[2] - at[0]); }

// Triangles that face the same way across their edges, in the order of each patch's first.
std::vector<std::vector<uint32_t>> PatchesOf(const TriangleMesh& mesh,
                                             std::span<const uint32_t> welded) {
  const auto edge = [&](uint32_t triangle, int corner) {
    const auto& corners = mesh.triangles().corners[triangle];
    return std::pair(welded[corners[corner]], welded[corners[(corner + 1) % 3]]);
  };
  std::multimap<std::pair<uint32_t, uint32_t>, uint32_t> owners;
  for (uint32_t i = 0; i < 3 * mesh.size(); ++i)
    owners.emplace(edge(i / 3, static_cast<int>(i % 3)), i / 3);
  std::vector<std::vector<uint32_t>> patches;
  std::vector<bool> seen(mesh.size());
  for (uint32_t first = 0; first < mesh.size(); ++first) {
    if (seen[first]) continue;
    seen[first] = true;
    std::vector<uint32_t>& patch = patches.emplace_back(1, first);
    for (size_t i = 0; i < 3 * patch.size(); ++i) {
      const auto [from, to] = edge(patch[i / 3], static_cast<int>(i % 3));
      const Vec3d normal = Normalized(AreaVector(mesh.triangle(patch[i / 3])));
      auto [next, end] = owners.equal_range({to, from});
      while (next != end) {
        const uint32_t other = next->second;
        if (!seen[other] && Dot(normal, Normalized(AreaVector(mesh.triangle(other)))) > kCrease) {
          seen[other] = true;
          patch.push_back(other);
        }
        next = seen[other] ? owners.erase(next) : std::next(next);
      }
    }
  }
  return patches;
}

}  // namespace

std::vector<bool> FindBackFaces(const Triangles& triangles, std::span<const uint32_t> welded) {
  const TriangleMesh mesh({triangles.vertices, triangles.corners});
  const double thickest_m =
      std::min(2 * kThickestShare * Length(mesh.bounds().HalfSize()), kThickestM);
  std::vector<bool> is_back(mesh.size()), is_kept(mesh.size()), is_front(mesh.size());
  for (const std::vector<uint32_t>& patch : PatchesOf(mesh, welded)) {
    double area = 0, covered = 0;
    std::vector<uint32_t> fronts;
    for (const uint32_t index : patch) {
      const std::array<Vec3d, 3> at = mesh.triangle(index);
      const Vec3d middle = (at[0] + at[1] + at[2]) / 3.0, normal = Normalized(AreaVector(at));
      const size_t before = fronts.size();
      mesh.tree().ForEach(Bounds{middle, middle}.Grown(thickest_m), [&](uint32_t other) {
        if (!is_kept[other]) return;
        const std::array<Vec3d, 3> there = mesh.triangle(other);
        const Vec3d gap = NearestOn(there, middle) - middle;
        // A flipped triangle has neighbours that face the other way too, but beside it.
        if (Dot(normal, Normalized(AreaVector(there))) < kOpposite && Length(gap) < thickest_m &&
            Length(Cross(gap, normal)) <= Length(gap) / 2 + 1e-4 * thickest_m) {
          fronts.push_back(other);
        }
      });
      area += Length(AreaVector(at));
      covered += fronts.size() > before ? Length(AreaVector(at)) : 0;
    }
    const bool back = covered > kLeastCovered * area;
    for (const uint32_t index : patch) (back ? is_back : is_kept)[index] = true;
    for (const uint32_t index : fronts) is_front[index] = is_front[index] || back;
  }
  // The rim is what is thin, and has a corner that only the back has.
  std::vector<bool> behind(welded.size());
  for (const bool of_backs : {true, false}) {
    for (size_t index = 0; index < mesh.size(); ++index) {
      if (!(of_backs ? is_back : is_front)[index]) continue;
      for (const uint32_t corner : triangles.corners[index]) behind[welded[corner]] = of_backs;
    }
  }
  for (size_t index = 0; index < mesh.size(); ++index) {
    const std::array<Vec3d, 3> at = mesh.triangle(index);
    const double shortest_m =
        std::min({Length(at[1] - at[0]), Length(at[2] - at[1]), Length(at[0] - at[2])});
    if (shortest_m < thickest_m &&
        std::ranges::any_of(
            triangles.corners[index],
            [&](uint32_t corner) { return bool{behind[welded[corner]]}; })) {
      is_back[index] = true;
    }
  }
  return is_back;
}

}  // namespace leeward
