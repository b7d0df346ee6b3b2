#include "server/layers/ocean/coast.h"

#include "kernels/ocean/coast.h"
#include "server/layers/common/home.h"
#include "server/layers/common/messages.h"
#include "server/layers/ocean/stateless_layer.h"
#include "server/layers/water/sea_reach.h"

namespace leeward {
namespace {

static_assert(kCoastFormat.size() == kCoastChannels);

// A sailor pays for each node that comes into reach, so only a small world has the closest.
constexpr double kLeastSpacingM = 8, kUsualSpacingM = 16, kFewSpans = 128, kMostSpans = 700;
constexpr int kMargin = 32;

// The still water at high tide, as the waves meet it.
struct Waters {
  const Terrain& terrain;
  const SeaReach* sea = nullptr;
  double tide_m = 0;

  std::pair<CoastChart::Kind, double> KindAndLevelAt(const Vec2d& at_m) const {
    const double ground_m = terrain.HeightAt(at_m.x, at_m.y);
    const double high_m = terrain.sea_level_m.value_or(0) + tide_m;
    if (sea != nullptr && ground_m < high_m && sea->RiseToReach(at_m.x, at_m.y) <= tide_m)
      return {CoastChart::kSea, high_m};
    const double lake_m =
        terrain.lakes.level_at ? terrain.lakes.level_at(at_m.x, at_m.y, ground_m) : ground_m;
    return {lake_m > ground_m ? CoastChart::kLake : CoastChart::kLand, lake_m};
  }

  bool IsDyked(const Vec2d& at_m) const {
    return sea != nullptr && sea->RiseToReach(at_m.x, at_m.y) >
                                 std::max(tide_m, sea->RiseOver(terrain.HeightAt(at_m.x, at_m.y)));
  }

  // Whether a solid or a ridge stands out of the water between two places.
  bool IsWalled(const Vec2d& a, const Vec2d& b, double level_m) const {
    const double spacing_m = std::min(terrain.spacing_m.x, terrain.spacing_m.y);
    const int spans =
        static_cast<int>(std::min(2 * std::hypot(b.x - a.x, b.y - a.y) / spacing_m, 32.0));
    // A ridge's top is at the terrain's own samples.
    const auto nearest = [](double at_m, double first_m, double step_m) {
      return first_m + step_m * std::round((at_m - first_m) / step_m);
    };
    for (int i = 1; i < spans; ++i) {
      const double share = 1.0 * i / spans;
      if (terrain.HeightAt(
              nearest(std::lerp(a.x, b.x, share), terrain.first_sample_m.x, terrain.spacing_m.x),
              nearest(std::lerp(a.y, b.y, share), terrain.first_sample_m.y, terrain.spacing_m.y)) >=
          level_m)
        return true;
    }
    const double under_m = level_m - tide_m;
    return terrain.solids.Blocks({a.x, a.y, under_m}, {b.x, b.y, under_m});
  }
};

// Past the terrain's edge, its land and its sea go on. A lake ends there.
CoastChart ChartOf(const SurfaceGrid& grid, const Place2& nodes, const Waters& waters) {
  const Terrain& terrain = waters.terrain;
  CoastChart chart{nodes.x, nodes.y, kMargin, grid.spacing_m};
  std::vector<double> levels_m;
  const auto place_of = [&](size_t node) {
    return grid.PlaceOf({static_cast<int>(node % nodes.x), static_cast<int>(node / nodes.x)});
  };
  for (size_t node = 0; node < chart.size(); ++node) {
    const Vec2d at_m = place_of(node);
    const Vec2d in_m{Clamp(at_m.x, terrain.origin_m.x, terrain.origin_m.x + terrain.size_m.x),
                     Clamp(at_m.y, terrain.origin_m.y, terrain.origin_m.y + terrain.size_m.y)};
    const auto [kind, level_m] = waters.KindAndLevelAt(in_m);
    const bool outside = std::hypot(at_m.x - in_m.x, at_m.y - in_m.y) > grid.spacing_m / 2;
    chart.kinds.push_back(kind == CoastChart::kLake && outside ? CoastChart::kLand : kind);
    const double depth_m = level_m - waters.tide_m - terrain.HeightAt(in_m.x, in_m.y);
    chart.depths_m.push_back(kind == CoastChart::kSea ? static_cast<float>(depth_m) : 0);
    chart.dyked.push_back(waters.IsDyked(in_m));
    levels_m.push_back(level_m);
  }
  const std::vector<CoastChart::Kind> kinds = chart.kinds;
  for (size_t node = 0; node < chart.size(); ++node) {
    chart.ForEachBeside(node, [&](size_t other) {
      if (other < node || kinds[node] == CoastChart::kLand || kinds[other] == CoastChart::kLand)
        return;
      if (kinds[node] != kinds[other] || waters.IsWalled(place_of(node), place_of(other),
                                                         std::max(levels_m[node], levels_m[other])))
        chart.kinds[node] = chart.kinds[other] = CoastChart::kLand;
    });
  }
  return chart;
}

class CoastLayer final : public StatelessLayer {
 public:
  CoastLayer(std::shared_ptr<const Coast> coast, const v1::World& world, const OceanParams& params,
             const LayerContext& context)
      : world_(WatersOf(world)),
        params_(params),
        memory_(context.memory),
        coast_(std::move(coast)),
        tiles_(coast_->grid(), kCoastFormat, [this](int level, const Vec3i& place) {
          return ConstantFiller(level, place, std::bind_front(&Coast::At, coast_));
        }) {}

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("coast");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.mutable_coast()->set_spacing_m(coast_->grid().spacing_m);
  }
  TileSource& tiles() override { return tiles_; }
  LayerStats stats() const override { return {.shared_bytes = coast_->bytes()}; }

  GroundWork FollowGround() override {
    const auto next = std::make_shared<std::shared_ptr<const Coast>>();
    return {.bake = [this, next](const GroundChange& change) -> absl::Status {
              LW_ASSIGN_OR_RETURN(
                  *next, Coast::After(coast_, world_, params_,
                                      {.terrain = change.after, .memory = memory_}, change));
              return absl::OkStatus();
            },
            .swap =
                [this, next](const GroundChange&) {
                  if (*next != coast_) tiles_.Outdate(kEverywhere);
                  coast_.swap(*next);
                }};
  }

 private:
  const v1::World world_;
  const OceanParams params_;
  const std::shared_ptr<MemoryQuota> memory_;
  std::shared_ptr<const Coast> coast_;
  SurfaceTiles tiles_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Coast>> Coast::Of(const v1::World& world,
                                                       const OceanParams& params,
                                                       const LayerContext& context) {
  const Terrain& terrain = *context.terrain;
  const std::string key = absl::StrFormat(
      "coast %s %s %a %a %a %a", KeyOfSeaReach(world, terrain, GateSetting::kAsDescribed),
      terrain.lakes.hash, params.fetch_m, params.depth_m, params.tide_range_m,
      params.swell_height_m > 0 ? params.swell_from_deg : NAN);
  if (auto known = context.shared->Find<Coast>(key)) return known;
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<const SeaReach> sea,
                      FindSeaReach(world, context, GateSetting::kAsDescribed));
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<const Coast> coast, Bake(params, context, sea));
  return context.shared->Add<Coast>(key, coast);
}

absl::StatusOr<std::shared_ptr<const Coast>> Coast::After(
    const std::shared_ptr<const Coast>& before, const v1::World& world, const OceanParams& params,
    const LayerContext& context, const GroundChange& change) {
  constexpr char kKey[] = "coast";
  if (auto known = change.shared.Find<Coast>(kKey)) return known;
  LW_ASSIGN_OR_RETURN(
      const std::shared_ptr<const SeaReach> sea,
      SeaReachAfter(before->sea_, world, context, change, GateSetting::kAsDescribed));
  const double tide_m = params.tide_range_m / 2;
  const auto is_unchanged = [&](const Bounds& box) {
    const SurfaceGrid& grid = before->grid_;
    const auto node_at = [&](const Vec3d& at_m) {
      return Place2{static_cast<int>(Clamp((at_m.x - grid.first_m.x) / grid.spacing_m, 0.0,
                                           before->nodes_.x - 1.0)),
                    static_cast<int>(Clamp((at_m.y - grid.first_m.y) / grid.spacing_m, 0.0,
                                           before->nodes_.y - 1.0))};
    };
    const Bounds wide = box.Grown(3 * grid.spacing_m);
    const Place2 first = node_at(wide.low), last = node_at(wide.high);
    const SurfaceGrid part{grid.PlaceOf(first), {}, grid.spacing_m};
    const Place2 nodes{last.x - first.x + 1, last.y - first.y + 1};
    const CoastChart was = ChartOf(part, nodes, {*change.before, before->sea_.get(), tide_m}),
                     is = ChartOf(part, nodes, {*change.after, sea.get(), tide_m});
    const bool inland = std::ranges::count(is.kinds, CoastChart::kLand) == std::ssize(is.kinds);
    return was.kinds == is.kinds && was.depths_m == is.depths_m &&
           (inland || was.dyked == is.dyked);
  };
  if (sea == before->sea_ && std::ranges::all_of(change.boxes, is_unchanged))
    return change.shared.Add<Coast>(kKey, before);
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<const Coast> coast, Bake(params, context, sea));
  return change.shared.Add<Coast>(kKey, coast);
}

absl::StatusOr<std::shared_ptr<const Coast>> Coast::Bake(const OceanParams& params,
                                                         const LayerContext& context,
                                                         std::shared_ptr<const SeaReach> sea) {
  const Terrain& terrain = *context.terrain;
  auto coast = std::make_shared<Coast>();
  const double side_m = std::max(terrain.size_m.x, terrain.size_m.y);
  const double spacing_m =
      std::max(Clamp(side_m / kFewSpans, kLeastSpacingM, kUsualSpacingM), side_m / kMostSpans);
  const auto spans = [&](double length_m) {
    return static_cast<int>(std::ceil(length_m / spacing_m)) + 2 * kMargin;
  };
  const Place2 nodes = coast->nodes_ = {spans(terrain.size_m.x) + 1, spans(terrain.size_m.y) + 1};
  coast->grid_ = SurfaceGrid{{terrain.origin_m.x - kMargin * spacing_m,
                              terrain.origin_m.y - kMargin * spacing_m},
                             {(nodes.x - 1) * spacing_m, (nodes.y - 1) * spacing_m},
                             spacing_m}
                     .WithAllLevels();
  LW_ASSIGN_OR_RETURN(coast->memory_,
                      TakeMemory(context, "the coast", {coast->bytes()}, "crop the terrain"));
  coast->steps_.resize(coast->bytes() / 2);
  BakeCoast(ChartOf(coast->grid_, nodes, {terrain, sea.get(), params.tide_range_m / 2}), params,
            [&](int channel, const CoastPlane& plane) {
              for (size_t node = 0; node < plane.size(); ++node) {
                const float steps = Clamp(plane[node] / kCoastFormat[channel].step, -32e3f, 32e3f);
                coast->steps_[node * kCoastChannels + channel] =
                    static_cast<int16_t>(steps + std::copysign(0.5f, steps));
              }
            });
  coast->sea_ = std::move(sea);
  return coast;
}

float Coast::At(const Place2& node, int channel) const {
  const size_t index = static_cast<size_t>(std::min(node.y, nodes_.y - 1)) * nodes_.x +
                       std::min(node.x, nodes_.x - 1);
  return kCoastFormat[channel].step * static_cast<float>(steps_[index * kCoastChannels + channel]);
}

std::array<float, 4> Coast::Site::operator()(int channel) const {
  const auto [x, y] = first;
  return {coast.At({x, y}, channel), coast.At({x + 1, y}, channel), coast.At({x, y + 1}, channel),
          coast.At({x + 1, y + 1}, channel)};
}

std::optional<Coast::Site> Coast::Find(double x_m, double y_m) const {
  const double x = (x_m - grid_.first_m.x) / grid_.spacing_m,
               y = (y_m - grid_.first_m.y) / grid_.spacing_m;
  if (!(x >= 0 && y >= 0 && x < nodes_.x && y < nodes_.y)) return std::nullopt;
  const Place2 first{static_cast<int>(x), static_cast<int>(y)};
  return Site{*this,
              first,
              {static_cast<float>(x - first.x), static_cast<float>(y - first.y),
               static_cast<float>(grid_.spacing_m)}};
}

bool Coast::HasFetch(double x_m, double y_m) const {
  const std::optional<Site> site = Find(x_m, y_m);
  return site && leeward::HasFetch(*site);
}

Openness Coast::OpennessAt(const SeaClimate& climate, double x_m, double y_m) const {
  const std::optional<Site> site = Find(x_m, y_m);
  return site ? OpennessOf(climate, site->square, *site) : Openness{};
}

absl::StatusOr<std::unique_ptr<Layer>> CreateCoastLayer(const v1::World& world,
                                                        const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const OceanSettings settings, ReadOceanSettings(world, *context.terrain));
  LW_ASSIGN_OR_RETURN(std::shared_ptr<const Coast> coast,
                      Coast::Of(world, settings.params, context));
  return std::make_unique<CoastLayer>(std::move(coast), world, settings.params, context);
}

}  // namespace leeward
