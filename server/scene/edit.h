// One batch's changes to a scene. They touch nothing until they are committed.
#pragma once

#include <optional>

#include "server/scene/checks.h"
#include "server/scene/scene.h"
#include "server/stream/vectors.h"

namespace leeward {

// It must be committed or dropped before any other use of the scene.
class SceneEdit {
 public:
  SceneEdit(Scene& scene, Sender sender);
  // For the world file's things.
  explicit SceneEdit(Scene& scene)
      : SceneEdit(scene, {.max_lasting = std::numeric_limits<int>::max()}) {}

  const Sender& sender() const { return sender_; }
  double now_s() const { return scene_.time_s(); }
  uint64_t next_tick() const { return scene_.tick() + 1; }
  // Rises with each change.
  size_t changes() const { return changes_; }

  // As the batch so far has left them. Null if there is none.
  const Thing* Find(const ThingKey& key) const;
  const Thing* Find(Family family, const std::string& name) const {
    return Find({sender_.owner, family, name});
  }
  // The sender's, or else the world file's.
  absl::StatusOr<const RigidBody*> FindBody(const std::string& name) const;

  // If the message names a body, this makes its position the world's, for its layer to check, and
  // returns that in the body's axes.
  template <class Message>
  absl::StatusOr<std::optional<Vec3d>> Mount(const std::string& body, Message& message,
                                             bool above_ground = false) const {
    if (body.empty()) return std::nullopt;
    if (above_ground) return Invalid("above_ground cannot go with body; leave it out");
    LW_ASSIGN_OR_RETURN(const RigidBody* carrier, FindBody(body));
    const Vec3d own_m = VectorOf(message.position_m());
    LW_RETURN_IF_ERROR(CheckRange("position_m's distance from its body", Length(own_m), 0,
                                  std::min(sender_.max_size_m, 1000.0)));
    Assign(carrier->At(now_s()).pose.ToWorld(own_m), *message.mutable_position_m());
    return own_m;
  }
  // Of a message's `lifetime_s`. The world file's things last for ever by default.
  template <class Message>
  absl::StatusOr<double> LifetimeOf(const Message& message) const {
    if (message.has_lifetime_s()) return InRange("lifetime_s", message.lifetime_s(), 0.001, 3600);
    return sender_.owner.empty() ? HUGE_VAL : kUsualLifetimeS;
  }

  // Creates or replaces it, within the quotas.
  absl::Status Put(const ThingKey& key, Thing thing);
  absl::Status Put(const std::string& name, Thing thing) {
    const Family family = thing.family();
    return Put({sender_.owner, family, name}, std::move(thing));
  }
  // A blast, a pour or a splash.
  absl::Status PutOneOff(Thing thing);
  // Returns a notice if the sender has none.
  std::string Remove(Family family, const std::string& name);

  void Commit();

  // Adds what the layers charge for a body.
  std::function<void(const RigidBody&, Costs&)> price = [](const RigidBody&, Costs&) {};

 private:
  absl::Status Charge(const Thing* old, Thing& thing, bool is_own);

  Scene& scene_;
  const Sender sender_;
  Holdings holdings_;
  std::map<ThingKey, std::optional<Thing>> changed_;
  std::vector<Thing> one_offs_;
  size_t changes_ = 0;
};

// What all removals say of a thing that is not there.
std::string NothingToRemove(const char* what, const std::string& name);

}  // namespace leeward
