// Boats through libleeward against the real server, whose wakes and shadows they make and meet.
#include <numbers>

#include <absl/strings/str_format.h>

#include "kernels/bodies/upstream.h"
#include "tests/end_to_end/library_bodies.h"

namespace leeward::testing {
namespace {

// It is 6 by 2.4 m and draws 0.4 m. A body has one box, and a hull eight probes.
struct Launch : Rigid {
  Launch(const std::string& called, const Vec3d& at_m, double speed_mps, bool as_hull, bool wake)
      : Rigid{called, {BoxPart({6, 2.4f, 1}, {0, 0, 0.3f})}, 5904, 15000, at_m, {speed_mps, 0, 0}},
        thrust_n(speed_mps > 0 ? 4000 : 0),
        is_hull(as_hull) {
    position.z = -0.2;
    parts[0].drag = {0.12f, 1, 1};
    ignores = wake ? 0 : LW_IGNORE_RIPPLES;
    haste = 8;
  }

  void Motor(lw::Client& client) {
    if (is_hull) {
      FloatAsHull(client);
    } else {
      Float(client, {thrust_n, 0, 0});
    }
    spin.z = 0;
    heave_m = std::max(heave_m, std::abs(position.z + 0.2));
  }

  void FloatAsHull(lw::Client& client) {
    std::vector<LwHullProbe> probes;
    for (const double x_m : {-2.25, -0.75, 0.75, 2.25}) {
      for (const double y_m : {-0.6, 0.6}) {
        const Vec3d at_m = position + Rotate(turn, Vec3d{x_m, y_m, 0.3});
        probes.push_back({{at_m.x, at_m.y, at_m.z}, 1.8f, 1, 0.036f, 0.75f, 1.8f});
      }
    }
    LwHull hull = lw_default_hull();
    hull.centre_of_mass = place();
    hull.velocity = ToLw(velocity);
    hull.angular_velocity = ToLw(spin);
    LwHullLoad load{};
    EXPECT_LW(client.LoadHull(probes, hull, load));
    Step({ToLw(ToVec(load.force_n) + Vec3d{thrust_n, 0, 0}), load.torque_nm});
    if (ignores != 0 || ++frames % 6 != 0) return;
    LwCommand wake = lw_default_command(LW_COMMAND_SET_WATER_EMITTER);
    wake.name = name.c_str();
    wake.emitter = LW_WATER_EMITTER_HULL;
    wake.position = place();
    wake.velocity = ToLw(velocity);
    wake.radius = 1.2;
    wake.length = 3.6;
    wake.depth = 0.4;
    EXPECT_LW(client.Send(wake));
  }

  double thrust_n;
  bool is_hull;
  int frames = 0;
  double heave_m = 0;
};

// Each lane has a boat under way, and one of the same kind that lies still beside its course.
TEST_F(BodiesTest, ItsOwnWakeDoesNotBrakeABoatAndAnothersRocksIt) {
  Start(std::string(kCalmSea) + "ripples: {}");
  std::vector<Launch> boats;
  std::vector<LwPoint> places;
  for (int lane = 0; lane < 4; ++lane) {
    const Vec3d start_m{-500, -400 - 100.0 * lane, 0};
    const bool as_hull = lane >= 2;
    boats.emplace_back(absl::StrFormat("boat%d", lane), start_m, 8, as_hull, lane % 2 == 0);
    boats.emplace_back(absl::StrFormat("still%d", lane), start_m + Vec3d{10, 6, 0}, 0, as_hull,
                       false);
    places.push_back({start_m.x + 25, start_m.y, 0});
  }
  lw::Client client = Afloat(places, 4000);
  Play(4, [&](double) {
    for (Launch& boat : boats) boat.Motor(client);
  });
  for (const int first : {0, 4}) {
    const Launch &waking = boats[first], &rocked = boats[first + 1];
    const Launch &smooth = boats[first + 2], &still = boats[first + 3];
    absl::PrintF(
        "%s: %.2f m/s with a wake, and %.2f with none; one beside it heaves %.3f and %.3f m\n",
        waking.is_hull ? "a hull" : "a body", waking.velocity.x, smooth.velocity.x, rocked.heave_m,
        still.heave_m);
    EXPECT_NEAR(smooth.velocity.x, std::sqrt(4000 / (1025.0 / 2 * 0.12 * 2.4 * 0.4)), 0.4);
    EXPECT_NEAR(waking.velocity.x / smooth.velocity.x, 1, 0.05);
    EXPECT_GT(rocked.heave_m, 0.02);
    EXPECT_LT(still.heave_m, 0.005);
  }
}

// It holds a course of 45 degrees from a west wind.
struct Yacht : Rigid {
  Yacht(const std::string& called, const Vec3d& at_m, uint32_t left_alone)
      : Rigid{called, {BoxPart({6, 2.2f, 0.9f}, {0, 0, 0.6f})}, 1400, 4000, at_m, {-2, 2, 0}} {
    turn = FromTurn({0, 0, kCourseRad});
    parts[0].drag = {0.15f, 0.7f, 1};
    AddFoil({0, 0, -0.6f}, 1.8, 1.8, 0);
    AddFoil({0.1f, 0, 4.6f}, 20, 8, 0.22);
    AddFoil({-2.8f, 0, -0.4f}, 0.5, 1.1, 0);
    ignores = left_alone;
    haste = 4;
  }
  void AddFoil(const LwVector& at_m, double area_m2, double span_m, double turn_rad) {
    LwPart& foil = parts.emplace_back(lw_default_part(LW_PART_FOIL));
    foil.position = at_m;
    foil.orientation = ToLw(FromTurn({0, 0, turn_rad}));
    foil.area_m2 = area_m2;
    foil.span = span_m;
    foil.stall_deg = 25;
  }
  void Sail(lw::Client& client) {
    const Vec3d bow = Rotate(turn, Vec3d{1, 0, 0});
    const double rudder_rad = 2 * (std::atan2(bow.y, bow.x) - kCourseRad) + spin.z;
    parts.back().orientation = ToLw(FromTurn({0, 0, Clamp(rudder_rad, -0.4, 0.4)}));
    if (!feels_mean_wind) {
      Float(client);
      return;
    }
    LwBodyLoad load{};
    EXPECT_LW(client.SetBody(Described()));
    EXPECT_LW(client.BodyLoad(name.c_str(), kGameStepS, load));
    const LwLoad air = MeanWindsLoad(client);
    Step({ToLw(ToVec(load.water.force_n) + ToVec(air.force_n)),
          ToLw(ToVec(load.water.torque_nm) + ToVec(air.torque_nm))});
  }
  // That of a twin which nothing feels. It stands where the yacht reads its wind, and moves with
  // the gust there.
  LwLoad MeanWindsLoad(lw::Client& client) const {
    const auto mean = [&](const Vec3d& at_m) {
      return ToVec(Velocity(client, {at_m.x, at_m.y, at_m.z}).velocity);
    };
    constexpr double kReachM = 8.8, kAreaM2 = 28, kCellM = 2;
    const Vec3d up_to_sail_m{0, 0, 4.6};
    Rigid twin = *this;
    twin.name += "-twin";
    twin.ignores = LW_IGNORE_WIND | LW_IGNORE_RIPPLES;
    twin.position +=
        WayUpwind(mean(position + up_to_sail_m) - velocity,
                  mean(Overhead(position, kReachM)) - velocity, kReachM, kAreaM2, kCellM);
    const Vec3d at_m = twin.position + up_to_sail_m;
    twin.velocity +=
        ToVec(Gusty(client, {at_m.x, at_m.y, at_m.z}, lw_default_sample_options()).velocity) -
        mean(at_m);
    return twin.Float(client).air;
  }

  static constexpr double kCourseRad = 0.75 * std::numbers::pi;
  bool feels_mean_wind = false;
};

TEST_F(BodiesTest, AYachtBeatsUpwindClearOfItsOwnShadowAndSlowsOneToLeeward) {
  server.emplace(R"(
terrain: {procedural: {kind: flat, size_m: 96}, sea_level_m: 10}
wind: {cell_m: 2, ceiling_m: 32, spin_up: false, inflow: {speed_mps: 7, gustiness: 0}}
ocean: {resolution: 64, weather: {speed_mps: 0}}
ripples: {}
)",
                 std::vector<std::string>{"--threads", "1"});
  // The last is 15 m down the second's apparent wind.
  std::vector<Yacht> yachts{{"unfelt", {55, 10, 9.75}, LW_IGNORE_WIND | LW_IGNORE_RIPPLES},
                            {"felt", {55, 50, 9.75}, 0},
                            {"leeward", {69.5, 46.3, 9.75}, 0}};
  // A shadow's gusts go by the date. In them it sails at 0.72 to 0.92 of the other's speed.
  yachts.back().feels_mean_wind = true;
  const LwPoint places[] = {{45, 20, 14}, {40, 60, 14}, {58, 56, 14}};
  lw::Client client = Afloat(places, 8000);
  for (const LwPoint& place : places)
    ASSERT_TRUE(WaitUntil([&] { return Velocity(client, place).IsFreshAtLevel(0); }));
  Vec3d means_mps[3];
  Play(8, [&](double time_s) {
    for (int i = 0; i < 3; ++i) {
      yachts[i].Sail(client);
      if (time_s >= 6) means_mps[i] += yachts[i].velocity * (kGameStepS / 2);
    }
  });
  for (int i = 0; i < 3; ++i)
    absl::PrintF("%s: %.2f m/s, and %.2f to windward\n", yachts[i].name, Length(means_mps[i]),
                 -means_mps[i].x);
  const auto& [unfelt, felt, leeward] = means_mps;
  EXPECT_GT(-felt.x, 1);
  EXPECT_NEAR(Length(felt) / Length(unfelt), 1, 0.05);
  EXPECT_LT(Length(leeward), 0.95 * Length(felt));
  EXPECT_FALSE(client.NextResult());
}

TEST_F(BodiesTest, TheRegattasBoatsBeatUpwindWhileAPlayerWatches) {
  server.emplace(ReadFile(SourcePath("deploy/worlds/regatta.yaml")),
                 std::vector<std::string>{"--threads", "1"});
  Process regatta({BuildPath("bin/leeward-regatta"), server->address(), "12"});
  Process watch({BuildPath("bin/leeward-watch"), server->address()});
  ASSERT_EQ(regatta.Wait(), 0) << regatta.errors();
  EXPECT_EQ(regatta.errors(), "");
  const std::vector<std::string> lines = absl::StrSplit(regatta.output(), '\n', absl::SkipEmpty());
  ASSERT_EQ(lines.size(), 24);
  // They start at 2 m/s, which is 1.39 to windward, and would slow with no drive. Each wave changes
  // that by up to 0.2, and the waves go by the date, so it takes the mean of the last four seconds.
  for (size_t boat = 0; boat < 2; ++boat) {
    double windward_mps = 0;
    for (size_t line = 16 + boat; line < lines.size(); line += 2)
      windward_mps += std::stod(lines[line].substr(lines[line].find("and ") + 4)) / 4;
    EXPECT_GT(windward_mps, 1.4) << regatta.output();
  }
  EXPECT_THAT(watch.output(), ::testing::HasSubstr("blue of committee, with 4 parts"));
}

}  // namespace
}  // namespace leeward::testing
