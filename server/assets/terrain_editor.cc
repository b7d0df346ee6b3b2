#include "server/assets/terrain_editor.h"

#include <algorithm>

#include "input/reading.h"
#include "kernels/range.h"
#include "kernels/status.h"
#include "server/assets/placement.h"

namespace leeward {
namespace {

constexpr double kUsualFlatShare = 0.5;
constexpr int64_t kMostSamples = 1 << 22;

Vec3d Level(const v1::Vec3& place_m) { return {place_m.x(), place_m.y(), 0}; }

absl::Status CheckInWorld(const std::string& field, const v1::Vec3& at_m, const Terrain& terrain) {
  const Vec2d low = terrain.origin_m, high{low.x + terrain.size_m.x, low.y + terrain.size_m.y};
  if (at_m.x() >= low.x && at_m.x() <= high.x && at_m.y() >= low.y && at_m.y() <= high.y)
    return CheckRange(field + ".z", at_m.z(), -kMaxHeightM, kMaxHeightM);
  return absl::OutOfRangeError(absl::StrFormat(
      "%s (%.8g, %.8g) is outside the world; keep x from %.8g to %.8g, and y from %.8g to %.8g",
      field, at_m.x(), at_m.y(), low.x, high.x, low.y, high.y));
}

absl::Status CheckLength(const Vec3d& size_m, const EditLimits& limits) {
  const double length_m = std::max({size_m.x, size_m.y, size_m.z});
  if (length_m <= limits.longest_m) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the edit spans %.6g m, over the limit of %g; split it, or raise the server's --max-edit-m",
      length_m, limits.longest_m));
}

// An EditTerrain, checked.
class Brush {
 public:
  static absl::StatusOr<Brush> Read(const v1::EditTerrain& given, const Terrain& terrain,
                                    const EditLimits& limits) {
    if (!given.has_position_m()) return Invalid("position_m is unset; say where it is");
    LW_RETURN_IF_ERROR(CheckInWorld("position_m", given.position_m(), terrain));
    Brush brush(given);
    LW_RETURN_IF_ERROR(given.has_stamp_m() ? brush.ReadStamp() : brush.ReadRound(terrain));
    const Vec3d size_m = brush.box_.high - brush.box_.low;
    LW_RETURN_IF_ERROR(CheckLength(size_m, limits));
    const double samples = std::min(size_m.x / terrain.spacing_m.x, 1.0 * terrain.columns) *
                           std::min(size_m.y / terrain.spacing_m.y, 1.0 * terrain.rows);
    if (samples <= kMostSamples) return brush;
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the edit covers %.0f samples, over the limit of %d; split it", samples, kMostSamples));
  }

  // Its z is the range of what it adds.
  const Bounds& box() const { return box_; }

  double RiseAt(const Vec3d& at_m, double height_m) const {
    if (given_->has_stamp_m()) return StampAt(at_m);
    const Vec3d from_m = Level(given_->position_m());
    const Vec3d along_m = given_->has_to_m() ? Level(given_->to_m()) - from_m : Vec3d{};
    const double t =
        Clamp(Dot(at_m - from_m, along_m) / std::max(Dot(along_m, along_m), 1e-12), 0.0, 1.0);
    const double out = Length(at_m - from_m - along_m * t) / given_->radius_m();
    const double flat = given_->has_flat_share() ? given_->flat_share() : kUsualFlatShare;
    const double in = out <= flat ? 1 : out >= 1 ? 0 : (1 - out) / (1 - flat);
    return in * in * (3 - 2 * in) *
           (given_->has_level_m() ? given_->level_m() - height_m
                                  : given_->raise_m() - given_->lower_m());
  }

 private:
  explicit Brush(const v1::EditTerrain& given) : given_(&given) {}

  absl::Status ReadRound(const Terrain& terrain) {
    const v1::EditTerrain& given = *given_;
    if (given.change_case() == v1::EditTerrain::CHANGE_NOT_SET)
      return Invalid("raise_m, lower_m, level_m and stamp_m are all unset; give one");
    LW_RETURN_IF_ERROR(CheckRange("radius_m", given.radius_m(), 1e-3, 1e9));
    LW_RETURN_IF_ERROR(CheckRange("flat_share", given.flat_share(), 0, 1));
    LW_RETURN_IF_ERROR(CheckRange("raise_m", given.raise_m(), 0, kMaxHeightM));
    LW_RETURN_IF_ERROR(CheckRange("lower_m", given.lower_m(), 0, kMaxHeightM));
    LW_RETURN_IF_ERROR(CheckRange("level_m", given.level_m(), -kMaxHeightM, kMaxHeightM));
    if (given.has_to_m()) LW_RETURN_IF_ERROR(CheckInWorld("to_m", given.to_m(), terrain));
    const Vec3d from_m = Level(given.position_m());
    box_ = Bounds{from_m, from_m}
               .With(given.has_to_m() ? Level(given.to_m()) : from_m)
               .Grown(given.radius_m());
    const double rise_m = RiseAt(from_m, terrain.HeightAt(from_m.x, from_m.y));
    std::tie(box_.low.z, box_.high.z) = std::pair(std::min(rise_m, 0.0), std::max(rise_m, 0.0));
    return absl::OkStatus();
  }

  absl::Status ReadStamp() {
    const v1::Raster& stamp = given_->stamp_m();
    if (given_->radius_m() != 0 || given_->has_to_m() || given_->has_flat_share())
      return Invalid("stamp_m takes the place of radius_m, to_m and flat_share; leave them out");
    if (stamp.columns() < 2 || stamp.rows() < 2 ||
        uint64_t{stamp.columns()} * stamp.rows() != static_cast<uint64_t>(stamp.values_size())) {
      return Invalid(
          "stamp_m has %d values in %d columns and %d rows; give one for each place, and at least "
          "2 x 2",
          stamp.values_size(), stamp.columns(), stamp.rows());
    }
    LW_RETURN_IF_ERROR(CheckRange("stamp_m.spacing_m.x", stamp.spacing_m().x(), 1e-3, 1e6));
    LW_RETURN_IF_ERROR(CheckRange("stamp_m.spacing_m.y", stamp.spacing_m().y(), 1e-3, 1e6));
    LW_RETURN_IF_ERROR(
        CheckRange("the length of stamp_m.first_m", Length(Level(stamp.first_m())), 0, 1e6));
    const Vec3d first_m = Level(given_->position_m()) + Level(stamp.first_m());
    box_ = {first_m, first_m + Vec3d{(stamp.columns() - 1) * stamp.spacing_m().x(),
                                     (stamp.rows() - 1) * stamp.spacing_m().y(), 0}};
    for (const float value : stamp.values()) {
      if (!(std::abs(value) <= kMaxHeightM))
        return CheckRange("one of stamp_m.values", value, -kMaxHeightM, kMaxHeightM);
      box_ = box_.With({first_m.x, first_m.y, value});
    }
    return absl::OkStatus();
  }

  double StampAt(const Vec3d& at_m) const {
    const v1::Raster& stamp = given_->stamp_m();
    const int columns = static_cast<int>(stamp.columns()), rows = static_cast<int>(stamp.rows());
    const double u = (at_m.x - box_.low.x) / stamp.spacing_m().x(),
                 v = (at_m.y - box_.low.y) / stamp.spacing_m().y();
    if (u < 0 || v < 0 || u > columns - 1 || v > rows - 1) return 0;
    const int west = std::min(static_cast<int>(u), columns - 2),
              south = std::min(static_cast<int>(v), rows - 2);
    const auto along = [&](int row) {
      return std::lerp(double{stamp.values(row * columns + west)},
                       double{stamp.values(row * columns + west + 1)}, u - west);
    };
    return std::lerp(along(south), along(south + 1), v - south);
  }

  const v1::EditTerrain* given_;
  Bounds box_;
};

absl::StatusOr<std::string> Paint(const Brush& brush, TerrainDraft& draft) {
  const Terrain& terrain = draft.terrain();
  const auto samples = [](double low_m, double high_m, double first_m, double step_m, int count) {
    return std::pair(
        static_cast<int>(Clamp(std::ceil((low_m - first_m) / step_m), 0.0, 1.0 * count)),
        static_cast<int>(Clamp(std::floor((high_m - first_m) / step_m), -1.0, count - 1.0)));
  };
  const auto& [low_m, high_m] = brush.box();
  const auto [west, east] =
      samples(low_m.x, high_m.x, terrain.first_sample_m.x, terrain.spacing_m.x, terrain.columns);
  const auto [south, north] =
      samples(low_m.y, high_m.y, terrain.first_sample_m.y, terrain.spacing_m.y, terrain.rows);
  bool changed = false;
  for (int row = south; row <= north; ++row) {
    for (int column = west; column <= east; ++column) {
      const double height_m = terrain.SampleAt(column, row);
      const double rise_m = brush.RiseAt({terrain.first_sample_m.x + column * terrain.spacing_m.x,
                                          terrain.first_sample_m.y + row * terrain.spacing_m.y, 0},
                                         height_m);
      if (std::abs(height_m + rise_m) > kMaxHeightM)
        return CheckRange("the ground's new height", height_m + rise_m, -kMaxHeightM, kMaxHeightM);
      draft.SetRise(column, row, terrain.edits->RiseAt(column, row) + static_cast<float>(rise_m));
      changed |= rise_m != 0;
    }
  }
  if (changed) return "";
  return absl::StrFormat("it changes none of the terrain's samples, which are %g m apart",
                         std::max(terrain.spacing_m.x, terrain.spacing_m.y));
}

absl::StatusOr<std::string> Place(const v1::Solid& solid, const EditLimits& limits,
                                  TerrainDraft& draft) {
  LW_ASSIGN_OR_RETURN(const Bounds bounds, draft.SetSolid(solid, limits.max_bytes));
  LW_RETURN_IF_ERROR(CheckLength(bounds.high - bounds.low, limits));
  const Vec3d centre_m = bounds.Centre();
  if (solid.hollow() || bounds.high.z >= draft.terrain().HeightAt(centre_m.x, centre_m.y))
    return "";
  return "its top is under the ground at its middle; raise it, or set above_ground";
}

absl::StatusOr<std::string> Move(const v1::MoveSolid& given, const EditLimits& limits,
                                 TerrainDraft& draft) {
  LW_ASSIGN_OR_RETURN(v1::Solid solid, draft.FindSolid(given.name()));
  if (given.has_position_m()) *solid.mutable_position_m() = given.position_m();
  if (given.has_rotation_deg()) *solid.mutable_rotation_deg() = given.rotation_deg();
  solid.set_above_ground(given.above_ground());
  return Place(solid, limits, draft);
}

absl::Status CheckNewSolid(const v1::Solid& solid, const Terrain& terrain,
                           const EditLimits& limits) {
  if (solid.name().empty())
    return Invalid("name is empty; give the solid one, by which to move or remove it");
  if (!solid.has_position_m()) return Invalid("position_m is unset; say where it is");
  LW_RETURN_IF_ERROR(CheckInWorld("position_m", solid.position_m(), terrain));
  if (!solid.mesh().empty()) return PlaceSolid(solid, terrain).status();
  LW_ASSIGN_OR_RETURN(const MadeSolid made, MakeSolid(solid, terrain, nullptr, 0));
  return CheckLength(PlacedSolid(made.solid).bounds().HalfSize() * 2.0, limits);
}

}  // namespace

bool IsEdit(const v1::Command& command) {
  return command.has_add_solid() || command.has_move_solid() || command.has_remove_solid() ||
         command.has_edit_terrain();
}

absl::Status CheckEdit(const v1::Command& command, const Terrain& terrain,
                       const EditLimits& limits) {
  if (command.has_add_solid()) return CheckNewSolid(command.add_solid(), terrain, limits);
  if (command.has_edit_terrain())
    return Brush::Read(command.edit_terrain(), terrain, limits).status();
  const v1::MoveSolid& move = command.move_solid();
  if (move.has_position_m()) return CheckInWorld("position_m", move.position_m(), terrain);
  return move.above_ground() ? Invalid("above_ground needs position_m; give that too")
                             : absl::OkStatus();
}

absl::StatusOr<std::string> ApplyEdit(const v1::Command& command, const EditLimits& limits,
                                      TerrainDraft& draft) {
  LW_RETURN_IF_ERROR(CheckEdit(command, draft.terrain(), limits));
  if (command.has_move_solid()) return Move(command.move_solid(), limits, draft);
  if (command.has_edit_terrain()) {
    LW_ASSIGN_OR_RETURN(const Brush brush,
                        Brush::Read(command.edit_terrain(), draft.terrain(), limits));
    return Paint(brush, draft);
  }
  const std::string& name =
      command.has_add_solid() ? command.add_solid().name() : command.remove_solid().name();
  const bool exists = !absl::IsNotFound(draft.FindSolid(name).status());
  if (command.has_add_solid()) {
    if (!exists) return Place(command.add_solid(), limits, draft);
    return absl::AlreadyExistsError("name " + Quoted(name) +
                                    " is another solid's; choose another, or remove that one");
  }
  if (!exists) return "there was no solid " + Quoted(name) + " to remove";
  const bool is_shared = !draft.FindSolid(name).ok();
  draft.RemoveSolid(name);
  return is_shared ? "several solids were named " + Quoted(name) + ", and all have gone" : "";
}

}  // namespace leeward
