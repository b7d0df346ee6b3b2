#include "server/selftest/surface_trial.h"

#include "kernels/status.h"
#include "kernels/surface/experiment.h"

namespace leeward {

absl::StatusOr<std::vector<float>> RunSurfaceTrial(Device& device, int steps) {
  LW_ASSIGN_OR_RETURN(surface::TexelGraph baked,
                      surface::Bake(surface::Square(0.5, 40, {.turn_deg = 30, .stretch = 2}), 64));
  const surface::DeviceGraph graph(device, std::move(baked));
  surface::FilmSolver solver(device, graph, {1e-4, 0.3, 1, 0.05, 0.1, 0.01, 0.01}, 8);
  solver.Expose(0, std::vector<float>(graph.graph().cells.size() / 2, 1));
  solver.Add({{0.1f, 0, -0.08f}, 0.1f, {0, 0, -1}}, 2);
  for (int step = 0; step < steps; ++step)
    solver.Step(0.05, {.wind_mps = {0, 4, 0}, .rain_mm_per_s = 0.2f});
  std::vector<float> values = solver.Read(surface::kFilm);
  for (const float soaked_mm : solver.Read(surface::kSoaked)) values.push_back(soaked_mm);
  values.push_back(static_cast<float>(10 * solver.memo().injected_l));
  values.push_back(static_cast<float>(10 * solver.memo().drained_l));
  return values;
}

}  // namespace leeward
