// Counts the bits that each of the codec's chances codes in simulated wind, and prints the table of
// starting chances that follows. None of its worlds is the town on which the codec is measured.
#include <cstdio>
#include <deque>

#include "kernels/codec/flow_codec.h"
#include "kernels/codec/syntax.h"
#include "kernels/wind/bake.h"
#include "kernels/wind/field.h"
#include "kernels/wind/solver.h"

namespace leeward {
namespace {

constexpr double kFrameS = 0.1;
constexpr int kFrames = 60;
constexpr Vec3i kCells{48, 48, 16};

// Stands in for the range encoder.
class BitCounter {
 public:
  void Count(const std::string& bytes) {
    const codec::Payload payload = codec::ReadPayload(bytes).value();
    models_ = codec::Models(payload.constants.has_value());
    if (payload.constants) codec::PutFloors(*this, models_, *payload.constants);
    codec::PutTerms(*this, models_, payload.terms);
  }

  void Put(bool bit, const codec::Chance& chance) { ++counts_[&chance - models_[0].data()][bit]; }
  void PutPlain(uint32_t /*bits*/, int /*count*/) {}

  // Laplace's rule of succession, kept from the ends so that no surprise costs over six bits.
  void Print() const {
    for (int i = 0; i < std::ssize(counts_); ++i) {
      const double share = (counts_[i][0] + 1) / (counts_[i][0] + counts_[i][1] + 2);
      std::printf("%ld%c", std::lround(std::clamp(256 * share, 6.0, 250.0)),
                  (i + 1) % codec::kChancesPerModel == 0 ? '\n' : ' ');
    }
  }

 private:
  codec::Models models_{false};
  double counts_[codec::kModels * codec::kChancesPerModel][2]{};
};

// Lengths are in cells, so that one shape serves at every scale.
struct World {
  double cell_m;
  double (*ground)(double x, double y);
  double speed_mps, heading_rad;
  double sway;  // A share of the speed, and an angle in radians.
  EmitterKind emitter;
};

double Hills(double x, double y) {
  return 2.5 + 1.5 * std::sin(0.31 * x + 0.1 * y) + std::sin(0.43 * y - 0.17 * x + 1);
}
double Canyon(double x, double y) {
  return 6 * (1 - std::exp(-std::pow((y - 24 - 5 * std::sin(0.15 * x)) / 5, 2)));
}
double Mesa(double x, double y) { return std::hypot(x - 20, y - 26) < 6 ? 5 + 0.05 * x : 0.05 * x; }

constexpr World kWorlds[] = {
    {1.5, Mesa, 6, 0.6, 0.3, EmitterKind::kDirectional},
    {4, Canyon, 12, 3.3, 0.2, EmitterKind::kVortex},
    {12, Hills, 10, -1.1, 0.1, EmitterKind::kRadial},
    {40, Hills, 15, 2, 0.05, EmitterKind::kDirectional},
};

Ambient AmbientAt(const World& world, double t) {
  const double speed = world.speed_mps * (1 + world.sway * std::sin(0.7 * t));
  const double heading = world.heading_rad + world.sway * std::sin(1.1 * t + 2);
  return {Cast<float>(Vec3d{std::cos(heading), std::sin(heading), 0} * speed), 0.15f, 60};
}

Emitter EmitterAt(const World& world, double t) {
  return {.kind = world.emitter,
          .shape = Shape::Sphere(static_cast<float>(2 * world.cell_m)),
          .position_m = Vec3d{24 + 12 * std::sin(0.4 * t / world.cell_m), 16, 8} * world.cell_m,
          .direction = world.emitter == EmitterKind::kVortex ? Vec3f{0, 0, 1} : Vec3f{0, 1, 0},
          .speed_mps = 15};
}

std::deque<WindField::Capture> EveryTile(const WindField& field) {
  std::deque<WindField::Capture> captures;
  for (int level = 0; level < field.layout().levels; ++level) {
    const Vec3i tiles = field.layout().Tiles(level);
    for (int i = 0; i < tiles.x * tiles.y * tiles.z; ++i) {
      const Vec3i place{i % tiles.x, i / tiles.x % tiles.y, i / (tiles.x * tiles.y)};
      if (field.finder().HasTile(level, place))
        field.Prepare(level, place, captures.emplace_back());
    }
  }
  return captures;
}

// Each tile whole, once the wind has crossed the world, and then every difference.
void CountWorld(const World& world, Device& device, BitCounter& counter) {
  const WindSite site{.grid = {.cell_m = world.cell_m, .cells = kCells},
                      .ground = [&](double x_m, double y_m) {
                        return world.ground(x_m / world.cell_m, y_m / world.cell_m) * world.cell_m;
                      }};
  WindSolver solver(device, BakeGraph(site), AmbientAt(world, 0));
  const CellFinder finder({&solver.map()}, site.airspace(), site.surface);
  WindField field(device, finder, [&](BlendPlan&) { return std::vector{solver.source()}; });
  std::deque<WindField::Capture> captures = EveryTile(field);
  std::vector<FlowEncoder> encoders(captures.size());
  const double warm_up_s = kCells.x * world.cell_m / world.speed_mps;
  double time_s = 0;
  for (TileVersion now = 1; now <= kFrames; ++now) {
    for (const double due_s = warm_up_s + now * kFrameS; time_s < due_s - 1e-6;) {
      const Emitter emitter = EmitterAt(world, time_s);
      time_s += solver.Step({AmbientAt(world, time_s), {&emitter, 1}},
                            static_cast<float>(due_s - time_s));
    }
    for (size_t i = 0; i < captures.size(); ++i) {
      WindField::Capture* const capture = &captures[i];
      field.Copy({&capture, 1});
      const TileVersion from = encoders[i].version();
      if (!encoders[i].Update(capture->tile, now)) continue;
      counter.Count(from == 0 ? encoders[i].EncodeWhole()
                              : encoders[i].EncodeDifference(from, now));
    }
  }
}

}  // namespace
}  // namespace leeward

int main() {
  const auto device = leeward::OpenCpuDevice(0);
  leeward::BitCounter counter;
  for (const leeward::World& world : leeward::kWorlds) leeward::CountWorld(world, *device, counter);
  counter.Print();
}
