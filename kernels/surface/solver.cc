#include "kernels/surface/solver.h"

#include <algorithm>

namespace leeward::surface {
namespace {

// The most of its film that a cell passes on in a substep. At 1, diffusion would chequer.
constexpr double kMostOutflow = 0.8;
// This much wind doubles evaporation.
constexpr double kDryingWindMps = 3;
constexpr double kDripMemoryS = 0.5;

}  // namespace

FilmSolver::FilmSolver(Device& device, const DeviceGraph& graph, const Material& material,
                       int most_substeps)
    : device_(device),
      graph_(graph),
      material_(material),
      most_substeps_(most_substeps),
      state_(device),
      offers_(device),
      next_offers_(device),
      marks_(device),
      awake_(device, std::ssize(graph.graph().tiles)),
      splashed_(device, std::ssize(graph.graph().tiles)) {
  Restore({}, {});
}

void FilmSolver::Step(double dt_s, const Climate& climate) {
  last_substeps_ = 0;
  if (asleep()) return;
  ++revision_;
  const auto per_step = [dt_s](double rate) { return static_cast<float>(rate * dt_s); };
  const double least_dt_s = dt_s / most_substeps_, drip_kept = std::exp(-dt_s / kDripMemoryS);
  const auto drip_gain = static_cast<float>((1 - drip_kept) / dt_s);
  const Transport transport{
      .velocity_mps = climate.down * static_cast<float>(material_.speed_mps) +
                      climate.wind_mps * static_cast<float>(material_.wind_factor),
      .diffusion_m2ps = static_cast<float>(material_.diffusion_m2ps),
      .least_dt_s = static_cast<float>(least_dt_s)};
  const double drying = climate.saturated ? 0 : 1 + Length(climate.wind_mps) / kDryingWindMps;
  const auto items = [this] { return std::ssize(memo_.awake) * kTileTexels; };

  device_.ForEach(
      "surface.weather", items(),
      Weather{NextLaunch(transport), offers_.view(), next_offers_.view(),
              climate.rain_mps * per_step(climate.rain_mm_per_s / kRainFallMps),
              per_step(material_.absorption_mm_per_s), static_cast<float>(material_.soak_mm),
              per_step(material_.evaporation_mm_per_s * drying),
              static_cast<float>(material_.capacity_mm), static_cast<float>(drip_kept), drip_gain},
      launched_);
  Totals totals = FollowMarks(true);
  memo_.injected_l += totals.gained;
  memo_.drained_l += totals.lost;

  for (double left_s = dt_s; left_s > 1e-6 * dt_s && totals.peak > 0; ++last_substeps_) {
    const double substeps = std::ceil(left_s * totals.peak / kMostOutflow);
    const double substep_s = std::min(std::max(left_s / substeps, least_dt_s), left_s);
    device_.ForEach("surface.flow", items(),
                    Flow{NextLaunch(transport), offers_.const_view(), next_offers_.view(),
                         static_cast<float>(substep_s), drip_gain},
                    launched_);
    offers_.Swap(next_offers_);
    left_s -= substep_s;
    updates_ += items();
    totals = FollowMarks(false);
    memo_.limited += std::llround(totals.gained);
    memo_.drained_l += totals.lost;
  }
  std::ranges::sort(memo_.awake);
}

Transport FilmSolver::NextLaunch(Transport transport) {
  if (std::exchange(relisted_, false)) {
    std::ranges::sort(memo_.awake);
    awake_.Write(0, memo_.awake);
  }
  if (++stamp_ == kMostIndices) {
    marks_.Zero();
    stamp_ = 1;
  }
  transport.texels = graph_.With(awake_.const_view(), state_.view());
  transport.marks = marks_.view();
  transport.stamp = stamp_;
  return transport;
}

// A tile beside one that flows must be awake, to take what it is sent. One that sleeps offers
// nothing in either buffer, so tiles may only fall asleep straight after the weather.
Totals FilmSolver::FollowMarks(bool may_sleep) {
  if (!may_sleep && memo_.awake.size() == is_awake_.size()) return launched_.Take();
  const std::vector<int32_t> launched = memo_.awake;
  host_marks_.resize(kTileMarks * launched.size());
  marks_.Read(0, host_marks_);
  const auto marked = [&](size_t index, TileMark mark) {
    return host_marks_[kTileMarks * index + mark] == stamp_;
  };
  if (may_sleep) {
    memo_.awake.clear();
    for (size_t index = 0; index < launched.size(); ++index) {
      is_awake_[launched[index]] = marked(index, kFlowing) || marked(index, kChanging);
      if (is_awake_[launched[index]]) memo_.awake.push_back(launched[index]);
    }
    relisted_ = memo_.awake.size() != launched.size();
  }
  for (size_t index = 0; index < launched.size(); ++index) {
    if (!marked(index, kFlowing)) continue;
    for (const int tile : graph().tiles[launched[index]].beside) Wake(tile);
  }
  return launched_.Take();
}

void FilmSolver::Wake(int32_t tile) {
  if (is_awake_[tile]) return;
  is_awake_[tile] = relisted_ = true;
  memo_.awake.push_back(tile);
}

std::vector<int32_t> FilmSolver::TilesUnder(const Splash& splash) const {
  const Vec3d centre_m = Cast<double>(splash.centre_m);
  const Bounds reach = Bounds{centre_m, centre_m}.Grown(splash.radius_m);
  std::vector<int32_t> tiles;
  if (!reach.Overlaps(graph().bounds)) return tiles;
  for (int32_t index = 0; index < std::ssize(graph().tiles); ++index) {
    const TexelGraph::Tile& tile = graph().tiles[index];
    if (reach.Overlaps(tile.bounds.Grown(tile.widest_m))) tiles.push_back(index);
  }
  return tiles;
}

float FilmSolver::WidestUnder(const Splash& splash) const {
  float widest_m = 0;
  for (const int32_t tile : TilesUnder(splash))
    widest_m = Max(widest_m, graph().tiles[tile].widest_m);
  return widest_m;
}

Totals FilmSolver::Splatter(const Splash& splash, double peak_mm) {
  const std::vector<int32_t> tiles = TilesUnder(splash);
  splashed_.Write(0, tiles);
  return device_.Reduce(
      "surface.splash", std::ssize(tiles) * kTileTexels,
      surface::Splatter{graph_.With(splashed_.const_view(), state_.view()), splash.centre_m,
                        splash.direction, splash.radius_m, static_cast<float>(peak_mm)});
}

void FilmSolver::Add(const Splash& splash, double peak_mm) {
  memo_.injected_l += Splatter(splash, peak_mm).gained;
  for (const int32_t tile : TilesUnder(splash)) Wake(tile);
  ++revision_;
}

void FilmSolver::Expose(int64_t first, std::span<const float> shares) {
  state_.Write(kExposure * graph_.plane() + first, shares);
  for (int64_t index = 0; index < std::ssize(shares); ++index) {
    if (shares[index] > 0) Wake(static_cast<int32_t>((first + index) / kTileTexels));
  }
}

std::vector<float> FilmSolver::Read(StatePlane plane) const {
  std::vector<float> values(graph().cells.size());
  Read(plane, 0, values);
  return values;
}

double FilmSolver::Litres() const {
  double litres = 0;
  for (const StatePlane plane : {kFilm, kSoaked}) {
    const std::vector<float> amounts = Read(plane);
    for (size_t cell = 0; cell < amounts.size(); ++cell)
      litres += double{graph().cells[cell].area_m2} * amounts[cell];
  }
  return litres;
}

bool FilmSolver::Restore(FilmMemo memo, std::span<const float> planes) {
  const auto is_amount = [](float value) { return value >= 0 && value < 1e30f; };
  const auto is_tile = [&](int32_t tile) { return tile >= 0 && tile < std::ssize(graph().tiles); };
  const int64_t floats = kStatePlanes * graph_.plane();
  if ((!planes.empty() && std::ssize(planes) != floats) ||
      !std::ranges::all_of(planes, is_amount) || !std::ranges::all_of(memo.awake, is_tile) ||
      !std::isfinite(memo.injected_l + memo.drained_l))
    return false;
  const std::vector<float> zeros(floats);
  state_.Assign(planes.empty() ? std::span(zeros) : planes);
  offers_.Assign(std::span(zeros).first(graph_.plane() + 1));
  next_offers_.Assign(std::span(zeros).first(graph_.plane() + 1));
  marks_.Resize(kTileMarks * std::ssize(graph().tiles));
  marks_.Zero();
  const std::vector<int32_t> awake = std::exchange(memo.awake, {});
  memo_ = std::move(memo);
  is_awake_.assign(graph().tiles.size(), false);
  for (const int32_t tile : awake) Wake(tile);
  ++revision_;
  return true;
}

}  // namespace leeward::surface
