#include "server/layers/river/start.h"

#include "server/layers/river/lakes.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr double kLongestSpinUpS = 7 * 86'400;
// Sources act at a step's end, so a dry world's first steps must not be long.
constexpr float kLongestSpinUpStepS = 2;

absl::Status SpinUp(double seconds, const RiverSettings& settings, const LayerContext& context,
                    RiverSolver& solver) {
  for (double done_s = 0; done_s < seconds && solver.sound() && solver.status().ok();) {
    if (!context.progress("running the river", done_s / seconds))
      return absl::CancelledError("the spin-up was cancelled");
    const float dt_s = std::min(solver.StableStep(), kLongestSpinUpStepS);
    solver.Step(dt_s, {settings.sources, settings.NetRainMps(settings.rain_mm_per_h)});
    done_s += dt_s;
  }
  solver.OpenLedger();
  return solver.status();
}

}  // namespace

absl::Status StartRiver(const v1::World& world, const RiverSettings& settings,
                        const LayerContext& context, RiverSolver& solver) {
  const v1::River& river = world.river();
  LW_RETURN_IF_ERROR(CheckRange("spin_up_s", river.spin_up_s(), 0, kLongestSpinUpS));
  LW_ASSIGN_OR_RETURN(const FirstWater water, ReadFirstWater(world, settings, context));
  solver.SetEdgeLevels(water.EdgeLevels(settings.bed));
  const bool fits = solver.Fill([&](const Place2& cell, double bed_m) {
    return Flowf{.density = static_cast<float>(water.DepthAt(settings.bed, cell, bed_m))};
  });
  if (!fits) return TooWet(settings);
  return SpinUp(context.resuming ? 0 : river.spin_up_s(), settings, context, solver);
}

}  // namespace leeward
