// The cells that have explicit connections, laid out for lanes and warps: groups of kItemGroup
// cells, each padded to its longest list of connections (the sliced ELLPACK form).
#pragma once

#include <vector>

#include "kernels/device/kernel.h"
#include "kernels/graph/cell_graph.h"

namespace leeward {

// Its size is the side of a cube of its volume, and at least a cell.
enum LinkedCellField { kLinkedVolume, kLinkedDrag, kLinkedSize, kLinkedCellFields };

// Of a connection as its cell sees it. The transition is kept as a rotation and a translation.
enum LinkField {
  kLinkRotation = 0,  // w, x, y, z
  kLinkOffset = 4,
  kLinkNormal = 7,
  kLinkArea = 10,
  kLinkMixing,
  kLinkOnBoundary,
  kLinkFields
};

// Where an entry's field lies in an array of `fields` planes that alternate group by group.
LW_INLINE int64_t GroupOffset(int64_t entry, int fields, int field) {
  return (entry & ~int64_t{kItemGroup - 1}) * fields + field * kItemGroup +
         (entry & (kItemGroup - 1));
}

// A linked cell's list has its brick's open faces too, so its merge needs nothing else.
struct LinkTable {
  std::vector<CellIndex> cells;  // Padded with kNoCell.
  std::vector<float> cell_fields;
  // Group g has the rows from first_row[g] to first_row[g + 1]. Link 32 r + i, in row r, belongs to
  // the group's cell i. Padding has no source and no area.
  std::vector<int32_t> first_row;
  std::vector<CellIndex> sources;
  std::vector<float> link_fields;
};

// Of the cells under `end`.
LinkTable MakeLinkTable(const CellGraph& graph, int64_t end);

}  // namespace leeward
