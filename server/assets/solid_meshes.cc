#include "server/assets/solid_meshes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace leeward {
namespace {

constexpr size_t kMaxTriangles = 100'000;
// On the wire, at most: a box with the longest name, a vertex, and a triangle's indices.
constexpr size_t kBoxBytes = 256, kVertexBytes = 12, kTriangleBytes = 9;

void AddQuad(uint32_t a, uint32_t b, uint32_t c, uint32_t d, Triangles& triangles) {
  triangles.corners.push_back({a, b, c});
  triangles.corners.push_back({a, c, d});
}

Triangles BoxOf(const Solid& solid) {
  const Vec3d half = solid.shape.HalfExtents();
  const Bounds box = solid.mesh ? solid.mesh->bounds() : Bounds{-half, half};
  Triangles triangles;
  for (const double z : {box.low.z, box.high.z}) {
    triangles.vertices.insert(triangles.vertices.end(), {{box.low.x, box.low.y, z},
                                                         {box.high.x, box.low.y, z},
                                                         {box.high.x, box.high.y, z},
                                                         {box.low.x, box.high.y, z}});
  }
  for (uint32_t i = 0; i < 4; ++i) AddQuad(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4, triangles);
  AddQuad(3, 2, 1, 0, triangles);
  AddQuad(4, 5, 6, 7, triangles);
  return triangles;
}

// Rings from the lower pole to the upper, with the equator twice.
Triangles CapsuleOf(const Solid& solid) {
  constexpr uint32_t kAround = 16, kRings = kAround / 2 + 2;
  constexpr double kStep = 2 * std::numbers::pi / kAround;
  Triangles triangles;
  for (uint32_t ring = 0; ring < kRings; ++ring) {
    const bool upper = ring >= kRings / 2;
    const double angle = kStep * (upper ? ring - 1 : ring);
    const double radius = solid.shape.radius * std::sin(angle);
    const double z =
        (upper ? 1 : -1) * solid.shape.half_size.z - solid.shape.radius * std::cos(angle);
    for (uint32_t i = 0; i < kAround; ++i) {
      triangles.vertices.push_back({radius * std::cos(kStep * i), radius * std::sin(kStep * i), z});
      const uint32_t here = ring * kAround + i, next = ring * kAround + (i + 1) % kAround;
      if (ring > 0) AddQuad(here - kAround, next - kAround, next, here, triangles);
    }
  }
  return triangles;
}

void Fill(const PlacedSolid& placed, const Triangles& triangles, v1::SolidMesh& mesh) {
  const Solid& solid = placed.solid();
  mesh.set_hollow(solid.role == Solid::Role::kHollow);
  mesh.set_porous(solid.role == Solid::Role::kPorous || solid.role == Solid::Role::kDrag);
  const Vec3d origin = placed.bounds().Centre();
  mesh.mutable_origin_m()->set_x(origin.x);
  mesh.mutable_origin_m()->set_y(origin.y);
  mesh.mutable_origin_m()->set_z(origin.z);
  for (const Vec3d& vertex : triangles.vertices) {
    const Vec3f offset = Cast<float>(solid.placement(vertex) - origin);
    for (int axis = 0; axis < 3; ++axis) mesh.add_vertices_m(offset[axis]);
  }
  for (const auto& corners : triangles.corners) {
    mesh.mutable_indices()->Add(corners.begin(), corners.end());
  }
}

}  // namespace

void AddSolidMeshes(const Terrain& terrain, size_t max_bytes, v1::GetGeometryResponse& response,
                    const std::set<std::string>* names) {
  std::vector<size_t> wanted;
  for (size_t i = 0; i < terrain.solid_names.size() && wanted.size() < max_bytes / kBoxBytes; ++i) {
    if (names == nullptr || names->contains(terrain.solid_names[i])) wanted.push_back(i);
  }
  size_t spare_bytes = max_bytes - wanted.size() * kBoxBytes, spare_triangles = kMaxTriangles;
  const auto take = [&](const Triangles& triangles) {
    const size_t bytes =
        triangles.vertices.size() * kVertexBytes + triangles.corners.size() * kTriangleBytes;
    if (bytes > spare_bytes || triangles.corners.size() > spare_triangles) return false;
    spare_bytes -= bytes;
    spare_triangles -= triangles.corners.size();
    return true;
  };
  for (const size_t i : wanted) {
    const PlacedSolid& placed = terrain.solids.placed()[i];
    const Solid& solid = placed.solid();
    v1::SolidMesh& mesh = *response.add_solids();
    mesh.set_name(terrain.solid_names[i]);
    const Triangles capsule = solid.shape.radius > 0 ? CapsuleOf(solid) : Triangles{};
    const Triangles& exact = solid.mesh ? solid.mesh->triangles() : capsule;
    if (!exact.corners.empty() && take(exact)) {
      Fill(placed, exact, mesh);
    } else {
      Fill(placed, BoxOf(solid), mesh);
    }
  }
}

}  // namespace leeward
