#include "server/layers/wetness/wetness_layer.h"

#include "server/layers/common/messages.h"
#include "server/layers/saving/saved_arrays.h"
#include "server/layers/saving/snapshots.h"
#include "server/layers/wetness/splashes.h"
#include "server/scene/share.h"

namespace leeward {
namespace {

constexpr int kMostSurfaces = 256, kMostSplashesATick = 64;
constexpr double kMostRainMmPerH = 10'000, kUsualTickS = 0.05;
constexpr int kRaysATick = 768, kLeastRays = 16;
constexpr size_t kMostMeshBytes = 1 << 20;
// The wind is taken this far over a surface, which may be the skin of a solid.
constexpr double kWindHeightM = 1;

class WetnessLayer final : public Layer {
 public:
  WetnessLayer(const LayerContext& context, double rain_mm_per_h)
      : terrain_(context.terrain),
        described_rain_mm_per_h_(rain_mm_per_h),
        home_{context.device->OpenSibling(), {}},
        tiles_(surfaces_, context.terrain) {}

  absl::Status Add(const v1::Surface& description, double tick_s, const LayerContext& context) {
    LW_ASSIGN_OR_RETURN(const SurfaceSettings settings, ReadSurface(description, *terrain_));
    if (FindSurface(surfaces_, description.name()).ok())
      return Invalid("name \"%s\" is another surface's; choose another", description.name());
    if (!settings.body.empty())
      LW_RETURN_IF_ERROR(SceneEdit(*context.scene).FindBody(settings.body).status());
    LW_ASSIGN_OR_RETURN(const auto baked,
                        BakedMesh::Load(description, settings.resolution, context));
    const auto mesh = std::ranges::find(meshes_, baked.get()) - meshes_.begin();
    if (mesh == std::ssize(meshes_)) meshes_.push_back(baked.get());
    // Its planes, their snapshot, and what its tiles keep.
    const int64_t planes_bytes = surface::FilmSolver::BytesFor(baked->texels);
    const Footprint need = FootprintIn(context, 2 * planes_bytes,
                                       int64_t{24} * settings.resolution * settings.resolution);
    LW_ASSIGN_OR_RETURN(LayerHome room,
                        LayerHome::Take(context, "its film", need, "lower its resolution"));
    leases_.push_back(std::move(room.memory));
    surfaces_.push_back(std::make_unique<WetSurface>(description, settings, baked,
                                                     surfaces_.size() + 1, mesh, *home_.device));
    surfaces_.back()->FollowBody(*context.scene, 0, 0);
    tiles_.Relist(0);
    for (const std::string& advice : AdviceOn(settings, baked->texels.graph(), tick_s))
      context.warn(absl::StrFormat("surface %s: %s", description.name(), advice));
    return home_.device->status();
  }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("wetness");
    Assign(tiles_.layout(), *info.mutable_tiles());
    for (const std::unique_ptr<WetSurface>& surface : surfaces_) {
      *info.mutable_wetness()->add_surfaces() = surface->info();
      info.set_cells(info.cells() + surface->baked().texels.graph().cells.size());
    }
  }

  TileSource& tiles() override { return tiles_; }

  void AddGeometry(v1::GetGeometryResponse& response) const override {
    size_t bytes = 0;
    for (const BakedMesh* baked : meshes_) {
      v1::SurfaceMesh& mesh = *response.add_surfaces();
      if (3 * baked->mesh.size() > kMostMeshBytes - bytes) continue;
      mesh = baked->ToMessage();
      if (bytes + mesh.ByteSizeLong() > kMostMeshBytes) mesh.Clear();
      bytes += mesh.ByteSizeLong();
    }
  }
  std::string geometry_hash() const override {
    uint64_t hash = 0;
    for (const BakedMesh* baked : meshes_) hash = 31 * hash + baked->hash;
    return absl::StrFormat("%016x", hash);
  }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return std::make_unique<Batch>(*this, scene);
  }

  // Rain slants in a wind, so a wall shelters what lies well beyond it.
  GroundWork FollowGround() override {
    return {.swap = [this](const GroundChange& change) {
      constexpr double kMostSlant = 10;
      tiles_.SetTerrain(terrain_ = change.after);
      for (const std::unique_ptr<WetSurface>& surface : surfaces_) {
        const Bounds own = surface->BoundsAt(time_s_);
        const auto may_shelter = [&](const Bounds& box) {
          return box.Grown(kMostSlant * std::max(box.high.z - own.low.z, 0.0)).Overlaps(own);
        };
        if (std::ranges::any_of(change.boxes, may_shelter)) surface->ForgetShelter();
      }
    }};
  }

  void StartAt(uint64_t /*tick*/, double time_s) override {
    time_s_ = time_s;
    for (const std::unique_ptr<WetSurface>& surface : surfaces_) surface->SkipTo(time_s_);
  }
  void AddSettings(std::vector<v1::Command>& commands) const override {
    if (rain_mm_per_h_) commands.emplace_back().mutable_set_rain()->set_mm_per_h(*rain_mm_per_h_);
  }

  // They take turns to go first, so that a short tick slows them all alike.
  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    const double tick_s = time_s / static_cast<double>(std::max<uint64_t>(tick.number, 1));
    const double rain_mm_per_h = rain_mm_per_h_.value_or(described_rain_mm_per_h_);
    std::vector<WetSurface*> busy;
    std::vector<Vec3d> points_m;
    for (size_t turn = 0; turn < surfaces_.size(); ++turn) {
      WetSurface& surface = *surfaces_[(tick.number + turn) % surfaces_.size()];
      moved_ |= surface.FollowBody(tick.scene, time_s_, time_s);
      moved_ |= surface.motion().MovesAt(time_s_);
      const bool rained_on = rain_mm_per_h > 0 && surface.takes_rain();
      if (!rained_on) surface.ForgetShelter();
      if (!rained_on && surface.solver().asleep()) {
        surface.SkipTo(time_s);
        continue;
      }
      const Bounds bounds = surface.BoundsAt(time_s);
      busy.push_back(&surface);
      points_m.push_back({bounds.Centre().x, bounds.Centre().y, bounds.high.z + kWindHeightM});
    }
    time_s_ = time_s;
    splashes_ = 0;
    splashes_of_.clear();
    if (std::exchange(moved_, false)) tiles_.Relist(time_s);
    const std::vector<WindPoint> winds = tick.fields.WindAt(points_m, tick.world_time_s);
    const int rays = std::max(kRaysATick / std::max(static_cast<int>(busy.size()), 1), kLeastRays);
    double oldest_s = time_s;
    for (size_t index = 0; index < busy.size(); ++index) {
      WetSurface& surface = *busy[index];
      for (bool owed = index == 0;
           surface.state_s() < time_s - 1e-6 && (owed || !deadline.Passed()); owed = false) {
        const double until_s =
            surface.state_s() + 1.5 * tick_s > time_s ? time_s : surface.state_s() + tick_s;
        surface.Step(until_s, {winds[index], rain_mm_per_h, rays}, *terrain_);
        stats_.steps += surface.solver().last_substeps();
        stats_.step_s = tick_s / std::max(surface.solver().last_substeps(), 1);
      }
      oldest_s = std::min(oldest_s, surface.state_s());
      surface.SkipTo(std::max(surface.state_s(), time_s - 1));
    }
    stats_.NoteLag(time_s - oldest_s);
    return home_.device->status();
  }

  bool sound() const override {
    return std::ranges::all_of(surfaces_,
                               [](const auto& surface) { return surface->solver().sound(); });
  }

  void Recover(const LayerSnapshot* last_good) override {
    ++stats_.resets;
    store::v1::WetnessState state;
    const bool usable = last_good != nullptr && state.ParseFromString(last_good->message);
    for (int index = 0; index < std::ssize(surfaces_); ++index) {
      WetSurface& surface = *surfaces_[index];
      if (surface.solver().sound()) continue;
      if (!usable || !surface.RestoreFilm(state.surfaces(index), FloatsOf(*last_good, index)))
        surface.RestoreFilm({}, {});
      surface.ForgetShelter();
    }
  }

  void Save(LayerSnapshot& snapshot) const override {
    store::v1::WetnessState state;
    state.set_time_s(time_s_);
    if (rain_mm_per_h_) state.set_rain_mm_per_h(*rain_mm_per_h_);
    SavedArrays arrays;
    for (const std::unique_ptr<WetSurface>& surface : surfaces_) {
      arrays.AddBlock(state.surfaces_size(), surface->solver().Saved());
      surface->Save(*state.add_surfaces());
    }
    std::move(arrays).SaveTo(snapshot);
    snapshot.message = state.SerializeAsString();
  }

  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t tick) override {
    store::v1::WetnessState state;
    if (!state.ParseFromString(snapshot.message) || !HoldsFloats(snapshot, state.surfaces_size()) ||
        !(state.time_s() >= 0 && state.time_s() < 1e11) ||
        !(state.rain_mm_per_h() >= 0 && state.rain_mm_per_h() <= kMostRainMmPerH))
      return absl::DataLossError("its surfaces' state cannot be read");
    StartAt(tick, state.time_s());
    if (state.has_rain_mm_per_h()) rain_mm_per_h_ = state.rain_mm_per_h();
    for (int index = 0; index < state.surfaces_size(); ++index) {
      const absl::StatusOr<WetSurface*> surface =
          FindSurface(surfaces_, state.surfaces(index).name());
      if (surface.ok() && !(*surface)->Restore(state.surfaces(index), FloatsOf(snapshot, index)))
        return absl::DataLossError("one of its surfaces makes no sense");
    }
    tiles_.Relist(time_s_);
    return home_.device->status();
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    if (!request.surfaces()) return absl::OkStatus();
    LW_ASSIGN_OR_RETURN(std::vector<Vec3d> points_m, PointsOf(request));
    for (int index = 0; index < std::ssize(points_m); ++index) {
      Vec3d& at_m = points_m[index];
      if (request.above_ground()) at_m.z += FloorOf(*terrain_, at_m.x, at_m.y);
      double nearest_m = HUGE_VAL;
      for (const std::unique_ptr<WetSurface>& surface : surfaces_)
        surface->SampleAt(at_m, time_s_, nearest_m, *response.mutable_samples(index));
    }
    for (const std::unique_ptr<WetSurface>& surface : surfaces_)
      *response.add_surfaces() = surface->Report(time_s_);
    return absl::OkStatus();
  }

  void Report(v1::LayerState& state) const override {
    state.set_lag_s(static_cast<float>(stats_.lag_s));
  }

  LayerStats stats() const override {
    LayerStats stats = stats_;
    home_.AddTo(stats);
    stats.lasting = std::ssize(surfaces_);
    LayerFigure& limited = stats.figures.emplace_back(
        LayerFigure{"limited_texels", "leeward_layer_limited_texels_total",
                    "Times that the outflow limiter held a texel back."});
    for (const BakedMesh* baked : meshes_) stats.shared_bytes += baked->bytes();
    for (const std::unique_ptr<WetSurface>& surface : surfaces_) {
      const surface::FilmSolver& solver = surface->solver();
      stats.updates += solver.updates();
      stats.awake_cells += std::min(std::ssize(solver.memo().awake) * surface::kTileTexels,
                                    std::ssize(solver.graph().cells));
      limited.value += static_cast<double>(solver.memo().limited);
      (home_.device->is_gpu() ? stats.gpu_bytes : stats.host_bytes) +=
          solver.saved_floats() * int64_t{sizeof(float)};
    }
    return stats;
  }

  // In litres.
  LayerLedger Audit() override {
    LayerLedger ledger;
    for (const std::unique_ptr<WetSurface>& surface : surfaces_) {
      ledger.injected += surface->solver().memo().injected_l;
      ledger.drained += surface->solver().memo().drained_l;
      ledger.current += surface->solver().Litres();
    }
    return ledger;
  }

 private:
  class Batch final : public LayerEdit {
   public:
    Batch(WetnessLayer& layer, const SceneEdit& scene) : layer_(layer), scene_(scene) {}

    absl::Status Add(const v1::Command& command, std::string& notice) override {
      if (command.has_splash()) return AddSplash(command.splash(), notice);
      if (command.has_move_surface()) return AddMove(command.move_surface());
      LW_ASSIGN_OR_RETURN(const double mm_per_h,
                          InRange("mm_per_h", command.set_rain().mm_per_h(), 0, kMostRainMmPerH));
      actions_.emplace_back([this, mm_per_h] { layer_.rain_mm_per_h_ = mm_per_h; });
      return absl::OkStatus();
    }

    void Commit() override {
      layer_.splashes_ += splashes_;
      layer_.splashes_of_[scene_.sender().owner] += splashes_;
      for (const std::function<void()>& action : actions_) action();
    }

   private:
    absl::Status AddSplash(const v1::Splash& given, std::string& notice) {
      LW_ASSIGN_OR_RETURN(const PlacedSplash splash,
                          PlacedSplash::Read(given, layer_.surfaces_, *layer_.terrain_));
      ++splashes_;
      const auto earlier = layer_.splashes_of_.find(scene_.sender().owner);
      const int own = splashes_ + (earlier != layer_.splashes_of_.end() ? earlier->second : 0);
      LW_RETURN_IF_ERROR(CheckShare(scene_.sender(), own, layer_.splashes_ + splashes_,
                                    kMostSplashesATick, "splashes", "in a tick"));
      actions_.emplace_back(
          [this, splash, &notice] { notice = splash.Land(layer_.surfaces_, layer_.time_s_); });
      return absl::OkStatus();
    }

    absl::Status AddMove(const v1::MoveSurface& given) {
      LW_ASSIGN_OR_RETURN(WetSurface* const surface, FindSurface(layer_.surfaces_, given.name()));
      LW_ASSIGN_OR_RETURN(const Move move, Move::Read(given.motion(), scene_, *layer_.terrain_));
      actions_.emplace_back([this, surface, move] {
        surface->Apply(move, layer_.time_s_);
        layer_.moved_ = true;
      });
      return absl::OkStatus();
    }

    WetnessLayer& layer_;
    const SceneEdit& scene_;
    int splashes_ = 0;
    std::vector<std::function<void()>> actions_;
  };

  std::shared_ptr<const Terrain> terrain_;
  const double described_rain_mm_per_h_;
  LayerHome home_;
  std::vector<MemoryLease> leases_;
  WetSurfaces surfaces_;
  std::vector<const BakedMesh*> meshes_;
  WetTiles tiles_;
  std::optional<double> rain_mm_per_h_;
  double time_s_ = 0;
  int splashes_ = 0;                        // In this tick.
  std::map<std::string, int> splashes_of_;  // The same, by owner.
  bool moved_ = false;
  LayerStats stats_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> CreateWetnessLayer(const v1::World& world,
                                                          const LayerContext& context) {
  const v1::Wetness& given = world.wetness();
  const int count = given.surfaces_size();
  LW_RETURN_IF_ERROR(InRange("the count of wetness.surfaces", count, 1, kMostSurfaces).status());
  double rain_mm_per_h = Clamp(world.river().rain_mm_per_h(), 0.0, kMostRainMmPerH);
  LW_RETURN_IF_ERROR(ReadOptional("wetness.rain_mm_per_h", given.has_rain_mm_per_h(),
                                  given.rain_mm_per_h(), 0, kMostRainMmPerH, rain_mm_per_h));
  auto layer = std::make_unique<WetnessLayer>(context, rain_mm_per_h);
  for (int index = 0; index < count; ++index) {
    if (!context.progress("baking texels", 1.0 * index / count))
      return absl::CancelledError("the bake was cancelled");
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("wetness.surfaces[%d]: ", index),
               layer->Add(given.surfaces(index),
                          world.has_tick_hz() ? 1 / world.tick_hz() : kUsualTickS, context)));
  }
  return layer;
}

}  // namespace leeward
