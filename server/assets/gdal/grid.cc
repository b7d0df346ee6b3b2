#include "server/assets/gdal/grid.h"

#include <gdal.h>

#include <cmath>
#include <numbers>

#include "kernels/status.h"

namespace leeward::gdal {
namespace {

constexpr double kTolerance = 0.01;
constexpr double kEquatorRadiusM = 6378137;
constexpr double kRadians = std::numbers::pi / 180;

using Projection = std::unique_ptr<OGRCoordinateTransformation>;

// Metres east and north for steps in longitude and latitude, on the WGS 84 ellipsoid.
Vec2d DegreesToMetres(Vec2d step_deg, double latitude_deg) {
  constexpr double kEccentricitySquared = 6.69437999014e-3;
  const double sine = std::sin(latitude_deg * kRadians);
  const double w = 1 - kEccentricitySquared * sine * sine;
  // The radii of curvature across the meridian and along it.
  const double across_m = kEquatorRadiusM / std::sqrt(w);
  const double along_m = across_m * (1 - kEccentricitySquared) / w;
  return {step_deg.x * kRadians * across_m * std::cos(latitude_deg * kRadians),
          step_deg.y * kRadians * along_m};
}

bool IsNear(double a, double b, double share = kTolerance) {
  return std::abs(a - b) <= share * std::abs(b);
}

// What a pixel comes to on the ground.
struct Footprint {
  Vec2d place_deg;
  Vec2d along_row_m, along_column_m;  // East and north.

  Vec2d size_m() const {
    return {std::hypot(along_row_m.x, along_row_m.y),
            std::hypot(along_column_m.x, along_column_m.y)};
  }
  bool IsSquare() const {
    return std::abs(along_row_m.x * along_column_m.x + along_row_m.y * along_column_m.y) <=
           2 * kTolerance * size_m().x * size_m().y;
  }
};

// A grid whose system is of a planet.
class Globe {
 public:
  explicit Globe(const Grid& grid) : grid_(grid) {
    angles_.CopyGeogCSFrom(&grid.system);
    angles_.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    if (grid.system.IsProjected() != 0)
      unproject_.reset(OGRCreateCoordinateTransformation(&grid.system, &angles_));
    const double unit_deg = angles_.GetAngularUnits() / kRadians;
    if (!IsNear(unit_deg, 1, 1e-9)) unit_deg_ = unit_deg;
    if (const double radius_m = angles_.GetSemiMajor(); !IsNear(radius_m, kEquatorRadiusM))
      earths_ = radius_m / kEquatorRadiusM;
  }

  std::optional<Footprint> At(const Vec2d& pixel) const {
    const auto middle = Degrees(pixel), east = Degrees({pixel.x + kStep, pixel.y}),
               next = Degrees({pixel.x, pixel.y + kStep});
    if (!middle || !east || !next) return std::nullopt;
    const auto step = [&](const Vec2d& to) {
      return DegreesToMetres({std::remainder(to.x - middle->x, 360) * earths_ / kStep,
                              (to.y - middle->y) * earths_ / kStep},
                             middle->y);
    };
    return Footprint{*middle, step(*east), step(*next)};
  }

  // The two commonest kinds of map whose units are not lengths have closed forms.
  std::optional<Vec2d> ExactSpacing(double middle_y) const {
    const Vec2d step{std::abs(grid_.transform[1]), std::abs(grid_.transform[5])};
    if (grid_.system.IsGeographic() != 0) {
      return DegreesToMetres({step.x * unit_deg_ * earths_, step.y * unit_deg_ * earths_},
                             middle_y * unit_deg_);
    }
    const char* const code = grid_.system.GetAuthorityCode(nullptr);
    if (code == nullptr || std::string_view(code) != "3857") return std::nullopt;
    const double latitude = std::atan(std::sinh(middle_y / kEquatorRadiusM));
    const double degrees = 180 / std::numbers::pi / kEquatorRadiusM;
    return DegreesToMetres({step.x * degrees, step.y * degrees * std::cos(latitude)},
                           latitude * 180 / std::numbers::pi);
  }

  // Lengths and bearings from the place are true in it.
  OGRSpatialReference Around(const Vec2d& place_deg) const {
    OGRSpatialReference local;
    local.SetProjCS("Local");
    local.CopyGeogCSFrom(&angles_);
    local.SetAE(place_deg.y, std::remainder(place_deg.x, 360), 0, 0);
    local.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    return local;
  }

 private:
  static constexpr double kStep = 0.01;  // Of a pixel.

  std::optional<Vec2d> Degrees(const Vec2d& pixel) const {
    Vec2d at = grid_.PointAt(pixel);
    if (grid_.system.IsProjected() != 0 &&
        (!unproject_ || unproject_->Transform(1, &at.x, &at.y) == 0)) {
      return std::nullopt;
    }
    at = {at.x * unit_deg_, at.y * unit_deg_};
    return std::abs(at.y) <= 90 && std::isfinite(at.x) ? std::optional(at) : std::nullopt;
  }

  const Grid& grid_;
  OGRSpatialReference angles_;
  Projection unproject_;
  double unit_deg_ = 1;
  double earths_ = 1;  // The planet's size.
};

bool IsTurned(const Grid& grid) {
  const auto& t = grid.transform;
  return std::abs(t[2]) + std::abs(t[4]) > 1e-6 * std::abs(t[1]) || t[1] < 0;
}

// A map may have axes that point west and south. Near a pole, any bearing is usual.
bool FacesNorth(const Grid& grid, const Footprint& middle) {
  const auto& t = grid.transform;
  const Vec2d &row = middle.along_row_m, &column = middle.along_column_m;
  const bool mirrored = (row.x * column.y - row.y * column.x) * (t[1] * t[5] - t[2] * t[4]) < 0;
  return !mirrored && (row.x * t[1] + row.y * t[4] > 0 || std::abs(middle.place_deg.y) > 60);
}

// Over the part that is kept: its middle is within the tolerance, and its edges within twice that.
bool IsEven(const Grid& grid, const Globe& globe, const Vec2d& size_m,
            const RasterRequest& request) {
  const Vec2d whole{static_cast<double>(grid.columns), static_cast<double>(grid.rows)};
  const auto [low_m, high_m] =
      request.crop_m.value_or(std::pair(Vec2d{}, Vec2d{whole.x * size_m.x, whole.y * size_m.y}));
  for (int i = 0; i < 9; ++i) {
    const int across = i % 3, up = i / 3;
    const double x = Clamp(std::lerp(low_m.x, high_m.x, across / 2.0) / size_m.x, 0.5,
                           whole.x - 0.5),
                 y = Clamp(std::lerp(low_m.y, high_m.y, up / 2.0) / size_m.y, 0.5, whole.y - 0.5);
    const std::optional<Footprint> there = globe.At({x, grid.transform[5] < 0 ? whole.y - y : y});
    const double share = i == 4 ? kTolerance : 2 * kTolerance;
    if (!there || !IsNear(there->size_m().x, size_m.x, share) ||
        !IsNear(there->size_m().y, size_m.y, share)) {
      return false;
    }
  }
  return true;
}

// North up in the system, with square pixels of `step`, and around all of the stored grid.
absl::StatusOr<TrueGrid> Around(const Grid& stored, const OGRSpatialReference& system,
                                double step) {
  const Grid grid{.system = system,
                  .transform = {0, step, 0, 0, 0, -step},
                  .unit_m = &system == &stored.system ? stored.unit_m : 1};
  const std::optional<Window> bounds = stored.BoundsIn(grid, {0, 0, stored.columns, stored.rows});
  if (!bounds)
    return Invalid("the map cannot be put in metres; crop it, for example with gdalwarp");
  return TrueGrid{grid.Part(*bounds), {step * grid.unit_m, step * grid.unit_m}, true};
}

}  // namespace

Grid Grid::From(const MapFrame& frame) {
  Grid grid{.transform = frame.transform, .columns = frame.columns, .rows = frame.rows};
  if (!frame.system.empty()) grid.system.importFromWkt(frame.system.c_str());
  grid.system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return grid;
}

MapFrame Grid::Frame() const {
  char* text = nullptr;
  const char* const options[] = {"FORMAT=WKT2_2019", nullptr};
  if (!system.IsEmpty()) system.exportToWkt(&text, options);
  MapFrame frame{text != nullptr ? text : "", transform, columns, rows};
  CPLFree(text);
  return frame;
}

Vec2d Grid::PointAt(const Vec2d& pixel) const {
  const auto& t = transform;
  return {t[0] + pixel.x * t[1] + pixel.y * t[2], t[3] + pixel.x * t[4] + pixel.y * t[5]};
}

void Grid::MoveNear(const Grid& other) {
  if (system.IsGeographic() == 0 || other.system.IsEmpty()) return;
  const auto middle = [](const Grid& of) {
    return of.PointAt({static_cast<double>(of.columns) / 2, static_cast<double>(of.rows) / 2});
  };
  Vec2d there = middle(other);
  if (system.IsSame(&other.system) == 0) {
    const Projection project(OGRCreateCoordinateTransformation(&other.system, &system));
    if (!project || project->Transform(1, &there.x, &there.y) == 0) return;
  }
  const double turn = std::round(2 * std::numbers::pi / system.GetAngularUnits());
  transform[0] += turn * std::round((there.x - middle(*this).x) / turn);
}

Grid Grid::Part(const Window& window) const {
  Grid part{system, transform, window.columns, window.rows, unit_m};
  const Vec2d corner =
      PointAt({static_cast<double>(window.column), static_cast<double>(window.row)});
  part.transform[0] = corner.x;
  part.transform[3] = corner.y;
  return part;
}

std::optional<Window> Grid::AlignedIn(const Grid& other) const {
  if (!system.IsEmpty() && !other.system.IsEmpty() && system.IsSame(&other.system) == 0)
    return std::nullopt;
  const Window all{0, 0, columns, rows};
  if (transform == other.transform) return all;
  const std::optional<Window> bounds = BoundsIn(other, all);
  if (!bounds || bounds->columns != columns || bounds->rows != rows) return std::nullopt;
  for (const int i : {1, 2, 4, 5}) {
    if (std::abs(transform[i] - other.transform[i]) > 1e-6 * std::abs(transform[1]))
      return std::nullopt;
  }
  return bounds;
}

std::optional<Window> Grid::BoundsIn(const Grid& other, const Window& part) const {
  constexpr int kSide = 9;
  constexpr double kRounding = 1e-3, kFarthest = 1e9;
  Projection project;
  if (!system.IsEmpty() && !other.system.IsEmpty() && system.IsSame(&other.system) == 0) {
    project.reset(OGRCreateCoordinateTransformation(&system, &other.system));
    if (!project) return std::nullopt;
  }
  std::array<double, 6> forward = other.transform, inverse{};
  if (GDALInvGeoTransform(forward.data(), inverse.data()) == 0) return std::nullopt;
  const Grid own = Part(part), back{.transform = inverse};
  Vec2d low{kFarthest, kFarthest}, high{-kFarthest, -kFarthest};
  for (int i = 0; i < kSide * kSide; ++i) {
    const int across = i % kSide, down = i / kSide;
    Vec2d at = own.PointAt({static_cast<double>(across * part.columns) / (kSide - 1),
                            static_cast<double>(down * part.rows) / (kSide - 1)});
    if (project && project->Transform(1, &at.x, &at.y) == 0) continue;
    at = back.PointAt(at);
    if (!(std::abs(at.x) < kFarthest && std::abs(at.y) < kFarthest)) continue;
    low = {std::min(low.x, at.x), std::min(low.y, at.y)};
    high = {std::max(high.x, at.x), std::max(high.y, at.y)};
  }
  if (high.x < low.x) return std::nullopt;
  const auto x = static_cast<int64_t>(std::floor(low.x + kRounding)),
             y = static_cast<int64_t>(std::floor(low.y + kRounding));
  return Window{x, y, static_cast<int64_t>(std::ceil(high.x - kRounding)) - x,
                static_cast<int64_t>(std::ceil(high.y - kRounding)) - y};
}

absl::StatusOr<TrueGrid> InTrueMetres(const Grid& stored, double middle_y,
                                      const RasterRequest& request) {
  const auto& t = stored.transform;
  const Vec2d step{std::hypot(t[1], t[4]), std::hypot(t[2], t[5])};
  TrueGrid kept{stored, {step.x * stored.unit_m, step.y * stored.unit_m}};
  const bool turned = IsTurned(stored);
  if (!(step.x > 0 && step.y > 0) || (request.as_stored && !turned)) return kept;
  if (stored.system.IsGeographic() == 0 && stored.system.IsProjected() == 0)
    return turned ? Around(stored, stored.system, std::min(step.x, step.y)) : kept;

  const Globe globe(stored);
  // Off the very middle, which may be a pole.
  const std::optional<Footprint> middle = globe.At({static_cast<double>(stored.columns) / 2 + 0.25,
                                                    static_cast<double>(stored.rows) / 2 + 0.25});
  if (!middle) {
    const Vec2d at = stored.PointAt({});
    return Invalid(
        "the raster is at (%.8g, %.8g), which is no place in its coordinate system; correct that",
        at.x, at.y);
  }
  const Vec2d size_m = middle->size_m();
  const bool has_true_unit = stored.system.IsProjected() != 0 &&
                             IsNear(kept.spacing_m.x, size_m.x) &&
                             IsNear(kept.spacing_m.y, size_m.y);
  const bool is_square = middle->IsSquare() && FacesNorth(stored, *middle);
  const bool is_even = IsEven(stored, globe, size_m, request);
  if (turned && has_true_unit && is_square && is_even)
    return Around(stored, stored.system, std::min(step.x, step.y));

  kept.spacing_m = globe.ExactSpacing(middle_y).value_or(has_true_unit ? kept.spacing_m : size_m);
  if (!turned && is_square && is_even) return kept;
  const OGRSpatialReference local = globe.Around(middle->place_deg);
  if (turned || !is_square || std::abs(middle->along_row_m.y) > kTolerance * size_m.x)
    return Around(stored, local, std::min(size_m.x, size_m.y));
  // It only tapers, so it keeps the size that it has across its middle.
  const auto [x_m, y_m] = kept.spacing_m;
  const double north_m = std::copysign(y_m, t[5]);
  kept.grid.system = local;
  kept.grid.unit_m = 1;
  kept.grid.transform = {-x_m * (static_cast<double>(stored.columns) / 2 + 0.25),  x_m, 0,
                         -north_m * (static_cast<double>(stored.rows) / 2 + 0.25), 0,   north_m};
  kept.is_warped = true;
  return kept;
}

}  // namespace leeward::gdal
