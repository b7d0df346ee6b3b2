#include "tests/scenes/streamed_wind.h"

#include "kernels/math/morton.h"
#include "kernels/wind/bake.h"

namespace leeward::testing {
namespace {

double Roofs(double x, double y) {
  struct Building {
    double west, south, width, depth, height;
  };
  constexpr Building kBuildings[] = {
      {40, 28, 16, 20, 14}, {48, 76, 24, 16, 20}, {100, 48, 12, 12, 10}, {124, 80, 20, 24, 16}};
  for (const Building& b : kBuildings) {
    if (x >= b.west && x < b.west + b.width && y >= b.south && y < b.south + b.depth) {
      return b.height;
    }
  }
  return 0;
}

Ambient AmbientAt(double t) {
  const Vec3d wind{8 + 2 * std::sin(0.9 * t) + 1.2 * std::sin(2.3 * t + 1), 1.5 * std::sin(0.5 * t),
                   0};
  return {Cast<float>(wind), 0.15f, 50, Cast<float>(wind - Vec3d{8, 0, 0})};
}

Emitter DownwashAt(double t) {
  constexpr double kCircleM = 30;
  const double angle = 6 * t / kCircleM;
  return Emitter{
      .shape = Shape::Capsule(3, 6),
      .position_m = {96 + kCircleM * std::cos(angle), 64 + kCircleM * std::sin(angle), 18},
      .speed_mps = 12}
      .Aimed({0, 0, -1});
}

}  // namespace

WindScene GustyTown() {
  return {{.grid = {.cell_m = 2, .cells = {96, 64, 16}}, .ground = Roofs}, AmbientAt, DownwashAt};
}

WindScene WindyCrag() {
  const auto ridge = [](double x, double y) {
    return 22 * std::exp(-std::pow((x + 0.3 * y - 130) / 30, 2));
  };
  const WindSite site{.grid = {.cell_m = 4, .cells = {96, 64, 16}},
                      .ground = ridge,
                      .solids = Solids({Solid::Box({240, 140, 24}, {24, 24, 48})})};
  const Weather weather({site.ProfileAloft()}, {.speed_mps = 12, .from_deg = 250, .sway = 0.2});
  const auto dust_devil = [](double time_s) {
    return Emitter{.kind = EmitterKind::kVortex,
                   .shape = Shape::Capsule(8, 30),
                   .position_m = {150 + 3 * time_s, 70 + 20 * std::sin(time_s / 4), 4},
                   .speed_mps = 15}
        .Aimed({0, 0, 1});
  };
  return {site, [weather](double time_s) { return weather.At(time_s); }, dust_devil};
}

StreamedWind::StreamedWind(WindScene scene) : scene_(std::move(scene)), device_(OpenCpuDevice(0)) {
  const WindSite& site = scene_.site;
  solver_ = std::make_unique<WindSolver>(*device_, BakeGraph(site), scene_.ambient(0));
  finder_ =
      std::make_unique<CellFinder>(std::vector{&solver_->map()}, site.airspace(), site.surface);
  field_ = std::make_unique<WindField>(
      *device_, *finder_, [this](BlendPlan&) { return std::vector{solver_->source()}; });
  for (const uint64_t key : solver_->map().keys()) {
    places_.push_back(MortonPlace(key));
    field_->Prepare(0, places_.back(), captures_.emplace_back());
  }
  AdvanceTo(25);
}

void StreamedWind::AdvanceTo(double time_s) {
  while (time_s_ < time_s - 1e-6) {
    const Emitter emitter = scene_.emitter(time_s_);
    time_s_ += solver_->Step({scene_.ambient(time_s_), {&emitter, 1}},
                             static_cast<float>(time_s - time_s_));
  }
}

const std::vector<FlowTile>& StreamedWind::NextFrame() {
  AdvanceTo(time_s_ + kFrameS);
  std::vector<WindField::Capture*> all;
  all.reserve(captures_.size());
  for (WindField::Capture& capture : captures_) all.push_back(&capture);
  field_->Copy(all);
  tiles_.clear();
  for (const WindField::Capture& capture : captures_) tiles_.push_back(capture.tile);
  return tiles_;
}

bool StreamedWind::IsAir(int tile, int cell) const {
  return solver_->map().CellAt(places_[tile] * kTileSide + PlaceInBrick(cell)) != kNoCell;
}

}  // namespace leeward::testing
