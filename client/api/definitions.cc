// Volumes and deformables, from the C API's structs.
#include <span>

#include "client/api/requests.h"
#include "client/cache/frame_check.h"

namespace leeward {
namespace {

static_assert(LW_LIQUID_APIC == static_cast<int>(v1::Liquid::TRANSFER_APIC));
static_assert(LW_MATERIAL_MUD == static_cast<int>(v1::Mpm::MATERIAL_MUD));
static_assert(LW_SIDE_END == static_cast<int>(v1::Pin::SIDE_END));

constexpr uint32_t kMostPins = 64;

// Sets an optional field, unless the value is LW_UNSET.
template <class Message>
void SetIf(Message& message, void (Message::*set)(double), double value, double scale = 1) {
  if (IsSet(value)) (message.*set)(value * scale);
}

template <class Kind>
void SetParticles(const LwVolumeDef& def, Kind& kind) {
  SetIf(kind, &Kind::set_density_kgm3, def.density_kgm3);
  if (def.max_particles != 0) kind.set_max_particles(def.max_particles);
}

absl::Status SetSubstance(const LwVolumeDef& def, v1::Volume& volume) {
  if (def.kind == LW_VOLUME_GAS) {
    SetIf(*volume.mutable_gas(), &v1::Gas::set_fade_s, def.fade_s);
    SetIf(*volume.mutable_gas(), &v1::Gas::set_cooling_s, def.cooling_s);
  } else if (def.kind == LW_VOLUME_MATTER) {
    if (def.material < LW_MATERIAL_JELLY || def.material > LW_MATERIAL_MUD)
      return Invalid("material is %d; give jelly, snow, sand or mud", def.material);
    volume.mutable_mpm()->set_material(static_cast<v1::Mpm::Material>(def.material));
    SetIf(*volume.mutable_mpm(), &v1::Mpm::set_youngs_modulus_pa, def.youngs_modulus_pa);
    SetParticles(def, *volume.mutable_mpm());
  } else if (def.kind != LW_VOLUME_LIQUID) {
    return Invalid("kind is %d; give a liquid, a gas or matter", def.kind);
  } else if (def.liquid == LW_LIQUID_SPH) {
    if (def.fed) return Invalid("fed is set, and SPH cannot be fed; give another liquid");
    SetParticles(def, *volume.mutable_sph());
  } else if (def.liquid >= LW_LIQUID_FLIP && def.liquid <= LW_LIQUID_APIC) {
    volume.mutable_liquid()->set_transfer(static_cast<v1::Liquid::Transfer>(def.liquid));
    if (def.fed) volume.mutable_liquid()->set_fed(true);
    SetParticles(def, *volume.mutable_liquid());
  } else {
    return Invalid("liquid is %d; give one of the LW_LIQUID_ values", def.liquid);
  }
  return absl::OkStatus();
}

// The angles about x, then y, then z.
Vec3d EulerDegrees(const Quaterniond& turn) {
  const Vec3d x = Rotate(turn, Vec3d{1, 0, 0}), y = Rotate(turn, Vec3d{0, 1, 0});
  const double level = std::hypot(x.x, x.y), about_y = std::atan2(-x.z, level);
  // With its x upright, the first and the last turn are about one axis.
  if (level < 1e-7) return Vec3d{0, about_y, std::atan2(-y.x, y.y)} / kRadiansADegree;
  return Vec3d{std::atan2(y.z, Cross(x, y).z), about_y, std::atan2(x.y, x.x)} / kRadiansADegree;
}

v1::Pin::Side SideToWorld(int32_t side, const Space& space) {
  if (side >= LW_SIDE_START) return static_cast<v1::Pin::Side>(side);
  Vec3d outward;
  outward[(side - LW_SIDE_LOW_X) / 2] = (side - LW_SIDE_LOW_X) % 2 == 0 ? -1 : 1;
  outward = space.AxesToWorld(outward);
  int axis = 0;
  while (outward[axis] == 0) ++axis;
  return static_cast<v1::Pin::Side>(v1::Pin::SIDE_LEFT + 2 * axis + (outward[axis] > 0 ? 1 : 0));
}

absl::Status AddPins(const LwDeformableDef& def, const Space& space, v1::Deformable& made) {
  if (def.pin_count > (def.pins != nullptr ? kMostPins : 0))
    return Invalid("pin_count is %d; give up to %d pins, or 0", def.pin_count, kMostPins);
  for (const LwPin& given : std::span(def.pins, def.pin_count)) {
    LW_RETURN_IF_ERROR(CheckSize("a pin", &given));
    if (given.side < LW_SIDE_NONE || given.side > LW_SIDE_END)
      return Invalid("a pin's side is %d; give one of the LW_SIDE_ values", given.side);
    v1::Pin& pin = *made.add_pins();
    pin.set_name(TextOf(given.name));
    pin.set_body(TextOf(given.body));
    if (given.side != LW_SIDE_NONE) {
      pin.set_side(SideToWorld(given.side, space));
    } else {
      SetVector(space.VectorToWorld(Widened(given.position)), pin.mutable_position_m());
      pin.set_radius_m(given.radius * space.metres_per_unit());
    }
  }
  return absl::OkStatus();
}

void SetCloth(const LwDeformableDef& def, double metres, v1::Cloth& cloth) {
  v1::Cloth::Grid& grid = *cloth.mutable_grid();
  grid.set_width_m(def.width * metres);
  grid.set_height_m(def.height * metres);
  if (def.columns != 0) grid.set_columns(def.columns);
  if (def.rows != 0) grid.set_rows(def.rows);
  SetIf(cloth, &v1::Cloth::set_density_kgm2, def.density);
  SetIf(cloth, &v1::Cloth::set_stretch_m_per_n, def.stretch_m_per_n);
  SetIf(cloth, &v1::Cloth::set_bend_m_per_n, def.bend_m_per_n);
}

template <class Strand>
void SetStrand(const LwDeformableDef& def, double metres, Strand& strand) {
  if (def.links != 0) strand.set_links(def.links);
  SetIf(strand, &Strand::set_length_m, def.length, metres);
  SetIf(strand, &Strand::set_radius_m, def.radius, metres);
  SetIf(strand, &Strand::set_density_kgm, def.density);
  SetIf(strand, &Strand::set_bend_m_per_n, def.bend_m_per_n);
}

void SetSoft(const LwDeformableDef& def, const Space& space, v1::SoftBody& soft) {
  if (IsSet(def.radius)) {
    soft.mutable_sphere()->set_radius_m(def.radius * space.metres_per_unit());
  } else {
    SetVector(space.SizeToWorld(def.box_size), soft.mutable_box()->mutable_size_m());
  }
  SetIf(soft, &v1::SoftBody::set_cell_m, def.cell_size, space.metres_per_unit());
  SetIf(soft, &v1::SoftBody::set_density_kgm3, def.density);
  SetIf(soft, &v1::SoftBody::set_youngs_modulus_pa, def.youngs_modulus_pa);
}

absl::Status SetForm(const LwDeformableDef& def, const Space& space, v1::Deformable& made) {
  const double metres = space.metres_per_unit();
  if (def.kind == LW_DEFORMABLE_CLOTH) {
    SetCloth(def, metres, *made.mutable_cloth());
  } else if (def.kind == LW_DEFORMABLE_ROPE) {
    v1::Rope& rope = *made.mutable_rope();
    SetStrand(def, metres, rope);
    SetVector(space.VectorToWorld(Widened(def.end)), rope.mutable_end_m());
    SetIf(rope, &v1::Rope::set_stretch_m_per_n, def.stretch_m_per_n);
    SetIf(rope, &v1::Rope::set_end_kg, def.end_kg);
  } else if (def.kind == LW_DEFORMABLE_HAIR) {
    SetStrand(def, metres, *made.mutable_hair());
    if (def.strands != 0) made.mutable_hair()->set_strands(def.strands);
    SetIf(*made.mutable_hair(), &v1::Hair::set_scalp_radius_m, def.scalp_radius, metres);
  } else if (def.kind == LW_DEFORMABLE_SOFT) {
    SetSoft(def, space, *made.mutable_soft());
  } else {
    return Invalid("kind is %d; give one of the LW_DEFORMABLE_ values", def.kind);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Command> ToCommand(const LwVolumeDef& def, const Space& space) {
  v1::Command command;
  v1::Volume& volume = *command.mutable_create_volume();
  if (def.description != nullptr) LW_RETURN_IF_ERROR(ParseDescription(def.description, volume));
  LW_RETURN_IF_ERROR(SetSubstance(def, volume));
  volume.set_name(TextOf(def.name));
  SetVector(space.PointToWorld(def.position, def.above_ground), volume.mutable_position_m());
  volume.set_above_ground(def.above_ground);
  if (!volume.has_sph() || Widened(def.box_size) != Vec3d{}) {
    SetVector(space.SizeToWorld(def.box_size), volume.mutable_size_m());
    volume.set_walls(static_cast<v1::Volume::Walls>(def.walls));
  }
  SetIf(volume, &v1::Volume::set_cell_m, def.cell_size, space.metres_per_unit());
  SetIf(volume, &v1::Volume::set_reach_m, def.reach, space.metres_per_unit());
  SetIf(volume, &v1::Volume::set_viscosity_m2ps, def.viscosity_m2ps);
  return command;
}

absl::StatusOr<v1::Command> ToCommand(const LwDeformableDef& def, const Space& space) {
  v1::Command command;
  v1::Deformable& made = *command.mutable_create_deformable();
  if (def.description != nullptr) LW_RETURN_IF_ERROR(ParseDescription(def.description, made));
  LW_RETURN_IF_ERROR(SetForm(def, space, made));
  LW_RETURN_IF_ERROR(AddPins(def, space, made));
  LW_ASSIGN_OR_RETURN(const Quaterniond turn, space.TurnToWorld(def.orientation));
  made.set_name(TextOf(def.name));
  SetVector(space.PointToWorld(def.position, def.above_ground), made.mutable_position_m());
  made.set_above_ground(def.above_ground);
  SetVector(EulerDegrees(turn), made.mutable_rotation_deg());
  SetVector(space.VectorToWorld(Widened(def.velocity)), made.mutable_velocity_mps());
  if (def.self_collision) made.set_self_collision(true);
  SetIf(made, &v1::Deformable::set_tear_n, def.tear_n);
  SetIf(made, &v1::Deformable::set_friction, def.friction);
  SetIf(made, &v1::Deformable::set_drag, def.drag);
  return command;
}

}  // namespace leeward
