// One deformable in a world: its body, and what commands and clients know it by.
#pragma once

#include <absl/functional/function_ref.h>

#include "kernels/deform/codec.h"
#include "kernels/deform/solver.h"
#include "leeward/store/v1/deformables.pb.h"
#include "server/layers/common/home.h"
#include "server/layers/deformables/pins.h"
#include "server/layers/deformables/settings.h"

namespace leeward {

// Times are seconds since tick 0.
class Deformable {
 public:
  using Saved = store::v1::DeformablesState::Body;

  Deformable(const v1::Deformable& description, MadeBody made, bool from_file);

  deform::Body& body() { return body_; }
  const deform::Body& body() const { return body_; }
  Pins& pins() { return pins_; }
  const std::string& name() const { return saved_.description().name(); }
  uint32_t id() const { return saved_.id(); }
  void set_id(uint32_t id) { saved_.set_id(id); }
  double reach_m() const { return reach_m_; }
  // With room for its tears, its tables, its snapshot and its tiles.
  int64_t bytes() const;
  // Edges' projections a second, or what takes as long.
  double work() const;

  // A named pin's index.
  absl::StatusOr<int> FindPin(const std::string& name) const;
  // Of a new one: seats the pins that name a body, where `find` says that is.
  absl::Status Mount(const std::string& owner, double time_s,
                     absl::FunctionRef<absl::StatusOr<BodyState>(const std::string&)> find);
  void MovePin(int pin, const Move& move, double time_s);
  // At a tick's start.
  void JumpWithBodies(const Tick& tick, double time_s);
  // Checks it. A hand with no force lets go.
  absl::StatusOr<store::v1::DeformablesState::Hand> ReadGrab(const v1::Grab& given,
                                                             const std::string& owner,
                                                             double time_s) const;
  void Grab(const store::v1::DeformablesState::Hand& hand);
  int hands() const { return saved_.hands_size(); }
  bool IsHeldBy(const std::string& owner) const;
  // Before each step.
  void FollowHands(double time_s, double step_s);

  // Call them before and after a tick's steps, for liquid to know how cloth moves.
  void BeginMove();
  WetCloth AsCloth() const;

  v1::DeformableInfo Info() const;
  const std::vector<v1::PinLoad>& loads() const { return pins_.loads(); }
  std::shared_ptr<const deform::Topology> Topology();
  std::vector<Vec3d> ShownPlaces() const;
  v1::DeformableReport Report(bool with_vertices) const;

  Saved Save(std::span<const LiquidLoad> liquid_loads, std::span<float> floats) const;
  // It must be as it was first made. False if the state makes no sense.
  bool Restore(const Saved& saved, std::span<const float> floats);
  bool HasShapeOf(const Saved& saved) const { return saved.shape_hash() == saved_.shape_hash(); }
  // Goes on from where it last was finite, at rest and with nothing pulling it.
  void Calm();

  // The ground under its position has risen by that much. One that stands on the ground goes along,
  // and so does one that would be buried. Returns how far it has risen.
  double FollowGround(const Terrain& terrain, double rise_m);
  Vec2d place_m() const {
    return {saved_.description().position_m().x(), saved_.description().position_m().y()};
  }

  MemoryLease memory;
  // A large one steps alone, so that no other's coming or going builds its tables again.
  struct Alone {
    LayerHome home;
    deform::Solver solver{*home.device};
  };
  std::unique_ptr<Alone> alone;

 private:
  deform::Body body_;
  Pins pins_;
  const std::vector<std::string> pin_bodies_;  // That its description names.
  const double reach_m_;
  Saved saved_;  // All but what the body and the pins have.
  std::vector<Vec3d> began_m_;
  std::shared_ptr<const deform::Topology> topology_;
  uint32_t topology_tears_ = 0;
};

using Deformables = std::vector<std::unique_ptr<Deformable>>;

}  // namespace leeward
