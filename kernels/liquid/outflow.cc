#include "kernels/liquid/outflow.h"

#include <algorithm>

#include "kernels/particles/seeds.h"

namespace leeward::liquid {
namespace {

bool IsWithin(const Vec3f& at, const Vec3f& low, const Vec3f& high) {
  return at.x >= low.x && at.y >= low.y && at.z >= low.z && at.x < high.x && at.y < high.y &&
         at.z < high.z;
}

// The first of that kind that holds the point, or else the number of bodies.
size_t HolderOf(const Vec3f& at, std::span<const CellEmitter> bodies, VolumeEmitterKind kind) {
  const auto holds = [&](const CellEmitter& body) {
    return body.kind == kind && body.Distance(at - body.centre) < 0;
  };
  return std::ranges::find_if(bodies, holds) - bodies.begin();
}

}  // namespace

void AddSpills(const CellFrame& frame, int64_t first_new, Removals removed,
               std::vector<Parcel>& outflow) {
  for (const auto& [index, at] : removed) {
    if (index < first_new && !IsWithin(at, frame.low(), frame.high()))
      outflow.push_back({frame.ToWorld(at)});
  }
}

void AddExchange(const CellFrame& frame, std::span<const CellEmitter> bodies,
                 const NewParticles& added, Removals removed, std::vector<Parcel>& outflow) {
  const std::pair<Vec3f, Vec3f> unfed = particles::Seeds::Unfed(frame);
  // No source acts in the bands.
  const auto source_of = [&](const Vec3f& at) {
    return IsWithin(at, unfed.first, unfed.second)
               ? HolderOf(at, bodies, VolumeEmitterKind::kLiquidSource)
               : bodies.size();
  };
  std::vector<std::vector<Vec3f>> seeds(bodies.size());
  for (int64_t i = 0; i < added.count; ++i) {
    const Vec3f at = particles::PositionIn(added.planes, added.count, i);
    if (const size_t source = source_of(at); source < bodies.size()) seeds[source].push_back(at);
  }
  std::vector<double> undone(bodies.size());
  for (const auto& [index, at] : removed) {
    if (index < added.first && HolderOf(at, bodies, VolumeEmitterKind::kDrain) < bodies.size()) {
      outflow.push_back({frame.ToWorld(at), -1});
    } else if (const size_t source = source_of(at); source < bodies.size()) {
      ++undone[source];
    }
  }
  for (size_t source = 0; source < bodies.size(); ++source) {
    const auto count = static_cast<double>(seeds[source].size());
    for (const Vec3f& at : seeds[source])
      outflow.push_back({frame.ToWorld(at), 1 - undone[source] / count});
  }
}

}  // namespace leeward::liquid
