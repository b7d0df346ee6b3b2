// The one list of the kinds of layer.
#include "kernels/status.h"
#include "server/layers/layer.h"
#include "server/layers/ocean/ocean_layer.h"
#include "server/layers/ripples/ripple_layer.h"
#include "server/layers/river/river_layer.h"
#include "server/layers/wind/settings.h"
#include "server/layers/wind/wind_layer.h"

namespace leeward {
namespace {

bool HasWind(const v1::World& world) {
  return world.has_wind() || !(world.has_river() || world.has_ocean());
}

}  // namespace

absl::StatusOr<v1::World> DescribeMatch(const v1::World& source, const v1::World& changes) {
  if (changes.has_terrain())
    return Invalid("a match has its source's terrain; leave terrain unset");
  v1::World match = source;
  match.MergeFrom(changes);
  match.set_name(changes.name());
  if (changes.has_river()) *match.mutable_river() = changes.river();
  if (HasWind(source)) {
    LW_RETURN_IF_ERROR(KeepWindBake(source.wind(), changes.wind(), *match.mutable_wind()));
  } else if (changes.has_wind()) {
    return Invalid(
        "a match has its source's bake, and that has no wind; leave wind unset, and set "
        "ocean.weather for the sea's");
  }
  return match;
}

absl::StatusOr<std::vector<std::unique_ptr<Layer>>> CreateLayers(const v1::World& world,
                                                                 const LayerContext& context) {
  std::vector<std::unique_ptr<Layer>> layers;
  // The water goes first, so that a mistake in it does not show only after the wind's bake.
  StillWater still;
  if (world.has_ripples()) LW_RETURN_IF_ERROR(CheckRipples(world, *context.terrain));
  std::vector<std::unique_ptr<Layer>> sea;
  if (world.has_ocean()) {
    LW_ASSIGN_OR_RETURN(sea, CreateOceanLayers(world, context, still));
  }
  if (world.has_river()) {
    LW_ASSIGN_OR_RETURN(layers.emplace_back(), CreateRiverLayer(world, context, still));
  }
  std::ranges::move(sea, std::back_inserter(layers));
  if (world.has_ripples()) {
    LW_ASSIGN_OR_RETURN(layers.emplace_back(), CreateRippleLayer(world, context, std::move(still)));
  }
  if (HasWind(world)) {
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Layer> wind, CreateWindLayer(world, context));
    layers.insert(layers.begin(), std::move(wind));
  }
  return layers;
}

}  // namespace leeward
