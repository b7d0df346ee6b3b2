// Worlds' lives: baking, checkpoints, resuming, expiry and deletion, with fake layers.
#include "server/world/registry.h"

#include <future>
#include <thread>

#include "tests/server/world/fake_layer.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Each world takes 400 bytes. One named "endless" bakes until it is cancelled.
absl::StatusOr<WorldParts> LoadFake(const v1::World& description, const LayerContext& context) {
  while (description.name() == "endless") {
    if (!context.progress("baking", 0.25)) return absl::CancelledError("cancelled");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::optional<MemoryLease> memory = context.memory->Take({400});
  if (!memory)
    return absl::ResourceExhaustedError(
        absl::StrCat(context.memory->left().host_bytes, " bytes left"));
  WorldParts parts = FakeParts();
  LayerOf(parts, 0).memory = *std::move(memory);
  return parts;
}

WorldOrder Order(const std::string& name, bool resume = false) {
  WorldOrder order{.resume = resume};
  order.description.set_name(name);
  order.description.set_tick_hz(100);
  return order;
}

absl::StatusOr<std::shared_ptr<World>> Create(Registry& registry, const WorldOrder& order,
                                              bool wanted = true) {
  if (absl::Status reserved = registry.Reserve(order); !reserved.ok()) return reserved;
  return registry.Create(order.description.name(),
                         [=](const std::string&, double) { return wanted; });
}

TEST(RegistryTest, FindsWorldsAndSharesMemoryAmongThem) {
  Registry registry(LoadFake, {.max_memory_bytes = 1000});
  ASSERT_OK(Create(registry, Order("a")));
  EXPECT_EQ((*registry.Find("a"))->info().name(), "a");
  EXPECT_TRUE(absl::IsAlreadyExists(Create(registry, Order("a")).status()));
  ASSERT_OK(Create(registry, Order("b")));
  EXPECT_TRUE(absl::IsNotFound(registry.Find("c").status()));
  EXPECT_THAT(Create(registry, Order("c")), FailsWith("200 bytes left"));
  EXPECT_THAT(registry.Bakes(), IsEmpty());

  WorldOrder unattended = Order("c");
  unattended.unattended = true;
  EXPECT_FALSE(Create(registry, unattended).ok());
  EXPECT_EQ(registry.Bakes().at(0).message(), "200 bytes left");
  ASSERT_OK(registry.Delete("a", "on request"));
  EXPECT_OK(Create(registry, Order("c")));
}

TEST(RegistryTest, ABakeHoldsItsNameAndPlaceButNotAMatchUntilItIsCancelled) {
  for (const bool by_closing : {false, true}) {
    Registry registry(LoadFake, {.max_worlds = 2});
    auto bake = std::async(std::launch::async, [&] { return Create(registry, Order("endless")); });
    ASSERT_TRUE(WaitUntil(
        [&] { return ::testing::Value(registry.Find("endless"), FailsWith("baking, 25%")); }));
    EXPECT_TRUE(absl::IsAlreadyExists(Create(registry, Order("endless")).status()));
    EXPECT_TRUE(absl::IsCancelled(Create(registry, Order("waits"), false).status()));
    WorldOrder match = Order("match");
    match.terrain = std::make_shared<Terrain>();
    EXPECT_OK(Create(registry, match));
    EXPECT_THAT(Create(registry, Order("b")), FailsWith("--max-worlds"));

    EXPECT_OK(by_closing ? registry.Close(absl::UnavailableError("shutting down"))
                         : registry.Delete("endless", "on request"));
    EXPECT_THAT(bake.get(), FailsWith(by_closing ? "shutting down" : "cancelled"));
    EXPECT_THAT(registry.Bakes(), IsEmpty());
  }
}

TEST(RegistryTest, IsNotLiveWhileATickHangs) {
  std::atomic<bool> hang = false;
  const auto load = [&](const v1::World&, const LayerContext&) {
    WorldParts parts = FakeParts();
    LayerOf(parts, 0).advance = [&](uint64_t, double, FakeLayer::Time) {
      hang.wait(true);
      return absl::OkStatus();
    };
    return parts;
  };
  Registry registry(load, {.max_tick_age_s = 0.2});
  ASSERT_OK(Create(registry, Order("a")));
  hang = true;
  EXPECT_TRUE(WaitUntil([&] { return !registry.Liveness().ok(); }));
  hang = false;
  hang.notify_all();
  EXPECT_TRUE(WaitUntil([&] { return registry.Liveness().ok(); }));
}

class StateTest : public ::testing::Test {
 protected:
  // As a new process would. The last one stops cleanly, unless it has crashed.
  void Restart(const WorldOrder& order = Order("a", true)) {
    if (registry) {
      EXPECT_OK(registry->Close(absl::UnavailableError("stopping")));
    }
    Crash();
    state = StateFolder::Open(scratch.path()).value();
    registry = std::make_unique<Registry>(LoadFake, Limits(), StateOptions{state.get(), 3600});
    world = Create(*registry, order).value();
  }
  void Crash() {
    world.reset();
    registry.reset();
    state.reset();
  }

  void Command() {
    v1::CommandBatch batch;
    batch.add_commands()->set_id(1);
    batch.mutable_commands(0)->mutable_set_weather();
    auto done = std::make_shared<std::promise<void>>();
    world->commands().Submit({}, batch, CommandQueue::Clock::now(),
                             [=](const auto&) { done->set_value(); });
    done->get_future().wait();
  }
  absl::StatusOr<v1::CheckpointWorldResponse> Checkpoint() {
    auto done = std::make_shared<std::promise<absl::StatusOr<v1::CheckpointWorldResponse>>>();
    world->Checkpoint([=](const auto& written) { done->set_value(written); });
    return done->get_future().get();
  }
  int applied() const { return LayerOf(world->parts(), 0).applied; }

  std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
      names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
  }

  ScratchFolder scratch;
  const std::filesystem::path folder = scratch.path() / "world-a";
  std::unique_ptr<StateFolder> state;
  std::unique_ptr<Registry> registry;
  std::shared_ptr<World> world;
};

TEST_F(StateTest, AStopLosesNothingAndACrashOnlyWhatFollowedTheLastCheckpoint) {
  Restart();
  Command();
  Restart();
  EXPECT_EQ(applied(), 1);
  Command();
  const uint64_t tick = Checkpoint()->tick();
  Command();
  Crash();
  EXPECT_THAT(Files(), ElementsAre("00000003.checkpoint", "00000004.checkpoint"));
  Restart();
  EXPECT_EQ(applied(), 2);
  EXPECT_EQ(world->parts().first_tick, tick);
  EXPECT_THAT(StateFolder::Open(scratch.path()), FailsWith("in use by another server"));
}

TEST_F(StateTest, EveryDamagedByteSetsACheckpointAsideAndTheOneBeforeIsUsed) {
  Restart();
  Command();
  ASSERT_OK(Checkpoint());
  Command();
  ASSERT_OK(Checkpoint());
  Crash();
  const std::string whole = ReadFile(folder / "00000003.checkpoint");
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 0x10;
    EXPECT_FALSE(ReadSnapshot(scratch.Write("copy", flipped)).ok()) << at;
    EXPECT_FALSE(ReadSnapshot(scratch.Write("copy", whole.substr(0, at))).ok()) << at;
  }
  scratch.Write("world-a/00000003.checkpoint", whole.substr(1));
  scratch.Write("world-a/00000004.checkpoint.1234.partial", "unfinished");
  Restart();
  EXPECT_EQ(applied(), 1);
  EXPECT_EQ(state->set_aside(), 1);
  Restart();
  Crash();
  EXPECT_THAT(Files(), ElementsAre("00000003.checkpoint.damaged", "00000005.checkpoint",
                                   "00000006.checkpoint"));
  EXPECT_EQ(ReadFile(folder / "00000003.checkpoint.damaged"), whole.substr(1));
}

TEST_F(StateTest, WorldTimeDoesNotGoBackWhenTheClockDoes) {
  Restart();
  Crash();
  Snapshot saved = ReadSnapshot(folder / "00000001.checkpoint").value();
  saved.header.set_time_s(UnixTimeS() + 1e6);
  ASSERT_OK(WriteSnapshot(folder / "00000002.checkpoint", saved));
  Restart();
  EXPECT_DOUBLE_EQ(world->info().start_time_s(), saved.header.time_s() + 3600);
}

TEST_F(StateTest, ANewWorldOfAnOldNameStartsAfreshAndKeepsTheOldFiles) {
  Restart();
  Command();
  Restart(Order("a"));
  EXPECT_EQ(applied(), 0);
  ASSERT_OK(registry->Delete("a", "on request"));
  EXPECT_THAT(Files(), ElementsAre("00000001.checkpoint.unused", "00000002.checkpoint.unused"));
}

TEST_F(StateTest, AnIdleWorldExpiresWithItsCheckpointsButNotWhileItHasAClient) {
  WorldOrder order = Order("a");
  order.description.set_idle_expiry_s(1);
  Restart(order);
  auto client = FakeClient::Join(world->streamer(), std::nullopt);
  ASSERT_TRUE(WaitUntil([&] { return world->stats().tick > 120; }));
  registry->Expire();
  ASSERT_OK(registry->Find("a"));
  client->subscriber().Leave();
  ASSERT_TRUE(WaitUntil([&] {
    registry->Expire();
    return registry->List().empty();
  }));
  EXPECT_THAT(world->health(), FailsWith("deleted, after 1 s idle"));
  EXPECT_FALSE(std::filesystem::exists(folder));
}

}  // namespace
}  // namespace leeward::testing
