// The lasting emitters that commands have put into a world's volumes.
#pragma once

#include <map>

#include "leeward/store/v1/store.pb.h"
#include "server/layers/layer.h"
#include "server/layers/volumes/settings.h"

namespace leeward {

// It is small, so a batch works on a copy.
class VolumeEmitters {
 public:
  // By owner and name, so that they act in the same order in every run.
  using Map = std::map<std::pair<std::string, std::string>, TimedEmitter>;

  // Each costs a pass over every volume that it touches.
  static constexpr int kMost = 128;

  const Map& all() const { return lasting_; }
  absl::Status Set(const Sender& sender, TimedEmitter placed, int most);
  void Remove(const std::string& owner, const std::string& name) { lasting_.erase({owner, name}); }
  void Expire(double time_s);

  void Save(store::v1::VolumesState& state) const;
  absl::Status Restore(const store::v1::VolumesState& state, const Terrain& terrain);

 private:
  Map lasting_;
};

inline constexpr double kDefaultBodyLifetimeS = 60;

}  // namespace leeward
