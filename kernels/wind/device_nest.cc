#include "kernels/wind/device_nest.h"

#include <algorithm>
#include <limits>

namespace leeward {
namespace {

std::vector<SeamAccount> AccountsOf(const Seam& seam, const CellGraph& coarse_graph,
                                    const RunMap& runs) {
  const auto account_at = [](const std::vector<SeamFace>& faces, int32_t face) {
    return face < std::ssize(faces) ? faces[face].account : std::numeric_limits<CellIndex>::max();
  };
  std::vector<SeamAccount> accounts;
  int32_t fine = 0, coarse = 0;
  while (fine < std::ssize(seam.fine.faces) || coarse < std::ssize(seam.coarse.faces)) {
    const CellIndex cell =
        std::min(account_at(seam.fine.faces, fine), account_at(seam.coarse.faces, coarse));
    SeamAccount account{
        runs.SlotOf(cell), 1 / coarse_graph.VolumeOf(cell), fine, fine, coarse, coarse};
    while (account_at(seam.fine.faces, fine) == cell) account.end_fine = ++fine;
    while (account_at(seam.coarse.faces, coarse) == cell) account.end_coarse = ++coarse;
    accounts.push_back(account);
  }
  accounts.resize(WholeGroups(std::ssize(accounts)));
  return accounts;
}

}  // namespace

DeviceSeam::Side::Side(Device& device, const SeamSide& side, const CellGraph& graph,
                       const RunMap& own, const RunMap& other)
    : first_row(device),
      sources(device),
      ghosts(device),
      weights(device),
      cells(device),
      face_ghosts(device),
      sides(device),
      areas(device) {
  BlendPlan plan;
  std::vector<Slot> targets;
  std::vector<Tap> taps;
  for (size_t i = 0; i < side.ghosts.size(); ++i) {
    const GhostSource& source = side.ghosts[i];
    taps.push_back({0, other.SlotOf(source.source), source.weight, source.velocity_weight});
    if (i + 1 < side.ghosts.size() && side.ghosts[i + 1].ghost == source.ghost) continue;
    plan.Add(taps);
    targets.push_back(own.SlotOf(source.ghost));
    taps.clear();
  }
  targets.resize(WholeGroups(plan.size()), kNoCell);
  std::ranges::replace(plan.sources(0), kNoCell, kVoidRun * kRunCells);
  first_row.Assign(plan.tables()[0].first_row);
  sources.Assign(plan.sources(0));
  weights.Assign(plan.tables()[0].weights);
  ghosts.Assign(targets);

  const auto fill = [&]<class T>(Buffer<T>& to, const auto& of) {
    std::vector<T> values(WholeGroups(std::ssize(side.faces)));
    std::ranges::transform(side.faces, values.begin(), of);
    to.Assign(values);
  };
  fill(cells, [&](const SeamFace& at) { return own.SlotOf(at.cell); });
  fill(face_ghosts, [&](const SeamFace& at) { return own.SlotOf(at.ghost); });
  fill(sides, [&](const SeamFace& at) {
    const uint32_t on_boundary = graph.ShapeOf(at.cell).boundary_faces[at.cell % kBrickCells];
    return at.face + ((on_boundary >> at.face & 1) != 0 ? SeamFaces::kBoundaryFace : 0);
  });
  fill(areas, &SeamFace::area);
}

void DeviceSeam::Side::Refresh(Device& device, PlaneSet planes, const FlowPlanes<const float>& from,
                               const FlowPlanes<float>& to, const ItemRanges* only) const {
  const auto fill = [&]<int kChannels>(int plane, FillGhosts<kChannels> kernel) {
    kernel = {first_row.const_view(),
              sources.const_view(),
              weights.const_view(),
              plane == kVelocities ? kTapVelocityWeight : kTapWeight,
              ghosts.const_view(),
              from[plane],
              to[plane]};
    if (only == nullptr) return device.ForEach("wind.ghosts", ghosts.size(), kernel);
    for (const auto& [first, end] : *only) device.ForEach("wind.ghosts", first, end, kernel);
  };
  for (int plane = 0; plane < kPlanes; ++plane) {
    if ((planes >> plane & 1) == 0) continue;
    plane == kDensities ? fill(plane, FillGhosts<1>()) : fill(plane, FillGhosts<3>());
  }
}

DeviceSeam::DeviceSeam(Device& device, const NestedGraph& graph, size_t level,
                       const RunMap& fine_runs, const RunMap& coarse_runs)
    : fine(device, graph.seams[level].fine, graph.levels[level], fine_runs, coarse_runs),
      coarse(device, graph.seams[level].coarse, graph.levels[level + 1], coarse_runs, fine_runs),
      accounts(device, AccountsOf(graph.seams[level], graph.levels[level + 1], coarse_runs)),
      fine_faces(graph.seams[level].fine.faces.size()) {
  std::ranges::transform(graph.seams[level].fine.faces, fine_faces.begin(),
                         [](const SeamFace& at) { return int64_t{at.cell} * 8 + at.face; });
}

DeviceNest::DeviceNest(Device& device, const NestedGraph& graph, LevelParts of_rank)
    : DeviceNest(device, graph, [&](size_t level, std::deque<DeviceGraph>& to) {
        to.emplace_back(device, graph.levels[level], of_rank.empty() ? nullptr : of_rank[level]);
      }) {
  parts = std::move(of_rank);
}

DeviceNest::DeviceNest(Device& device, const NestedGraph& graph,
                       const std::function<void(size_t, std::deque<DeviceGraph>&)>& add_level) {
  for (size_t i = 0; i < graph.levels.size(); ++i) add_level(i, levels);
  for (size_t i = 0; i < graph.seams.size(); ++i)
    seams.emplace_back(device, graph, i, levels[i].run_map, levels[i + 1].run_map);
}

int64_t DeviceNest::slots() const {
  int64_t slots = 0;
  for (const DeviceGraph& level : levels) slots += level.run_map.slots();
  return slots;
}

int64_t DeviceNest::host_bytes() const {
  int64_t bytes = 0;
  for (const DeviceGraph& level : levels) {
    bytes += level.map.bytes() + level.run_map.bytes() +
             (level.part ? level.part->bytes() : level.passages.bytes());
  }
  for (const DeviceSeam& seam : seams)
    bytes += std::ssize(seam.fine_faces) * int64_t{sizeof(int64_t)};
  return bytes;
}

}  // namespace leeward
