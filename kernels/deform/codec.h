// A body's skin as clients get it, and its codec. docs/deformables.md has the format.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/math/vector.h"

namespace leeward::deform {

// The first byte of a body's tile: the format's version.
inline constexpr char kTileHeader = 1;
// Its vertices are at level 0, and the loads on its pins at this one.
inline constexpr int kLoadLevel = 1;
inline constexpr int kMostShownVertices = 1 << 17;

// Rounding to this leaves a vertex within 4.8 mm.
inline constexpr double kStepM = 0.0055, kRestStepM = 0.00025;
inline constexpr double kBaseStepM = 8192;
inline constexpr int kMostSteps = 1 << 23;

// What changes only with a tear.
struct Topology {
  Vec3i base;       // In kBaseStepM. Vertices count from here.
  int corners = 3;  // Of a link or a triangle.
  std::vector<Vec3i> rests;
  std::vector<uint32_t> indices;

  friend bool operator==(const Topology&, const Topology&) = default;
};

std::string EncodeTopology(const Topology& topology);
absl::StatusOr<Topology> DecodeTopology(std::string_view bytes);

// Codes the vertices of one topology. Each is in kStepM from the base, and under kMostSteps.
class VertexCodec {
 public:
  explicit VertexCodec(Topology topology);

  const Topology& topology() const { return topology_; }
  // A vertex keeps its place in `before`, which may be null, while that is as near as any need be.
  std::vector<Vec3i> Quantise(const std::vector<Vec3d>& places_m,
                              const std::vector<Vec3i>* before) const;
  Vec3d PlaceOf(const Vec3i& steps) const {
    return Cast<double>(topology_.base) * kBaseStepM + Cast<double>(steps) * kStepM;
  }

  // `before` may be null, and must be the same for both.
  std::string Encode(const std::vector<Vec3i>* before, const std::vector<Vec3i>& after) const;
  absl::StatusOr<std::vector<Vec3i>> Decode(const std::vector<Vec3i>* before,
                                            std::string_view bytes) const;

 private:
  template <class Coder>
  bool Walk(Coder& coder, bool by_change, const std::vector<Vec3i>* before,
            std::vector<Vec3i>& after) const;

  Topology topology_;
  // Vertex i is near a + b - c, of three earlier ones.
  std::vector<std::array<int, 3>> guides_;
};

}  // namespace leeward::deform
