#include "client/bodies/body_form.h"

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kLeastM = 1e-4, kMostM = 1e5;

absl::Status Within(const char* field, double value, double low, double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return Invalid("%s is %g; give %g to %g", field, value, low, high);
}

absl::Status EachWithin(const char* field, const Vec3d& vector, double low, double high) {
  for (int axis = 0; axis < 3; ++axis) LW_RETURN_IF_ERROR(Within(field, vector[axis], low, high));
  return absl::OkStatus();
}

absl::Status CheckShape(const v1::Shape& shape) {
  if (shape.has_box())
    return EachWithin("a side of box_size, in metres,", ToVector(shape.box().size_m()), kLeastM,
                      kMostM);
  const double radius_m =
      shape.sphere().radius_m() + shape.capsule().radius_m() + shape.cone().radius_m();
  LW_RETURN_IF_ERROR(Within("radius, in metres,", radius_m, kLeastM, kMostM));
  return Within("length, in metres,", shape.capsule().length_m() + shape.cone().length_m(),
                shape.has_cone() ? kLeastM : 0, kMostM);
}

absl::Status CheckFoil(const v1::Foil& foil) {
  LW_RETURN_IF_ERROR(Within("area_m2", foil.area_m2(), kLeastM * kLeastM, kMostM * kMostM));
  if (foil.has_span_m())
    LW_RETURN_IF_ERROR(Within("span, in metres,", foil.span_m(), kLeastM, kMostM));
  if (foil.has_stall_deg()) LW_RETURN_IF_ERROR(Within("stall_deg", foil.stall_deg(), 5, 45));
  LW_RETURN_IF_ERROR(Within("curve_count", foil.curve_size(), 0, kMostCurvePoints));
  double least_deg = 0;
  for (const v1::Foil::Point& point : foil.curve()) {
    LW_RETURN_IF_ERROR(
        Within("an angle_deg of the curve, which must rise,", point.angle_deg(), least_deg, 180));
    LW_RETURN_IF_ERROR(Within("a lift of the curve", point.lift(), -100, 100));
    LW_RETURN_IF_ERROR(Within("a drag of the curve", point.drag(), 0, 100));
    least_deg = point.angle_deg() + 1e-4;
  }
  return absl::OkStatus();
}

absl::Status CheckMesh(const v1::Part& part) {
  for (const double scale : part.mesh().scale())
    LW_RETURN_IF_ERROR(Within("mesh_scale", scale, 1e-9, 1e9));
  LW_RETURN_IF_ERROR(Within("a count of boxes", part.boxes_m_size() / 6.0, 0, kMostBoxesInMesh));
  for (int i = 0; i < part.boxes_m_size(); ++i)
    LW_RETURN_IF_ERROR(Within("a box", part.boxes_m(i), i % 6 < 3 ? -kMostM : 1e-7, kMostM));
  return absl::OkStatus();
}

absl::Status CheckPart(const v1::Part& part) {
  LW_RETURN_IF_ERROR(
      EachWithin("position, in metres,", ToVector(part.position_m()), -kMostM, kMostM));
  const v1::Quaternion& turn = part.orientation();
  if (part.has_orientation()) {
    const double length = std::hypot(turn.w(), Length(Vec3d{turn.x(), turn.y(), turn.z()}));
    LW_RETURN_IF_ERROR(Within("the length of orientation", length, 1e-30, 1e30));
  }
  LW_RETURN_IF_ERROR(EachWithin("drag", ToVector(part.drag()), 0, 10));
  if (part.has_foil()) return CheckFoil(part.foil());
  if (part.has_shape()) return CheckShape(part.shape());
  if (!part.has_rotor()) return CheckMesh(part);
  LW_RETURN_IF_ERROR(Within("radius, in metres,", part.rotor().radius_m(), kLeastM, kMostM));
  return Within("thrust_n", part.rotor().thrust_n(), -1e12, 1e12);
}

}  // namespace

absl::Status CheckParts(const v1::Body& body) {
  LW_RETURN_IF_ERROR(Within("mass_kg", body.mass_kg(), 0, 1e15));
  for (int index = 0; index < body.parts_size(); ++index) {
    if (const absl::Status status = CheckPart(body.parts(index)); !status.ok())
      return Invalid("parts[%d]: %s", index, status.message());
  }
  return absl::OkStatus();
}

std::shared_ptr<const BodyForm> BodyForm::Make(v1::Body message, const BodyForm* earlier) {
  auto form = std::make_shared<BodyForm>();
  form->model = BodyModel::From(message);
  form->probes = earlier != nullptr && earlier->model.solids == form->model.solids
                     ? earlier->probes
                     : std::make_shared<const std::vector<Probe>>(MakeProbes(form->model.solids));
  form->lacks_boxes = std::ranges::any_of(message.parts(), [](const v1::Part& part) {
    return part.has_mesh() && part.boxes_m().empty();
  });
  form->message = std::move(message);
  return form;
}

}  // namespace leeward
