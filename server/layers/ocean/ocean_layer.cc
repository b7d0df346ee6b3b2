#include "server/layers/ocean/ocean_layer.h"

#include "kernels/ocean/sea_message.h"
#include "server/layers/common/messages.h"
#include "server/layers/ocean/swell_layer.h"
#include "server/layers/tiles/group_tiles.h"

namespace leeward {
namespace {

constexpr double kFarthestBackS = 10, kFarthestAheadS = 2;
constexpr double kDefaultRampS = 60;
constexpr double kLagsToRespond = 3;  // 95% of a change is made in as many.

// The sea floor, under one more level for the sea's state.
class OceanTiles final : public SurfaceTiles {
 public:
  explicit OceanTiles(SeaSource& sea)
      : SurfaceTiles(OneLevelUp(sea.seabed_grid()), kSeabedFormat,
                     [&sea](int level, const Vec3i& place) {
                       return ConstantFiller(level, place, [&sea](const Place2& node, int) {
                         return sea.SeabedNode(node);
                       });
                     }),
        sea_(sea) {}

  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override {
    if (level + 1 < layout().levels) return SurfaceTiles::MakeTile(level, place);
    return std::make_unique<StateTile>(
        [this] { return kSeaStateHeader + ToMessage(sea_.history()).SerializeAsString(); });
  }

 private:
  static SurfaceGrid OneLevelUp(SurfaceGrid grid) {
    ++grid.levels;
    return grid;
  }

  SeaSource& sea_;
};

class OceanLayer final : public Layer {
 public:
  explicit OceanLayer(std::shared_ptr<SeaSource> sea) : sea_(std::move(sea)), tiles_(*sea_) {}

  void Describe(v1::LayerInfo& info) const override {
    const OceanParams& params = sea_->settings().params;
    info.set_name("ocean");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.set_cells(int64_t{params.cascades} * params.resolution * params.resolution);
    info.mutable_ocean()->mutable_seabed()->set_spacing_m(tiles_.grid().spacing_m);
    *info.mutable_ocean()->mutable_waves() = ToMessage(params);
  }

  TileSource& tiles() override { return tiles_; }
  void SetClock(double start_time_s, double /*frame_s*/) override {
    sea_->set_start_s(start_time_s);
  }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& /*scene*/) override {
    return std::make_unique<Batch>(*sea_);
  }

  GroundWork FollowGround() override {
    const auto next = std::make_shared<SeaSource::Floor>();
    return {.bake = [this, next](const GroundChange& change) -> absl::Status {
              LW_ASSIGN_OR_RETURN(*next, sea_->GroundAfter(change));
              return absl::OkStatus();
            },
            .swap =
                [this, next](const GroundChange& change) {
                  if (sea_->SwapGround(*next)) tiles_.Outdate(kEverywhere);
                  for (const Bounds& box : change.boxes) tiles_.Outdate(box);
                }};
  }

  void StartAt(uint64_t /*tick*/, double time_s) override { sea_->set_elapsed_s(time_s); }

  void AddSettings(std::vector<v1::Command>& commands) const override {
    const SeaWind& now = sea_->history().changes.back().to;
    if (now.speed_mps == sea_->settings().wind.speed_mps &&
        now.from_deg == sea_->settings().wind.from_deg)
      return;
    v1::Weather& weather = *commands.emplace_back().mutable_set_weather()->mutable_weather();
    weather.set_speed_mps(now.speed_mps);
    weather.set_from_deg(std::fmod(now.from_deg, 360));
  }

  absl::Status Advance(const Tick& tick, Deadline& /*deadline*/) override {
    sea_->set_elapsed_s(tick.time_s);
    tick.influences.sea_rise_m = sea_->RiseAt(tick.time_s);
    return sea_->status();
  }

  // Its surface is a function of time, and has no state to lose.
  bool sound() const override { return true; }
  void Recover(const LayerSnapshot* /*last_good*/) override {}

  void Save(LayerSnapshot& snapshot) const override {
    store::v1::OceanState state;
    state.set_weather_hash(DescribedWeather());
    *state.mutable_sea() = ToMessage(sea_->history());
    state.set_elapsed_s(sea_->elapsed_s());
    snapshot.message = state.SerializeAsString();
  }

  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t /*tick*/) override {
    store::v1::OceanState state;
    std::optional<SeaHistory> history;
    if (state.ParseFromString(snapshot.message)) history = ReadSeaHistory(state.sea());
    if (!history || !(state.elapsed_s() >= 0 && state.elapsed_s() < 1e11)) {
      return absl::DataLossError("its ocean's state makes no sense");
    }
    sea_->set_elapsed_s(state.elapsed_s());
    // A new weather in the description wins, as it does for the wind.
    if (state.weather_hash() != DescribedWeather()) history->changes = sea_->history().changes;
    sea_->history() = *std::move(history);
    return absl::OkStatus();
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    const double time_s = request.has_time_s() ? request.time_s() : response.time_s();
    LW_RETURN_IF_ERROR(CheckRange("time_s, less the world's time,", time_s - response.time_s(),
                                  -kFarthestBackS, kFarthestAheadS));
    LW_ASSIGN_OR_RETURN(const std::vector<Vec3d> points_m, PointsOf(request));
    if (points_m.empty()) return absl::OkStatus();
    LW_ASSIGN_OR_RETURN(const SeaSource::Surface surface, sea_->At(time_s));
    const double level_m = sea_->LevelAt(sea_->ElapsedAt(time_s));
    ChangeWater(response, [&](int i, WaterPoint& water) {
      AddSea(points_m[i], level_m, &surface.swell, water);
    });
    return absl::OkStatus();
  }

  void AddWater(std::span<const Vec3d> points_m, WaterParts parts, double time_s,
                std::span<WaterPoint> waters) override {
    if ((parts & kStillWater) == 0) return;
    const absl::StatusOr<SeaSource::Surface> surface =
        (parts & kOceanWaves) != 0 ? sea_->At(time_s) : absl::CancelledError();
    const double level_m =
        sea_->LevelAt(surface.ok() ? sea_->ElapsedAt(time_s) : sea_->elapsed_s());
    for (size_t i = 0; i < points_m.size(); ++i)
      AddSea(points_m[i], level_m, surface.ok() ? &surface->swell : nullptr, waters[i]);
  }

  void Report(v1::LayerState& /*state*/) const override {}
  LayerStats stats() const override { return sea_->stats(); }
  LayerLedger Audit() override { return {}; }

 private:
  struct Batch final : LayerEdit {
    explicit Batch(SeaSource& source) : sea(source), history(source.history()) {}
    absl::Status Add(const v1::Command& command, std::string& notice) override {
      if (command.has_set_sea_level()) return SetLevel(command.set_sea_level(), notice);
      const v1::SetWeather& change = command.set_weather();
      LW_ASSIGN_OR_RETURN(const SeaWind wind,
                          ReadSeaWind(change.weather(), history.changes.back().to));
      LW_ASSIGN_OR_RETURN(const double ramp_s, InRange("ramp_s", change.ramp_s(), 0, 3600));
      history.Change(sea.now_s(), wind,
                     std::max(ramp_s, sea.settings().response_s) / kLagsToRespond);
      return absl::OkStatus();
    }
    absl::Status SetLevel(const v1::SetSeaLevel& change, std::string& notice) {
      if (!sea.seabed().has_sea)
        return absl::FailedPreconditionError("this world has no sea; set terrain.sea_level_m");
      if (!change.has_level_m()) return Invalid("level_m is unset; give the sea's new level");
      const double own_m = sea.seabed().sea_level_m;
      LW_RETURN_IF_ERROR(CheckRange("level_m", change.level_m(), own_m - SeaRamp::kFarthestM,
                                    own_m + SeaRamp::kFarthestM));
      LW_ASSIGN_OR_RETURN(
          const double ramp_s,
          InRange("ramp_s", change.has_ramp_s() ? change.ramp_s() : kDefaultRampS, 0, 1e6));
      const double rise_m =
          Clamp(change.level_m() - own_m, -SeaRamp::kFarthestM, SeaRamp::kFarthestM);
      if (const double length_s = history.Ramp(sea.elapsed_s(), rise_m, ramp_s); length_s > ramp_s)
        notice = absl::StrFormat("ramp_s was raised to %.3g, a second for each metre", length_s);
      return absl::OkStatus();
    }
    void Commit() override { sea.history() = std::move(history); }
    SeaSource& sea;
    SeaHistory history;
  };

  // `swell` may be null.
  void AddSea(const Vec3d& at_m, double level_m, const Swell* swell, WaterPoint& water) const {
    const double bed_m = sea_->BedAt(at_m.x, at_m.y);
    const double sea_m =
        water.Submerge(level_m, bed_m, sea_->seabed().LeastLevel(at_m.x, at_m.y, bed_m, level_m));
    if (swell == nullptr || water.kind == WaterKind::kNone) return;
    if (sea_m > 0) {
      water.Add(sea_->WavesAt(*swell, {at_m.x, at_m.y}, sea_m));
    } else if (sea_->coast().HasFetch(at_m.x, at_m.y)) {
      water.Add(sea_->WavesAt(*swell, {at_m.x, at_m.y}, water.depth_m));
    }
  }

  std::string DescribedWeather() const {
    return absl::StrFormat("%a %a", sea_->settings().wind.speed_mps,
                           sea_->settings().wind.from_deg);
  }

  const std::shared_ptr<SeaSource> sea_;
  OceanTiles tiles_;
};

}  // namespace

absl::StatusOr<std::vector<std::unique_ptr<Layer>>> CreateOceanLayers(const v1::World& world,
                                                                      const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<SeaSource> sea, SeaSource::Create(world, context));
  std::vector<std::unique_ptr<Layer>> layers;
  layers.push_back(std::make_unique<OceanLayer>(sea));
  layers.push_back(CreateSwellLayer(sea));
  return layers;
}

}  // namespace leeward
