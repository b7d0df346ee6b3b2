// Foils and rotors give their forces back to the wind, as the actuators of wind-farm models do.
#pragma once

#include "server/layers/tick.h"

namespace leeward {

class Actuators {
 public:
  // Adds them to the tick's influences.
  void AddTo(const Tick& tick);

  std::string Save() const;
  bool Restore(const std::string& saved);

 private:
  void Refresh(const Tick& tick);

  // By each body's id. Reading the wind is dear, so bodies take turns to find these again.
  std::map<uint64_t, std::vector<Vec3f>> on_foils_n_;
};

}  // namespace leeward
