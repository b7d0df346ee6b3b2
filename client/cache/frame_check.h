// What a client makes sure of before it believes a frame.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/codec/cell_names.h"
#include "kernels/codec/tile.h"
#include "leeward/v1/service.pb.h"

namespace leeward {

// Checks the CRC-32, and parses the frame. DATA_LOSS if either fails.
absl::StatusOr<v1::Frame> OpenFrame(const v1::PlayResponse& response);

// DATA_LOSS unless the world's clock and layouts are finite and in range.
absl::Status CheckWorld(const v1::WorldInfo& world);

// DATA_LOSS unless the frame's times, states, keys and versions can belong to that checked world.
// It reads no payload.
absl::Status CheckFrame(const v1::Frame& frame, const v1::WorldInfo& world);

// DATA_LOSS, for a tile of such a thing.
absl::Status Senseless(const char* thing);

// Parses the payload of a thing that is sent whole, after the byte that gives its format.
absl::Status OpenGroupTile(const std::string& payload, char header, const char* thing,
                           google::protobuf::Message& tile);

// Of a collider or a pin.
template <class Load>
bool IsSaneLoad(const Load& load) {
  const auto is_vector = [](const auto& v) {
    return v.size() == 3 && IsFinite(Vec3f{v[0], v[1], v[2]});
  };
  return is_vector(load.force_n()) && is_vector(load.torque_nm());
}

inline bool IsWater(const v1::LayerInfo& layer) {
  return layer.has_river() || layer.has_ocean() || layer.has_swell() || layer.has_ripples() ||
         layer.has_coast();
}

inline Vec3d ToVector(const v1::Vec3& vector) { return {vector.x(), vector.y(), vector.z()}; }
inline void SetVector(const Vec3d& from, v1::Vec3* to) {
  to->set_x(from.x);
  to->set_y(from.y);
  to->set_z(from.z);
}

// For a checked world.
CellNames NamesOfCells(const v1::WorldInfo& world);

// For a layout of a checked world.
TileLayout ToLayout(const v1::TileLayout& layout);

}  // namespace leeward
