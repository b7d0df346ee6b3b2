#include "server/layers/volumes/particle_settings.h"

#include "kernels/mpm/layout.h"
#include "server/layers/common/messages.h"

namespace leeward {
namespace {

constexpr int64_t kSplashParticles = 20'000, kUsualParticles = 1'000'000;
// Ranks run to twice the count where a search wraps.
constexpr int64_t kMostSphParticles = kMostParticles / 2;
constexpr double kSplashDepthCells = 4;

int64_t UsualParticles(const VolumeBox& box) {
  return std::min(particles::kParticlesPerCell * box.count(), kUsualParticles);
}

}  // namespace

absl::Status ReadSph(const v1::Sph& given, VolumeSettings& settings) {
  SphParams& params = settings.sph;
  const VolumeBox& box = settings.grid.box;
  if (!v1::Sph::Solver_IsValid(given.solver()))
    return Invalid(
        "solver is unknown; give divergence_free, position_based or weakly_compressible");
  if (given.solver() != v1::Sph::SOLVER_UNSPECIFIED)
    params.method = static_cast<SphParams::Method>(given.solver());
  if (given.has_iterations() && params.method != SphParams::Method::kPositionBased)
    return Invalid("iterations is for the position_based solver; leave it out");
  params.most_particles =
      settings.grid.boxless ? kSplashParticles : std::max<int64_t>(UsualParticles(box), 64);
  params.depth_m = box.cell_m * (settings.grid.boxless ? kSplashDepthCells : box.cells.z);
  LW_RETURN_IF_ERROR(ReadOptional("iterations", given.has_iterations(), given.iterations(), 1, 32,
                                  params.iterations));
  for (const auto& [field, set, value, low, high, into] :
       {std::tuple("depth_m", given.has_depth_m(), given.depth_m(), box.cell_m, 1024 * box.cell_m,
                   &params.depth_m),
        {"density_kgm3", given.has_density_kgm3(), given.density_kgm3(), 1, 25'000,
         &params.density_kgm3},
        {"surface_tension_npm", given.has_surface_tension_npm(), given.surface_tension_npm(), 0,
         1e4, &params.tension_npm},
        {"soak_s", given.has_soak_s(), given.soak_s(), 0.01, 3600, &params.soak_s}}) {
    LW_RETURN_IF_ERROR(ReadOptional(field, set, value, low, high, *into));
  }
  return ReadOptional("max_particles", given.has_max_particles(), given.max_particles(), 64,
                      kMostSphParticles, params.most_particles);
}

absl::Status ReadMpm(const v1::Mpm& given, VolumeSettings& settings) {
  using enum mpm::Model;
  if (given.material() == v1::Mpm::MATERIAL_UNSPECIFIED ||
      !v1::Mpm::Material_IsValid(given.material()))
    return Invalid("material is unset or unknown; give jelly, snow, sand or mud");
  MpmParams& params = settings.mpm = MpmParams::Of(static_cast<mpm::Model>(given.material()));
  params.most_particles = std::max<int64_t>(UsualParticles(settings.grid.box), 64);
  const mpm::Model any = params.model;
  for (const auto& [field, model, set, value, low, high, into] :
       {std::tuple("density_kgm3", any, given.has_density_kgm3(), given.density_kgm3(), 1.0,
                   25'000.0, &params.density_kgm3),
        {"youngs_modulus_pa", any, given.has_youngs_modulus_pa(), given.youngs_modulus_pa(), 100,
         1e9, &params.youngs_pa},
        {"poissons_ratio", any, given.has_poissons_ratio(), given.poissons_ratio(), 0, 0.49,
         &params.poisson},
        {"wall_friction", any, given.has_wall_friction(), given.wall_friction(), 0, 100,
         &params.wall_friction},
        {"critical_compression", kSnow, given.has_critical_compression(),
         given.critical_compression(), 1e-4, 0.5, &params.compression},
        {"critical_stretch", kSnow, given.has_critical_stretch(), given.critical_stretch(), 1e-4,
         0.5, &params.stretch},
        {"hardening", kSnow, given.has_hardening(), given.hardening(), 0, 30, &params.hardening},
        {"friction_deg", kSand, given.has_friction_deg(), given.friction_deg(), 5, 60,
         &params.friction_deg},
        {"yield_pa", kMud, given.has_yield_pa(), given.yield_pa(), 0, 1e8, &params.yield_pa},
        {"viscosity_pas", kMud, given.has_viscosity_pas(), given.viscosity_pas(), 0, 1e8,
         &params.viscosity_pas}}) {
    if (set && model != params.model)
      return Invalid("%s is for %s; leave it out", field,
                     model == kSnow   ? "snow"
                     : model == kSand ? "sand"
                                      : "mud");
    LW_RETURN_IF_ERROR(ReadOptional(field, set, value, low, high, *into));
  }
  return ReadOptional("max_particles", given.has_max_particles(), given.max_particles(), 64,
                      kMostParticles, params.most_particles);
}

}  // namespace leeward
