#include "kernels/graph/cell_graph.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/math/morton.h"

namespace leeward {
namespace {

bool Within(const Vec3i& place, const Vec3i& size) {
  return place.x >= 0 && place.y >= 0 && place.z >= 0 && place.x < size.x && place.y < size.y &&
         place.z < size.z;
}

uint64_t Packed(const Vec3i& place) {
  return static_cast<uint64_t>(place.z) << 42 | static_cast<uint64_t>(place.y) << 21 | place.x;
}

}  // namespace

Grid Grid::Doubled(int doublings) const {
  Grid grid = *this;
  grid.cell_m = std::ldexp(cell_m, doublings);
  for (int axis = 0; axis < 3; ++axis) {
    grid.cells[axis] =
        doublings < 0 ? cells[axis] << -doublings : ((cells[axis] - 1) >> doublings) + 1;
  }
  return grid;
}

Vec3i Grid::PlaceOf(const Vec3d& point_m) const {
  const Vec3d at = (point_m - origin_m) * (1 / cell_m);
  return Cast<int>(Vec3d{Clamp(at.x, 0.0, cells.x - 1.0), Clamp(at.y, 0.0, cells.y - 1.0),
                         Clamp(at.z, 0.0, cells.z - 1.0)});
}

bool Grid::Contains(const Vec3i& place) const { return Within(place, cells); }

bool Grid::OnOpenBoundary(const Vec3i& place) const {
  for (int side = 0; side < kFaces; ++side) {
    const int edge = side % 2 == 0 ? 0 : cells[side / 2] - 1;
    if ((open_sides >> side & 1) != 0 && place[side / 2] == edge) return true;
  }
  return false;
}

CellMap::CellMap(const Grid& grid, std::vector<uint64_t> keys, std::vector<AirBits> air)
    : grid_(grid), keys_(std::move(keys)), air_(std::move(air)) {
  for (int brick = 0; brick < std::ssize(keys_); ++brick) {
    brick_at_[Packed(MortonPlace(keys_[brick]))] = brick;
  }
}

int64_t CellMap::air_cells() const {
  int64_t count = 0;
  for (const AirBits& brick : air_) {
    for (const uint64_t slab : brick) count += std::popcount(slab);
  }
  return count;
}

int64_t CellMap::bytes() const {
  return keys_.size() * (sizeof keys_[0] + sizeof air_[0]) +
         brick_at_.capacity() * sizeof(decltype(brick_at_)::value_type);
}

int CellMap::BrickAt(const Vec3i& brick_place) const {
  if (!Within(brick_place, grid_.bricks())) return -1;
  const auto found = brick_at_.find(Packed(brick_place));
  return found == brick_at_.end() ? -1 : found->second;
}

CellIndex CellMap::StoredAt(const Vec3i& place) const {
  const int brick = BrickAt({place.x >> 3, place.y >> 3, place.z >> 3});
  if (brick < 0) return kNoCell;
  return brick * kBrickCells + (place.x & 7) + (place.y & 7) * 8 + (place.z & 7) * 64;
}

CellIndex CellMap::CellAt(const Vec3i& place) const {
  const CellIndex cell = StoredAt(place);
  return cell != kNoCell && IsAir(cell) ? cell : kNoCell;
}

Vec3i CellMap::PlaceOf(CellIndex cell) const {
  return MortonPlace(keys_[cell / kBrickCells]) * kBrickSide + PlaceInBrick(cell);
}

CellMap::AirBits AirOf(const BrickShape& shape) {
  CellMap::AirBits air{};
  for (int cell = 0; cell < kBrickCells; ++cell) {
    if (shape.volume[cell] != 0) air[cell / kSlabCells] |= uint64_t{1} << cell % kSlabCells;
  }
  return air;
}

void CellGraph::MapCells(const Grid& grid, std::vector<uint64_t> keys) {
  std::vector<CellMap::AirBits> air(keys.size());
  for (size_t brick = 0; brick < keys.size(); ++brick) air[brick] = AirOf(shapes[shape_of[brick]]);
  map = {grid, std::move(keys), std::move(air)};
}

std::vector<Brick> CellMap::LinkBricks() const {
  std::vector<Brick> bricks(keys_.size());
  for (int brick = 0; brick < std::ssize(bricks); ++brick) {
    for (int face = 0; face < kFaces; ++face) {
      const int neighbor = BrickAt(MortonPlace(keys_[brick]) + FaceStep(face));
      bricks[brick].neighbors[face] = neighbor < 0 ? brick : neighbor;
    }
  }
  return bricks;
}

std::vector<Brick> CellGraph::LinkBricks() const {
  std::vector<Brick> bricks = map.LinkBricks();
  for (size_t brick = 0; brick < bricks.size(); ++brick) bricks[brick].shape = shape_of[brick];
  return bricks;
}

std::vector<Connection> CellGraph::FacesOf(CellIndex cell) const {
  const BrickShape& shape = ShapeOf(cell);
  const int own = cell % kBrickCells;
  std::vector<Connection> faces;
  for (int face = 0; face < kFaces; ++face) {
    if (shape.area[face][own] == 0) continue;
    const CellIndex from = map.StoredAt(map.PlaceOf(cell) + FaceStep(face));
    faces.push_back({.from = from,
                     .to = cell,
                     .area = shape.area[face][own],
                     .normal = -Cast<float>(FaceStep(face)),
                     .mixing = face < 4 ? 0 : mixing[face == 4 ? from : cell],
                     .on_boundary = (shape.boundary_faces[own] >> face & 1) != 0});
  }
  return faces;
}

// The merge accelerates a cell by the mean of its offsets, weighted by area. So an offset a on a
// connection of area S gives the two cells the force a S Σ V / ΣS, which is to be S v² / 2.
void AddPushes(CellGraph& graph, const std::vector<float>& pushes_mps) {
  absl::flat_hash_map<CellIndex, float> linked_area;
  for (const Connection& connection : graph.connections) {
    linked_area[connection.from] += connection.area;
    linked_area[connection.to] += connection.area;
  }
  const auto depth_m = [&](CellIndex cell) {
    float area = linked_area[cell];
    for (const Connection& face : graph.FacesOf(cell)) area += face.area;
    return graph.VolumeOf(cell) / area * static_cast<float>(graph.map.grid().cell_m);
  };
  for (size_t i = 0; i < pushes_mps.size(); ++i) {
    Connection& connection = graph.connections[i];
    const float pressure = pushes_mps[i] * std::fabs(pushes_mps[i]) / 2;
    connection.transition = DualQuaternionf::From(
        connection.transition.real,
        connection.normal * (pressure / (depth_m(connection.from) + depth_m(connection.to))));
  }
}

CellGraph WithExplicitConnections(CellGraph graph, std::vector<Quaternionf> charts) {
  for (CellIndex cell = 0; cell < graph.map.stored_cells(); ++cell) {
    for (const Connection& face : graph.FacesOf(cell)) {
      if (face.from < cell) graph.connections.push_back(face);
    }
  }
  for (BrickShape& shape : graph.shapes) {
    for (auto& plane : shape.area) std::ranges::fill(plane, 0.0f);
  }
  graph.charts = std::move(charts);
  if (graph.charts.empty()) return graph;
  for (Connection& connection : graph.connections) {
    const Quaternionf into = Conjugate(graph.charts[connection.to]);
    connection.transition = DualQuaternionf{into, {}} * connection.transition *
                            DualQuaternionf{graph.charts[connection.from], {}};
    connection.normal = Rotate(into, connection.normal);
  }
  return graph;
}

}  // namespace leeward
