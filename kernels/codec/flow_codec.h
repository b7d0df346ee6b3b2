// Flow tiles to bytes and back. docs/codec.md gives the format.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/status/status.h>

#include "kernels/codec/demand.h"
#include "kernels/codec/tile.h"

namespace leeward {

namespace codec {
class Terms;
}

// Follows one tile on the server, as integer transform coefficients and their recent changes.
// Not thread-safe.
class FlowEncoder {
 public:
  // `quality`, from 0.25 to 8, divides every step.
  explicit FlowEncoder(double quality = 1);
  ~FlowEncoder();

  // Moves the coefficients that are past their dead zone. No version has the moves yet.
  void Take(const FlowTile& tile);
  // The same, with the moves that a quantiser elsewhere has made at `quality()`. The tile gives
  // only its floors and walls. One encoder takes one of the two forms.
  void Take(const codec::Terms& change, const FlowTile& tile);
  Demand demand() const;
  // The tile's floors or walls may have changed. If so, it starts again with no version.
  void Refit(const FlowTile& tile);
  // If any moves are over the cut, or this is the first call, they make the version `now`, and the
  // result is true. The others wait. `now` must grow from call to call.
  bool Publish(TileVersion now, float cut = 0);
  bool Update(const FlowTile& tile, TileVersion now) {
    Take(tile);
    return Publish(now);
  }
  // As it was rounded.
  float quality() const;
  // In place of Update, it can follow another encoder: first its whole tile, then its differences.
  absl::Status Follow(std::string_view payload, TileVersion now);
  TileVersion version() const;

  // The version that followed `from`, or 0 if `from` is the newest or no longer remembered.
  TileVersion After(TileVersion from) const;
  std::string EncodeWhole() const;
  // The exact difference. After(from) must not be 0, and `to` must be a later version.
  std::string EncodeDifference(TileVersion from, TileVersion to) const;

 private:
  struct State;

  void Enter(const codec::Terms& change, const FlowTile& tile);
  // Returns whether they have changed.
  bool SetConstants(const FlowTile& tile);

  std::unique_ptr<State> state_;
};

// Follows one tile on a client. Not thread-safe.
class FlowDecoder {
 public:
  FlowDecoder();
  ~FlowDecoder();

  // Takes a whole tile, or a difference from the version that it holds. An error changes nothing.
  absl::Status Apply(std::string_view payload);
  // Valid after the first successful Apply.
  void Reconstruct(FlowTile& tile) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace leeward
