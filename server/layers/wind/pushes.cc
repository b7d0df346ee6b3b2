#include "server/layers/wind/pushes.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "server/scene/checks.h"
#include "server/scene/migration.h"
#include "server/scene/shapes.h"

namespace leeward {
namespace {

// An emitter costs as much as the cells that it covers.
constexpr double kMostCellsAcross = 64;
constexpr double kLeastSizeM = 0.001;

absl::StatusOr<EmitterKind> ReadKind(v1::EmitterKind kind) {
  switch (kind) {
    case v1::EMITTER_KIND_DIRECTIONAL:
      return EmitterKind::kDirectional;
    case v1::EMITTER_KIND_RADIAL:
      return EmitterKind::kRadial;
    case v1::EMITTER_KIND_VORTEX:
      return EmitterKind::kVortex;
    case v1::EMITTER_KIND_WAKE:
      return EmitterKind::kWake;
    case v1::EMITTER_KIND_BLAST:
      return EmitterKind::kBlast;
    case v1::EMITTER_KIND_DRAIN:
      return EmitterKind::kDrain;
    case v1::EMITTER_KIND_COLLIDER:
      return EmitterKind::kCollider;
    case v1::EMITTER_KIND_DETAIL:
      return EmitterKind::kDetail;
    default:
      return Invalid(
          "kind is unset or unknown; give directional, radial, vortex, wake, blast, drain, "
          "collider or detail");
  }
}

absl::StatusOr<Vec3f> ReadDirection(const v1::Vec3& value) {
  LW_ASSIGN_OR_RETURN(const Vec3d direction, Finite("direction", value));
  if (Length(direction) < 1e-12)
    return Invalid("direction has no length; give one such as (1, 0, 0)");
  return Cast<float>(Normalized(direction));
}

float ReachOf(const Emitter& emitter) {
  const Shape& shape = emitter.shape;
  return shape.radius > 0 ? shape.radius + 2 * shape.half_size.z : shape.half_size.z;
}

double DistanceToBoundary(const Grid& grid, const Vec3d& place_m) {
  const Vec3d low = place_m - grid.origin_m;
  const Vec3d high = Cast<double>(grid.cells) * grid.cell_m - low;
  return std::min({low.x, low.y, high.x, high.y, high.z});
}

absl::Status NoPlaces() {
  return Invalid(
      "cell must be given, and no position_m: this world is a graph, whose cells have no places");
}

}  // namespace

// At the ground's size, and in each finer region that it overlaps.
double CellsOf(const Emitter& emitter, const WindSite& site) {
  if (emitter.fills_cell || emitter.kind == EmitterKind::kDetail) return 0;
  const Vec3f& half = emitter.shape.half_size;
  const float radius = emitter.shape.radius;
  const Vec3d size_m =
      Cast<double>(radius > 0 ? Vec3f{radius, radius, std::max(radius, half.z)} : half) * 2.0;
  double cells = size_m.x * size_m.y * size_m.z / std::pow(site.grid.cell_m, 3);
  for (const Refinement& region : site.regions) {
    const double cell_m = std::ldexp(site.grid.cell_m, region.doublings);
    double overlap = region.doublings < 0 ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double at = emitter.position_m[axis], half = size_m[axis] / 2;
      const double span_m = axis == 2 && region.over_ground
                                ? std::min(size_m.z, kRegionDepth * cell_m)
                                : std::min(at + half, region.box.high[axis]) -
                                      std::max(at - half, region.box.low[axis]);
      overlap *= std::max(span_m, 0.0) / cell_m;
    }
    cells += overlap;
  }
  return cells;
}

absl::Status PushReader::Keep(const std::string& name, Emitter emitter,
                              const std::optional<Vec3d>& own_m, Thing thing) {
  const double cells = CellsOf(emitter, settings_.site);
  emitter.position_m = own_m.value_or(emitter.position_m);
  thing.what = emitter;
  if (emitter.kind != EmitterKind::kBlast) {
    thing.costs[Resource::kWindCells] = cells;
    return scene_.Put(name, std::move(thing));
  }
  thing.costs[Resource::kBlasts] = 1;
  thing.costs[Resource::kBlastCells] = cells;
  return scene_.PutOneOff(std::move(thing));
}

absl::Status PushReader::Create(v1::Emitter command) {
  LW_ASSIGN_OR_RETURN(const auto own_m,
                      scene_.Mount(command.body(), command, command.above_ground()));
  Emitter emitter;
  LW_ASSIGN_OR_RETURN(emitter.kind, ReadKind(command.kind()));
  if (command.detail() || emitter.kind == EmitterKind::kDetail) {
    if (!settings_.detail) {
      return absl::FailedPreconditionError(
          "detail is asked for, but this world has no detail volumes; give it wind.detail");
    }
    emitter.detail_priority = command.detail_priority();
  }
  LW_RETURN_IF_ERROR(ReadWhere(command, emitter));
  if (emitter.kind == EmitterKind::kVortex) emitter.direction = {0, 0, 1};
  if (command.has_direction()) {
    LW_ASSIGN_OR_RETURN(emitter.direction, ReadDirection(command.direction()));
  }
  emitter.Aim(emitter.direction);
  LW_ASSIGN_OR_RETURN(emitter.speed_mps, ReadSpeed(command.speed_mps(), emitter.kind));
  LW_ASSIGN_OR_RETURN(emitter.velocity_mps, ReadVelocity(command.velocity_mps()));
  LW_ASSIGN_OR_RETURN(const double lifetime_s, scene_.LifetimeOf(command));
  return Keep(command.name(), emitter, own_m, {.lifetime_s = lifetime_s, .body = command.body()});
}

absl::Status PushReader::Inject(const v1::InjectBoundary& command) {
  if (settings_.graph) {
    return Invalid("this world is a graph, whose boundary has no places; use an emitter in a cell");
  }
  const Grid& grid = settings_.site.grid;
  BoundaryPatch patch;
  LW_ASSIGN_OR_RETURN(patch.radius_m, InRange("radius_m", command.radius_m(), kLeastSizeM, 1e6));
  LW_ASSIGN_OR_RETURN(patch.position_m,
                      ReadPlace(command.position_m(), command.above_ground(), patch.radius_m));
  if (const double gap_m = DistanceToBoundary(grid, patch.position_m);
      gap_m > patch.radius_m + grid.cell_m / 2) {
    return Invalid(
        "position_m is %.0f m from the nearest boundary, but radius_m is %g; move it to "
        "the world's edge, or use an emitter",
        gap_m, patch.radius_m);
  }
  LW_ASSIGN_OR_RETURN(patch.velocity_mps, ReadVelocity(command.velocity_mps()));
  if (command.has_density()) {
    LW_ASSIGN_OR_RETURN(patch.density, InRange("density", command.density(), 0.5, 2));
  }
  LW_ASSIGN_OR_RETURN(const double lifetime_s, scene_.LifetimeOf(command));
  Thing thing{patch, lifetime_s};
  thing.costs[Resource::kPatches] = 1;
  return scene_.Put(command.name(), std::move(thing));
}

absl::Status PushReader::Move(v1::MoveEmitter command) {
  const Thing* old = scene_.Find(Family::kWind, command.name());
  if (old == nullptr) {
    return absl::NotFoundError(absl::StrFormat(
        R"(owner "%s" has no emitter "%.64s"; its lifetime may have ended, so create it again)",
        scene_.sender().owner, command.name()));
  }
  if (!std::holds_alternative<Emitter>(old->what)) {
    return Invalid("\"%s\" is a boundary injection, which cannot move; inject it again",
                   command.name());
  }
  Emitter emitter =
      Later(std::get<Emitter>(old->what), old->body.empty() ? scene_.now_s() - old->since_s : 0);
  std::optional<Vec3d> own_m;
  if (command.has_position_m()) {
    LW_ASSIGN_OR_RETURN(own_m, scene_.Mount(old->body, command, command.above_ground()));
  }
  if (command.has_cell()) LW_RETURN_IF_ERROR(ReadCell(command.cell(), emitter));
  if (command.has_position_m()) {
    if (settings_.graph) return NoPlaces();
    LW_ASSIGN_OR_RETURN(emitter.position_m,
                        ReadPlace(command.position_m(), command.above_ground(), ReachOf(emitter)));
  }
  if (command.has_direction()) {
    LW_ASSIGN_OR_RETURN(emitter.direction, ReadDirection(command.direction()));
    emitter.Aim(emitter.direction);
  }
  if (command.has_velocity_mps()) {
    LW_ASSIGN_OR_RETURN(emitter.velocity_mps, ReadVelocity(command.velocity_mps()));
  }
  if (command.has_speed_mps()) {
    LW_ASSIGN_OR_RETURN(emitter.speed_mps, ReadSpeed(command.speed_mps(), emitter.kind));
  }
  return Keep(command.name(), emitter, own_m, {.lifetime_s = old->lifetime_s, .body = old->body});
}

absl::Status PushReader::ReadWhere(const v1::Emitter& command, Emitter& emitter) const {
  if (settings_.graph && (!command.has_cell() || command.has_position_m())) return NoPlaces();
  if (command.has_cell()) return ReadCell(command.cell(), emitter);
  const double cell_m = settings_.site.grid.cell_m;
  emitter.shape = Shape::Sphere(static_cast<float>(2 * cell_m));
  if (command.shape().kind_case() != v1::Shape::KIND_NOT_SET) {
    LW_ASSIGN_OR_RETURN(emitter.shape, ReadShape(command.shape(), kMostCellsAcross * cell_m));
  }
  if (!command.has_position_m()) return Invalid("position_m is unset; say where the emitter is");
  LW_ASSIGN_OR_RETURN(emitter.position_m,
                      ReadPlace(command.position_m(), command.above_ground(), ReachOf(emitter)));
  if (command.shape().kind_case() == v1::Shape::KIND_NOT_SET) {
    emitter.shape = Shape::Sphere(static_cast<float>(2 * around_.cell_m(emitter.position_m)));
  }
  return absl::OkStatus();
}

absl::Status PushReader::ReadCell(uint32_t id, Emitter& emitter) const {
  if (!settings_.graph) {
    return Invalid("cell is set, but this world has a terrain, and no graph; give position_m");
  }
  const std::vector<ListedGraph::Cell>& cells = settings_.graph->cells;
  if (id >= cells.size()) {
    return absl::OutOfRangeError(
        absl::StrFormat("cell is %d; give an id from 0 to %d", id, cells.size() - 1));
  }
  if (emitter.kind == EmitterKind::kVortex || emitter.kind == EmitterKind::kBlast) {
    return Invalid(
        "kind is a vortex or a blast, and one cell has no middle; for a blast, give a radial "
        "emitter a short lifetime_s");
  }
  const Grid& grid = settings_.site.grid;
  emitter.fills_cell = true;
  emitter.position_m = TileLayout{grid.origin_m, grid.cell_m}.PointOfCell(static_cast<int>(id));
  emitter.shape =
      Shape::Sphere(static_cast<float>(std::cbrt(cells[id].volume_m3 * 0.75 / std::numbers::pi)));
  return absl::OkStatus();
}

absl::StatusOr<Vec3d> PushReader::ReadPlace(const v1::Vec3& position, bool above_ground,
                                            float reach_m) const {
  LW_ASSIGN_OR_RETURN(Vec3d place, Finite("position_m", position));
  const double floor_m = around_.floor(place.x, place.y);
  if (above_ground) place.z += floor_m;
  LW_RETURN_IF_ERROR(settings_.CheckInside("position_m", place));
  if (place.z + reach_m + settings_.site.grid.cell_m < floor_m &&
      !settings_.site.solids.Near(Bounds{place, place}.Grown(reach_m)).hollows) {
    return absl::OutOfRangeError(
        absl::StrFormat("position_m has z of %g, deep under the ground, which is at %.1f there; "
                        "raise it, or give a height above the ground",
                        place.z, floor_m));
  }
  return place;
}

absl::StatusOr<float> PushReader::ReadSpeed(double speed_mps, EmitterKind kind) {
  const bool one_way = kind == EmitterKind::kBlast || kind == EmitterKind::kDrain;
  LW_RETURN_IF_ERROR(InRange("speed_mps", speed_mps, one_way ? 0 : -1e12, 1e12).status());
  return static_cast<float>(std::copysign(Clamped("speed_mps", std::fabs(speed_mps)), speed_mps));
}

absl::StatusOr<Vec3f> PushReader::ReadVelocity(const v1::Vec3& velocity) {
  LW_ASSIGN_OR_RETURN(const Vec3d v, Finite("velocity_mps", velocity));
  return Cast<float>(Normalized(v) * Clamped("velocity_mps", Length(v)));
}

// The fastest air sets the length of the step, so one hard push would slow the world for everyone.
double PushReader::Clamped(const char* field, double speed_mps) {
  const double most_mps = settings_.weather.max_push_mps;
  if (speed_mps <= most_mps) return speed_mps;
  absl::StrAppendFormat(&notice_, "%s%s was clamped from %g to %g m/s, the world's max_push_mps",
                        notice_.empty() ? "" : "; ", field, speed_mps, most_mps);
  return most_mps;
}

absl::Status AddDescribed(const v1::Wind& wind, const WindSettings& settings,
                          const CellSurvey& around, SceneEdit& scene,
                          const std::function<void(const std::string&)>& warn) {
  for (int i = 0; i < wind.emitters_size(); ++i) {
    const std::string where = absl::StrFormat("wind.emitters[%d].", i);
    v1::Emitter emitter = wind.emitters(i);
    emitter.set_name(DescribedEmitterName(i));
    std::string notice;
    LW_RETURN_IF_ERROR(Within(where, PushReader(settings, around, scene, notice).Create(emitter)));
    if (!notice.empty()) warn(where + notice);
  }
  return absl::OkStatus();
}

}  // namespace leeward
