#include "client/api/parts.h"

#include "client/api/requests.h"

namespace leeward {
namespace {

constexpr double kFarthestBodyM = 1e9, kFastestBodyMps = 1000, kFastestSpinRadps = 100;
constexpr double kLongestBodyLifetimeS = 3600;

absl::Status SetFoil(const LwPart& part, const Space& space, v1::Foil& foil) {
  foil.set_area_m2(part.area_m2);
  if (IsSet(part.span)) foil.set_span_m(part.span * space.metres_per_unit());
  if (IsSet(part.stall_deg)) foil.set_stall_deg(part.stall_deg);
  if (part.curve_count > (part.curve != nullptr ? kMostCurvePoints : 0))
    return Invalid("curve_count is %d; give a curve of up to %d points, or 0", part.curve_count,
                   kMostCurvePoints);
  for (const LwFoilPoint& given : std::span(part.curve, part.curve_count)) {
    v1::Foil::Point& point = *foil.add_curve();
    point.set_angle_deg(given.angle_deg);
    point.set_lift(given.lift);
    point.set_drag(given.drag);
  }
  return absl::OkStatus();
}

absl::Status SetPart(const LwPart& given, const Space& space, v1::Part& part) {
  LW_RETURN_IF_ERROR(CheckSize("it", &given));
  LW_ASSIGN_OR_RETURN(const Quaterniond turn, space.TurnToWorld(given.orientation));
  const Vec3d position_m = space.VectorToWorld(Widened(given.position));
  if (position_m != Vec3d{}) SetVector(position_m, part.mutable_position_m());
  if (turn.v != Vec3d{}) SetQuaternion(turn, part.mutable_orientation());
  if (IsSet(given.drag.x) && given.kind < LW_PART_FOIL)
    SetVector(space.EachAxisToWorld(Widened(given.drag)), part.mutable_drag());
  const double radius_m = given.radius * space.metres_per_unit();
  const auto set_long = [&](auto* round) {
    round->set_radius_m(radius_m);
    round->set_length_m(given.length * space.metres_per_unit());
  };
  switch (given.kind) {
    case LW_PART_SPHERE:
      part.mutable_shape()->mutable_sphere()->set_radius_m(radius_m);
      break;
    case LW_PART_BOX:
      SetVector(space.SizeToWorld(given.box_size),
                part.mutable_shape()->mutable_box()->mutable_size_m());
      break;
    case LW_PART_CAPSULE:
      set_long(part.mutable_shape()->mutable_capsule());
      break;
    case LW_PART_CONE:
      set_long(part.mutable_shape()->mutable_cone());
      break;
    case LW_PART_MESH:
      if (*TextOf(given.mesh) == '\0') return Invalid("mesh is unset; give the name of a file");
      part.mutable_mesh()->set_file(given.mesh);
      if (given.mesh_scale != 1) part.mutable_mesh()->add_scale(given.mesh_scale);
      part.set_mesh_tag(
          std::hash<std::string>()(absl::StrFormat("%a %s", given.mesh_scale, given.mesh)));
      break;
    case LW_PART_FOIL:
      return SetFoil(given, space, *part.mutable_foil());
    case LW_PART_ROTOR:
      part.mutable_rotor()->set_radius_m(radius_m);
      part.mutable_rotor()->set_thrust_n(given.thrust_n);
      break;
    default:
      return Invalid("kind is %d; give one of the LW_PART_ values", given.kind);
  }
  return absl::OkStatus();
}

absl::Status SetParts(const LwBody& body, const Space& space, v1::Body& message) {
  if (body.part_count < 1 || body.part_count > kMostParts)
    return Invalid("it has %d parts; give 1 to %d", body.part_count, kMostParts);
  if ((body.ignores & ~kAllLayers) != 0)
    return Invalid("ignores is %d; give LW_IGNORE_ flags", body.ignores);
  for (uint32_t index = 0; index < body.part_count; ++index) {
    if (const absl::Status status = SetPart(body.parts[index], space, *message.add_parts());
        !status.ok())
      return Invalid("parts[%d]: %s", index, status.message());
  }
  message.set_mass_kg(body.mass_kg);
  SetIgnores(body.ignores, message);
  return CheckParts(message);
}

absl::Status CheckLength(const char* field, const Vec3d& vector, double most, const char* unit) {
  if (Length(vector) <= most) return absl::OkStatus();
  return Invalid("%s comes to %g %s; give finite numbers, up to %g", field, Length(vector), unit,
                 most);
}

LwPart Placed(int32_t kind, const Vec3f& centre_m, const Quaternionf& turn, const Space& space) {
  LwPart part = lw_default_part(kind);
  part.position = space.VectorToGame(centre_m);
  part.orientation = space.TurnToGame({turn.w, Cast<double>(turn.v)});
  return part;
}

LwPart DescribeSolid(const SolidPart& solid, const v1::Shape& given, const Space& space) {
  const int32_t kind = given.has_sphere()    ? LW_PART_SPHERE
                       : given.has_capsule() ? LW_PART_CAPSULE
                       : given.has_cone()    ? LW_PART_CONE
                                             : LW_PART_BOX;
  LwPart part = Placed(kind, solid.centre_m, solid.rotation, space);
  const Vec3f size = solid.shape.half_size * static_cast<float>(2 / space.metres_per_unit());
  part.drag = space.EachAxisToGame(solid.drag);
  part.radius = solid.shape.radius / space.metres_per_unit();
  if (kind == LW_PART_BOX) {
    part.box_size = space.EachAxisToGame(size);
  } else {
    part.length = size.z;
  }
  return part;
}

}  // namespace

absl::StatusOr<BodyUpdate> ToUpdate(const LwBody& body, const Space& space) {
  BodyUpdate update{.name = TextOf(body.name), .teleport = body.teleport};
  BodyState& state = update.state;
  LW_ASSIGN_OR_RETURN(state.pose.turn, space.TurnToWorld(body.orientation));
  state.pose.position_m = space.PointToWorld(body.position, false);
  state.velocity_mps = space.VectorToWorld(Widened(body.velocity));
  state.spin_radps = space.AxisToWorld(Widened(body.spin));
  LW_RETURN_IF_ERROR(CheckLength("position", state.pose.position_m, kFarthestBodyM, "m"));
  LW_RETURN_IF_ERROR(CheckLength("velocity", state.velocity_mps, kFastestBodyMps, "m/s"));
  LW_RETURN_IF_ERROR(CheckLength("spin", state.spin_radps, kFastestSpinRadps, "radians a second"));
  if (IsSet(body.lifetime_s)) {
    if (!(body.lifetime_s > 0 && body.lifetime_s <= kLongestBodyLifetimeS))
      return Invalid("lifetime_s is %g; give over 0 and up to %g, or LW_UNSET", body.lifetime_s,
                     kLongestBodyLifetimeS);
    update.lifetime_s = body.lifetime_s;
  }
  if (body.parts == nullptr) return update;
  auto parts = std::make_unique<v1::Body>();
  LW_RETURN_IF_ERROR(SetParts(body, space, *parts));
  update.parts = std::move(parts);
  return update;
}

size_t DescribeParts(const BodyForm& form, const Space& space, std::span<LwPart> parts) {
  size_t count = 0;
  const auto add = [&](const LwPart& part) {
    if (count < parts.size()) parts[count] = part;
    ++count;
  };
  auto solid = form.model.solids.begin();
  auto foil = form.model.foils.begin();
  auto rotor = form.model.rotors.begin();
  for (int index = 0; index < form.message.parts_size(); ++index) {
    const v1::Part& given = form.message.parts(index);
    if (given.has_foil()) {
      LwPart part = Placed(LW_PART_FOIL, foil->centre_m, foil->rotation, space);
      part.area_m2 = foil->area_m2;
      if (foil->span_m > 0) part.span = foil->span_m / space.metres_per_unit();
      if (given.foil().has_stall_deg()) part.stall_deg = given.foil().stall_deg();
      add(part);
      ++foil;
    } else if (given.has_rotor()) {
      LwPart part = Placed(LW_PART_ROTOR, rotor->centre_m, rotor->rotation, space);
      part.radius = rotor->radius_m / space.metres_per_unit();
      part.thrust_n = rotor->thrust_n;
      add(part);
      ++rotor;
    }
    for (; solid != form.model.solids.end() && solid->part == index; ++solid)
      add(DescribeSolid(*solid, given.shape(), space));
  }
  return count;
}

}  // namespace leeward
