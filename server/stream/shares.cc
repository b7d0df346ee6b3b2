#include "server/stream/shares.h"

#include <cmath>
#include <vector>

namespace leeward {
namespace {

constexpr double kHalfLifeS = 2;
// Of --max-watched-tiles, for each further place. One has about 30 gameplay tiles.
constexpr int kTilesAFurtherPlace = 256;

struct Subject {
  std::vector<PlaceClaim*> streams;
  int further = 0;
};

// Each stream gets one before any gets another.
void Deal(std::span<PlaceClaim* const> streams, int places, int PlaceClaim::* count) {
  for (int before = -1; places > 0 && places != before;) {
    before = places;
    for (PlaceClaim* stream : streams) {
      if (places == 0 || stream->*count == stream->wanted) continue;
      ++(stream->*count);
      --places;
    }
  }
}

}  // namespace

void Shares::Allot(std::span<PlaceClaim* const> claims) {
  const auto kept = static_cast<float>(std::exp2(-settings_.frame_s() / kHalfLifeS));
  for (auto& [subject, asked] : asked_) asked *= kept;
  absl::erase_if(asked_, [](const auto& entry) { return entry.second < 1; });

  absl::flat_hash_map<uint64_t, int> totals;
  totals.reserve(claims.size());
  for (PlaceClaim* claim : claims) {
    claim->full = claim->served = claim->wanted;
    if (claim->player) totals[claim->subject] += claim->wanted;
  }
  std::vector<Subject> over;
  absl::flat_hash_map<uint64_t, size_t> indices;
  for (PlaceClaim* claim : claims) {
    if (!claim->player || totals[claim->subject] <= kFullPlaces) continue;
    const auto [entry, is_new] = indices.try_emplace(claim->subject, over.size());
    if (is_new) over.push_back({.further = totals[claim->subject] - kFullPlaces});
    over[entry->second].streams.push_back(claim);
    claim->full = claim->served = 0;
  }
  std::ranges::stable_sort(over, {}, &Subject::further);
  int left = settings_.limits.max_watched_tiles / kTilesAFurtherPlace;
  int sharing = static_cast<int>(over.size());
  for (const Subject& subject : over) {
    const int further = std::min(subject.further, left / sharing--);
    left -= further;
    Deal(subject.streams, kFullPlaces, &PlaceClaim::full);
    Deal(subject.streams, kFullPlaces + further, &PlaceClaim::served);
  }
}

}  // namespace leeward
