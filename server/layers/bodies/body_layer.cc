#include "server/layers/bodies/body_layer.h"

#include <numeric>

#include "server/assets/mesh_boxes.h"
#include "server/layers/bodies/commands.h"
#include "server/layers/bodies/door_loads.h"
#include "server/layers/bodies/media.h"
#include "server/layers/bodies/on_air.h"
#include "server/layers/bodies/on_water.h"
#include "server/layers/bodies/tiles.h"
#include "server/layers/common/messages.h"
#include "server/layers/table.h"
#include "server/layers/volumes/settings.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

class BodyLayer final : public Layer {
 public:
  BodyLayer(const v1::World& world, const LayerContext& context)
      : terrain_(context.terrain),
        scene_(context.scene),
        has_water_(HasLayer(world, "river") || HasLayer(world, "ripples")),
        takes_colliders_(HasLayer(world, "volumes") || HasLayer(world, "deformables")),
        doors_(*terrain_),
        tiles_(*scene_, context.terrain) {
    for (const v1::Body& body : world.bodies()) info_.add_names(body.name());
  }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("bodies");
    Assign(tiles_.layout(), *info.mutable_tiles());
    *info.mutable_bodies() = info_;
  }
  TileSource& tiles() override { return tiles_; }
  // It never looks at its deadline.
  double weight() const override { return 0; }
  void SetFields(const Fields& fields) override { fields_ = fields; }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return std::make_unique<Batch>(*this, scene);
  }

  GroundWork FollowGround() override {
    return {.swap = [this](const GroundChange& change) {
      doors_.SetTerrain(*change.after, change.boxes);
      tiles_.SetTerrain(terrain_ = change.after);
    }};
  }

  absl::Status Advance(const Tick& tick, Deadline& /*deadline*/) override {
    if (tick.fields.has_wind()) actuators_.AddTo(tick);
    if (has_water_) {
      AddHulls(tick);
      AddAirsMarks(tick, *scene_);
    }
    if (std::abs(std::remainder(tick.time_s, tick.frame_s)) < 1e-4)
      tiles_.SetDoors(doors_.Find(*scene_, tick.fields, tick.world_time_s));
    tiles_.Relist();
    return absl::OkStatus();
  }

  bool sound() const override { return true; }
  void Recover(const LayerSnapshot* /*last_good*/) override {}
  void Save(LayerSnapshot& snapshot) const override { snapshot.message = actuators_.Save(); }
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t /*tick*/) override {
    return actuators_.Restore(snapshot.message)
               ? absl::OkStatus()
               : absl::DataLossError("its bodies' state cannot be read");
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    if (!request.bodies()) return absl::OkStatus();
    std::vector<LoadRequest> requests;
    std::vector<ContactLoads> contacts;
    std::map<uint64_t, Probed> kept;
    const DoorLoads::Loads on_doors = doors_.Find(*scene_, fields_, response.time_s());
    scene_->ForEach<RigidBody>([&](const ThingKey& key, const Thing&, const RigidBody& body) {
      Probed& probed = kept[body.id] = std::move(probed_[body.id]);
      if (probed.solids != body.model().solids)
        probed = {body.model().solids, MakeProbes(body.model().solids)};
      requests.push_back({&body.model(), probed.probes, body.At(scene_->time_s())});
      if (const auto door = on_doors.find(body.id); door != on_doors.end())
        requests.back().door = door->second;
      contacts.push_back(scene_->loads().MeanOn(body.id));
      v1::BodyReport& report = *response.add_bodies();
      report.set_owner(key.owner);
      report.mutable_load()->set_partial(scene_->loads().IsLeftOut(body.id));
      report.mutable_body()->set_name(key.name);
      Assign(requests.back().state, *report.mutable_body());
    });
    probed_ = std::move(kept);
    LayerMedia media(fields_, kStillWater | kOceanWaves | kVolumeLiquid, response.time_s());
    media.river_cell_m = fields_.CellOf(kStillWater);
    media.ripple_cell_m = fields_.CellOf(kRippleWaves);
    std::vector<BodyLoads> loads(requests.size());
    FindLoads(requests, media, loads);
    for (int index = 0; index < std::ssize(loads); ++index) {
      v1::BodyReport& report = *response.mutable_bodies(index);
      const auto& [air, water, submerged_m3] = loads[index];
      report.set_submerged_m3(submerged_m3);
      v1::BodyLoad& load = *report.mutable_load();
      Assign(std::accumulate(contacts[index].begin(), contacts[index].end(), air + water),
             *load.mutable_total());
      Assign(air, *load.mutable_air());
      Assign(water, *load.mutable_water());
      Assign(contacts[index], load);
    }
    return absl::OkStatus();
  }

  void Report(v1::LayerState& /*state*/) const override {}
  LayerStats stats() const override {
    return {.lasting = scene_->CountIf(
                [](const Thing& thing) { return thing.family() == Family::kBody; })};
  }
  LayerLedger Audit() override { return {}; }

 private:
  struct Probed {
    std::vector<SolidPart> solids;
    std::vector<Probe> probes;
  };

  struct Batch final : LayerEdit {
    Batch(const BodyLayer& its_layer, SceneEdit& its_scene) : layer(its_layer), scene(its_scene) {}

    absl::Status Add(const v1::Command& command, std::string& /*notice*/) override {
      if (command.has_set_body()) return PutBody(command.set_body(), *layer.terrain_, scene);
      if (!layer.takes_colliders_) {
        return Invalid(
            "this set_volume_emitter needs a layer that the world lacks; give its description the "
            "key "
            "volumes, volume_limits or splashes, or else deformables");
      }
      const v1::VolumeEmitter& given = command.set_volume_emitter();
      LW_ASSIGN_OR_RETURN(Thing collider, ReadSceneEmitter(given, *layer.terrain_, scene));
      return scene.Put(given.name(), std::move(collider));
    }

    const BodyLayer& layer;
    SceneEdit& scene;
  };

  std::shared_ptr<const Terrain> terrain_;
  const std::shared_ptr<Scene> scene_;
  const bool has_water_, takes_colliders_;
  Fields fields_;
  Actuators actuators_;
  v1::BodiesInfo info_;
  DoorLoads doors_;
  BodyTiles tiles_;
  std::map<uint64_t, Probed> probed_;  // Of the bodies that were last reported.
};

absl::Status AddDescribedBody(v1::Body body, const Terrain& terrain, SceneEdit& scene,
                              std::string& described) {
  if (scene.Find(Family::kBody, body.name()) != nullptr)
    return Invalid("name \"%.64s\" is another body's; choose another", body.name());
  for (int index = 0; index < body.parts_size(); ++index) {
    if (body.parts(index).mesh().file().empty()) continue;
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("parts[%d].mesh: ", index), FillBoxes(*body.mutable_parts(index))));
  }
  described += body.SerializeAsString();
  return PutBody(body, terrain, scene);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> CreateBodyLayer(const v1::World& world,
                                                       const LayerContext& context) {
  SceneEdit scene(*context.scene);
  std::string described;
  for (int index = 0; index < world.bodies_size(); ++index) {
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("bodies[%d].", index),
               AddDescribedBody(world.bodies(index), *context.terrain, scene, described)));
  }
  scene.Commit();
  context.scene->NoteDescribed(Family::kBody, HashOf(described));
  return std::make_unique<BodyLayer>(world, context);
}

}  // namespace leeward
