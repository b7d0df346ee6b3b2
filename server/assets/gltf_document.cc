// tinygltf trusts GLB's lengths, follows any path and recurses without limit. So it is shown only
// the JSON that geometry needs, and the buffers are fetched here.
#include "server/assets/gltf_document.h"

#include <algorithm>
#include <cstring>
#include <system_error>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/gltf_compression.h"
#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using std::string_view_literals::operator""sv;

constexpr int kMaxDepth = 8;

struct Chunks {
  std::string_view json, binary;
};

absl::StatusOr<Chunks> SplitGlb(std::string_view file) {
  const auto word = [&](size_t at) {
    uint32_t value = 0;
    std::memcpy(&value, file.data() + at, sizeof value);
    return size_t{value};
  };
  absl::Status damaged = Invalid("the GLB is cut short or damaged; copy or export it again");
  if (file.size() < 20) return damaged;
  if (word(4) != 2) return Invalid("this is GLB version %d; export it as glTF 2.0", word(4));
  if (word(8) > file.size()) return damaged;
  Chunks chunks;
  for (size_t at = 12; at + 8 <= word(8); at += 8 + word(at)) {
    if (at + 8 + word(at) > word(8)) return damaged;
    const std::string_view kind = file.substr(at + 4, 4), content = file.substr(at + 8, word(at));
    if (kind == "JSON") chunks.json = content.substr(0, content.find('\0'));
    if (kind == "BIN\0"sv) chunks.binary = content;
  }
  if (chunks.json.empty()) return damaged;
  return chunks;
}

// Generous, for the parsed JSON and tinygltf's structs.
int64_t ParsedBytes(std::string_view json) {
  int64_t bytes = 4 * std::ssize(json);
  for (const char c : json) bytes += c == '{' ? 1024 : c == '[' || c == ',' ? 128 : 0;
  return bytes;
}

absl::StatusOr<Json> ParseJson(std::string_view bytes) {
  LW_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::string(bytes)));
  try {
    // nlohmann copies and writes by recursion, so what is deeper than glTF ever is gets no further.
    return Json::parse(
        text, [](int depth, Json::parse_event_t, Json&) { return depth <= 2 * kMaxDepth; });
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return Invalid("this is not glTF's JSON (%s); export it again",
                   Printable(what.substr(what.find(' ') + 1)));
  }
}

bool Lists(Json& list, const char* name) {
  return list.is_array() && std::ranges::count(list.get_ref<Json::array_t&>(), Json(name)) > 0;
}

absl::Status CheckFeatures(Json& root) {
  if (!root.is_object() || !root["asset"].is_object() || !root["asset"]["version"].is_string() ||
      !root["asset"]["version"].get<std::string>().starts_with('2')) {
    return Invalid("asset.version is not 2.0; export it as glTF 2.0");
  }
  if (Lists(root["extensionsUsed"], "EXT_mesh_gpu_instancing")) {
    return Invalid(
        "it uses EXT_mesh_gpu_instancing, which is not supported; export instances as nodes");
  }
  return absl::OkStatus();
}

// False if what is left is nested more deeply than glTF ever is.
bool RemoveExtras(Json& value, int depth) {
  if (!value.is_structured()) return true;
  if (value.is_object()) {
    for (const char* key : {"extras", "extensions"}) value.erase(key);
  }
  if (depth >= kMaxDepth) return false;
  bool shallow = true;
  for (Json& child : value) shallow = shallow && RemoveExtras(child, depth + 1);
  return shallow;
}

absl::Status ParseModel(Json& root, tinygltf::Model& model) {
  Json kept = Json::object();
  for (const char* key :
       {"asset", "scene", "scenes", "nodes", "meshes", "skins", "accessors", "bufferViews"}) {
    kept[key] = std::move(root[key]);
  }
  // glTF may leave it out, and tinygltf may not.
  for (Json& skin : kept["skins"]) {
    if (skin.is_object()) skin.emplace("inverseBindMatrices", -1);
  }
  if (!RemoveExtras(kept, 0)) return Invalid("the JSON is nested too deeply; export it again");
  const std::string text = kept.dump();
  std::string error, warning;
  // It can also succeed with an error, having left out a primitive.
  if (!tinygltf::TinyGLTF().LoadASCIIFromString(&model, &error, &warning, text.data(),
                                                static_cast<unsigned>(text.size()), "") ||
      !error.empty()) {
    return Invalid("this is not valid glTF (%s); export it again",
                   Printable(error.substr(0, error.find('\n'))));
  }
  return absl::OkStatus();
}

std::string PathOf(std::string_view uri) {
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (uri[i] == '%' && i + 2 < uri.size() && absl::ascii_isxdigit(uri[i + 1]) &&
        absl::ascii_isxdigit(uri[i + 2])) {
      path += absl::HexStringToBytes(ToAbsl(uri.substr(i + 1, 2)));
      i += 2;
    } else {
      path += uri[i] == '\\' ? '/' : uri[i];
    }
  }
  return path;
}

absl::StatusOr<std::string> Fetch(std::string_view uri, const fs::path& folder, int64_t max_bytes) {
  if (uri.starts_with("data:")) {
    std::string bytes;
    const size_t mark = uri.find(";base64,");
    if (mark != std::string_view::npos &&
        absl::Base64Unescape(ToAbsl(uri.substr(mark + 8)), &bytes)) {
      return bytes;
    }
    return Invalid("a buffer's data is not base64; export it again");
  }
  std::error_code root_error, error;
  const fs::path root = fs::canonical(folder, root_error);
  const fs::path path = fs::canonical(root / PathOf(uri), error);
  // One answer for all of these, so that a caller learns nothing of what lies outside.
  if (folder.empty() || root_error || error ||
      std::ranges::mismatch(root, path).in1 != root.end()) {
    return Invalid("the buffer %s is not a file in this one's folder; put it there, or export GLB",
                   Quoted(uri));
  }
  return ReadSmallFile(path, std::min(max_bytes, kMaxMeshFileBytes));
}

absl::Status FetchBuffers(Json& root, std::string_view binary, const fs::path& folder,
                          int64_t max_bytes, GltfDocument& document) {
  for (Json& buffer : root["buffers"]) {
    std::string& bytes = document.buffers.emplace_back();
    // It is for readers that cannot decompress, and may be missing.
    if (buffer.contains("/extensions/EXT_meshopt_compression/fallback"_json_pointer)) continue;
    if (buffer.is_object() && buffer["uri"].is_string()) {
      LW_ASSIGN_OR_RETURN(bytes, Fetch(buffer["uri"].get_ref<const std::string&>(), folder,
                                       max_bytes - document.bytes));
      document.bytes += std::ssize(bytes);
    } else if (document.buffers.size() == 1) {
      bytes = binary;
    }
  }
  return absl::OkStatus();
}

// That of a material's first texture which has one, with the base colour's before the others.
std::optional<Affine> UvTransformIn(const Json& object, int depth) {
  if (!object.is_object() || depth > 3) return std::nullopt;
  if (const auto at = "/extensions/KHR_texture_transform"_json_pointer; object.contains(at)) {
    const Json& own = object[at];
    if (own.value("texCoord", object.value("texCoord", 0)) != 0) return std::nullopt;
    const auto offset = own.value("offset", std::array{0.0, 0.0});
    const auto scale = own.value("scale", std::array{1.0, 1.0});
    const double angle = own.value("rotation", 0.0);
    return Affine{Vec3d{std::cos(angle), -std::sin(angle), 0} * scale[0],
                  Vec3d{std::sin(angle), std::cos(angle), 0} * scale[1],
                  {0, 0, 1},
                  {offset[0], offset[1], 0}};
  }
  std::optional<Affine> found;
  if (object.contains("pbrMetallicRoughness"))
    found = UvTransformIn(object["pbrMetallicRoughness"], depth + 1);
  for (const Json& part : object) {
    if (!found) found = UvTransformIn(part, depth + 1);
  }
  return found;
}

}  // namespace

absl::StatusOr<GltfDocument> OpenGltf(std::string_view file, const fs::path& folder,
                                      int64_t max_bytes) {
  Chunks chunks{.json = file};
  if (file.starts_with("glTF")) {
    LW_ASSIGN_OR_RETURN(chunks, SplitGlb(file));
  }
  GltfDocument document;
  document.bytes = std::ssize(file) + std::ssize(chunks.binary) + ParsedBytes(chunks.json);
  LW_RETURN_IF_ERROR(CheckMeshMemory(static_cast<double>(document.bytes), max_bytes));
  LW_ASSIGN_OR_RETURN(Json root, ParseJson(chunks.json));
  LW_RETURN_IF_ERROR(CheckFeatures(root));
  try {
    LW_RETURN_IF_ERROR(FetchBuffers(root, chunks.binary, folder, max_bytes, document));
    LW_RETURN_IF_ERROR(Decompress(root, max_bytes, document));
    for (const Json& material : root["materials"])
      document.uv_transforms.push_back(UvTransformIn(material, 0).value_or(Affine{}));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return Invalid("this is not valid glTF (%s); export it again",
                   Printable(what.substr(what.find(' ') + 1)));
  }
  LW_RETURN_IF_ERROR(ParseModel(root, document.model));
  return document;
}

}  // namespace leeward
