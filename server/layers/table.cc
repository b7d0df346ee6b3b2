#include "server/layers/table.h"

#include <absl/strings/str_join.h>

#include "kernels/codec/flow_codec.h"
#include "kernels/codec/surface_codec.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/bodies/body_layer.h"
#include "server/layers/bodies/tiles.h"
#include "server/layers/deformables/deformable_layer.h"
#include "server/layers/deformables/tiles.h"
#include "server/layers/ocean/coast.h"
#include "server/layers/ocean/ocean_layer.h"
#include "server/layers/ripples/ripple_layer.h"
#include "server/layers/river/river_layer.h"
#include "server/layers/river/settings.h"
#include "server/layers/volumes/tiles.h"
#include "server/layers/volumes/volume_layer.h"
#include "server/layers/wetness/tiles.h"
#include "server/layers/wetness/wetness_layer.h"
#include "server/layers/wind/wind_layer.h"

namespace leeward {
namespace {

using enum v1::Command::ActionCase;
using Described = const v1::World&;

struct LayerKind {
  const char* name;
  const char* keys;  // Of a description, that give it one.
  bool (*is_in)(Described);
  std::vector<v1::Command::ActionCase> commands;
  // For a command that several layers share by its kind of emitter. It may be null.
  bool (*takes)(const v1::Command&);
  // Null for one that the layer before it makes.
  absl::StatusOr<Layers> (*create)(Described, const LayerContext&);
  // Layers are made in the order of this, so that a mistake does not show only after a bake.
  int effort;
  // Its last level is a small state that is always sent whole.
  bool has_state_level;
  std::unique_ptr<Mirror> (*mirror)(const v1::LayerInfo&, const TileKey&);
  bool splits = false;  // Ranks can share it.
  // What can be checked before any layer is made. It may be null.
  absl::Status (*check)(Described, const LayerContext&) = nullptr;
  // Whether a checkpoint that has the layer will give it its state. It may be null.
  bool (*resumes)(const store::v1::Checkpoint&, Described) = nullptr;
};

template <auto kCreate>
absl::StatusOr<Layers> One(Described world, const LayerContext& context) {
  Layers layers(1);
  LW_ASSIGN_OR_RETURN(layers.front(), kCreate(world, context));
  return layers;
}

template <const auto& kFormat>
std::unique_ptr<Mirror> SurfaceMirror(const v1::LayerInfo& /*layer*/, const TileKey& /*key*/) {
  return std::make_unique<MirrorOf<SurfaceEncoder>>(kFormat);
}

bool IsForRipples(const v1::Command& command) {
  const v1::WaterEmitterKind kind = command.set_water_emitter().kind();
  return kind == v1::WATER_EMITTER_KIND_HULL || kind == v1::WATER_EMITTER_KIND_SPLASH;
}
bool IsCollider(const v1::Command& command) {
  return command.set_volume_emitter().kind() == v1::VolumeEmitter::KIND_COLLIDER;
}

bool NeedsTerrain(Described world);

// In the order of a world's layers.
const LayerKind kLayerKinds[] = {
    {.name = "wind",
     .keys = "wind",
     .is_in = [](Described world) { return world.has_wind() || !NeedsTerrain(world); },
     .commands = {kSetWeather, kInjectBoundary, kCreateEmitter, kMoveEmitter, kRemoveEmitter},
     .create = One<CreateWindLayer>,
     .effort = 3,
     .mirror = [](const v1::LayerInfo&, const TileKey&) -> std::unique_ptr<Mirror> {
       return std::make_unique<MirrorOf<FlowEncoder>>();
     },
     .splits = true,
     // Version 1 keeps the baked flow in cells that it lacks, and a changed graph starts with it.
     .resumes =
         [](const store::v1::Checkpoint& saved, Described world) {
           return saved.has_scene() && !world.wind().has_graph() &&
                  !saved.description().wind().has_graph();
         }},
    {.name = "river",
     .keys = "river",
     .is_in = [](Described world) { return world.has_river(); },
     .commands = {kSetGate, kSetRain, kSetWaterEmitter, kRemoveWaterEmitter},
     .takes = [](const v1::Command& command) { return !IsForRipples(command); },
     .create = One<CreateRiverLayer>,
     .effort = 2,
     .mirror = SurfaceMirror<kRiverFormat>,
     .splits = true,
     .resumes =
         [](const store::v1::Checkpoint& saved, Described world) {
           return HashOfStart(saved.description().river()) == HashOfStart(world.river());
         }},
    {.name = "ocean",
     .keys = "ocean",
     .is_in = [](Described world) { return world.has_ocean(); },
     .commands = {kSetWeather, kSetSeaLevel},
     .create = CreateOceanLayers,
     .effort = 1,
     .has_state_level = true,
     .mirror = SurfaceMirror<kSeabedFormat>},
    {.name = "swell",
     .keys = "ocean",
     .is_in = [](Described world) { return world.has_ocean(); },
     .mirror = SurfaceMirror<kSwellFormat>},
    {.name = "ripples",
     .keys = "ripples",
     .is_in = [](Described world) { return world.has_ripples(); },
     .commands = {kSetWaterEmitter, kRemoveWaterEmitter},
     .takes =
         [](const v1::Command& command) {
           return !command.has_set_water_emitter() || IsForRipples(command);
         },
     .create = One<CreateRippleLayer>,
     .effort = 1,
     .mirror = SurfaceMirror<kRippleFormat>},
    {.name = "volumes",
     .keys = "volumes, volume_limits or splashes",
     .is_in =
         [](Described world) {
           return !world.volumes().empty() || world.has_volume_limits() || world.has_splashes();
         },
     .commands = {kCreateVolume, kRemoveVolume, kSetVolumeEmitter},
     .takes = [](const v1::Command& command) { return !IsCollider(command); },
     .create = One<CreateVolumeLayer>,
     .effort = 4,
     .has_state_level = true,
     .mirror = [](const v1::LayerInfo&, const TileKey& key) { return MakeVolumeMirror(key.level); },
     .check = CheckVolumes},
    {.name = "wetness",
     .keys = "wetness",
     .is_in = [](Described world) { return world.has_wetness(); },
     .commands = {kSplash, kMoveSurface, kSetRain},
     .create = One<CreateWetnessLayer>,
     .effort = 1,
     .has_state_level = true,
     .mirror = [](const v1::LayerInfo& layer,
                  const TileKey& key) { return MakeWetMirror(layer.wetness(), key); }},
    {.name = "deformables",
     .keys = "deformables or deformable_limits",
     .is_in =
         [](Described world) {
           return !world.deformables().empty() || world.has_deformable_limits();
         },
     .commands = {kCreateDeformable, kRemoveDeformable, kMovePin, kGrab},
     .create = One<CreateDeformableLayer>,
     .effort = 1,
     .has_state_level = true,
     .mirror = [](const v1::LayerInfo&, const TileKey&) { return MakeVertexMirror(); }},
    // Command logs number the layers, so those of version 1 come first.
    {.name = "coast",
     .keys = "ocean",
     .is_in = [](Described world) { return world.has_ocean(); },
     .create = One<CreateCoastLayer>,
     .effort = 1,
     .mirror = SurfaceMirror<kCoastFormat>},
    // The others' things may ride on its bodies, so it is made first.
    {.name = "bodies",
     .keys = "terrain, in place of wind.graph",
     .is_in = [](Described world) { return !world.wind().has_graph(); },
     .commands = {kSetBody, kRemoveBody, kSetVolumeEmitter, kRemoveVolumeEmitter, kAddSolid,
                  kMoveSolid, kRemoveSolid, kEditTerrain},
     .takes =
         [](const v1::Command& command) {
           return !command.has_set_volume_emitter() || IsCollider(command);
         },
     .create = One<CreateBodyLayer>,
     .has_state_level = true,
     .mirror = [](const v1::LayerInfo&, const TileKey& key) { return MakeBodyMirror(key.level); }}};

// Whether it asks for a layer between the wind, which it may lack, and the bodies.
bool NeedsTerrain(Described world) {
  return std::any_of(std::begin(kLayerKinds) + 1, std::end(kLayerKinds) - 1,
                     [&](const LayerKind& kind) { return kind.is_in(world); });
}

const LayerKind* KindNamed(std::string_view name) {
  const auto* found = std::ranges::find(kLayerKinds, name, &LayerKind::name);
  return found != std::end(kLayerKinds) ? found : nullptr;
}

bool IsHandledBy(const LayerKind* kind, const v1::Command& command) {
  return std::ranges::count(kind->commands, command.action_case()) > 0 &&
         (kind->takes == nullptr || kind->takes(command));
}

absl::StatusOr<Layers> CreateKind(const LayerKind& kind, Described world, LayerContext context) {
  if (context.check_only && &kind == KindNamed("wind")) return Layers();
  context.resuming = context.check_only || (context.saved != nullptr && kind.resumes != nullptr &&
                                            kind.is_in(context.saved->description()) &&
                                            kind.resumes(*context.saved, world));
  // A listed graph is small, and has no places to split by.
  if (!kind.splits || world.wind().has_graph()) return kind.create(world, context);
  Layers layers(1);
  LW_ASSIGN_OR_RETURN(layers.front(),
                      context.split(kind.name, world, context, [&](const LayerContext& own) {
                        return CreateLayerPart(kind.name, world, own);
                      }));
  return layers;
}

// The description's bodies come before the layers that feel them.
absl::Status PriceBodies(const Layers& layers, Scene& scene) {
  SceneEdit edit(scene);
  for (auto [key, thing] : scene.things()) {
    const auto* body = std::get_if<RigidBody>(&thing.what);
    if (body == nullptr) continue;
    for (const auto& layer : layers) layer->Price(*body, thing.costs);
    LW_RETURN_IF_ERROR(Within("the body " + key.name + ": ", edit.Put(key, thing)));
  }
  edit.Commit();
  return absl::OkStatus();
}

}  // namespace

bool HasLayer(Described world, std::string_view name) { return KindNamed(name)->is_in(world); }

absl::StatusOr<Layers> CreateLayers(Described world, const LayerContext& context) {
  if (world.wind().has_graph() && (NeedsTerrain(world) || !world.bodies().empty()))
    return Invalid("the other layers need a terrain, and cannot go with wind.graph; remove one");
  if (!world.wind().has_graph())
    context.scene->ground = std::make_shared<Ground>(context.terrain, context.memory);
  std::vector<const LayerKind*> kinds;
  for (const LayerKind& kind : kLayerKinds) {
    if (kind.create == nullptr || !kind.is_in(world)) continue;
    if (kind.check != nullptr) LW_RETURN_IF_ERROR(kind.check(world, context));
    kinds.push_back(&kind);
  }
  std::ranges::stable_sort(kinds, {}, &LayerKind::effort);
  std::map<const LayerKind*, Layers> made;
  for (const LayerKind* kind : kinds) {
    LW_ASSIGN_OR_RETURN(made[kind], CreateKind(*kind, world, context));
  }
  Layers layers;
  for (auto& [first, some] : made) {
    for (size_t index = 0; index < some.size(); ++index)
      layers.emplace_back(std::move(some[index]))->handles =
          std::bind_front(IsHandledBy, first + index);
  }
  LW_RETURN_IF_ERROR(PriceBodies(layers, *context.scene));
  return layers;
}

absl::StatusOr<std::unique_ptr<Layer>> CreateLayerPart(const std::string& name, Described world,
                                                       const LayerContext& context) {
  const LayerKind* kind = KindNamed(name);
  // The wind's emitters may name the description's bodies.
  if (!context.team.leads()) LW_RETURN_IF_ERROR(CreateBodyLayer(world, context).status());
  LW_ASSIGN_OR_RETURN(Layers layers, kind->create(world, context));
  layers.front()->handles = std::bind_front(IsHandledBy, kind);
  return std::move(layers.front());
}

std::string KeysFor(const v1::Command& command) {
  std::vector<const char*> keys;
  for (const LayerKind& kind : kLayerKinds) {
    if (IsHandledBy(&kind, command)) keys.push_back(kind.keys);
  }
  return absl::StrJoin(keys, " or ");
}

std::unique_ptr<Mirror> MakeMirror(const v1::LayerInfo& layer, const TileKey& key) {
  const LayerKind* kind = KindNamed(layer.name());
  if (kind == nullptr) return nullptr;
  if (kind->has_state_level && key.level + 1U == layer.tiles().levels())
    return std::make_unique<MirrorOf<WholeCoder>>();
  return kind->mirror(layer, key);
}

}  // namespace leeward
