#include "server/layers/ocean/swell_layer.h"

#include "server/layers/common/messages.h"
#include "server/layers/ocean/stateless_layer.h"

namespace leeward {
namespace {

constexpr double kSpacingM = 2, kReachM = 15;
// The nodes would turn shorter waves into noise.
constexpr double kShortestM = 2 * kSpacingM;

class SwellLayer final : public StatelessLayer {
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
  GroundWork FollowGround() override {
    return {.swap = [this](const GroundChange&) { tiles_.Outdate(kEverywhere); }};
  }

 private:
  SurfaceTiles::Filler MakeFiller(const Vec3i& place) const {
    struct Node {
      Vec2d at_m;
      double bed_m = 0, lake_depth_m = 0;
    };
    std::vector<Node> nodes(kSurfaceNodes);
    for (int node = 0; node < kSurfaceNodes; ++node) {
      const auto [x, y] = tiles_.grid().PlaceOf(SurfaceGrid::NodeOf(0, place, node));
      nodes[node] = {{x, y}, sea_->BedAt(x, y), sea_->LakeDepthAt(x, y)};
    }
    return [this, nodes](SurfaceTile& tile) {
      // The ocean's layer reports a failure, at the next tick.
      const absl::StatusOr<SeaSource::Surface> surface = sea_->At(sea_->now_s());
      const double level_m = sea_->LevelAt(sea_->elapsed_s());
      for (int node = 0; node < kSurfaceNodes && surface.ok(); ++node) {
        const auto& [at_m, bed_m, lake_depth_m] = nodes[node];
        const double depth_m = bed_m < level_m ? level_m - bed_m : lake_depth_m;
        const Undulation wave =
            depth_m > 0 ? sea_->WavesAt(surface->swell, at_m, depth_m, kShortestM) : Undulation{};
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
