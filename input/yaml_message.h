// YAML into any protobuf message, by reflection: a new field needs no code here.
#pragma once

#include <string>

#include <absl/status/status.h>
#include <google/protobuf/message.h>

namespace leeward {

// Keys are field names or their JSON forms, in any case. Enums drop their prefix, a Vec3 may be a
// list, and one item may stand for a list of one. Messages start with the line, where there is one.
absl::Status ParseYaml(const std::string& text, google::protobuf::Message& message);

}  // namespace leeward
