#include "server/stream/blasts.h"

#include <ranges>

#include "kernels/wind/blast_wire.h"

namespace leeward {
namespace {

// A client may be 1.2 s behind on a gameplay tile, and still sample what it missed.
constexpr double kKeptS = 1.2 + BlastWave::kLongestS;
constexpr float kSlightestMps = 0.25f;
// In a frame. A client's ring is about kNearTiles gameplay tiles wide.
constexpr int kMostNear = 6, kMostOwnNear = 2, kMostOwn = 16;
constexpr double kNearTiles = 3;
constexpr size_t kSerialsBeforeSweep = 1024;

}  // namespace

void RecentBlasts::Add(std::span<const std::vector<NewBlast>> lists, uint64_t tick) {
  const auto is_old = [&](const Entry& entry) {
    return static_cast<double>(tick - entry.tick) * settings_.world.tick_s() > kKeptS;
  };
  const auto first_kept = std::ranges::find_if_not(entries_, is_old);
  if (first_kept != entries_.begin()) {
    const uint64_t serial = first_kept == entries_.end() ? UINT64_MAX : first_kept->serial;
    for (auto& [key, reaching] : by_tile_)
      std::erase_if(reaching, [&](const Entry* entry) { return entry->serial < serial; });
    absl::erase_if(by_tile_, [](const auto& tile) { return tile.second.empty(); });
    entries_.erase(entries_.begin(), first_kept);
  }
  for (int layer = 0; layer < std::ssize(lists); ++layer) {
    for (const NewBlast& made : settings_.mirrored ? lists[layer] : Choose(layer, lists[layer]))
      Keep(layer, made);
  }
}

// Each owner's strongest goes before any owner's second.
std::vector<NewBlast> RecentBlasts::Choose(int layer, const std::vector<NewBlast>& offered) const {
  struct Claim {
    const NewBlast* made;
    float peak_mps;
    int of_owner = 0;
  };
  std::vector<Claim> claims(offered.size());
  std::ranges::transform(offered, claims.begin(), [](const NewBlast& made) {
    return Claim{&made, BlastWave(made.blast).peak_mps()};
  });
  std::ranges::stable_sort(claims, std::greater(), &Claim::peak_mps);
  absl::flat_hash_map<uint64_t, int> counts;
  for (Claim& claim : claims) claim.of_owner = counts[claim.made->owner]++;
  std::ranges::stable_sort(claims, {}, &Claim::of_owner);

  const double near_m = kNearTiles * kTileSide *
                        settings_.sources[layer]->layout().CellSize(settings_.GameplayLevel(layer));
  std::vector<NewBlast> chosen;
  for (const auto& [made, peak_mps, of_owner] : claims) {
    if (peak_mps < kSlightestMps || of_owner >= kMostOwn) continue;
    int near = 0, own_near = 0;
    for (const NewBlast& other : chosen) {
      if (Length(other.blast.position_m - made->blast.position_m) > near_m) continue;
      ++near;
      own_near += other.owner == made->owner ? 1 : 0;
    }
    if (near < kMostNear && own_near < kMostOwnNear) chosen.push_back(*made);
  }
  return chosen;
}

void RecentBlasts::Keep(int layer, const NewBlast& made) {
  const TileLayout& layout = settings_.sources[layer]->layout();
  const BlastWave wave(made.blast);
  v1::Blast message;
  WriteBlast(made.blast, layout.origin_m, message);
  const auto ticks = static_cast<uint64_t>(std::ceil(wave.lasts_s() / settings_.world.tick_s()));
  const Entry& entry = entries_.emplace_back(
      Entry{++last_serial_, made.tick, made.tick + ticks, message.SerializeAsString()});

  const int level = settings_.GameplayLevel(layer);
  const double reach_m = wave.reach_m() + Length(made.blast.wind_mps) * wave.lasts_s() + 1;
  const auto tile_at = [&](double offset_m) {
    Vec3i tile;
    for (int axis = 0; axis < 3; ++axis) {
      const double at = (made.blast.position_m[axis] + offset_m - layout.origin_m[axis]) /
                        (kTileSide * layout.CellSize(level));
      tile[axis] = static_cast<int>(std::clamp(at, 0.0, layout.Tiles(level)[axis] - 1.0));
    }
    return tile;
  };
  const Vec3i first = tile_at(-reach_m), last = tile_at(reach_m);
  for (int z = first.z; z <= last.z; ++z) {
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x)
        by_tile_[TileKey{layer, level, {x, y, z}}.Pack()].push_back(&entry);
    }
  }
}

std::span<const RecentBlasts::Entry* const> RecentBlasts::Reaching(uint64_t key) const {
  const auto found = by_tile_.find(key);
  if (found == by_tile_.end()) return {};
  return found->second;
}

void SentBlasts::AddTo(FrameWriter& frame, const RecentBlasts& blasts, uint64_t key, uint64_t seen,
                       uint64_t from_tick) {
  for (const RecentBlasts::Entry* entry : std::views::reverse(blasts.Reaching(key))) {
    if (entry->serial <= seen) break;
    if (entry->end_tick >= from_tick && serials_.insert(entry->serial).second)
      frame.AddBlast(entry->tick, entry->fields);
  }
  if (serials_.size() < kSerialsBeforeSweep) return;
  absl::erase_if(serials_, [&](uint64_t serial) { return serial < blasts.all().front().serial; });
}

}  // namespace leeward
