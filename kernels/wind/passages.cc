#include "kernels/wind/passages.h"

#include <algorithm>

#include "kernels/math/morton.h"

namespace leeward {
namespace {

constexpr uint8_t kUnderSky = 1 << kFaces;

}  // namespace

Passages::Passages(const CellGraph& graph) {
  if (graph.charts.empty()) *this = {graph.map, Survey(graph)};
}

Passages::Passages(const CellMap& map, std::vector<OfBrick> all) {
  if (std::ranges::none_of(all, &OfBrick::sheltered)) return;
  all_ = std::move(all);
  bricks_ = map.LinkBricks();
}

// With nothing sheltered before, it has kept nothing, and needs the rest only if something now is.
Passages::Passages(const CellGraph& graph, const Passages& before, const EarlierRuns& earlier) {
  std::vector<OfBrick> all = Survey(graph, earlier.settled);
  if (before.all_.empty() && std::ranges::any_of(all, &OfBrick::sheltered)) all = Survey(graph);
  for (size_t brick = 0; brick < all.size() && !before.all_.empty(); ++brick) {
    if (earlier.settled[brick]) all[brick] = before.all_[earlier.bricks[brick]];
  }
  *this = {graph.map, std::move(all)};
}

std::vector<Passages::OfBrick> Passages::Survey(const CellGraph& graph,
                                                const std::vector<bool>& known) {
  const std::vector<Brick> bricks = graph.LinkBricks();
  std::vector<OfBrick> all(bricks.size());
  const auto bits = [&](CellIndex cell) -> uint8_t& {
    return all[cell / kBrickCells].cells[cell % kBrickCells];
  };
  const CellMap& map = graph.map;
  for (const Connection& connection : graph.connections) {
    for (const auto& [from, to] :
         {std::pair(connection.from, connection.to), {connection.to, connection.from}}) {
      for (int face = 0; face < kFaces; ++face)
        bits(from) |= CellBeyond(bricks[from / kBrickCells], from, face) == to ? 1 << face : 0;
    }
  }
  for (CellIndex cell = 0; cell < map.stored_cells(); ++cell) {
    const int brick = cell / kBrickCells;
    if (!known.empty() && known[brick]) {
      cell += kBrickCells - 1;
      continue;
    }
    if (!map.IsAir(cell)) continue;
    const bool under_sky =
        graph.exposure[cell] != 0 || (!graph.veer.empty() && graph.veer[cell] != 0);
    bool walled = false;
    bits(cell) |= under_sky ? kUnderSky : 0;
    for (int face = 0; face < kFaces; ++face) {
      const CellIndex beyond = CellBeyond(bricks[brick], cell, face);
      const bool is_own = beyond / kBrickCells == brick && (beyond > cell) != (face % 2 == 1);
      if (is_own || !map.IsAir(beyond)) continue;
      bits(cell) |= graph.ShapeOf(cell).area[face][cell % kBrickCells] > 0 ? 1 << face : 0;
      walled |= (bits(cell) >> face & 1) == 0;
    }
    if (walled || !under_sky) all[brick].sheltered = true;
  }
  return all;
}

void Passages::Flood(const CellMap& map, const std::pair<Vec3i, Vec3i>& box, CellIndex start,
                     std::span<const int32_t> bricks, std::span<float> reached) const {
  struct Visit {
    CellIndex cell;
    Vec3i place;
    int64_t plane;
  };
  std::vector<Visit> front;
  const Bounds within{Cast<double>(box.first), Cast<double>(box.second)};
  const auto visit = [&](const Visit& next) {
    const Vec3d at = Cast<double>(next.place);
    if (!within.Overlaps({at, at})) return;
    if (std::exchange(reached[next.plane * kBrickCells + next.cell % kBrickCells], 1) == 0)
      front.push_back(next);
  };
  for (int64_t plane = 0; plane < std::ssize(bricks); ++plane) {
    if (start != kNoCell && start / kBrickCells != bricks[plane]) continue;
    const Vec3i corner = MortonPlace(map.keys()[bricks[plane]]) * kBrickSide;
    for (int own = 0; own < kBrickCells; ++own) {
      const CellIndex cell = bricks[plane] * kBrickCells + own;
      if (start != kNoCell ? cell == start : (BitsOf(cell) & kUnderSky) != 0)
        visit({cell, corner + PlaceInBrick(own), plane});
    }
  }
  if (front.empty()) std::ranges::fill(reached, 1);

  while (!front.empty()) {
    const Visit from = front.back();
    front.pop_back();
    for (int face = 0; face < kFaces; ++face) {
      if ((BitsOf(from.cell) >> face & 1) == 0) continue;
      const CellIndex cell = CellBeyond(bricks_[from.cell / kBrickCells], from.cell, face);
      const auto brick = cell / kBrickCells == bricks[from.plane]
                             ? bricks.begin() + from.plane
                             : std::ranges::lower_bound(bricks, cell / kBrickCells);
      if (brick == bricks.end() || *brick != cell / kBrickCells) continue;
      visit({cell, from.place + FaceStep(face), brick - bricks.begin()});
    }
  }
}

}  // namespace leeward
