// The one list of the kinds of layer.
#include "kernels/status.h"
#include "server/layers/deformables/deformable_layer.h"
#include "server/layers/layer.h"
#include "server/layers/ocean/ocean_layer.h"
#include "server/layers/ripples/ripple_layer.h"
#include "server/layers/river/river_layer.h"
#include "server/layers/volumes/volume_layer.h"
#include "server/layers/wetness/wetness_layer.h"
#include "server/layers/wind/settings.h"
#include "server/layers/wind/wind_layer.h"

namespace leeward {
namespace {

bool HasWind(const v1::World& world) { return world.has_wind() || !HasMoreThanWind(world); }

}  // namespace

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
  // One weather blows on both.
  if (match.has_ocean() && changes.wind().has_inflow()) {
    v1::Weather& weather = *match.mutable_ocean()->mutable_weather();
    weather.MergeFrom(changes.wind().inflow());
    weather.MergeFrom(changes.ocean().weather());
  }
  v1::Wind beyond_weather = changes.wind();
  if (match.has_ocean()) beyond_weather.clear_inflow();
  if (HasWind(source)) {
    LW_RETURN_IF_ERROR(KeepWindBake(source.wind(), changes.wind(), *match.mutable_wind()));
  } else if (beyond_weather.ByteSizeLong() > 0) {
    return Invalid("a match has its source's bake, and that has no wind; leave wind unset");
  } else {
    match.clear_wind();
  }
  return match;
}

absl::StatusOr<std::vector<std::unique_ptr<Layer>>> CreateLayers(const v1::World& world,
                                                                 const LayerContext& context) {
  std::vector<std::unique_ptr<Layer>> layers;
  // The wind goes last, so that a mistake in the others does not show only after its bake.
  StillWater still;
  if (world.has_ripples()) LW_RETURN_IF_ERROR(CheckRipples(world, *context.terrain));
  if (HasVolumes(world)) LW_RETURN_IF_ERROR(CheckVolumes(world, context));
  const auto neighbours = std::make_shared<Neighbours>();
  if (HasVolumes(world) && HasDeformables(world))
    neighbours->cloths = std::make_shared<std::vector<WetCloth>>();
  std::vector<std::unique_ptr<Layer>> sea, things;
  if (world.has_wetness()) {
    LW_ASSIGN_OR_RETURN(things.emplace_back(), CreateWetnessLayer(world, context, neighbours));
  }
  if (HasDeformables(world)) {
    LW_ASSIGN_OR_RETURN(things.emplace_back(), CreateDeformableLayer(world, context, neighbours));
  }
  if (world.has_ocean()) {
    LW_ASSIGN_OR_RETURN(sea, CreateOceanLayers(world, context, still));
  }
  if (world.has_river()) {
    const MakeLayer make = [&](const LayerContext& own) {
      return CreateRiverLayer(world, own, still);
    };
    LW_ASSIGN_OR_RETURN(layers.emplace_back(), context.split("river", world, context, make));
  }
  std::ranges::move(sea, std::back_inserter(layers));
  for (const std::unique_ptr<Layer>& layer : layers) neighbours->water.push_back(layer.get());
  if (world.has_ripples()) {
    LW_ASSIGN_OR_RETURN(layers.emplace_back(), CreateRippleLayer(world, context, std::move(still)));
  }
  if (HasWind(world)) {
    const MakeLayer make = [&](const LayerContext& own) { return CreateWindLayer(world, own); };
    // A listed graph is small, and has no places to split by.
    LW_ASSIGN_OR_RETURN(
        std::unique_ptr<Layer> wind,
        world.wind().has_graph() ? make(context) : context.split("wind", world, context, make));
    neighbours->wind = layers.insert(layers.begin(), std::move(wind))->get();
  }
  if (HasVolumes(world)) {
    LW_ASSIGN_OR_RETURN(layers.emplace_back(), CreateVolumeLayer(world, context, *neighbours));
  }
  std::ranges::move(things, std::back_inserter(layers));
  return layers;
}

absl::StatusOr<std::unique_ptr<Layer>> CreateLayerPart(const std::string& name,
                                                       const v1::World& world,
                                                       const LayerContext& context) {
  StillWater unused;
  return name == "river" ? CreateRiverLayer(world, context, unused)
                         : CreateWindLayer(world, context);
}

}  // namespace leeward
