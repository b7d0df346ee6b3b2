// Bodies, and typed volumes and deformables, through libleeward against the real server.
#include <cstdlib>
#include <map>
#include <new>
#include <numbers>

#include <absl/strings/str_format.h>

#include "tests/end_to_end/library_bodies.h"
#include "tests/end_to_end/library_engines.h"

namespace {
thread_local int allocations = 0;
}  // namespace

// The library uses these too.
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;

constexpr LwPoint kOffshore{-400, -400, 0};
constexpr char kWorkshop[] = R"(
terrain: {procedural: {kind: flat, size_m: 128}}
wind: {cell_m: 16, ceiling_m: 128, spin_up: false, inflow: {speed_mps: 0}}
volume_limits: {}
deformable_limits: {}
)";

Rigid Crate(const std::string& name, const Vec3d& position) {
  return {name, {BoxPart({1, 1, 1})}, 300, 50, position};
}

// A turn about one of the world's axes, as an engine has it: from the images of the other two.
Quaterniond TurnIn(const Engine& engine, const LwVector& from, const LwVector& toward, double rad) {
  return FromTurn(Normalized(Cross(ToVec(engine.Vector(from)), ToVec(engine.Vector(toward)))) *
                  rad);
}

LwVector SizeIn(const Engine& engine, const LwVector& size_m) {
  const LwVector size = engine.Vector(size_m);
  return {std::abs(size.x), std::abs(size.y), std::abs(size.z)};
}

TEST_F(BodiesTest, ARaftRightsItselfAndFloatsAtArchimedesDraftInEachEnginesSpace) {
  Start(kCalmSea);
  const lw::Client watcher = Afloat({&kOffshore, 1});
  for (const Engine& engine : kEngines) {
    SCOPED_TRACE(engine.name);
    const LwPoint place = engine.Point(kOffshore);
    lw::Client client = Afloat({&place, 1}, LW_UNSET, engine.axes, engine.name);
    const Vec3d up = Normalized(ToVec(engine.Vector({0, 0, 1})));
    // Its bow points 30 degrees north of east, and it starts heeled.
    Rigid raft{.name = "raft",
               .parts = {BoxPart(SizeIn(engine, {4, 2, 1}), engine.Vector({0, 0, 0.3f}))},
               .mass_kg = 2050,
               .inertia_kgm2 = 1500,
               .position = ToVec(place),
               .turn = TurnIn(engine, {1, 0, 0}, {0, 1, 0}, std::numbers::pi / 6) *
                       TurnIn(engine, {0, 1, 0}, {0, 0, 1}, 0.3),
               .up = up,
               .units = engine.units};
    LwBodyLoad load{};
    for (int step = 0; step < 1200; ++step) load = raft.Float(client);
    const double draft_m = 0.2 - Dot(raft.position, up) / engine.units;
    absl::PrintF("%s: a draft of %.4f m\n", engine.name, draft_m);
    EXPECT_NEAR(draft_m, 2050 / (1025.0 * 4 * 2), 0.002);
    EXPECT_NEAR(load.submerged_m3, 2, 0.01);
    EXPECT_NEAR(Dot(ToVec(load.water.force_n), up), 2050 * 9.81, 50);
    EXPECT_GT(Dot(Rotate(raft.turn, up), up), 0.9999);

    LwBodyInfo seen{};
    ASSERT_TRUE(WaitUntil([&] {
      for (const LwBodyInfo& body : Listed(watcher))
        seen = body.owner == std::string(engine.name) ? body : seen;
      return std::abs(seen.position.z + 0.05) < 0.01 && std::abs(seen.orientation.x) < 0.01;
    }));
    EXPECT_NEAR(2 * std::atan(seen.orientation.z / seen.orientation.w), std::numbers::pi / 6, 0.05);
    LwPart room[2];
    ASSERT_EQ(watcher.Parts(seen.id, room).size(), 1);
    EXPECT_LT(Distance(room[0].box_size, {4, 2, 1}) + Distance(room[0].position, {0, 0, 0.3f}),
              1e-5);
    ASSERT_LW(watcher.BodyLoad("raft", 0, load, engine.name));
    EXPECT_NEAR(load.submerged_m3, 2, 0.1) << "another's body has a load too";
  }
}

TEST_F(BodiesTest, FoilsAndRotorsPushTheSameWayInEachEnginesSpace) {
  for (const Engine& engine : kEngines) {
    SCOPED_TRACE(engine.name);
    const LwSpace space = lw_default_space(engine.axes);
    LwClientOptions options = lw_client_default_options();
    if (!server) Start();
    options.address = server->address().c_str();
    options.space = &space;
    lw::Client client = Open(options);
    const auto in_game = [&](const LwVector& v) { return ToVec(engine.Vector(v)) / engine.units; };

    // It flies east over the world's edge. Its fin is turned north, and its rotor is to the north.
    LwPart fin = lw_default_part(LW_PART_FOIL), rotor = lw_default_part(LW_PART_ROTOR);
    fin.area_m2 = 2;
    fin.orientation = ToLw(TurnIn(engine, {1, 0, 0}, {0, 1, 0}, 0.1));
    rotor.position = engine.Vector({0, 2, 0});
    rotor.radius = engine.units;
    rotor.thrust_n = 500;
    const Rigid craft{.name = "craft",
                      .parts = {fin, rotor},
                      .position = ToVec(engine.Point({100, 100, 50})),
                      .velocity = ToVec(engine.Vector({1000, 0, 0}))};
    LwBodyLoad load{};
    ASSERT_LW(client.SetBody(craft.Described()));
    ASSERT_LW(client.BodyLoad("craft", 0, load));
    const Vec3d force_n = ToVec(load.air.force_n);
    // The wind, if it has come yet, is under 1% of its speed.
    const double lift_n = 1.225 / 2 * 1e6 * 2 * (2 * std::numbers::pi * 0.1);
    EXPECT_NEAR(Dot(force_n, in_game({0, 1, 0})) / lift_n, 1, 0.05);
    EXPECT_NEAR(Dot(force_n, in_game({0, 0, 1})), 500, 1);
    EXPECT_LT(Length(ToVec(load.air.torque_nm) - Cross(in_game({0, 2, 0}), in_game({0, 0, 500}))),
              1);
  }
}

TEST_F(BodiesTest, TheLoadOnABodyOfTheMostPartsAllocatesNothing) {
  Start(std::string(kCalmSea) + "ripples: {}\nwind: {cell_m: 32, spin_up: false}");
  lw::Client client = Afloat({&kOffshore, 1});
  Rigid pontoon{"a name that is too long to be kept in place", {}, 9000, 1, ToVec(kOffshore)};
  for (int i = 0; i < LW_MOST_PARTS; ++i)
    pontoon.parts.push_back(BoxPart({1, 1, 1}, ToLw(Vec3d{i - 15.5, 0, 0})));
  const int at_first = allocations;
  ASSERT_LW(client.SetBody(pontoon.Described()));
  const int before = allocations;
  LwBodyLoad load{};
  const LwStatus status = client.BodyLoad(pontoon.name.c_str(), kGameStepS, load);
  const int after = allocations;
  ASSERT_LW(status);
  EXPECT_GT(before, at_first + LW_MOST_PARTS) << "the library's allocations are counted";
  EXPECT_EQ(after, before);
  EXPECT_NEAR(load.submerged_m3, 16, 0.1);
}

TEST_F(BodiesTest, ALightBuoyIsStableAsABodyAndAsAHullOfTheFirstVersion) {
  Start(kCalmSea);
  lw::Client client = Afloat({&kOffshore, 1});
  for (const auto& [mass_kg, hz] : {std::pair(6.4, 50.0), {5, 60}}) {
    Rigid body{"buoy", {BoxPart({0.5f, 0.5f, 0.5f})}, mass_kg, mass_kg / 24, {-400, -400, -1}};
    Rigid hull = body;
    double body_mps = 0, hull_mps = 0;
    for (int step = 0; step < 20 * hz; ++step) {
      const LwHullProbe probe{hull.place(), 0.125f, 0.5f, 0.25f, 0.25f, 0.25f};
      LwHull given = lw_default_hull();
      given.size = offsetof(LwHull, mass_kg);
      given.mass_kg = NAN;
      given.centre_of_mass = hull.place();
      given.velocity = ToLw(hull.velocity);
      LwHullLoad load{};
      ASSERT_LW(client.LoadHull({&probe, 1}, given, load));
      hull.Step({load.force_n}, 1 / hz);
      body.Float(client, {}, 1 / hz);
      hull_mps = std::max(hull_mps, hull.velocity.z);
      body_mps = std::max(body_mps, body.velocity.z);
    }
    absl::PrintF("%g kg: the hull rises at %.2f m/s, and the body at %.2f\n", mass_kg, hull_mps,
                 body_mps);
    // The hull's first step from rest can only be Archimedes'. The body's drag balances at 3.05
    // m/s.
    EXPECT_NEAR(hull_mps, (1025 * 0.125 / mass_kg - 1) * 9.81 / hz, 0.01);
    EXPECT_NEAR(body_mps, 3.05, 0.1);
    for (const Rigid* buoy : {&hull, &body})
      EXPECT_NEAR(buoy->position.z, 0.25 - mass_kg / (1025 * 0.25), 0.005);
  }
}

TEST_F(BodiesTest, AHundredGoInOneCallAndAWatcherFollowsThemWithinTheDefaultBudget) {
  server.emplace(kCalmSea,
                 std::vector<std::string>{"--threads", "1", "--max-emitters-per-owner", "100"});
  lw::Client owner = Afloat({&kOffshore, 1});
  const lw::Client watcher = Afloat({&kOffshore, 1});
  // Each goes round a circle of 5 m at 2 m/s.
  const auto place_at = [](int index, double time_s) {
    const int row = index / 10;
    return Vec3d{-409 + 2.0 * (index % 10), -409 + 2.0 * row, 0} +
           Vec3d{std::cos(0.4 * time_s), std::sin(0.4 * time_s), 0} * 5.0;
  };
  std::vector<Rigid> crates;
  crates.reserve(100);
  for (int i = 0; i < 100; ++i) crates.push_back(Crate(std::to_string(i), {}));
  double worst_m = 0, worst_step_m = 0;
  std::map<uint32_t, Vec3d> last;
  Play(3, [&](double played_s) {
    const LwTimes times = owner.Times();
    std::vector<LwBody> bodies;
    for (int i = 0; i < 100; ++i) {
      crates[i].position = place_at(i, times.server_s);
      crates[i].velocity = (place_at(i, times.server_s + 0.01) - crates[i].position) * 100.0;
      bodies.push_back(crates[i].Described());
      if (played_s > 0) bodies.back().parts = nullptr;
    }
    EXPECT_LW(owner.SetBodies(bodies));
    if (played_s < 2) return;
    for (const LwBodyInfo& body : Listed(watcher, GameplayAt(times.sample_s))) {
      const Vec3d error_m = ToVec(body.position) - place_at(std::stoi(body.name), times.sample_s);
      worst_m = std::max(worst_m, Length(error_m));
      if (last.contains(body.id))
        worst_step_m = std::max(worst_step_m, Length(error_m - last[body.id]));
      last[body.id] = error_m;
    }
  });
  absl::PrintF("%d seen, within %.3f m and %.3f m a frame; %.0f kbit/s, and %.0f to the owner\n",
               last.size(), worst_m, worst_step_m, watcher.Stats().kbit_per_s,
               owner.Stats().kbit_per_s);
  EXPECT_EQ(Listed(watcher).size(), 64) << "the nearest";
  EXPECT_LT(worst_m, 0.5) << "a quarter of a second's travel";
  EXPECT_LE(watcher.Stats().kbit_per_s, 128);
  EXPECT_LT(owner.Stats().kbit_per_s, 32);
  EXPECT_TRUE(Listed(owner).empty());
  EXPECT_FALSE(owner.NextResult());
  EXPECT_EQ(Commands("applied"), server->Metric("leeward_commands_total"));

  LwBodyInfo one{.size = sizeof one};
  size_t count = 0;
  EXPECT_EQ(lw_list_bodies(watcher.handle(), nullptr, &one, 1, &count), LW_RESOURCE_EXHAUSTED);
  EXPECT_EQ(count, 64);
}

TEST_F(BodiesTest, ABodyAndItsRiderComeBackAfterARestartAndEndTogether) {
  Start();
  lw::Client client = JoinAt(kMiddle);
  const lw::Client watcher = JoinAt(kMiddle);
  // Its own x is north, and so is the fan's wind.
  Rigid truck = Crate("truck", ToVec(kMiddle) - Vec3d{0, 30, 0});
  truck.turn = FromTurn({0, 0, std::numbers::pi / 2});
  LwCommand fan = Fan("fan", {30, 0, 0});
  fan.direction = {1, 0, 0};
  fan.body = "truck";
  ASSERT_LW(client.SetBody(truck.Described()));
  ASSERT_LW(client.Send(fan));
  ASSERT_EQ(AwaitResult(client).status, LW_OK);
  const uint64_t epoch = client.Stats().epoch;

  server->Restart();
  ASSERT_TRUE(WaitUntil([&] {
    const bool restarted = watcher.Stats().epoch != epoch;
    const Reading wind = Velocity(watcher, kMiddle);
    return restarted && wind.IsFreshAtLevel(0) && wind.velocity.y > 10 &&
           Listed(watcher).size() == 1;
  }));
  EXPECT_NEAR(Listed(watcher)[0].position.y, truck.position.y, 0.01);
  EXPECT_FALSE(client.NextResult());

  for (const bool there : {true, false}) {
    ASSERT_LW(client.RemoveBody("truck"));
    const LwResult result = AwaitResult(client);
    EXPECT_EQ(result.status, LW_OK);
    EXPECT_EQ(result.message[0] == '\0', there) << result.message;
  }
  EXPECT_TRUE(WaitUntil([&] { return Listed(watcher).empty() && Emitters() == 0; }));
}

TEST_F(BodiesTest, BadInputIsRefusedWithItsCauseAndChangesNothing) {
  Start();
  lw::Client client = JoinAt(kMiddle);
  const Rigid good = Crate("good", ToVec(kMiddle));
  const auto refusal = [&](const std::function<void(LwBody&, LwPart&)>& spoil) {
    std::vector parts(LW_MOST_PARTS + 1, good.parts[0]);
    LwBody bodies[] = {good.Described(), good.Described()};
    bodies[1].name = "bad";
    bodies[1].parts = parts.data();
    spoil(bodies[1], parts[0]);
    EXPECT_EQ(client.SetBodies(bodies), LW_INVALID_ARGUMENT);
    return std::string(lw_last_error());
  };
  using B = LwBody&;
  using P = LwPart&;
  EXPECT_THAT(refusal([](B b, P) { b.parts = nullptr; }),
              HasSubstr("\"bad\" is new, and has no parts"));
  EXPECT_THAT(refusal([](B b, P) { b.part_count = 0; }), HasSubstr("has 0 parts"));
  EXPECT_THAT(refusal([](B b, P) { b.part_count = 33; }), HasSubstr("has 33 parts; give 1 to 32"));
  EXPECT_THAT(refusal([](B b, P) { b.orientation = {}; }),
              HasSubstr("quaternion that is not zero"));
  EXPECT_THAT(refusal([](B b, P) { b.position.y = NAN; }),
              HasSubstr("bodies[1], \"bad\": position"));
  EXPECT_THAT(refusal([](B b, P) { b.spin.x = 101; }), HasSubstr("spin"));
  EXPECT_THAT(refusal([](B b, P) { b.mass_kg = -1; }), HasSubstr("mass_kg"));
  EXPECT_THAT(refusal([](B b, P) { b.name = "caf\xe9"; }), HasSubstr("UTF-8"));
  EXPECT_THAT(refusal([](B b, P) { b.size = 8; }), HasSubstr("size 8"));
  EXPECT_THAT(refusal([](B, P p) { p.orientation = {}; }), HasSubstr("parts[0]: orientation"));
  EXPECT_THAT(refusal([](B, P p) { p.box_size.z = NAN; }), HasSubstr("box_size"));
  EXPECT_THAT(refusal([](B, P p) { p.kind = LW_PART_FOIL; }), HasSubstr("area_m2"));
  EXPECT_THAT(refusal([](B, P p) { p.kind = LW_PART_MESH; }), HasSubstr("mesh is unset"));
  EXPECT_THAT(refusal([](B, P p) { p.kind = 0; }), HasSubstr("LW_PART_"));
  LwBodyLoad load{};
  EXPECT_EQ(client.BodyLoad("good", 0, load), LW_NOT_FOUND);
  EXPECT_EQ(client.BodyLoad("good", NAN, load), LW_INVALID_ARGUMENT);

  LwCommand orphan = Fan("fan", {});
  orphan.body = "good";
  ASSERT_LW(client.Send(orphan));
  const LwResult result = AwaitResult(client);
  EXPECT_NE(result.status, LW_OK);
  EXPECT_THAT(result.message, HasSubstr("good"));
  EXPECT_EQ(Commands("applied"), 0);
}

TEST_F(BodiesTest, AMeshFloatsOnceTheServerHasDescribedItAndAMissingOneIsReported) {
  const ScratchFolder assets;
  assets.Write(
      "cube.obj",
      "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\n"
      "f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n");
  server.emplace(kCalmSea, std::vector<std::string>{"--threads", "1", "--assets", assets.path()});
  lw::Client client = Afloat({&kOffshore, 1});
  LwPart mesh = lw_default_part(LW_PART_MESH), missing = mesh;
  mesh.mesh = "cube.obj";
  mesh.mesh_scale = 1.5;
  missing.mesh = "missing.obj";
  const Rigid barge{"barge", {mesh}, 1, 1, ToVec(kOffshore)}, ghost{"ghost", {missing}};
  const LwBody bodies[] = {barge.Described(), ghost.Described()};
  uint64_t first_id = 0;
  ASSERT_LW(client.SetBodies(bodies, &first_id));
  const LwResult result = AwaitResult(client);
  EXPECT_EQ(result.id, first_id + 1);
  EXPECT_THAT(result.message, HasSubstr("missing.obj"));

  LwBodyLoad load{};
  ASSERT_TRUE(
      WaitUntil([&] { return client.BodyLoad("barge", 0, load) == LW_OK && load.flags == 0; }));
  EXPECT_NEAR(load.submerged_m3, 27.0 / 2, 0.05 * 27 / 2);
  ASSERT_LW(client.BodyLoad("ghost", 0, load));
  EXPECT_EQ(load.flags, LW_SAMPLE_PARTIAL);
}

TEST_F(BodiesTest, BodiesThatShareAMeshAllFloatOnceOneIsDescribed) {
  const ScratchFolder assets;
  assets.Write("gem.obj",
               "v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n"
               "f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n");
  server.emplace(kCalmSea, std::vector<std::string>{"--threads", "1", "--assets", assets.path()});
  lw::Client client = Afloat({&kOffshore, 1});
  const auto gem = [](int index, double scale) {
    LwPart mesh = lw_default_part(LW_PART_MESH);
    mesh.mesh = "gem.obj";
    mesh.mesh_scale = scale;
    return Rigid{std::to_string(index), {mesh}, 1, 1, {-400, -400, -5}};
  };
  const auto volume_m3 = [&](int index) {
    LwBodyLoad load{};
    EXPECT_LW(client.BodyLoad(std::to_string(index).c_str(), 0, load));
    return load.flags == 0 ? load.submerged_m3 : 0;
  };
  const uint64_t bytes = client.Stats().bytes_received;
  for (int index = 0; index < 60; ++index) ASSERT_LW(client.SetBody(gem(index, 1).Described()));
  ASSERT_TRUE(WaitUntil([&] { return volume_m3(0) > 0 && volume_m3(59) > 0; }));
  for (int index = 0; index < 60; ++index) EXPECT_NEAR(volume_m3(index), 4.0 / 3, 0.07);
  // The boxes of each would take 36 kB.
  EXPECT_LT(client.Stats().bytes_received - bytes, 12'000);

  ASSERT_LW(client.SetBody(gem(60, 1).Described()));
  EXPECT_EQ(volume_m3(60), volume_m3(0)) << "at once";
  ASSERT_LW(client.SetBody(gem(0, 2).Described()));
  ASSERT_TRUE(WaitUntil([&] { return volume_m3(0) > 2; }));
  EXPECT_NEAR(volume_m3(0) / volume_m3(1), 8, 0.01) << "another scale is another mesh";
  EXPECT_FALSE(client.NextResult());
}

TEST_F(BodiesTest, AnAuthorityDrivesTheWorldFilesBoatAndHasItsLoadAtAnyDistance) {
  Start(std::string(kCalmSea) + R"(
bodies:
  - name: dinghy
    position_m: [900, 900, 0]
    mass_kg: 410
    parts: [{shape: {box: {size_m: [4, 2, 1]}}}]
deformables:
  - name: line
    position_m: [900, 900, 6]
    rope: {end_m: [0, 0, -2], density_kgm: 5}
    pins: [{side: start, body: dinghy}]
)");
  lw::Client client = Afloat({&kOffshore, 1});
  ASSERT_TRUE(Listed(client).empty());
  Rigid dinghy{"dinghy", {}, 410, 400, {900, 900, 0}};
  LwBody moved = dinghy.Described();
  moved.parts = nullptr;
  ASSERT_LW(client.SetBody(moved));
  LwBodyLoad load{};
  ASSERT_LW(client.BodyLoad("dinghy", 0, load));
  EXPECT_EQ(load.flags, LW_SAMPLE_PARTIAL);
  EXPECT_TRUE(WaitUntil([&] {
    return client.BodyLoad("dinghy", 0, load) == LW_OK &&
           std::abs(load.deformables.force_n.z + 98.1) < 3;
  })) << load.deformables.force_n.z;

  moved.position = {-400, -400, 0.25};
  moved.teleport = true;
  ASSERT_LW(client.SetBody(moved));
  ASSERT_LW(client.BodyLoad("dinghy", 0, load));
  EXPECT_EQ(load.flags, 0);
  EXPECT_NEAR(load.water.force_n.z / (1025 * 9.81 * 2), 1, 0.01) << "from the pose just given";
  const lw::Client watcher = Afloat({&kOffshore, 1});
  ASSERT_TRUE(WaitUntil([&] { return Listed(watcher).size() == 1; }));
  EXPECT_STREQ(Listed(watcher)[0].owner, "");
  EXPECT_FALSE(client.NextResult());

  moved.name = "ghost";
  EXPECT_EQ(client.SetBody(moved), LW_INVALID_ARGUMENT);
  EXPECT_THAT(lw_last_error(), HasSubstr("the world file has none of that name"));
}

TEST_F(BodiesTest, AShutDoorInAWorldWithNoWaterHasAWholeLoadDownwind) {
  Start(R"(
terrain:
  procedural: {kind: flat, size_m: 32}
  solids:
    - {box: {size_m: [12, 4, 4]}, position_m: [16, 16, 2]}
    - {box: {size_m: [14, 2, 2.5]}, position_m: [16, 16, 1.25], hollow: true}
wind: {cell_m: 1, ceiling_m: 12, inflow: {speed_mps: 6, from_deg: 270, gustiness: 0}}
)");
  lw::Client client = JoinAt({16, 16, 2});
  Rigid door{"door", {BoxPart({0.05f, 2, 2.5f})}, 30, 10, {14.3, 16, 1.25}};
  ASSERT_LW(client.SetBody(door.Described()));
  LwBodyLoad load{};
  // body_world_test checks this value against the air's pressure.
  int steady = 0;
  EXPECT_TRUE(WaitUntil([&] {
    EXPECT_LW(client.BodyLoad("door", 0, load));
    steady = std::abs(load.air.force_n.x / 93 - 1) < 0.08 ? steady + 1 : 0;
    return steady > 20;
  })) << load.air.force_n.x;
  EXPECT_EQ(load.flags, 0);
  LwWater water{};
  const LwPoint place = door.place();
  ASSERT_LW(client.Water({&place, 1}, {&water, 1}));
  EXPECT_EQ(water.flags & LW_SAMPLE_PARTIAL, 0);
}

TEST_F(BodiesTest, AWeightOnARopeLoadsItsBodyAndARecordingPlaysIt) {
  Start(kWorkshop);
  const Engine& engine = kEngines[0];
  const LwSpace space = lw_default_space(engine.axes);
  LwClientOptions options = Options();
  options.space = &space;
  lw::Client client = JoinAt(engine.Point({64, 64, 20}), options);
  const Rigid crane = Crate("crane", ToVec(engine.Point({64, 64, 20})));
  LwDeformableDef rope = lw_default_deformable_def(LW_DEFORMABLE_ROPE);
  rope.name = "rope";
  rope.position = engine.Point({64, 66, 20});
  rope.end = engine.Vector({0, 0, -4});
  rope.density = 0.5;
  rope.end_kg = 8;
  LwPin pin = lw_default_pin(LW_SIDE_START);
  pin.body = "crane";
  ASSERT_LW(client.SetBody(crane.Described()));
  ASSERT_LW(client.CreateDeformable(rope, {&pin, 1}));
  ASSERT_EQ(AwaitResult(client).status, LW_OK);
  LwBodyLoad load{};
  const Vec3d weight_n = ToVec(engine.Vector({0, 0, -98.1f}));
  EXPECT_TRUE(WaitUntil([&] {
    return client.BodyLoad("crane", 0, load) == LW_OK &&
           Length(ToVec(load.deformables.force_n) - weight_n) < 3;
  })) << load.deformables.force_n.y;
  EXPECT_LT(Length(ToVec(load.total.torque_nm) - Cross(ToVec(engine.Vector({0, 2, 0})), weight_n)),
            8);

  const std::string file = server->folder().path() / "crane.lwrec";
  const ProcessResult recorded = Program("leeward", "record --at 64,64,20 --seconds 1 --out " +
                                                        file + " --server " + server->address());
  ASSERT_EQ(recorded.exit_code, 0) << recorded.errors;
  options.recording = file.c_str();
  lw::Client player = Open(options);
  ASSERT_TRUE(WaitUntil([&] { return Listed(player).size() == 1; }));
  EXPECT_LT(Length(ToVec(Listed(player)[0].position) - crane.position), 0.01);
  EXPECT_EQ(player.SetBody(crane.Described()), LW_FAILED_PRECONDITION);
}

TEST_F(BodiesTest, AColliderOfTheReleasesCommandBearsAClothsWeight) {
  Start(kWorkshop);
  lw::Client client = JoinAt({64, 64, 20});
  LwCommand table = lw_default_command(LW_COMMAND_SET_VOLUME_EMITTER);
  table.size = offsetof(LwCommand, body);
  table.body = "past its end";
  table.name = "table";
  table.emitter = LW_VOLUME_EMITTER_COLLIDER;
  table.shape = LW_SHAPE_BOX;
  table.box_size = {6, 6, 1};
  table.position = {64, 64, 20};
  ASSERT_LW(client.Send(table));
  LwDeformableDef cloth = lw_default_deformable_def(LW_DEFORMABLE_CLOTH);
  cloth.name = "cloth";
  cloth.position = {63, 63, 20.6};
  cloth.orientation = ToLw(FromTurn({std::numbers::pi / 2, 0, 0}));
  cloth.width = cloth.height = 2;
  cloth.density = 0.5;
  ASSERT_LW(client.CreateDeformable(cloth, {}));
  for (int i = 0; i < 2; ++i) ASSERT_EQ(AwaitResult(client).status, LW_OK);
  LwColliderLoad load{};
  EXPECT_TRUE(WaitUntil([&] {
    return client.ColliderLoad("table", load) == LW_OK && std::abs(load.force_n.z + 2 * 9.81) < 1;
  })) << load.force_n.z;
}

TEST_F(BodiesTest, TypedVolumesAndClothLieTheSameWayFromEachEnginesSpace) {
  Start(kWorkshop);
  const lw::Client watcher = JoinAt({64, 64, 20});
  for (const Engine& engine : kEngines) {
    SCOPED_TRACE(engine.name);
    const LwSpace space = lw_default_space(engine.axes);
    LwClientOptions options = Options();
    options.space = &space;
    lw::Client client = Open(options);
    LwVolumeDef room = lw_default_volume_def(LW_VOLUME_GAS);
    room.name = engine.name;
    room.position = engine.Point({64, 64, 10});
    room.box_size = SizeIn(engine, {8, 4, 2});
    room.cell_size = 0.5 * engine.units;
    ASSERT_LW(client.CreateVolume(room));
    // It runs north, and hangs from its top edge.
    LwDeformableDef banner = lw_default_deformable_def(LW_DEFORMABLE_CLOTH);
    banner.name = engine.name;
    banner.position = engine.Point({64, 64, 30});
    banner.orientation = ToLw(TurnIn(engine, {1, 0, 0}, {0, 1, 0}, std::numbers::pi / 2));
    banner.width = 3 * engine.units;
    banner.height = engine.units;
    banner.columns = banner.rows = 4;
    LwPin top = lw_default_pin(engine.Vector({0, 0, 1}).y > 0 ? LW_SIDE_HIGH_Y : LW_SIDE_HIGH_Z);
    top.name = "top";
    ASSERT_LW(client.CreateDeformable(banner, {&top, 1}));
    for (int i = 0; i < 2; ++i) EXPECT_STREQ(AwaitResult(client).message, "");

    LwVolume volumes[3];
    LwDeformable cloths[3];
    const size_t made = &engine - kEngines + 1;
    LwPinLoad hung{};
    ASSERT_TRUE(WaitUntil([&] {
      return watcher.Volumes(volumes).size() == made &&
             watcher.Deformables(cloths).size() == made &&
             watcher.PinLoad(engine.name, "top", hung) == LW_OK && hung.force_n.z < -4;
    }));
    const LwVolume& volume = volumes[made - 1];
    EXPECT_LT(Length(ToVec(volume.corner) - Vec3d{60, 62, 10}), 1e-4);
    EXPECT_NEAR(volume.depth * volume.spacing, 2, 1e-4);
    LwVector vertices[16];
    LwDeformableMesh mesh{.vertex_capacity = 16, .vertices = vertices};
    ASSERT_LW(watcher.MeshDeformable(cloths[made - 1].id, mesh));
    for (const Vec3d& corner : {Vec3d{64, 64, 30}, {64, 67, 30}, {64, 67, 29}}) {
      EXPECT_TRUE(std::ranges::any_of(vertices,
                                      [&](const LwVector& vertex) {
                                        return Length(ToVec(mesh.origin) + ToVec(vertex) - corner) <
                                               0.05;
                                      }))
          << corner.y << ", " << corner.z;
    }
  }
}

}  // namespace
}  // namespace leeward::testing
