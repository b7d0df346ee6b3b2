#include "kernels/wind/device_nest.h"

#include <algorithm>
#include <limits>

namespace leeward {
namespace {

std::vector<SeamAccount> AccountsOf(const Seam& seam, const CellGraph& coarse_graph) {
  const auto account_at = [](const std::vector<SeamFace>& faces, int32_t face) {
    return face < std::ssize(faces) ? faces[face].account : std::numeric_limits<CellIndex>::max();
  };
  std::vector<SeamAccount> accounts;
  int32_t fine = 0, coarse = 0;
  while (fine < std::ssize(seam.fine.faces) || coarse < std::ssize(seam.coarse.faces)) {
    const CellIndex cell =
        std::min(account_at(seam.fine.faces, fine), account_at(seam.coarse.faces, coarse));
    SeamAccount account{cell, 1 / coarse_graph.VolumeOf(cell), fine, fine, coarse, coarse};
    while (account_at(seam.fine.faces, fine) == cell) account.end_fine = ++fine;
    while (account_at(seam.coarse.faces, coarse) == cell) account.end_coarse = ++coarse;
    accounts.push_back(account);
  }
  accounts.resize(WholeGroups(std::ssize(accounts)));
  return accounts;
}

}  // namespace

DeviceSeam::Side::Side(Device& device, const SeamSide& side) : ghosts(device), faces(device) {
  BlendPlan plan;
  std::vector<CellIndex> targets;
  std::vector<Tap> taps;
  for (size_t i = 0; i < side.ghosts.size(); ++i) {
    const GhostSource& source = side.ghosts[i];
    taps.push_back({0, source.source, source.weight, source.velocity_weight});
    if (i + 1 < side.ghosts.size() && side.ghosts[i + 1].ghost == source.ghost) continue;
    plan.Add(taps);
    targets.push_back(source.ghost);
    taps.clear();
  }
  ghosts.Set(plan, std::move(targets));

  std::vector<SeamFace> padded = side.faces;
  padded.resize(WholeGroups(std::ssize(padded)), {.cell = 0, .ghost = 0});
  faces.Assign(padded);
}

DeviceSeam::DeviceSeam(Device& device, const Seam& seam, const CellGraph& coarse_graph)
    : fine(device, seam.fine),
      coarse(device, seam.coarse),
      accounts(device),
      account_cells(device) {
  const std::vector<SeamAccount> all = AccountsOf(seam, coarse_graph);
  std::vector<CellIndex> cells(all.size());
  std::ranges::transform(all, cells.begin(), &SeamAccount::cell);
  accounts.Assign(all);
  account_cells.Assign(cells);
}

DeviceNest::DeviceNest(Device& device, const NestedGraph& graph, bool second_order,
                       LevelParts of_rank)
    : parts(std::move(of_rank)) {
  for (size_t i = 0; i < graph.levels.size(); ++i)
    levels.emplace_back(device, graph.levels[i], second_order, parts.empty() ? nullptr : parts[i]);
  for (size_t i = 0; i < graph.seams.size(); ++i) {
    seams.emplace_back(device, graph.seams[i], graph.levels[i + 1]);
  }
}

int64_t DeviceNest::stored_cells() const {
  int64_t cells = 0;
  for (const DeviceGraph& level : levels) cells += level.map.stored_cells();
  return cells;
}

int64_t DeviceNest::host_bytes() const {
  int64_t bytes = 0;
  for (const DeviceGraph& level : levels)
    bytes += level.map.bytes() + (level.part ? level.part->bytes() : level.passages.bytes());
  return bytes;
}

}  // namespace leeward
