#include "kernels/graph/link_table.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace leeward {
namespace {

// The acceleration is the same one, seen from the other chart.
Connection Reversed(Connection connection) {
  const Quaternionf back = Conjugate(connection.transition.real);
  std::swap(connection.from, connection.to);
  connection.transition =
      DualQuaternionf::From(back, Rotate(back, Translation(connection.transition)));
  connection.normal = -Rotate(back, connection.normal);
  return connection;
}

void WriteLink(const Connection& connection, int64_t link, LinkTable& table) {
  const auto field = [&](int index) -> float& {
    return table.link_fields[GroupOffset(link, kLinkFields, index)];
  };
  const Vec3f offset = Translation(connection.transition);
  table.sources[link] = connection.from;
  field(kLinkRotation) = connection.transition.real.w;
  for (int axis = 0; axis < 3; ++axis) {
    field(kLinkRotation + 1 + axis) = connection.transition.real.v[axis];
    field(kLinkOffset + axis) = offset[axis];
    field(kLinkNormal + axis) = connection.normal[axis];
  }
  field(kLinkArea) = connection.area;
  field(kLinkMixing) = connection.mixing;
  field(kLinkOnBoundary) = connection.on_boundary ? 1 : 0;
}

}  // namespace

LinkTable MakeLinkTable(const CellGraph& graph, int64_t end) {
  std::map<CellIndex, std::vector<Connection>> lists;
  for (const Connection& connection : graph.connections) {
    for (const Connection& inward : {connection, Reversed(connection)}) {
      if (inward.to >= end) continue;
      const auto [list, added] = lists.try_emplace(inward.to);
      if (added) list->second = graph.FacesOf(inward.to);
      list->second.push_back(inward);
    }
  }

  LinkTable table;
  table.cells.assign(WholeGroups(std::ssize(lists)), kNoCell);
  table.cell_fields.resize(table.cells.size() * kLinkedCellFields);
  table.first_row = {0};
  int64_t entry = 0;
  for (const auto& [cell, list] : lists) {
    if (entry % kItemGroup == 0) table.first_row.push_back(table.first_row.back());
    const int first_row = table.first_row[entry / kItemGroup];
    const int end_row = std::max<int>(table.first_row.back(), first_row + std::ssize(list));
    table.first_row.back() = end_row;
    table.sources.resize(int64_t{end_row} * kItemGroup, kNoCell);
    table.link_fields.resize(table.sources.size() * kLinkFields);
    for (int i = 0; i < std::ssize(list); ++i) {
      WriteLink(list[i], int64_t{first_row + i} * kItemGroup + entry % kItemGroup, table);
    }

    const auto field = [&](int index) -> float& {
      return table.cell_fields[GroupOffset(entry, kLinkedCellFields, index)];
    };
    table.cells[entry] = cell;
    field(kLinkedVolume) = graph.VolumeOf(cell);
    field(kLinkedDrag) = graph.ShapeOf(cell).drag[cell % kBrickCells];
    field(kLinkedSize) = std::max(std::cbrt(graph.VolumeOf(cell)), 1.0f);
    ++entry;
  }
  return table;
}

}  // namespace leeward
