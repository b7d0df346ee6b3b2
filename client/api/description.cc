// A body's, a deformable's or a volume's description, from JSON. It uses descriptors of its own,
// since the library's generated messages have no reflection: see private_messages.cc.
#include <absl/strings/ascii.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver.h>
#include <google/protobuf/util/type_resolver_util.h>

#include "client/api/requests.h"
#include "kernels/status.h"

namespace leeward {
namespace {

namespace pb = google::protobuf;

constexpr char kDescriptors[] =
#include "leeward/v1/descriptors.inc"
    ;

const pb::DescriptorPool& Pool() {
  static const pb::DescriptorPool* const pool = [] {
    pb::FileDescriptorSet files;
    files.ParseFromArray(kDescriptors, sizeof kDescriptors - 1);
    auto* built = new pb::DescriptorPool;
    for (const pb::FileDescriptorProto& file : files.file()) built->BuildFile(file);
    return built;
  }();
  return *pool;
}

// World files may write a vector or a quaternion as a list, and an enum's value without its prefix.
// This spells those out as protobuf's JSON has them, and leaves all else to its parser.
void SpellOut(const pb::Descriptor& type, pb::Value& value);

void SpellOutOne(const pb::FieldDescriptor& field, pb::Value& value) {
  if (field.message_type() != nullptr) return SpellOut(*field.message_type(), value);
  if (field.enum_type() == nullptr || value.kind_case() != pb::Value::kStringValue) return;
  const std::string unspecified(field.enum_type()->value(0)->name());
  const std::string whole = unspecified.substr(0, unspecified.rfind('_') + 1) +
                            absl::AsciiStrToUpper(value.string_value());
  if (field.enum_type()->FindValueByName(whole) != nullptr) value.set_string_value(whole);
}

void SpellOut(const pb::Descriptor& type, pb::Value& value) {
  if ((type.name() == "Vec3" || type.name() == "Quaternion") &&
      value.list_value().values_size() == type.field_count()) {
    const pb::ListValue list = value.list_value();
    for (int axis = 0; axis < type.field_count(); ++axis)
      (*value.mutable_struct_value()->mutable_fields())[std::string(type.field(axis)->name())] =
          list.values(axis);
  }
  if (!value.has_struct_value()) return;
  for (auto& [key, inner] : *value.mutable_struct_value()->mutable_fields()) {
    const pb::FieldDescriptor* field = type.FindFieldByName(key);
    if (field == nullptr) field = type.FindFieldByCamelcaseName(key);
    if (field == nullptr) continue;
    if (!field->is_repeated()) SpellOutOne(*field, inner);
    if (!field->is_repeated() || !inner.has_list_value()) continue;
    for (pb::Value& each : *inner.mutable_list_value()->mutable_values()) SpellOutOne(*field, each);
  }
}

absl::Status Parse(const std::string& json, const std::string& name, pb::MessageLite& into) {
  const std::string type = "leeward.v1." + name;
  pb::Value tree;
  std::string spelt, bytes;
  const std::unique_ptr<pb::util::TypeResolver> types(
      pb::util::NewTypeResolverForDescriptorPool("types", &Pool()));
  auto status = pb::util::JsonStringToMessage(json, &tree);
  if (status.ok()) {
    SpellOut(*Pool().FindMessageTypeByName(type), tree);
    status = pb::util::MessageToJsonString(tree, &spelt);
  }
  if (status.ok())
    status = pb::util::JsonToBinaryString(types.get(), "types/" + type, spelt, &bytes);
  if (status.ok() && into.ParseFromString(bytes)) return absl::OkStatus();
  return Invalid("the description is not a %s's, as JSON: %s", absl::AsciiStrToLower(name),
                 std::string(status.message()));
}

}  // namespace

absl::Status ParseDescription(const std::string& json, v1::Body& into) {
  return Parse(json, "Body", into);
}

absl::Status ParseDescription(const std::string& json, v1::Deformable& into) {
  return Parse(json, "Deformable", into);
}

absl::Status ParseDescription(const std::string& json, v1::Volume& into) {
  return Parse(json, "Volume", into);
}

}  // namespace leeward
