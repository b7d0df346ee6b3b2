// Models at rest, in their own axes.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/deform/model.h"
#include "kernels/geometry/triangle_mesh.h"

namespace leeward::deform {

// From the origin, along x and down z. Vertex (column, row) is number column + columns × row.
Model ClothGrid(double width_m, double height_m, int columns, int rows);
// Welded across seams. Triangles that have no area, repeat another or are the back of a sheet that
// has two sides are left out, and counted.
absl::StatusOr<Model> ClothMesh(const Triangles& mesh, int& left_out);

// One that is longer than the way to its end starts as an arc below that.
Model Rope(const Vec3d& end_m, double length_m, int links, const Vec3d& down = {0, 0, -1});
// Each strand's vertices follow each other from its root.
Model Hair(int strands, double scalp_radius_m, double length_m, int links);

// Lattices of cubes, each of five tetrahedra. A box is exact. The others take the cubes whose
// middles are inside, and draw their outer corners toward the surface. A mesh also takes those that
// its thin parts run through. Past `most_vertices` they
// fail.
absl::StatusOr<Model> SoftBox(const Vec3d& size_m, double cell_m, int64_t most_vertices);
absl::StatusOr<Model> SoftSphere(double radius_m, double cell_m, int64_t most_vertices);
absl::StatusOr<Model> SoftMesh(const TriangleMesh& mesh, double cell_m, int64_t most_vertices);

// Puts it in the world, and then lets pins hold it where it is.
void Place(const Pose& pose, Model& model);
// There must be a vertex, and none may be another pin's. Its middle is from the model's origin, and
// by default is that of its vertices.
void AddPin(std::span<const int> vertices, Model& model, std::optional<Vec3d> middle = {});

}  // namespace leeward::deform
