#include "kernels/grid/mac_grid.h"

#include <algorithm>

#include "kernels/grid/flow_kernels.h"

namespace leeward {
namespace {

using grid::ForEachPlace;
using grid::Launch;

// Multigrid pays when diffusion reaches farther than about two cells in a step.
constexpr double kHeavyInertia = 0.25;
// A solve that leaves this much has no solution, as when a piston squeezes a sealed room. The fluid
// then gives a little, for that step.
constexpr double kHopeless = 0.05;
constexpr float kGive = 0.01f;
// How many times as fast as the fastest wind the air that it blows in may have to leave.
constexpr double kFastestOutlet = 2;

}  // namespace

MacGrid::MacGrid(Device& device, const GridParams& params, const grid::GridLayout& shape)
    : CellFrame(params),
      velocity(device, shape, 3),
      fill(device, shape),
      pressure(device, shape),
      scratch(device, shape),
      distances(device, shape),
      open(device, shape, 3),
      wall(device, shape, 3),
      solver(device, shape),
      device_(device),
      shape_(shape),
      fixed_(device, shape),
      fixed_owners_(device),
      owners_(device),
      placed_(device),
      pushes_(device),
      rim_(device),
      heads_(device) {}

MacGrid::MacGrid(Device& device, const GridParams& params, const StaticScene& scene)
    : MacGrid(device, params, grid::GridLayout(params.box.cells)) {
  const NodeLattice nodes{params.box.origin_m, params.box.cell_m, params.box.cells};
  const NodeDistances found = scene.DistancesAt(nodes, grid::kLeastWall, grid::kFarCells);
  std::vector<float> measured(shape_.floats, grid::kFarCells);
  std::vector<int32_t> owners(shape_.floats, grid::kNoOwner);
  ForEachPlace({}, nodes.last(), [&](const Vec3i& node) {
    measured[shape_.IndexOf(node)] = found.cells[nodes.IndexOf(node)];
    const int32_t number = found.nearest_solids[nodes.IndexOf(node)];
    if (number == NodeDistances::kNoSolid) return;
    owners[shape_.IndexOf(node)] = grid::OwnerOfStatic(number);
    const PlacedSolid& placed = scene.solids.placed()[number];
    if (placed.solid().wants_load) loads_.AddStatic(number, placed);
  });
  fixed_owners_.Assign(owners);
  owners_.Assign(owners);
  ForEachPlace({1, 1, 1}, shape_.cells + Vec3i{1, 1, 1},
               [&](const Vec3i& node) { has_fixed_solids_ |= measured[shape_.IndexOf(node)] < 1; });
  if (has_fixed_solids_) beds_ = grid::FindBeds(shape_, measured);
  fixed_.buffer().Write(0, measured);
  distances.buffer().Write(0, measured);
  std::vector<float> full(shape_.floats, grid::kGhostFill);
  ForEachPlace({1, 1, 1}, shape_.cells, [&](const Vec3i& cell) { full[shape_.IndexOf(cell)] = 1; });
  fill.buffer().Write(0, full);
  OpenFaces();
}

bool MacGrid::PlaceColliders(std::vector<CellEmitter> colliders) {
  if (std::ranges::equal(colliders, colliders_, SameCollider)) return false;
  colliders_ = std::move(colliders);
  placed_.Assign(colliders_);
  Launch(device_, "grid.colliders",
         grid::PlaceColliders{shape_, placed_.const_view(), fixed_.in(), fixed_owners_.const_view(),
                              distances.out(), owners_.view()});
  OpenFaces();
  return true;
}

void MacGrid::OpenFaces() {
  Launch(device_, "grid.faces",
         grid::OpenFaces{shape_, params().open_sides, placed_.const_view(), fixed_.in(),
                         distances.in(), open.out(), wall.out()});
  device_.ForEach("grid.rim", WholeGroups(rim_.size()),
                  grid::SetRim{rim_.const_view(), open.out(), wall.out()});
}

// The pressure outside lies half a cell from the one inside.
void MacGrid::SurroundWithWater(const Surroundings& water) {
  std::vector<grid::RimFace> heads;
  rim_speed_ = 0;
  for (int side = 0; side < 4; ++side) {
    const int axis = side / 2, high = side % 2;
    if (!grid::HasSide(params().open_sides, axis, high)) continue;
    Vec3i first{1, 1, 1}, last{shape_.cells.x, shape_.cells.y, 1};
    first[axis] = last[axis] = 1 + high * shape_.cells[axis];
    ForEachPlace(first, last, [&](Vec3i face) {
      const Vec3d foot_m = ToWorld(Cast<float>(face) + grid::OffsetOf(axis));
      rim_speed_ = Max(rim_speed_, Length(water.velocity_mps(foot_m)) / cell_m());
      auto depth = static_cast<float>((water.level_m(foot_m.x, foot_m.y) - foot_m.z) / cell_m());
      for (; depth > 0 && face.z <= shape_.cells.z; --depth, ++face.z)
        heads.push_back({static_cast<int32_t>(shape_.IndexOf(face) + axis * shape_.floats), false,
                         high == 0 ? 2 * depth : -2 * depth});
    });
  }
  heads_.Assign(heads);
}

void MacGrid::PressRim(float fall) {
  device_.ForEach("grid.press", WholeGroups(heads_.size()),
                  grid::PressRim{fall, heads_.const_view(), velocity.out()});
}

void MacGrid::Surround(const Surroundings& surroundings) {
  if (surroundings.level_m) return SurroundWithWater(surroundings);
  std::vector<grid::RimFace> rim, inlets;
  double inflow = 0, outlets = 0;
  const auto at = [&](const Vec3i& place, int axis, bool ghost, float speed) {
    return grid::RimFace{static_cast<int32_t>(shape_.IndexOf(place) + axis * shape_.floats), ghost,
                         speed};
  };
  rim_speed_ = 0;
  for (int side = 0; side < 6; ++side) {
    const int axis = side / 2, high = side % 2;
    if (!grid::HasSide(params().open_sides, axis, high)) continue;
    // The ghosts on an edge belong to the first open side that has them.
    Vec3i first, last = shape_.cells + Vec3i{1, 1, 1};
    for (int earlier = 0; earlier < axis; ++earlier) {
      first[earlier] += grid::HasSide(params().open_sides, earlier, 0) ? 1 : 0;
      last[earlier] -= grid::HasSide(params().open_sides, earlier, 1) ? 1 : 0;
    }
    first[axis] = last[axis] = high * last[axis];
    ForEachPlace(first, last, [&](const Vec3i& ghost) {
      const Vec3d point_m = ToWorld(Cast<float>(ghost) + Vec3f{0.5f, 0.5f, 0.5f});
      const Vec3f flow = surroundings.velocity_mps(point_m) / cell_m();
      rim_speed_ = Max(rim_speed_, Length(flow));
      Vec3i face = ghost;
      face[axis] += 1 - high;
      if (shape_.Holds(Cast<float>(face), axis) > 0) {
        const float inward = high == 0 ? flow[axis] : -flow[axis];
        if (surroundings.is_forced && surroundings.is_forced(point_m)) {
          rim.push_back(at(face, axis, false, flow[axis]));
        } else if (inward > 0.1f * Length(flow)) {
          inlets.push_back(at(face, axis, false, flow[axis]));
          inflow += inward;
        } else {
          ++outlets;
        }
      }
      for (int other = 0; other < 3; ++other) {
        if (other != axis) rim.push_back(at(ghost, other, true, flow[other]));
      }
    });
  }
  // The wind can be squeezed or drained, and so come from all around. That would leave in a jet.
  if (inflow <= kFastestOutlet * rim_speed_ * outlets)
    rim.insert(rim.end(), inlets.begin(), inlets.end());
  if (rim.empty() && rim_.size() == 0) return;
  rim_.Assign(rim);
  OpenFaces();
}

void MacGrid::Push(const grid::Field& from, const Vec3f& change,
                   std::span<const CellEmitter> bodies) {
  pushes_.Assign(bodies);
  Launch(device_, "grid.push",
         grid::Push{shape_, change, pushes_.const_view(), from.in(), velocity.out()});
}

grid::SolveReport MacGrid::Solve(grid::Field& x, float guess) {
  const grid::SolveReport report =
      solver.Solve(x, guess, params().tolerance, params().most_iterations);
  iterations += report.iterations;
  unconverged += report.converged ? 0 : 1;
  return report;
}

void MacGrid::Diffuse(grid::Field& field, int axis, int plane, double inertia) {
  // A grid one cell thick is a flow in two dimensions, which its sides do not drag.
  grid::Sides free_sides = params().open_sides;
  for (int a = 0; a < 3; ++a) free_sides |= shape_.cells[a] == 1 ? 3U << 2 * a : 0;
  Launch(device_, "grid.sort_out",
         grid::SortOutDiffusion{shape_, axis, free_sides, fill.in(), open.in(), distances.in(),
                                scratch.out()});
  Launch(device_, "grid.pose_diffusion",
         grid::PoseDiffusion{shape_, axis, plane, static_cast<float>(inertia), scratch.in(),
                             open.in(), wall.in(), field.in(), solver.links(), solver.leak(),
                             solver.right_side()});
  solver.Prepare(inertia < kHeavyInertia);
  Solve(scratch, 0);
  Launch(device_, "grid.add", grid::AddToPlane{shape_, plane, scratch.in(), field.out()});
}

void MacGrid::DiffuseVelocity(double dt_s) {
  for (int axis = 0; axis < 3 && params().viscosity_m2ps > 0; ++axis) {
    if (shape_.cells[axis] > 1)
      Diffuse(velocity, axis, axis, cell_m() * cell_m() / (params().viscosity_m2ps * dt_s));
  }
}

void MacGrid::DiffuseScalar(grid::Field& field, int plane, double diffusion_m2ps, double dt_s) {
  if (diffusion_m2ps > 0)
    Diffuse(field, grid::kCentres, plane, cell_m() * cell_m() / (diffusion_m2ps * dt_s));
}

void MacGrid::Project(double dt_s, bool unknown_elsewhere, const grid::In& expansion) {
  const auto solve = [&](float give, float guess) {
    Launch(device_, "grid.pose_pressure",
           grid::PosePressure{shape_, give, fill.in(), open.in(), wall.in(), velocity.in(),
                              expansion, solver.links(), solver.leak(), solver.right_side()});
    solver.Prepare();
    return Solve(pressure, guess);
  };
  // In a sealed room, what expands squeezes the rest. This much give allows that, and takes effect
  // only over twice the grid's length.
  const float length = 2.0f * std::max({shape_.cells.x, shape_.cells.y, shape_.cells.z});
  last_solve = solve(expansion.empty() ? 0 : 1 / (length * length),
                     pressure_dt_s_ > 0 ? static_cast<float>(dt_s / pressure_dt_s_) : 0);
  if (last_solve.residual > kHopeless) solve(kGive, 0);
  pressure_dt_s_ = dt_s;
  Launch(device_, "grid.subtract",
         grid::SubtractGradient{shape_, unknown_elsewhere, kFastestFlowMps / cell_m(), fill.in(),
                                open.in(), wall.in(), pressure.in(), velocity.out()},
         fastest_);
}

double MacGrid::TakeSpeed() {
  const double peak = fastest_.Take().peak;
  return std::isfinite(peak) ? std::min<double>(peak, kFastestFlowMps / cell_m()) : peak;
}

void MacGrid::SumLoads(double weight_mps2, bool on_static) {
  const auto weight = static_cast<float>(weight_mps2 * pressure_dt_s_ / params().box.cell_m);
  loads_.Sum({.shape = shape_,
              .weight = weight,
              .colliders = placed_.const_view(),
              .owners = owners_.const_view(),
              .distances = distances.in(),
              .fill = fill.in(),
              .pressure = pressure.in()},
             colliders_, on_static);
}

std::vector<ColliderLoad> MacGrid::TakeLoads(double density_kgm3) const {
  const double h = params().box.cell_m;
  return loads_.Take(density_kgm3 * h * h * h * h / pressure_dt_s_);
}

void MacGrid::Restore(std::span<const float> arrays, double pressure_dt_s) {
  pressure_dt_s_ = pressure_dt_s;
  solver.Clear();
  for (grid::Field* field : {&scratch, &pressure, &velocity}) field->Clear();
  if (arrays.empty()) return;
  pressure.buffer().Write(0, arrays.first(shape_.floats));
  velocity.buffer().Write(0, arrays.subspan(shape_.floats, 3 * shape_.floats));
}

std::vector<float> MacGrid::ReadCells(const grid::Field& field, int plane) const {
  std::vector<float> all(shape_.floats), values;
  field.buffer().Read(plane * shape_.floats, all);
  values.reserve(params().box.count());
  ForEachPlace({1, 1, 1}, {1, shape_.cells.y, shape_.cells.z}, [&](const Vec3i& first) {
    const auto row = all.begin() + shape_.IndexOf(first);
    values.insert(values.end(), row, row + shape_.cells.x);
  });
  return values;
}

std::vector<Vec3f> MacGrid::ReadVelocitiesMps() const {
  const std::vector<float> faces = velocity.Read();
  std::vector<Vec3f> values;
  values.reserve(params().box.count());
  ForEachPlace({1, 1, 1}, shape_.cells, [&](const Vec3i& cell) {
    const auto sum = [&](int axis) {
      const int64_t face = shape_.IndexOf(cell) + axis * shape_.floats;
      return faces[face] + faces[face + shape_.Stride(axis)];
    };
    values.push_back(Vec3f{sum(0), sum(1), sum(2)} * (cell_m() / 2));
  });
  return values;
}

std::vector<float> MacGrid::ReadPressuresPa(double density_kgm3) const {
  std::vector<float> values = ReadCells(pressure);
  const auto scale = static_cast<float>(
      pressure_dt_s_ > 0 ? density_kgm3 * cell_m() * cell_m() / pressure_dt_s_ : 0);
  for (float& value : values) value *= scale;
  return values;
}

}  // namespace leeward
