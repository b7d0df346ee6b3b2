#include "kernels/wind/halo.h"

#include "kernels/wind/halo_kernel.h"

namespace leeward {
namespace {

// Returns how many they are, with their padding.
int64_t AppendGroups(const std::vector<CellIndex>& cells, std::vector<CellIndex>& all) {
  all.insert(all.end(), cells.begin(), cells.end());
  all.resize(WholeGroups(std::ssize(all)), kNoCell);
  return WholeGroups(std::ssize(cells));
}

}  // namespace

Halo::Halo(Device& device, Ranks& ranks, const HaloPlan& plan, const RunMap& runs)
    : device_(device), sent_(device), received_(device), shipment_(device, ranks) {
  std::vector<CellIndex> sent, received;
  for (const HaloPlan::Peer& peer : plan.peers)
    peers_.push_back(
        {peer.rank, AppendGroups(peer.sent, sent), AppendGroups(peer.received, received)});
  sent_.Assign(runs.SlotsOf(sent));
  received_.Assign(runs.KeptSlotsOf(received));
}

void Halo::Send(const FlowPlanes<float>& state, PlaneSet planes) {
  std::vector<Shipment::Peer> peers = peers_;
  for (Shipment::Peer& peer : peers) {
    peer.sent *= CountChannels(planes);
    peer.received *= CountChannels(planes);
  }
  shipment_.Plan(std::move(peers));
  planes_ = planes;
  device_.ForEach("wind.halo", sent_.size(),
                  PackCells{sent_.const_view(), planes, state.ReadOnly(), shipment_.outgoing()});
  shipment_.Start();
}

void Halo::Receive(const FlowPlanes<float>& state) {
  device_.ForEach("wind.halo", received_.size(),
                  UnpackCells{received_.const_view(), planes_, shipment_.Finish(), state});
}

Courier::Courier(Device& device, LevelParts parts, std::vector<const RunMap*> runs)
    : device_(device),
      parts_(std::move(parts)),
      runs_(std::move(runs)),
      cells_(device),
      packed_(device) {
  while (fetched_.size() < parts_.size()) fetched_.emplace_back(device);
}

std::vector<BlendSource> Courier::Fetch(std::span<const BlendSource> own, BlendPlan& plan) {
  Ranks& ranks = *parts_.front()->ranks;
  // Each rank's list is in the order of the levels, and each level's `owners` in that of its cells'
  // new numbers.
  Lists wanted(ranks.size());
  std::vector<std::vector<int32_t>> owners(parts_.size());
  for (int level = 0; level < std::ssize(plan.tables()); ++level) {
    numbers_.erase(numbers_.begin(), numbers_.end());
    for (CellIndex& cell : plan.sources(level)) {
      if (cell == kNoCell) continue;
      const auto [known, is_new] = numbers_.try_emplace(cell, numbers_.size());
      if (is_new) {
        const int owner = owners[level].emplace_back(parts_[level]->owners[cell / kBrickCells]);
        wanted[owner].push_back({level, cell});
      }
      cell = known->second;
    }
  }
  const std::vector<std::vector<Flowf>> flows = ranks.Trade(Lend(own, ranks.Trade(wanted)));

  std::vector<size_t> taken(ranks.size());
  std::vector<BlendSource> sources;
  for (size_t level = 0; level < parts_.size(); ++level) {
    on_host_.resize(WholeGroups(std::ssize(owners[level])) * kFlowChannels);
    for (int64_t cell = 0; const int owner : owners[level])
      PutInPlanes(flows[owner][taken[owner]++], cell++, on_host_);
    fetched_[level].Assign(on_host_);
    sources.push_back({FlowPlanes<const float>::In(fetched_[level].const_view())});
  }
  return sources;
}

std::vector<std::vector<Flowf>> Courier::Lend(std::span<const BlendSource> own,
                                              const Lists& asked) {
  std::vector<std::vector<Flowf>> flows(asked.size());
  std::vector<CellIndex> cells;
  for (int level = 0; level < std::ssize(parts_); ++level) {
    const auto at_level = [level](const std::vector<Wanted>& list) {
      return std::ranges::equal_range(list, level, {}, &Wanted::level);
    };
    cells.clear();
    for (const std::vector<Wanted>& list : asked) {
      for (const Wanted& wanted : at_level(list))
        cells.push_back(runs_[level]->SlotOf(parts_[level]->Local(wanted.cell)));
    }
    cells.resize(WholeGroups(std::ssize(cells)), kNoCell);
    cells_.Assign(cells);
    on_host_.resize(cells.size() * kFlowChannels);
    packed_.Resize(std::ssize(on_host_));
    device_.ForEach("wind.lend", cells_.size(),
                    PackCells{cells_.const_view(), kAllPlanes, own[level].state, packed_.view()});
    packed_.Read(0, on_host_);
    int64_t next = 0;
    for (size_t peer = 0; peer < asked.size(); ++peer) {
      for (size_t left = at_level(asked[peer]).size(); left > 0; --left)
        flows[peer].push_back(FlowIn(on_host_, next++));
    }
  }
  return flows;
}

}  // namespace leeward
