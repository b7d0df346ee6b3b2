// What leeward.h promises of errors, handles, threads and statistics, and the files that ship.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <set>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/end_to_end/library_fixture.h"

namespace {
thread_local int allocations = 0;
}

// The library's own allocations come here too.
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(size + 1);
}
[[gnu::noinline]] void* operator new(size_t size) {
  if (void* const memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace leeward::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

MATCHER_P(IsInvalid, text, std::string("is LW_INVALID_ARGUMENT, for ") + text) {
  *result_listener << lw_last_error();
  return arg == LW_INVALID_ARGUMENT && std::string(lw_last_error()).find(text) != std::string::npos;
}

template <class Struct, class Field, class Value>
Struct With(Struct all, Field Struct::* field, const Value& value) {
  all.*field = value;
  return all;
}

// Calls each function that takes a handle, with good arguments, and ends by closing it.
std::vector<LwStatus> CallEverything(LwClient client) {
  const LwSpace space = lw_default_space(LW_AXES_LEEWARD);
  const LwInterest interest = lw_default_interest();
  const LwCommand fan = Fan("fan", kMiddle);
  LwTexture texture = lw_default_texture();
  texture.width = texture.height = texture.depth = 1;
  LwStats stats{sizeof stats};
  LwTimes times{sizeof times};
  LwResult result{sizeof result};
  LwVector vector{};
  LwFlow flow;
  float texel[4];
  return {lw_client_wait(client, kPatience.count()),
          lw_client_set_space(client, &space),
          lw_client_shift_origin(client, {}),
          lw_client_stats(client, &stats),
          lw_client_times(client, &times),
          lw_client_set_interest(client, &interest),
          lw_client_send(client, &fan, 1, nullptr),
          lw_client_next_result(client, &result),
          lw_sample_velocity(client, nullptr, &kMiddle, 1, &vector, nullptr),
          lw_sample_gusty(client, nullptr, &kMiddle, 1, &vector, nullptr),
          lw_sample_toward(client, nullptr, &kMiddle, &fan.direction, 1, &vector, nullptr),
          lw_sample_flow(client, nullptr, &kMiddle, 1, &flow, nullptr),
          lw_fill_texture(client, nullptr, &texture, texel, 4, nullptr),
          lw_client_close(client)};
}

TEST_F(LibraryTest, AStaleHandleFailsEvenOnceItsPlaceIsTakenAgain) {
  Start();
  const LwClientOptions options = Options();
  LwClient closed, open;
  ASSERT_LW(lw_client_open(&options, &closed));
  EXPECT_THAT(CallEverything(closed), Each(LW_OK));
  ASSERT_LW(lw_client_open(&options, &open));
  ASSERT_EQ(open.index, closed.index);
  for (const LwClient bad : {closed, {}, {open.index, open.generation + 2}, {~0U, ~0U}}) {
    EXPECT_THAT(CallEverything(bad), Each(LW_FAILED_PRECONDITION));
    EXPECT_THAT(lw_last_error(), HasSubstr("lw_client_open"));
  }
  EXPECT_THAT(CallEverything(open), Each(LW_OK));
}

TEST_F(LibraryTest, BadOptionsAreRefusedByName) {
  Start();
  using O = LwClientOptions;
  const O good = Options();
  const std::string long_name(65, 'x');
  const LwSpace no_space = lw_default_space(9);
  lw::Client client;
  EXPECT_THAT(client.Open(With(good, &O::size, 4)), IsInvalid("size 4"));
  EXPECT_THAT(client.Open(With(good, &O::address, nullptr)), IsInvalid("address"));
  EXPECT_THAT(client.Open(With(good, &O::owner, long_name.c_str())), IsInvalid("owner"));
  EXPECT_THAT(client.Open(With(good, &O::world, "caf\xe9")), IsInvalid("UTF-8"));
  EXPECT_THAT(client.Open(With(good, &O::lease_s, kNan)), IsInvalid("lease_s"));
  EXPECT_THAT(client.Open(With(good, &O::max_tiles, 0)), IsInvalid("max_tiles"));
  EXPECT_THAT(client.Open(With(good, &O::space, &no_space)), IsInvalid("axes"));
  LwClient handle;
  EXPECT_THAT(lw_client_open(nullptr, &handle), IsInvalid("options"));
  EXPECT_THAT(lw_client_open(&good, nullptr), IsInvalid("client"));
}

// An array of them is packed more tightly than today's.
TEST_F(LibraryTest, TakesTheFirstVersionsOfItsStructs) {
  Start();
  lw::Client client = Open(Options());
  LwInterest interest = lw_default_interest();
  interest.size = offsetof(LwInterest, cells);
  interest.cell_count = 7;
  ASSERT_LW(client.SetInterest({&kMiddle, 1}, interest));

  constexpr size_t kSize = offsetof(LwCommand, cell);
  LwCommand packed[2];
  for (int i = 0; i < 2; ++i) {
    const LwCommand fan = With(Fan(i == 0 ? "a" : "b", kMiddle), &LwCommand::size, kSize);
    std::memcpy(reinterpret_cast<char*>(packed) + i * kSize, &fan, kSize);
  }
  ASSERT_LW(client.Send(packed));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(AwaitResult(client).status, LW_OK);
  EXPECT_TRUE(WaitUntil([&] { return Emitters() == 2; }));
}

TEST_F(LibraryTest, BadRequestsAreRefusedByNameAndCostNothingElse) {
  Start();
  lw::Client client = JoinAt(kMiddle);
  const LwClient handle = client.handle();
  const LwPoint nowhere{kNan, 0, 0};
  EXPECT_THAT(client.Wait(kNan), IsInvalid("timeout_s"));
  EXPECT_THAT(client.ShiftOrigin(nowhere), IsInvalid("origin_m"));
  EXPECT_THAT(lw_client_set_space(handle, nullptr), IsInvalid("space"));
  EXPECT_THAT(lw_client_stats(handle, nullptr), IsInvalid("stats"));
  EXPECT_THAT(lw_client_times(handle, nullptr), IsInvalid("times"));
  EXPECT_THAT(lw_client_next_result(handle, nullptr), IsInvalid("result"));
  EXPECT_THAT(client.SetInterest({&nowhere, 1}), IsInvalid("place 0"));
  const LwInterest no_places = With(lw_default_interest(), &LwInterest::place_count, 2);
  EXPECT_THAT(lw_client_set_interest(handle, &no_places), IsInvalid("places"));
  for (const double kbps : {0.0, 0.5, kNan}) {
    const LwInterest interest = With(lw_default_interest(), &LwInterest::budget_kbps, kbps);
    EXPECT_THAT(client.SetInterest({&kMiddle, 1}, interest), IsInvalid("budget_kbps"));
  }

  const LwCommand fan = Fan("fan", kMiddle);
  EXPECT_THAT(lw_client_send(handle, nullptr, 1, nullptr), IsInvalid("command"));
  EXPECT_THAT(lw_client_send(handle, &fan, 0, nullptr), IsInvalid("no commands"));
  EXPECT_THAT(client.Send(LwCommand{}), IsInvalid("size 0"));
  EXPECT_THAT(client.Send(With(fan, &LwCommand::kind, 99)), IsInvalid("kind"));
  EXPECT_THAT(client.Send(With(fan, &LwCommand::emitter, 99)), IsInvalid("emitter"));
  EXPECT_THAT(client.Send(With(fan, &LwCommand::shape, -1)), IsInvalid("shape"));
  EXPECT_THAT(client.Send(With(fan, &LwCommand::name, "\xff")), IsInvalid("UTF-8"));
  EXPECT_THAT(client.Send(lw_default_command(LW_COMMAND_CREATE_EMITTER)), IsInvalid("position"));

  // The server judges values, and refuses the whole batch.
  const LwCommand batch[] = {fan, With(fan, &LwCommand::speed, kNan)};
  ASSERT_LW(client.Send(batch));
  for (int i = 0; i < 2; ++i) {
    const LwResult result = AwaitResult(client);
    EXPECT_EQ(result.status, LW_INVALID_ARGUMENT);
    EXPECT_THAT(result.message, HasSubstr("speed"));
  }
  EXPECT_EQ(Commands("applied"), 0);
  EXPECT_TRUE(Velocity(client, kMiddle).IsFreshAtLevel(0));
  EXPECT_EQ(client.Stats().reconnects, 0);
}

TEST_F(LibraryTest, BadSamplesAreRefusedByName) {
  Start();
  const lw::Client client = JoinAt(kMiddle);
  LwVector two[2] = {};
  EXPECT_THAT(client.Velocity({&kMiddle, 1}, two), IsInvalid("length"));
  EXPECT_THAT(client.Toward({&kMiddle, 1}, two, {two, 1}), IsInvalid("length"));
  EXPECT_THAT(lw_sample_gusty(client.handle(), nullptr, nullptr, 1, two, nullptr),
              IsInvalid("NULL"));
  EXPECT_THAT(client.Velocity({&kMiddle, 1}, {two, 1}, GameplayAt(kNan)), IsInvalid("time_s"));
  EXPECT_LW(client.Velocity({}, {}));
  EXPECT_EQ(Velocity(client, {320, kNan, 80}).info.source, LW_SOURCE_NONE);
  EXPECT_EQ(Velocity(client, {-1e30, 320, 80}).info.source, LW_SOURCE_AMBIENT);

  const LwTexture texture = lw_default_texture();
  std::vector<float> texels(4 * 32 * 32 * 32);
  const auto fill = [&](const LwTexture& bad) { return client.FillTexture(bad, texels); };
  EXPECT_THAT(fill(With(texture, &LwTexture::depth, 33)), IsInvalid("room"));
  EXPECT_THAT(fill(With(texture, &LwTexture::width, 0)), IsInvalid("side"));
  EXPECT_THAT(fill(With(texture, &LwTexture::height, 1U << 30)), IsInvalid("side"));
  EXPECT_THAT(fill(With(texture, &LwTexture::spacing, -1)), IsInvalid("spacing"));
  EXPECT_THAT(fill(With(texture, &LwTexture::centre, LwPoint{kNan, 0, 0})), IsInvalid("centre"));
}

TEST_F(LibraryTest, SamplingAllocatesNothing) {
  Start();
  lw::Client client = JoinAt(kMiddle);
  const std::vector<LwPoint> points = {kMiddle, {10, 10, 300}, {320, 320, -50}, {-99, 0, 10}};
  std::vector<LwVector> directions(4, {0, 0, 1}), velocities(4);
  std::vector<LwFlow> flows(4);
  std::vector<float> texels(4 * 32 * 32 * 32);
  const LwTexture texture = With(lw_default_texture(), &LwTexture::centre, kMiddle);

  allocations = 0;
  const LwStatus failed = client.Velocity(points, velocities) |
                          client.Gusty(points, velocities, GameplayAt(client.Times().gameplay_s)) |
                          client.Toward(points, directions, velocities) |
                          client.Flow(points, flows) | client.FillTexture(texture, texels);
  const int by_sampling = allocations;
  client.Send(Fan("fan", kMiddle));
  const int by_sending = allocations - by_sampling;
  EXPECT_EQ(failed, LW_OK);
  EXPECT_EQ(by_sampling, 0);
  EXPECT_GT(by_sending, 0) << "the count must see into the library";
}

TEST_F(LibraryTest, AClientMayBeClosedWhileOtherThreadsUseIt) {
  Start();
  lw::Client client = JoinAt(kMiddle);
  std::atomic<int> samples = 0;
  const auto sample_until_closed = [&, handle = client.handle()] {
    LwVector velocity;
    LwStatus status = LW_OK;
    while ((status = lw_sample_gusty(handle, nullptr, &kMiddle, 1, &velocity, nullptr)) == LW_OK) {
      ++samples;
    }
    EXPECT_EQ(status, LW_FAILED_PRECONDITION);
  };
  const std::jthread first(sample_until_closed), second(sample_until_closed);
  const uint64_t frames = client.Stats().frames;
  EXPECT_TRUE(WaitUntil([&] { return samples > 1000 && client.Stats().frames > frames + 2; }));
  client.Close();
}

TEST_F(LibraryTest, StatisticsAndTimesMatchTheServers) {
  Start();
  const lw::Client client = JoinAt(kMiddle);
  ASSERT_TRUE(WaitUntil([&] { return client.Stats().frames >= 10; }));
  const LwStats stats = client.Stats();
  EXPECT_EQ(stats.state, LW_STATE_CONNECTED);
  EXPECT_EQ(stats.last_error, LW_OK);
  EXPECT_NE(stats.epoch, 0);
  EXPECT_GT(stats.kbit_per_s, 1);
  EXPECT_TRUE(WaitUntil([&] {
    const double frames = server->Metric("leeward_frames_total");
    const double bytes = server->Metric("leeward_sent_bytes_total");
    const LwStats now = client.Stats();
    // The server also counts a few bytes of gRPC's and HTTP/2's headers a frame.
    return now.frames == frames && now.bytes_received < bytes &&
           now.bytes_received > bytes - 40 * frames &&
           now.tiles == server->Metric("leeward_watched_tiles");
  }));
  EXPECT_TRUE(WaitUntil([&] {
    const LwTimes times = client.Times();
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    return std::abs(times.server_s - now.count()) < 0.05 && times.sample_s < times.gameplay_s &&
           times.gameplay_s <= times.server_s && client.Stats().frame_age_s < 0.15;
  }));
}

TEST_F(LibraryTest, TheExamplesRun) {
  Start();
  Process game({BuildPath("bin/leeward-game-loop"), server->address(), "600"});
  EXPECT_TRUE(WaitUntil([&] {
    return !game.Running() ||
           ::testing::Value(game.output(), AllOf(HasSubstr("command applied"), HasSubstr("tiles")));
  }));
  EXPECT_TRUE(game.Running()) << game.errors();
  EXPECT_EQ(RunProcess({BuildPath("bin/leeward-game-loop"), server->address(), "0.1"}).exit_code,
            0);

  const ProcessResult cost =
      RunProcess({BuildPath("bin/leeward-client-cost"), server->address(), "0.2", "640", "1"});
  EXPECT_EQ(cost.exit_code, 0) << cost.errors;
  EXPECT_THAT(cost.output, HasSubstr("samples_per_second"));
}

TEST(LibraryFilesTest, TheHeaderIsC99) {
  const ScratchFolder folder;
  const ProcessResult result =
      RunProcess({LW_C_COMPILER, "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion",
                  "-Werror", "-fsyntax-only", "-I", SourcePath("client/include"),
                  folder.Write("game.c", "#include <leeward/leeward.h>\n")});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
}

TEST(LibraryFilesTest, ItExportsTheHeadersFunctionsAndNothingElse) {
  std::set<std::string> declared, exported;
  std::istringstream header(ReadFile(SourcePath("client/include/leeward/leeward.h")) +
                            ReadFile(SourcePath("client/include/leeward/scene.h")));
  for (std::string line; std::getline(header, line);) {
    const size_t name = line.find("lw_");
    if (line.starts_with("LW_API ")) declared.insert(line.substr(name, line.find('(') - name));
  }
  std::istringstream symbols(RunProcess({LW_NM, "-D", "--defined-only", LW_LIBRARY}).output);
  for (std::string address, kind, name; symbols >> address >> kind >> name;) exported.insert(name);
  EXPECT_TRUE(declared.contains("lw_client_open"));
  EXPECT_EQ(exported, declared);
}

TEST(LibraryFilesTest, ItLoadsNoSharedGrpcOrTlsLibrary) {
  const std::string loaded = RunProcess({"/usr/bin/env", "ldd", LW_LIBRARY}).output;
  EXPECT_THAT(loaded, HasSubstr("libc.so"));
  for (const char* name : {"libgrpc", "libgpr", "libssl", "libcrypto", "libgnutls", "not found"}) {
    EXPECT_THAT(loaded, Not(HasSubstr(name)));
  }
}

}  // namespace
}  // namespace leeward::testing
