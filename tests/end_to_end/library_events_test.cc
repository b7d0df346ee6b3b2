// What a game feels when something happens, with the default budget and settings.
#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/service_caller.h"

namespace leeward::testing {
namespace {

constexpr char kField[] = R"(
terrain: {procedural: {kind: flat, size_m: 384}}
wind: {cell_m: 8, ceiling_m: 128, inflow: {speed_mps: 4}, detail: {}}
)";

LwSampleOptions Gameplay() {
  LwSampleOptions options = lw_default_sample_options();
  options.gameplay = true;
  return options;
}

LwSampleOptions At(double time_s) {
  LwSampleOptions options = lw_default_sample_options();
  options.time_s = time_s;
  return options;
}

LwCommand Blast(const LwPoint& position) {
  LwCommand blast = lw_default_command(LW_COMMAND_CREATE_EMITTER);
  blast.emitter = LW_EMITTER_BLAST;
  blast.position = position;
  blast.radius = 12;
  blast.speed = 40;
  return blast;
}

// The server's own wind at a point, in every tick.
class Truth {
 public:
  struct Mark {
    double time_s;
    LwVector velocity;
  };

  Truth(const std::string& address, std::function<LwPoint(double time_s)> point_at)
      : stub_(Connect(address)), point_at_(std::move(point_at)), thread_([this] { Run(); }) {}

  std::vector<Mark> Finish() {
    done_ = true;
    thread_.join();
    return marks_;
  }

 private:
  void Run() {
    for (double time_s = 0; !done_; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      const LwPoint point = point_at_(time_s);
      grpc::ClientContext context;
      v1::SampleResponse response;
      const std::string request =
          absl::StrFormat("points_m {x: %f y: %f z: %f}", point.x, point.y, point.z);
      ASSERT_OK(FromGrpc(stub_.Sample(&context, Parse<v1::SampleRequest>(request), &response)));
      if (std::exchange(time_s, response.time_s()) == response.time_s()) continue;
      const v1::Vec3& v = response.samples(0).wind().velocity_mps();
      marks_.push_back(
          {time_s,
           {static_cast<float>(v.x()), static_cast<float>(v.y()), static_cast<float>(v.z())}});
    }
  }

  Stub stub_;
  std::function<LwPoint(double)> point_at_;
  std::vector<Mark> marks_;
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

class EventsTest : public LibraryTest {
 protected:
  lw::Client SettleAt(const LwPoint& place, const LwClientOptions& options,
                      bool gameplay_only = false) {
    lw::Client client = Open(options);
    LwInterest interest = lw_default_interest();
    interest.gameplay_only = gameplay_only;
    EXPECT_LW(client.SetInterest({&place, 1}, interest));
    EXPECT_TRUE(WaitUntil([&] { return Velocity(client, place, Gameplay()).agreed(); }));
    // Until no more tiles come.
    for (size_t tiles = 0; std::exchange(tiles, client.Stats().tiles) != client.Stats().tiles;)
      Play(0.7, [](double) {});
    return client;
  }
  lw::Client SettleAt(const LwPoint& place) { return SettleAt(place, Options()); }
};

constexpr LwPoint kCentre{190, 187, 20}, kBeside{190, 197, 20};

double PeakNorthward(const std::vector<Truth::Mark>& marks) {
  return std::ranges::max(marks, {}, [](const Truth::Mark& mark) { return mark.velocity.y; })
      .velocity.y;
}

// The agreed wind at a point through the second after a tick, in steps of 10 ms.
std::vector<LwVector> AgreedSince(const lw::Client& client, const LwPoint& point, double start_s) {
  std::vector<LwVector> winds;
  for (int step = 0; step < 100; ++step) {
    const double time_s = start_s + step / 100.0;
    EXPECT_TRUE(WaitUntil([&] { return client.Times().gameplay_s >= time_s; }));
    const Reading reading = Velocity(client, point, GameplayAt(time_s));
    EXPECT_TRUE(reading.agreed()) << step;
    winds.push_back(reading.velocity);
  }
  return winds;
}

TEST_F(EventsTest, ABlastIsFeltAtOnceByItsSenderAndAlikeByAllOthers) {
  Start(kField);
  const ServerProcess relay(ServerProcess::Upstream{server->address()}, {});
  LwClientOptions relayed = Options();
  relayed.address = relay.address().c_str();
  lw::Client sender = SettleAt(kBeside), other = SettleAt(kBeside);
  const lw::Client referee = SettleAt({220, 170, 5}, relayed, true);
  Truth truth(server->address(), [](double) { return kBeside; });
  const double sent_s = sender.Times().server_s;
  ASSERT_LW(sender.Send(Blast(kCentre)));
  const double at_once = Velocity(sender, kBeside).velocity.y;
  EXPECT_LT(std::abs(Velocity(sender, kBeside, Gameplay()).velocity.y), 0.2);

  std::vector<LwVector> refereed;
  std::jthread refereeing([&] { refereed = AgreedSince(referee, kBeside, sent_s); });
  double first_s = 0, others = 0;
  std::jthread playing([&] {
    Play(1, [&](double seconds) {
      const double northward = Velocity(other, kBeside).velocity.y;
      if (first_s == 0 && northward > 0.7 * at_once) first_s = seconds;
      others = std::max(others, northward);
    });
  });
  const std::vector<LwVector> winds = AgreedSince(other, kBeside, sent_s);
  refereeing.join();
  playing.join();
  const double peak = PeakNorthward(truth.Finish());
  const double agreed = std::ranges::max(winds, {}, &LwVector::y).y;
  absl::PrintF("Server %.1f m/s; sender %.1f; gameplay %.1f; another client %.1f, after %.0f ms\n",
               peak, at_once, agreed, others, 1e3 * first_s);
  EXPECT_GT(peak, 15);
  for (const double felt : {at_once, agreed}) EXPECT_NEAR(felt / peak, 1, 0.3);
  for (size_t step = 0; step < winds.size(); ++step)
    EXPECT_LT(Distance(winds[step], refereed[step]), 0.01) << step;
}

TEST_F(EventsTest, ASenderFeelsWhatTheServerWillHaveOfEachShapeAndInCoarserCellsAloft) {
  Start(R"(
terrain: {procedural: {kind: flat, size_m: 384}}
wind: {cell_m: 8, ceiling_m: 256, spin_up: false, inflow: {speed_mps: 4}}
)");
  const std::pair<int32_t, double> cases[] = {
      {LW_SHAPE_BOX, 20}, {LW_SHAPE_CONE, 20}, {LW_SHAPE_CAPSULE, 20}, {LW_SHAPE_SPHERE, 50}};
  double x = 0;
  for (const auto& [shape, z] : cases) {
    const LwPoint place{x += 80, 141, z};
    lw::Client sender = SettleAt(place);
    LwCommand blast = Blast({x, 131, z});
    blast.shape = shape;
    blast.box_size = {24, 24, 24};
    blast.length = 24;
    blast.direction = {0, 1, 0};
    Truth truth(server->address(), [&](double) { return place; });
    const double sent_s = sender.Times().server_s;
    ASSERT_LW(sender.Send(blast));
    const double at_once = Velocity(sender, place).velocity.y;
    const double agreed = std::ranges::max(AgreedSince(sender, place, sent_s), {}, &LwVector::y).y;
    const double peak = PeakNorthward(truth.Finish());
    absl::PrintF("Shape %d: server %.1f m/s; sender %.1f; gameplay %.1f\n", shape, peak, at_once,
                 agreed);
    for (const double felt : {at_once, agreed}) {
      EXPECT_GT(felt, 0.7 * peak) << shape;
      EXPECT_LT(felt, peak / 0.7) << shape;
    }
  }
}

TEST_F(EventsTest, APilotFeelsTheDownwashInDetailAndStaysAgreed) {
  Start(kField);
  for (const double speed : {15.0, 0.0}) {
    SCOPED_TRACE(speed);
    const LwPoint start{60, 100 + 10 * speed, 30};
    lw::Client pilot = SettleAt(start);
    const double start_s = pilot.Times().server_s;
    const auto under_rotor = [&](double time_s) {
      return LwPoint{start.x + speed * std::max(time_s - start_s, 0.0), start.y, start.z - 3};
    };
    LwCommand rotor = Fan("rotor", start);
    rotor.direction = {0, 0, -1};
    rotor.radius = 6;
    rotor.velocity = {static_cast<float>(speed), 0, 0};
    rotor.detail = true;
    rotor.lifetime_s = 7;
    ASSERT_LW(pilot.Send(rotor));
    Truth truth(server->address(), under_rotor);
    double detail_s = 0, felt = 0, by_default = 0;
    int frames = 0, in_detail = 0;
    Play(6, [&](double seconds) {
      const LwPoint place = under_rotor(pilot.Times().server_s);
      EXPECT_LW(pilot.SetInterest({&place, 1}));
      const Reading reading = Velocity(pilot, place, At(pilot.Times().gameplay_s));
      if (detail_s == 0 && Velocity(pilot, place).info.level == 0) detail_s = seconds;
      if (seconds < 2) return;
      ++frames;
      in_detail += reading.info.level == 0 ? 1 : 0;
      felt -= reading.velocity.z;
      by_default -= Velocity(pilot, place).velocity.z;
      EXPECT_TRUE(Velocity(pilot, place, GameplayAt(pilot.Times().gameplay_s)).agreed());
    });
    const double downwash = -truth.Finish().back().velocity.z;
    absl::PrintF("At %g m/s: server %.1f m/s, pilot %.1f; detail after %.2f s; %.0f kbit/s\n",
                 speed, downwash, by_default / frames, detail_s, pilot.Stats().kbit_per_s);
    EXPECT_GT(downwash, 15);
    EXPECT_GT(felt / frames, 0.7 * downwash);
    EXPECT_GT(in_detail, 0.9 * frames);
  }
}

TEST_F(EventsTest, AQuickChangeOfWeatherStaysAgreedAndTrue) {
  Start(R"(
terrain: {procedural: {kind: hills, seed: 3, size_m: 384, relief_m: 40}}
wind: {cell_m: 8, ceiling_m: 160, inflow: {speed_mps: 5}}
)");
  constexpr LwPoint kPlace{190, 187, 50};
  Player player(server->address(), "join {} interest {places {position_m {x: 190 y: 187 z: 50}}}");
  int frames_behind = 0;
  std::atomic<bool> done = false;
  std::jthread reading([&] {
    while (!done && player.ReadFrames(1))
      frames_behind += player.frame.gameplay_behind() > 0 ? 1 : 0;
  });
  lw::Client client = SettleAt(kPlace);
  LwCommand weather = lw_default_command(LW_COMMAND_SET_WEATHER);
  weather.speed = 20;
  weather.from_deg = 180;
  weather.ramp_s = 1;
  ASSERT_LW(client.Send(weather));
  double worst = 0;
  for (const double until_s = client.Times().server_s + 5; client.Times().server_s < until_s;) {
    const v1::SampleResponse truth =
        Call(server->address(), &Stub::Sample, "points_m {x: 190 y: 187 z: 50} level: 1").value();
    ASSERT_TRUE(WaitUntil([&] { return client.Times().gameplay_s >= truth.time_s(); }));
    const Reading felt = Velocity(client, kPlace, GameplayAt(truth.time_s()));
    EXPECT_TRUE(felt.agreed());
    worst = std::max(worst, std::abs(felt.velocity.y - truth.samples(0).wind().velocity_mps().y()));
  }
  done = true;
  reading.join();
  absl::PrintF("Worst error %.2f m/s\n", worst);
  EXPECT_GT(server->Metric("leeward_tiles_coarsened_total"), 100);
  EXPECT_EQ(frames_behind, 0);
  // A tenth of the change.
  EXPECT_LT(worst, 2);
}

TEST_F(EventsTest, GameplayWindKnowsARegionsWalls) {
  Start(R"(
terrain:
  procedural: {kind: flat, size_m: 2048}
  solids:
    - {box: {size_m: [26, 42, 25]}, position_m: [1020, 1020, 12.5]}
    - {box: {size_m: [24, 40, 24]}, position_m: [1020, 1020, 12], hollow: true}
wind:
  cell_m: 64
  inflow: {speed_mps: 8}
  regions: [{position_m: [1024, 1024], size_m: [256, 256], cell_m: 8}]
)");
  constexpr LwPoint kHall{1020, 1020, 6}, kStreet{1020, 1060, 6}, kAfar{1200, 1020, 6};
  lw::Client player = SettleAt(kHall);
  const lw::Client referee = SettleAt(kStreet, Options(), true), afar = SettleAt(kAfar);
  const LwSampleOptions now = GameplayAt(player.Times().gameplay_s - 0.2);
  for (const LwPoint& point : {kHall, kStreet}) {
    const Reading own = Velocity(player, point, now), refereed = Velocity(referee, point, now);
    EXPECT_TRUE(own.agreed() && refereed.agreed());
    EXPECT_LT(Distance(own.velocity, refereed.velocity), 0.01);
  }
  absl::PrintF("In the hall: %.2f m/s\n", Distance(Velocity(player, kHall, now).velocity, {}));
  EXPECT_LT(Distance(Velocity(player, kHall, now).velocity, {}), 0.3);
  EXPECT_GT(Velocity(player, kStreet, now).velocity.x, 3);
  // It has the coarse gameplay tile over the hall, but not the region's.
  EXPECT_EQ(Velocity(afar, kHall, now).info.level, 4);
  EXPECT_FALSE(Velocity(afar, kHall, now).agreed());
  EXPECT_TRUE(Velocity(afar, kAfar, now).agreed());

  // A blast in the street is felt there, and not through the wall.
  constexpr LwPoint kInside{1020, 1036, 6};
  const double sent_s = player.Times().server_s;
  ASSERT_LW(player.Send(Blast({1020, 1048, 6})));
  EXPECT_GT(Velocity(player, kStreet).velocity.y, 10);
  EXPECT_LT(std::abs(Velocity(player, kInside).velocity.y), 0.5);
  for (const LwVector& wind : AgreedSince(referee, kInside, sent_s)) EXPECT_LT(std::abs(wind.y), 2);
}

}  // namespace
}  // namespace leeward::testing
