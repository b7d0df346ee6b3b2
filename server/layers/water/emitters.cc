#include "server/layers/water/emitters.h"

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

using enum WaterEmitterKind;

constexpr double kDefaultDepthM = 0.5;
constexpr double kDeepestM = 10;
constexpr double kMostLengthCells = 200;
// What a source may add to each of its cells in a second, and a pour at once.
constexpr double kMostGainM = 100;

absl::StatusOr<Vec3d> Level(const std::string& field, const v1::Vec3& given) {
  LW_ASSIGN_OR_RETURN(const Vec3d v, Finite(field, given));
  return Vec3d{v.x, v.y};
}

absl::StatusOr<double> ReadAmount(const v1::WaterEmitter& given, const WaterEmitter& emitter,
                                  double cell_m) {
  for (const auto& [set, kind_takes, field] :
       {std::tuple(given.discharge_m3ps() != 0, emitter.kind == kSource, "discharge_m3ps"),
        {given.volume_m3() != 0, emitter.kind == kPour, "volume_m3"},
        {given.has_depth_m(), emitter.kind == kHull || emitter.kind == kSplash, "depth_m"},
        {Length(emitter.velocity_mps) > 0, emitter.kind == kHull || emitter.kind == kCurrent,
         "velocity_mps"}}) {
    if (set && !kind_takes)
      return Invalid("%s is set, and this kind takes none; leave it out", field);
  }
  const double area_m2 = 2 * emitter.radius_m * (emitter.radius_m + given.length_m());
  const double most = kMostGainM * std::max(area_m2, cell_m * cell_m);
  if (emitter.kind == kSource)
    return InRange("discharge_m3ps", given.discharge_m3ps(), -most, most);
  if (emitter.kind == kPour) return InRange("volume_m3", given.volume_m3(), -most, most);
  return InRange("depth_m", given.has_depth_m() ? given.depth_m() : kDefaultDepthM, 0, kDeepestM);
}

}  // namespace

absl::StatusOr<WaterEmitter> ReadWaterEmitter(const v1::WaterEmitter& given,
                                              const EmitterRules& rules) {
  if (given.kind() < v1::WATER_EMITTER_KIND_SOURCE ||
      given.kind() > v1::WATER_EMITTER_KIND_SPLASH) {
    return Invalid("kind is unset or unknown; give source, current, hull, pour or splash");
  }
  if (!given.has_position_m()) return Invalid("position_m is unset; say where it is");
  WaterEmitter emitter{static_cast<WaterEmitterKind>(given.kind())};
  LW_ASSIGN_OR_RETURN(emitter.position_m, Level("position_m", given.position_m()));
  const auto [x, y, z] = emitter.position_m;
  if (x < rules.low_m.x || y < rules.low_m.y || x > rules.high_m.x || y > rules.high_m.y) {
    return absl::OutOfRangeError(
        absl::StrFormat("position_m (%.8g, %.8g) is outside the water; keep x from %.8g to %.8g, "
                        "and y from %.8g to %.8g",
                        x, y, rules.low_m.x, rules.high_m.x, rules.low_m.y, rules.high_m.y));
  }
  LW_ASSIGN_OR_RETURN(emitter.radius_m, InRange("radius_m", given.radius_m(), 0,
                                                rules.most_radius_cells * rules.cell_m));
  if (emitter.radius_m == 0 && (emitter.kind == kHull || emitter.kind == kSplash))
    emitter.radius_m = rules.cell_m;
  LW_RETURN_IF_ERROR(CheckRange("length_m", given.length_m(), 0, kMostLengthCells * rules.cell_m));
  LW_ASSIGN_OR_RETURN(emitter.velocity_mps, Level("velocity_mps", given.velocity_mps()));
  LW_RETURN_IF_ERROR(
      CheckRange("the length of velocity_mps", Length(emitter.velocity_mps), 0, kFastestWaterMps));
  LW_ASSIGN_OR_RETURN(Vec3d along, Level("direction", given.direction()));
  if (Length(along) < 1e-9)
    along = Length(emitter.velocity_mps) > 1e-9 ? emitter.velocity_mps : Vec3d{1, 0, 0};
  emitter.half_length_m = Normalized(along) * (given.length_m() / 2);
  LW_ASSIGN_OR_RETURN(emitter.amount, ReadAmount(given, emitter, rules.cell_m));
  return emitter;
}

WaterEmitter FootprintOf(const BodyModel& model) {
  Bounds all = model.solids.front().shape.BoundsAt(Cast<double>(model.solids.front().centre_m),
                                                   model.solids.front().rotation);
  for (const SolidPart& solid : model.solids) {
    const Bounds own = solid.shape.BoundsAt(Cast<double>(solid.centre_m), solid.rotation);
    all = all.With(own.low).With(own.high);
  }
  std::array halves_m{all.HalfSize().x, all.HalfSize().y, all.HalfSize().z};
  std::ranges::sort(halves_m);
  return {.half_length_m = {halves_m[2] - halves_m[1]}, .radius_m = halves_m[1]};
}

// Of its box when it lies diagonally, which is the largest.
double CellsOf(const WaterEmitter& emitter, const EmitterRules& rules) {
  const double reach_m = rules.reach_radii * std::max(emitter.radius_m, 2 * rules.cell_m);
  return std::pow(2 * (reach_m + Length(emitter.half_length_m) / std::sqrt(2)) / rules.cell_m, 2);
}

absl::Status PutWaterEmitter(v1::WaterEmitter given, const EmitterRules& rules, SceneEdit& scene) {
  LW_ASSIGN_OR_RETURN(const auto own_m, scene.Mount(given.body(), given));
  LW_ASSIGN_OR_RETURN(WaterEmitter emitter, ReadWaterEmitter(given, rules));
  emitter.position_m = own_m.value_or(emitter.position_m);
  Thing thing{.what = emitter, .body = given.body()};
  thing.costs[emitter.ripples() ? Resource::kRippleCells : Resource::kRiverCells] =
      CellsOf(emitter, rules);
  if (!emitter.lasts()) {
    thing.costs[Resource::kWaterOneOffs] = 1;
    return scene.PutOneOff(std::move(thing));
  }
  LW_ASSIGN_OR_RETURN(thing.lifetime_s, scene.LifetimeOf(given));
  return scene.Put(given.name(), std::move(thing));
}

std::vector<WaterEmitter> WaterEmittersAt(double time_s, const Tick& tick, uint64_t last_tick,
                                          bool of_ripples) {
  std::vector<WaterEmitter> emitters;
  Influences::AddSince(last_tick, tick.influences.water_one_offs, emitters);
  for (const WaterEmitter& emitter : tick.influences.water_emitters)
    emitters.push_back(Later(emitter, time_s - tick.time_s));
  std::erase_if(emitters,
                [&](const WaterEmitter& emitter) { return emitter.ripples() != of_ripples; });
  return emitters;
}

}  // namespace leeward
