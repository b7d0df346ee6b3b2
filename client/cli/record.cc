// `leeward record`: saves what a client receives.
#include <mutex>
#include <thread>

#include "client/cli/interruption.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "client/net/client.h"
#include "client/recording/file.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr double kConnectTimeoutS = 30;
// The lead-in gives the gameplay level its second of history, and ends once no new tile comes.
constexpr double kShortestLeadInS = 1.5, kLongestLeadInS = 10, kSettledS = 0.5;
constexpr std::chrono::milliseconds kPause(20);

// Frames come from the client's thread, and marks from the command's.
class Recorder {
 public:
  Recorder(RecordingWriter file, const v1::WorldInfo& world)
      : terrain_hash_(world.terrain().hash()), epoch_(world.epoch()), file_(std::move(file)) {}

  void Add(RecordKind kind, std::string_view payload = {}) {
    const std::scoped_lock lock(mutex_);
    const double time_s = LocalSeconds() - zero_s_;
    if (kind == RecordKind::kStart) start_s_ = time_s;
    if (kind == RecordKind::kFrame || kind == RecordKind::kFirstFrame) last_frame_s_ = time_s;
    if (written_.ok()) written_ = file_.Add(kind, time_s, payload);
  }
  void AddFrame(const v1::PlayResponse& response, bool first) {
    if (const auto frame = OpenFrame(response); first) {
      const v1::WorldInfo& world = frame->world();
      if (world.terrain().hash() != terrain_hash_ && world.epoch() != epoch_) moved_ = true;
      epoch_ = world.epoch();
    } else if (frame->has_terrain()) {
      terrain_hash_ = frame->terrain().hash();
    }
    if (!moved_)
      Add(first ? RecordKind::kFirstFrame : RecordKind::kFrame, response.SerializeAsString());
  }

  absl::Status status() const {
    const std::scoped_lock lock(mutex_);
    if (!written_.ok() || !moved_) return written_;
    return absl::AbortedError(
        "the world has come back with another terrain; the recording ends before that");
  }
  // As it will play.
  double seconds() const {
    const std::scoped_lock lock(mutex_);
    return std::max(last_frame_s_ - start_s_, 0.0);
  }
  uint64_t bytes() const {
    const std::scoped_lock lock(mutex_);
    return file_.bytes();
  }

 private:
  const double zero_s_ = LocalSeconds();
  // The client's thread's. Edits change the hash within an epoch.
  std::string terrain_hash_;
  uint64_t epoch_;
  std::atomic<bool> moved_ = false;
  mutable std::mutex mutex_;
  RecordingWriter file_;
  absl::Status written_;
  double start_s_ = 0, last_frame_s_ = 0;
};

absl::StatusOr<v1::Interest> InterestOf(const Service& service, const v1::WorldInfo& world,
                                        const RecordOptions& options) {
  v1::Interest interest;
  interest.set_budget_kbps(options.budget_kbps);
  for (const Vec3d& point_m : options.points_m) {
    v1::Place& place = *interest.add_places();
    SetVector(point_m, place.mutable_position_m());
    place.set_above_ground(options.above_ground);
  }
  LW_ASSIGN_OR_RETURN(const std::vector<uint32_t> cells, service.FindCells(options.cells));
  for (const uint32_t cell : cells) interest.add_places()->set_cell(cell);
  if (interest.places().empty()) {
    if (world.terrain().hash().empty()) return Invalid("a graph has no middle; give --cell");
    v1::Place& middle = *interest.add_places();
    const Vec3d sum_m = ToVector(world.terrain().min_m()) + ToVector(world.terrain().max_m());
    SetVector({sum_m.x / 2, sum_m.y / 2, 2}, middle.mutable_position_m());
    middle.set_above_ground(true);
  }
  return interest;
}

void AwaitTiles(const Client& client) {
  const double began_s = LocalSeconds();
  size_t most = 0;
  for (double grew_s = began_s; !Interrupted(); std::this_thread::sleep_for(kPause)) {
    const double now_s = LocalSeconds();
    const size_t tiles = client.stats().cache.tiles +
                         Published<WaterSnapshot>::Reader(client.water().published())->tiles.size();
    if (tiles > most) grew_s = now_s;
    most = std::max(most, tiles);
    if (now_s >
        std::clamp(grew_s + kSettledS, began_s + kShortestLeadInS, began_s + kLongestLeadInS))
      return;
  }
}

absl::Status Follow(const Client& client, double wanted_s, Recorder& recorder) {
  AwaitTiles(client);
  recorder.Add(RecordKind::kStart);
  const double start_s = LocalSeconds();
  PrintErr("Recording%s.\n", wanted_s < kNever ? "" : ", until Ctrl-C");
  for (bool lost = false; !Interrupted() && recorder.seconds() < wanted_s;
       std::this_thread::sleep_for(kPause)) {
    LW_RETURN_IF_ERROR(recorder.status());
    const ClientStats stats = client.stats();
    if (stats.state == ClientState::kRefused) return stats.last_error;
    const bool was_lost = std::exchange(lost, stats.state != ClientState::kConnected);
    if (lost && !was_lost) {
      PrintErr("leeward: the recording has a gap from %.1f s: %s\n", recorder.seconds(),
               stats.last_error.message());
    }
    if (lost && LocalSeconds() - start_s > wanted_s) {
      return absl::UnavailableError(
          absl::StrFormat("the server did not come back; the recording has %.1f s of the %g",
                          recorder.seconds(), wanted_s));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Client>> Join(const ClientOptions& options,
                                             const v1::Interest& interest, bool detail) {
  LW_ASSIGN_OR_RETURN(auto client, Client::Open(options));
  LW_RETURN_IF_ERROR(client->SetInterest(interest, {.detail = detail}));
  LW_RETURN_IF_ERROR(client->WaitUntilConnected(kConnectTimeoutS));
  return client;
}

}  // namespace

absl::Status RunRecord(const CommonOptions& common, const RecordOptions& options) {
  const Service service(common);
  LW_ASSIGN_OR_RETURN(const auto world, service.Describe());
  LW_ASSIGN_OR_RETURN(const v1::Interest interest, InterestOf(service, world.info(), options));
  v1::GetGeometryResponse geometry;
  if (const std::string& hash = world.info().terrain().hash(); !hash.empty()) {
    LW_ASSIGN_OR_RETURN(geometry, service.Geometry(hash));
  }
  // A refusal should leave no file, and overwrite none.
  LW_ASSIGN_OR_RETURN(ClientOptions joining, ClientOptionsOf(common));
  LW_RETURN_IF_ERROR(Join(joining, interest, false).status());

  LW_ASSIGN_OR_RETURN(auto file, RecordingWriter::Create(options.path, options.overwrite));
  Recorder recorder(std::move(file), world.info());
  if (geometry.has_heights_m()) recorder.Add(RecordKind::kGeometry, geometry.SerializeAsString());
  joining.on_frame = std::bind_front(&Recorder::AddFrame, &recorder);
  CatchInterruptions();
  LW_ASSIGN_OR_RETURN(auto client, Join(joining, interest, options.detail));
  const absl::Status followed = Follow(*client, options.seconds.value_or(kNever), recorder);
  client.reset();
  recorder.Add(RecordKind::kEnd);
  LW_RETURN_IF_ERROR(followed);
  LW_RETURN_IF_ERROR(recorder.status());
  if (common.json) {
    PrintJson(
        {{"file", options.path}, {"seconds", recorder.seconds()}, {"bytes", recorder.bytes()}});
  } else {
    PrintOut("Wrote %s: %.1f s, in %.2f MB.\n", options.path, recorder.seconds(),
             recorder.bytes() / 1e6);
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
