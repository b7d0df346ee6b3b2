#include "server/assets/solid_list.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "input/reading.h"
#include "kernels/range.h"
#include "kernels/status.h"
#include "leeward/v1/terrain.pb.h"
#include "server/assets/heightmap.h"
#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

constexpr size_t kMaxNameLength = 64;
constexpr int64_t kBytesPerSolid = 1024;
constexpr double kMinSizeM = 1e-3, kMaxSizeM = 1e6, kMaxPlaceM = 1e9;
constexpr double kMinScale = 1e-6, kMaxScale = 1e6;
constexpr int kMaxWarnings = 10;

Vec3d ToVector(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }

std::string Label(int index, const std::string& name) {
  return absl::StrFormat("terrain.solids[%d]%s", index, name.empty() ? "" : " " + Quoted(name));
}

absl::Status CheckEach(const std::string& field, const v1::Vec3& v, double least, double most) {
  LW_RETURN_IF_ERROR(CheckRange(field + ".x", v.x(), least, most));
  LW_RETURN_IF_ERROR(CheckRange(field + ".y", v.y(), least, most));
  return CheckRange(field + ".z", v.z(), least, most);
}

absl::Status CheckForm(const v1::Solid& solid) {
  if (!solid.mesh().empty()) return CheckRange("up", solid.up(), 0, v1::Solid::Up_MAX);
  if (solid.up() != v1::Solid::UP_UNSPECIFIED) {
    return Invalid("up applies only to a mesh; remove it, or use rotation_deg");
  }
  if (solid.has_box()) return CheckEach("box.size_m", solid.box().size_m(), kMinSizeM, kMaxSizeM);
  if (solid.has_sphere()) {
    return CheckRange("sphere.radius_m", solid.sphere().radius_m(), kMinSizeM, kMaxSizeM);
  }
  if (!solid.has_capsule()) return Invalid("it has no form; give a mesh, box, sphere or capsule");
  LW_RETURN_IF_ERROR(CheckRange("capsule.length_m", solid.capsule().length_m(), 0, kMaxSizeM));
  return CheckRange("capsule.radius_m", solid.capsule().radius_m(), kMinSizeM, kMaxSizeM);
}

absl::Status Check(const v1::Solid& solid) {
  if (solid.name().size() > kMaxNameLength) {
    return Invalid("name has %d bytes; shorten it to %d", solid.name().size(), kMaxNameLength);
  }
  LW_RETURN_IF_ERROR(CheckForm(solid));
  LW_RETURN_IF_ERROR(CheckEach("position_m", solid.position_m(), -kMaxPlaceM, kMaxPlaceM));
  LW_RETURN_IF_ERROR(CheckEach("rotation_deg", solid.rotation_deg(), -3600, 3600));
  if (solid.scale_size() == 2 || solid.scale_size() > 3) {
    return Invalid("scale has %d numbers; give one, or [x, y, z]", solid.scale_size());
  }
  for (const double scale : solid.scale()) {
    if (std::abs(scale) >= kMinScale && std::abs(scale) <= kMaxScale) continue;
    return Invalid("scale is %g, and must be from %g to %g, or as far below zero to mirror", scale,
                   kMinScale, kMaxScale);
  }
  if (solid.has_porosity()) return CheckRange("porosity", solid.porosity(), 0.05, 1);
  return CheckRange("drag_per_m", solid.drag_per_m(), 0, 100);
}

Affine PlacementOf(const v1::Solid& solid, const Terrain& terrain) {
  const bool y_up = solid.up() == v1::Solid::UP_Y ||
                    (solid.up() == v1::Solid::UP_UNSPECIFIED && IsGltf(solid.mesh()));
  Affine placement = y_up ? Affine{.y = {0, 0, 1}, .z = {0, -1, 0}} : Affine{};
  if (const auto& s = solid.scale(); !s.empty()) {
    placement = Affine{{s[0], 0, 0}, {0, s[s.size() / 2], 0}, {0, 0, s[s.size() - 1]}} * placement;
  }
  const Vec3d angle = ToVector(solid.rotation_deg()) * (std::numbers::pi / 180);
  const Vec3d c{std::cos(angle.x), std::cos(angle.y), std::cos(angle.z)};
  const Vec3d s{std::sin(angle.x), std::sin(angle.y), std::sin(angle.z)};
  placement = Affine{.x = {c.z, s.z, 0}, .y = {-s.z, c.z, 0}} *
              Affine{.x = {c.y, 0, -s.y}, .z = {s.y, 0, c.y}} *
              Affine{.y = {0, c.x, s.x}, .z = {0, -s.x, c.x}} * placement;
  Vec3d& origin = placement.origin = ToVector(solid.position_m());
  if (solid.above_ground()) origin.z += terrain.FloorWithoutLakes(origin.x, origin.y);
  return placement;
}

uint64_t DigestOf(const Triangles& mesh) {
  return XXH3_64bits_withSeed(
      mesh.corners.data(), std::span(mesh.corners).size_bytes(),
      XXH3_64bits(mesh.vertices.data(), std::span(mesh.vertices).size_bytes()));
}

// Makes solids, reading each file once, and keeps what their hash needs.
class Maker {
 public:
  explicit Maker(int64_t max_bytes) : max_bytes_(max_bytes) {}

  void Know(const std::string& file, std::shared_ptr<const TriangleMesh> mesh) {
    const uint64_t digest = DigestOf(mesh->triangles());
    files_[file] = {std::move(mesh), digest};
  }

  absl::StatusOr<Solid> Make(const v1::Solid& description, const Terrain& terrain) {
    const size_t first = digests_.size();
    LW_ASSIGN_OR_RETURN(const Affine placement, PlaceSolid(description, terrain));
    LW_ASSIGN_OR_RETURN(Solid solid, FormOf(description));
    solid.placement = placement;
    solid.wants_load = !description.name().empty();
    if (description.hollow()) solid = solid.Hollow();
    if (description.has_porosity()) solid = solid.Porous(description.porosity());
    if (description.has_drag_per_m()) solid = solid.Dragging(description.drag_per_m());
    const Affine& p = solid.placement;
    // Checkpoints and bakes are known by these numbers.
    const double form = solid.mesh ? 2 : solid.shape.radius > 0 ? 1 : 0;
    const Vec3d kind{form, 1.0 * static_cast<int>(solid.role)};
    const Vec3d numbers[] = {p.x,
                             p.y,
                             p.z,
                             p.origin,
                             solid.shape.half_size,
                             kind,
                             {solid.shape.radius, solid.porosity, solid.drag_per_m}};
    digests_.push_back(XXH3_64bits(numbers, sizeof numbers));
    last_digest_ = XXH3_64bits(&digests_[first], (digests_.size() - first) * sizeof(uint64_t));
    digests_.push_back(XXH3_64bits(description.name().data(), description.name().size()));
    return solid;
  }

  int64_t bytes() const { return bytes_; }
  uint64_t last_digest() const { return last_digest_; }
  std::string HashWith(const std::string& ground) const {
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(digests_.data(), digests_.size() * sizeof(uint64_t),
                              XXH3_64bits(ground.data(), ground.size()));
    return absl::StrFormat("%016x%016x", hash.high64, hash.low64);
  }

 private:
  struct File {
    std::shared_ptr<const TriangleMesh> mesh;
    uint64_t digest = 0;
  };

  absl::StatusOr<Solid> FormOf(const v1::Solid& solid) {
    if (solid.has_box()) return Solid::Box({}, ToVector(solid.box().size_m()));
    if (solid.has_sphere()) return Solid::Sphere({}, solid.sphere().radius_m());
    if (solid.has_capsule()) {
      return Solid::Capsule({}, solid.capsule().radius_m(), solid.capsule().length_m());
    }
    File& file = files_[solid.mesh()];
    if (!file.mesh) {
      LW_ASSIGN_OR_RETURN(Triangles read, ReadMeshFile(solid.mesh(), max_bytes_ - bytes_));
      read.uvs = decltype(read.uvs)();
      bytes_ += MeshBytes(read);
      file.digest = DigestOf(read);
      file.mesh = std::make_shared<TriangleMesh>(std::move(read));
    }
    digests_.push_back(file.digest);
    return Solid::Mesh(file.mesh);
  }

  int64_t max_bytes_;
  int64_t bytes_ = 0;
  std::map<std::string, File> files_;
  std::vector<uint64_t> digests_;
  uint64_t last_digest_ = 0;
};

bool IsBuried(const Bounds& box, const Terrain& terrain) {
  constexpr int kSteps = 8;
  for (int row = 0; row <= kSteps; ++row) {
    for (int column = 0; column <= kSteps; ++column) {
      if (box.high.z >=
          terrain.FloorWithoutLakes(std::lerp(box.low.x, box.high.x, 1.0 * column / kSteps),
                                    std::lerp(box.low.y, box.high.y, 1.0 * row / kSteps))) {
        return false;
      }
    }
  }
  return true;
}

// What is probably a mistake, or nothing.
std::string Doubt(const PlacedSolid& placed, const Terrain& terrain) {
  const Bounds& box = placed.bounds();
  const Vec2d low = terrain.origin_m, high{low.x + terrain.size_m.x, low.y + terrain.size_m.y};
  if (!box.Overlaps({{low.x, low.y, box.low.z}, {high.x, high.y, box.high.z}})) {
    return absl::StrFormat(
        "is wholly outside the world, which is from (%.9g, %.9g) to (%.9g, %.9g); check position_m",
        low.x, low.y, high.x, high.y);
  }
  const Solid::Role role = placed.solid().role;
  if (IsBuried(box, terrain) && !terrain.solids.Near(box).hollows) {
    return absl::StrFormat(
        "is wholly under the ground or sea, with its top at %.1f m; raise it, or give "
        "'above_ground: true'",
        box.high.z);
  }
  if ((role == Solid::Role::kHollow || role == Solid::Role::kDrag) && placed.is_mesh() &&
      placed.solid().mesh->clearly_open()) {
    return "needs an inside, but its mesh is not closed; fill its holes";
  }
  return "";
}

void Warn(Terrain& terrain) {
  int doubts = 0;
  for (int i = 0; i < std::ssize(terrain.solids.placed()); ++i) {
    const std::string doubt = Doubt(terrain.solids.placed()[i], terrain);
    if (doubt.empty() || ++doubts > kMaxWarnings) continue;
    terrain.warnings.push_back(Label(i, terrain.solid_names[i]) + " " + doubt);
  }
  if (doubts > kMaxWarnings) {
    terrain.warnings.push_back(
        absl::StrFormat("%d more solids have warnings like these", doubts - kMaxWarnings));
  }
}

}  // namespace

absl::StatusOr<Affine> PlaceSolid(const v1::Solid& description, const Terrain& terrain) {
  LW_RETURN_IF_ERROR(Check(description));
  return PlacementOf(description, terrain);
}

absl::StatusOr<MadeSolid> MakeSolid(const v1::Solid& description, const Terrain& terrain,
                                    std::shared_ptr<const TriangleMesh> mesh, int64_t max_bytes) {
  Maker maker(max_bytes);
  if (mesh) maker.Know(description.mesh(), std::move(mesh));
  LW_ASSIGN_OR_RETURN(Solid solid, maker.Make(description, terrain));
  return MadeSolid{std::move(solid), maker.last_digest(), kBytesPerSolid + maker.bytes()};
}

absl::Status AddSolids(const v1::Terrain& description, int64_t max_bytes, Terrain& terrain) {
  const int count = description.solids_size();
  if (count == 0) return absl::OkStatus();
  if (count > kMaxSolids) {
    return Invalid("there are %d terrain.solids, and the limit is %d; join some into one mesh",
                   count, kMaxSolids);
  }
  const int64_t list_bytes = count * kBytesPerSolid;
  const int64_t taken = terrain.bytes() + list_bytes;
  LW_RETURN_IF_ERROR(CheckMemory(static_cast<double>(taken), max_bytes, "use fewer solids"));
  Maker maker(max_bytes - taken);
  std::vector<Solid> solids;
  for (int i = 0; i < count; ++i) {
    const v1::Solid& described = description.solids(i);
    absl::StatusOr<Solid> solid = maker.Make(described, terrain);
    if (!solid.ok()) return InFile(Label(i, described.name()), solid.status());
    solids.push_back(*std::move(solid));
    terrain.solid_names.push_back(described.name());
    terrain.solid_digests.push_back(maker.last_digest());
  }
  terrain.description = std::make_shared<const v1::Terrain>(description);
  terrain.solids = Solids(std::move(solids));
  terrain.solids_bytes = list_bytes + maker.bytes();
  terrain.hash = maker.HashWith(terrain.hash);
  Warn(terrain);
  return absl::OkStatus();
}

}  // namespace leeward
