#include <zlib.h>

#include <algorithm>
#include <cmath>

#include <google/protobuf/text_format.h>

#include "client/cache/sampler.h"
#include "client/cache/wind_cache.h"
#include "kernels/codec/flow_codec.h"
#include "leeward/v1/service.pb.h"
#include "tests/fuzz/targets.h"

namespace leeward::testing {
namespace {

// One tile at the ticks 2 and 4.
struct Payloads {
  std::string first, difference, second;
};

const Payloads& GoodPayloads() {
  static const Payloads payloads = [] {
    FlowEncoder encoder;
    const auto update = [&](TileVersion tick) {
      FlowTile tile{};
      for (int channel = 0; channel < kFlowChannels; ++channel) {
        for (int cell = 0; cell < kTileCells; ++cell) {
          tile.planes[channel][cell] = 0.5 + 0.3 * std::sin(channel + 0.002 * cell + tick);
        }
      }
      for (int column = 0; column < kTileColumns; ++column) tile.floor_m[column] = column % 8;
      for (int cell = 0; cell < kTileCells; cell += 5) tile.walls[cell] = cell % 32;
      encoder.Update(tile, tick);
      return encoder.EncodeWhole();
    };
    Payloads made{.first = update(2), .second = update(4)};
    made.difference = encoder.EncodeDifference(2, 4);
    return made;
  }();
  return payloads;
}

bool AllFinite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// What a receiver shows must be finite, and must not change when it refuses an input.
absl::StatusOr<bool> Judge(const absl::Status& status, const std::vector<float>& before,
                           const std::vector<float>& after) {
  if (!AllFinite(after)) return absl::InternalError("a value is not finite");
  if (!status.ok() && after != before) return absl::InternalError("a refusal changed the values");
  return status.ok();
}

std::vector<float> Values(const FlowDecoder& decoder) {
  FlowTile tile;
  decoder.Reconstruct(tile);
  std::vector<float> values(tile.floor_m, tile.floor_m + kTileColumns);
  for (const auto& plane : tile.planes) values.insert(values.end(), plane, plane + kTileCells);
  return values;
}

absl::StatusOr<bool> RunDecoder(std::string_view input) {
  FlowDecoder decoder;
  if (absl::Status status = decoder.Apply(GoodPayloads().first); !status.ok()) return status;
  const std::vector<float> before = Values(decoder);
  const absl::Status status = decoder.Apply(input);
  return Judge(status, before, Values(decoder));
}

std::vector<std::string> DecoderSeeds() {
  return {GoodPayloads().difference, GoodPayloads().second};
}

// At tick 2 it starts a stream with whole tiles, and at tick 4 it has their differences.
v1::Frame GoodFrame(int tick) {
  v1::Frame frame;
  google::protobuf::TextFormat::ParseFromString(R"(
      epoch: 9
      layers { wind { ambient_mps { x: 10 } gustiness: 0.2 drift_m { x: 1 } } }
      world {
        epoch: 9 start_time_s: 1000 tick_s: 0.05 ticks_per_frame: 2 gameplay_level: 1
        terrain { min_m {} max_m { x: 160 y: 80 z: 7 } sea_level_m: 1 }
        layers {
          name: "wind"
          tiles { origin_m { z: -1 } cell_m: 10 cells_x: 16 cells_y: 8 cells_z: 8 levels: 2 }
          wind { roughness_m: 0.03 sea_roughness_m: 0.0002 inflow_roughness_m: 0.03 }
        }
      })",
                                                &frame);
  frame.set_tick(tick);
  frame.set_time_s(1000 + 0.05 * tick);
  if (tick > 2) frame.clear_world();
  for (const int level : {0, 1}) {
    v1::TileUpdate& update = *frame.add_tiles();
    update.set_key(TileKey{.level = level}.Pack());
    update.set_span(tick - 2);
    update.set_payload(tick > 2 ? GoodPayloads().difference : GoodPayloads().first);
  }
  return frame;
}

std::vector<float> Values(const WindCache& cache, double time_s) {
  std::vector<float> values;
  for (const bool flag : {false, true}) {
    const Sampler sampler(cache, {.time_s = time_s, .gameplay = flag, .above_ground = flag});
    for (const Vec3d& point : {Vec3d{35, 42, 30}, {79, 1, 8}, {120, 70, 75}, {-500, 0, 900}}) {
      SampleInfo info;
      for (const Vec3f& wind : {sampler.Velocity(point, info), sampler.Gusty(point, info)}) {
        values.insert(values.end(), {wind.x, wind.y, wind.z});
      }
    }
  }
  return values;
}

// The input gets a true checksum, or nothing would reach the code behind that.
absl::StatusOr<bool> RunFrame(std::string_view input) {
  constexpr double kTimeS = 1000.15;
  static const v1::Frame first = GoodFrame(2);
  WindCache cache(16);
  if (absl::Status status = cache.Apply(first, 1); !status.ok()) return status;
  const std::vector<float> before = Values(cache, kTimeS);
  v1::PlayResponse response;
  response.set_frame(std::string(input));
  response.set_crc32(crc32_z(0, reinterpret_cast<const Bytef*>(input.data()), input.size()));
  const google::protobuf::LogSilencer quiet;
  const absl::Status status = cache.Apply(response, 1.1);
  if (!AllFinite(Values(cache, cache.Status(1.2).sample_time_s))) {
    return absl::InternalError("the present wind is not finite");
  }
  return Judge(status, before, Values(cache, kTimeS));
}

std::vector<std::string> FrameSeeds() {
  v1::Frame dropping = GoodFrame(4);
  dropping.add_dropped(dropping.tiles(1).key());
  dropping.mutable_tiles()->RemoveLast();
  return {GoodFrame(2).SerializeAsString(), GoodFrame(4).SerializeAsString(),
          dropping.SerializeAsString()};
}

}  // namespace

std::vector<FuzzTarget> StreamTargets() {
  return {{"flow_decoder", DecoderSeeds, RunDecoder}, {"frame", FrameSeeds, RunFrame}};
}

}  // namespace leeward::testing
