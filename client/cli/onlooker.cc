#include "client/cli/onlooker.h"

#include "client/cache/sampler.h"
#include "client/water/water_sampler.h"

namespace leeward::cli {
namespace {

constexpr double kShallowestM = 1;
// A boat is judged once it has been afloat for this long, and over this much of its track.
constexpr double kWakeS = 1.5;
constexpr int kWakePoints = 8;
// The server lets ripples of a fifth of this sleep.
constexpr double kFaintestWakeM = 0.01;
// A boat has its wake if this share of the looks show it.
constexpr double kSteadyWakeShare = 0.9;

bool ShowsWake(const Player& player, double local_s, WaterSampler& sampler) {
  for (int i = 1; i <= kWakePoints; ++i) {
    const Vec3d astern_m = player.PositionAt(local_s - kWakeS * i / kWakePoints);
    WaterReading reading;
    if (std::abs(sampler.RipplesAt(astern_m.x, astern_m.y, reading).height_m) >= kFaintestWakeM) {
      return true;
    }
  }
  return false;
}

}  // namespace

Onlooker::Onlooker(std::span<const Player> players, bool has_water)
    : players_(players), has_water_(has_water), boats_(players.size()) {}

void Onlooker::Look(double local_s) {
  for (size_t i = 0; i < players_.size(); ++i) {
    const Player& player = players_[i];
    const double time_s = player.cache()->Status(local_s).sample_time_s;
    SampleInfo info;
    Sampler(*player.cache(), {.time_s = time_s, .gameplay = true, .above_ground = true})
        .Velocity(player.PositionAt(local_s), info);
    seen_.wind_agreed.Add(info.agreed);
    if (has_water_) LookAtWater(player, local_s, boats_[i]);
  }
}

void Onlooker::LookAtWater(const Player& player, double local_s, Boat& boat) {
  WaterSampler sampler(*player.water(), {}, local_s);
  // A client makes the ocean's waves itself, at a cost that says nothing of the server.
  sampler.LeaveOutSwell();
  const Vec3d place_m = player.PositionAt(local_s);
  const WaterReading reading = sampler.At(place_m.x, place_m.y);
  seen_.water_agreed.Add(reading.agreed);
  if (!player.drives_boat() || sampler.ripple_cell_m() == 0 ||
      reading.water.depth_m < kShallowestM) {
    boat.afloat_since_s.reset();
  } else if (!boat.afloat_since_s) {
    boat.afloat_since_s = local_s;
  } else if (local_s - *boat.afloat_since_s >= kWakeS) {
    boat.wake.Add(ShowsWake(player, local_s, sampler));
  }
}

Sightings Onlooker::sightings() const {
  Sightings seen = seen_;
  for (const Boat& boat : boats_) {
    if (const std::optional<double> share = boat.wake.value()) {
      seen.wakes.Add(*share >= kSteadyWakeShare);
    }
  }
  return seen;
}

}  // namespace leeward::cli
