#include "server/world/simulation.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int kLastLevel = 15;
// They go into a stream's first frame.
constexpr size_t kMostCellNameBytes = 1 << 20;

double SendHz(const v1::World& world) {
  return world.streaming().has_send_hz() ? world.streaming().send_hz()
                                         : std::min(10.0, TickHz(world));
}

absl::Status CheckGraphWorld(const v1::World& world) {
  if (world.terrain().ByteSizeLong() > 0) {
    return Invalid("terrain cannot go with wind.graph, whose cells have no places; remove one");
  }
  size_t bytes = 0;
  for (const v1::Graph::Cell& cell : world.wind().graph().cells()) bytes += cell.name().size();
  if (bytes <= kMostCellNameBytes) return absl::OkStatus();
  return Invalid("the names of wind.graph.cells have %d bytes, over the limit of %d; shorten them",
                 bytes, kMostCellNameBytes);
}

absl::Status CheckSamplePlaces(const v1::SampleRequest& request, uint32_t graph_cells) {
  if (graph_cells > 0 && !request.points_m().empty()) {
    return Invalid(
        "points_m is set, and this world is a graph, whose cells have no places; give cells");
  }
  if (graph_cells == 0 && !request.cells().empty()) {
    return Invalid("cells is set, and this world is not a graph; give points_m");
  }
  for (int index = 0; index < request.cells_size(); ++index) {
    if (request.cells(index) < graph_cells) continue;
    return absl::OutOfRangeError(absl::StrFormat("cells[%d] is %d, and must be from 0 to %d", index,
                                                 request.cells(index), graph_cells - 1));
  }
  for (int index = 0; index < request.points_m_size(); ++index) {
    const v1::Vec3& point = request.points_m(index);
    if (IsFinite(Vec3d{point.x(), point.y(), point.z()})) continue;
    return Invalid("points_m[%d] is (%g, %g, %g), and must be finite", index, point.x(), point.y(),
                   point.z());
  }
  return absl::OkStatus();
}

uint64_t NewEpoch() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(1)(entropy);
}

v1::TerrainInfo InfoOf(const Terrain& terrain, const Layers& layers) {
  v1::TerrainInfo info;
  info.mutable_min_m()->set_x(terrain.origin_m.x);
  info.mutable_min_m()->set_y(terrain.origin_m.y);
  info.mutable_min_m()->set_z(terrain.min_m);
  info.mutable_max_m()->set_x(terrain.origin_m.x + terrain.size_m.x);
  info.mutable_max_m()->set_y(terrain.origin_m.y + terrain.size_m.y);
  info.mutable_max_m()->set_z(terrain.max_m);
  if (terrain.sea_level_m) info.set_sea_level_m(*terrain.sea_level_m);
  info.set_hash(terrain.hash);
  for (const auto& layer : layers) *info.mutable_hash() += layer->geometry_hash();
  return info;
}

v1::WorldInfo InfoOf(const v1::World& world, const WorldParts& parts, double time_s) {
  v1::WorldInfo info;
  info.set_name(world.name());
  info.set_epoch(NewEpoch());
  info.set_tick_s(1 / TickHz(world));
  info.set_start_time_s(time_s - parts.first_tick * info.tick_s());
  info.set_ticks_per_frame(std::lround(TickHz(world) / SendHz(world)));
  info.set_seed(world.seed());
  if (!world.wind().has_graph())
    *info.mutable_terrain() =
        InfoOf(parts.scene->ground ? *parts.scene->ground->now() : *parts.terrain, parts.layers);
  uint32_t last_level = 0;
  for (const auto& layer : parts.layers) {
    v1::LayerInfo& layer_info = *info.add_layers();
    layer->Describe(layer_info);
    layer_info.set_index(info.layers_size() - 1);
    if (!layer_info.has_bodies() && !layer_info.has_coast())
      last_level = std::max(last_level, layer_info.tiles().levels() - 1);
  }
  const v1::Streaming& streaming = world.streaming();
  const v1::TileLayout& first = info.layers(0).tiles();
  const int asked = static_cast<int>(first.ground_level()) +
                    (streaming.has_gameplay_level() ? streaming.gameplay_level() : 1);
  info.set_gameplay_level(std::clamp<int>(asked, first.steady_level(), last_level));
  return info;
}

}  // namespace

double TickHz(const v1::World& world) { return world.has_tick_hz() ? world.tick_hz() : 20; }

absl::Status CheckWorld(const v1::World& description) {
  if (description.has_version() && description.version() != 1) {
    return Invalid("version is %d, and this server reads only version 1", description.version());
  }
  LW_RETURN_IF_ERROR(CheckPlainName(description.name()));
  if (description.wind().has_graph()) LW_RETURN_IF_ERROR(CheckGraphWorld(description));
  LW_RETURN_IF_ERROR(CheckRange("tick_hz", TickHz(description), 1, 120));
  if (description.has_idle_expiry_s()) {
    LW_RETURN_IF_ERROR(CheckRange("idle_expiry_s", description.idle_expiry_s(), 1, 1e9));
  }
  const v1::Streaming& streaming = description.streaming();
  LW_RETURN_IF_ERROR(CheckRange("streaming.send_hz", SendHz(description), 1, TickHz(description)));
  LW_RETURN_IF_ERROR(
      CheckRange("streaming.gameplay_level", streaming.gameplay_level(), -kLastLevel, kLastLevel));
  if (!streaming.has_quality()) return absl::OkStatus();
  return CheckRange("streaming.quality", streaming.quality(), 0.25, 8);
}

Simulation::Simulation(v1::World description, WorldParts parts, double time_s)
    : description_(std::move(description)),
      parts_(std::move(parts)),
      info_(InfoOf(description_, parts_, time_s)),
      tick_(parts_.first_tick),
      stopped_at_(parts_.layers.size()) {
  for (const auto& layer : parts_.layers) {
    layer->SetClock(info_.start_time_s(), info_.tick_s() * info_.ticks_per_frame());
    layer->SetFields(fields_);
  }
  *snapshot_.header.mutable_description() = description_;
  for (const v1::LayerInfo& layer : info_.layers())
    snapshot_.header.add_layers()->set_name(layer.name());
  snapshot_.layers.resize(parts_.layers.size());
  TakeSnapshot();
}

absl::Status Simulation::Advance(uint64_t tick, std::chrono::steady_clock::time_point deadline,
                                 bool resting) {
  using Clock = std::chrono::steady_clock;
  shares_.BeginTick(deadline, tick - tick_);
  choices_.made.clear();
  choices_.replayed = deadline == Clock::time_point::max();
  const Tick begun = Begin(tick);
  for (size_t index = parts_.layers.size(); index-- > 0;) {
    Deadline own(choices_.replayed ? deadline : shares_.BeginTurn(index, Clock::now()));
    own.resting = resting;
    LW_RETURN_IF_ERROR(AdvanceLayer(index, begun, own));
    if (!choices_.replayed) shares_.EndTurn(index, Clock::now());
  }
  return absl::OkStatus();
}

bool Simulation::busy() const {
  return std::ranges::any_of(parts_.layers, [](const auto& layer) { return layer->busy(); });
}

absl::Status Simulation::Repeat(uint64_t tick, std::span<const uint32_t> stopped_at,
                                std::span<const uint32_t> choices) {
  choices_ = {{choices.begin(), choices.end()}};
  const Tick begun = Begin(tick);
  for (size_t index = parts_.layers.size(); index-- > 0;) {
    LW_RETURN_IF_ERROR(AdvanceLayer(
        index, begun, Deadline::AtLook(index < stopped_at.size() ? stopped_at[index] : 0)));
  }
  return absl::OkStatus();
}

Tick Simulation::Begin(uint64_t tick) {
  tick_ = tick;
  return BeginTick(
      *parts_.scene, parts_.layers, fields_,
      {tick, elapsed_s(), info_.start_time_s(), info_.tick_s(), info_.ticks_per_frame()});
}

absl::Status Simulation::AdvanceLayer(size_t index, const Tick& tick, Deadline deadline) {
  Layer& layer = *parts_.layers[index];
  deadline.choices = &choices_;
  LW_RETURN_IF_ERROR(layer.Advance(tick, deadline));
  stopped_at_[index] = deadline.passed_at();
  if (!layer.sound()) {
    LW_ASSIGN_OR_RETURN(const LayerSnapshot last_good, snapshot_.layers[index].Fetched());
    // Its state there may stand on other ground.
    const Ground* const ground = parts_.scene->ground.get();
    const bool usable =
        !went_back_[index] && (ground == nullptr || ground->now() == snapshot_.terrain);
    layer.Recover(usable || layer.recovers_in_parts() ? &last_good : nullptr);
    went_back_[index] = true;
  }
  return absl::OkStatus();
}

v1::World Simulation::DescriptionNow() const {
  v1::World now = description_;
  const std::shared_ptr<const Terrain> described =
      parts_.scene->ground ? parts_.scene->ground->described() : parts_.terrain;
  if (described == parts_.terrain) return now;
  now.mutable_terrain()->clear_solids();
  if (described->description)
    *now.mutable_terrain()->mutable_solids() = described->description->solids();
  return now;
}

v1::WorldInfo Simulation::InfoNow() const {
  v1::WorldInfo now = info_;
  if (parts_.scene->ground) *now.mutable_terrain() = Describe(*parts_.scene->ground->now());
  return now;
}

v1::TerrainInfo Simulation::Describe(const Terrain& terrain) const {
  return InfoOf(terrain, parts_.layers);
}

void Simulation::TakeSnapshot() {
  if (const Ground* const ground = parts_.scene->ground.get()) {
    const auto before = std::exchange(snapshot_.terrain, ground->now());
    if (before && &before->described() != &snapshot_.terrain->described())
      *snapshot_.header.mutable_description() = DescriptionNow();
  }
  snapshot_.header.set_tick(tick_);
  snapshot_.header.set_scene(parts_.scene->Save());
  snapshot_.header.set_elapsed_s(elapsed_s());
  snapshot_.header.set_time_s(info_.start_time_s() + elapsed_s());
  for (size_t index = 0; index < parts_.layers.size(); ++index) {
    parts_.layers[index]->Save(snapshot_.layers[index]);
  }
  went_back_.assign(parts_.layers.size(), false);
  snapshot_failure_.Update(CheckDevices());
}

absl::Status Simulation::CheckDevices() const {
  for (const auto& layer : parts_.layers) LW_RETURN_IF_ERROR(layer->stats().failure);
  return absl::OkStatus();
}

absl::Status Simulation::CheckSnapshot() const {
  for (const LayerSnapshot& layer : snapshot_.layers) {
    if (layer.kept) LW_RETURN_IF_ERROR(layer.kept->status());
  }
  return snapshot_failure_.ok() ? parts_.gpu_health() : snapshot_failure_;
}

absl::Status Simulation::Sample(const v1::SampleRequest& request, v1::SampleResponse& response) {
  response.set_tick(tick_);
  response.set_time_s(info_.start_time_s() + elapsed_s());
  LW_RETURN_IF_ERROR(CheckSamplePlaces(request, info_.layers(0).tiles().graph_cells()));
  const auto is_wet = [](const v1::LayerInfo& layer) {
    return layer.has_river() || layer.has_ocean() || layer.has_volumes();
  };
  if (request.water_only() && std::ranges::none_of(info_.layers(), is_wet)) {
    return Invalid("water_only is set, and this world has no river or ocean, and no volumes");
  }
  const int count = CountSamples(request);
  response.mutable_samples()->Reserve(count);
  for (int index = 0; index < count; ++index) response.add_samples();
  for (const auto& layer : parts_.layers) LW_RETURN_IF_ERROR(layer->Sample(request, response));
  return absl::OkStatus();
}

std::vector<v1::LayerState> Simulation::Report() const {
  std::vector<v1::LayerState> states;
  for (size_t index = 0; index < parts_.layers.size(); ++index) {
    v1::LayerState state;
    parts_.layers[index]->Report(state);
    // An empty one would still cost every frame its index.
    if (state.ByteSizeLong() == 0) continue;
    state.set_layer(index);
    states.push_back(std::move(state));
  }
  return states;
}

}  // namespace leeward
