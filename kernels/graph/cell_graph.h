// A baked cell graph, on the host.
#pragma once

#include <array>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "kernels/geometry/bounds_tree.h"
#include "kernels/graph/brick.h"
#include "kernels/math/dual_quaternion.h"

namespace leeward {

// The box of cells that a graph is cut from.
struct Grid {
  Vec3d origin_m;  // Its lowest corner.
  double cell_m = 1;
  Vec3i cells;
  // Bit f: the outermost cells on side f are the open boundary. Other sides are walls.
  int open_sides = 0b101111;

  Vec3i bricks() const { return {(cells.x + 7) / 8, (cells.y + 7) / 8, (cells.z + 7) / 8}; }
  // The same box, in cells 2^doublings times as large. Larger ones may reach past its far sides.
  Grid Doubled(int doublings) const;
  Bounds bounds() const { return {origin_m, origin_m + Cast<double>(cells) * cell_m}; }
  bool Contains(const Vec3i& place) const;
  // The cell that holds the point, or the nearest one.
  Vec3i PlaceOf(const Vec3d& point_m) const;
  bool OnOpenBoundary(const Vec3i& place) const;
  Vec3d CentreOf(const Vec3i& place) const {
    return origin_m + (Cast<double>(place) + Vec3d{0.5, 0.5, 0.5}) * cell_m;
  }
};

// Finds cells by their places. Only commands and sampling use it: the step never does.
class CellMap {
 public:
  // Bit x + 8 y of word z is set where a brick's cell has a volume.
  using AirBits = std::array<uint64_t, kBrickSide>;

  CellMap() = default;
  // `keys` are the Morton codes of the bricks' places, in the order of the bricks.
  CellMap(const Grid& grid, std::vector<uint64_t> keys, std::vector<AirBits> air);

  const Grid& grid() const { return grid_; }
  const std::vector<uint64_t>& keys() const { return keys_; }
  const std::vector<AirBits>& air() const { return air_; }
  // Solid ones and ghosts too.
  int64_t stored_cells() const { return std::ssize(keys_) * kBrickCells; }
  int64_t air_cells() const;
  int64_t bytes() const;

  // -1 where there is none.
  int BrickAt(const Vec3i& brick_place) const;
  // kNoCell where there is no brick.
  CellIndex StoredAt(const Vec3i& place) const;
  // kNoCell where this graph has no air.
  CellIndex CellAt(const Vec3i& place) const;
  bool IsAir(CellIndex cell) const {
    return (air_[cell / kBrickCells][cell / kSlabCells % kBrickSide] >> cell % kSlabCells & 1) != 0;
  }
  Vec3i PlaceOf(CellIndex cell) const;
  // With no shapes.
  std::vector<Brick> LinkBricks() const;

 private:
  Grid grid_;
  std::vector<uint64_t> keys_;
  std::vector<AirBits> air_;
  absl::flat_hash_map<uint64_t, int32_t> brick_at_;
};

CellMap::AirBits AirOf(const BrickShape& shape);

// An explicit connection, which flow crosses both ways.
struct Connection {
  CellIndex from = kNoCell;
  CellIndex to = kNoCell;
  // Its rotation takes the chart of `from` to that of `to`. Its translation is an acceleration of
  // both cells, in m/s² in the chart of `to`.
  DualQuaternionf transition = DualQuaternionf::Identity();
  float area = 1;
  Vec3f normal;      // Unit, into `to`, in its chart.
  float mixing = 0;  // As CellGraph's.
  bool on_boundary = false;
};

struct CellGraph {
  CellMap map;
  std::vector<int32_t> shape_of;  // For each brick.
  std::vector<BrickShape> shapes;
  // For each cell: the stress between it and the cell above, over their velocity difference
  // squared.
  std::vector<float> mixing;
  // For each cell: the ambient wind there over that at 10 m. 0 where the weather does not reach.
  std::vector<float> exposure;
  // The same for the part that blows to the left of the wind at 10 m. Empty if none does.
  std::vector<float> veer;
  // Cells that are open boundary, besides those on the grid's open sides.
  std::vector<CellIndex> outside;

  // These add to the bricks' own faces.
  std::vector<Connection> connections;
  // For each cell, the rotation from its chart to world axes. Empty if all are the identity. A cell
  // with another chart must have only explicit connections.
  std::vector<Quaternionf> charts;

  const BrickShape& ShapeOf(CellIndex cell) const { return shapes[shape_of[cell / kBrickCells]]; }
  float VolumeOf(CellIndex cell) const { return ShapeOf(cell).volume[cell % kBrickCells]; }
  // Makes the map, once the bricks with these keys have their shapes.
  void MapCells(const Grid& grid, std::vector<uint64_t> keys);
  std::vector<Brick> LinkBricks() const;
  // The open faces of a cell, each as a connection into it.
  std::vector<Connection> FacesOf(CellIndex cell) const;
};

// Gives each connection the offset of a fan, whose pressure would bring still air to that speed.
void AddPushes(CellGraph& graph, const std::vector<float>& pushes_mps);

// The same graph with every face as an explicit connection, and each cell in the given chart.
CellGraph WithExplicitConnections(CellGraph graph, std::vector<Quaternionf> charts = {});

}  // namespace leeward
