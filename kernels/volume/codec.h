// A volume's quantised fields to bytes and back. docs/codec.md gives the format.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "kernels/codec/flow_codec.h"
#include "kernels/volume/cell_syntax.h"

namespace leeward {

// A tile of the volumes' layer starts with this, and that of this level holds a volume's state.
inline constexpr char kVolumeTileHeader = 0x17;
inline constexpr int kVolumeStateLevel = 7;
// No quantised field that is sent has more.
inline constexpr int64_t kMostQuantisedCells = 1 << 21;

// It remembers one change: in a fluid that moves, an older
// quantised field would predict little.
class VolumeEncoder {
 public:
  // For the quantised fields of that level of a volume with this box.
  VolumeEncoder(VolumeKind kind, const VolumeBox& finest, int level);

  // Returns whether the quantised field differs from the last one by enough to show. The first
  // always does.
  bool Update(const QuantisedVolume& quantised);
  // In its place, it can follow another encoder: first its whole quantised field, then its
  // differences.
  absl::Status Follow(std::string_view payload);
  std::string EncodeWhole() const { return Encode(true); }
  // From before the last change.
  std::string EncodeDifference() const { return Encode(false); }

 private:
  std::string Encode(bool whole) const;

  const VolumeKind kind_;
  const VolumeBox box_;
  const int flow_level_;
  codec::CellCodes before_, codes_;
  std::deque<FlowEncoder> flows_;
  std::vector<Drop> spray_;
  TileVersion version_ = 0;
  std::vector<TileVersion> flows_before_;
};

class VolumeDecoder {
 public:
  VolumeDecoder(VolumeKind kind, const VolumeBox& finest, int level);

  // Takes a whole quantised field, or a difference from the last one. After an error it needs a
  // whole one.
  absl::StatusOr<QuantisedVolume> Apply(std::string_view payload);

 private:
  bool Read(std::string_view bytes, bool whole, QuantisedVolume& quantised);

  const VolumeKind kind_;
  const VolumeBox box_;
  const int flow_level_;
  codec::CellCodes codes_;
  std::deque<FlowDecoder> flows_;
};

}  // namespace leeward
