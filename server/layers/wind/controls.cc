#include "server/layers/wind/controls.h"

#include <algorithm>

#include "server/layers/checks.h"

namespace leeward {
namespace {

constexpr double kDefaultLifetimeS = 60;
constexpr double kDefaultRampS = 5;
constexpr size_t kLongestName = 64;
// Every boundary cell looks at every patch.
constexpr int kMostPatches = 32;
constexpr size_t kMostBlastsInAStep = 1024;
// An emitter costs by the cells that it covers. These bound them for each emitter that an owner may
// have, and for a step's blasts. The largest shape covers 64³.
constexpr int64_t kCellsPerEmitter = 4096;
constexpr int64_t kLeastCellsPerOwner = 1 << 18;
constexpr int64_t kMostBlastCells = 1 << 20;

bool IsBlast(const Push& push) {
  const Emitter* emitter = std::get_if<Emitter>(&push.what);
  return emitter != nullptr && emitter->kind == EmitterKind::kBlast;
}

int CountPatches(const std::map<std::string, Push>& owned) {
  return static_cast<int>(std::ranges::count_if(owned, [](const auto& entry) {
    return std::holds_alternative<BoundaryPatch>(entry.second.what);
  }));
}

// At the ground's size, and in each finer region that it overlaps.
double CellsOf(const Emitter& emitter, const WindSite& site) {
  if (emitter.fills_cell || emitter.kind == EmitterKind::kDetail) return 0;
  const Vec3f& half = emitter.shape.half_size;
  const float radius = emitter.shape.radius;
  const Vec3d size_m =
      Cast<double>(radius > 0 ? Vec3f{radius, radius, std::max(radius, half.z)} : half) * 2.0;
  double cells = size_m.x * size_m.y * size_m.z / std::pow(site.grid.cell_m, 3);
  for (const Refinement& region : site.regions) {
    const double cell_m = std::ldexp(site.grid.cell_m, region.doublings);
    double overlap = region.doublings < 0 ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double at = emitter.position_m[axis], half = size_m[axis] / 2;
      const double span_m = axis == 2 && region.over_ground
                                ? std::min(size_m.z, kRegionDepth * cell_m)
                                : std::min(at + half, region.box.high[axis]) -
                                      std::max(at - half, region.box.low[axis]);
      overlap *= std::max(span_m, 0.0) / cell_m;
    }
    cells += overlap;
  }
  return cells;
}

bool HasEnded(const Push& push, double time_s) { return time_s > push.since_s + push.lifetime_s; }

absl::Status TooMany(const char* what, int64_t limit) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "that would pass the limit of %d %s; remove some, or let them end", limit, what));
}

}  // namespace

// Works on copies of all that the commands can change.
class WindControls::Batch final : public PreparedBatch {
 public:
  Batch(WindControls& controls, const Sender& sender, double now_s)
      : controls_(controls),
        owner_(sender.owner),
        max_owned_(sender.max_lasting),
        max_in_world_(sender.ShareOf(controls.max_lasting_)),
        now_s_(now_s),
        weather_(controls.state_.weather) {
    if (const auto found = controls.state_.owners.find(owner_);
        found != controls.state_.owners.end()) {
      owned_ = found->second;
    }
    others_lasting_ = controls.lasting() - std::ssize(owned_);
  }

  absl::Status Add(const v1::Command& command) {
    PushReader reader(controls_.settings_, controls_.around_, now_s_);
    LW_RETURN_IF_ERROR(Apply(command, reader));
    notices_.push_back(reader.notice());
    return absl::OkStatus();
  }

  std::vector<std::string> Commit() override {
    controls_.state_.weather = weather_;
    controls_.state_.owners[owner_] = std::move(owned_);
    controls_.state_.blasts.insert(controls_.state_.blasts.end(), blasts_.begin(), blasts_.end());
    return std::move(notices_);
  }

 private:
  absl::Status Apply(const v1::Command& command, PushReader& reader) {
    switch (command.action_case()) {
      case v1::Command::kSetWeather:
        return SetWeather(command.set_weather());
      case v1::Command::kCreateEmitter:
        return Keep(command.create_emitter().name(),
                    reader.Create(command.create_emitter(), kDefaultLifetimeS));
      case v1::Command::kInjectBoundary:
        LW_RETURN_IF_ERROR(Keep(command.inject_boundary().name(),
                                reader.Create(command.inject_boundary(), kDefaultLifetimeS)));
        return CheckPatchCount();
      case v1::Command::kMoveEmitter: {
        const std::string& name = command.move_emitter().name();
        LW_RETURN_IF_ERROR(CheckOwned(name));
        return Keep(name, reader.Move(command.move_emitter(), owned_.at(name)));
      }
      case v1::Command::kRemoveEmitter:
        LW_RETURN_IF_ERROR(CheckOwned(command.remove_emitter().name()));
        owned_.erase(command.remove_emitter().name());
        return absl::OkStatus();
      default:
        return Invalid("the wind has no such command");
    }
  }

  absl::Status SetWeather(const v1::SetWeather& command) {
    LW_ASSIGN_OR_RETURN(const WeatherSetting setting,
                        ReadWeather(command.weather(), weather_.target()));
    LW_ASSIGN_OR_RETURN(
        const double ramp_s,
        InRange("ramp_s", command.has_ramp_s() ? command.ramp_s() : kDefaultRampS, 0, 3600));
    const v1::Weather& given = command.weather();
    weather_.Set(
        setting, now_s_, ramp_s,
        {given.has_speed_mps(), given.has_from_deg(), given.has_gustiness(), given.has_sway()});
    return absl::OkStatus();
  }

  absl::Status Keep(const std::string& name, const absl::StatusOr<Push>& push) {
    LW_RETURN_IF_ERROR(push.status());
    if (IsBlast(*push)) {
      blasts_.push_back(std::get<Emitter>(push->what));
      return CheckBlasts();
    }
    if (name.empty() || name.size() > kLongestName) {
      return Invalid("name has %d bytes; give a lasting emitter a name of 1 to %d", name.size(),
                     kLongestName);
    }
    const double cells_before = OwnedCells();
    const bool is_new = owned_.insert_or_assign(name, *push).second;
    const int64_t most_cells = std::max(kCellsPerEmitter * max_owned_, kLeastCellsPerOwner);
    if (OwnedCells() > std::max<double>(cells_before, most_cells))
      return TooMany("cells in one owner's emitters", most_cells);
    if (!is_new) return absl::OkStatus();
    if (std::ssize(owned_) > max_owned_) return TooMany("emitters for one owner", max_owned_);
    if (others_lasting_ + std::ssize(owned_) > max_in_world_) {
      return TooMany("emitters in one world", max_in_world_);
    }
    return absl::OkStatus();
  }

  double OwnedCells() const {
    double cells = 0;
    for (const auto& [name, push] : owned_) {
      if (const auto* emitter = std::get_if<Emitter>(&push.what))
        cells += CellsOf(*emitter, controls_.settings_.site);
    }
    return std::floor(cells);
  }

  absl::Status CheckBlasts() const {
    const std::vector<Emitter>& earlier = controls_.state_.blasts;
    if (earlier.size() + blasts_.size() > kMostBlastsInAStep)
      return TooMany("blasts in one step", kMostBlastsInAStep);
    double cells = 0;
    for (const auto* blasts : {&earlier, &blasts_}) {
      for (const Emitter& blast : *blasts) cells += CellsOf(blast, controls_.settings_.site);
    }
    return cells <= kMostBlastCells ? absl::OkStatus()
                                    : TooMany("cells in one step's blasts", kMostBlastCells);
  }

  absl::Status CheckOwned(const std::string& name) const {
    if (owned_.contains(name)) return absl::OkStatus();
    return absl::NotFoundError(absl::StrFormat(
        R"(owner "%s" has no emitter "%.64s"; its lifetime may have ended, so create it again)",
        owner_, name));
  }

  absl::Status CheckPatchCount() const {
    int count = CountPatches(owned_);
    for (const auto& [owner, owned] : controls_.state_.owners) {
      if (owner != owner_) count += CountPatches(owned);
    }
    return count <= kMostPatches ? absl::OkStatus() : TooMany("boundary injections", kMostPatches);
  }

  WindControls& controls_;
  std::string owner_;
  int max_owned_;
  int64_t max_in_world_;
  double now_s_;
  int64_t others_lasting_ = 0;

  Weather weather_;
  Owned owned_;
  std::vector<Emitter> blasts_;
  std::vector<std::string> notices_;
};

WindControls::WindControls(const WindSettings& settings, const CellFinder& finder,
                           const LayerContext& context)
    : settings_(settings),
      around_{[&finder](double x_m, double y_m) { return finder.FloorAt(x_m, y_m); },
              [&finder](const Vec3d& point_m) { return finder.CellSizeAt(point_m); }},
      max_lasting_(context.max_lasting),
      state_{Weather(settings.weather, settings.inflow)} {}

int64_t WindControls::lasting() const {
  int64_t count = std::ssize(state_.standing);
  for (const auto& [owner, owned] : state_.owners) count += std::ssize(owned);
  return count;
}

absl::Status WindControls::AddStanding(const v1::Wind& wind,
                                       const std::function<void(const std::string&)>& warn) {
  if (wind.emitters_size() > max_lasting_) return TooMany("emitters in one world", max_lasting_);
  LW_ASSIGN_OR_RETURN(const std::vector<Push> pushes, ReadStanding(wind, settings_, around_, warn));
  for (const Push& push : pushes) {
    if (IsBlast(push)) {
      state_.blasts.push_back(std::get<Emitter>(push.what));
    } else {
      state_.standing.push_back(push);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<PreparedBatch>> WindControls::Prepare(
    const Sender& sender, std::span<const v1::Command* const> commands, double now_s) {
  auto batch = std::make_unique<Batch>(*this, sender, now_s);
  for (const v1::Command* command : commands) {
    const std::string where =
        commands.size() > 1 ? absl::StrFormat("command %d: ", command->id()) : "";
    LW_RETURN_IF_ERROR(Within(where, batch->Add(*command)));
  }
  return batch;
}

template <class Use>
void WindControls::ForEachPush(double time_s, const Use& use) const {
  for (size_t i = 0; i < state_.standing.size(); ++i) {
    if (!HasEnded(state_.standing[i], time_s)) use("", std::to_string(i), state_.standing[i]);
  }
  for (const auto& [owner, owned] : state_.owners) {
    for (const auto& [name, push] : owned) {
      if (!HasEnded(push, time_s)) use(owner, name, push);
    }
  }
}

void WindControls::AddLasting(double time_s, const Vec3d& drift_m,
                              std::vector<Emitter>& emitters) const {
  for (const Updraft& updraft : settings_.updrafts) {
    updraft.AddEmitters(time_s, drift_m, settings_.site.ground, emitters);
  }
  ForEachPush(time_s, [&](const auto&, const auto&, const Push& push) {
    if (std::holds_alternative<Emitter>(push.what)) emitters.push_back(EmitterAt(push, time_s));
  });
}

std::vector<DetailRequest> WindControls::DetailRequests(double time_s) const {
  std::vector<DetailRequest> requests;
  ForEachPush(time_s, [&](const std::string& owner, const std::string& name, const Push& push) {
    const auto* emitter = std::get_if<Emitter>(&push.what);
    if (emitter == nullptr || !emitter->detail_priority) return;
    const Vec3d position_m = EmitterAt(push, time_s).position_m;
    if (!settings_.site.grid.bounds().Grown(1).Overlaps({position_m, position_m})) return;
    requests.push_back({owner, name, position_m, emitter->velocity_mps, *emitter->detail_priority});
  });
  return requests;
}

WindForcing WindControls::TakeForcing(double now_s, const Vec3d& drift_m) {
  std::erase_if(state_.standing, [&](const Push& push) { return HasEnded(push, now_s); });
  for (auto& [owner, owned] : state_.owners) {
    std::erase_if(owned, [&](const auto& entry) { return HasEnded(entry.second, now_s); });
  }
  std::erase_if(state_.owners, [](const auto& entry) { return entry.second.empty(); });

  patches_.clear();
  ForEachPush(now_s, [&](const auto&, const auto&, const Push& push) {
    if (const auto* patch = std::get_if<BoundaryPatch>(&push.what)) patches_.push_back(*patch);
  });
  emitters_.clear();
  AddLasting(now_s, drift_m, emitters_);
  emitters_.insert(emitters_.end(), state_.blasts.begin(), state_.blasts.end());
  state_.blasts.clear();
  return {state_.weather.At(now_s), emitters_, patches_};
}

}  // namespace leeward
