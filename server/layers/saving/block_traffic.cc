#include "server/layers/saving/block_traffic.h"

#include "kernels/status.h"

namespace leeward {
namespace {

// It holds up a tick by a millisecond or two.
constexpr size_t kBytesARound = 2 << 20;

// What each rank is to be sent.
class Parcels {
 public:
  explicit Parcels(Ranks& ranks) : ranks_(ranks), blocks_(ranks.size()), data_(ranks.size()) {}

  size_t bytes() const { return bytes_; }
  void Add(int rank, uint64_t key, std::span<const std::byte> bytes) {
    blocks_[rank].push_back({key, bytes.size()});
    data_[rank].insert(data_[rank].end(), bytes.begin(), bytes.end());
    bytes_ += bytes.size();
  }
  // Gives `use` what this rank gets.
  void Trade(const BlockUse& use) {
    auto blocks = ranks_.Trade(blocks_);
    auto data = ranks_.Trade(data_);
    for (int peer = 0; peer < ranks_.size(); ++peer) {
      LayerSnapshot{.blocks = std::move(blocks[peer]), .data = std::move(data[peer])}
          .ForEachNear(use)
          .IgnoreError();
      blocks_[peer].clear();
      data_[peer].clear();
    }
    bytes_ = 0;
  }

 private:
  Ranks& ranks_;
  std::vector<std::vector<LayerSnapshot::Block>> blocks_;
  std::vector<std::vector<std::byte>> data_;
  size_t bytes_ = 0;
};

// A checkpoint must not be finished without a rank's part.
void EndIfLost(Ranks& ranks, const absl::Status& read) {
  if (!read.ok()) ranks.Fail(std::string(read.message()));
}

}  // namespace

absl::StatusOr<LayerSnapshot> DealBlocks(Ranks& ranks, const LayerSnapshot& all,
                                         const RankOfBlock& rank_of) {
  LayerSnapshot own;
  Parcels parcels(ranks);
  const auto deal = [&](bool more) {
    parcels.Trade([&](uint64_t key, std::span<const std::byte> bytes) { own.Add(key, bytes); });
    return ranks.FromLeader(more);
  };
  absl::Status read;
  if (ranks.leads()) {
    read = all.ForEach([&](uint64_t key, std::span<const std::byte> bytes) {
      const int owner = rank_of(key);
      for (int rank = 0; rank < ranks.size(); ++rank) {
        if (owner == rank || owner == kEveryRank) parcels.Add(rank, key, bytes);
      }
      if (parcels.bytes() >= kBytesARound) deal(true);
    });
  }
  while (deal(false)) {
  }
  LW_RETURN_IF_ERROR(ranks.Agree(read));
  return own;
}

// A round has the blocks that start in one stretch of each rank's data.
bool SendBlocks(Ranks& ranks, const LayerSnapshot& own, const RankOfBlock& rank_of, uint64_t round,
                const BlockUse& use) {
  const size_t stretch = kBytesARound / (ranks.size() - 1);
  Parcels parcels(ranks);
  size_t first = 0, end = 0, bytes = 0;
  for (const LayerSnapshot::Block& block : own.blocks) {
    first += bytes / stretch < round ? 1 : 0;
    end += bytes / stretch <= round ? 1 : 0;
    bytes += block.bytes;
  }
  const auto add = [&](uint64_t key, std::span<const std::byte> block) {
    if (rank_of(key) != kEveryRank) parcels.Add(0, key, block);
  };
  if (!ranks.leads()) EndIfLost(ranks, own.ForEachNear(add, first, end));
  parcels.Trade(use);
  return ranks.Any(!ranks.leads() && bytes / stretch > round);
}

Digest DigestOfSent(Ranks& ranks, const LayerSnapshot& own, const RankOfBlock& rank_of) {
  Digest part, sum;
  EndIfLost(ranks, own.ForEachNear([&](uint64_t key, std::span<const std::byte> bytes) {
    if (!ranks.leads() && rank_of(key) != kEveryRank) part.Add(key, bytes);
  }));
  for (const Digest& each : ranks.Join(std::vector{part})) sum.Add(each);
  return sum;
}

}  // namespace leeward
