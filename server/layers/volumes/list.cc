#include "server/layers/volumes/list.h"

#include <absl/strings/str_join.h>

#include "kernels/device/background.h"
#include "server/layers/common/messages.h"
#include "server/layers/volumes/splashes.h"
#include "server/scene/share.h"

namespace leeward {
namespace {

constexpr int kMostOnceInAStep = 64;
constexpr int64_t kLargeBytes = 32'000'000;

struct PreparedVolume : Prepared {
  absl::StatusOr<std::unique_ptr<Volume>> volume;
};

absl::StatusOr<std::unique_ptr<Volume>> MakeFilled(const v1::Volume& description,
                                                   VolumeSettings settings,
                                                   const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                      Volume::Create(description, std::move(settings), context));
  LW_RETURN_IF_ERROR(volume->Fill());
  return volume;
}

class VolumeBatch final : public LayerEdit {
 public:
  VolumeBatch(VolumeList& list, SceneEdit& scene) : list_(list), scene_(scene), edit_(list) {}

  absl::Status Add(const v1::Command& command, std::string& notice) override {
    notice_ = &notice;
    if (command.has_create_volume())
      return Create(command.create_volume(), Volume::Origin::kCommand);
    if (command.has_set_volume_emitter()) return Set(command.set_volume_emitter());
    const std::string& name = command.remove_volume().name();
    if (!edit_.Remove(name)) notice = NothingToRemove("volume", name);
    return absl::OkStatus();
  }

  void Commit() override {
    for (const auto& [volume, placed] : once_) volume->AddOnce(placed, scene_.sender().owner);
    if (edit_.Commit()) list_.Retire([&](const Volume& volume) { return !edit_.Keeps(volume); });
  }

 private:
  absl::Status Create(const v1::Volume& description, Volume::Origin origin) {
    LW_ASSIGN_OR_RETURN(VolumeSettings settings, ReadVolume(description, *list_.context.terrain));
    std::map<std::string, int64_t> others;
    for (const Volume* volume : edit_.counted())
      others[edit_.Keeps(*volume) ? volume->name() : absl::StrFormat(" %d", volume->id())] =
          volume->settings().cells();
    LW_RETURN_IF_ERROR(list_.limits.Admit(description.name(), settings, others));
    *notice_ = AdviceOn(settings, *list_.context.terrain);
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                        prepared ? std::move(static_cast<PreparedVolume&>(*prepared).volume)
                                 : MakeFilled(description, std::move(settings), list_.context));
    volume->Start(edit_.next_id(), list_.time_s, origin);
    edit_.Add(std::move(volume));
    return absl::OkStatus();
  }

  // The boxless volume that takes this body's liquid. Null if none does.
  absl::StatusOr<const Volume*> SplashFor(const VolumeEmitter& body) {
    if (body.kind != VolumeEmitterKind::kLiquidSource) return nullptr;
    Taker taker = FindTaker(body, edit_.kept());
    if (!taker.boxed && !taker.joins && list_.splashes) {
      LW_ASSIGN_OR_RETURN(const v1::Volume splash,
                          DescribeSplash(*list_.splashes, edit_.next_id(), body.centre));
      LW_RETURN_IF_ERROR(Within("a new splash: ", Create(splash, Volume::Origin::kSplash)));
      taker.nearest = edit_.kept().back();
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
    LW_ASSIGN_OR_RETURN(const Thing thing, ReadSceneEmitter(given, *list_.context.terrain, scene_));
    LW_ASSIGN_OR_RETURN(const GivenEmitter placed, InWorld(thing));
    const bool buried =
        IsSource(placed.emitter) && IsBuried(placed.emitter.bounds(), *list_.context.terrain);
    LW_ASSIGN_OR_RETURN(const Volume* const splash, buried ? absl::StatusOr<const Volume*>(nullptr)
                                                           : SplashFor(placed.emitter));
    const auto feels = [&](const Volume* volume) {
      return volume == splash || volume->Feels(placed.emitter);
    };
    if (std::ranges::none_of(edit_.kept(), feels))
      *notice_ = "it reaches no volume that it could act on";
    if (buried)
      *notice_ = "it is under the ground, where it does nothing; raise it, or set above_ground";
    if (!placed.once()) return scene_.Put(given.name(), thing);
    for (Volume* volume : edit_.kept()) {
      if (!feels(volume)) continue;
      const auto added = static_cast<double>(
          1 + std::ranges::count_if(once_, [&](const auto& one) { return one.first == volume; }));
      LW_RETURN_IF_ERROR(CheckShare(scene_.sender(), added + volume->waiting(scene_.sender().owner),
                                    added + volume->waiting(), kMostOnceInAStep, "one-off emitters",
                                    "in a volume's step"));
      once_.emplace_back(volume, placed);
    }
    return absl::OkStatus();
  }

  VolumeList& list_;
  SceneEdit& scene_;
  ListEdit<Volume> edit_;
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

VolumeList::VolumeList(const v1::World& world, const LayerContext& given,
                       const VolumeLimits& allowed)
    : context{given.terrain, given.device, {}, given.memory, given.shared, given.scene},
      limits(allowed),
      splashes(world.has_splashes() ? std::optional(world.splashes()) : std::nullopt),
      tiles(members, given.terrain) {}

std::unique_ptr<LayerEdit> VolumeList::Edit(SceneEdit& scene) {
  return std::make_unique<VolumeBatch>(*this, scene);
}

Layer::Job VolumeList::Prepare(const v1::Volume& description) const {
  return [&description, now = context, allowed = limits]() -> std::unique_ptr<Prepared> {
    absl::StatusOr<VolumeSettings> settings = ReadVolume(description, *now.terrain);
    std::map<std::string, int64_t> none;
    if (!settings.ok() || !allowed.Admit(description.name(), *settings, none).ok()) return nullptr;
    auto made = std::make_unique<PreparedVolume>();
    made->volume = MakeFilled(description, *std::move(settings), now);
    if (made->volume.ok() && InBackground()) (*made->volume)->Fields();
    return made;
  };
}

// A boxless one has little to make, and may have moved by the time of the swap.
GroundWork VolumeList::FollowGround() {
  struct Plan {
    std::string name;
    VolumeSettings settings;
    std::shared_ptr<Volume::Vessel> vessel;
  };
  const auto plans = std::make_shared<std::map<uint32_t, Plan>>();
  for (const std::unique_ptr<Volume>& volume : members) {
    if (!volume->settings().grid.boxless)
      (*plans)[volume->id()] = {volume->name(), volume->settings()};
  }
  const auto bake = [plans, after = context](const GroundChange& change) mutable -> absl::Status {
    after.terrain = change.after;
    for (auto& [id, plan] : *plans) {
      if (!change.Overlaps(plan.settings.near_bounds())) continue;
      LW_ASSIGN_OR_RETURN(Volume::Vessel vessel,
                          Volume::MakeVessel(plan.name + ", which an edit makes a second copy of,",
                                             plan.settings, after));
      plan.vessel = std::make_shared<Volume::Vessel>(std::move(vessel));
    }
    return absl::OkStatus();
  };
  const auto swap = [this, plans](const GroundChange& change) {
    tiles.SetTerrain(context.terrain = change.after);
    for (const std::unique_ptr<Volume>& volume : members)
      volume->FollowGround(change, std::move((*plans)[volume->id()].vessel));
  };
  return {.bake = bake, .swap = swap};
}

void VolumeList::Retire(const std::function<bool(const Volume&)>& goes) {
  leaving.remove_if([](const std::future<void>& one) {
    return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  for (std::unique_ptr<Volume>& volume : members) {
    if (!goes(*volume)) continue;
    // Counters must not fall.
    LayerStats last = static_cast<const LayerStats&>(stats);
    volume->AddTo(last);
    stats.phase_seconds = last.phase_seconds;
    if (const PartStats cost = volume->Cost(); cost.name == retired_splashes.name)
      retired_splashes.Add(cost);
    volume->AddTo(retired);
    retired.drained += std::exchange(retired.current, 0);
    if (volume->busy() ||
        (!volume->settings().grid.boxless && volume->settings().bytes() > kLargeBytes)) {
      volume->Release();
      leaving.push_back(RunInBackground([gone = std::shared_ptr<Volume>(std::move(volume))] {}));
    }
    volume.reset();
  }
  std::erase(members, nullptr);
  tiles.Relist();
}

}  // namespace leeward
