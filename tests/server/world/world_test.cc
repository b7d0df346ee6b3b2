#include "server/world/world.h"

#include <cmath>
#include <future>
#include <thread>

#include "server/world/asset_folder.h"
#include "server/world/cores.h"
#include "server/world/memory.h"
#include "tests/server/world/fake_layer.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using Clock = std::chrono::steady_clock;
using Results = CommandQueue::Results;
using std::chrono::milliseconds;

v1::World Named(const std::string& name) {
  v1::World description;
  description.set_name(name);
  description.set_tick_hz(100);
  description.mutable_streaming()->set_send_hz(50);
  return description;
}

// An empty name makes a SetWeather, and any other a RemoveEmitter.
v1::CommandBatch Batch(const std::vector<std::pair<uint64_t, std::string>>& commands) {
  v1::CommandBatch batch;
  for (const auto& [id, name] : commands) {
    v1::Command& command = *batch.add_commands();
    command.set_id(id);
    if (name.empty()) {
      command.mutable_set_weather();
    } else {
      command.mutable_move_emitter()->set_name(name);
    }
  }
  return batch;
}

std::future<Results> Submit(CommandQueue& queue, const std::string& owner,
                            const v1::CommandBatch& batch, Clock::time_point now = Clock::now(),
                            double rate = 500) {
  auto promise = std::make_shared<std::promise<Results>>();
  queue.Submit({.owner = owner, .max_commands_per_s = rate}, batch, now,
               [promise](Results results) { promise->set_value(std::move(results)); });
  return promise->get_future();
}

absl::StatusOr<v1::SampleResponse> Sample(World& world, int points = 1, double x = 0) {
  v1::SampleRequest request;
  for (int point = 0; point < points; ++point) request.add_points_m()->set_x(x);
  v1::SampleResponse response;
  auto promise = std::make_shared<std::promise<absl::Status>>();
  world.Sample(request, response,
               [promise](const absl::Status& status) { promise->set_value(status); });
  absl::Status status = promise->get_future().get();
  if (!status.ok()) return status;
  return response;
}

class CommandQueueTest : public ::testing::Test {
 protected:
  Results Apply(const std::string& owner, const v1::CommandBatch& batch) {
    std::future<Results> results = Submit(queue, owner, batch, now, 4);
    store::v1::LoggedTick log;
    log.set_tick(++tick);
    queue.Apply(now, log);
    return results.get();
  }
  int applied() const { return LayerOf(parts, 0).applied + LayerOf(parts, 1).applied; }

  WorldParts parts = FakeParts();
  CommandQueue queue{parts, {.max_batch = 3}};
  Clock::time_point now = Clock::now();
  uint64_t tick = 0;
};

TEST_F(CommandQueueTest, ABatchThatOneLayerRefusesChangesNoLayer) {
  EXPECT_THAT(Apply("ann", Batch({{1, ""}, {2, "bad"}})), FailsWith("no such emitter"));
  EXPECT_EQ(applied(), 0);
  const Results results = Apply("ann", Batch({{2, "clamped"}, {1, ""}}));
  ASSERT_OK(results);
  EXPECT_EQ(applied(), 2);
  EXPECT_EQ((*results)[0].id(), 2);
  EXPECT_EQ((*results)[0].message(), "clamped");
  EXPECT_EQ((*results)[1].message(), "");
  EXPECT_EQ((*results)[1].tick(), 2);
}

TEST_F(CommandQueueTest, ARetryAppliesOnceEvenWhileItsOriginalWaits) {
  std::future<Results> original = Submit(queue, "ann", Batch({{1, "note"}}), now);
  EXPECT_EQ(Apply("ann", Batch({{1, "note"}}))->front().tick(), 1);
  EXPECT_EQ(original.get()->front().tick(), 1);
  const Results mixed = Apply("ann", Batch({{1, "note"}, {2, "new"}}));
  EXPECT_EQ(mixed->front().tick(), 1);
  EXPECT_EQ(mixed->front().message(), "note");
  EXPECT_EQ(mixed->back().tick(), 2);
  EXPECT_EQ(mixed->back().message(), "new");
  EXPECT_EQ(applied(), 2);
  EXPECT_EQ(queue.stats().repeated, 2);
}

TEST_F(CommandQueueTest, IdsBelongToTheirOwnerAndAnonymousOnesNeverRepeat) {
  for (const char* owner : {"ann", "bob", "", ""}) ASSERT_OK(Apply(owner, Batch({{1, ""}})));
  EXPECT_EQ(applied(), 4);
}

TEST_F(CommandQueueTest, ForgetsOldIds) {
  ASSERT_OK(Apply("ann", Batch({{1, ""}})));
  now += CommandQueue::kMemory;
  EXPECT_EQ(Apply("ann", Batch({{1, ""}}))->front().tick(), 1);
  now += std::chrono::seconds(1);
  EXPECT_EQ(Apply("ann", Batch({{1, ""}}))->front().tick(), 3);
}

TEST_F(CommandQueueTest, TheRateLimitSparesRetriesAndOtherOwners) {
  const v1::CommandBatch first = Batch({{1, ""}, {2, ""}, {3, ""}});
  const v1::CommandBatch second = Batch({{4, ""}, {5, ""}});
  ASSERT_OK(Apply("ann", first));
  EXPECT_THAT(Apply("ann", second), FailsWith("--max-command-rate"));
  EXPECT_OK(Apply("ann", first));
  EXPECT_OK(Apply("bob", second));
  now += milliseconds(300);
  EXPECT_OK(Apply("ann", second));
  EXPECT_EQ(queue.stats().limited, 2);
}

TEST_F(CommandQueueTest, FreeRetriesCannotFillTheQueue) {
  const v1::CommandBatch batch = Batch({{1, ""}, {2, ""}});
  ASSERT_OK(Apply("ann", batch));
  for (int retry = 0; retry < 4; ++retry) Submit(queue, "ann", batch, now, 4);
  EXPECT_THAT(Submit(queue, "ann", batch, now, 4).get(), FailsWith("--max-command-rate"));
  EXPECT_OK(Apply("bob", batch));
}

TEST_F(CommandQueueTest, RefusesAMalformedBatch) {
  EXPECT_THAT(Apply("ann", {}), FailsWith("no commands"));
  EXPECT_THAT(Apply("ann", Batch({{1, ""}, {0, ""}})), FailsWith("commands[1].id"));
  EXPECT_THAT(Apply("ann", Batch({{1, ""}, {1, ""}})), FailsWith("twice"));
  EXPECT_THAT(Apply("ann", Batch({{1, ""}, {2, ""}, {3, ""}, {4, ""}})), FailsWith("--max-batch"));
  EXPECT_THAT(Apply(std::string(65, 'a'), Batch({{1, ""}})), FailsWith("owner has 65"));
  v1::CommandBatch no_action;
  no_action.add_commands()->set_id(1);
  EXPECT_THAT(Apply("ann", no_action), FailsWith("no action"));
  EXPECT_EQ(applied(), 0);
}

TEST_F(CommandQueueTest, ClosingFailsWhatWaitsAndWhatFollows) {
  std::future<Results> waiting = Submit(queue, "ann", Batch({{1, ""}}));
  queue.Close(absl::NotFoundError("deleted"));
  EXPECT_THAT(waiting.get(), FailsWith("deleted"));
  EXPECT_THAT(Apply("ann", Batch({{2, ""}})), FailsWith("deleted"));
}

TEST(SimulationTest, ChecksTheDescription) {
  const auto check = [](const std::function<void(v1::World&)>& change) {
    v1::World world = Named("a-1_b.c");
    change(world);
    return CheckWorld(world);
  };
  EXPECT_OK(check([](auto&) {}));
  EXPECT_THAT(check([](auto& w) { w.set_name(""); }), FailsWith("name"));
  EXPECT_THAT(check([](auto& w) { w.set_name("a/b"); }), FailsWith("name"));
  EXPECT_THAT(check([](auto& w) { w.set_version(2); }), FailsWith("version is 2"));
  EXPECT_THAT(check([](auto& w) { w.set_tick_hz(NAN); }), FailsWith("tick_hz"));
  EXPECT_THAT(check([](auto& w) { w.set_tick_hz(20); }), FailsWith("send_hz is 50"));
  EXPECT_THAT(check([](auto& w) { w.mutable_streaming()->set_quality(0); }), FailsWith("quality"));
}

TEST(SimulationTest, LayersShareTheDeadlineAndHaveNoneInLockstep) {
  v1::World description = Named("test");
  description.mutable_streaming()->set_gameplay_level(15);
  Simulation simulation(description, FakeParts(), 0);
  EXPECT_EQ(simulation.info().gameplay_level(), FakeSource::kLevels - 1);
  std::vector<Clock::time_point> deadlines;
  for (const int layer : {0, 1}) {
    LayerOf(simulation.parts(), layer).advance = [&](uint64_t, double, Clock::time_point deadline) {
      deadlines.push_back(deadline);
      return absl::OkStatus();
    };
  }
  const Clock::time_point end = Clock::now() + std::chrono::hours(4);
  ASSERT_OK(simulation.Advance(1, end));
  ASSERT_OK(simulation.Step());
  EXPECT_EQ(std::chrono::round<std::chrono::hours>(end - deadlines[0]).count(), 2);
  EXPECT_EQ(deadlines[1], end);
  EXPECT_EQ(deadlines[2], Clock::time_point::max());
  EXPECT_EQ(simulation.tick(), 2);
}

TEST(MonitorTest, TheRealTimeFactorIsTheSlowestLayers) {
  Simulation simulation(Named("test"), FakeParts(), 0);
  Monitor monitor(simulation);
  LayerOf(simulation.parts(), 1).layer_stats = {.lag_s = 1, .skipped_s = 2};
  ASSERT_OK(simulation.Advance(400, Clock::now()));
  monitor.Record(simulation.Report(), 0.02);
  EXPECT_DOUBLE_EQ(monitor.stats().realtime_factor, 0.25);
  ASSERT_OK(simulation.Advance(800, Clock::now()));
  monitor.Record(simulation.Report(), 5);
  EXPECT_DOUBLE_EQ(monitor.stats().realtime_factor, 1);
  EXPECT_THAT(monitor.stats().ticks.counts,
              ::testing::ElementsAre(0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1));
}

TEST(WorldTest, AfterAStallTheTickJumpsToTheClock) {
  WorldParts parts = FakeParts();
  std::vector<uint64_t> ticks;
  LayerOf(parts, 0).advance = [&](uint64_t tick, double time_s, Clock::time_point) {
    EXPECT_DOUBLE_EQ(time_s, tick * 0.01);
    ticks.push_back(tick);
    if (ticks.size() == 2) std::this_thread::sleep_for(milliseconds(105));
    return absl::OkStatus();
  };
  const Clock::time_point start = Clock::now();
  World world(Named("test"), std::move(parts), {});
  const auto client = FakeClient::Join(world.streamer(), std::nullopt);
  ASSERT_TRUE(WaitUntil([&] { return client->view().frames.size() >= 5; }));
  EXPECT_OK(world.Stop(absl::UnavailableError("stopped")));
  EXPECT_GE(ticks[0], 1);
  EXPECT_GE(ticks[2], ticks[1] + 10);
  EXPECT_LE(ticks.back() * milliseconds(10), Clock::now() - start);
  const std::vector<v1::Frame> frames = client->view().frames;
  for (size_t frame = 1; frame < frames.size(); ++frame) {
    EXPECT_GE(frames[frame].tick(), frames[frame - 1].tick() + 2);
  }
}

TEST(WorldTest, CommandsFromManyThreadsShowInSamplesAndFrames) {
  World world(Named("test"), FakeParts(), {});
  const auto client = FakeClient::Join(world.streamer(), Interest{{{}}, {{}}});
  const auto play = [&](const std::string& owner) {
    for (int id = 1; id <= 10; ++id) {
      const Results results = Submit(world.commands(), owner, Batch({{id, "fan"}})).get();
      const auto sample = Sample(world);
      EXPECT_GE(sample->tick(), results->front().tick());
      EXPECT_GE(sample->samples(0).wind().density(), id);
    }
  };
  {
    // The second thread of each owner only ever retries.
    const std::jthread threads[] = {std::jthread(play, "ann"), std::jthread(play, "ann"),
                                    std::jthread(play, "bob")};
  }
  EXPECT_EQ(Sample(world)->samples(0).wind().density(), 20);
  ASSERT_OK(Submit(world.commands(), "ann", Batch({{11, ""}})).get());
  EXPECT_TRUE(WaitUntil([&] { return client->view().tiles[TileKey{}.Pack()].content == 1; }));
}

TEST(WorldTest, RefusesBadSamples) {
  World world(Named("test"), FakeParts(), {.max_sample_points = 2});
  EXPECT_THAT(Sample(world, 3), FailsWith("--max-sample-points"));
  EXPECT_THAT(Sample(world, 1, NAN), FailsWith("points_m[0]"));
  EXPECT_EQ(Sample(world, 2)->samples_size(), 2);
}

TEST(WorldTest, ALayersErrorStopsTheWorldAndReachesItsClients) {
  WorldParts parts = FakeParts();
  std::atomic<bool> lost = false;
  LayerOf(parts, 0).advance = [&](uint64_t, double, Clock::time_point) {
    return lost ? absl::InternalError("the GPU is lost") : absl::OkStatus();
  };
  World world(Named("test"), std::move(parts), {});
  const auto client = FakeClient::Join(world.streamer(), std::nullopt);
  lost = true;
  ASSERT_TRUE(WaitUntil([&] { return client->view().closed.has_value(); }));
  EXPECT_THAT(*client->view().closed, FailsWith("GPU is lost"));
  EXPECT_THAT(Sample(world), FailsWith("GPU is lost"));
  EXPECT_THAT(Submit(world.commands(), "", Batch({{1, ""}})).get(), FailsWith("GPU is lost"));
}

TEST(AssetFolderTest, AllowsOnlyFilesInside) {
  const ScratchFolder scratch;
  const auto inside = scratch.Write("assets/maps/hill.asc", "");
  const auto outside = scratch.Write("assets-private/hill.asc", "");
  const auto folder = scratch.path() / "assets";
  std::filesystem::create_symlink(outside, folder / "out.asc");
  std::filesystem::create_symlink(inside, folder / "in.asc");
  v1::World world;
  const auto confine = [&](const std::filesystem::path& assets, const std::string& file) {
    world.mutable_terrain()->set_file(file);
    return ConfineToFolder(assets, world);
  };
  for (const std::string& file : std::vector<std::string>{"maps/hill.asc", "in.asc", inside}) {
    EXPECT_OK(confine(folder / "", file));
    EXPECT_EQ(world.terrain().file(), std::filesystem::canonical(inside));
  }
  for (const std::string& file :
       std::vector<std::string>{"../assets-private/hill.asc", "out.asc", outside, "missing.asc"}) {
    EXPECT_TRUE(absl::IsPermissionDenied(confine(folder, file))) << file;
  }
  EXPECT_THAT(confine("", inside), FailsWith("--assets"));
  world.mutable_terrain()->clear_file();
  v1::Solid& solid = *world.mutable_terrain()->add_solids();
  solid.set_mesh("out.asc");
  EXPECT_THAT(ConfineToFolder(folder, world), FailsWith("terrain.solids[0].mesh"));
  solid.set_mesh("in.asc");
  EXPECT_OK(ConfineToFolder(folder, world));
  EXPECT_EQ(solid.mesh(), std::filesystem::canonical(inside));
}

TEST(MemoryTest, TakesTheTightestOfTheMachineAndItsCgroups) {
  const ScratchFolder root;
  root.Write("proc/meminfo", "MemTotal: 99 kB\nMemAvailable: 10 kB\n");
  root.Write("proc/self/cgroup", "4:memory:/old\n0::/pod/server\n");
  root.Write("sys/fs/cgroup/pod/server/memory.max", "max\n");
  EXPECT_EQ(AvailableMemoryBytes(root.path()), 10'240);
  root.Write("sys/fs/cgroup/pod/memory.max", "9000\n");
  root.Write("sys/fs/cgroup/pod/memory.stat", "file 5000\nanon 1000\n");
  EXPECT_EQ(AvailableMemoryBytes(root.path()), 8000);
  root.Write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(AvailableMemoryBytes(root.path()), 7000);
}

TEST(CoresTest, TakesACgroupsQuota) {
  const ScratchFolder root;
  root.Write("sys/fs/cgroup/cpu.max", "max 100000\n");
  EXPECT_GE(AvailableCores(root.path()), 1);
  root.Write("sys/fs/cgroup/cpu.max", "25000 100000\n");
  EXPECT_EQ(AvailableCores(root.path()), 0.25);
}

}  // namespace
}  // namespace leeward::testing
