// The wind that libleeward gives, against the server's own and against other clients'. This program
// also links gRPC and the service's generated code, as a game's server may.
#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/service_caller.h"

namespace leeward::testing {
namespace {

class RootMeanSquare {
 public:
  void Add(double value) {
    sum_ += value * value;
    ++count_;
  }
  double value() const { return std::sqrt(sum_ / count_); }

 private:
  double sum_ = 0;
  int count_ = 0;
};

LwVector ToC(const v1::Vec3& vector) {
  return {static_cast<float>(vector.x()), static_cast<float>(vector.y()),
          static_cast<float>(vector.z())};
}

TEST_F(LibraryTest, AnEmitterOfOneClientShowsInAnothersSamplesAsTheServerHasIt) {
  Start();
  const lw::Client watcher = JoinAt(kMiddle);
  EXPECT_LT(std::abs(Velocity(watcher, kMiddle).velocity.y), 0.1);
  lw::Client maker = Open(Options());
  ASSERT_LW(maker.Send(Fan("fan", kMiddle)));
  ASSERT_EQ(AwaitResult(maker).status, LW_OK);

  // In the fan and around it, off the cells' centres.
  std::vector<LwPoint> points;
  std::string request;
  for (int i = 0; i < 7 * 7 * 7; ++i) {
    const int x = i % 7 - 3, y = i / 7 % 7 - 3, z = i / 49 - 3;
    const LwPoint& point =
        points.emplace_back(LwPoint{kMiddle.x + 23 * x, kMiddle.y + 23 * y, kMiddle.z + 19 * z});
    absl::StrAppendFormat(&request, "points_m { x: %g y: %g z: %g } ", point.x, point.y, point.z);
  }
  RootMeanSquare northward, error, gusty_error;
  // The watcher has the default budget, so it trails the server while the fan starts up.
  int in_a_row = 0;
  const bool matched = WaitUntil([&] {
    const v1::SampleResponse truth = Call(server->address(), &Stub::Sample, request).value();
    WaitUntil([&] { return watcher.Times().gameplay_s >= truth.time_s(); });
    LwSampleOptions options = lw_default_sample_options();
    options.time_s = truth.time_s();
    northward = error = gusty_error = {};
    for (int i = 0; i < std::ssize(points); ++i) {
      const v1::WindSample& wind = truth.samples(i).wind();
      northward.Add(wind.velocity_mps().y());
      error.Add(Distance(Velocity(watcher, points[i], options).velocity, ToC(wind.velocity_mps())));
      gusty_error.Add(Distance(Gusty(watcher, points[i], options).velocity, ToC(wind.gusty_mps())));
    }
    in_a_row = northward.value() > 5 && error.value() < 0.1 ? in_a_row + 1 : 0;
    return in_a_row == 10;
  });
  EXPECT_TRUE(matched) << "a fan of " << northward.value() << " m/s, off by " << error.value();
  // Gusts add the errors of the SH, whose steps are twice the velocity's.
  EXPECT_LT(gusty_error.value(), 0.2);
  RecordProperty("rms_error_mps",
                 absl::StrCat(error.value(), ", with gusts ", gusty_error.value()));
}

TEST_F(LibraryTest, TheDefaultBudgetFollowsAQuickChangeOfWeatherOrSaysThatItCannot) {
  Start(
      "terrain: {procedural: {kind: hills, size_m: 1024, relief_m: 200}}\nwind: {cell_m: 32, "
      "spin_up: false}");
  const LwPoint place{512, 512, 260};
  lw::Client client = JoinAt(place);
  ASSERT_OK(Call(server->address(), &Stub::ApplyCommands,
                 "batch {commands {id: 1 set_weather {weather {speed_mps: 20 from_deg: 180}}}}"));
  int fresh = 0;
  double northward_mps = 0;
  for (const double end_s = client.Times().gameplay_s + 6; client.Times().gameplay_s < end_s;) {
    const v1::SampleResponse truth =
        Call(server->address(), &Stub::Sample, "points_m {x: 512 y: 512 z: 260}").value();
    WaitUntil([&] { return client.Times().sample_s >= truth.time_s(); });
    LwSampleOptions options = lw_default_sample_options();
    options.time_s = truth.time_s();
    const auto sample = Velocity(client, place, options);
    northward_mps = truth.samples(0).wind().velocity_mps().y();
    if ((sample.info.flags & LW_SAMPLE_STALE) != 0) continue;
    ++fresh;
    // The wind changes by up to 12 m/s a second, and a tile may be half a second old unflagged.
    EXPECT_LT(Distance(sample.velocity, ToC(truth.samples(0).wind().velocity_mps())), 6);
  }
  EXPECT_GT(northward_mps, 20);
  EXPECT_GT(fresh, 3);
}

// Gameplay tiles are 192 m wide. Vortices cross the world, in a wind that sways.
constexpr char kBusyWorld[] = R"(
terrain: {procedural: {kind: hills, size_m: 768, seed: 3}}
wind:
  cell_m: 12
  ceiling_m: 192
  spin_up: false
  inflow: {speed_mps: 10, gustiness: 0.25, sway: 0.4}
  emitters:
    - {kind: vortex, position_m: [150, 250, 40], above_ground: true, speed_mps: 20,
       velocity_mps: [6, 1, 0], shape: {sphere: {radius_m: 90}}}
    - {kind: vortex, position_m: [600, 550, 40], above_ground: true, speed_mps: 20,
       velocity_mps: [-6, -1, 0], shape: {sphere: {radius_m: 90}}}
)";

class GameplayTest : public LibraryTest {
 protected:
  static constexpr int kPlayers = 64;
  static constexpr double kSpeedMps = 40;

  struct Tally {
    int compared = 0, promised = 0;
    double worst_mps = 0;
    RootMeanSquare gusts, change_in_time;

    double share() const { return static_cast<double>(promised) / compared; }
  };

  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  // Each player drives its own circle, from 2 to 65 m above the ground.
  void Move() {
    for (int i = 0; i < kPlayers; ++i) {
      const double radius_m = 120 + 3.5 * i;
      const double angle = 2.4 * i + (i % 2 == 0 ? 1 : -1) * kSpeedMps * Seconds() / radius_m;
      places[i] = {384 + radius_m * std::cos(angle), 384 + radius_m * std::sin(angle),
                   2.0 + i * 37 % 64};
    }
    LwInterest interest = lw_default_interest();
    interest.above_ground = true;
    for (int i = 0; i < kPlayers; ++i) EXPECT_LW(players[i].SetInterest({&places[i], 1}, interest));
    interest.gameplay_only = true;
    interest.budget_kbps = 2000;
    EXPECT_LW(game_server.SetInterest(places, interest));
  }

  // Where the player is now, at times between frames and up to a second ago.
  void Compare(const lw::Client& player, const LwPoint& place, Tally& tally) const {
    const double newest_s = std::min(player.Times().gameplay_s, game_server.Times().gameplay_s);
    std::optional<LwVector> newest;
    for (const double age_s : {0.0, 0.03, 0.37, 0.71, 0.98}) {
      LwSampleOptions options = GameplayAt(newest_s - age_s);
      options.above_ground = true;
      const Reading mine[] = {Velocity(player, place, options), Gusty(player, place, options)};
      const Reading theirs[] = {Velocity(game_server, place, options),
                                Gusty(game_server, place, options)};
      for (int i = 0; i < 2; ++i) {
        ++tally.compared;
        if (!mine[i].agreed() || !theirs[i].agreed() || !mine[i].IsFreshAtLevel(1)) continue;
        ++tally.promised;
        tally.worst_mps = std::max(tally.worst_mps, Distance(mine[i].velocity, theirs[i].velocity));
      }
      tally.gusts.Add(Distance(mine[0].velocity, mine[1].velocity));
      if (newest) tally.change_in_time.Add(Distance(mine[0].velocity, *newest));
      newest = newest.value_or(mine[0].velocity);
    }
  }

  Tally Play(double seconds) {
    Tally tally;
    const double end_s = Seconds() + seconds;
    do {
      Move();
      for (int i = 0; i < kPlayers; ++i) Compare(players[i], places[i], tally);
      std::this_thread::sleep_for(std::chrono::milliseconds(33));
    } while (Seconds() < end_s);
    EXPECT_LE(tally.worst_mps, 0.01);
    return tally;
  }

  lw::Client game_server, players[kPlayers];
  LwPoint places[kPlayers] = {};

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

TEST_F(GameplayTest, AGameServerAndItsSixtyFourFastPlayersGetTheSameWind) {
  Start(kBusyWorld);
  game_server = Open(Options());
  for (lw::Client& player : players) player = Open(Options());
  ASSERT_TRUE(WaitUntil([&] { return Play(0).share() == 1; })) << "no second of history";

  // A round takes each player 160 m on. Every round must agree where it promises to, but one in
  // which the machine stalls may promise less.
  Tally tally;
  EXPECT_TRUE(WaitUntil([&] { return (tally = Play(4)).share() >= 0.99; })) << tally.share();
  EXPECT_GT(tally.gusts.value(), 1);
  EXPECT_GT(tally.change_in_time.value(), 0.1);
  for (const LwPoint& place : places) EXPECT_NE(Velocity(game_server, place).info.level, 0);
  RecordProperty("agreement", absl::StrCat(tally.promised, " of ", tally.compared,
                                           " promised, worst ", tally.worst_mps, " m/s"));
}

TEST_F(LibraryTest, AtHeadHeightEachCoverHasItsOwnLogLaw) {
  const ScratchFolder files;
  Start(absl::StrCat("terrain: {procedural: {kind: flat, size_m: 640}, cover: {file: ",
                     files.Write("a.asc", "ncols 2 nrows 2 cellsize 320 50 50 70 70").string(),
                     "}}\nwind: {cell_m: 20, ceiling_m: 320, inflow: {gustiness: 0}}"));
  const lw::Client client = JoinAt(kMiddle);
  for (const auto& [y_m, roughness_m] : {std::pair(500.0, 1.0), {140.0, 0.001}}) {
    // Both are under the lowest cells' centres.
    const LwPoint head{400, y_m, 2}, roof{400, y_m, 8};
    ASSERT_TRUE(WaitUntil([&] { return Velocity(client, head).info.source == LW_SOURCE_TILES; }));
    ASSERT_TRUE(WaitUntil(
        [&] { return Velocity(client, head, GameplayAt(client.Times().gameplay_s)).agreed(); }));
    const LwSampleOptions then = GameplayAt(client.Times().gameplay_s);
    // A floor may be 13 cm off.
    EXPECT_NEAR(Velocity(client, head, then).velocity.x / Velocity(client, roof, then).velocity.x,
                std::log1p(2 / roughness_m) / std::log1p(8 / roughness_m), 0.02);
  }
}

}  // namespace
}  // namespace leeward::testing
