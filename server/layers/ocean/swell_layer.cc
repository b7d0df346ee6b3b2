#include "server/layers/ocean/swell_layer.h"

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

constexpr double kSpacingM = 2, kReachM = 15;
// The nodes would turn shorter waves into noise.
constexpr double kShortestM = 2 * kSpacingM;

class SwellLayer final : public Layer {
 public:
  explicit SwellLayer(std::shared_ptr<SeaSource> sea)
      : sea_(std::move(sea)),
        tiles_(SurfaceGrid{sea_->seabed_grid().first_m, sea_->seabed_grid().size_m, kSpacingM, 1,
                           kReachM}
                   .WithOpenSea(),
               kSwellFormat, [this](int, const Vec3i& place) { return MakeFiller(place); }) {}

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("swell");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.mutable_tiles()->set_on_request(true);
    info.mutable_swell()->set_spacing_m(kSpacingM);
  }
  TileSource& tiles() override { return tiles_; }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& /*scene*/) override { return nullptr; }
  absl::Status Advance(const Tick& /*tick*/, Deadline& /*deadline*/) override {
    return absl::OkStatus();
  }
  bool sound() const override { return true; }
  void Recover(const LayerSnapshot* /*last_good*/) override {}
  void Save(LayerSnapshot& /*snapshot*/) const override {}
  absl::Status Restore(const LayerSnapshot& /*snapshot*/, uint64_t /*tick*/) override {
    return absl::OkStatus();
  }
  absl::Status Sample(const v1::SampleRequest& /*request*/,
                      v1::SampleResponse& /*response*/) override {
    return absl::OkStatus();
  }
  void Report(v1::LayerState& /*state*/) const override {}
  LayerStats stats() const override { return {}; }
  LayerLedger Audit() override { return {}; }

 private:
  SurfaceTiles::Filler MakeFiller(const Vec3i& place) const {
    std::vector<Vec3d> nodes_m(kSurfaceNodes);  // Each has its depth as z.
    for (int node = 0; node < kSurfaceNodes; ++node) {
      const auto [x, y] = tiles_.grid().PlaceOf(SurfaceGrid::NodeOf(0, place, node));
      nodes_m[node] = {x, y, sea_->seabed().sea_level_m - sea_->BedAt(x, y)};
    }
    return [this, nodes_m](SurfaceTile& tile) {
      // The ocean's layer reports a failure, at the next tick.
      const absl::StatusOr<SeaSource::Surface> surface = sea_->At(sea_->now_s());
      for (int node = 0; node < kSurfaceNodes && surface.ok(); ++node) {
        const auto [x, y, depth_m] = nodes_m[node];
        const Undulation wave =
            depth_m > 0 ? surface->swell.At(x, y, surface->swell.ShareOver(depth_m), kShortestM)
                        : Undulation{};
        tile[0][node] = wave.height_m;
        tile[1][node] = wave.velocity_mps.x;
        tile[2][node] = wave.velocity_mps.y;
      }
      return true;
    };
  }

  const std::shared_ptr<SeaSource> sea_;
  SurfaceTiles tiles_;
};

}  // namespace

std::unique_ptr<Layer> CreateSwellLayer(std::shared_ptr<SeaSource> sea) {
  return std::make_unique<SwellLayer>(std::move(sea));
}

}  // namespace leeward
