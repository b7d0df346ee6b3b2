// Meshes with seams, and a film to put on any mesh.
#pragma once

#include "kernels/math/dual_quaternion.h"
#include "kernels/surface/experiment.h"

namespace leeward::testing {

// A square of 1.28 m, cut across its slope by a slanting seam. The upper part's UVs are plain. The
// lower part's are elsewhere, 0.7 times the size, turned by 40 degrees, and mirrored.
inline Triangles SeamedSquare(double slope_deg) {
  const double c = std::cos(slope_deg * kRadiansADegree), s = std::sin(slope_deg * kRadiansADegree);
  const Vec2d parts[2][4] = {{{-0.64, -0.64}, {-0.2, -0.64}, {0.1, 0.64}, {-0.64, 0.64}},
                             {{-0.2, -0.64}, {0.64, -0.64}, {0.64, 0.64}, {0.1, 0.64}}};
  Triangles mesh;
  for (const uint32_t part : {0, 1}) {
    std::vector<Vec2d> uvs;
    for (const auto& [x, y] : parts[part]) {
      mesh.vertices.push_back({c * x, y, -s * x});
      uvs.push_back(part == 0 ? Vec2d{0.35 + 0.5 * x, 0.35 + 0.5 * y}
                              : Vec2d{0.75 - 0.35 * (0.766 * x - 0.643 * y),
                                      0.65 + 0.35 * (0.643 * x + 0.766 * y)});
    }
    for (const uint32_t i : {1, 2}) {
      mesh.corners.push_back({4 * part, 4 * part + i, 4 * part + i + 1});
      mesh.uvs.push_back({uvs[0], uvs[i], uvs[i + 1]});
    }
  }
  return mesh;
}

struct Film {
  Film(Device& device, const Triangles& mesh, int resolution, const surface::Material& material,
       int most_substeps = 256)
      : texels(device, surface::Bake(mesh, resolution).value()),
        solver(device, texels, material, most_substeps) {}

  const std::vector<surface::TexelGraph::Cell>& cells() const { return texels.graph().cells; }
  void Splash(const Vec3f& at_m, float radius_m, double litres) {
    solver.Add({at_m, radius_m}, litres / solver.Catch({at_m, radius_m}));
  }
  void Uncover() { solver.Expose(0, std::vector<float>(cells().size(), 1)); }
  void Run(double seconds, const surface::Climate& climate = {}) {
    for (int64_t step = std::llround(seconds / 0.05); step > 0; --step) solver.Step(0.05, climate);
  }

  surface::DeviceGraph texels;
  surface::FilmSolver solver;
};

}  // namespace leeward::testing
