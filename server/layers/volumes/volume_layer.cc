#include "server/layers/volumes/volume_layer.h"

#include <absl/strings/str_join.h>

#include "server/layers/messages.h"
#include "server/layers/snapshots.h"
#include "server/layers/volumes/export.h"
#include "server/layers/volumes/splashes.h"
#include "server/layers/volumes/tiles.h"

namespace leeward {
namespace {

constexpr int kMostOnceInAStep = 64;

struct Limits {
  int64_t volumes = 16, cells = 4'000'000;
  bool has_water = false;

  static absl::StatusOr<Limits> Of(const v1::World& world) {
    const v1::VolumeLimits& given = world.volume_limits();
    Limits limits{.has_water = world.has_river() || world.has_ocean()};
    LW_RETURN_IF_ERROR(ReadOptional("volume_limits.max_volumes", given.has_max_volumes(),
                                    given.max_volumes(), 1, 256, limits.volumes));
    LW_RETURN_IF_ERROR(ReadOptional("volume_limits.max_cells", given.has_max_cells(),
                                    given.max_cells(), 64, 1e10, limits.cells));
    return limits;
  }

  // `others` are the cells of those that there are, by name.
  absl::Status Admit(const std::string& name, const VolumeSettings& settings,
                     std::map<std::string, int64_t>& others) const {
    if (settings.fed && !has_water)
      return Invalid("liquid.fed needs a river or an ocean; add one, or leave it out");
    if (!others.emplace(name, settings.cells()).second)
      return absl::AlreadyExistsError(absl::StrFormat(
          "name \"%s\" is another volume's; choose another, or remove that one", name));
    int64_t sum = 0;
    for (const auto& [other, count] : others) sum += count;
    if (std::ssize(others) <= volumes && sum <= cells) return absl::OkStatus();
    if (settings.grid.boxless) {
      return absl::ResourceExhaustedError(
          absl::StrFormat("with it, %d volumes would count as %d cells, and volume_limits allows "
                          "%d and %d; raise max_volumes or max_cells, or wait for a splash to end",
                          others.size(), sum, volumes, cells));
    }
    return absl::ResourceExhaustedError(
        absl::StrFormat("size_m and cell_m would make %d cells in %d volumes, and volume_limits "
                        "allows %d in %d; raise it or cell_m, or remove a volume",
                        sum, others.size(), cells, volumes));
  }
};

bool Same(const v1::Volume& a, const v1::Volume& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

void SampleAt(Volume& volume, const Vec3d& point_m, v1::PointSample& into) {
  const bool gas = volume.settings().kind == VolumeKind::kGas;
  if (!volume.window().Holds(point_m) || (gas && volume.asleep())) return;
  const VolumePicture& picture = volume.Picture();
  if (!gas && picture.AmountAt(point_m) <= kSurfaceFill) return;
  if (gas && into.has_volume() && into.volume().kind() != v1::VOLUME_KIND_GAS) return;
  v1::VolumeSample& sample = *into.mutable_volume() = {};
  sample.set_name(volume.info().name());
  sample.set_kind(volume.info().kind());
  Flowf flow = picture.FlowAt(point_m);
  flow.velocity = picture.box.ValueAt(volume.Fields()->velocity_mps, point_m);
  Assign(Cast<double>(flow.velocity), *sample.mutable_velocity_mps());
  AssignTwistAndIntensity(flow, sample);
  if (!gas) return;
  sample.set_smoke(picture.AmountAt(point_m));
  sample.set_temperature_k(kAirK + picture.HeatAt(point_m));
}

class VolumeLayer final : public Layer {
 public:
  VolumeLayer(const v1::World& world, const LayerContext& context, const Limits& limits,
              Neighbours neighbours)
      : context_{context.terrain, context.device, {},
                 context.memory,  context.shared, context.max_lasting},
        limits_(limits),
        described_(world.volumes()),
        splashes_(world.has_splashes() ? std::optional(world.splashes()) : std::nullopt),
        neighbours_(std::move(neighbours)),
        tiles_(volumes_, context.terrain) {}

  absl::Status AddDescribed(const v1::Volume& description) {
    LW_ASSIGN_OR_RETURN(VolumeSettings settings, ReadVolume(description, *context_.terrain));
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                        Volume::Create(description, std::move(settings), context_));
    LW_RETURN_IF_ERROR(volume->Start(last_id_ = NextId(last_id_), time_s_, Volume::Origin::kFile));
    volumes_.push_back(std::move(volume));
    tiles_.Relist();
    return absl::OkStatus();
  }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("volumes");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.set_cells(limits_.cells);
    info.set_splashes(splashes_.has_value());
    info.mutable_volumes()->set_max_volumes(limits_.volumes);
    info.mutable_volumes()->set_max_cells(limits_.cells);
  }

  bool Handles(const v1::Command& command) const override {
    return command.has_create_volume() || command.has_remove_volume() ||
           command.has_set_volume_emitter() || command.has_remove_volume_emitter();
  }

  TileSource& tiles() override { return tiles_; }
  // Its steps cannot be spread over ticks, and those of other layers can.
  double weight() const override { return 8; }
  void SetClock(double start_time_s, double frame_s) override {
    start_time_s_ = start_time_s;
    frame_s_ = frame_s;
  }

  absl::StatusOr<std::unique_ptr<PreparedBatch>> Prepare(
      const Sender& sender, std::span<const v1::Command* const> commands) override {
    auto batch = std::make_unique<Batch>(*this, sender);
    LW_RETURN_IF_ERROR(
        ForEachCommand(commands, [&](const v1::Command& command) { return batch->Add(command); }));
    return batch;
  }

  // They take turns to go first, so that a short tick slows them all alike.
  absl::Status Advance(uint64_t tick, double time_s, Deadline& deadline) override {
    emitters_.Expire(time_s);
    ShareOutSources();
    const Volume::Tick given{time_s,  start_time_s_ + time_s, frame_s_, emitters_, neighbours_,
                             deadline};
    time_s_ = time_s;
    double skipped_s = 0;
    stats_.lag_s = 0;
    for (size_t turn = 0; turn < volumes_.size(); ++turn) {
      Volume& volume = *volumes_[(tick + turn) % volumes_.size()];
      LW_ASSIGN_OR_RETURN(const double given_up_s, volume.Advance(given, stats_));
      skipped_s = std::max(skipped_s, given_up_s);
      if (time_s - volume.state_s() > 1e-6)
        stats_.lag_s = std::max(stats_.lag_s, time_s - volume.state_s());
    }
    stats_.skipped_s += skipped_s;
    if (std::ranges::any_of(volumes_,
                            [](const auto& volume) { return volume->settings().grid.boxless; }))
      Retire([](const Volume& volume) { return volume.spent(); });
    return absl::OkStatus();
  }

  bool sound() const override {
    return std::ranges::all_of(volumes_,
                               [](const auto& volume) { return volume->fluid().sound(); });
  }

  void Recover(const LayerSnapshot* last_good) override {
    ++stats_.resets;
    store::v1::VolumesState state;
    if (last_good == nullptr || !state.ParseFromString(last_good->message)) emitters_ = {};
    for (const std::unique_ptr<Volume>& volume : volumes_) {
      if (volume->fluid().sound()) continue;
      const auto saved = std::ranges::find(state.volumes(), volume->info().id(),
                                           &store::v1::VolumesState::Volume::id);
      if (saved == state.volumes().end() ||
          !volume->RestoreFluid(*saved, FloatsOf(*last_good, saved - state.volumes().begin())))
        volume->RestoreFluid({}, {});
    }
  }

  void Save(LayerSnapshot& snapshot) const override {
    store::v1::VolumesState state;
    state.set_terrain_hash(context_.terrain->hash);
    *state.mutable_described() = described_;
    state.set_last_id(last_id_);
    state.set_time_s(time_s_);
    emitters_.Save(state);
    SaveBlocks(
        snapshot, volumes_.size(), [&](size_t index) { return volumes_[index]->SavedFloats(); },
        [&](size_t index, std::span<float> arrays) {
          volumes_[index]->Save(*state.add_volumes(), arrays);
        });
    snapshot.message = state.SerializeAsString();
  }

  // A volume that the description has gained or changed starts afresh, and one that it has lost
  // goes.
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t /*tick*/) override {
    store::v1::VolumesState state;
    if (!state.ParseFromString(snapshot.message) || !HoldsFloats(snapshot, state.volumes_size()) ||
        !(state.time_s() >= 0 && state.time_s() < 1e11)) {
      return absl::DataLossError("its volumes' state cannot be read");
    }
    if (state.terrain_hash() != context_.terrain->hash)
      return absl::FailedPreconditionError("its volumes stand on another terrain");
    time_s_ = state.time_s();
    last_id_ = state.last_id();
    LW_RETURN_IF_ERROR(emitters_.Restore(state, *context_.terrain));
    const auto listed = [](const auto& list, const v1::Volume& volume) {
      return std::ranges::any_of(list,
                                 [&](const v1::Volume& other) { return Same(volume, other); });
    };
    volumes_.clear();
    for (int index = 0; index < state.volumes_size(); ++index) {
      const store::v1::VolumesState::Volume& saved = state.volumes(index);
      const auto named =
          std::ranges::find(described_, saved.description().name(), &v1::Volume::name);
      if (saved.from_file() ? !listed(described_, saved.description())
                            : named != described_.end() && !listed(state.described(), *named))
        continue;
      absl::StatusOr<VolumeSettings> settings = ReadVolume(saved.description(), *context_.terrain);
      if (!settings.ok() || saved.id() > VolumeTiles::kLastId)
        return absl::DataLossError("one of its volumes makes no sense");
      LW_ASSIGN_OR_RETURN(volumes_.emplace_back(),
                          Volume::Create(saved.description(), *std::move(settings), context_));
      LW_RETURN_IF_ERROR(volumes_.back()->Restore(saved, FloatsOf(snapshot, index)));
    }
    for (const v1::Volume& description : described_) {
      if (!listed(state.described(), description)) LW_RETURN_IF_ERROR(AddDescribed(description));
    }
    tiles_.Relist();
    return absl::OkStatus();
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    LW_ASSIGN_OR_RETURN(std::vector<Vec3d> points_m, PointsOf(request));
    ChangeWater(response, [&](int i, WaterPoint& water) {
      Vec3d& at_m = points_m[i];
      if (request.above_ground()) at_m.z += FloorOf(*context_.terrain, at_m.x, at_m.y);
      for (const std::unique_ptr<Volume>& volume : volumes_) {
        const VolumeBox& box = volume->window();
        if (!box.Holds(Vec3d{at_m.x, at_m.y, box.origin_m.z})) continue;
        if (volume->settings().kind == VolumeKind::kLiquid)
          VolumeMoment{&volume->Picture(), &volume->Picture()}.AddTo(at_m.x, at_m.y, water);
        if (!request.water_only()) SampleAt(*volume, at_m, *response.mutable_samples(i));
      }
    });
    for (size_t index = 0; index < volumes_.size() && request.volumes(); ++index) {
      const Volume& volume = *volumes_[index];
      v1::VolumeReport& report = *response.add_volumes();
      *report.mutable_info() = volume.info();
      *report.mutable_state() = volume.State();
      report.set_particles(volume.fluid().memo().particles);
      report.set_steps(volume.fluid().memo().steps);
    }
    return absl::OkStatus();
  }

  void Report(v1::LayerState& state) const override {
    state.set_lag_s(static_cast<float>(stats_.lag_s));
  }

  LayerStats stats() const override {
    LayerStats stats = stats_;
    stats.lasting = std::ssize(emitters_.all());
    for (const std::unique_ptr<Volume>& volume : volumes_) volume->AddTo(stats);
    return stats;
  }

  // Of liquid and matter, in m³.
  LayerLedger Audit() override {
    LayerLedger ledger = retired_;
    for (const std::unique_ptr<Volume>& volume : volumes_) volume->AddTo(ledger);
    return ledger;
  }

  absl::Status Export(const std::filesystem::path& folder, int frame) override {
    for (const std::unique_ptr<Volume>& volume : volumes_)
      LW_RETURN_IF_ERROR(ExportVolume(volume->WholeFields(), folder, volume->info().name(), frame));
    return absl::OkStatus();
  }

 private:
  class Batch final : public PreparedBatch {
   public:
    Batch(VolumeLayer& layer, Sender sender)
        : layer_(layer),
          sender_(std::move(sender)),
          emitters_(layer.emitters_),
          last_id_(layer.last_id_) {
      for (const std::unique_ptr<Volume>& volume : layer.volumes_) kept_.push_back(volume.get());
    }

    absl::Status Add(const v1::Command& command) {
      notices_.emplace_back();
      if (command.has_create_volume())
        return Create(command.create_volume(), Volume::Origin::kCommand);
      if (command.has_remove_volume()) return Remove(command.remove_volume().name());
      if (command.has_set_volume_emitter()) return Set(command.set_volume_emitter());
      emitters_.Remove(sender_.owner, command.remove_volume_emitter().name());
      return absl::OkStatus();
    }

    std::vector<std::string> Commit() override {
      layer_.emitters_ = std::move(emitters_);
      layer_.last_id_ = last_id_;
      for (const auto& [volume, placed] : once_) volume->AddOnce(placed);
      if (made_.empty() && kept_.size() == layer_.volumes_.size()) return std::move(notices_);
      std::ranges::move(made_, std::back_inserter(layer_.volumes_));
      layer_.Retire([&](const Volume& volume) { return std::ranges::count(kept_, &volume) == 0; });
      return std::move(notices_);
    }

   private:
    absl::Status Create(const v1::Volume& description, Volume::Origin origin) {
      LW_ASSIGN_OR_RETURN(VolumeSettings settings,
                          ReadVolume(description, *layer_.context_.terrain));
      std::map<std::string, int64_t> others;
      // What this batch has made and removed again still counts, since making it took time.
      for (const std::unique_ptr<Volume>& volume : made_) {
        if (std::ranges::count(kept_, volume.get()) == 0)
          others[absl::StrFormat(" %d", others.size())] = volume->settings().cells();
      }
      for (const Volume* volume : kept_) others[volume->info().name()] = volume->settings().cells();
      LW_RETURN_IF_ERROR(layer_.limits_.Admit(description.name(), settings, others));
      notices_.back() = AdviceOn(settings, *layer_.context_.terrain);
      LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                          Volume::Create(description, std::move(settings), layer_.context_));
      LW_RETURN_IF_ERROR(volume->Start(last_id_ = layer_.NextId(last_id_), layer_.time_s_, origin));
      kept_.push_back(made_.emplace_back(std::move(volume)).get());
      return absl::OkStatus();
    }

    absl::Status Remove(const std::string& name) {
      if (std::erase_if(kept_,
                        [&](const Volume* volume) { return volume->info().name() == name; }) > 0)
        return absl::OkStatus();
      const auto add = [](std::string* text, const Volume* volume) {
        *text += volume->info().name();
      };
      return absl::NotFoundError(
          absl::StrFormat("the world has no volume \"%.64s\"; it has: %.200s", name,
                          kept_.empty() ? "none" : absl::StrJoin(kept_, ", ", add)));
    }

    // The boxless volume that takes this body's liquid. Null if none does.
    absl::StatusOr<const Volume*> SplashFor(const Body& body) {
      if (body.kind != BodyKind::kLiquidSource) return nullptr;
      Taker taker = FindTaker(body, kept_);
      if (!taker.boxed && !taker.joins && layer_.splashes_) {
        LW_ASSIGN_OR_RETURN(
            const v1::Volume splash,
            DescribeSplash(*layer_.splashes_, layer_.NextId(last_id_), body.centre));
        LW_RETURN_IF_ERROR(Within("a new splash: ", Create(splash, Volume::Origin::kSplash)));
        taker.nearest = kept_.back();
      }
      if (taker.nearest != nullptr) LW_RETURN_IF_ERROR(CheckRoom(body, taker.nearest->settings()));
      return taker.nearest;
    }

    absl::Status Set(const v1::VolumeEmitter& given) {
      LW_ASSIGN_OR_RETURN(PlacedBody placed,
                          ReadBody(given, *layer_.context_.terrain, {}, kDefaultBodyLifetimeS));
      placed.since_s = layer_.time_s_;
      const bool buried =
          IsSource(placed.body) && IsBuried(placed.body.bounds(), *layer_.context_.terrain);
      LW_ASSIGN_OR_RETURN(const Volume* const splash,
                          buried ? absl::StatusOr<const Volume*>(nullptr) : SplashFor(placed.body));
      const auto feels = [&](const Volume* volume) {
        return volume == splash || volume->Feels(placed.body);
      };
      if (placed.body.kind != BodyKind::kCollider && std::ranges::none_of(kept_, feels))
        notices_.back() = "it reaches no volume that it could act on";
      if (buried)
        notices_.back() =
            "it is under the ground, where it does nothing; raise it, or set above_ground";
      if (!placed.once()) return emitters_.Set(sender_, placed, layer_.context_.max_lasting);
      for (Volume* volume : kept_) {
        if (!feels(volume)) continue;
        if (std::ssize(once_) + static_cast<int64_t>(volume->waiting()) >=
            sender_.ShareOf(kMostOnceInAStep)) {
          return absl::ResourceExhaustedError(absl::StrFormat(
              "that would pass the limit of %d one-off emitters in a volume's step; send fewer",
              sender_.ShareOf(kMostOnceInAStep)));
        }
        once_.emplace_back(volume, placed);
      }
      return absl::OkStatus();
    }

    VolumeLayer& layer_;
    const Sender sender_;
    VolumeEmitters emitters_;
    uint32_t last_id_;
    std::vector<Volume*> kept_;
    Volumes made_;
    std::vector<std::pair<Volume*, PlacedBody>> once_;
    std::vector<std::string> notices_;
  };

  // Each lasting source that no box takes pours into one boxless volume.
  void ShareOutSources() {
    std::vector<Volume*> all(volumes_.size());
    std::ranges::transform(volumes_, all.begin(), &std::unique_ptr<Volume>::get);
    std::map<const Volume*, std::vector<uint64_t>> shares;
    for (const auto& [key, placed] : emitters_.all()) {
      if (placed.body.kind != BodyKind::kLiquidSource) continue;
      const Volume* const taker = FindTaker(placed.body, all).nearest;
      if (taker != nullptr && CheckRoom(placed.body, taker->settings()).ok())
        shares[taker].push_back(placed.body.id);
    }
    for (Volume* volume : all) volume->Take(std::move(shares[volume]));
  }

  template <class Goes>
  void Retire(const Goes& goes) {
    std::erase_if(volumes_, [&](const std::unique_ptr<Volume>& volume) {
      if (!goes(*volume)) return false;
      // Counters must not fall.
      LayerStats last = stats_;
      volume->AddTo(last);
      stats_.phase_seconds = last.phase_seconds;
      volume->AddTo(retired_);
      retired_.drained += std::exchange(retired_.current, 0);
      return true;
    });
    tiles_.Relist();
  }

  uint32_t NextId(uint32_t id) const {
    do {
      id = id % VolumeTiles::kLastId + 1;
    } while (std::ranges::any_of(volumes_,
                                 [id](const auto& volume) { return volume->info().id() == id; }));
    return id;
  }

  const LayerContext context_;
  const Limits limits_;
  const google::protobuf::RepeatedPtrField<v1::Volume> described_;
  const std::optional<v1::Volume> splashes_;
  const Neighbours neighbours_;
  Volumes volumes_;
  VolumeEmitters emitters_;
  VolumeTiles tiles_;
  uint32_t last_id_ = 0;
  double time_s_ = 0, start_time_s_ = 0, frame_s_ = 1;
  LayerStats stats_;
  LayerLedger retired_;  // Of the volumes that have gone.
};

}  // namespace

absl::Status CheckVolumes(const v1::World& world, const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const Limits limits, Limits::Of(world));
  std::map<std::string, int64_t> others;
  for (int index = 0; index < world.volumes_size(); ++index) {
    const std::string where = absl::StrFormat("volumes[%d]", index);
    const absl::StatusOr<VolumeSettings> settings =
        ReadVolume(world.volumes(index), *context.terrain);
    LW_RETURN_IF_ERROR(Within(
        where + ".", settings.ok() ? limits.Admit(world.volumes(index).name(), *settings, others)
                                   : settings.status()));
    if (const std::string advice = AdviceOn(*settings, *context.terrain); !advice.empty())
      context.warn(absl::StrFormat("%s: %s", where, advice));
  }
  if (!world.has_splashes()) return absl::OkStatus();
  const absl::StatusOr<v1::Volume> splash = DescribeSplash(world.splashes(), 1, {});
  return Within("splashes.",
                splash.ok() ? ReadVolume(*splash, *context.terrain).status() : splash.status());
}

absl::StatusOr<std::unique_ptr<Layer>> CreateVolumeLayer(const v1::World& world,
                                                         const LayerContext& context,
                                                         Neighbours neighbours) {
  LW_ASSIGN_OR_RETURN(const Limits limits, Limits::Of(world));
  auto layer = std::make_unique<VolumeLayer>(world, context, limits, std::move(neighbours));
  for (int index = 0; index < world.volumes_size(); ++index)
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("volumes[%d]: ", index), layer->AddDescribed(world.volumes(index))));
  return layer;
}

}  // namespace leeward
