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
    std::ranges::sort(faces_);
  }
  if (baked_bricks_.empty()) baked_bricks_ = ReadThrough(device_, graph_.bricks);
  if (!device_.status().ok()) return true;
  NarrowBricks();
  if (graph_.linked.size() > 0) NarrowLinks();
  return true;
}

void ShutGraph::NarrowBricks() {
  const std::span own(faces_.begin(),
                      std::ranges::lower_bound(faces_, graph_.own_cells, {}, &ShutFace::cell));
  std::map<int32_t, BrickShape> baked;
  for (const ShutFace& shut : own) {
    const int32_t shape = baked_bricks_[shut.cell / kBrickCells].shape;
    if (baked.contains(shape) || baked.insert(baked_shapes_.extract(shape)).inserted) continue;
    device_.Fetch(graph_.shapes.const_view().Part(shape, 1), std::span(&baked[shape], 1));
  }
  device_.Wait();
  baked_shapes_ = std::move(baked);

  std::vector<Brick> bricks = baked_bricks_;
  std::vector<BrickShape> shapes;
  for (const auto& [cell, face, area, to_ghost] : own) {
    int32_t& shape = bricks[cell / kBrickCells].shape;
    if (shape >= 0) {
      shapes.push_back(baked_shapes_[shape]);
      shape = ~static_cast<int32_t>(shapes.size() - 1);
    }
    float& open = shapes[~shape].area[face][cell % kBrickCells];
    open = std::min(open, area);
  }
  bricks_.Assign(bricks);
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
  const std::vector<CellIndex> sources = ReadThrough(device_, graph_.link_sources);
  std::vector<float> fields = ReadThrough(device_, graph_.link_fields);
  for (int64_t entry = 0; entry < std::ssize(linked); ++entry) {
    for (const auto& [cell, face, area, to_ghost] : faces_of(linked[entry])) {
      const CellIndex beyond = CellBeyond(baked_bricks_[cell / kBrickCells], cell, face);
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

void ShutGraph::Narrow(const Buffer<SeamFace>& baked, Buffer<SeamFace>& own) const {
  own.Resize(0);
  if (std::ranges::none_of(faces_, &ShutFace::to_ghost)) return;
  std::vector<SeamFace> faces = ReadThrough(device_, baked);
  for (SeamFace& seam : faces) {
    for (const ShutFace& shut : std::ranges::equal_range(faces_, seam.cell, {}, &ShutFace::cell)) {
      if (shut.face == seam.face) seam.area = std::min(seam.area, shut.area);
    }
  }
  own.Assign(faces);
}

}  // namespace leeward
