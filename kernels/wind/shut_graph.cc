#include "kernels/wind/shut_graph.h"

#include <algorithm>

namespace leeward {
namespace {

// The buffer's own device may be another thread's.
template <class T>
std::vector<T> ReadThrough(Device& device, const Buffer<T>& buffer) {
  std::vector<T> values(buffer.size());
  device.Fetch(buffer.const_view(), std::span(values));
  device.Wait();
  return values;
}

}  // namespace

bool ShutGraph::Set(const std::vector<ShutFace>& faces) {
  if (faces == given_) return false;
  given_ = faces_ = faces;
  if (const LevelPart* part = graph_.part.get()) {
    std::erase_if(faces_,
                  [&](const ShutFace& shut) { return part->numbers[shut.cell / kBrickCells] < 0; });
    for (ShutFace& shut : faces_) shut.cell = part->Local(shut.cell);
  }
  for (ShutFace& shut : faces_) shut.cell = graph_.run_map.SlotOf(shut.cell);
  std::ranges::sort(faces_);
  if (baked_shape_of_.empty()) baked_shape_of_ = ReadThrough(device_, graph_.shape_of);
  if (!device_.status().ok()) return true;
  NarrowRuns();
  if (graph_.linked.size() > 0) NarrowLinks();
  return true;
}

void ShutGraph::NarrowRuns() {
  const std::span own(faces_.begin(), std::ranges::lower_bound(faces_, graph_.run_map.own_slots(),
                                                               {}, &ShutFace::cell));
  std::map<int32_t, RunShape> baked;
  for (const ShutFace& shut : own) {
    const int32_t shape = baked_shape_of_[shut.cell / kRunCells];
    if (baked.contains(shape) || baked.insert(baked_shapes_.extract(shape)).inserted) continue;
    device_.Fetch(graph_.shapes.const_view().Part(shape, 1), std::span(&baked[shape], 1));
  }
  device_.Wait();
  baked_shapes_ = std::move(baked);

  std::vector<int32_t> shape_of = baked_shape_of_;
  std::vector<RunShape> shapes;
  for (const auto& [cell, face, area, to_ghost] : own) {
    int32_t& shape = shape_of[cell / kRunCells];
    if (shape >= 0) {
      shapes.push_back(baked_shapes_[shape]);
      shape = ~static_cast<int32_t>(shapes.size() - 1);
    }
    float& open = shapes[~shape].area[face][cell % kRunCells];
    open = std::min(open, area);
  }
  shape_of_.Assign(shape_of);
  shapes_.Assign(shapes);
}

// A cell at a portal's mouth has its brick's faces among its links.
void ShutGraph::NarrowLinks() {
  const std::vector<CellIndex> linked = ReadThrough(device_, graph_.linked);
  const auto faces_of = [&](CellIndex cell) {
    return std::ranges::equal_range(faces_, cell, {}, &ShutFace::cell);
  };
  link_fields_.Resize(0);
  if (std::ranges::all_of(linked, [&](CellIndex cell) { return faces_of(cell).empty(); })) return;
  const std::vector<int32_t> first_row = ReadThrough(device_, graph_.first_row);
  const std::vector<Slot> sources = ReadThrough(device_, graph_.link_sources);
  const std::vector<RunNeighbors> neighbors = ReadThrough(device_, graph_.neighbors);
  std::vector<float> fields = ReadThrough(device_, graph_.link_fields);
  for (int64_t entry = 0; entry < std::ssize(linked); ++entry) {
    for (const auto& [cell, face, area, to_ghost] : faces_of(linked[entry])) {
      const Slot beyond = SlotBeyond(neighbors[cell / kRunCells], cell, face);
      for (int row = first_row[entry / kItemGroup]; row < first_row[entry / kItemGroup + 1];
           ++row) {
        const int64_t link = int64_t{row} * kItemGroup + entry % kItemGroup;
        float& open = fields[GroupOffset(link, kLinkFields, kLinkArea)];
        if (sources[link] == beyond) open = std::min(open, area);
      }
    }
  }
  link_fields_.Assign(fields);
}

void ShutGraph::Narrow(const DeviceSeam::Side& seam, Buffer<float>& areas) const {
  areas.Resize(0);
  if (std::ranges::none_of(faces_, &ShutFace::to_ghost)) return;
  const std::vector<Slot> cells = ReadThrough(device_, seam.cells);
  const std::vector<int32_t> sides = ReadThrough(device_, seam.sides);
  std::vector<float> open = ReadThrough(device_, seam.areas);
  for (size_t i = 0; i < cells.size(); ++i) {
    for (const ShutFace& shut : std::ranges::equal_range(faces_, cells[i], {}, &ShutFace::cell)) {
      if (shut.face == sides[i] % SeamFaces::kBoundaryFace) open[i] = std::min(open[i], shut.area);
    }
  }
  areas.Assign(open);
}

}  // namespace leeward
