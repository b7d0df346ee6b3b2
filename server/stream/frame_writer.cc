#include "server/stream/frame_writer.h"

#include <bit>
#include <utility>

#include "leeward/v1/frames.pb.h"

namespace leeward {
namespace {

enum WireType { kVarint = 0, kLengthDelimited = 2, kFixed32 = 5 };

constexpr size_t kUsualFrameBytes = 2048;

size_t VarintBytes(uint64_t value) { return (std::bit_width(value | 1) + 6) / 7; }

// Every tag here takes one byte, and a field that is 0 is left out.
size_t NumberBytes(uint64_t value) { return value == 0 ? 0 : 1 + VarintBytes(value); }
size_t DelimitedBytes(size_t length) { return 1 + VarintBytes(length) + length; }

uint64_t Span(TileVersion from, TileVersion to) { return from == 0 ? 0 : to - from; }

}  // namespace

FrameWriter::FrameWriter(std::string_view header, uint64_t tick) : tick_(tick) {
  bytes_.reserve(kUsualFrameBytes);
  bytes_ = header;
}

void FrameWriter::AddWorld(std::string_view world) {
  AddLength(v1::Frame::kWorldFieldNumber, world.size());
  bytes_ += world;
}

void FrameWriter::AddTerrain(std::string_view terrain) {
  AddLength(v1::Frame::kTerrainFieldNumber, terrain.size());
  bytes_ += terrain;
}

void FrameWriter::AddResult(std::string_view result) {
  AddLength(v1::Frame::kResultsFieldNumber, result.size());
  bytes_ += result;
}

void FrameWriter::AddFeed(std::string_view feed) {
  AddLength(v1::Frame::kFeedFieldNumber, feed.size());
  bytes_ += feed;
}

void FrameWriter::AddBlast(uint64_t tick, std::string_view fields) {
  AddLength(v1::Frame::kBlastsFieldNumber, NumberBytes(tick_ - tick) + fields.size());
  AddNumber(v1::Blast::kAgeFieldNumber, tick_ - tick);
  bytes_ += fields;
}

void FrameWriter::AddDropped(std::span<const uint64_t> keys) {
  if (keys.empty()) return;
  size_t length = 0;
  for (const uint64_t key : keys) length += VarintBytes(key);
  AddLength(v1::Frame::kDroppedFieldNumber, length);
  for (const uint64_t key : keys) AddVarint(key);
}

void FrameWriter::AddTile(uint64_t key, TileVersion from, TileVersion to,
                          std::string_view payload) {
  AddLength(v1::Frame::kTilesFieldNumber, TileFieldBytes(key, from, to, payload.size()));
  AddNumber(v1::TileUpdate::kKeyFieldNumber, key);
  AddNumber(v1::TileUpdate::kAgeFieldNumber, tick_ - to);
  AddNumber(v1::TileUpdate::kSpanFieldNumber, Span(from, to));
  AddLength(v1::TileUpdate::kPayloadFieldNumber, payload.size());
  bytes_ += payload;
}

size_t FrameWriter::TileBytes(uint64_t key, TileVersion from, TileVersion to,
                              size_t payload_bytes) const {
  return DelimitedBytes(TileFieldBytes(key, from, to, payload_bytes));
}

std::string FrameWriter::Finish(uint64_t gameplay_behind, uint64_t water_behind,
                                uint32_t fine_behind, float delay_s) && {
  AddNumber(v1::Frame::kGameplayBehindFieldNumber, gameplay_behind);
  AddNumber(v1::Frame::kWaterBehindFieldNumber, water_behind);
  AddNumber(v1::Frame::kFineBehindFieldNumber, fine_behind);
  AddVarint(v1::Frame::kDelaySFieldNumber << 3 | kFixed32);
  const auto bits = std::bit_cast<uint32_t>(delay_s);
  for (int shift = 0; shift < 32; shift += 8) bytes_ += static_cast<char>(bits >> shift);
  return std::move(bytes_);
}

size_t FrameWriter::TileFieldBytes(uint64_t key, TileVersion from, TileVersion to,
                                   size_t payload_bytes) const {
  return NumberBytes(key) + NumberBytes(tick_ - to) + NumberBytes(Span(from, to)) +
         DelimitedBytes(payload_bytes);
}

void FrameWriter::AddVarint(uint64_t value) {
  for (; value >= 128; value >>= 7) bytes_ += static_cast<char>(value | 128);
  bytes_ += static_cast<char>(value);
}

void FrameWriter::AddNumber(int field, uint64_t value) {
  if (value == 0) return;
  AddVarint(field << 3 | kVarint);
  AddVarint(value);
}

void FrameWriter::AddLength(int field, size_t length) {
  AddVarint(field << 3 | kLengthDelimited);
  AddVarint(length);
}

}  // namespace leeward
