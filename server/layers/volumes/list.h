// A world's volumes, and the commands that change them.
#pragma once

#include <list>

#include "server/layers/common/named_list.h"
#include "server/layers/volumes/tiles.h"

namespace leeward {

struct VolumeLimits {
  static absl::StatusOr<VolumeLimits> Of(const v1::World& world);
  // `others` are the cells of those that there are, by name.
  absl::Status Admit(const std::string& name, const VolumeSettings& settings,
                     std::map<std::string, int64_t>& others) const;

  int64_t volumes = 16, cells = 4'000'000;
  bool has_water = false;
};

struct VolumeList : NamedList<Volume> {
  VolumeList(const v1::World& world, const LayerContext& given, const VolumeLimits& allowed);

  // As Layer::Edit.
  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene);
  Layer::Job Prepare(const v1::Volume& description) const;
  GroundWork FollowGround();
  void Retire(const std::function<bool(const Volume&)>& goes);

  LayerContext context;
  const VolumeLimits limits;
  const std::optional<v1::Volume> splashes;
  VolumeTiles tiles;
  double time_s = 0;
  // With what the volumes that have gone had counted.
  VolumeStats stats;
  LayerLedger retired;
  PartStats retired_splashes{"splashes"};
  std::list<std::future<void>> leaving;  // Large ones are destroyed off the tick.
};

}  // namespace leeward
