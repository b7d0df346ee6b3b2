#include "kernels/deform/batch.h"

#include "kernels/deform/small_batch.h"
#include "kernels/device/sequence.h"

namespace leeward::deform {
namespace {

std::vector<Body*> CollidingFirst(std::vector<Body*> bodies) {
  std::ranges::stable_partition(bodies,
                                [](const Body* body) { return body->params.self_collision; });
  return bodies;
}

template <class Kind, class Kernel>
void ForEachRun(Device& device, const char* name, const TableBuffer<Kind>& table,
                const Kernel& kernel) {
  int64_t begin = 0;
  for (const int64_t end : table.run_ends())
    device.ForEach(name, std::exchange(begin, end), end, kernel);
}

}  // namespace

Batch::Batch(Device& device, std::vector<Body*> bodies)
    : device_(device),
      bodies_(CollidingFirst(std::move(bodies))),
      scheme_(bodies_[0]->params.scheme),
      tables_(device, bodies_, scheme_),
      bases_(device, tables_.particles),
      points_(device, std::vector<Quad>(tables_.points)),
      velocities_(device, tables_.particles),
      loads_(device, tables_.particles),
      predicted_(device, tables_.particles),
      winds_(device, tables_.particles),
      forces_(device, std::vector<Quad>(tables_.faces.count() + 1)),
      walls_(device, kMostWalls * tables_.particles),
      nudges_(device, tables_.colliding),
      residuals_(device, scheme_.method == Method::kImplicit ? tables_.particles : 0),
      directions_(device, residuals_.size()),
      products_(device, residuals_.size()),
      keys_(device, tables_.colliding),
      order_(device, tables_.colliding),
      starts_(device, tables_.buckets + 1),
      contacts_(device, (kMostContacts + 1) * tables_.colliding),
      match_sums_(device, MatchShapes::kSums * tables_.rotations.size()),
      touched_(device, Touches::kPlanes * tables_.particles),
      touches_(device, touched_.size()),
      liquid_loads_(device),
      rows_(device),
      shapes_(device),
      grabs_(device),
      host_bases_(tables_.particles),
      host_points_(tables_.particles),
      host_velocities_(tables_.particles),
      host_loads_(tables_.particles) {}

bool Batch::Step(double time_s, double dt_s, const Environment& environment, Counts& counts) {
  const int substeps = std::max(static_cast<int>(std::ceil(dt_s * scheme_.substep_hz - 1e-6)), 1);
  const double substep_s = dt_s / substeps;
  Sequence sequence(device_, "deform.substeps", SmallBatch());
  Upload(time_s, dt_s, substep_s, environment);
  sequence.Cut();
  device_.ForEach("deform.air", tables_.particles, SampleWind{particles(), winds_.view()});
  for (int index = 0; index < substeps; ++index)
    Substep(index, static_cast<float>(substep_s), counts);
  sequence.Cut();
  Fetch();
  counts.substeps += substeps;
  if (!device_.status().ok()) return true;
  Download(time_s + dt_s, substep_s);
  DownloadAirForces();
  DownloadTouches(dt_s);
  DownloadElements();
  return !TearOverloaded(substeps, substep_s, counts);
}

// Explicit Euler moves at the old velocity, under the forces of the old places. The other two kinds
// find the new velocity first, and drift at that.
void Batch::Substep(int index, float dt_s, Counts& counts) {
  const Method method = scheme_.method;
  const bool drifts = method == Method::kSemiImplicit || method == Method::kImplicit;
  device_.ForEach(
      "deform.air", tables_.faces.count(),
      Blow{particles(), winds_.const_view(), tables_.faces.view(), forces_.view(), dt_s});
  if (scheme_.has_springs() && method != Method::kImplicit) PullSprings(index == 0, dt_s, counts);
  device_.ForEach(
      "deform.predict", tables_.particles,
      Predict{particles(), tables_.particle_faces.view(), forces_.const_view(),
              liquid_loads_.const_view(), grabs_.const_view(), predicted_.view(),
              static_cast<float>(index + 1) * dt_s, dt_s, method == Method::kExplicit ? dt_s : 0,
              scheme_.has_springs() ? 0 : dt_s});
  if (method == Method::kImplicit) {
    SolveImplicitly(dt_s, counts);
    PullSprings(index == 0, dt_s, counts);
  }
  if (scheme_.has_springs()) {
    device_.ForEach("deform.springs", tables_.particles,
                    SolveSprings{.particles = particles(),
                                 .slots = tables_.slots.view(),
                                 .dt_s = dt_s,
                                 .kick = method == Method::kImplicit ? 0.0f : 1.0f});
  }
  for (int pass = 0; pass < scheme_.iterations && !scheme_.has_springs(); ++pass)
    Project({dt_s, index == 0 && pass == 0, pass == 0, pass + 1 == scheme_.iterations}, index == 0,
            counts);
  CollideWithSelves(index == 0, dt_s);
  device_.ForEach("deform.finish", tables_.particles,
                  Finish{particles(),
                         predicted_.const_view(),
                         nudges_.const_view(),
                         walls_.const_view(),
                         shapes_.const_view(),
                         {touched_.view(), touches_.view()},
                         tables_.particles,
                         static_cast<float>(index + 1) * dt_s,
                         dt_s,
                         drifts ? dt_s : 0},
                  tables_.colliding > 0 ? TotalsTo(finished_.view(), 0) : TotalsTo());
}

void Batch::Project(const Pass& pass, bool first_substep, Counts& counts) {
  ProjectEdges edges{particles(), tables_.edges.view(), pass};
  if (scheme_.method == Method::kPbd) {
    edges.compliance_share = 0;
    edges.stiffness = static_cast<float>(IterationStiffness(scheme_.stiffness, scheme_.iterations));
  }
  ForEachRun(device_, "deform.project", tables_.tets,
             ProjectTets{particles(), tables_.tets.view(), pass, false, first_substep});
  ForEachRun(device_, "deform.project", tables_.edges, edges);
  ForEachRun(device_, "deform.project", tables_.volumes,
             ProjectTets{particles(), tables_.volumes.view(), pass, true});
  ForEachRun(
      device_, "deform.project", tables_.tethers,
      ProjectEdges{particles(), tables_.tethers.view(), {pass.dt_s, pass.first_of_step}, 0, 1, 0});
  device_.ForEach("deform.project", tables_.receivers.size(),
                  Collect{particles(), tables_.receivers.const_view(), tables_.slots.view()});
  for (const Body* body : bodies_) counts.projections += body->structure.constraints();
  if (!pass.last_of_substep) return;
  device_.ForEach("deform.project", tables_.roots.size(),
                  FollowTheLeader{particles(), predicted_.view(), tables_.rests.const_view(),
                                  tables_.roots.const_view(), tables_.strands.view()});
  for (const bool pulls : {false, true}) {
    device_.ForEach(
        "deform.project", tables_.rotations.size(),
        MatchShapes{particles(), tables_.rests.const_view(), tables_.matched.const_view(),
                    match_sums_.view(), tables_.rotations.view(), pulls, pass.dt_s});
  }
}

// The implicit step's force is that of where the particles will be.
void Batch::PullSprings(bool first_of_step, float dt_s, Counts& counts) {
  device_.ForEach("deform.springs", tables_.edges.count(),
                  deform::PullSprings{particles(), velocities_.const_view(), tables_.edges.view(),
                                      1, scheme_.method == Method::kImplicit ? -dt_s : 0,
                                      dt_s * dt_s, first_of_step});
  for (const Body* body : bodies_) counts.projections += body->structure.constraints();
}

void Batch::SolveImplicitly(float dt_s, Counts& counts) {
  using Stage = SolveSprings::Stage;
  const auto pull = [&](const Buffer<Quad>& u, float elastic, float along) {
    device_.ForEach(
        "deform.springs", tables_.edges.count(),
        deform::PullSprings{particles(), u.const_view(), tables_.edges.view(), elastic, along});
  };
  Sequence sequence(device_);
  const auto run = [&](Stage stage) {
    device_.ForEach(
        "deform.springs", tables_.particles,
        SolveSprings{particles(), tables_.slots.view(), residuals_.view(), directions_.view(),
                     products_.view(), stage, dt_s, 0, solve_.const_view()},
        {product_.view(), 0});
    if (stage == Stage::kTurn) return;
    sequence.SkipIf({});
    device_.ForEach("deform.springs", kItemGroup,
                    SteerSprings{stage, product_.const_view(), solve_.view(), stop_.view()});
    sequence.SkipIf(stop_.const_view());
  };
  const auto iterate = [&] {
    sequence.Cut();
    pull(directions_, 0, dt_s * dt_s);
    for (const Stage stage : {Stage::kMultiply, Stage::kDescend, Stage::kTurn}) run(stage);
  };
  pull(velocities_, 1, -dt_s);
  run(Stage::kStart);
  SpringSolve solve;
  RepeatUntil(device_, last_iterations_ + 2, SteerSprings::kMostIterations, iterate, [&] {
    int32_t stopped = 0;
    solve_.Fetch(0, {&solve, 1});
    stop_.Read(0, {&stopped, 1});
    return stopped != 0;
  });
  last_iterations_ = solve.iterations;
  counts.iterations += solve.iterations;
  if (solve.iterations == SteerSprings::kMostIterations && solve.square > solve.enough)
    ++counts.unconverged;
}

void Batch::CollideWithSelves(bool first_of_step, float dt_s) {
  const int64_t count = tables_.colliding;
  if (count == 0) return;
  Sequence sequence(device_);
  device_.ForEach(
      "deform.self", kItemGroup,
      PaceSearch{first_of_step, dt_s, finished_.const_view(), travel_.view(), stop_.view()});
  sequence.SkipIf(stop_.const_view());
  device_.ForEach("deform.self", count, HashParticles{particles(), keys_.view()});
  sorter_.Sort("deform.self", keys_.const_view(), count, order_.view(), starts_.view());
  device_.ForEach("deform.self", count,
                  FindContacts{particles(), tables_.rests.const_view(), order_.const_view(),
                               starts_.const_view(), contacts_.view(), count});
  sequence.SkipIf({});
  device_.ForEach("deform.self", count,
                  Repel{particles(), contacts_.const_view(), nudges_.view(), count, dt_s});
}

}  // namespace leeward::deform
