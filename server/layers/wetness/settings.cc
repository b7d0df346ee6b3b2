#include "server/layers/wetness/settings.h"

#include <bit>

#include "server/layers/common/seat.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr double kFastestMps = 10, kMostDiffusionM2ps = 1, kSecondsAnHour = 3600;

// In the order of the presets, and in SI units but for millimetres. They are chosen to look right.
constexpr surface::Material kPresets[] = {{2e-5, 0.1, 1, 0.02, 0.1, 6 / kSecondsAnHour, 0.005},
                                          {1e-5, 0.01, 5, 0.2, 1, 0, 0.0002},
                                          {2e-6, 0.02, 3, 0.1, 0.15, 0, 0.0005},
                                          {5e-6, 0.04, 2, 0.05, 0.1, 0, 0.001}};

absl::StatusOr<surface::Material> ReadMaterial(const v1::SurfaceMaterial& given) {
  LW_RETURN_IF_ERROR(InRange("preset", given.preset(), 0, std::size(kPresets)).status());
  surface::Material material = kPresets[std::max<int>(given.preset(), 1) - 1];
  double unit_m2ps = surface::kUnitDiffusionM2ps, unit_mps = surface::kUnitSpeedMps;
  if (given.has_tuned_at()) {
    if (!given.has_saturation_transfer_factor() && !given.has_geometry_transfer_factor())
      return Invalid("tuned_at has no factor to convert; give one, or leave it out");
    surface::Tuning tuning;
    LW_ASSIGN_OR_RETURN(tuning.spacing_m,
                        InRange("tuned_at.spacing_m", given.tuned_at().spacing_m(), 1e-5, 10));
    LW_ASSIGN_OR_RETURN(tuning.step_s,
                        InRange("tuned_at.step_s", given.tuned_at().step_s(), 1e-4, 100));
    unit_m2ps = tuning.DiffusionOf(1);
    unit_mps = tuning.SpeedOf(1);
  }
  const struct {
    const char* name;
    bool set;
    double value, unit, least, most;
    double* into;
  } fields[] = {
      {"saturation_transfer_factor", given.has_saturation_transfer_factor(),
       given.saturation_transfer_factor(), unit_m2ps, 0, kMostDiffusionM2ps / unit_m2ps,
       &material.diffusion_m2ps},
      {"geometry_transfer_factor", given.has_geometry_transfer_factor(),
       given.geometry_transfer_factor(), unit_mps, 0, kFastestMps / unit_mps, &material.speed_mps},
      {"capacity_mm", given.has_capacity_mm(), given.capacity_mm(), 1, 1e-3, 1e6,
       &material.capacity_mm},
      {"absorption_mm_per_s", given.has_absorption_mm_per_s(), given.absorption_mm_per_s(), 1, 0,
       1e3, &material.absorption_mm_per_s},
      {"soak_mm", given.has_soak_mm(), given.soak_mm(), 1, 0, 1e3, &material.soak_mm},
      {"evaporation_mm_per_h", given.has_evaporation_mm_per_h(), given.evaporation_mm_per_h(),
       1 / kSecondsAnHour, 0, 1e5, &material.evaporation_mm_per_s},
      {"wind_factor", given.has_wind_factor(), given.wind_factor(), 1, 0, 1,
       &material.wind_factor}};
  for (const auto& field : fields) {
    if (!field.set) continue;
    LW_ASSIGN_OR_RETURN(const double value,
                        InRange(field.name, field.value, field.least, field.most));
    *field.into = value * field.unit;
  }
  return material;
}

}  // namespace

absl::StatusOr<SurfaceSettings> ReadSurface(const v1::Surface& given, const Terrain& terrain) {
  LW_RETURN_IF_ERROR(CheckPlainName(given.name()));
  SurfaceSettings settings;
  LW_ASSIGN_OR_RETURN(settings.pose.position_m,
                      given.body().empty() ? ReadPlace(given.has_position_m(), given.position_m(),
                                                       given.above_ground(), terrain)
                                           : ReadSeat(given.position_m(), given.above_ground()));
  settings.body = given.body();
  LW_ASSIGN_OR_RETURN(settings.pose.turn, ReadRotation(given.rotation_deg()));
  LW_RETURN_IF_ERROR(ReadOptional("resolution", given.has_resolution(), given.resolution(), 16,
                                  2048, settings.resolution));
  if (!std::has_single_bit(static_cast<unsigned>(settings.resolution)))
    return Invalid("resolution is %d; give a power of two", settings.resolution);
  LW_RETURN_IF_ERROR(ReadOptional("max_substeps", given.has_max_substeps(), given.max_substeps(), 1,
                                  256, settings.most_substeps));
  LW_RETURN_IF_ERROR(
      ReadOptional("reach_m", given.has_reach_m(), given.reach_m(), 1, 1e6, settings.reach_m));
  const absl::StatusOr<surface::Material> material = ReadMaterial(given.material());
  LW_RETURN_IF_ERROR(Within("material.", material.status()));
  settings.material = *material;
  return settings;
}

std::vector<std::string> AdviceOn(const SurfaceSettings& settings, const surface::TexelGraph& graph,
                                  double tick_s) {
  std::vector<std::string> advice;
  const auto cells = static_cast<double>(graph.cells.size());
  if (graph.overlap_share > 0.01) {
    advice.push_back(
        absl::StrFormat("%.0f%% of its UVs overlap or repeat, and its texture shows the wettest of "
                        "those places; give it UVs like a light map's",
                        100 * graph.overlap_share));
  }
  if (cells < 0.02 * graph.resolution * graph.resolution)
    advice.push_back(absl::StrFormat(
        "its UVs cover only %.0f texels; give it UVs that fill the texture", cells));
  const double texel_m = std::sqrt(graph.area_m2 / cells);
  const double substeps = tick_s * (settings.material.speed_mps / texel_m +
                                    4 * settings.material.diffusion_m2ps / (texel_m * texel_m));
  if (substeps > settings.most_substeps) {
    advice.push_back(
        absl::StrFormat("texels of %.2g m need about %.0f substeps, so the liquid will run slowly; "
                        "raise max_substeps, or lower the resolution",
                        texel_m, substeps));
  }
  return advice;
}

}  // namespace leeward
