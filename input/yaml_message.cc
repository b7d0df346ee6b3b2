#include "input/yaml_message.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "input/reading.h"
#include "kernels/status.h"

namespace leeward {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumValueDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// An alias repeats a node for free, so the work is limited rather than the file's size alone.
constexpr int64_t kMaxExpandedBytes = 16 << 20;
constexpr int64_t kBytesPerNode = 32;
constexpr int kMaxMergeDepth = 16;

template <class... Args>
absl::Status InvalidAt(const YAML::Node& node, const absl::FormatSpec<Args...>& format,
                       const Args&... args) {
  return Invalid("line %d: %s", node.Mark().line + 1, absl::StrFormat(format, args...));
}

std::string Describe(const YAML::Node& node) {
  if (node.IsScalar()) return Quoted(node.Scalar());
  return node.IsSequence() ? "a list" : node.IsMap() ? "a map" : "empty";
}

// Levenshtein's distance.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::vector<std::string> Keys(const Descriptor& type) {
  std::vector<std::string> keys(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) keys[i] = type.field(i)->name();
  return keys;
}

absl::StatusOr<const FieldDescriptor*> FindField(const Descriptor& type, const YAML::Node& key,
                                                 const std::string& path) {
  const std::string name = absl::AsciiStrToLower(key.Scalar().substr(0, 100));
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (name == field->name() || absl::EqualsIgnoreCase(name, field->json_name())) return field;
  }
  const std::vector<std::string> keys = Keys(type);
  // The commonest slips are a missing unit and a wrong one, however many letters that makes.
  const auto nearest = std::ranges::min_element(keys, {}, [&](const std::string& known) {
    const bool same_stem = known.substr(0, known.rfind('_')) == name.substr(0, name.rfind('_'));
    return std::min(2 * EditDistance(name, known), same_stem ? size_t{3} : SIZE_MAX);
  });
  return InvalidAt(key, "unknown key %s%s; the nearest known key is '%s'", Describe(key),
                   path.empty() ? "" : " in " + path, nearest == keys.end() ? "" : *nearest);
}

absl::StatusOr<double> ReadReal(const YAML::Node& node, const std::string& path, double largest) {
  const std::optional<double> value = ParseNumber(node.Scalar());
  if (value && std::abs(*value) <= largest) return *value;
  return InvalidAt(node, "%s is %s; write a finite number such as 12.5, with no unit", path,
                   Describe(node));
}

template <class T>
absl::StatusOr<T> ReadInteger(const YAML::Node& node, const std::string& path) {
  absl::string_view text = absl::StripPrefix(node.Scalar(), "+");
  absl::ConsumeSuffix(&text, ".0");
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end()) return value;
  return InvalidAt(node, "%s is %s; write a whole number from %d to %d", path, Describe(node),
                   std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

absl::StatusOr<bool> ReadBool(const YAML::Node& node, const std::string& path) {
  const std::string word = absl::AsciiStrToLower(node.Scalar());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return InvalidAt(node, "%s is %s; write true or false", path, Describe(node));
}

absl::StatusOr<std::string> ReadString(const YAML::Node& node, const std::string& path) {
  // An escape can make a NUL, which would cut a path short, or bytes that are not UTF-8.
  if (node.IsScalar() && DecodeText(node.Scalar()).value_or("") == node.Scalar())
    return node.Scalar();
  return InvalidAt(node, "%s is %s; write plain text, with no control characters", path,
                   Describe(node));
}

// Every enum of ours starts with PREFIX_UNSPECIFIED, which gives the prefix.
absl::StatusOr<int> ReadEnum(const YAML::Node& node, const std::string& path,
                             const google::protobuf::EnumDescriptor& type) {
  const absl::string_view prefix = absl::StripSuffix(type.value(0)->name(), "UNSPECIFIED");
  std::vector<std::string> words;
  for (int i = 1; i < type.value_count(); ++i) {
    const EnumValueDescriptor* value = type.value(i);
    words.push_back(absl::AsciiStrToLower(absl::StripPrefix(value->name(), prefix)));
    if (absl::EqualsIgnoreCase(node.Scalar(), words.back()) ||
        absl::EqualsIgnoreCase(node.Scalar(), value->name())) {
      return value->number();
    }
  }
  return InvalidAt(node, "%s is %s; write one of %s", path, Describe(node),
                   absl::StrJoin(words, ", "));
}

absl::Status ReadScalar(const YAML::Node& node, const std::string& path,
                        const FieldDescriptor& field, Message& message) {
  const auto store = [&](auto value, auto set, auto add) {
    if (value.ok())
      (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, *value);
    return value.status();
  };
  using StringSetter = void (Reflection::*)(Message*, const FieldDescriptor*, std::string) const;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return store(ReadReal(node, path, std::numeric_limits<double>::max()), &Reflection::SetDouble,
                   &Reflection::AddDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return store(ReadReal(node, path, std::numeric_limits<float>::max()), &Reflection::SetFloat,
                   &Reflection::AddFloat);
    case FieldDescriptor::CPPTYPE_INT32:
      return store(ReadInteger<int32_t>(node, path), &Reflection::SetInt32, &Reflection::AddInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return store(ReadInteger<int64_t>(node, path), &Reflection::SetInt64, &Reflection::AddInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return store(ReadInteger<uint32_t>(node, path), &Reflection::SetUInt32,
                   &Reflection::AddUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return store(ReadInteger<uint64_t>(node, path), &Reflection::SetUInt64,
                   &Reflection::AddUInt64);
    case FieldDescriptor::CPPTYPE_BOOL:
      return store(ReadBool(node, path), &Reflection::SetBool, &Reflection::AddBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return store(ReadEnum(node, path, *field.enum_type()), &Reflection::SetEnumValue,
                   &Reflection::AddEnumValue);
    default:
      return store(ReadString(node, path), StringSetter{&Reflection::SetString},
                   StringSetter{&Reflection::AddString});
  }
}

absl::Status ReadVector(const YAML::Node& list, const std::string& path, Message& vector) {
  const bool is_turn = vector.GetDescriptor()->field_count() == 4;
  if (is_turn ? list.size() != 4 : list.size() != 2 && list.size() != 3) {
    return InvalidAt(list, "%s is a list of %d; write %s", path, list.size(),
                     is_turn ? "[w, x, y, z]" : "[x, y, z] or [x, y]");
  }
  for (size_t axis = 0; axis < list.size(); ++axis) {
    LW_RETURN_IF_ERROR(ReadScalar(list[axis], path, *vector.GetDescriptor()->field(axis), vector));
  }
  return absl::OkStatus();
}

class MessageReader {
 public:
  absl::Status ReadMessage(const YAML::Node& node, const std::string& path, Message& message) {
    const std::string& type = message.GetDescriptor()->full_name();
    const bool is_vector = type == "leeward.v1.Vec3" || type == "leeward.v1.Quaternion";
    if (node.IsNull()) return absl::OkStatus();
    if (is_vector && node.IsSequence()) return ReadVector(node, path, message);
    if (!node.IsMap()) {
      return InvalidAt(node, "%s is %s; write %s", path.empty() ? "the file" : path, Describe(node),
                       type == "leeward.v1.Vec3"
                           ? "[x, y, z]"
                           : "'key: value' pairs, with keys from " +
                                 absl::StrJoin(Keys(*message.GetDescriptor()), ", "));
    }
    Fields done;
    return ReadMap(node, path, 0, done, message);
  }

 private:
  using Fields = std::vector<const FieldDescriptor*>;

  // Reads the map's own keys and then those merged in by `<<`, leaving alone what is `done`.
  absl::Status ReadMap(const YAML::Node& map, const std::string& path, int depth, Fields& done,
                       Message& message) {
    Fields own;
    std::vector<YAML::Node> merged;
    for (const auto& entry : map) {
      LW_RETURN_IF_ERROR(Spend(entry.first));
      if (entry.first.Scalar() == "<<") {
        LW_RETURN_IF_ERROR(AppendItems(entry.second, merged));
        continue;
      }
      LW_ASSIGN_OR_RETURN(const FieldDescriptor* field,
                          FindField(*message.GetDescriptor(), entry.first, path));
      // A list may go under the singular of its key.
      if (const auto* plural = message.GetDescriptor()->FindFieldByName(field->name() + "s");
          plural != nullptr && plural->is_repeated() && plural->type() == field->type() &&
          field->type() == FieldDescriptor::TYPE_STRING && entry.second.IsSequence()) {
        field = plural;
      }
      const std::string field_path = path.empty() ? field->name() : path + "." + field->name();
      if (const FieldDescriptor* rival = FindRival(own, field)) {
        return InvalidAt(entry.first, "%s %s; keep one of them", field_path,
                         rival == field ? "is given twice" : "cannot go with " + rival->name());
      }
      own.push_back(field);
      if (FindRival(done, field) != nullptr) continue;
      done.push_back(field);
      LW_RETURN_IF_ERROR(ReadField(entry.first, entry.second, field_path, *field, message));
    }
    for (const YAML::Node& other : merged) {
      if (!other.IsMap() || depth == kMaxMergeDepth) {
        return InvalidAt(map, "'<<' must merge maps, at most %d deep; write the keys out",
                         kMaxMergeDepth);
      }
      LW_RETURN_IF_ERROR(ReadMap(other, path, depth + 1, done, message));
    }
    return absl::OkStatus();
  }

  absl::Status ReadField(const YAML::Node& key, const YAML::Node& value, const std::string& path,
                         const FieldDescriptor& field, Message& message) {
    const Reflection& reflection = *message.GetReflection();
    const bool is_message = field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    if (value.IsNull() && !is_message) {
      return InvalidAt(key, "%s has no value; give it one, or remove the key", path);
    }
    if (!field.is_repeated()) {
      LW_RETURN_IF_ERROR(Spend(value));
      return is_message ? ReadMessage(value, path, *reflection.MutableMessage(&message, &field))
                        : ReadScalar(value, path, field, message);
    }
    std::vector<YAML::Node> items;
    if (!value.IsNull()) LW_RETURN_IF_ERROR(AppendItems(value, items));
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string item = value.IsSequence() ? absl::StrFormat("%s[%d]", path, i) : path;
      LW_RETURN_IF_ERROR(is_message
                             ? ReadMessage(items[i], item, *reflection.AddMessage(&message, &field))
                             : ReadScalar(items[i], item, field, message));
    }
    return absl::OkStatus();
  }

  // The same field, or another of its oneof.
  static const FieldDescriptor* FindRival(const Fields& fields, const FieldDescriptor* field) {
    const auto* oneof = field->containing_oneof();
    for (const FieldDescriptor* other : fields) {
      if (other == field || (oneof != nullptr && other->containing_oneof() == oneof)) return other;
    }
    return nullptr;
  }

  absl::Status AppendItems(const YAML::Node& node, std::vector<YAML::Node>& items) {
    if (!node.IsSequence()) return Spend(items.emplace_back(node));
    for (const YAML::Node& item : node) LW_RETURN_IF_ERROR(Spend(items.emplace_back(item)));
    return absl::OkStatus();
  }

  absl::Status Spend(const YAML::Node& node) {
    expanded_bytes_ += kBytesPerNode + node.Scalar().size();
    if (expanded_bytes_ <= kMaxExpandedBytes) return absl::OkStatus();
    return InvalidAt(node, "with its aliases written out, the file passes %s; repeat less",
                     FormatBytes(kMaxExpandedBytes));
  }

  int64_t expanded_bytes_ = 0;
};

// Notes the line of the first scalar in a document. YAML::Load ignores all after the first
// document, and YAML::LoadAll never returns from a stray comma.
class ScalarFinder : public YAML::EventHandler {
 public:
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                const std::string&) override {
    if (line == 0) line = mark.line + 1;
  }
  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int line = 0;
};

absl::Status CheckOneDocument(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  ScalarFinder first, second;
  parser.HandleNextDocument(first);
  parser.HandleNextDocument(second);
  if (second.line == 0) return absl::OkStatus();
  return Invalid(
      "line %d: a second document starts here; check the indentation, and keep one "
      "document in a file",
      second.line);
}

// yaml-cpp misreads a key that is indented with a tab, rather than refusing it. JSON may have tabs.
absl::Status CheckIndentation(const std::string& text) {
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "{")) return absl::OkStatus();
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const size_t start = line.find_first_not_of(" \t");
    if (start != line.npos && line[start] != '#' && line.find('\t') < start) {
      return Invalid("line %d: YAML cannot be indented with tabs; use spaces", number);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseYaml(const std::string& text, Message& message) {
  LW_RETURN_IF_ERROR(CheckIndentation(text));
  try {
    LW_RETURN_IF_ERROR(CheckOneDocument(text));
    return MessageReader().ReadMessage(YAML::Load(text), "", message);
  } catch (const YAML::DeepRecursion& error) {
    return Invalid("line %d: lists and maps are nested too deeply; check the brackets",
                   error.mark.line + 1);
  } catch (const YAML::Exception& error) {
    return Invalid(
        "line %d: this is not valid YAML (%s); check the indentation, quotes and brackets",
        error.mark.line + 1, Printable(error.msg));
  }
}

}  // namespace leeward
