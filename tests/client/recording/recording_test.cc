#include <atomic>
#include <thread>

#include <gmock/gmock.h>

#include "client/cache/sampler.h"
#include "client/recording/playback.h"
#include "tests/client/fake_stream.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;

constexpr double kFrameS = 0.1, kLeadInS = 0.5;
const Vec3d kPlaceM = FakeStream::kOriginM + Vec3d{112, 112, 80};

// Frame i arrives at i / 10 s, with a wind of i / 4 m/s. `rejoin` begins a second stream.
std::string Record(int frames, int rejoin = -1, int broken = -1) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "wind.lwrec";
  RecordingWriter file = RecordingWriter::Create(path, false).value();
  FakeStream stream;
  stream.wind = [](const Vec3d&, double tick) {
    return Flowf{{static_cast<float>((tick - 2) / 8), 0, 0}, {}, {}, 1};
  };
  for (int i = 0; i < frames; ++i) {
    if (i == rejoin) stream.Rejoin();
    v1::PlayResponse response = Seal(stream.Next(2 * i + 2, stream.Level(3)));
    if (i == broken) response.set_crc32(0);
    const RecordKind kind = i == 0 || i == rejoin ? RecordKind::kFirstFrame : RecordKind::kFrame;
    EXPECT_OK(file.Add(kind, i * kFrameS, response.SerializeAsString()));
    if (i == 5) {
      EXPECT_OK(file.Add(RecordKind::kStart, kLeadInS));
    }
  }
  EXPECT_OK(file.Add(RecordKind::kEnd, frames * kFrameS));
  return ReadFile(path);
}

class Player {
 public:
  explicit Player(const std::string& bytes)
      : playback(RecordingReader::Open(folder.Write("played", bytes)).value(), session) {
    Run(0);
  }

  void Run(double seconds) {
    for (const double end_s = now_s + seconds;;) {
      const double wait_s = playback.Advance(now_s);
      if (wait_s > 0 && now_s >= end_s) return;
      now_s = std::min(now_s + wait_s + (wait_s > 0 ? 1e-9 : 0), end_s);
    }
  }
  // The newest frame's number, by its wind.
  double Frame() const {
    SampleInfo info;
    const double time_s = session.Stats(now_s).cache.frame_time_s;
    return 4 * Sampler(session.cache(), {.time_s = time_s}).Velocity(kPlaceM, info).x;
  }
  double Clock() const { return session.Stats(now_s).cache.time_s - FakeStream::TimeOf(2); }
  PlaybackStatus Status() const { return playback.Status(now_s); }
  std::string Error() const { return std::string(session.Stats(now_s).last_error.message()); }

  ScratchFolder folder;
  Session session{{}};
  Playback playback;
  double now_s = 1000;
};

TEST(Playback, BeginsAfterTheLeadInKeepsTimeAndEnds) {
  Player player(Record(36));
  EXPECT_NEAR(player.Frame(), 5, 0.3);
  player.Run(1.25);
  EXPECT_NEAR(player.Frame(), 17, 0.3);
  EXPECT_NEAR(player.Clock(), 1.75, 1e-3);
  EXPECT_NEAR(player.Status().position_s, 1.25, 1e-6);
  EXPECT_FALSE(player.Status().ended);
  player.Run(5);
  EXPECT_NEAR(player.Frame(), 35, 0.3);
  EXPECT_TRUE(player.Status().ended);
  EXPECT_FALSE(player.Status().truncated);
  EXPECT_NEAR(player.Status().position_s, 3, 1e-6);
}

TEST(Playback, SeeksEitherWayByAnyDistanceAndAcrossStreams) {
  Player player(Record(36, 20));
  for (const double position_s : {2.55, 2.45, 0.05, 0.15, 0.15, 1.55, 1.35, 2.95, 0.0}) {
    ASSERT_OK(player.playback.Seek(position_s));
    EXPECT_TRUE(player.Status().seeking);
    player.Run(0);
    EXPECT_FALSE(player.Status().seeking);
    EXPECT_NEAR(player.Frame(), 5 + std::floor(position_s / kFrameS), 0.3) << position_s;
    EXPECT_NEAR(player.Clock(), kLeadInS + position_s, 1e-3) << position_s;
  }
  for (const double outside_s : {-0.1, 3.1, std::nan("")})
    EXPECT_THAT(player.playback.Seek(outside_s), FailsWith("give 0 to the recording's 3"));
}

TEST(Playback, LoopsAlsoOnceItHasEnded) {
  Player player(Record(16));
  player.Run(4);
  player.playback.set_looping(true);
  player.Run(2.35);
  EXPECT_NEAR(player.Status().position_s, 0.35, 1e-3);
  EXPECT_NEAR(player.Frame(), 8, 0.3);
}

TEST(Playback, EveryPrefixPlaysToItsLastWholeFrameAndSaysSo) {
  const std::string whole = Record(8);
  const ScratchFolder folder;
  const auto frames = RecordingReader::Open(folder.Write("whole", whole))->frames();
  size_t most = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    const auto file = RecordingReader::Open(folder.Write("part", whole.substr(0, size)));
    ASSERT_EQ(file.ok(), size >= frames[1].offset) << size;
    if (!file.ok()) continue;
    ASSERT_THAT(file->damage(), FailsWith("is cut short"));
    if (std::exchange(most, file->frames().size()) == file->frames().size()) continue;
    Player player(whole.substr(0, size));
    player.Run(2);
    EXPECT_NEAR(player.Frame(), most - 1, 0.3);
    EXPECT_TRUE(player.Status().truncated);
    EXPECT_THAT(player.Error(), HasSubstr("plays to its last whole frame"));
  }
  EXPECT_EQ(most, 8);
}

TEST(Playback, NoChangedByteGoesUnnoticed) {
  const std::string whole = Record(7);
  const ScratchFolder folder;
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 0x10;
    const auto file = RecordingReader::Open(folder.Write("changed", changed));
    ASSERT_FALSE(file.ok() && file->damage().ok()) << i;
  }
}

TEST(Playback, EndsBeforeAFrameThatTheClientRefuses) {
  Player player(Record(16, -1, 10));
  player.playback.set_looping(true);
  player.Run(0.75);
  EXPECT_TRUE(player.Status().truncated);
  EXPECT_NEAR(player.Status().duration_s, 0.4, 1e-6);
  EXPECT_THAT(player.Error(), HasSubstr("ends before frame 10"));
  EXPECT_LT(player.Frame(), 9.3);
}

TEST(Playback, IsSteeredFromAnotherThread) {
  Player player(Record(16));
  std::atomic<bool> done = false;
  std::thread steering([&] {
    for (int i = 100; i >= 0; --i) EXPECT_OK(player.playback.Seek(i / 101.0));
    done = true;
  });
  while (!done) player.Run(0);
  steering.join();
  player.Run(0);
  EXPECT_NEAR(player.Frame(), 5, 0.3);
}

TEST(RecordingFile, RefusesWhatIsNotOneAndKeepsWhatIsThere) {
  const ScratchFolder folder;
  EXPECT_THAT(RecordingReader::Open(folder.path() / "none"), FailsWith("is not a file"));
  EXPECT_THAT(RecordingReader::Open(folder.path()), FailsWith("is not a file"));
  const std::string text = folder.Write("text", "terrain: {file: hills.png}");
  EXPECT_THAT(RecordingReader::Open(text), FailsWith("is not a recording"));
  std::string later = Record(1);
  later[8] = 2;
  EXPECT_THAT(RecordingReader::Open(folder.Write("later", later)), FailsWith("has format 2"));
  EXPECT_THAT(RecordingWriter::Create(text, false), FailsWith("exists"));
  EXPECT_EQ(ReadFile(text), "terrain: {file: hills.png}");
  EXPECT_THAT(RecordingWriter::Create("/dev/full", true), FailsWith("No space left"));
}

}  // namespace
}  // namespace leeward::testing
