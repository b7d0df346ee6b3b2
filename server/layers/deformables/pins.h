// A deformable's pins: their names, what moves them, and their loads.
#pragma once

#include "kernels/deform/body.h"
#include "kernels/deform/pins.h"
#include "leeward/store/v1/deformables.pb.h"
#include "server/layers/common/seat.h"
#include "server/layers/tick.h"

namespace leeward {

// A pin that rides on a body has its seat here, and in the model the place that it has followed
// that to. Times are seconds since tick 0.
class Pins {
 public:
  using Saved = google::protobuf::RepeatedPtrField<store::v1::DeformablesState::Pin>;

  // The body must outlive it.
  Pins(deform::Body& body, std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }
  // Those that its pins ride on, each once.
  std::vector<const RigidBody*> CarriersIn(const Scene& scene) const;

  // Seats a new pin where it is on a body, whose turn it takes as its own.
  void Mount(int pin, const std::string& owner, const std::string& name, const BodyState& carrier,
             double time_s);
  // Whether they all ride on the body that this one does.
  bool AllRideWith(int pin) const;
  // Whether they all still stand where the description put them, on no body.
  bool AllUnmoved() const;
  void Raise(double rise_m);
  // These two return whether the deformable has been carried off. The second is for a tick's start.
  bool Apply(int pin, const Move& move, double time_s);
  bool JumpWithBodies(const Tick& tick, double time_s);

  // Before and after each step.
  void FollowBodies(const Scene& scene, double time_s, double step_s);
  void TakeImpulses();
  // These turn the impulses of that much time into loads.
  void LoadBodies(const Tick& tick, double stepped_s);
  void CloseFrame(double frame_s);
  const std::vector<v1::PinLoad>& loads() const { return loads_; }
  void ForgetImpulses();

  void Save(Saved& saved) const;
  // False if they make no sense.
  bool Restore(const Saved& saved);

 private:
  struct Pin {
    bool rides() const { return !given.motion().body().empty(); }
    Motion motion() const { return Motion::From(given.motion(), given.since_s()); }
    const RigidBody* CarrierIn(const Scene& scene) const {
      return rides() ? scene.FindBody(given.owner(), given.motion().body()) : nullptr;
    }

    store::v1::DeformablesState::Pin given;
    bool just_moved = false;  // By a command, since the last step.
    deform::PinImpulse in_tick, in_frame;
  };

  BodyState StateOf(size_t pin, double time_s) const;
  void Carry(const deform::Jump& jump, double time_s);

  deform::Body& body_;
  const std::vector<std::string> names_;
  std::vector<Pin> pins_;
  std::vector<v1::PinLoad> loads_;
};

}  // namespace leeward
