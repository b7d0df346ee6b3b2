#include "server/scene/rigid_body.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "server/scene/checks.h"
#include "server/scene/shapes.h"
#include "server/stream/vectors.h"

namespace leeward {
namespace {

constexpr double kLargestPartM = 1000, kFastestBodyMps = 1000, kFastestBodyRadps = 100;

absl::Status CheckFoil(const v1::Foil& foil) {
  LW_RETURN_IF_ERROR(CheckRange("area_m2", foil.area_m2(), 1e-4, 1e4));
  double unused = 0;
  LW_RETURN_IF_ERROR(ReadOptional("span_m", foil.has_span_m(), foil.span_m(),
                                  std::sqrt(foil.area_m2()) / 10, kLargestPartM, unused));
  LW_RETURN_IF_ERROR(
      ReadOptional("stall_deg", foil.has_stall_deg(), foil.stall_deg(), 5, 45, unused));
  LW_RETURN_IF_ERROR(CheckRange("curve's count", foil.curve_size(), 0, kMostCurvePoints));
  double last_deg = -1e-3;
  for (const v1::Foil::Point& point : foil.curve()) {
    LW_ASSIGN_OR_RETURN(last_deg,
                        InRange("curve's next angle_deg", point.angle_deg(), last_deg + 1e-3, 180));
    LW_RETURN_IF_ERROR(CheckRange("curve's lift", point.lift(), -10, 10));
    LW_RETURN_IF_ERROR(CheckRange("curve's drag", point.drag(), 0, 10));
  }
  return absl::OkStatus();
}

absl::Status CheckBoxes(const google::protobuf::RepeatedField<float>& boxes_m) {
  if (boxes_m.empty() || boxes_m.size() % 6 != 0 || boxes_m.size() > 6 * kMostBoxesInMesh)
    return Invalid("mesh has no file; name one");
  for (int index = 0; index < boxes_m.size(); ++index) {
    LW_RETURN_IF_ERROR(CheckRange("mesh's extent, with its scale,", boxes_m[index],
                                  index % 6 < 3 ? -kLargestPartM : 1e-5, kLargestPartM));
  }
  return absl::OkStatus();
}

absl::Status CheckPart(const v1::Part& part) {
  LW_RETURN_IF_ERROR(
      CheckRange("position_m's length", Length(VectorOf(part.position_m())), 0, kLargestPartM));
  if (part.has_orientation()) LW_RETURN_IF_ERROR(CheckOrientation(part.orientation()));
  if (part.has_drag() && (part.has_foil() || part.has_rotor()))
    return Invalid("drag is for a shape or a mesh; leave it out");
  for (int axis = 0; axis < 3; ++axis)
    LW_RETURN_IF_ERROR(CheckRange("drag", VectorOf(part.drag())[axis], 0, 10));
  if (part.has_mesh()) return CheckBoxes(part.boxes_m());
  if (!part.boxes_m().empty()) return Invalid("boxes_m is for a mesh; leave it out");
  if (part.has_shape()) return ReadShape(part.shape(), kLargestPartM).status();
  if (part.has_foil()) return Within("foil.", CheckFoil(part.foil()));
  if (!part.has_rotor()) return Invalid("form is unset; give a shape, a mesh, a foil or a rotor");
  LW_RETURN_IF_ERROR(CheckRange("rotor.radius_m", part.rotor().radius_m(), 0.01, 200));
  return CheckRange("rotor.thrust_n", part.rotor().thrust_n(), -1e8, 1e8);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const BodyBuild>> BodyBuild::Read(const v1::Body& given) {
  if (given.parts().empty())
    return Invalid("parts is empty; give a new body at least one shape, mesh, foil or rotor");
  if (given.parts_size() > kMostParts)
    return Invalid("parts has %d, over the limit of %d; join some, or use a mesh",
                   given.parts_size(), kMostParts);
  LW_RETURN_IF_ERROR(CheckRange("mass_kg", given.mass_kg(), 0, 1e12));
  for (const std::string& layer : given.ignores()) {
    if (std::ranges::count(kFeelingLayers, layer) == 0 ||
        std::ranges::count(given.ignores(), layer) > 1)
      return Invalid("ignores has \"%.64s\"; give each at most once, of: %s", layer,
                     absl::StrJoin(std::vector<std::string>(std::begin(kFeelingLayers),
                                                            std::end(kFeelingLayers)),
                                   ", "));
  }
  auto build = std::make_shared<BodyBuild>();
  for (const v1::Part& part : given.parts()) {
    if (const absl::Status status = CheckPart(part); !status.ok())
      return Within(absl::StrFormat("parts[%d].", build->message.parts_size()), status);
    v1::Part& kept = *build->message.add_parts() = part;
    // Clients must not learn the server's paths.
    if (part.has_mesh()) kept.mutable_mesh()->Clear();
    build->has_mesh |= part.has_mesh();
  }
  build->message.set_mass_kg(given.mass_kg());
  *build->message.mutable_ignores() = given.ignores();
  build->model = BodyModel::From(build->message);
  return build;
}

absl::StatusOr<BodyState> ReadBodyState(const v1::Body& given, const Vec3d& position_m) {
  BodyState state{{position_m}, VectorOf(given.velocity_mps()), VectorOf(given.spin_radps())};
  if (given.has_orientation()) {
    LW_RETURN_IF_ERROR(CheckOrientation(given.orientation()));
    state.pose.turn = UnitQuaternionOf(given.orientation());
  }
  LW_RETURN_IF_ERROR(
      CheckRange("the length of velocity_mps", Length(state.velocity_mps), 0, kFastestBodyMps));
  LW_RETURN_IF_ERROR(
      CheckRange("the length of spin_radps", Length(state.spin_radps), 0, kFastestBodyRadps));
  return state;
}

void Assign(const BodyState& state, v1::Body& message) {
  Assign(state.pose.position_m, *message.mutable_position_m());
  Assign(state.velocity_mps, *message.mutable_velocity_mps());
  Assign(state.spin_radps, *message.mutable_spin_radps());
  v1::Quaternion& turn = *message.mutable_orientation();
  turn.set_w(state.pose.turn.w);
  turn.set_x(state.pose.turn.v.x);
  turn.set_y(state.pose.turn.v.y);
  turn.set_z(state.pose.turn.v.z);
}

// FNV-1a.
uint64_t IdOf(const std::string& owner, const std::string& name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : absl::StrCat(owner, "\xff", name))
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace leeward
