#include "server/layers/volumes/settings.h"

#include <numbers>

#include "kernels/particles/splat.h"
#include "server/layers/common/messages.h"
#include "server/layers/volumes/particle_settings.h"
#include "server/scene/rigid_body.h"

namespace leeward {
namespace {

constexpr size_t kLongestName = 64;
constexpr double kLargestM = 10'000, kDefaultCells = 32, kReachSides = 20;
constexpr int kLongestSide = 1024, kMostOwnEmitters = 64;
// A field of three planes has indices.
constexpr int64_t kMostGridFloats = kMostIndices / 4;
constexpr int64_t kUsualFlipParticles = (1 << 24) - 4 * kItemGroup;
constexpr int64_t kReadPlanes = 20;
constexpr double kSplashCellM = 0.1, kMostEmptiness = 20;
constexpr int kParticleSubsteps = 256;

int64_t ParticleFloatsOf(const VolumeSettings& settings) {
  if (settings.solver == v1::Volume::kSph) return settings.sph.most_particles * sph::kPlanes;
  if (settings.solver == v1::Volume::kMpm) return settings.mpm.most_particles * mpm::kPlanes;
  if (settings.solver != v1::Volume::kLiquid) return 0;
  return settings.liquid.most_particles *
         (settings.liquid.affine ? particles::kAffinePlanes : particles::kPlainPlanes);
}

absl::StatusOr<VolumeBox> ReadBox(const v1::Volume& given, const Vec3d& foot_m) {
  const Vec3d size_m = VectorOf(given.size_m());
  for (int axis = 0; axis < 3; ++axis)
    LW_RETURN_IF_ERROR(InRange("a side of size_m", size_m[axis], 1e-3, kLargestM).status());
  const double longest_m = std::max({size_m.x, size_m.y, size_m.z});
  VolumeBox box;
  LW_ASSIGN_OR_RETURN(
      box.cell_m, InRange("cell_m", given.has_cell_m() ? given.cell_m() : longest_m / kDefaultCells,
                          std::max(1e-3, longest_m / kLongestSide), longest_m / 4));
  for (int axis = 0; axis < 3; ++axis)
    box.cells[axis] = std::max(static_cast<int>(std::lround(size_m[axis] / box.cell_m)), 1);
  box.origin_m = foot_m - Vec3d{1.0 * box.cells.x, 1.0 * box.cells.y, 0} * (box.cell_m / 2);
  if (int64_t{box.cells.x + 2} * (box.cells.y + 2) * (box.cells.z + 7) < kMostGridFloats)
    return box;
  return Invalid("cell_m of %g makes %d x %d x %d cells, and about 640³ is the most; raise it",
                 box.cell_m, box.cells.x, box.cells.y, box.cells.z);
}

absl::StatusOr<VolumeBox> ReadReach(const v1::Volume& given, const Vec3d& at_m) {
  if (given.walls() != v1::Volume::WALLS_UNSPECIFIED)
    return Invalid("walls needs a box; give size_m, or leave it out");
  const Vec3i reach{kBoxlessReach, kBoxlessReach, kBoxlessReach};
  VolumeBox box{{}, kSplashCellM, reach + reach};
  LW_RETURN_IF_ERROR(
      ReadOptional("cell_m", given.has_cell_m(), given.cell_m(), 1e-3, 10, box.cell_m));
  box.origin_m = at_m - Cast<double>(reach) * box.cell_m;
  return box;
}

absl::Status ReadLiquid(const v1::Liquid& given, VolumeSettings& settings) {
  LiquidParams& params = settings.liquid;
  if (!v1::Liquid::Transfer_IsValid(given.transfer()))
    return Invalid("transfer is unknown; give flip, pic or apic");
  if (given.has_flip_share() && given.transfer() > v1::Liquid::TRANSFER_FLIP)
    return Invalid("flip_share is for the flip transfer; leave it out");
  params.affine = given.transfer() == v1::Liquid::TRANSFER_APIC;
  if (given.transfer() == v1::Liquid::TRANSFER_PIC) params.flip = 0;
  params.most_particles = std::min(8 * settings.grid.box.count(), kUsualFlipParticles);
  settings.fed = given.fed();
  if (given.fed() && settings.grid.open_sides % 16 == 0)
    return Invalid("fed needs open sides; set walls to floor");
  LW_RETURN_IF_ERROR(
      ReadOptional("flip_share", given.has_flip_share(), given.flip_share(), 0, 1, params.flip));
  LW_RETURN_IF_ERROR(ReadOptional("density_kgm3", given.has_density_kgm3(), given.density_kgm3(), 1,
                                  25'000, params.density_kgm3));
  return ReadOptional("max_particles", given.has_max_particles(), given.max_particles(), 64,
                      kMostParticles, params.most_particles);
}

absl::Status ReadGas(const v1::Gas& given, GasParams& params) {
  if (!v1::Gas::Advection_IsValid(given.advection()))
    return Invalid("advection is unknown; give maccormack or semi_lagrangian");
  params.maccormack = given.advection() != v1::Gas::ADVECTION_SEMI_LAGRANGIAN;
  for (const auto& [field, set, value, low, high, into] :
       {std::tuple("confinement_per_s", given.has_confinement_per_s(), given.confinement_per_s(),
                   0.0, 10.0, &params.confinement),
        {"diffusion_m2ps", given.diffusion_m2ps() != 0, given.diffusion_m2ps(), 1e-9, 1e3,
         &params.diffusion_m2ps},
        {"smoke_weight_mps2", true, given.smoke_weight_mps2(), 0, 100, &params.smoke_weight_mps2},
        {"fade_s", given.has_fade_s(), given.fade_s(), 0.01, 1e9, &params.smoke_decay_s},
        {"cooling_s", given.has_cooling_s(), given.cooling_s(), 0.01, 1e9, &params.cooling_s},
        {"ignition_k", given.has_ignition_k(), given.ignition_k(), 300, 5000, &params.ignition_k},
        {"burn_s", given.has_burn_s(), given.burn_s(), 0.01, 1e3, &params.burn_s},
        {"flame_speed_mps", given.has_flame_speed_mps(), given.flame_speed_mps(), 0, 100,
         &params.flame_speed_mps},
        {"heat_per_fuel_k", given.has_heat_per_fuel_k(), given.heat_per_fuel_k(), 1, 1e5,
         &params.heat_per_fuel_k},
        {"smoke_per_fuel", given.has_smoke_per_fuel(), given.smoke_per_fuel(), 0, 100,
         &params.smoke_per_fuel}}) {
    LW_RETURN_IF_ERROR(ReadOptional(field, set, value, low, high, *into));
  }
  return absl::OkStatus();
}

absl::Status ReadGrid(const v1::Volume& given, VolumeSettings& settings) {
  GridParams& grid = settings.grid;
  constexpr grid::Sides kOpenSides[] = {grid::kAllButBottom, grid::kAllButBottom, grid::kTop, 0,
                                        grid::kAllSides};
  if (!v1::Volume::Walls_IsValid(given.walls()))
    return Invalid("walls is unknown; give floor, tank, all or none");
  grid.open_sides = grid.boxless ? grid::kAllSides : kOpenSides[given.walls()];
  settings.reach_m =
      kReachSides * grid.box.cell_m *
      (grid.boxless ? kDefaultCells
                    : std::max({grid.box.cells.x, grid.box.cells.y, grid.box.cells.z}));
  if (given.has_mpm() && (given.viscosity_m2ps() != 0 || given.has_tolerance()))
    return Invalid(
        "viscosity_m2ps and tolerance are not for mpm; leave them out, or give mud its "
        "viscosity_pas");
  const bool gridless = given.has_sph() || given.has_mpm();
  if (gridless) {
    grid.cfl = given.has_sph() ? 0.25 : 0.5;
    settings.most_substeps = kParticleSubsteps;
  }
  LW_RETURN_IF_ERROR(ReadOptional("viscosity_m2ps", given.viscosity_m2ps() != 0,
                                  given.viscosity_m2ps(), 1e-9, 1e3, grid.viscosity_m2ps));
  LW_RETURN_IF_ERROR(ReadOptional("gravity_mps2", given.has_gravity_mps2(), given.gravity_mps2(), 0,
                                  100, grid.gravity_mps2));
  LW_RETURN_IF_ERROR(ReadOptional("tolerance", given.has_tolerance(), given.tolerance(), 1e-5, 0.1,
                                  grid.tolerance));
  LW_RETURN_IF_ERROR(ReadOptional("cfl", given.has_cfl(), given.cfl(), gridless ? 0.05 : 0.1,
                                  gridless          ? 0.5
                                  : given.has_gas() ? 20
                                                    : 5,
                                  grid.cfl));
  LW_RETURN_IF_ERROR(ReadOptional("max_substeps", given.has_max_substeps(), given.max_substeps(), 1,
                                  1024, settings.most_substeps));
  return ReadOptional("reach_m", given.has_reach_m(), given.reach_m(), 0, 1e6, settings.reach_m);
}

absl::Status ReadSolver(const v1::Volume& given, VolumeSettings& settings) {
  if (given.has_gas()) return Within("gas.", ReadGas(given.gas(), settings.gas));
  if (given.has_sph()) return Within("sph.", ReadSph(given.sph(), settings));
  if (given.has_mpm()) return Within("mpm.", ReadMpm(given.mpm(), settings));
  return Within("liquid.", ReadLiquid(given.liquid(), settings));
}

absl::StatusOr<GivenEmitter> ReadOwnEmitter(const v1::VolumeEmitter& given,
                                            const VolumeSettings& settings, const Terrain& terrain,
                                            const Vec3d& foot_m) {
  if (!given.body().empty())
    return Invalid("body is for an emitter that a command sets; leave it out");
  LW_ASSIGN_OR_RETURN(GivenEmitter placed, ReadVolumeEmitter(given, terrain, foot_m));
  if (IsSource(placed.emitter) && placed.emitter.kind != settings.source())
    return Invalid(
        "kind is for another kind of volume; give liquid or sph liquid, gas gas, and mpm matter");
  if (placed.emitter.kind != VolumeEmitterKind::kCollider &&
      !placed.emitter.bounds().Overlaps(settings.bounds()))
    return Invalid(
        "position_m puts it outside the volume; it counts from the middle of the volume's floor");
  LW_RETURN_IF_ERROR(CheckRoom(placed.emitter, settings));
  placed.emitter.id = IdOf("", absl::StrFormat("%d %s", settings.emitters.size(), given.name()));
  return placed;
}

// A place that is wrong is left for its reader to refuse.
v1::Volume Grounded(v1::Volume volume, const Terrain& terrain) {
  const auto ground = [&](auto& message, const Vec3d& from_m) {
    if (!message.above_ground()) return;
    const absl::StatusOr<Vec3d> at_m =
        ReadPlace(message.has_position_m(), message.position_m(), true, terrain, from_m);
    if (!at_m.ok()) return;
    message.mutable_position_m()->set_z(at_m->z - from_m.z);
    message.clear_above_ground();
  };
  ground(volume, {});
  for (v1::VolumeEmitter& emitter : *volume.mutable_emitters())
    ground(emitter, VectorOf(volume.position_m()));
  return volume;
}

}  // namespace

absl::StatusOr<GivenEmitter> ReadVolumeEmitter(v1::VolumeEmitter given, const Terrain& terrain,
                                               const Vec3d& from_m) {
  if (given.name().size() > kLongestName)
    return Invalid("name has %d bytes; shorten it to %d", given.name().size(), kLongestName);
  double unused = 0;
  LW_RETURN_IF_ERROR(
      ReadOptional("lifetime_s", given.has_lifetime_s(), given.lifetime_s(), 1e-3, 3600, unused));
  const bool placed = given.has_position_m();
  const absl::StatusOr<Vec3d> at_m =
      ReadPlace(placed, given.position_m(), given.above_ground(), terrain, from_m);
  Assign(at_m.value_or(Vec3d{}), *given.mutable_position_m());
  given.clear_above_ground();
  LW_ASSIGN_OR_RETURN(GivenEmitter read, GivenEmitter::Read(given));
  LW_RETURN_IF_ERROR(at_m.status());
  return read;
}

absl::StatusOr<Thing> ReadSceneEmitter(v1::VolumeEmitter given, const Terrain& terrain,
                                       const SceneEdit& scene) {
  LW_ASSIGN_OR_RETURN(const auto own_m, scene.Mount(given.body(), given, given.above_ground()));
  LW_ASSIGN_OR_RETURN(GivenEmitter read, ReadVolumeEmitter(given, terrain));
  if (!read.once() && given.name().empty())
    return Invalid("name is empty; give a lasting emitter one, or set once");
  read.emitter.centre = own_m.value_or(read.emitter.centre);
  Assign(read.emitter.centre, *read.given.mutable_position_m());
  read.emitter.id = read.once() ? 0 : IdOf(scene.sender().owner, given.name());
  Thing thing{.what = read, .body = given.body()};
  thing.costs[read.emitter.kind == VolumeEmitterKind::kCollider ? Resource::kParts
                                                                : Resource::kVolumeSources] = 1;
  thing.costs[Resource::kOwnParts] = thing.costs[Resource::kParts];
  LW_ASSIGN_OR_RETURN(thing.lifetime_s, scene.LifetimeOf(given));
  return thing;
}

VolumeEmitterKind VolumeSettings::source() const {
  if (kind == VolumeKind::kMatter) return VolumeEmitterKind::kMatterSource;
  return kind == VolumeKind::kGas ? VolumeEmitterKind::kGasSource
                                  : VolumeEmitterKind::kLiquidSource;
}

int64_t VolumeSettings::cells() const {
  return grid.boxless ? particles::kMostWindowCells : grid.box.count();
}

int64_t VolumeSettings::most_particles() const {
  return std::max({liquid.most_particles, sph.most_particles, mpm.most_particles});
}

std::unique_ptr<Fluid> VolumeSettings::MakeFluid(
    Device& device, const std::shared_ptr<const Terrain>& terrain) const {
  const StaticScene scene = StaticSceneOf(terrain);
  if (solver == v1::Volume::kGas) return std::make_unique<GasSolver>(device, grid, gas, scene);
  if (solver == v1::Volume::kLiquid)
    return std::make_unique<LiquidSolver>(device, grid, liquid, scene);
  std::unique_ptr<ParticleFluid> fluid;
  if (solver == v1::Volume::kSph) {
    fluid = std::make_unique<SphSolver>(device, grid, sph, scene);
  } else {
    fluid = std::make_unique<MpmSolver>(device, grid, mpm, scene);
  }
  std::vector<bool> named;
  named.reserve(terrain->solid_names.size());
  for (const std::string& name : terrain->solid_names) named.push_back(!name.empty());
  fluid->WantLoadsOn(std::move(named));
  return fluid;
}

int64_t VolumeSettings::bytes() const {
  const int64_t read = kReadPlanes * cells() * int64_t{sizeof(float)};
  if (solver == v1::Volume::kSph) return read + SphSolver::BytesFor(grid, sph);
  if (solver == v1::Volume::kMpm) return read + MpmSolver::BytesFor(grid, mpm);
  if (kind == VolumeKind::kGas) return host_bytes() + GasSolver::BytesFor(grid);
  return host_bytes() + LiquidSolver::BytesFor(grid, liquid);
}

int64_t VolumeSettings::host_bytes() const {
  return (kReadPlanes * cells() + ParticleFloatsOf(*this)) * int64_t{sizeof(float)};
}

int64_t VolumeSettings::saved_bytes() const {
  const int planes = kind == VolumeKind::kGas ? 7 : solver == v1::Volume::kLiquid ? 4 : 0;
  return (planes * grid::GridLayout(grid.box.cells).floats + ParticleFloatsOf(*this)) *
         int64_t{sizeof(float)};
}

absl::StatusOr<VolumeSettings> ReadVolume(const v1::Volume& description, const Terrain& terrain) {
  const v1::Volume given = Grounded(description, terrain);
  LW_RETURN_IF_ERROR(CheckPlainName(given.name()));
  if (given.kind_case() == v1::Volume::KIND_NOT_SET)
    return Invalid("liquid, gas, sph and mpm are all unset; give one, as in `liquid: {}`");
  VolumeSettings settings{given.has_gas()   ? VolumeKind::kGas
                          : given.has_mpm() ? VolumeKind::kMatter
                                            : VolumeKind::kLiquid,
                          given.kind_case()};
  LW_ASSIGN_OR_RETURN(const Vec3d foot_m, ReadPlace(given.has_position_m(), given.position_m(),
                                                    given.above_ground(), terrain));
  settings.foot_m = foot_m;
  settings.placed = given;
  settings.grid.boxless = given.has_sph() && !given.has_size_m();
  LW_ASSIGN_OR_RETURN(settings.grid.box,
                      settings.grid.boxless ? ReadReach(given, foot_m) : ReadBox(given, foot_m));
  LW_RETURN_IF_ERROR(ReadGrid(given, settings));
  LW_RETURN_IF_ERROR(ReadSolver(given, settings));
  LW_RETURN_IF_ERROR(
      InRange("the number of emitters", given.emitters_size(), 0, kMostOwnEmitters).status());
  for (const v1::VolumeEmitter& emitter : given.emitters()) {
    const absl::StatusOr<GivenEmitter> placed = ReadOwnEmitter(emitter, settings, terrain, foot_m);
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("emitters[%d].", settings.emitters.size()), placed.status()));
    settings.emitters.push_back(*placed);
  }
  return settings;
}

absl::Status CheckRoom(const VolumeEmitter& source, const VolumeSettings& settings) {
  if (!settings.grid.boxless || !IsSource(source)) return absl::OkStatus();
  const double cell_m = settings.grid.box.cell_m,
               per_m3 = particles::kParticlesPerCell / std::pow(cell_m, 3);
  const VolumeEmitter grown = source.AtLeast(static_cast<float>(grid::kLeastWall * cell_m));
  // Seeding looks at all of its bounds.
  const Vec3d size_m = grown.bounds().HalfSize() * 2.0;
  const double particles =
      std::max<double>(grown.shape.Volume(), size_m.x * size_m.y * size_m.z / kMostEmptiness) *
      per_m3;
  if (particles <= static_cast<double>(settings.most_particles())) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("shape takes the room of %.0f particles, and sph.max_particles is %d; shrink "
                      "it, or raise that or cell_m",
                      particles, settings.most_particles()));
}

bool IsBuried(const Bounds& bounds, const Terrain& terrain) {
  return std::ranges::all_of(std::array{bounds.low, bounds.high, bounds.Centre()},
                             [&](const Vec3d& at_m) {
                               return bounds.high.z <= terrain.HeightAt(at_m.x, at_m.y) &&
                                      !terrain.solids.InHollow(bounds.Centre());
                             });
}

std::string AdviceOn(const VolumeSettings& settings, const Terrain& terrain) {
  if (IsBuried(settings.bounds(), terrain))
    return "it is under the ground, where nothing flows; raise position_m, or set above_ground";
  for (size_t index = 0; index < settings.emitters.size(); ++index) {
    const VolumeEmitter& body = settings.emitters[index].emitter;
    if (body.kind != VolumeEmitterKind::kCollider && IsBuried(body.bounds(), terrain))
      return absl::StrFormat(
          "emitters[%d] is under the ground, where it does nothing; raise it, or set above_ground",
          index);
  }
  return "";
}

}  // namespace leeward
