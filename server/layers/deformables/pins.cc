#include "server/layers/deformables/pins.h"

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

// To about a thousandth of its length, so that a steady load is not sent again.
void AddRounded(const Vec3d& vector, google::protobuf::RepeatedField<float>& to) {
  const double step = std::ldexp(1.0, std::ilogb(std::max(Length(vector), 1.0)) - 10);
  for (int axis = 0; axis < 3; ++axis)
    to.Add(static_cast<float>(std::round(vector[axis] / step) * step + 0.0));
}

}  // namespace

Pins::Pins(deform::Body& body, std::vector<std::string> names)
    : body_(body), names_(std::move(names)), pins_(names_.size()) {
  for (size_t pin = 0; pin < pins_.size(); ++pin)
    *pins_[pin].given.mutable_motion() = Resting({body_.model.pins[pin].position_m});
  CloseFrame(1);
}

std::vector<const RigidBody*> Pins::CarriersIn(const Scene& scene) const {
  std::vector<const RigidBody*> carriers;
  for (const Pin& pin : pins_) {
    const RigidBody* const carrier = pin.CarrierIn(scene);
    if (carrier != nullptr && std::ranges::count(carriers, carrier) == 0)
      carriers.push_back(carrier);
  }
  return carriers;
}

void Pins::Mount(int pin, const std::string& owner, const std::string& name,
                 const BodyState& carrier, double time_s) {
  const Vec3d at_m = body_.model.pins[pin].position_m;
  for (deform::Vertex& vertex : body_.model.vertices) {
    if (vertex.pin == pin)
      vertex.hold_m = Cast<float>(carrier.pose.Unturned(Cast<double>(vertex.hold_m)));
  }
  body_.model.pins[pin] = MotionFrom(
      {{at_m, carrier.pose.turn}, carrier.VelocityAt(at_m), carrier.spin_radps}, time_s, 0);
  store::v1::DeformablesState::Pin& given = pins_[pin].given;
  *given.mutable_motion() = Resting({carrier.pose.ToOwn(at_m)});
  given.mutable_motion()->set_body(name);
  given.set_owner(owner);
}

bool Pins::AllRideWith(int pin) const {
  return std::ranges::all_of(pins_, [&](const Pin& other) {
    return other.given.motion().body() == pins_[pin].given.motion().body();
  });
}

bool Pins::AllUnmoved() const {
  return std::ranges::none_of(pins_, [](const Pin& pin) {
    return pin.rides() || pin.given.since_s() != 0 || pin.given.motion().has_lifetime_s();
  });
}

void Pins::Raise(double rise_m) {
  for (size_t pin = 0; pin < pins_.size(); ++pin) {
    body_.model.pins[pin].position_m.z += rise_m;
    pins_[pin].given.mutable_motion()->mutable_position_m()->set_z(
        body_.model.pins[pin].position_m.z);
  }
}

// A rider's motion lasts no time, so that it stays where it is when its body goes.
BodyState Pins::StateOf(size_t pin, double time_s) const {
  const Motion& motion = body_.model.pins[pin];
  if (!pins_[pin].rides()) return BodyState::At(motion, time_s);
  return {motion.At(motion.since_s), motion.velocity_mps, motion.spin_radps};
}

// Its other pins go along, but for those that have just been told where to be.
void Pins::Carry(const deform::Jump& jump, double time_s) {
  jump.Carry(body_.model);
  for (size_t index = 0; index < pins_.size(); ++index) {
    Pin& pin = pins_[index];
    if (pin.just_moved && !pin.rides()) continue;
    Motion& motion = body_.model.pins[index];
    motion = MotionFrom(
        jump.Of(StateOf(index, time_s)), time_s,
        pin.rides() ? 0
                    : Clamp(motion.since_s + motion.lifetime_s - time_s, 0.0, motion.lifetime_s));
    if (pin.rides()) continue;
    *pin.given.mutable_motion() = MessageOf(motion);
    pin.given.set_since_s(time_s);
  }
}

bool Pins::Apply(int pin, const Move& move, double time_s) {
  const BodyState was = StateOf(pin, time_s);
  const v1::Motion message = move.From(was.pose, time_s);
  const Motion motion = Motion::From(message, time_s);
  const RigidBody* const carrier = move.carrier();
  const BodyState wanted =
      carrier != nullptr ? SeatedOn(*carrier, motion, time_s) : BodyState::At(motion, time_s);
  if (move.teleports()) Carry({was, wanted}, time_s);
  body_.model.pins[pin] =
      carrier != nullptr ? MotionFrom(move.teleports() ? wanted : was, time_s, 0) : motion;
  Pin& own = pins_[pin];
  *own.given.mutable_motion() = message;
  own.given.set_since_s(time_s);
  own.given.set_owner(move.owner());
  own.just_moved = true;
  return move.teleports();
}

// A body that comes back, or jumps far with no warning, takes along what hangs from it alone.
bool Pins::JumpWithBodies(const Tick& tick, double time_s) {
  bool jumped = false;
  for (int pin = 0; pin < std::ssize(pins_); ++pin) {
    const RigidBody* const carrier = pins_[pin].CarrierIn(tick.scene);
    if (carrier == nullptr) continue;
    const deform::Jump jump{StateOf(pin, time_s), SeatedOn(*carrier, pins_[pin].motion(), time_s)};
    const bool was_left =
        Abs(body_.model.pins[pin].since_s - time_s) > 1e-5 ||
        Length(jump.to.pose.position_m - jump.from.pose.position_m) > deform::kJumpM;
    if (carrier->teleport_tick <= tick.influences.previous_tick && !(was_left && AllRideWith(pin)))
      continue;
    Carry(jump, time_s);
    jumped = true;
  }
  return jumped;
}

void Pins::FollowBodies(const Scene& scene, double time_s, double step_s) {
  for (size_t index = 0; index < pins_.size(); ++index) {
    Pin& pin = pins_[index];
    pin.just_moved = false;
    if (!pin.rides()) continue;
    Motion& followed = body_.model.pins[index];
    const RigidBody* const carrier = pin.CarrierIn(scene);
    if (carrier == nullptr) {
      followed.velocity_mps = followed.spin_radps = {};
      continue;
    }
    const Motion seat = pin.motion();
    followed = MotionFrom(
        deform::Follow(StateOf(index, time_s).pose, SeatedOn(*carrier, seat, time_s).pose,
                       SeatedOn(*carrier, seat, time_s + step_s), step_s),
        time_s + step_s, 0);
  }
}

void Pins::TakeImpulses() {
  for (size_t pin = 0; pin < pins_.size(); ++pin) {
    const deform::PinImpulse impulse = std::exchange(body_.impulses[pin], {});
    for (deform::PinImpulse* sum : {&pins_[pin].in_tick, &pins_[pin].in_frame}) {
      sum->linear_ns += impulse.linear_ns;
      sum->angular_nms += impulse.angular_nms;
    }
  }
}

void Pins::LoadBodies(const Tick& tick, double stepped_s) {
  for (Pin& pin : pins_) {
    const deform::PinImpulse impulse = std::exchange(pin.in_tick, {});
    const RigidBody* const carrier = pin.CarrierIn(tick.scene);
    if (carrier == nullptr) continue;
    tick.loads.Add(Medium::kDeformables, carrier->id,
                   {impulse.linear_ns / stepped_s, impulse.angular_nms / stepped_s},
                   SeatedOn(*carrier, pin.motion(), tick.time_s).pose.position_m);
  }
}

void Pins::CloseFrame(double frame_s) {
  loads_.clear();
  for (size_t pin = 0; pin < pins_.size(); ++pin) {
    const deform::PinImpulse impulse = std::exchange(pins_[pin].in_frame, {});
    if (names_[pin].empty()) continue;
    v1::PinLoad& load = loads_.emplace_back();
    load.set_name(names_[pin]);
    AddRounded(impulse.linear_ns / frame_s, *load.mutable_force_n());
    AddRounded(impulse.angular_nms / frame_s, *load.mutable_torque_nm());
  }
}

void Pins::ForgetImpulses() {
  for (Pin& pin : pins_) pin.in_tick = pin.in_frame = {};
}

void Pins::Save(Saved& saved) const {
  for (size_t pin = 0; pin < pins_.size(); ++pin) {
    store::v1::DeformablesState::Pin& one = *saved.Add() = pins_[pin].given;
    if (!pins_[pin].rides()) continue;
    *one.mutable_followed() = MessageOf(body_.model.pins[pin]);
    one.set_followed_s(body_.model.pins[pin].since_s);
  }
}

bool Pins::Restore(const Saved& saved) {
  if (saved.size() != std::ssize(pins_)) return false;
  for (int index = 0; index < saved.size(); ++index) {
    Pin& pin = pins_[index];
    pin.given = saved[index];
    Motion& motion = body_.model.pins[index];
    motion =
        pin.rides() ? Motion::From(pin.given.followed(), pin.given.followed_s()) : pin.motion();
    pin.given.clear_followed();
    pin.given.clear_followed_s();
    if (!motion.IsSane() || !pin.motion().IsSane()) return false;
  }
  return true;
}

}  // namespace leeward
