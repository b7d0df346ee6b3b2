// What a rigid body is made of, in its own axes.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "kernels/bodies/foil.h"
#include "kernels/geometry/motion.h"
#include "kernels/geometry/shape.h"

namespace leeward {

inline constexpr int kMostParts = 32, kMostBoxesInMesh = 24, kMostCurvePoints = 32;

// The layers that can feel a body, as bits in the order of their names.
using LayerSet = uint32_t;
inline constexpr LayerSet kWindBit = 1, kRiverBit = 2, kRipplesBit = 4, kVolumesBit = 8,
                          kDeformablesBit = 16, kAllLayers = 31;
inline constexpr std::string_view kFeelingLayers[] = {"wind", "river", "ripples", "volumes",
                                                      "deformables"};

// A shape, or one of the boxes that stand for a mesh.
struct SolidPart {
  Shape shape;
  Vec3f centre_m;
  Quaternionf rotation = Quaternionf::Identity();
  Vec3f drag{1, 1, 1};  // Coefficients, along the body's axes.
  int part = 0;         // Its place among the message's parts. A mesh's boxes share one.

  friend bool operator==(const SolidPart& a, const SolidPart& b) {
    return a.shape == b.shape && a.centre_m == b.centre_m && a.rotation.w == b.rotation.w &&
           a.rotation.v == b.rotation.v && a.drag == b.drag && a.part == b.part;
  }
};

struct Rotor {
  Vec3f centre_m;
  Quaternionf rotation = Quaternionf::Identity();
  float radius_m = 1, thrust_n = 0;

  // The air that feels its force: a square of its disc's area.
  Shape shape() const { return Shape::Box(Vec3f{1.772f, 1.772f, 0.5f} * radius_m); }
  Vec3f force_n() const { return Rotate(rotation, Vec3f{0, 0, thrust_n}); }
};

// From a v1::Quaternion that is set and not zero.
template <class Message>
Quaterniond UnitQuaternionOf(const Message& given) {
  const Quaterniond turn{given.w(), {given.x(), given.y(), given.z()}};
  return turn * (1 / std::sqrt(Dot(turn, turn)));
}

inline Quaternionf Narrowed(const Quaterniond& turn) {
  return {static_cast<float>(turn.w), Cast<float>(turn.v)};
}

struct BodyModel {
  std::vector<SolidPart> solids;
  std::vector<Foil> foils;
  std::vector<Rotor> rotors;
  float mass_kg = 0;  // 0 if it is not known.
  LayerSet felt_by = kAllLayers;
  // From its origin, to the farthest point of its solids and of all its parts.
  float solid_reach_m = 0, reach_m = 0;

  // From a v1::Body that has been checked. A mesh counts as its `boxes_m`.
  template <class Message>
  static BodyModel From(const Message& given) {
    BodyModel model{.mass_kg = static_cast<float>(given.mass_kg())};
    for (int index = 0; index < given.parts_size(); ++index) model.Add(given.parts(index), index);
    for (size_t layer = 0; layer < std::size(kFeelingLayers); ++layer) {
      if (std::ranges::count(given.ignores(), kFeelingLayers[layer]) > 0)
        model.felt_by &= ~(1U << layer);
    }
    return model;
  }

  void Add(const SolidPart& solid) {
    solids.push_back(solid);
    solid_reach_m = std::max(solid_reach_m, Length(solid.centre_m) + solid.shape.Reach());
    reach_m = std::max(reach_m, solid_reach_m);
  }
  void Add(const Foil& foil) {
    foils.push_back(foil);
    const float half_m = std::hypot(foil.height_m(), foil.area_m2 / foil.height_m()) / 2;
    reach_m = std::max(reach_m, Length(foil.centre_m) + half_m);
  }
  void Add(const Rotor& rotor) {
    rotors.push_back(rotor);
    reach_m = std::max(reach_m, Length(rotor.centre_m) + rotor.radius_m);
  }

  // A v1::Part.
  template <class Message>
  void Add(const Message& part, int index) {
    const auto f = [](double value) { return static_cast<float>(value); };
    const auto vector = [&](const auto& v) { return Vec3f{f(v.x()), f(v.y()), f(v.z())}; };
    const Vec3f at_m = vector(part.position_m());
    const Quaternionf turn = part.has_orientation() ? Narrowed(UnitQuaternionOf(part.orientation()))
                                                    : Quaternionf::Identity();
    if (part.has_rotor())
      return Add(Rotor{at_m, turn, f(part.rotor().radius_m()), f(part.rotor().thrust_n())});
    if (part.has_foil()) {
      const auto& given = part.foil();
      Foil foil{at_m, turn, f(given.area_m2()), f(given.span_m())};
      if (given.has_stall_deg()) foil.stall_rad = f(given.stall_deg() * kRadiansADegree);
      for (const auto& point : given.curve())
        foil.curve.push_back(
            {f(point.angle_deg() * kRadiansADegree), f(point.lift()), f(point.drag())});
      return Add(foil);
    }
    const std::optional<Shape> shape = Shape::From(part.shape());
    const float usual = shape && shape->radius > 0 ? 0.5f : 1.0f;
    const Vec3f drag = part.has_drag() ? vector(part.drag()) : Vec3f{usual, usual, usual};
    if (shape) return Add(SolidPart{*shape, at_m, turn, drag, index});
    const auto& box = part.boxes_m();
    for (int i = 0; i + 6 <= box.size(); i += 6)
      Add(SolidPart{Shape::Box({box[i + 3], box[i + 4], box[i + 5]}),
                    at_m + Rotate(turn, Vec3f{box[i], box[i + 1], box[i + 2]}), turn, drag, index});
  }
};

// Where a body is at one time, and how it moves.
struct BodyState {
  Pose pose;
  Vec3d velocity_mps, spin_radps;

  static BodyState At(const Motion& motion, double time_s) {
    if (!motion.MovesAt(time_s)) return {motion.At(time_s)};
    return {motion.At(time_s), motion.velocity_mps, motion.spin_radps};
  }
  Vec3d VelocityAt(const Vec3d& point_m) const {
    return velocity_mps + Cross(spin_radps, point_m - pose.position_m);
  }
};

}  // namespace leeward
