#include "server/stream/streamer.h"

#include <utility>

#include <absl/strings/str_format.h>

#include "server/stream/composer.h"
#include "server/stream/feeder.h"

namespace leeward {

Streamer::Streamer(StreamSettings settings)
    : settings_(std::move(settings)),
      cache_(settings_),
      shares_(settings_),
      blasts_(settings_),
      thread_([this] { Run(); }) {}

Streamer::~Streamer() { Close(absl::UnavailableError("the world has stopped")); }

absl::StatusOr<std::shared_ptr<Subscriber>> Streamer::Subscribe(std::weak_ptr<FrameSink> sink,
                                                                std::optional<Interest> interest,
                                                                Subscriber::Kind kind) {
  auto subscriber = std::make_shared<Subscriber>(std::move(sink), kind);
  if (interest) subscriber->SetInterest(*std::move(interest));
  const std::lock_guard lock(mutex_);
  if (!closed_.ok()) return closed_;
  joining_.push_back(subscriber);
  return subscriber;
}

void Streamer::Publish(uint64_t tick, std::chrono::steady_clock::time_point time,
                       std::span<const v1::LayerState> layers, const std::function<bool()>& sound) {
  {
    const std::lock_guard lock(mutex_);
    if (!closed_.ok()) return;
    if (round_) {
      ++stats_.skipped_rounds;
      return;
    }
  }
  if (cache_.Capture() && !sound()) return;
  v1::Frame header;
  header.set_epoch(settings_.world.epoch());
  header.set_tick(tick);
  header.set_time_s(settings_.world.start_time_s() + tick * settings_.world.tick_s());
  header.mutable_layers()->Add(layers.begin(), layers.end());
  Round round{tick, time, header.SerializeAsString()};
  round.terrain = terrain_;
  round.notices = std::exchange(notices_, {});
  for (TileSource* source : settings_.sources) {
    round.blasts.push_back(source->TakeBlasts());
    round.detail_boxes.push_back(source->DetailBoxes());
    round.groups.push_back(source->Groups());
  }
  {
    const std::lock_guard lock(mutex_);
    round_ = std::move(round);
  }
  changed_.notify_all();
}

void Streamer::Skip() {
  const std::lock_guard lock(mutex_);
  ++stats_.skipped_rounds;
}

bool Streamer::idle() const {
  const std::lock_guard lock(mutex_);
  return !round_;
}

void Streamer::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !round_; });
}

void Streamer::Close(const absl::Status& reason) {
  {
    const std::lock_guard lock(mutex_);
    if (!closed_.ok()) return;
    closed_ = reason;
  }
  changed_.notify_all();
  thread_.join();
  Admit();
  for (const Client& client : clients_) client.subscriber->Close(reason);
  clients_.clear();
  cache_.Plan();
  const std::lock_guard lock(mutex_);
  stats_.clients = stats_.relays = stats_.players = stats_.watched_tiles = 0;
}

StreamStats Streamer::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void Streamer::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return round_ || !closed_.ok(); });
    if (!round_) return;
    Admit();
    StreamStats stats = stats_;
    lock.unlock();
    SendRound(*round_, stats);
    lock.lock();
    stats.skipped_rounds = stats_.skipped_rounds;
    stats_ = stats;
    round_.reset();
    changed_.notify_all();
  }
}

void Streamer::Admit() {
  for (std::shared_ptr<Subscriber>& subscriber : joining_) {
    Client& client = clients_.emplace_back(Client{std::move(subscriber)});
    if (client.subscriber->is_relay()) {
      client.maker = std::make_unique<Feeder>(settings_, cache_, blasts_);
    } else {
      client.maker = std::make_unique<Composer>(settings_, cache_, shares_, blasts_);
    }
  }
  joining_.clear();
}

void Streamer::Allot(StreamStats& stats) {
  std::vector<PlaceClaim*> claims;
  claims.reserve(clients_.size());
  for (Client& client : clients_) {
    if (PlaceClaim* claim = client.maker->Claim(*client.subscriber)) claims.push_back(claim);
  }
  shares_.Allot(claims);
  stats.places_unserved = 0;
  for (const PlaceClaim* claim : claims) stats.places_unserved += claim->wanted - claim->served;
}

void Streamer::SendRound(const Round& round, StreamStats& stats) {
  const auto start = std::chrono::steady_clock::now();
  cache_.Update(round.tick);
  blasts_.Add(round.blasts, round.tick);
  Allot(stats);
  for (const OwnerNotice& notice : round.notices) {
    for (Client& client : clients_) client.maker->Tell(notice);
  }
  // The next round starts where this one runs out of encodes, so that all clients get their turn.
  const size_t first = first_client_;
  for (size_t turn = 0; turn < clients_.size(); ++turn) {
    const size_t index = (first + turn) % clients_.size();
    if (!cache_.Exhausted()) first_client_ = index + 1;
    Serve(clients_[index], round, stats);
  }
  std::erase_if(clients_, [](const Client& client) {
    return client.subscriber->state() == Subscriber::State::kLeft;
  });
  cache_.Plan();
  stats.clients = std::ssize(clients_);
  stats.relays = stats.players = 0;
  stats.least_place_kbps = settings_.limits.max_budget_kbps;
  for (const Client& client : clients_) {
    stats.least_place_kbps = std::min(stats.least_place_kbps, client.maker->place_kbps());
    stats.relays += client.subscriber->is_relay() ? 1 : 0;
    stats.players += client.maker->players();
  }
  stats.watched_tiles = cache_.live_tiles();
  stats.encodes = cache_.encodes();
  stats.coarsened_tiles = cache_.coarsened();
  stats.busy_s += SecondsSince(start);
}

void Streamer::Serve(Client& client, const Round& round, StreamStats& stats) {
  const Subscriber::State state = client.subscriber->state();
  if (state == Subscriber::State::kLeft) return;
  if (state == Subscriber::State::kWriting) {
    ++stats.skipped_frames;
    const double limit_s = settings_.limits.max_stall_s;
    if ((round.tick - client.written_tick) * settings_.world.tick_s() <= limit_s) return;
    ++stats.stalled_clients;
    client.subscriber->Close(absl::DeadlineExceededError(absl::StrFormat(
        "the client took no frame for %g s (the server's --max-stall-s); keep reading the stream",
        limit_s)));
    return;
  }
  std::optional<std::string> frame = client.maker->Compose(round, *client.subscriber);
  if (!frame) return;
  ++stats.frames;
  stats.bytes += std::ssize(*frame) + kEnvelopeBytes;
  stats.tile_updates += client.maker->last_frame().updates;
  stats.tile_bytes += client.maker->last_frame().bytes;
  stats.frame_ages.Add(SecondsSince(round.time));
  client.written_tick = round.tick;
  client.subscriber->Write(*std::move(frame));
}

}  // namespace leeward
