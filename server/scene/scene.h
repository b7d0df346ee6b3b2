// Every emitter and body in a world, by owner and name. The world owns them, and layers feel them.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include <absl/container/flat_hash_map.h>

#include "kernels/mesh/wet_cloth.h"
#include "server/scene/influences.h"
#include "server/scene/load_sink.h"

namespace leeward {

class Ground;
namespace store::v1 {
class SceneState;
}

// The last ticks whose things these two have taken into a step, which may be longer than a tick.
// Nothing ends before it has been felt.
struct FeltTicks {
  uint64_t wind = UINT64_MAX, river = UINT64_MAX;
};

// Times are seconds since tick 0. Only the world's thread uses it. Change it by a SceneEdit.
class Scene {
 public:
  // Ordered, so that things act in the same order in every run.
  using Things = std::map<ThingKey, Thing>;

  explicit Scene(int most_things = 4096) : most_things_(most_things) {}

  int most_things() const { return most_things_; }
  const Things& things() const { return things_; }
  // Of the last tick. Commands take effect from then.
  double time_s() const { return time_s_; }
  uint64_t tick() const { return tick_; }

  // That owner's, or else the world file's. Null if there is neither.
  const RigidBody* FindBody(const std::string& owner, const std::string& name) const;

  // The body or collider with that number, or null.
  const Things::value_type* Numbered(uint32_t number) const {
    const auto found = numbers_.find(number);
    return found != numbers_.end() ? found->second : nullptr;
  }

  // Calls `use(key, thing, what)` for each that is a T.
  template <class T, class Use>
  void ForEach(const Use& use) const {
    for (const auto& [key, thing] : things_) {
      if (const T* what = std::get_if<T>(&thing.what)) use(key, thing, *what);
    }
  }
  int64_t CountIf(const std::function<bool(const Thing&)>& counts) const;
  // Where an emitter is at the tick.
  template <class T>
  T Placed(const ThingKey& key, const Thing& thing, const T& what) const {
    const RigidBody* body = thing.body.empty() ? nullptr : FindBody(key.owner, thing.body);
    return body != nullptr ? Carried(what, body->At(time_s_))
                           : Later(what, time_s_ - thing.since_s);
  }

  // Ends what has run its time, and places the rest.
  void BeginTick(uint64_t tick, double time_s, size_t ticks_a_frame, const FeltTicks& felt);
  Influences& influences() { return influences_; }
  LoadSink& loads() { return loads_; }
  const LoadSink& loads() const { return loads_; }
  // What one layer does to another, from this tick on.
  void AddOneOff(const WaterEmitter& emitter);
  // Of those that the layer feels, the ones that reach a box in which it has become unsound. The
  // world file's things stay.
  void DropClients(const std::string& layer, std::span<const Bounds> faults,
                   const std::function<bool(const Thing&)>& is_felt);
  // What owners are to be told of that.
  struct Notice {
    std::string owner, message;
  };
  std::vector<Notice> TakeNotices() { return std::exchange(notices_, {}); }

  // What the description says of a family, so that Restore can tell if that has changed.
  void NoteDescribed(Family family, std::string hash) { described_[family] = std::move(hash); }
  std::string Save() const;
  // The scene must be as the description made it. Where that has changed, it wins.
  absl::Status Restore(const store::v1::SceneState& state, uint64_t tick, double time_s);

  // Null unless the world has both volumes and deformables. Liquid meets the cloth as it last
  // moved, and the cloth bears the liquid's loads in its next step.
  std::unique_ptr<std::vector<WetCloth>> wet_cloths;
  std::shared_ptr<Ground> ground;  // Null if the world has no terrain.

 private:
  friend class SceneEdit;
  struct Passing {
    std::string owner;
    Thing thing;
  };

  void Count(const std::string& owner, const Costs& costs, double times);
  void Insert(const ThingKey& key, Thing thing);
  void EraseIf(const std::function<bool(const ThingKey&, const Thing&)>& goes,
               const std::function<bool(const Thing&)>& passes);
  void Erase(Things::iterator entry);
  void Place(const ThingKey& key, const Thing& thing, int& colliders);
  Bounds ReachOf(const ThingKey& key, const Thing& thing) const;

  const int most_things_;
  Things things_;
  std::vector<Passing> one_offs_;
  std::vector<Notice> notices_;
  absl::flat_hash_map<std::string, Costs> owned_;
  Costs costs_;
  absl::flat_hash_map<uint32_t, const Things::value_type*> numbers_;
  uint32_t last_number_ = 0;
  std::map<Family, std::string> described_;
  uint64_t tick_ = 0;
  double time_s_ = 0;
  Influences influences_;
  LoadSink loads_;
};

}  // namespace leeward
