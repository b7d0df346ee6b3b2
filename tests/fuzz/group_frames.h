// Frames of a layer whose things are sent whole.
#pragma once

#include <google/protobuf/text_format.h>

#include "client/cache/wind_cache.h"
#include "leeward/v1/frames.pb.h"
#include "tests/fuzz/targets.h"

namespace leeward::testing {

// Thing 1 is whole at tick 2, at level 0 and at the state's level, and changes at tick 4.
inline std::vector<v1::Frame> GroupFrames(const std::string& layer, int state_level,
                                          const std::string& whole, const std::string& change) {
  std::vector<v1::Frame> frames(2);
  google::protobuf::TextFormat::ParseFromString(
      "world {start_time_s: 1000 tick_s: 0.05 ticks_per_frame: 2 layers {" + layer + "}}",
      frames.data());
  for (int index = 0; index < 2; ++index) {
    frames[index].set_tick(2 + 2 * index);
    frames[index].set_time_s(1000.1 + 0.1 * index);
    for (const int level : {0, state_level}) {
      v1::TileUpdate& update = *frames[index].add_tiles();
      update.set_key(TileKey{0, level, {1, 0, 0}}.Pack());
      update.set_span(level == 0 ? 2 * index : 0);
      update.set_payload(update.span() == 0 ? whole : change);
    }
  }
  return frames;
}

// Whether the cache takes the input as the frame after `first`.
template <class Cache>
absl::StatusOr<bool> ApplyAfter(const v1::Frame& first, std::string_view input, Cache& cache) {
  WindCache wind(16);
  const auto apply = [&](const v1::Frame& frame) {
    return wind.Apply(frame, 1).ok() && cache.Apply(frame, wind).ok();
  };
  if (!apply(first)) return absl::InternalError("the first frame was refused");
  v1::Frame frame;
  const google::protobuf::LogSilencer quiet;
  return frame.ParseFromString(std::string(input)) && apply(frame);
}

}  // namespace leeward::testing
