#include "tests/scenes/wake_cases.h"

#include <algorithm>
#include <numbers>

#include "kernels/wind/sizing.h"
#include "kernels/wind/spin_up.h"

namespace leeward::testing {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr int kOpenEndsAndTop = 0b100011;

double Flat(double /*x*/, double /*y*/) { return 0; }

// Lengths are in cells, and times in those that the wind at 10 m takes to cross one.
class Tunnel {
 public:
  Tunnel(const WakeSetup& setup, WindSite site, const WeatherSetting& weather = {})
      : cell_m_(setup.cell_m),
        air_(Prepared(setup, site), Weather({site.ProfileAloft()}, weather).At(0), setup.options) {}

  // As a bake does.
  void SpinUp() {
    leeward::SpinUp(
        *air_.device, air_.site, air_.ambient, [](double) { return true; }, air_.solver)
        .IgnoreError();
  }
  void Add(const Emitter& emitter) { air_.emitters.push_back(emitter); }
  void Run(double crossings) { air_.Run(crossings * cell_m_ / WeatherSetting().speed_mps); }
  // Heights are over the ground.
  std::vector<Flowf> At(std::vector<Vec3d> places) {
    for (Vec3d& place : places) place = place * cell_m_;
    std::vector<Flowf> flows;
    for (const WindAtPoint& sample : air_.field.Sample(places, true)) flows.push_back(sample.flow);
    return flows;
  }
  // The gusts include how the velocity varies meanwhile.
  std::vector<Flowf> Means(const std::vector<Vec3d>& places, double crossings) {
    constexpr int kLooks = 16;
    std::vector<Flowf> means(places.size());
    const auto add_square = [](Flowf& to, const Vec3f& velocity, float weight) {
      Symmetric3<float> square;
      square.AddOuter(velocity, velocity);
      to.intensity.AddScaled(ShFromForms(square), weight);
    };
    for (int look = 0; look < kLooks; ++look) {
      Run(crossings / kLooks);
      for (auto mean = means.begin(); const Flowf& flow : At(places)) {
        mean->velocity += flow.velocity / float{kLooks};
        mean->intensity.AddScaled(flow.intensity, 1.0f / kLooks);
        add_square(*mean++, flow.velocity, 1.0f / kLooks);
      }
    }
    for (Flowf& mean : means) add_square(mean, mean.velocity, -1);
    return means;
  }

 private:
  static WindSite& Prepared(const WakeSetup& setup, WindSite& site) {
    if (setup.levels) site.coarser_levels = UsefulCoarserLevels(site);
    site.regions = WakeRegions(site);
    return site;
  }

  double cell_m_;
  NestedTunnel air_;
};

std::vector<Vec3d> Line(const Vec3d& from, const Vec3d& step, int count) {
  std::vector<Vec3d> places(count);
  for (int i = 0; i < count; ++i) places[i] = from + step * (1.0 * i);
  return places;
}

// The index, with a fraction, at which the speeds along `way` last rise through the level.
double LastRise(const std::vector<Flowf>& flows, const Vec3f& way, double level) {
  for (size_t i = flows.size() - 1; i > 0; --i) {
    const double before = Dot(flows[i - 1].velocity, way), after = Dot(flows[i].velocity, way);
    if (before < level) return static_cast<double>(i - 1) + (level - before) / (after - before);
  }
  return 0;
}

}  // namespace

Jet MeasureJet(const WakeSetup& setup, const Vec3f& direction, bool under_roof, float speed_mps) {
  constexpr double kDiameter = 4, kDistance = 10 * kDiameter, kMargin = 16;
  const double h = setup.cell_m;
  const Vec3d way = Cast<double>(direction), fan = Vec3d{kMargin, kMargin, kMargin} - way * 6.0;
  const Vec3d middle = fan + way * kDistance;
  WindSite site{.grid = {.cell_m = h,
                         .cells = Cast<int>(middle + Vec3d{1, 1, 1} * (kMargin + 1) + way * 6.0)},
                .ground = Flat};
  if (under_roof)
    site.solids = Solids({Solid::Box({0, 0, (site.grid.cells.z - 2) * h}, {1e3, 1e3, 0.1})});
  Tunnel hall(setup, site, {.speed_mps = 0});
  hall.Add({.shape = Shape::Sphere(static_cast<float>(kDiameter / 2 * h)),
            .position_m = fan * h,
            .direction = direction,
            .speed_mps = speed_mps});
  const double pace = 10 / speed_mps;
  hall.Run(250 * pace);
  // From 12 cells out to the axis, on each of four sides.
  constexpr int kPoints = 25;
  const Vec3d aside = Normalized(Cross(Vec3d{0, 0, 1}, way)), up = Cross(way, aside);
  std::vector<Vec3d> places;
  for (const Vec3d& out : {aside, -aside, up, -up})
    std::ranges::copy(Line(middle + out * 12.0, out * -0.5, kPoints), std::back_inserter(places));
  const std::vector<Flowf> means = hall.Means(places, 120 * pace);
  const double centre_mps = Dot(means.back().velocity, direction);
  const auto half = [&](int side) {
    const auto first = means.begin() + int64_t{side} * kPoints;
    return 12 - LastRise({first, first + kPoints}, direction, centre_mps / 2) / 2;
  };
  return {centre_mps / speed_mps * kDistance / kDiameter, (half(0) + half(1)) / (2 * kDistance),
          (half(2) + half(3)) / (2 * kDistance)};
}

Shedding MeasureTower(const WakeSetup& setup) {
  constexpr double kWidth = 6, kHeight = 4 * kWidth, kLookCrossings = 2;
  constexpr int kLooks = 80;
  const double h = setup.cell_m, y = 24;
  Tunnel city(setup, {.grid = {.cell_m = h, .cells = {64, 48, 32}},
                      .ground = Flat,
                      .solids = Solids({Solid::Box(Vec3d{19, y, kHeight / 2} * h,
                                                   Vec3d{kWidth, kWidth, kHeight} * h)})});
  const double wind = city.At({{2, y, kHeight / 2}})[0].velocity.x;
  city.SpinUp();
  city.Run(120);
  std::vector<double> across(kLooks);
  double mean = 0, variance = 0;
  for (double& speed : across) {
    city.Run(kLookCrossings);
    mean += (speed = city.At({{22 + 3 * kWidth, y, kHeight / 2}})[0].velocity.y) / kLooks;
  }
  std::vector<double> rises;
  for (int look = 1; look < kLooks; ++look) {
    const double before = across[look - 1] - mean, after = across[look] - mean;
    variance += after * after / kLooks;
    if (before < 0 && after >= 0) rises.push_back(look - after / (after - before));
  }
  if (rises.size() < 2) return {0, 0};
  const double period =
      kLookCrossings * (rises.back() - rises.front()) / static_cast<double>(rises.size() - 1);
  return {kWidth / period * WeatherSetting().speed_mps / wind, std::sqrt(2 * variance) / wind};
}

double MeasureReattachment(const WakeSetup& setup) {
  constexpr double kSide = 8;
  const double h = setup.cell_m;
  Tunnel yard(setup, {.grid = {.cell_m = h, .cells = {64, 48, 24}},
                      .ground = Flat,
                      .solids = Solids({Solid::Box(Vec3d{20, 24, kSide / 2} * h,
                                                   Vec3d{kSide, kSide, kSide} * h)})});
  yard.Run(90);
  return (0.5 + LastRise(yard.Means(Line({24.5, 24, 0.5}, {1, 0, 0}, 32), 60), {1, 0, 0}, 0)) /
         kSide;
}

Shelter MeasureFence(const WakeSetup& setup) {
  constexpr double kHeight = 4, kFence = 40.5;
  const double h = setup.cell_m;
  Tunnel field(
      setup,
      {.grid = {.cell_m = h, .cells = {208, 8, 40}, .open_sides = kOpenEndsAndTop},
       .ground = Flat,
       .solids = Solids({Solid::Box(Vec3d{kFence, 0, kHeight / 2} * h, Vec3d{0.05, 99, kHeight} * h)
                             .Porous(0.5)})});
  const double upwind = field.At({{2, 4, kHeight / 2}})[0].velocity.x;
  field.Run(280);
  const std::vector<Flowf> means = field.Means(Line({kFence, 4, kHeight / 2}, {1, 0, 0}, 160), 30);
  const auto least =
      std::ranges::min_element(means, {}, [](const Flowf& flow) { return flow.velocity.x; });
  return {least->velocity.x / upwind, static_cast<double>(least - means.begin()) / kHeight,
          LastRise(means, {1, 0, 0}, 0.8 * upwind) / kHeight};
}

Lee MeasureRidge(const WakeSetup& setup, double steepest_slope, bool across_grid) {
  constexpr double kHeight = 8, kUpwind = 20, kBehind = 70;
  const double h = setup.cell_m, foot = kPi * kHeight / (2 * steepest_slope);
  const Vec3d way = across_grid ? Normalized(Vec3d{1, 1, 0}) : Vec3d{1, 0, 0};
  const double crest = kUpwind + foot + (across_grid ? 20 : 0);
  const int side = static_cast<int>((crest + std::max(foot + 30, kBehind)) * way.x);
  const Vec3d start{0, across_grid ? 0 : 4.0, 0};
  Tunnel hills(setup,
               {.grid = {.cell_m = h,
                         .cells = {side, across_grid ? side : 8, 40},
                         .open_sides = across_grid ? Grid().open_sides : kOpenEndsAndTop},
                .ground =
                    [=](double x, double y) {
                      const double along = (Dot(Vec3d{x, y, 0}, way) / h - crest) / foot;
                      return kHeight * h * (1 + std::cos(kPi * Clamp(along, -1.0, 1.0))) / 2;
                    }},
               {.from_deg = across_grid ? 225.0 : 270.0});
  hills.Run(200);
  const auto at = [&](double along, double height) {
    return start + way * along + Vec3d{0, 0, height};
  };
  constexpr int kLeePoints = 4;
  std::vector<Vec3d> places{at(6, 0.5), at(6, 1.5), at(crest, 1.5)};
  std::ranges::copy(Line(at(crest + 2 * kHeight, 1.5), way * kHeight, kLeePoints),
                    std::back_inserter(places));
  std::ranges::copy(Line(at(crest, 0.5), way, static_cast<int>(foot) + 20),
                    std::back_inserter(places));
  const std::vector<Flowf> means = hills.Means(places, 100);
  const auto speed = [&](const Flowf& flow) { return Dot(Cast<double>(flow.velocity), way); };
  const auto gusts = [&](int i) {
    return std::sqrt(means[i].intensity.c[0] / means[1].intensity.c[0]);
  };
  Lee lee{HUGE_VAL, gusts(2), 0, speed(means[2]) / speed(means[1])};
  for (int i = 0; i < kLeePoints; ++i) lee.lee_gusts += gusts(3 + i) / kLeePoints;
  for (const Flowf& flow : std::span(means).subspan(3 + kLeePoints))
    lee.least = std::min(lee.least, speed(flow) / speed(means[0]));
  return lee;
}

}  // namespace leeward::testing
