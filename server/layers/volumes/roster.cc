#include "server/layers/volumes/roster.h"

#include <absl/strings/str_join.h>

#include "server/layers/common/messages.h"
#include "server/layers/volumes/splashes.h"

namespace leeward {
namespace {

constexpr int kMostOnceInAStep = 64;

class VolumeBatch final : public LayerEdit {
 public:
  VolumeBatch(VolumeRoster& roster, SceneEdit& scene)
      : roster_(roster), scene_(scene), last_id_(roster.last_id) {
    for (const std::unique_ptr<Volume>& volume : roster.volumes) kept_.push_back(volume.get());
  }

  absl::Status Add(const v1::Command& command, std::string& notice) override {
    notice_ = &notice;
    if (command.has_create_volume())
      return Create(command.create_volume(), Volume::Origin::kCommand);
    if (command.has_set_volume_emitter()) return Set(command.set_volume_emitter());
    const std::string& name = command.remove_volume().name();
    if (std::erase_if(kept_, [&](const Volume* volume) { return volume->info().name() == name; }) ==
        0)
      notice = NothingToRemove("volume", name);
    return absl::OkStatus();
  }

  void Commit() override {
    roster_.last_id = last_id_;
    for (const auto& [volume, placed] : once_) volume->AddOnce(placed);
    if (made_.empty() && kept_.size() == roster_.volumes.size()) return;
    std::ranges::move(made_, std::back_inserter(roster_.volumes));
    roster_.Retire([&](const Volume& volume) { return std::ranges::count(kept_, &volume) == 0; });
  }

 private:
  absl::Status Create(const v1::Volume& description, Volume::Origin origin) {
    LW_ASSIGN_OR_RETURN(VolumeSettings settings, ReadVolume(description, *roster_.context.terrain));
    std::map<std::string, int64_t> others;
    // What this batch has made and removed again still counts, since making it took time.
    for (const std::unique_ptr<Volume>& volume : made_) {
      if (std::ranges::count(kept_, volume.get()) == 0)
        others[absl::StrFormat(" %d", others.size())] = volume->settings().cells();
    }
    for (const Volume* volume : kept_) others[volume->info().name()] = volume->settings().cells();
    LW_RETURN_IF_ERROR(roster_.limits.Admit(description.name(), settings, others));
    *notice_ = AdviceOn(settings, *roster_.context.terrain);
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                        Volume::Create(description, std::move(settings), roster_.context));
    LW_RETURN_IF_ERROR(volume->Start(last_id_ = roster_.NextId(last_id_), roster_.time_s, origin));
    kept_.push_back(made_.emplace_back(std::move(volume)).get());
    return absl::OkStatus();
  }

  // The boxless volume that takes this body's liquid. Null if none does.
  absl::StatusOr<const Volume*> SplashFor(const VolumeEmitter& body) {
    if (body.kind != VolumeEmitterKind::kLiquidSource) return nullptr;
    Taker taker = FindTaker(body, kept_);
    if (!taker.boxed && !taker.joins && roster_.splashes) {
      LW_ASSIGN_OR_RETURN(const v1::Volume splash,
                          DescribeSplash(*roster_.splashes, roster_.NextId(last_id_), body.centre));
      LW_RETURN_IF_ERROR(Within("a new splash: ", Create(splash, Volume::Origin::kSplash)));
      taker.nearest = kept_.back();
    }
    if (taker.nearest != nullptr) LW_RETURN_IF_ERROR(CheckRoom(body, taker.nearest->settings()));
    return taker.nearest;
  }

  // Where it is now, if it rides on a body.
  absl::StatusOr<GivenEmitter> InWorld(const Thing& thing) const {
    GivenEmitter placed = std::get<GivenEmitter>(thing.what);
    if (thing.body.empty()) return placed;
    LW_ASSIGN_OR_RETURN(const RigidBody* body, scene_.FindBody(thing.body));
    const VolumeEmitter now = Carried(placed.emitter, body->At(scene_.now_s()));
    v1::VolumeEmitter& given = placed.given;
    Assign(now.centre, *given.mutable_position_m());
    Assign(TurnOf({now.rotation.w, Cast<double>(now.rotation.v)}) / kRadiansADegree,
           *given.mutable_turn_deg());
    Assign(Cast<double>(now.velocity), *given.mutable_velocity_mps());
    Assign(Cast<double>(now.spin), *given.mutable_spin_radps());
    return GivenEmitter::Read(given);
  }

  absl::Status Set(const v1::VolumeEmitter& given) {
    LW_ASSIGN_OR_RETURN(const Thing thing,
                        ReadSceneEmitter(given, *roster_.context.terrain, scene_));
    LW_ASSIGN_OR_RETURN(const GivenEmitter placed, InWorld(thing));
    const bool buried =
        IsSource(placed.emitter) && IsBuried(placed.emitter.bounds(), *roster_.context.terrain);
    LW_ASSIGN_OR_RETURN(const Volume* const splash, buried ? absl::StatusOr<const Volume*>(nullptr)
                                                           : SplashFor(placed.emitter));
    const auto feels = [&](const Volume* volume) {
      return volume == splash || volume->Feels(placed.emitter);
    };
    if (std::ranges::none_of(kept_, feels)) *notice_ = "it reaches no volume that it could act on";
    if (buried)
      *notice_ = "it is under the ground, where it does nothing; raise it, or set above_ground";
    if (!placed.once()) return scene_.Put(given.name(), thing);
    for (Volume* volume : kept_) {
      if (!feels(volume)) continue;
      if (std::ssize(once_) + static_cast<int64_t>(volume->waiting()) >=
          scene_.sender().ShareOf(kMostOnceInAStep)) {
        return absl::ResourceExhaustedError(absl::StrFormat(
            "that would pass the limit of %d one-off emitters in a volume's step; send fewer",
            scene_.sender().ShareOf(kMostOnceInAStep)));
      }
      once_.emplace_back(volume, placed);
    }
    return absl::OkStatus();
  }

  VolumeRoster& roster_;
  SceneEdit& scene_;
  uint32_t last_id_;
  std::vector<Volume*> kept_;
  Volumes made_;
  std::vector<std::pair<Volume*, GivenEmitter>> once_;
  std::string* notice_ = nullptr;  // Of the command in hand.
};

}  // namespace

absl::StatusOr<VolumeLimits> VolumeLimits::Of(const v1::World& world) {
  const v1::VolumeLimits& given = world.volume_limits();
  VolumeLimits limits{.has_water = world.has_river() || world.has_ocean()};
  LW_RETURN_IF_ERROR(ReadOptional("volume_limits.max_volumes", given.has_max_volumes(),
                                  given.max_volumes(), 1, 256, limits.volumes));
  LW_RETURN_IF_ERROR(ReadOptional("volume_limits.max_cells", given.has_max_cells(),
                                  given.max_cells(), 64, 1e10, limits.cells));
  return limits;
}

absl::Status VolumeLimits::Admit(const std::string& name, const VolumeSettings& settings,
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

VolumeRoster::VolumeRoster(const v1::World& world, const LayerContext& given,
                           const VolumeLimits& allowed)
    : context{given.terrain, given.device, {}, given.memory, given.shared, given.scene},
      limits(allowed),
      splashes(world.has_splashes() ? std::optional(world.splashes()) : std::nullopt),
      tiles(volumes, given.terrain) {}

std::unique_ptr<LayerEdit> VolumeRoster::Edit(SceneEdit& scene) {
  return std::make_unique<VolumeBatch>(*this, scene);
}

void VolumeRoster::Retire(const std::function<bool(const Volume&)>& goes) {
  std::erase_if(volumes, [&](const std::unique_ptr<Volume>& volume) {
    if (!goes(*volume)) return false;
    // Counters must not fall.
    LayerStats last = static_cast<const LayerStats&>(stats);
    volume->AddTo(last);
    stats.phase_seconds = last.phase_seconds;
    volume->AddTo(retired);
    retired.drained += std::exchange(retired.current, 0);
    return true;
  });
  tiles.Relist();
}

uint32_t VolumeRoster::NextId(uint32_t id) const {
  do {
    id = id % VolumeTiles::kLastId + 1;
  } while (
      std::ranges::any_of(volumes, [id](const auto& volume) { return volume->info().id() == id; }));
  return id;
}

}  // namespace leeward
