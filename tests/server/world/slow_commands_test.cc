// Commands whose slow part is done off the tick, and a world that takes a new description.
#include <future>

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "server/world/registry.h"
#include "tests/server/world/fake_layer.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// It makes a volume once it is let go.
class SlowLayer final : public FakeLayer {
 public:
  explicit SlowLayer(std::shared_future<void> let_go)
      : FakeLayer(v1::Command::kCreateVolume), let_go_(std::move(let_go)) {}

  Job Prepare(const v1::Command& /*command*/) override {
    return [let_go = let_go_] {
      let_go.wait();
      return std::make_unique<Prepared>();
    };
  }

 private:
  std::shared_future<void> let_go_;
};

class SlowCommandsTest : public ::testing::Test {
 protected:
  SlowCommandsTest() {
    parts.layers.push_back(std::make_unique<SlowLayer>(let_go.get_future().share()));
    parts.layers.push_back(std::make_unique<FakeLayer>(v1::Command::kSetBody));
  }

  void Submit(const std::string& owner, int id, const std::string& action) {
    v1::CommandBatch batch;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
        absl::StrFormat("commands {id: %d %s {}}", id, action), &batch));
    queue.Submit({owner}, batch, CommandQueue::Clock::now(),
                 [this, id](const CommandQueue::Results& results) {
                   answered.push_back(id);
                   last = results;
                 });
  }
  void Tick() {
    store::v1::LoggedTick log;
    const CommandQueue::Clock::time_point now = CommandQueue::Clock::now();
    queue.Apply(now, log, now + std::chrono::milliseconds(1));
  }

  std::promise<void> let_go;
  WorldParts parts = FakeParts();
  CommandQueue queue{parts, {}};
  std::vector<int> answered;
  CommandQueue::Results last;
};

TEST_F(SlowCommandsTest, HoldBackOnlyWhatTheirOwnerSendsAfterThem) {
  Submit("ann", 1, "create_volume");
  Submit("ann", 2, "set_body");
  Submit("ann", 3, "set_weather");
  Submit("ann", 4, "set_body");
  Submit("ann", 1, "create_volume");
  Submit("bob", 5, "set_weather");
  for (int tick = 0; tick < 3; ++tick) Tick();
  EXPECT_THAT(answered, ::testing::UnorderedElementsAre(2, 5));
  answered.clear();
  let_go.set_value();
  ASSERT_TRUE(WaitUntil([&] {
    Tick();
    return answered.size() == 4;
  }));
  EXPECT_THAT(answered, ::testing::ElementsAre(1, 3, 4, 1));
  EXPECT_EQ(LayerOf(parts, 2).applied, 1);
}

TEST_F(SlowCommandsTest, FailWhenTheWorldStops) {
  Submit("ann", 1, "create_volume");
  Tick();
  let_go.set_value();
  queue.Close(absl::UnavailableError("it has stopped"));
  EXPECT_THAT(last, FailsWith("it has stopped"));
  EXPECT_EQ(LayerOf(parts, 2).applied, 0);
}

TEST_F(SlowCommandsTest, AnOwnersNextResultSaysWhatWasDropped) {
  Submit("ann", 1, "set_weather");
  Tick();
  queue.Tell("ann", "the fan was dropped");
  for (const auto& [owner, id, message] :
       {std::tuple("bob", 2, ""), {"ann", 3, "the fan was dropped"}, {"ann", 4, ""}}) {
    Submit(owner, id, "set_weather");
    Tick();
    EXPECT_EQ(last->front().message(), message);
  }
}

TEST(UpdateTest, HandsTheStateOverOrLeavesTheWorldAsItWas) {
  Registry registry(
      [](const v1::World& description, const LayerContext& context) -> absl::StatusOr<WorldParts> {
        if (description.seed() == 13 && !context.ground_only)
          return absl::InvalidArgumentError("it is unlucky");
        return FakeParts();
      },
      {});
  const auto always = [](const std::string&, double) { return true; };
  v1::World description;
  description.set_name("test");
  description.set_tick_hz(100);
  ASSERT_OK(registry.Reserve({description}));
  const std::shared_ptr<World> first = registry.Create("test", always).value();
  v1::CommandBatch batch;
  batch.add_commands()->mutable_set_weather();
  batch.mutable_commands(0)->set_id(1);
  const auto applied = std::make_shared<std::promise<void>>();
  first->commands().Submit({}, batch, CommandQueue::Clock::now(),
                           [applied](const auto&) { applied->set_value(); });
  applied->get_future().wait();

  description.set_seed(13);
  EXPECT_THAT(registry.Update(description, always), FailsWith("unlucky"));
  EXPECT_EQ(registry.Find("test").value(), first);
  EXPECT_OK(first->health());
  description.set_seed(14);
  ASSERT_OK(registry.Update(description, always));
  EXPECT_THAT(first->health(), FailsAs(absl::StatusCode::kUnavailable, "connect again"));
  const std::shared_ptr<World> second = registry.Find("test").value();
  EXPECT_EQ(second->info().seed(), 14);
  EXPECT_GT(second->parts().first_tick, 0);
  ASSERT_OK(registry.Close(absl::UnavailableError("it has stopped")));
  EXPECT_EQ(LayerOf(second->parts(), 0).applied, 1);
}

}  // namespace
}  // namespace leeward::testing
