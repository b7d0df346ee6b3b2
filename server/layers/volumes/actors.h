// What acts on one volume. Brief emitters run by the volume's own clock, so one that gives up time
// still feels all of each.
#pragma once

#include <absl/functional/function_ref.h>

#include "leeward/store/v1/store.pb.h"
#include "server/layers/tick.h"
#include "server/layers/volumes/settings.h"

namespace leeward {

// Times are seconds since tick 0.
class Actors {
 public:
  using Feels = absl::FunctionRef<bool(const VolumeEmitter&)>;

  // `own` are the volume's.
  std::vector<VolumeEmitter> At(double time_s, std::span<const GivenEmitter> own,
                                Feels feels) const;
  bool has_work() const { return !once.empty() || !timed_.empty(); }

  // At a tick's start. Forgets the brief ones that have run, or that commands have replaced.
  void Follow(const Tick& tick, double state_s);
  // For a volume that is behind: from now on it plays the scene's brief emitters itself.
  void Adopt(const Tick& tick, double state_s, Feels feels);
  // Those that it still plays, though the scene has ended them, with their ids.
  std::vector<std::pair<ThingKey, uint64_t>> Outliving() const;
  // The volume gives up that much time.
  void Skip(double seconds);
  void ForgetOnce();
  void ForgetCommands();

  void Save(store::v1::VolumesState::Volume& saved) const;
  // False if it makes no sense.
  bool Restore(const store::v1::VolumesState::Volume& saved);

  double born_s = 0;                     // From when the volume's own emitters count.
  std::vector<GivenEmitter> once;        // For the next step.
  std::vector<std::string> once_owners;  // Of those that commands have added.
  std::vector<VolumeEmitter> near;       // The scene's that it may feel, as they are at `near_s`.
  double near_s = 0;

 private:
  struct Timed {
    GivenEmitter placed;
    double since_s, start_s, lifetime_s;
    ThingKey key{};         // For its load. A checkpoint does not keep it.
    bool outlives = false;  // The scene has ended it.
  };

  bool Plays(uint64_t id) const;

  std::vector<Timed> timed_;
};

}  // namespace leeward
