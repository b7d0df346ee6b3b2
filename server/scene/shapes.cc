#include "server/scene/shapes.h"

#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr double kThinnestShapeM = 0.001;

// Every number in a shape is a size, so a new shape needs nothing here.
absl::Status CheckSizes(const google::protobuf::Message& message, const std::string& path,
                        double most_m) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
    const google::protobuf::FieldDescriptor* field = message.GetDescriptor()->field(index);
    if (field->containing_oneof() != nullptr && !reflection.HasField(message, field)) continue;
    const std::string name = path + "." + field->name();
    LW_RETURN_IF_ERROR(field->message_type() != nullptr
                           ? CheckSizes(reflection.GetMessage(message, field), name, most_m)
                           : CheckRange(name, reflection.GetDouble(message, field), kThinnestShapeM,
                                        field->name() == "radius_m" ? most_m / 2 : most_m));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shape> ReadShape(const v1::Shape& given, double most_m) {
  LW_RETURN_IF_ERROR(CheckSizes(given, "shape", most_m));
  if (const std::optional<Shape> shape = Shape::From(given)) return *shape;
  return Invalid("shape is unset; give a sphere, a box, a capsule or a cone");
}

absl::Status CheckOrientation(const v1::Quaternion& given) {
  const double length = std::hypot(given.w(), std::hypot(given.x(), given.y(), given.z()));
  if (length >= 1e-6 && length <= 1e6) return absl::OkStatus();
  return Invalid(
      "orientation is (%g, %g, %g, %g), which is no rotation; give a quaternion that is not zero, "
      "such as w = 1",
      given.w(), given.x(), given.y(), given.z());
}

}  // namespace leeward
