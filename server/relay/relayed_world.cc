#include "server/relay/relayed_world.h"

#include <zlib.h>

#include <algorithm>

#include <spdlog/spdlog.h>

#include "kernels/status.h"

namespace leeward {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr size_t kOffsetsKept = 50;
constexpr int kMostSkipped = 4;

bool ParseFeed(const v1::PlayResponse& response, v1::Frame& frame, peer::v1::Feed& feed) {
  const std::string& bytes = response.frame();
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) ==
             response.crc32() &&
         frame.ParseFromString(bytes) && feed.ParseFromString(frame.feed());
}

}  // namespace

RelayedWorld::RelayedWorld(const Upstream& upstream, std::string name, const Limits& limits)
    : upstream_(upstream),
      name_(std::move(name)),
      limits_(limits),
      call_(upstream.OpenFeed(name_)),
      thread_([this] { Run(); }) {}

void RelayedWorld::WhenOpen(Opened opened) {
  last_use_ = Clock::now();
  std::unique_lock lock(mutex_);
  if (!opening_) return waiting_.push_back(std::move(opened));
  const absl::Status status = *opening_;
  lock.unlock();
  opened(status);
}

void RelayedWorld::TellWaiting(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  opening_ = status;
  const std::vector<Opened> waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const Opened& opened : waiting) opened(status);
}

void RelayedWorld::BeginStop(const absl::Status& reason) {
  {
    const std::lock_guard lock(mutex_);
    stopped_.Update(reason);
  }
  call_->Cancel();
}

void RelayedWorld::Stop(const absl::Status& reason) {
  std::call_once(joined_, [&] {
    BeginStop(reason);
    thread_.join();
  });
}

bool RelayedWorld::is_stopping() const {
  const std::lock_guard lock(mutex_);
  return !stopped_.ok();
}

void RelayedWorld::Run() {
  if (const absl::Status fault = Follow(); !fault.ok()) BeginStop(ForClients(fault));
  if (writer_) writer_->Close(absl::UnavailableError("the relay has lost its server; retry"));
  const absl::Status end = call_->Finish();
  if (!is_stopping()) BeginStop(ForClients(upstream_.AboutOwnToken(end)));
  std::unique_lock lock(mutex_);
  const absl::Status reason = stopped_;
  lock.unlock();
  if (streamer_) streamer_->Close(reason);
  TellWaiting(reason);
  ended_ = true;
}

// A client would take what is wrong with the relay's own token or limits for a refusal of itself.
absl::Status RelayedWorld::ForClients(const absl::Status& end) const {
  const bool about_the_world = absl::IsNotFound(end) || absl::IsInternal(end);
  spdlog::log(about_the_world ? spdlog::level::info : spdlog::level::warn,
              "world {}: its feed has ended: {}", name_, std::string(end.message()));
  // That message lists the worlds of the relay's token.
  if (absl::IsNotFound(end) && !open_)
    return absl::NotFoundError(absl::StrFormat("there is no world \"%s\"", name_));
  if (about_the_world) return end;
  return absl::UnavailableError(
      absl::StrFormat("the relay has no feed from its server (%s)", end.message()));
}

// OK if it was the call that ended.
absl::Status RelayedWorld::Follow() {
  v1::PlayRequest join;
  join.mutable_join()->set_world(name_);
  join.mutable_join()->set_relay(true);
  call_->Write(join);
  for (v1::PlayResponse response; call_->Read(response);) {
    const Clock::time_point arrival = Clock::now();
    received_bytes_ += static_cast<int64_t>(response.frame().size());
    v1::Frame frame;
    peer::v1::Feed feed;
    if (!ParseFeed(response, frame, feed)) return absl::DataLossError("a frame was damaged");
    if (!open_) LW_RETURN_IF_ERROR(Open(frame, feed));
    LW_RETURN_IF_ERROR(sources_->Take(frame, feed));
    for (const std::string& answer : feed.answers()) LW_RETURN_IF_ERROR(writer_->Answer(answer));
    if (frame.has_terrain()) streamer_->SetTerrain(frame.terrain());
    for (const peer::v1::Feed::Notice& notice : feed.notices())
      streamer_->Tell({notice.owner(), notice.message()});
    Publish(frame, arrival);

    peer::v1::FeedRequest request;
    sources_->Ask(request);
    const StreamStats stats = streamer_->stats();
    if (std::exchange(reported_players_, stats.players) != stats.players)
      request.set_clients(stats.players);
    if (std::exchange(reported_kbps_, stats.least_place_kbps) != stats.least_place_kbps)
      request.set_budget_kbps(static_cast<float>(stats.least_place_kbps));
    writer_->Send(std::move(request));
    if (stats.clients > 0) last_use_ = arrival;
    next_frame_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                     Seconds(streamer_->settings().frame_s()));
  }
  return absl::OkStatus();
}

absl::Status RelayedWorld::Open(const v1::Frame& frame, const peer::v1::Feed& feed) {
  LW_ASSIGN_OR_RETURN(sources_, MirroredSources::Create(frame.world(), feed.greeting()));
  streamer_ = std::make_unique<Streamer>(StreamSettings{frame.world(), sources_->sources(),
                                                        limits_.stream, limits_.max_message_bytes,
                                                        /*mirrored=*/true});
  writer_ = std::make_unique<FeedWriter>(*call_, upstream_, feed.greeting().max_message_bytes());
  open_ = true;
  spdlog::info("world {}: its feed has opened, at tick {}", name_, frame.tick());
  TellWaiting(absl::OkStatus());
  return absl::OkStatus();
}

// The quickest of the last frames tells when a tick was due by our clock. So a client's own
// estimate of the server's clock counts the time that a frame has spent here.
void RelayedWorld::Publish(const v1::Frame& frame, Clock::time_point arrival) {
  offsets_s_.push_back(Seconds(arrival.time_since_epoch()).count() - frame.time_s() -
                       frame.delay_s());
  if (offsets_s_.size() > kOffsetsKept) offsets_s_.pop_front();
  const double queued_s = offsets_s_.back() - std::ranges::min(offsets_s_);
  // A newer frame is waiting. As on a busy server, a send tick goes, and no queue grows.
  skipped_ =
      queued_s > streamer_->settings().frame_s() && skipped_ < kMostSkipped ? skipped_ + 1 : 0;
  if (skipped_ > 0) return streamer_->Skip();
  const std::vector<v1::LayerState> layers(frame.layers().begin(), frame.layers().end());
  streamer_->Publish(
      frame.tick(),
      arrival - std::chrono::duration_cast<Clock::duration>(Seconds(queued_s + frame.delay_s())),
      layers);
  streamer_->WaitUntilIdle();
}

}  // namespace leeward
