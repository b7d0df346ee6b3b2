// Wavefront OBJ, through tinyobjloader. It reads a bad number as zero, and splits concave faces
// wrongly, so those two jobs are done here.
#include <tiny_obj_loader.h>

#include <algorithm>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include <absl/strings/str_split.h>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

constexpr size_t kMaxCorners = 1024;

absl::Status AtLine(std::string_view text, size_t offset, const absl::Status& status) {
  return InFile(absl::StrFormat("line %d", std::ranges::count(text.substr(0, offset), '\n') + 1),
                status);
}

absl::Status CheckVertexLine(std::string_view line) {
  const size_t start = std::min(line.find_first_not_of(" \t"), line.size());
  const std::string_view keyword = line.substr(start, line.find_first_of(" \t", start) - start);
  if (keyword != "v") return absl::OkStatus();
  int numbers = 0;
  for (const absl::string_view word : absl::StrSplit(ToAbsl(line.substr(start + keyword.size())),
                                                     absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    const std::optional<double> number = ParseNumber({word.data(), word.size()});
    if (!number || !std::isfinite(*number)) break;
    if (++numbers == 3) return absl::OkStatus();
  }
  return Invalid("%s is not a vertex; write three numbers, as in 'v 1.5 0 -2'", Quoted(line));
}

// A UV that is not numbers is NaN, which only those who need UVs refuse.
Vec2d UvIn(std::string_view line) {
  const std::vector<std::string> words =
      absl::StrSplit(ToAbsl(line), absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  const auto number = [&](size_t index) {
    return index < words.size() ? ParseNumber(words[index]).value_or(NAN) : 0;
  };
  return {number(1), number(2)};
}

// The text with comments and continuations turned to spaces, so that offsets stay as they were.
absl::StatusOr<std::string> Tidy(const std::string& original) {
  std::string text = original;
  for (size_t start = 0, at = 0; at <= text.size(); ++at) {
    if (text[at] == '#') {
      while (at < text.size() && text[at] != '\n') text[at++] = ' ';
    }
    if (text[at] == '\\' && text[at + 1] == '\n') text[at] = text[at + 1] = ' ';
    if (at < text.size() && text[at] != '\n') continue;
    const absl::Status status = CheckVertexLine(std::string_view(text).substr(start, at - start));
    if (!status.ok()) return AtLine(original, start, status);
    start = at + 1;
  }
  return text;
}

// By clipping ears. A face that crosses itself may have none, and then loses any corner.
void AddFace(std::vector<uint32_t> face, std::vector<Vec2d> uvs, Triangles& mesh) {
  const auto at = [&](size_t i) { return mesh.vertices[face[i % face.size()]]; };
  Vec3d normal;
  for (size_t i = 2; i < face.size(); ++i) normal += Cross(at(i - 1) - at(0), at(i) - at(0));
  const auto turn = [&](const Vec3d& a, const Vec3d& b, const Vec3d& c) {
    return Dot(normal, Cross(b - a, c - a));
  };
  const auto is_ear = [&](const Vec3d& a, const Vec3d& b, const Vec3d& c) {
    return turn(a, b, c) > 0 && std::ranges::none_of(face, [&](uint32_t index) {
             const Vec3d& p = mesh.vertices[index];
             return turn(c, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && p != a &&
                    p != b && p != c;
           });
  };
  for (size_t i = 0; face.size() >= 3;) {
    const size_t count = face.size();
    for (size_t tries = 0; count > 3 && tries < count; ++tries, ++i) {
      if (is_ear(at(i), at(i + 1), at(i + 2))) break;
    }
    mesh.corners.push_back({face[i % count], face[(i + 1) % count], face[(i + 2) % count]});
    mesh.uvs.push_back({uvs[i % count], uvs[(i + 1) % count], uvs[(i + 2) % count]});
    i = (i + 1) % count;
    uvs.erase(uvs.begin() + static_cast<ptrdiff_t>(i));
    face.erase(face.begin() + static_cast<ptrdiff_t>(i));
  }
}

class ObjReader {
 public:
  ObjReader(const std::string& original, std::string tidy, int64_t max_bytes)
      : original_(original), stream_(std::move(tidy)), max_bytes_(max_bytes) {}

  absl::StatusOr<Triangles> Read() {
    tinyobj::callback_t callbacks;
    callbacks.vertex_cb = [](void* self, double x, double y, double z, double) {
      auto& reader = *static_cast<ObjReader*>(self);
      reader.Note(reader.Vertex({x, y, z}));
    };
    callbacks.index_cb = [](void* self, tinyobj::index_t* corners, int count) {
      auto& reader = *static_cast<ObjReader*>(self);
      reader.Note(reader.Face({corners, static_cast<size_t>(count)}));
    };
    callbacks.texcoord_cb = [](void* self, double, double, double) {
      auto& reader = *static_cast<ObjReader*>(self);
      reader.Note(reader.Uv());
    };
    tinyobj::LoadObjWithCallback(stream_, callbacks, this);
    LW_RETURN_IF_ERROR(status_);
    if (mesh_.corners.empty()) {
      return Invalid("there are no faces; export polygons, and not points, lines or curves");
    }
    return std::move(mesh_);
  }

 private:
  // An error ends the stream, and so the reading.
  void Note(const absl::Status& status) {
    if (status.ok()) return;
    stream_.clear();
    status_ = AtLine(original_, static_cast<size_t>(stream_.tellg()) - 1, status);
    stream_.setstate(std::ios::failbit);
  }

  absl::Status Vertex(const Vec3d& vertex) {
    LW_RETURN_IF_ERROR(CheckVertex(vertex));
    mesh_.vertices.push_back(vertex);
    return CheckMeshSize(mesh_.vertices.size(), mesh_.corners.size(), max_bytes_);
  }

  absl::Status Uv() {
    const std::string_view text =
        stream_.view().substr(0, stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    uvs_.push_back(UvIn(text.substr(text.rfind("vt"))));
    return CheckMeshSize(std::max(mesh_.vertices.size(), uvs_.size()), mesh_.corners.size(),
                         max_bytes_);
  }

  absl::Status Face(std::span<const tinyobj::index_t> corners) {
    if (corners.size() < 3 || corners.size() > kMaxCorners) {
      return Invalid("a face has %d corners, and must have 3 to %d; export the mesh as triangles",
                     corners.size(), kMaxCorners);
    }
    const int64_t vertices = std::ssize(mesh_.vertices);
    std::vector<uint32_t> face;
    std::vector<Vec2d> uvs;
    for (const tinyobj::index_t& corner : corners) {
      const int64_t written = corner.vertex_index;
      const int64_t index = written < 0 ? vertices + written : written - 1;
      if (index < 0 || index >= vertices) {
        return Invalid("a face names vertex %d, and those before it are 1 to %d; export it again",
                       written, vertices);
      }
      face.push_back(static_cast<uint32_t>(index));
      const int64_t uv =
          corner.texcoord_index + (corner.texcoord_index < 0 ? std::ssize(uvs_) : -1);
      uvs.push_back(uv >= 0 && uv < std::ssize(uvs_) ? uvs_[uv] : kNoUv);
    }
    AddFace(std::move(face), std::move(uvs), mesh_);
    return CheckMeshSize(mesh_.vertices.size(), mesh_.corners.size(), max_bytes_);
  }

  const std::string& original_;
  std::istringstream stream_;
  int64_t max_bytes_;
  Triangles mesh_;
  std::vector<Vec2d> uvs_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Triangles> ParseObj(std::string bytes, int64_t max_bytes) {
  // The text, its tidy copy, and a line that may be as long.
  const int64_t text_bytes = 3 * std::ssize(bytes);
  LW_RETURN_IF_ERROR(CheckMeshMemory(static_cast<double>(text_bytes), max_bytes));
  LW_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(bytes)));
  LW_ASSIGN_OR_RETURN(std::string tidy, Tidy(text));
  return ObjReader(text, std::move(tidy), max_bytes - text_bytes).Read();
}

}  // namespace leeward
