// codec/town/cpu and codec/crag/cpu: how small a wind's stream is, how wrong, and what zfp makes of
// it.
#include <zfp.h>

#include <chrono>
#include <deque>
#include <vector>

#include <benchmark/benchmark.h>

#include "kernels/codec/channels.h"
#include "kernels/codec/flow_codec.h"
#include "tests/scenes/streamed_wind.h"

namespace leeward {
namespace {

using codec::Block;
using codec::Channels;
using testing::StreamedWind;

constexpr int kFrames = 100;
// zfp is searched for the right tolerance, so it sees only a few frames of each tile. Their start
// differs from tile to tile, so that together they cover the whole run.
constexpr int kZfpFrames = 6;
TileVersion FirstZfpFrame(size_t tile) { return 1 + 37 * tile % (kFrames - kZfpFrames + 1); }

// A unit dual quaternion, nine SH coefficients and a density, as floats.
constexpr double kRawTileBytes = 72.0 * kTileCells;

struct ChannelGroup {
  int first, end;
  const char* counter;
  double step;
};

constexpr ChannelGroup kGroups[] = {
    {kVelocity, kTwist, "rms_error_mps", codec::kVelocityStepMps},
    {kTwist, kIntensity, "twist_rms_error_deg", codec::kTwistStepDegrees},
    {kIntensity, kIntensity + 1, "gust_rms_error_mps", codec::kGustStepMps},
    {kIntensity + 1, kDensity, "lobe_rms_error_mps", codec::kLobeStepMps},
    {kDensity, kFlowChannels, "density_rms_error", codec::kDensityStep},
};

// The length of a group's error vector, over the cells of air, in steps.
class Errors {
 public:
  void Add(const ChannelGroup& group, const Channels& truth, const Channels& decoded,
           const Block& air) {
    for (int cell = 0; cell < kTileCells; ++cell) {
      double square = 0;
      for (int c = group.first; c < group.end; ++c) {
        square += air[cell] * std::pow(decoded[c][cell] - truth[c][cell], 2);
      }
      squares_ += square;
      worst_square_ = std::max(worst_square_, square);
      cells_ += air[cell];
    }
  }
  double rms() const { return std::sqrt(squares_ / cells_); }
  double worst() const { return std::sqrt(worst_square_); }

 private:
  double squares_ = 0, worst_square_ = 0, cells_ = 0;
};

template <class Work>
double Seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Every tile at every frame, from an encoder to a decoder. The first, whole tiles count too.
struct StreamRun {
  void Send(size_t index, const FlowTile& tile, TileVersion now) {
    FlowEncoder& encoder = encoders[index];
    const TileVersion from = encoder.version();
    bool changed = false;
    std::string payload;
    FlowTile decoded;
    update_s += Seconds([&] { changed = encoder.Update(tile, now); });
    encode_s += Seconds([&] {
      if (changed)
        payload = from == 0 ? encoder.EncodeWhole() : encoder.EncodeDifference(from, now);
    });
    decode_s += Seconds([&] {
      if (changed) status.Update(decoders[index].Apply(payload));
      decoders[index].Reconstruct(decoded);
    });
    bytes += payload.size();
    if (from == 0) whole_bytes += payload.size();

    Channels truth, got;
    codec::ToChannels(tile, 1, truth);
    codec::ToChannels(decoded, 1, got);
    for (size_t g = 0; g < std::size(kGroups); ++g)
      errors[g].Add(kGroups[g], truth, got, air[index]);
    wind.Add(kGroups[0], truth, {}, air[index]);
    if (now >= FirstZfpFrame(index) && zfp_frames[index].size() < kZfpFrames) {
      zfp_frames[index].push_back(truth);
    }
  }

  void Play(StreamedWind& source) {
    for (TileVersion now = 1; now <= kFrames; ++now) {
      const std::vector<FlowTile>& tiles = source.NextFrame();
      if (now == 1) {
        while (encoders.size() < tiles.size()) encoders.emplace_back(quality);
        decoders = std::vector<FlowDecoder>(tiles.size());
        air.resize(tiles.size());
        zfp_frames.resize(tiles.size());
        for (int i = 0; i < std::ssize(air) * kTileCells; ++i) {
          air[i / kTileCells][i % kTileCells] = source.IsAir(i / kTileCells, i % kTileCells);
        }
      }
      for (size_t i = 0; i < tiles.size(); ++i) Send(i, tiles[i], now);
    }
  }

  double quality = 1;
  std::deque<FlowEncoder> encoders;
  std::vector<FlowDecoder> decoders;
  std::vector<Block> air;                         // 1 or 0.
  std::vector<std::vector<Channels>> zfp_frames;  // For each tile.
  Errors wind;  // Of sending nothing, which shows that there was something to send.
  Errors errors[std::size(kGroups)];
  absl::Status status;
  double bytes = 0, whole_bytes = 0, update_s = 0, encode_s = 0, decode_s = 0;
};

// Replaces a block with what zfp keeps of it, and returns the bytes. zfp's tolerances are powers of
// two, so it is the values that are scaled. Headers and padding are not counted.
double ZfpRoundTrip(Block& block, double tolerance) {
  for (float& value : block) value /= tolerance;
  uint64_t buffer[kTileCells];
  bitstream* bits = stream_open(buffer, sizeof buffer);
  zfp_stream* zfp = zfp_stream_open(bits);
  zfp_stream_set_accuracy(zfp, 1);
  const auto for_each_cube = [&](const auto& code) {
    size_t total = 0;
    for (const int corner : {0, 4, 32, 36, 256, 260, 288, 292}) {
      total += code(zfp, &block[corner], 1, kTileSide, kTileColumns);
    }
    return total;
  };
  const size_t size = for_each_cube(zfp_encode_block_strided_float_3);
  zfp_stream_flush(zfp);
  zfp_stream_rewind(zfp);
  for_each_cube(zfp_decode_block_strided_float_3);
  zfp_stream_close(zfp);
  stream_close(bits);
  for (float& value : block) value *= tolerance;
  return size / 8.0;
}

struct ZfpResult {
  double tile_bytes = 0;
  Errors errors;
};

// With `differences`, zfp codes the change from what it last decoded. The first frame is free.
ZfpResult RunZfp(const StreamRun& run, const ChannelGroup& group, double tolerance,
                 bool differences) {
  ZfpResult result;
  const size_t tiles = run.air.size();
  for (size_t tile = 0; tile < tiles; ++tile) {
    Channels held{};
    for (int frame = 0; frame < kZfpFrames; ++frame) {
      const Channels& truth = run.zfp_frames[tile][frame];
      for (int c = group.first; c < group.end; ++c) {
        if (!differences) held[c].fill(0);
        Block change;
        for (int i = 0; i < kTileCells; ++i) change[i] = truth[c][i] - held[c][i];
        const double bytes = ZfpRoundTrip(change, tolerance);
        for (int i = 0; i < kTileCells; ++i) held[c][i] += change[i];
        if (frame > 0) result.tile_bytes += bytes / (tiles * (kZfpFrames - 1));
      }
      if (frame > 0) result.errors.Add(group, truth, held, run.air[tile]);
    }
  }
  return result;
}

// Gives each group the least tolerance, within 4%, at which zfp's RMS error is no less than ours.
void ReportZfp(const StreamRun& run, bool differences, const std::string& prefix,
               benchmark::UserCounters& counters) {
  double tile_bytes = 0;
  for (size_t g = 0; g < std::size(kGroups); ++g) {
    double low = 0.25, high = 32;
    for (int round = 0; round < 7; ++round) {
      const double middle = std::sqrt(low * high);
      const double rms = RunZfp(run, kGroups[g], middle, differences).errors.rms();
      (rms < run.errors[g].rms() ? low : high) = middle;
    }
    const ZfpResult result = RunZfp(run, kGroups[g], high, differences);
    tile_bytes += result.tile_bytes;
    if (g > 0) continue;
    counters[prefix + "rms_error_mps"] = result.errors.rms() * kGroups[g].step;
    counters[prefix + "max_error_mps"] = result.errors.worst() * kGroups[g].step;
  }
  counters[prefix + "ratio"] = kRawTileBytes / tile_bytes;
}

template <testing::WindScene (*kScene)(), int kQualityTenths = 10>
void StreamScene(benchmark::State& state) {
  StreamedWind source(kScene());
  StreamRun run;
  run.quality = kQualityTenths / 10.0;
  while (state.KeepRunning()) {
    run.Play(source);
    state.SetIterationTime(run.update_s + run.encode_s + run.decode_s);
  }
  if (!run.status.ok()) return state.SkipWithError(run.status.ToString().c_str());
  const double tiles = run.air.size(), sent = tiles * kFrames;
  benchmark::UserCounters& counters = state.counters;
  counters["tiles"] = tiles;
  counters["rms_speed_mps"] = run.wind.rms() * kGroups[0].step;
  counters["ratio"] = kRawTileBytes * sent / run.bytes;
  counters["whole_ratio"] = kRawTileBytes * tiles / run.whole_bytes;
  counters["max_error_mps"] = run.errors[0].worst() * kGroups[0].step;
  for (size_t g = 0; g < std::size(kGroups); ++g) {
    counters[kGroups[g].counter] = run.errors[g].rms() * kGroups[g].step;
  }
  counters["update_us"] = 1e6 * run.update_s / sent;
  counters["encode_us"] = 1e6 * run.encode_s / sent;
  counters["decode_us"] = 1e6 * run.decode_s / sent;
  ReportZfp(run, false, "zfp_", counters);
  ReportZfp(run, true, "zfp_difference_", counters);
}

void TimedByHand(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(StreamScene<testing::GustyTown>)->Name("codec/town/cpu")->Apply(TimedByHand);
BENCHMARK(StreamScene<testing::WindyCrag>)->Name("codec/crag/cpu")->Apply(TimedByHand);
BENCHMARK(StreamScene<testing::WindyCrag, 12>)->Name("codec/crag/finer/cpu")->Apply(TimedByHand);

}  // namespace
}  // namespace leeward
