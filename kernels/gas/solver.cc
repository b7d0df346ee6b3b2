#include "kernels/gas/solver.h"

#include <algorithm>

#include "kernels/gas/force_kernels.h"
#include "kernels/wind/emitter_plan.h"

namespace leeward {
namespace {

using enum VolumeEmitterKind;
using grid::Launch;

constexpr int kOwnPlanes = 14;
constexpr double kAirKgM3 = 1.2;
constexpr double kRadiationK = 1500;
// Under these, of smoke, heat and fuel, there is nothing to see.
constexpr Vec3f kTraces{0.005f, 1, 0.001f};

// No actuator pushes air past this.
constexpr float kFastestPushMps = 60;

// An actuator's is by Bernoulli, over its thickness.
float TopSpeedOf(const PlacedEmitter& emitter) {
  if (emitter.kind == EmitterKind::kActuator)
    return Min(std::sqrt(2 * emitter.thrust * emitter.shape.LeastWidth()), kFastestPushMps);
  return emitter.kind == EmitterKind::kWake ? Length(emitter.velocity_mps) : Abs(emitter.speed_mps);
}

}  // namespace

int64_t GasSolver::BytesFor(const GridParams& grid) {
  return static_cast<int64_t>((MacGrid::kPlanes + kOwnPlanes) * sizeof(float) *
                              grid::GridLayout(grid.box.cells).floats);
}

GasSolver::GasSolver(Device& device, const GridParams& grid, const GasParams& params,
                     const StaticScene& scene)
    : GridFluid(device, grid, scene),
      device_(device),
      params_(params),
      shape_(grid_.shape()),
      scalars_(device, shape_, gas::kScalarPlanes),
      earlier_(device, shape_, gas::kScalarPlanes),
      moved_(device, shape_, 3),
      next_(device, shape_, 3),
      range_(device, shape_, 2),
      bodies_(device),
      blowers_(device),
      has_shelters_(!scene.solids.Overlapping({grid.box.origin_m, grid.box.FarCorner()}).empty()) {}

void GasSolver::SetBlowers(std::span<const Emitter> emitters) {
  std::vector<gas::Blower> blowers;
  blown_mps_ = 0;
  expands_ = false;
  for (const Emitter& emitter : emitters) {
    if (emitter.kind == EmitterKind::kBlast || emitter.kind == EmitterKind::kCollider ||
        emitter.kind == EmitterKind::kDetail || blowers.size() == kMostBlowers ||
        !IsFinite(emitter.force_n) ||
        !grid_.IsReachedFrom(emitter.position_m,
                             emitter.shape.BoundsAt(emitter.centre_m(), emitter.rotation)))
      continue;
    const PlacedEmitter placed = PlaceEmitter(emitter, grid_.cell_m());
    blowers.push_back({placed, grid_.ToCells(emitter.position_m)});
    blown_mps_ = Max(blown_mps_, TopSpeedOf(placed));
    expands_ |= gas::Blow::Discharge(placed) != 0;
  }
  if (!blowers.empty() || blowers_.size() > 0) blowers_.Assign(blowers);
}

void GasSolver::Start(std::span<const VolumeEmitter> bodies) {
  grid_.PlaceColliders(grid_.ToCells(bodies, {kCollider}));
  React(0, bodies);
  TakePeaks();
}

double GasSolver::StableStep(std::span<const VolumeEmitter> bodies) const {
  const double heat_k = memo_.gas.heat_k;
  const double lift_mps2 = std::max(grid_.params().gravity_mps2 * heat_k / (heat_k + kAirK),
                                    params_.smoke_weight_mps2 * memo_.gas.smoke);
  return CflStep(grid_.ToCells(bodies, {kGasSource, kImpulse, kCollider}),
                 lift_mps2 / grid_.cell_m(), blown_mps_ / grid_.cell_m());
}

void GasSolver::Step(double dt_s, std::span<const VolumeEmitter> bodies) {
  const Sequence sequence(device_);
  AdvectAll(dt_s);
  grid_.PlaceColliders(grid_.ToCells(bodies, {kCollider}));
  React(dt_s, bodies);
  Accelerate(dt_s, bodies);
  Blow(dt_s);
  grid_.DiffuseVelocity(dt_s);
  for (int plane = 0; plane < gas::kScalarPlanes && params_.diffusion_m2ps > 0; ++plane) {
    if (peaks_[plane].Peek().peak > 0)
      grid_.DiffuseScalar(scalars_, plane, params_.diffusion_m2ps, dt_s);
  }
  grid_.Project(dt_s, false, expands_ ? range_.in() : grid::In());
  grid_.SumLoads(0, false);
  memo_.speed = grid_.TakeSpeed();
  loads_ = grid_.TakeLoads(kAirKgM3);
  TakePeaks();
  ++memo_.steps;
  memo_.last_step_s = dt_s;
  const bool clear =
      memo_.gas.smoke < kTraces.x && memo_.gas.heat_k < kTraces.y && memo_.gas.fuel < kTraces.z;
  memo_.calm_s = clear ? memo_.calm_s + dt_s : 0;
}

void GasSolver::Advect(double dt_s, const grid::Field& values, int axis, int plane,
                       grid::Field& result) {
  const gas::Path path{axis, plane, grid::Lattice::Of(shape_, axis, grid_.params().open_sides),
                       static_cast<float>(dt_s), grid_.velocity.in()};
  const float most[] = {memo_.gas.smoke, memo_.gas.heat_k, memo_.gas.fuel};
  const bool empty = axis == grid::kCentres && most[plane] == 0;
  if (empty) {
    device_.ForEach("grid.clear", plane * shape_.floats, (plane + 1) * shape_.floats,
                    grid::FillValues{0, result.out()});
  } else if (params_.maccormack) {
    Launch(device_, "gas.advect",
           gas::Advect{shape_, path, values.in(), moved_.out(), range_.out()});
    Launch(device_, "gas.correct",
           gas::Correct{shape_, path, values.in(), moved_.in(), range_.in(), result.out()});
  } else {
    Launch(device_, "gas.advect", gas::Advect{shape_, path, values.in(), result.out()});
  }
}

void GasSolver::AdvectAll(double dt_s) {
  for (int plane = 0; plane < gas::kScalarPlanes; ++plane)
    Advect(dt_s, scalars_, grid::kCentres, plane, earlier_);
  scalars_.Swap(earlier_);
  for (int axis = 0; axis < 3; ++axis) Advect(dt_s, grid_.velocity, axis, axis, next_);
  grid_.velocity.Swap(next_);
}

void GasSolver::React(double dt_s, std::span<const VolumeEmitter> bodies) {
  bodies_.Assign(grid_.ToCells(bodies, {kGasSource, kDrain}));
  const auto kept = [&](double lasting_s) {
    return static_cast<float>(std::exp(-dt_s / lasting_s));
  };
  // It heats a cold cell to ignition in the time that a flame takes to cross it.
  const double kindled = (params_.ignition_k - kAirK) / params_.heat_per_fuel_k *
                         params_.flame_speed_mps * dt_s / grid_.cell_m();
  Launch(
      device_, "gas.react",
      gas::React{shape_, static_cast<float>(params_.ignition_k - kAirK),
                 static_cast<float>(params_.heat_per_fuel_k),
                 static_cast<float>(params_.smoke_per_fuel), 1 - kept(params_.burn_s),
                 kept(params_.smoke_decay_s), kept(params_.cooling_s), static_cast<float>(kindled),
                 static_cast<float>(dt_s * params_.radiation_kps / std::pow(kRadiationK, 4)),
                 bodies_.const_view(), grid_.distances.in(), grid_.open.in(), earlier_.in(),
                 scalars_.out()});
  for (int plane = 0; plane < gas::kScalarPlanes; ++plane)
    Launch(device_, "gas.peak", gas::FindPeak{shape_, plane, scalars_.in()}, peaks_[plane]);
}

void GasSolver::TakePeaks() {
  const auto most = [&](int plane) { return static_cast<float>(peaks_[plane].Take().peak); };
  memo_.gas = {most(gas::kSmoke), most(gas::kHeat), most(gas::kFuel)};
}

void GasSolver::Accelerate(double dt_s, std::span<const VolumeEmitter> bodies) {
  if (params_.confinement > 0) {
    Launch(device_, "gas.curl",
           gas::FindCurl{shape_, grid_.velocity.in(), moved_.out(), range_.out()});
    Launch(device_, "gas.confine",
           gas::Confine{shape_, range_.in(), grid_.velocity.in(), scalars_.in(), moved_.out()});
  }
  const auto in_cells = [&](double mps2) {
    return static_cast<float>(mps2 * dt_s / grid_.cell_m());
  };
  Launch(device_, "gas.accelerate",
         gas::Accelerate{shape_, static_cast<float>(dt_s), in_cells(grid_.params().gravity_mps2),
                         in_cells(params_.smoke_weight_mps2),
                         static_cast<float>(params_.confinement * dt_s), scalars_.in(), moved_.in(),
                         grid_.velocity.out()});
  std::vector<CellEmitter> pushes = grid_.ToCells(bodies, {kGasSource, kImpulse});
  std::erase_if(pushes, [](const CellEmitter& body) { return body.TopSpeed() == 0; });
  if (!pushes.empty()) grid_.Push(grid_.velocity, {}, pushes);
}

// It leaves the expansion in `range_`.
void GasSolver::Blow(double dt_s) {
  if (blowers_.size() == 0) return;
  const ApplyEmitters laws{.dt_per_cell = static_cast<float>(dt_s / grid_.cell_m()),
                           .max_push_mps = kFastestPushMps};
  Launch(device_, "gas.blow",
         gas::Blow{shape_, grid_.cell_m(), laws, blowers_.const_view(),
                   has_shelters_ ? grid_.fixed_distances() : grid::In(), grid_.distances.in(),
                   grid_.velocity.in(), next_.out(), range_.out()});
  grid_.velocity.Swap(next_);
}

VolumeFields GasSolver::Read(bool whole) {
  const auto read = [&](int plane) {
    std::vector<float> values = grid_.ReadCells(scalars_, plane);
    for (float& value : values) value = std::max(value, 0.0f);
    return values;
  };
  VolumeFields fields{.kind = VolumeKind::kGas,
                      .box = grid_.params().box,
                      .amount = read(gas::kSmoke),
                      .heat_k = read(gas::kHeat),
                      .velocity_mps = grid_.ReadVelocitiesMps()};
  if (!whole) return fields;
  fields.fuel = read(gas::kFuel);
  fields.pressure_pa = grid_.ReadPressuresPa(kAirKgM3);
  return fields;
}

int64_t GasSolver::SavedFloats(int64_t /*particles*/) const {
  return grid_.SavedFloats() + gas::kScalarPlanes * shape_.floats;
}

DeviceArrays GasSolver::Saved() const {
  DeviceArrays saved = grid_.Saved();
  saved.parts.push_back(scalars_.in());
  return saved;
}

bool GasSolver::Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
                        std::span<const float> arrays) {
  for (grid::Field* field : {&scalars_, &earlier_, &moved_, &next_, &range_}) field->Clear();
  grid_.Restore(arrays, memo.last_step_s);
  if (!arrays.empty()) scalars_.buffer().Write(0, arrays.subspan(grid_.SavedFloats()));
  grid_.PlaceColliders(std::move(colliders));
  memo_ = memo;
  return true;
}

}  // namespace leeward
