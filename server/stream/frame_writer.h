// Writes a v1::Frame field by field. Protobuf reads joined messages as one, so what all clients
// share is serialised once, and a payload is copied once.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "kernels/codec/tile.h"

namespace leeward {

class FrameWriter {
 public:
  // `header` is a serialised Frame of that tick.
  FrameWriter(std::string_view header, uint64_t tick);

  // These four take a serialised message.
  void AddWorld(std::string_view world);
  void AddTerrain(std::string_view terrain);
  void AddResult(std::string_view result);
  void AddFeed(std::string_view feed);

  // `fields` is a serialised Blast with no age.
  void AddBlast(uint64_t tick, std::string_view fields);
  void AddDropped(std::span<const uint64_t> keys);
  // `from` is 0 for a whole tile.
  void AddTile(uint64_t key, TileVersion from, TileVersion to, std::string_view payload);
  // What that would add.
  size_t TileBytes(uint64_t key, TileVersion from, TileVersion to, size_t payload_bytes) const;

  size_t size() const { return bytes_.size(); }
  // Adds at most kTrailerBytes.
  std::string Finish(uint64_t gameplay_behind, uint64_t water_behind, uint32_t fine_behind,
                     float delay_s) &&;
  static constexpr int kTrailerBytes = 18;

 private:
  size_t TileFieldBytes(uint64_t key, TileVersion from, TileVersion to, size_t payload_bytes) const;
  void AddVarint(uint64_t value);
  void AddNumber(int field, uint64_t value);
  void AddLength(int field, size_t length);

  std::string bytes_;
  uint64_t tick_;
};

}  // namespace leeward
