// `leeward record` and `leeward export`, and libleeward playing what the first wrote.
#include <png.h>

#include <bit>
#include <csignal>
#include <map>

#include <nlohmann/json.hpp>

#include "tests/end_to_end/cli_secure_server.h"
#include "tests/end_to_end/library_fixture.h"

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;

constexpr char kWetWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 640}, sea_level_m: 5}
wind: {cell_m: 20, ceiling_m: 320, spin_up: false, inflow: {speed_mps: 6}}
ocean: {resolution: 64}
ripples: {}
volumes:
  - {name: tank, position_m: [310, 310, 10], size_m: [2, 2, 2], cell_m: 0.25, walls: tank, liquid: {},
     reach_m: 200,
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.5], shape: {box: {size_m: [2, 2, 1]}}}]}
)";

struct Seen {
  Reading wind;
  LwWater water{};

  bool agreed() const { return wind.agreed() && (water.flags & LW_SAMPLE_AGREED) != 0; }
};

Seen See(const lw::Client& client, double time_s) {
  Seen seen{Gusty(client, kMiddle, GameplayAt(time_s))};
  EXPECT_LW(client.Water({&kMiddle, 1}, {&seen.water, 1}, GameplayAt(time_s)));
  return seen;
}

class Recording : public LibraryTest {
 protected:
  std::vector<std::string> Command(const std::string& line) const {
    return Leeward(line + " --server " + server->address());
  }
  std::string Path(const std::string& name) const { return folder_.path() / name; }
  static lw::Client Play(const std::string& path) {
    LwClientOptions options = lw_client_default_options();
    options.recording = path.c_str();
    return Open(options);
  }
  static void Seek(lw::Client& client, double position_s) {
    ASSERT_LW(client.Seek(position_s));
    ASSERT_TRUE(WaitUntil([&] { return !client.Playback().seeking; }));
  }

  // What a second client sees while a fan and a splash are recorded, by its time.
  std::map<double, Seen> RecordAStorm(const std::string& path, int signal) {
    Start(kWetWorld);
    lw::Client live = JoinAt(kMiddle);
    Process recorder(Command("record --at 320,320,80 --out " + path));
    EXPECT_TRUE(WaitUntil([&] { return !recorder.errors().empty(); }));
    LwCommand splash = lw_default_command(LW_COMMAND_SET_WATER_EMITTER);
    splash.emitter = LW_WATER_EMITTER_SPLASH;
    splash.position = {323, 320, 0};
    splash.radius = 3;
    EXPECT_LW(live.Send(std::array{Fan("fan", kMiddle), splash}));
    std::map<double, Seen> seen;
    EXPECT_TRUE(WaitUntil([&] {
      const double time_s = live.Times().gameplay_s - 0.13;
      if (const Seen now = See(live, time_s); now.agreed()) seen[time_s] = now;
      return seen.size() >= 25;
    }));
    recorder.Signal(signal);
    EXPECT_EQ(recorder.Wait(), signal == SIGKILL ? 128 + SIGKILL : 0) << recorder.errors();
    server.reset();
    return seen;
  }

  ScratchFolder folder_;
};

TEST_F(Recording, PlaysBackTheSamplesThatWereSeenLiveInAnyOrder) {
  const std::map<double, Seen> seen = RecordAStorm(Path("storm"), SIGINT);
  EXPECT_GT(Distance(seen.begin()->second.wind.velocity, seen.rbegin()->second.wind.velocity), 5);
  lw::Client player = Play(Path("storm"));
  EXPECT_FALSE(player.Playback().truncated);
  LwVolume volumes[8];
  EXPECT_EQ(player.Volumes(volumes).size(), 1);
  const double start_s = player.Times().server_s - player.Playback().position_s;
  for (const int index : {15, 3, 20, 9, 10, 4}) {
    const auto& [time_s, live] = *std::next(seen.begin(), index);
    // The ocean's waves come a moment later. A stalled machine may miss their second.
    Seen played;
    ASSERT_TRUE(WaitUntil([&] {
      if (player.Times().server_s > time_s + 0.8 || player.Times().server_s < time_s)
        Seek(player, std::clamp(time_s - start_s + 0.2, 0.0, player.Playback().duration_s));
      return (played = See(player, time_s)).agreed();
    })) << index;
    EXPECT_LT(Distance(played.wind.velocity, live.wind.velocity), 1e-4) << index;
    EXPECT_NEAR(played.water.height, live.water.height, 1e-4) << index;
  }
}

TEST_F(Recording, OneWhoseRecorderWasKilledPlaysToItsEndSaysSoAndLoops) {
  RecordAStorm(Path("cut"), SIGKILL);
  std::filesystem::resize_file(Path("cut"), std::filesystem::file_size(Path("cut")) - 5);
  lw::Client player = Play(Path("cut"));
  EXPECT_TRUE(player.Playback().truncated);
  EXPECT_EQ(player.Stats().last_error, LW_DATA_LOSS);
  EXPECT_THAT(player.Stats().last_error_message, HasSubstr("cut short"));
  Seek(player, player.Playback().duration_s - 0.3);
  ASSERT_TRUE(WaitUntil([&] { return player.Playback().ended; }));
  EXPECT_GT(Velocity(player, kMiddle).velocity.y, 8);
  ASSERT_LW(player.SetLooping(true));
  EXPECT_TRUE(WaitUntil([&] { return Velocity(player, kMiddle).velocity.y < 3; }));
  EXPECT_EQ(player.Send(Fan("fan", kMiddle)), LW_FAILED_PRECONDITION);
}

TEST_F(Recording, IsAsLongAsAskedOrFailsAndKeepsWhatItHas) {
  Start();
  ASSERT_EQ(RunProcess(Command("record --seconds 0.35 --out " + Path("whole"))).exit_code, 0);
  EXPECT_GE(Play(Path("whole")).Playback().duration_s, 0.35);

  Process recorder(Command("record --out " + Path("moved")));
  ASSERT_TRUE(WaitUntil([&] { return !recorder.errors().empty(); }));
  server->folder().Write("test.yaml", "terrain: {procedural: {kind: flat, size_m: 256}}");
  server->Restart();
  EXPECT_EQ(recorder.Wait(), 1);
  EXPECT_THAT(recorder.errors(), HasSubstr("another terrain"));
  EXPECT_FALSE(Play(Path("moved")).Playback().truncated);

  Process orphan(Command("record --seconds 3 --out " + Path("short")));
  ASSERT_TRUE(WaitUntil([&] { return !orphan.errors().empty(); }));
  server->Kill();
  EXPECT_EQ(orphan.Wait(), 1);
  EXPECT_THAT(orphan.errors(), HasSubstr("did not come back"));
}

TEST_F(Recording, OptionsFromBeforeThereWereRecordingsStillOpen) {
  Start();
  LwClientOptions options = Options();
  options.size = offsetof(LwClientOptions, recording);
  options.recording = "not to be read";
  EXPECT_LW(Open(options).Wait(60));
}

// The file is never made again.
TEST_F(Recording, TheFirstFormatStillPlays) {
  const lw::Client player = Play(SourcePath("tests/client/recording/format_1.lwrec"));
  EXPECT_FALSE(player.Playback().truncated);
  EXPECT_NEAR(player.Playback().duration_s, 1, 0.15);
  const Reading wind = Velocity(player, kMiddle);
  EXPECT_TRUE(wind.IsFreshAtLevel(0));
  EXPECT_NEAR(wind.velocity.x, 7.13, 0.05);
  LwWater water;
  ASSERT_LW(player.Water(std::array{LwPoint{310, 310, 0}}, {&water, 1}));
  EXPECT_EQ(water.kind, LW_WATER_LIQUID);
  EXPECT_NEAR(water.height, 11, 0.13);
}

TEST_F(Recording, ARefusalLeavesTheFileAloneAndALiveClientCannotSeek) {
  Start();
  folder_.Write("kept", "precious");
  EXPECT_THAT(RunProcess(Command("record --out " + Path("kept"))).errors, HasSubstr("exists"));
  EXPECT_THAT(RunProcess(Command("record --world none --overwrite --out " + Path("kept"))).errors,
              HasSubstr("none"));
  EXPECT_EQ(ReadFile(Path("kept")), "precious");
  EXPECT_EQ(Open(Options()).Seek(0), LW_FAILED_PRECONDITION);
}

TEST_F(Recording, AFlowMapHasTheWindNorthUpFromAServerOrARecording) {
  Start();
  lw::Client live = JoinAt({110, 530, 50});
  ASSERT_LW(live.Send(Fan("fan", {110, 530, 50})));
  ASSERT_TRUE(WaitUntil([&] { return Velocity(live, {110, 530, 50}).velocity.y > 12; }));
  ASSERT_EQ(
      RunProcess(Command("record --at 110,530,50 --seconds 0.2 --out " + Path("fan"))).exit_code,
      0);
  for (const std::string& source : {std::string("--green south"), "--recording " + Path("fan")}) {
    const ProcessResult result = RunProcess(Command(
        "export --json --above-ground 50 --scale 25 --out " + Path("map.png") + " " + source));
    ASSERT_EQ(result.exit_code, 0) << result.errors;
    EXPECT_EQ(nlohmann::json::parse(result.output)["spacing_m"], 20);
    png_image image{.version = PNG_IMAGE_VERSION};
    ASSERT_TRUE(png_image_begin_read_from_file(&image, Path("map.png").c_str()));
    ASSERT_EQ(image.width, 32);
    ASSERT_EQ(image.height, 32);
    uint8_t pixels[32][32][4];
    ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels, 0, nullptr));
    const auto mps = [](uint8_t code) { return (code - 128) / 127.0 * 25; };
    EXPECT_GT(mps(pixels[5][5][1]) * (source == "--green south" ? -1 : 1), 10);
    EXPECT_NEAR(mps(pixels[26][5][0]), Velocity(live, {110, 110, 50}).velocity.x, 1);
    EXPECT_NEAR(mps(pixels[26][5][1]), 0, 1.5);
    EXPECT_EQ(pixels[26][5][3], 255);
  }
  EXPECT_THAT(RunProcess(Command("export --spacing 0.01 --out " + Path("map.png"))).errors,
              HasSubstr("64000 x 64000"));
  EXPECT_THAT(RunProcess(Command("export --layer river --out " + Path("map.png"))).errors,
              HasSubstr("has no river"));
}

TEST_F(Recording, AVtkVolumeHasTheWindAtEachHeight) {
  Start();
  const lw::Client live = JoinAt({60, 20, 60});
  ASSERT_EQ(RunProcess(Command("export --spacing 40 --area 0,0,160,80 --out " + Path("air.vtk")))
                .exit_code,
            0);
  const std::string vtk = ReadFile(Path("air.vtk")), mark = "VECTORS velocity_mps float\n";
  ASSERT_THAT(vtk, HasSubstr("DIMENSIONS 4 2 8\nORIGIN 20 20 20\nSPACING 40 40 40\n"));
  for (int layer = 0; layer < 3; ++layer) {
    uint32_t bits = 0;
    for (const char byte : vtk.substr(vtk.find(mark) + mark.size() + 12 * (8 * layer + 1), 4))
      bits = bits << 8 | static_cast<uint8_t>(byte);
    EXPECT_NEAR(std::bit_cast<float>(bits), Velocity(live, {60, 20, 20.0 + 40 * layer}).velocity.x,
                0.2);
  }
}

TEST_F(LibraryTest, BaseWaterLeavesOutTheSwellAndLiquids) {
  Start(kWetWorld);
  const lw::Client client = JoinAt(kMiddle);
  const std::array points{LwPoint{310, 310, 0}, kMiddle};
  LwWater whole[2], base[2];
  ASSERT_TRUE(WaitUntil([&] {
    client.Water(points, whole);
    return whole[0].kind == LW_WATER_LIQUID && std::abs(whole[1].height - 5) > 0.05 &&
           whole[1].kind == LW_WATER_SEA;
  }));
  LwSampleOptions options = lw_default_sample_options();
  options.base_water = true;
  ASSERT_LW(client.Water(points, base, options));
  for (const LwWater& water : base) {
    EXPECT_EQ(water.kind, LW_WATER_SEA);
    EXPECT_NEAR(water.height, 5, 1e-6);
    EXPECT_GT(water.swell_share, 0.9);
  }
}

}  // namespace
}  // namespace leeward::testing
