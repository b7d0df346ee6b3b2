#include "kernels/surface/experiment.h"

#include "kernels/math/dual_quaternion.h"
#include "kernels/status.h"

namespace leeward::surface {
namespace {

constexpr double kDropL = 0.01, kDropRadiusM = 0.08, kUphillM = 0.2;

Vec3d Downhill(double slope_deg) {
  return {std::cos(slope_deg * kRadiansADegree), 0, -std::sin(slope_deg * kRadiansADegree)};
}

// Open edges and diagonals go. The distance weight's reference is the mean of both texels' links.
void FixShares(TexelGraph& graph, double tuned_m) {
  std::erase_if(graph.links, [](const TexelGraph::Link& link) {
    return link.to < 0 || link.across_m == Vec3f{};
  });
  const auto step_of = [&](const TexelGraph::Link& link) {
    return graph.cells[link.to].centre_m - graph.cells[link.from].centre_m;
  };
  std::vector<float> sums_m(graph.cells.size()), counts(graph.cells.size());
  for (const TexelGraph::Link& link : graph.links) {
    for (const int cell : {link.from, link.to}) {
      sums_m[cell] += Length(step_of(link));
      ++counts[cell];
    }
  }
  for (TexelGraph::Link& link : graph.links) {
    const float reference_m =
        (sums_m[link.from] / counts[link.from] + sums_m[link.to] / counts[link.to]) / 2;
    const float weight = Min(reference_m / Length(step_of(link)), 1.0f);
    const auto length_m = static_cast<float>(weight * graph.cells[link.from].area_m2 / tuned_m);
    link.across_m = Normalized(step_of(link)) * length_m;
    link.conductance = static_cast<float>(length_m / tuned_m);
  }
}

struct Moments {
  double plain_sum_mm = 0, litres = 0;
  Vec3d centre_m;
  Vec2d spread_m2;
};

Moments MomentsOf(const FilmSolver& solver) {
  const std::vector<float> film = solver.Read(kFilm);
  Moments sums;
  for (size_t index = 0; index < film.size(); ++index) {
    const TexelGraph::Cell& cell = solver.graph().cells[index];
    const double litres = double{cell.area_m2} * film[index];
    const Vec3d at_m = Cast<double>(cell.centre_m);
    sums.plain_sum_mm += film[index];
    sums.litres += litres;
    sums.centre_m += at_m * litres;
    sums.spread_m2.x += litres * at_m.x * at_m.x;
    sums.spread_m2.y += litres * at_m.y * at_m.y;
  }
  const Vec3d centre_m = sums.centre_m / sums.litres;
  return {sums.plain_sum_mm,
          sums.litres,
          centre_m,
          {sums.spread_m2.x / sums.litres - centre_m.x * centre_m.x,
           sums.spread_m2.y / sums.litres - centre_m.y * centre_m.y}};
}

}  // namespace

Triangles Square(double side_m, double slope_deg, const UvLayout& layout) {
  const double c = std::cos(layout.turn_deg * kRadiansADegree);
  const double s = std::sin(layout.turn_deg * kRadiansADegree);
  const double fit = 1 / (std::abs(c) + std::abs(s));
  Triangles square{.corners = {{0, 1, 3}, {0, 3, 2}}};
  std::vector<Vec2d> uvs;
  for (const double y : {-0.5, 0.5}) {
    for (const double x : {-0.5, 0.5}) {
      square.vertices.push_back((Downhill(slope_deg) * x + Vec3d{0, y, 0}) * side_m);
      uvs.push_back({0.5 + fit * (c * x - s * y) / layout.stretch, 0.5 + fit * (s * x + c * y)});
    }
  }
  for (const auto& [i, j, k] : square.corners) square.uvs.push_back({uvs[i], uvs[j], uvs[k]});
  return square;
}

absl::StatusOr<DropResult> RunDrop(Device& device, const DropTrial& trial) {
  return RunDrop(device, trial, Square(trial.side_m, trial.slope_deg, trial.layout));
}

absl::StatusOr<DropResult> RunDrop(Device& device, const DropTrial& trial, const Triangles& mesh) {
  LW_ASSIGN_OR_RETURN(TexelGraph baked, Bake(mesh, trial.resolution));
  if (trial.rule == DropTrial::Rule::kFixedShare) FixShares(baked, trial.tuned_m);
  const DeviceGraph graph(device, std::move(baked));
  FilmSolver solver(device, graph, trial.material, trial.most_substeps);
  const Splash drop{Cast<float>(Downhill(trial.slope_deg) * -kUphillM), kDropRadiusM};
  solver.Add(drop, kDropL / solver.Catch(drop));
  const Moments first = MomentsOf(solver);

  int substeps = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < trial.steps; ++step) {
    solver.Step(trial.seconds / trial.steps, {});
    substeps += solver.last_substeps();
  }
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  const Moments last = MomentsOf(solver);
  LW_RETURN_IF_ERROR(device.status());
  return DropResult{
      Length(last.centre_m - first.centre_m),
      {last.spread_m2.x - first.spread_m2.x, last.spread_m2.y - first.spread_m2.y},
      substeps,
      static_cast<double>(solver.memo().limited) / std::max(1.0, 1.0 * solver.updates()),
      last.plain_sum_mm,
      first.plain_sum_mm,
      last.litres,
      first.litres,
      wall.count()};
}

}  // namespace leeward::surface
