// The volumes' part of what a client receives.
#include <google/protobuf/text_format.h>

#include "client/volumes/volume_sampler.h"
#include "kernels/volume/mesh.h"
#include "tests/fuzz/group_frames.h"
#include "tests/scenes/volume_fields.h"

namespace leeward::testing {
namespace {

// A liquid and a gas, whole at tick 2 and changed at tick 4.
std::vector<v1::Frame> MakeFrames() {
  std::vector<v1::Frame> frames(2);
  google::protobuf::TextFormat::ParseFromString(
      "world {start_time_s: 1000 tick_s: 0.05 ticks_per_frame: 2 layers {volumes {}}}",
      frames.data());
  for (const VolumeKind kind : {VolumeKind::kLiquid, VolumeKind::kGas}) {
    VolumeEncoder encoder(kind, Ball(kind, 0).box, 2);
    for (int index = 0; index < 2; ++index) {
      encoder.Update(Quantise(Ball(kind, 0.7 + 0.2 * index), 2));
      v1::VolumeTile tile;
      google::protobuf::TextFormat::ParseFromString(
          "info {origin_m {x: 100 y: -50 z: 3} cell_m: 0.1 cells_x: 24 cells_y: 21 cells_z: 19}",
          &tile);
      tile.mutable_info()->set_kind(static_cast<v1::VolumeKind>(kind));
      tile.set_picture(index == 0 ? encoder.EncodeWhole() : encoder.EncodeDifference());
      frames[index].set_tick(2 + 2 * index);
      frames[index].set_time_s(1000.1 + 0.1 * index);
      v1::TileUpdate& update = *frames[index].add_tiles();
      update.set_key(TileKey{0, 2, {static_cast<int>(kind), 0, 0}}.Pack());
      update.set_span(2 * index);
      update.set_payload(kVolumeTileHeader + tile.SerializeAsString());
    }
  }
  return frames;
}

absl::StatusOr<bool> RunFrame(std::string_view input) {
  static const v1::Frame first = MakeFrames()[0];
  VolumeCache volumes;
  absl::StatusOr<bool> accepted = ApplyAfter(first, input, volumes);
  const VolumeSampler sampler(volumes, 1000.15);
  WaterReading reading;
  sampler.AddLiquid(kBallCentreM.x, kBallCentreM.y, reading);
  double sum =
      reading.water.height_m +
      Length(sampler.FlowAt(kBallCentreM, false).value_or(VolumeSampler::Felt{}).flow.velocity);
  for (const auto& [id, volume] : sampler.volumes()) {
    for (const auto& version : volume.versions)
      sum += MakeLiquidMesh(version.quantised->box, version.quantised->amount).VolumeM3();
  }
  if (!std::isfinite(sum)) return absl::InternalError("a volume is not finite");
  return accepted;
}

std::vector<std::string> FrameSeeds() {
  return {MakeFrames()[0].SerializeAsString(), MakeFrames()[1].SerializeAsString()};
}

}  // namespace

std::vector<FuzzTarget> VolumeTargets() { return {{"volume_frame", FrameSeeds, RunFrame}}; }

}  // namespace leeward::testing
