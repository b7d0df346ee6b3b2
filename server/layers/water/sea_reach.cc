#include "server/layers/water/sea_reach.h"

#include "server/assets/terrain.h"
#include "server/layers/common/home.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr int kMostSprings = 256;
constexpr double kMostTideM = 20;
// Walls and gates may enclose less than the terrain's spacing, so then the nodes are closer.
constexpr double kWallSpacingM = 4, kMostWallNodes = 1 << 22;

struct HeldReach {
  SeaReach reach;
  MemoryLease memory;
};

// The river's own settings check the gates' values.
std::vector<RiverGate> GatesOf(const v1::World& world, GateSetting gates) {
  std::vector<RiverGate> found;
  found.reserve(world.river().gates_size());
  for (const v1::River::Gate& gate : world.river().gates()) {
    found.push_back({{gate.from_m().x(), gate.from_m().y()},
                     {gate.to_m().x(), gate.to_m().y()},
                     gate.crest_m(),
                     gates == GateSetting::kShut ? 0 : gate.opening()});
  }
  return found;
}

absl::StatusOr<std::vector<Vec2d>> ReadSprings(const v1::Terrain& given, const Terrain& terrain) {
  LW_RETURN_IF_ERROR(
      CheckRange("the number of terrain.sea_from_m", given.sea_from_m_size(), 0, kMostSprings));
  std::vector<Vec2d> springs_m;
  for (const v1::Vec3& at : given.sea_from_m()) {
    const std::string name = absl::StrFormat("terrain.sea_from_m[%d]", springs_m.size());
    const Vec2d &low_m = terrain.origin_m, &size_m = terrain.size_m;
    LW_RETURN_IF_ERROR(CheckRange(name + ".x", at.x(), low_m.x, low_m.x + size_m.x));
    LW_RETURN_IF_ERROR(CheckRange(name + ".y", at.y(), low_m.y, low_m.y + size_m.y));
    if (const double ground_m = terrain.HeightAt(at.x(), at.y()); ground_m >= terrain.sea_level_m)
      return Invalid("%s is on ground at %.2f m; give a place under the sea", name, ground_m);
    springs_m.push_back({at.x(), at.y()});
  }
  return springs_m;
}

// Its cells' centres are on the terrain's samples.
RiverBed GroundOf(const std::shared_ptr<const Terrain>& terrain, std::vector<RiverGate> gates) {
  const Vec2d span_m{(terrain->columns - 1) * terrain->spacing_m.x,
                     (terrain->rows - 1) * terrain->spacing_m.y};
  double cell_m = std::max(std::min(terrain->spacing_m.x, terrain->spacing_m.y),
                           std::max(terrain->spacing_m.x, terrain->spacing_m.y) / 4);
  if (!gates.empty() || !terrain->solids.empty()) {
    const double finest_m =
        std::max(kWallSpacingM, std::sqrt(terrain->size_m.x * terrain->size_m.y / kMostWallNodes));
    cell_m /= std::max(std::floor(cell_m / finest_m), 1.0);
  }
  const auto count = [&](double length_m) { return static_cast<int>(length_m / cell_m + 1.5); };
  return {{terrain->first_sample_m.x - cell_m / 2, terrain->first_sample_m.y - cell_m / 2},
          cell_m,
          {count(span_m.x), count(span_m.y)},
          StaticSceneOf(terrain),
          terrain->sea_level_m,
          {},
          std::move(gates)};
}

}  // namespace

v1::World WatersOf(const v1::World& world) {
  v1::World waters;
  *waters.mutable_terrain()->mutable_sea_from_m() = world.terrain().sea_from_m();
  if (world.has_river()) *waters.mutable_river()->mutable_gates() = world.river().gates();
  return waters;
}

absl::StatusOr<std::shared_ptr<const SeaReach>> SeaReachAfter(
    const std::shared_ptr<const SeaReach>& before, const v1::World& world,
    const LayerContext& context, const GroundChange& change, GateSetting gates) {
  const auto is_high = [&](const Bounds& box) {
    const Vec3d centre_m = box.Centre();
    return std::min(box.low.z, change.before->HeightAt(centre_m.x, centre_m.y)) >
           change.after->sea_level_m.value_or(0) + SeaReach::kHighestM;
  };
  if (before == nullptr || world.has_river() || std::ranges::all_of(change.boxes, is_high))
    return before;
  LayerContext own = context;
  own.shared = {std::shared_ptr<void>(), &change.shared};
  return FindSeaReach(world, own, gates);
}

absl::StatusOr<double> ReadTideRange(const v1::World& world) {
  return InRange("ocean.tide.range_m", world.ocean().tide().range_m(), 0, kMostTideM);
}

std::string KeyOfSeaReach(const v1::World& world, const Terrain& terrain, GateSetting gates) {
  std::string key = absl::StrFormat("reach %s %a", terrain.hash, terrain.sea_level_m.value_or(NAN));
  for (const v1::Vec3& at_m : world.terrain().sea_from_m())
    absl::StrAppendFormat(&key, " %a %a", at_m.x(), at_m.y());
  for (const auto& [from_m, to_m, crest_m, opening] : GatesOf(world, gates)) {
    absl::StrAppendFormat(&key, ",%a %a %a %a %a %a", from_m.x, from_m.y, to_m.x, to_m.y, crest_m,
                          opening);
  }
  return key;
}

absl::StatusOr<std::shared_ptr<const SeaReach>> FindSeaReach(const v1::World& world,
                                                             const LayerContext& context,
                                                             GateSetting gates) {
  const Terrain& terrain = *context.terrain;
  if (!terrain.sea_level_m) {
    if (world.terrain().sea_from_m().empty()) return nullptr;
    return Invalid("terrain.sea_from_m needs a level; set terrain.sea_level_m");
  }
  LW_RETURN_IF_ERROR(
      CheckRange("the number of river.gates", world.river().gates_size(), 0, kMostGates));
  const std::string key = KeyOfSeaReach(world, terrain, gates);
  std::shared_ptr<const HeldReach> held = context.shared->Find<HeldReach>(key);
  if (!held) {
    LW_ASSIGN_OR_RETURN(const std::vector<Vec2d> springs_m, ReadSprings(world.terrain(), terrain));
    RiverBed ground = GroundOf(context.terrain, GatesOf(world, gates));
    LW_ASSIGN_OR_RETURN(MemoryLease memory,
                        TakeMemory(context, "the sea", {int64_t{ground.cells.x} * ground.cells.y},
                                   "crop the terrain"));
    held = context.shared->Add<HeldReach>(
        key, std::make_shared<const HeldReach>(SeaReach(std::move(ground), springs_m),
                                               std::move(memory)));
  }
  return std::shared_ptr<const SeaReach>(held, &held->reach);
}

}  // namespace leeward
