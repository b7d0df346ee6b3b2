// The water's part of what a client receives.
#include <google/protobuf/text_format.h>

#include "client/water/water_sampler.h"
#include "leeward/v1/frames.pb.h"
#include "tests/fuzz/targets.h"

namespace leeward::testing {
namespace {

// One tile, whole at tick 2, and its difference at tick 4.
std::pair<std::string, std::string> GoodPayloads(SurfaceFormat format) {
  SurfaceEncoder encoder(format);
  SurfaceTile tile(format.size());
  std::string whole;
  for (const int tick : {2, 4}) {
    for (SurfacePlane& plane : tile) {
      for (int node = 0; node < kSurfaceNodes; ++node)
        plane[node] = 1 + std::sin(0.1 * node + tick);
    }
    encoder.Update(tile, tick);
    if (tick == 2) whole = encoder.EncodeWhole();
  }
  return {whole, encoder.EncodeDifference(2, 4)};
}

v1::Frame GoodFrame(int tick) {
  v1::Frame frame;
  google::protobuf::TextFormat::ParseFromString(R"(
      epoch: 9
      world {
        epoch: 9 start_time_s: 1000 tick_s: 0.05 ticks_per_frame: 2
        terrain { min_m {} max_m { x: 80 y: 80 z: 7 } sea_level_m: 3 }
        layers { tiles { cell_m: 10 cells_x: 8 cells_y: 8 cells_z: 1 levels: 1 } river {} }
        layers {
          index: 1 tiles { cell_m: 10 cells_x: 8 cells_y: 8 cells_z: 1 levels: 2 }
          ocean { waves { spectrum: SPECTRUM_TMA fetch_m: 1000 depth_m: 20 swell { period_s: 9 }
                          resolution: 64 cascades: 1 size_m: 100 } }
        }
        layers { index: 2 tiles { cell_m: 10 cells_x: 8 cells_y: 8 cells_z: 1 levels: 1 } ripples {} }
      })",
                                                &frame);
  frame.set_tick(tick);
  frame.set_time_s(1000 + 0.05 * tick);
  if (tick > 2) frame.clear_world();
  static const std::pair<std::string, std::string> payloads[] = {
      GoodPayloads(kRiverFormat), GoodPayloads(kSeabedFormat), GoodPayloads(kRippleFormat)};
  for (const auto& [whole, difference] : payloads) {
    const int layer = frame.tiles_size();
    v1::TileUpdate& update = *frame.add_tiles();
    update.set_key(TileKey{.layer = layer}.Pack());
    update.set_span(tick - 2);
    update.set_payload(tick > 2 ? difference : whole);
  }
  return frame;
}

absl::StatusOr<bool> RunFrame(std::string_view input) {
  WindCache wind(16);
  WaterCache water(16);
  const auto apply = [&](const v1::Frame& frame) {
    return wind.Apply(frame, 1).ok() && water.Apply(frame, wind, 1).ok();
  };
  if (!apply(GoodFrame(2))) return absl::InternalError("the first frame was refused");
  v1::Frame frame;
  const google::protobuf::LogSilencer quiet;
  const bool accepted = frame.ParseFromString(std::string(input)) && apply(frame);
  WaterSampler sampler(water, 1000.15);
  for (const double x_m : {-500.0, 0.0, 35.0, 80.0}) {
    const WaterPoint point = sampler.At(x_m, 42).water;
    if (!std::isfinite(point.height_m + point.depth_m) || !IsFinite(point.velocity_mps))
      return absl::InternalError("the water is not finite");
  }
  return accepted;
}

std::vector<std::string> FrameSeeds() {
  return {GoodFrame(2).SerializeAsString(), GoodFrame(4).SerializeAsString()};
}

}  // namespace

std::vector<FuzzTarget> WaterTargets() { return {{"water_frame", FrameSeeds, RunFrame}}; }

}  // namespace leeward::testing
