#include "server/layers/wetness/splashes.h"

#include <absl/strings/str_join.h>

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

// A splash that falls between the texels' centres grows, by up to this many of them.
constexpr float kLeastTexels = 1.25f;
// It keeps a film finite where a splash only grazes a surface.
constexpr double kMostPeakMm = 1e7;

}  // namespace

absl::StatusOr<WetSurface*> FindSurface(const WetSurfaces& surfaces, const std::string& name) {
  for (const std::unique_ptr<WetSurface>& surface : surfaces) {
    if (surface->info().name() == name) return surface.get();
  }
  const auto add = [](std::string* text, const auto& surface) { *text += surface->info().name(); };
  return absl::NotFoundError(absl::StrFormat("the world has no surface \"%.64s\"; it has: %.200s",
                                             name, absl::StrJoin(surfaces, ", ", add)));
}

absl::StatusOr<PlacedSplash> PlacedSplash::Read(const v1::Splash& given,
                                                const WetSurfaces& surfaces,
                                                const Terrain& terrain) {
  PlacedSplash splash;
  LW_ASSIGN_OR_RETURN(splash.centre_m, ReadPlace(given.has_position_m(), given.position_m(),
                                                 given.above_ground(), terrain));
  LW_ASSIGN_OR_RETURN(const Vec3d direction, Finite("direction", given.direction()));
  splash.direction = Normalized(direction);
  LW_RETURN_IF_ERROR(
      ReadOptional("radius_m", given.has_radius_m(), given.radius_m(), 1e-4, 100, splash.radius_m));
  LW_ASSIGN_OR_RETURN(splash.litres, InRange("litres", given.litres(), 1e-9, 1e6));
  if (!given.surface().empty()) {
    LW_ASSIGN_OR_RETURN(splash.only, FindSurface(surfaces, given.surface()));
  }
  return splash;
}

std::string PlacedSplash::Land(const WetSurfaces& surfaces, double time_s) const {
  std::vector<std::pair<WetSurface*, surface::Splash>> hits;
  double litres_a_mm = 0, least_capacity_mm = HUGE_VAL;
  for (const std::unique_ptr<WetSurface>& surface : surfaces) {
    if (only != nullptr && only != surface.get()) continue;
    const Pose pose = surface->motion().At(time_s);
    surface::Splash own{Cast<float>(pose.ToOwn(centre_m)), static_cast<float>(radius_m),
                        Cast<float>(pose.Unturned(direction))};
    double caught = surface->solver().Catch(own);
    for (const float most_m = kLeastTexels * surface->solver().WidestUnder(own);
         caught == 0 && own.radius_m < most_m;) {
      own.radius_m = Min(Max(1.5f * own.radius_m, most_m / 16), most_m);
      caught = surface->solver().Catch(own);
    }
    if (!(caught > 0)) continue;
    litres_a_mm += caught;
    least_capacity_mm = std::min(least_capacity_mm, surface->info().capacity_mm());
    hits.emplace_back(surface.get(), own);
  }
  if (hits.empty()) return "it hit no surface";
  const double peak_mm = std::min(litres / litres_a_mm, kMostPeakMm);
  for (const auto& [surface, own] : hits) surface->solver().Add(own, peak_mm);
  if (peak_mm <= 2 * least_capacity_mm) return {};
  return absl::StrFormat(
      "it is %.2g mm thick at its middle, and what is over capacity_mm of %g drips off", peak_mm,
      least_capacity_mm);
}

}  // namespace leeward
