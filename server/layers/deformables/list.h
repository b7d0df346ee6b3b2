// A world's deformables, and the commands that change them.
#pragma once

#include "server/assets/terrain.h"
#include "server/layers/common/named_list.h"
#include "server/layers/deformables/deformable.h"
#include "server/layers/layer.h"

namespace leeward {

struct DeformableList : NamedList<Deformable> {
  static absl::StatusOr<DeformableList> For(const v1::World& world, const LayerContext& context);

  // Checks it against the limits and `others`, and makes it. `notice` gets what was repaired.
  absl::StatusOr<std::unique_ptr<Deformable>> Make(const v1::Deformable& description,
                                                   bool from_file,
                                                   std::span<Deformable* const> others,
                                                   std::string& notice) const;
  // Whether its name is free, and the limits on counts allow it beside these.
  bool HasRoomFor(const Deformable& made, std::span<Deformable* const> others) const;
  // The same limits, and no members.
  DeformableList Emptied() const {
    return {{}, terrain, memory, device, max_deformables, max_vertices};
  }
  Layer::Job Prepare(const v1::Deformable& description) const;

  // The result must be committed or dropped before any other use.
  std::unique_ptr<LayerEdit> Edit(const SceneEdit& scene, double time_s);

  std::shared_ptr<const Terrain> terrain;
  std::shared_ptr<MemoryQuota> memory;
  std::shared_ptr<Device> device;
  int64_t max_deformables = 256, max_vertices = 100'000;
  bool changed = true;  // One has come or gone.
};

}  // namespace leeward
