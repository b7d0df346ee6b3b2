// Fills a solid with tetrahedra.
#include <functional>

#include "kernels/deform/shapes.h"
#include "kernels/deform/thin_parts.h"
#include "kernels/geometry/nearest.h"
#include "kernels/status.h"

namespace leeward::deform {
namespace {

constexpr double kMostCubes = 1 << 18;
// Drawing a corner to the surface leaves each tetrahedron at least this share of a cube.
constexpr double kLeastVolume = 1.0 / 16;

struct Form {
  Bounds bounds;
  std::function<bool(const Vec3d&)> holds = nullptr;  // If null, it is all of its bounds.
  // The surface's nearest point within a distance, or else the point itself.
  std::function<Vec3d(const Vec3d&, double)> nearest = nullptr;
  const TriangleMesh* mesh = nullptr;
};

void DrawToSurface(const Form& form, const Vec3d& cell_m, const std::vector<int>& cubes,
                   Model& model) {
  std::vector<std::vector<int>> around(model.vertices.size());
  for (int index = 0; index < std::ssize(model.elements); ++index) {
    for (const int corner : model.elements[index]) around[corner].push_back(index);
  }
  const auto is_thin = [&](int index) {
    return model.MeasureOf(model.elements[index]) < kLeastVolume * cell_m.x * cell_m.y * cell_m.z;
  };
  // They go a part of the way at a time, so that none takes all of its neighbours' room.
  for (const float share : {0.25f, 0.33f, 0.5f, 0.5f, 1.0f}) {
    for (size_t index = 0; index < around.size(); ++index) {
      if (cubes[index] == 8) continue;
      Vec3f& at_m = model.vertices[index].rest_m;
      const Vec3f before_m = at_m;
      at_m += (Cast<float>(form.nearest(Cast<double>(at_m), Length(cell_m))) - at_m) * share;
      if (std::ranges::any_of(around[index], is_thin)) at_m = before_m;
    }
  }
}

// Bit a of a corner's number is its side along axis a. Neighbouring cubes are mirrored, so that
// their faces' diagonals meet.
void AddCube(const std::array<int, 8>& corners, bool odd, Model& model) {
  constexpr int kTets[5][4] = {
      {0, 3, 5, 6}, {1, 0, 3, 5}, {2, 0, 3, 6}, {4, 0, 5, 6}, {7, 3, 5, 6}};
  for (const auto& tet : kTets) {
    Element element;
    for (int corner = 0; corner < 4; ++corner)
      element[corner] = corners[tet[corner] ^ (odd ? 1 : 0)];
    if (model.MeasureOf(element) < 0) std::swap(element[0], element[1]);
    model.elements.push_back(element);
  }
}

absl::StatusOr<Model> Fill(const Form& form, double cell_m, int64_t most_vertices) {
  const Vec3d size_m = form.bounds.high - form.bounds.low;
  Vec3d counts, step_m;
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] = std::max(std::round(size_m[axis] / cell_m), 1.0);
    step_m[axis] = size_m[axis] / counts[axis];
  }
  const auto too_many = [&] {
    return absl::ResourceExhaustedError(
        absl::StrFormat("cell_m of %g makes over %d vertices; raise it", cell_m, most_vertices));
  };
  if (counts.x * counts.y * counts.z > kMostCubes) return too_many();
  if (std::min({step_m.x, step_m.y, step_m.z}) < cell_m / 20)
    return Invalid(
        "it is under a twentieth as thick as its cell_m of %g; lower that, or make it cloth",
        cell_m);
  const Vec3i cells = Cast<int>(counts);
  std::vector<int> numbers(size_t{1} * (cells.x + 1) * (cells.y + 1) * (cells.z + 1), -1), cubes;
  const Cubes lattice{form.bounds.low, step_m, cells};
  std::vector<bool> taken(lattice.size());
  for (int index = 0; index < lattice.size(); ++index) {
    taken[index] =
        !form.holds ||
        form.holds(lattice.PointAt(Cast<double>(lattice.PlaceOf(index)) + Vec3d{0.5, 0.5, 0.5}));
  }
  if (form.mesh != nullptr) TakeThinParts(*form.mesh, lattice, taken);
  Model model{.corners = 4};
  for (int index = 0; index < lattice.size(); ++index) {
    if (!taken[index]) continue;
    const Vec3i cube = lattice.PlaceOf(index);
    std::array<int, 8> corners{};
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i node = cube + Vec3i{corner % 2, corner / 2 % 2, corner / 4};
      int& number = numbers[node.x + (cells.x + 1) * (node.y + (cells.y + 1) * node.z)];
      if (number < 0) {
        number = static_cast<int>(cubes.size());
        cubes.push_back(0);
        model.vertices.push_back({Cast<float>(lattice.PointAt(Cast<double>(node)))});
      }
      ++cubes[corners[corner] = number];
    }
    if (std::ssize(cubes) > most_vertices) return too_many();
    AddCube(corners, (cube.x + cube.y + cube.z) % 2 != 0, model);
  }
  if (cubes.empty())
    return Invalid("no cell of %g m has its middle inside it; lower cell_m", cell_m);
  if (form.nearest) DrawToSurface(form, step_m, cubes, model);
  for (Vertex& vertex : model.vertices) vertex.position_m = vertex.rest_m;
  for (const Element& element : model.elements) {
    const auto edge = [&](int corner) {
      return model.vertices[element[corner]].rest_m - model.vertices[element[0]].rest_m;
    };
    const float scale = 1 / (6 * model.MeasureOf(element));
    model.tets.push_back({{Cross(edge(2), edge(3)) * scale, Cross(edge(3), edge(1)) * scale,
                           Cross(edge(1), edge(2)) * scale}});
  }
  return model;
}

}  // namespace

absl::StatusOr<Model> SoftBox(const Vec3d& size_m, double cell_m, int64_t most_vertices) {
  return Fill({{size_m * -0.5, size_m * 0.5}}, cell_m, most_vertices);
}

absl::StatusOr<Model> SoftSphere(double radius_m, double cell_m, int64_t most_vertices) {
  return Fill({Bounds{}.Grown(radius_m), [=](const Vec3d& at_m) { return Length(at_m) < radius_m; },
               [=](const Vec3d& at_m, double) { return Normalized(at_m) * radius_m; }},
              cell_m, most_vertices);
}

absl::StatusOr<Model> SoftMesh(const TriangleMesh& mesh, double cell_m, int64_t most_vertices) {
  if (mesh.clearly_open())
    return Invalid("its mesh is not closed; fill its holes, or make it cloth");
  const auto nearest = [&](const Vec3d& at_m, double within_m) {
    Vec3d best_m = at_m;
    mesh.tree().ForEach(Bounds{at_m, at_m}.Grown(within_m), [&](uint32_t triangle) {
      const Vec3d on_m = NearestOn(mesh.triangle(triangle), at_m);
      if (Length(on_m - at_m) >= within_m) return;
      within_m = Length(on_m - at_m);
      best_m = on_m;
    });
    return best_m;
  };
  return Fill(
      {mesh.bounds(), [&](const Vec3d& at_m) { return mesh.Encloses(at_m); }, nearest, &mesh},
      cell_m, most_vertices);
}

}  // namespace leeward::deform
