// `leeward load`. The swarm plays on its own thread, while this one asks the server how it fares.
#include <ctime>
#include <numeric>
#include <thread>

#include "client/cache/frame_check.h"
#include "client/cache/sampler.h"
#include "client/cli/greedy_calls.h"
#include "client/cli/greedy_stream.h"
#include "client/cli/load_report.h"
#include "client/cli/process_probes.h"
#include "client/cli/service.h"
#include "client/cli/swarm.h"
#include "kernels/math/random.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

// For the last clients to fill their caches.
constexpr double kSettleS = 1;
// For the first frames, and for the last commands.
constexpr double kPatienceS = 10;
// For greedy clients to take what they can, before anyone else asks.
constexpr double kHeadStartS = 2;
constexpr double kSpareTtlS = 600;
constexpr double kVerifyPeriodS = 0.25;
// A cache forgets its frames after a second.
constexpr double kVerifyPatienceS = 0.8;
// Few enough for one Sample call, and so for one tick.
constexpr size_t kPlayersPerCheck = 16;
constexpr int kPointsPerPlayer = 8;

void Sleep(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

template <class Member>
Crowd CrowdOf(const char* kind, std::vector<Member>& members) {
  Crowd crowd(kind);
  crowd.members.resize(members.size());
  std::ranges::transform(members, crowd.members.begin(), [](Member& member) { return &member; });
  return crowd;
}

class LoadTest {
 public:
  LoadTest(CommonOptions common, const LoadOptions& options)
      : common_(std::move(common)), options_(options), service_(common_) {}

  absl::StatusOr<LoadReport> Run() {
    LW_RETURN_IF_ERROR(Prepare());
    LW_RETURN_IF_ERROR(StartGreed());
    const int other_connections = CountTcpConnections();
    Swarm swarm(common_, options_, signer_ ? &*signer_ : nullptr, CrowdOf("load", players_));
    const double joined_s = LocalSeconds() + options_.clients / options_.joins_per_s;
    Await(swarm, "joining", [&] { return LocalSeconds() > joined_s; }, kNever);
    Await(swarm, "joining", [&] { return !swarm.Waiting(); }, kPatienceS);
    report_.tcp_connections = CountTcpConnections() - other_connections;
    Await(swarm, "settling", [] { return false; }, kSettleS);
    Measure(swarm);
    Await(swarm, "finishing", [&] { return !swarm.Waiting(); }, kPatienceS);
    MeasureMemory();
    report_.tally = swarm.Finish();
    FinishGreed();
    for (const std::string& error : errors_) report_.tally.AddError(error);
    return report_;
  }

 private:
  // For calls, which get one token that outlasts the test.
  absl::StatusOr<std::string> SpectatorToken(const std::string& subject) const {
    const double ttl_s = options_.clients / options_.joins_per_s + options_.seconds + kSpareTtlS;
    LW_ASSIGN_OR_RETURN(
        const SignedToken token,
        signer_->Sign({subject, "watch", {common_.world.empty() ? "*" : common_.world}, ttl_s}));
    return token.text;
  }

  absl::Status SignIn() {
    if (options_.key.path.empty()) return absl::OkStatus();
    LW_ASSIGN_OR_RETURN(signer_, Signer::Open(options_.key.path, options_.key.kid));
    LW_ASSIGN_OR_RETURN(common_.token, SpectatorToken("load"));
    service_ = Service(common_);
    return absl::OkStatus();
  }

  absl::Status StartGreed() {
    if (options_.greedy == 0) return absl::OkStatus();
    const auto neighbours = std::span(players_).first(std::max<size_t>(verifiers_, 1));
    constexpr int kEach = GreedyStream::kPerSubject;
    greedy_streams_.reserve(options_.greedy * kEach);
    for (int i = 0; i < options_.greedy * kEach; ++i) {
      greedy_streams_.emplace_back(i / kEach, i % kEach, world_, neighbours);
    }
    Crowd crowd = CrowdOf("greedy", greedy_streams_);
    crowd.period_s = GreedyStream::kPeriodS;
    std::vector<std::string> tokens(options_.greedy);
    for (int i = 0; i < options_.greedy; ++i) {
      LW_ASSIGN_OR_RETURN(tokens[i], SpectatorToken(crowd.NameOf(i)));
    }
    greed_since_s_ = LocalSeconds();
    greedy_swarm_.emplace(common_, options_, &*signer_, crowd);
    greedy_calls_.emplace(common_, world_, tokens);
    Sleep(kHeadStartS);
    return absl::OkStatus();
  }

  void FinishGreed() {
    if (!greedy_swarm_) return;
    report_.greed = greedy_swarm_->Finish();
    report_.greed_seconds = LocalSeconds() - greed_since_s_;
    report_.greed.demands.merge(greedy_calls_->Finish());
  }

  absl::Status Prepare() {
    LW_RETURN_IF_ERROR(
        AllowConnections(options_.clients + options_.greedy * (GreedyStream::kPerSubject + 1)));
    LW_RETURN_IF_ERROR(SignIn());
    LW_ASSIGN_OR_RETURN(const auto world, service_.Describe());
    // It may not stay the only world.
    common_.world = world.info().name();
    service_.set_world(common_.world);
    LW_ASSIGN_OR_RETURN(const auto wind, TerrainWindOf(world.info(), "load"));
    if (options_.detail && wind.tiles().steady_level() == 0) {
      return Invalid("--detail needs a world with wind.detail, which '%s' lacks", common_.world);
    }
    if (!options_.metrics.empty()) {
      LW_ASSIGN_OR_RETURN(idle_bytes_, FetchResidentBytes(options_.metrics));
    }
    cell_m_ = GroundCellM(wind);
    world_ = world.info();
    players_.reserve(options_.clients);
    for (int i = 0; i < options_.clients; ++i)
      players_.emplace_back(i, options_, world_.terrain(), start_s_);
    verifiers_ = std::ranges::count(players_, Role::kVerifying, &Player::role);
    return absl::OkStatus();
  }

  template <class Condition>
  void Await(const Swarm& swarm, const char* phase, const Condition& done, double patience_s) {
    for (const double until_s = LocalSeconds() + patience_s; !done() && LocalSeconds() < until_s;) {
      Sleep(0.05);
      ShowProgress(swarm, phase);
    }
  }

  // Once a second. Returns whether it did.
  bool ShowProgress(const Swarm& swarm, const char* phase) {
    const int second = static_cast<int>(LocalSeconds() - start_s_);
    if (second == std::exchange(shown_second_, second)) return false;
    const Tally tally = swarm.tally();
    const std::optional<double> age_ms = tally.frame_age_ms.Percentile(99);
    PrintErr("%4d s  %-9s  %d of %d clients, %d errors%s\n", second, phase, tally.clients_connected,
             options_.clients, tally.errors + errors_.size(),
             age_ms ? absl::StrFormat(", %d frames, p99 age %.0f ms", tally.frames, *age_ms) : "");
    return true;
  }

  void Measure(Swarm& swarm) {
    const double since_s = LocalSeconds(), until_s = since_s + options_.seconds;
    const std::clock_t clock = std::clock();
    swarm.SetMeasuring(true);
    std::thread onlooker([&] { LookOn(until_s); });
    for (double now_s = since_s; now_s < until_s; now_s = LocalSeconds()) {
      Verify();
      if (ShowProgress(swarm, "measuring")) MeasurePace();
      Sleep(std::min(now_s + kVerifyPeriodS, until_s) - LocalSeconds());
    }
    onlooker.join();
    swarm.SetMeasuring(false);
    report_.seconds = LocalSeconds() - since_s;
    report_.load_cores =
        static_cast<double>(std::clock() - clock) / CLOCKS_PER_SEC / report_.seconds;
    MeasurePace();
  }

  // On a thread of its own, since calls to the server return just when its frames do.
  void LookOn(double until_s) {
    Onlooker onlooker({players_.data(), verifiers_}, std::ranges::any_of(world_.layers(), IsWater));
    while (LocalSeconds() < until_s) {
      onlooker.Look(LocalSeconds());
      Sleep(Onlooker::kPeriodS - std::fmod(LocalSeconds(), Onlooker::kPeriodS));
    }
    report_.sightings = onlooker.sightings();
  }

  template <class T>
  bool Succeeded(const absl::StatusOr<T>& result, const std::string& prefix = "") {
    if (!result.ok()) errors_.push_back(prefix + std::string(result.status().message()));
    return result.ok();
  }

  void MeasurePace() {
    const auto world = service_.Describe();
    if (!Succeeded(world)) return;
    paces_.push_back(world->realtime_factor());
    report_.realtime_factor = std::reduce(paces_.begin(), paces_.end()) / paces_.size();
  }

  void MeasureMemory() {
    if (options_.metrics.empty()) return;
    const absl::StatusOr<double> bytes = FetchResidentBytes(options_.metrics);
    if (Succeeded(bytes)) {
      report_.server_kb_per_client = (*bytes - idle_bytes_) / 1e3 / options_.clients;
    }
  }

  // Within two cells of the player to each side, and above it.
  Vec3d PointNear(const Player& player) {
    const auto random = [&] { return 2 * cell_m_ * RandomUnit(0, random_index_++); };
    const auto aside = [&] { return 2 * (random() - cell_m_); };
    const Vec3d point_m = player.PositionAt(LocalSeconds()) + Vec3d{aside(), aside(), random()};
    const v1::TerrainInfo& terrain = world_.terrain();
    return {Clamp(point_m.x, terrain.min_m().x(), terrain.max_m().x()),
            Clamp(point_m.y, terrain.min_m().y(), terrain.max_m().y()), point_m.z};
  }

  // Asks the server for the truth, waits for the frames of that time, and compares.
  void Verify() {
    std::vector<Vec3d> points_m;
    std::vector<const Player*> chosen;
    for (size_t i = 0; i < std::min(verifiers_, kPlayersPerCheck); ++i) {
      const Player& player = *chosen.emplace_back(&players_[next_verifier_++ % verifiers_]);
      for (int j = 0; j < kPointsPerPlayer; ++j) points_m.push_back(PointNear(player));
    }
    const auto truth = service_.Sample(points_m, true);
    if (!Succeeded(truth, "a Sample call failed: ")) return;
    const double until_s = LocalSeconds() + kVerifyPatienceS;
    for (int first = 0; first < truth->samples_size(); first += kPointsPerPlayer) {
      Compare(*chosen[first / kPointsPerPlayer]->cache(), points_m, *truth, first, until_s);
    }
  }

  void Compare(const WindCache& cache, std::span<const Vec3d> points_m,
               const v1::SampleResponse& truth, int first, double until_s) {
    while (cache.Status().tick < truth.tick()) {
      if (LocalSeconds() > until_s) return;
      Sleep(0.01);
    }
    const Sampler sampler(cache, {.time_s = truth.time_s(), .above_ground = true});
    for (int i = first; i < first + kPointsPerPlayer; ++i) {
      SampleInfo info;
      const Vec3d error = Cast<double>(sampler.Velocity(points_m[i], info)) -
                          ToVector(truth.samples(i).wind().velocity_mps());
      squared_errors_ += Dot(error, error);
      ++report_.verified_samples;
    }
    report_.velocity_rms_error_mps = std::sqrt(squared_errors_ / report_.verified_samples);
  }

  CommonOptions common_;
  const LoadOptions& options_;
  Service service_;
  std::optional<Signer> signer_;
  const double start_s_ = LocalSeconds();
  v1::WorldInfo world_;
  double cell_m_ = 0, idle_bytes_ = 0;
  std::vector<Player> players_;
  size_t verifiers_ = 0, next_verifier_ = 0;  // They are the first players.
  std::vector<GreedyStream> greedy_streams_;
  std::optional<Swarm> greedy_swarm_;
  std::optional<GreedyCalls> greedy_calls_;
  double greed_since_s_ = 0;

  LoadReport report_;
  std::vector<std::string> errors_;
  std::vector<double> paces_;
  double squared_errors_ = 0;
  uint64_t random_index_ = 0;
  int shown_second_ = 0;
};

}  // namespace

absl::Status RunLoad(const CommonOptions& common, const LoadOptions& options) {
  if (options.slow_share + options.reconnect_share > 1) {
    return Invalid("--slow %g and --reconnecting %g add up to more than 1; lower one",
                   options.slow_share, options.reconnect_share);
  }
  if (options.thresholds.server_kb_per_client && options.metrics.empty()) {
    return Invalid("--max-server-kb needs --metrics, with the server's metrics address");
  }
  if (options.greedy > 0 && options.key.path.empty()) {
    return Invalid(
        "--greedy needs --key, and a server with --keys: without tokens of their own, clients have "
        "no player's limits to stay within");
  }
  LW_ASSIGN_OR_RETURN(const LoadReport report, LoadTest(common, options).Run());
  return Conclude(report, options, common.json);
}

}  // namespace leeward::cli
