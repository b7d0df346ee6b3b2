// A match is a world that shares another's terrain and bake.
#include "kernels/status.h"
#include "server/layers/table.h"
#include "server/layers/wind/settings.h"

namespace leeward {

absl::StatusOr<v1::World> DescribeMatch(const v1::World& source, const v1::World& changes) {
  if (changes.has_terrain())
    return Invalid("a match has its source's terrain; leave terrain unset");
  v1::World match = source;
  match.MergeFrom(changes);
  match.set_name(changes.name());
  if (changes.has_river()) *match.mutable_river() = changes.river();
  if (!changes.volumes().empty()) *match.mutable_volumes() = changes.volumes();
  if (!changes.wetness().surfaces().empty())
    *match.mutable_wetness()->mutable_surfaces() = changes.wetness().surfaces();
  if (!changes.deformables().empty()) *match.mutable_deformables() = changes.deformables();
  if (!changes.bodies().empty()) *match.mutable_bodies() = changes.bodies();
  // One weather blows on both.
  if (match.has_ocean() && changes.wind().has_inflow()) {
    v1::Weather& weather = *match.mutable_ocean()->mutable_weather();
    weather.MergeFrom(changes.wind().inflow());
    weather.MergeFrom(changes.ocean().weather());
  }
  v1::Wind beyond_weather = changes.wind();
  if (match.has_ocean()) beyond_weather.clear_inflow();
  if (HasLayer(source, "wind")) {
    LW_RETURN_IF_ERROR(KeepWindBake(source.wind(), changes.wind(), *match.mutable_wind()));
  } else if (beyond_weather.ByteSizeLong() > 0) {
    return Invalid("a match has its source's bake, and that has no wind; leave wind unset");
  } else {
    match.clear_wind();
  }
  return match;
}

}  // namespace leeward
