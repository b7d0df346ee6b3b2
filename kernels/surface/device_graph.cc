#include "kernels/surface/device_graph.h"

namespace leeward::surface {

DeviceGraph::DeviceGraph(Device& device, TexelGraph graph)
    : graph_(std::move(graph)),
      cells_(device),
      links_(device),
      others_(device),
      first_slots_(device) {
  UploadCells();
  UploadLinks();
  graph_.links = std::vector<TexelGraph::Link>();
}

int64_t DeviceGraph::host_bytes() const {
  return static_cast<int64_t>(std::span(graph_.cells).size_bytes() +
                              std::span(graph_.shown).size_bytes() +
                              std::span(graph_.overlaps).size_bytes());
}

// Those that fill the last tile face nowhere, and are out of any splash's reach.
void DeviceGraph::UploadCells() {
  std::vector<float> planes(kCellPlanes * plane());
  for (int64_t index = 0; index < plane(); ++index) {
    const TexelGraph::Cell cell = index < std::ssize(graph_.cells)
                                      ? graph_.cells[index]
                                      : TexelGraph::Cell{{1e10f, 0, 0}, {}, 1};
    planes[index] = cell.area_m2;
    for (int axis = 0; axis < 3; ++axis) {
      planes[(kNormal + axis) * plane() + index] = cell.normal[axis];
      planes[(kCentre + axis) * plane() + index] = cell.centre_m[axis];
    }
  }
  cells_.Assign(planes);
}

void DeviceGraph::UploadLinks() {
  std::vector<int> counts(plane());
  for (const TexelGraph::Link& link : graph_.links) {
    ++counts[link.from];
    if (link.to >= 0) ++counts[link.to];
  }
  std::vector<int32_t> first_slots{0};
  for (int64_t first = 0; first < plane(); first += kItemGroup)
    first_slots.push_back(first_slots.back() +
                          std::ranges::max(std::span(counts).subspan(first, kItemGroup)));
  constexpr size_t kSlotFloats = size_t{kLinkRows} * kItemGroup;
  std::vector<float> rows(first_slots.back() * kSlotFloats);
  std::vector<int32_t> others(rows.size() / kLinkRows, static_cast<int32_t>(plane()));
  const auto put = [&](int cell, int other, const Vec3f& across_m, float conductance) {
    const size_t slot = first_slots[cell / kItemGroup] + --counts[cell];
    if (other >= 0) others[slot * kItemGroup + cell % kItemGroup] = other;
    size_t at = slot * kSlotFloats + cell % kItemGroup;
    for (const float value : {across_m.x, across_m.y, across_m.z, conductance})
      rows[std::exchange(at, at + kItemGroup)] = value;
  };
  for (const TexelGraph::Link& link : graph_.links) {
    put(link.from, link.to, link.across_m, link.conductance);
    if (link.to >= 0) put(link.to, link.from, -link.across_m, link.conductance);
  }
  first_slots_.Assign(first_slots);
  links_.Assign(rows);
  others_.Assign(others);
}

}  // namespace leeward::surface
