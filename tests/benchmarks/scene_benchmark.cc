// What moving bodies cost a world of wind and water, in cores.
#include <absl/strings/str_format.h>
#include <benchmark/benchmark.h>

#include "kernels/math/random.h"
#include "server/stream/vectors.h"
#include "tests/benchmarks/timing.h"
#include "tests/scenes/water_world.h"

namespace leeward {
namespace {

constexpr double kRegattaSideM = 2000, kBoatMps = 5, kCircleM = 60;
constexpr char kRegatta[] = R"(
terrain: {procedural: {kind: flat, size_m: 2000}, sea_level_m: 30}
wind: {cell_m: 16, spin_up: false}
ocean: {}
ripples: {}
)";

// Each sails its own circle, and is sent in every tick: a hull of 6 by 2 m, a keel and a sail.
class Fleet {
 public:
  explicit Fleet(int boats) : commands_(boats) {
    for (int boat = 0; boat < boats; ++boat) {
      v1::Body& body = *commands_[boat].mutable_set_body();
      body.set_name(absl::StrFormat("boat-%d", boat));
      v1::Part &hull = *body.add_parts(), &keel = *body.add_parts(), &sail = *body.add_parts();
      Shape::Box({6, 2, 1}).AssignTo(*hull.mutable_shape());
      keel.mutable_foil()->set_area_m2(1);
      keel.mutable_position_m()->set_z(-1.2);
      sail.mutable_foil()->set_area_m2(15);
      sail.mutable_position_m()->set_z(4);
      all_.push_back(&commands_[boat]);
    }
  }

  std::span<const v1::Command* const> At(double time_s) {
    for (size_t boat = 0; boat < commands_.size(); ++boat) {
      const double angle = 7 * RandomUnit(boat, 0) + time_s * kBoatMps / kCircleM;
      const Vec3d out{std::cos(angle), std::sin(angle)};
      const Vec3d middle_m =
          Vec3d{RandomUnit(boat, 1), RandomUnit(boat, 2)} * (kRegattaSideM - 2 * kCircleM) +
          Vec3d{kCircleM, kCircleM, 30.3};
      v1::Body& body = *commands_[boat].mutable_set_body();
      Assign({{middle_m + out * kCircleM, FromTurn({0, 0, angle + 1.5708})},
              Vec3d{-out.y, out.x} * kBoatMps,
              {0, 0, kBoatMps / kCircleM}},
             body);
      if (time_s > 0) body.clear_parts();
    }
    return all_;
  }

 private:
  std::vector<v1::Command> commands_;
  std::vector<const v1::Command*> all_;
};

// The median over seconds, once the wakes have grown.
absl::StatusOr<double> CoresWith(int boats, benchmark::State& state) {
  testing::WetWorld world;
  world.most_things = std::max(boats, 4096);
  LW_RETURN_IF_ERROR(world.Load(kRegatta));
  Simulation& simulation = world.simulation();
  Fleet fleet(boats);
  absl::Status status;
  std::vector<double> seconds;
  const int settling = FullOrSmall(10, 0);
  for (int second = 0; second < settling + FullOrSmall(7, 1); ++second) {
    double taken_s = 0;
    for (int tick = 0; tick < 20 && status.ok(); ++tick) {
      const auto commands = fleet.At(simulation.elapsed_s());
      taken_s += SecondsOf([&] {
        status = ApplyCommands(*simulation.parts().scene, simulation.parts().layers,
                               {"host", world.most_things}, commands)
                     .status();
        status.Update(simulation.Step());
      });
    }
    if (second >= settling) seconds.push_back(taken_s);
  }
  LW_RETURN_IF_ERROR(status);
  state.counters["ripple_cells"] = static_cast<double>(world.layer("ripples").stats().awake_cells);
  return Median(seconds);
}

void Bodies(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    const absl::StatusOr<double> none = CoresWith(0, state),
                                 some = CoresWith(FullOrSmall(state.range(0), 10), state);
    if (!none.ok() || !some.ok())
      return state.SkipWithError((none.ok() ? some : none).status().ToString().c_str());
    state.counters["cores_with_none"] = *none;
    state.counters["cores_more"] = *some - *none;
  }
}

BENCHMARK(Bodies)
    ->Name("scene/bodies/cpu")
    ->Arg(1000)
    ->Arg(10'000)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace leeward
