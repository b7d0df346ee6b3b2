#include "kernels/bodies/probes.h"

namespace leeward {
namespace {

// Shared out among the parts by their volumes. Each part gets at least one.
constexpr int kUsualProbes = kMostProbes - kMostParts;
constexpr int kSamplesAlong = 4;

// The share of a small box, with these edges, that lies in a solid.
float Covered(const SolidPart& solid, const Vec3f& point_m, const Vec3f (&edges_m)[3]) {
  const Vec3f own = Rotate(Conjugate(solid.rotation), point_m - solid.centre_m);
  const float distance_m = solid.shape.Distance(own);
  if (Abs(distance_m) > Length(edges_m[0] + edges_m[1] + edges_m[2])) return distance_m < 0 ? 1 : 0;
  const Vec3f normal = Rotate(solid.rotation, solid.shape.NormalAt(own));
  float width_m = 0;
  for (const Vec3f& edge_m : edges_m) width_m += Abs(Dot(edge_m, normal));
  return Clamp(0.5f - distance_m / std::max(width_m, 1e-9f), 0.0f, 1.0f);
}

// The box around one part's solids, in that part's axes, cut into cells.
class PartLattice {
 public:
  PartLattice(std::span<const SolidPart> own, int most_cells) : turn_(own.front().rotation) {
    const auto centre_of = [&](const SolidPart& solid) {
      return Cast<double>(Rotate(Conjugate(turn_), solid.centre_m));
    };
    Bounds bounds{centre_of(own.front()), centre_of(own.front())};
    for (const SolidPart& solid : own) {
      const Vec3d half_m = Cast<double>(solid.shape.HalfExtents());
      bounds = bounds.With(centre_of(solid) - half_m).With(centre_of(solid) + half_m);
    }
    low_m_ = Cast<float>(bounds.low);
    size_m_ = Cast<float>(bounds.high - bounds.low);
    // By roots, so that a long hull still has enough across it to right itself.
    const auto need = [&](int axis) { return std::sqrt(size_m_[axis]) / cells_[axis]; };
    while (true) {
      const int axis = std::ranges::max({0, 1, 2}, {}, need);
      if (count() / cells_[axis] * (cells_[axis] + 1) > most_cells) break;
      ++cells_[axis];
    }
  }

  int count() const { return cells_.x * cells_.y * cells_.z; }
  float box_m3() const { return size_m_.x * size_m_.y * size_m_.z; }

  // Its drag is yet to be set. `whole` gains the share of the box that it has before any overlap.
  Probe ProbeAt(int cell, std::span<const SolidPart> own, std::span<const SolidPart> earlier,
                float& whole) const {
    const Vec3i place{cell % cells_.x, cell / cells_.x % cells_.y, cell / (cells_.x * cells_.y)};
    Vec3f step_m, edges_m[3];
    for (int axis = 0; axis < 3; ++axis) {
      edges_m[axis][axis] = step_m[axis] = size_m_[axis] / (cells_[axis] * kSamplesAlong);
      edges_m[axis] = Rotate(turn_, edges_m[axis]);
    }
    const auto point_at = [&](const Vec3f& samples) {
      Vec3f point_m = Rotate(turn_, low_m_);
      for (int axis = 0; axis < 3; ++axis)
        point_m += edges_m[axis] * (place[axis] * kSamplesAlong + samples[axis]);
      return point_m;
    };
    constexpr int kSamples = kSamplesAlong * kSamplesAlong * kSamplesAlong;
    float sum = 0;
    Vec3f first, second;  // Moments, in samples.
    for (int i = 0; i < kSamples; ++i) {
      const Vec3f at = Cast<float>(Vec3i{i % kSamplesAlong, i / kSamplesAlong % kSamplesAlong,
                                         i / (kSamplesAlong * kSamplesAlong)}) +
                       Vec3f{0.5f, 0.5f, 0.5f};
      float share = 0;
      for (const SolidPart& solid : own) share += Covered(solid, point_at(at), edges_m);
      share = std::min(share, 1.0f);
      whole += share / (kSamples * count());
      for (size_t other = 0; other < earlier.size() && share > 0; ++other)
        share *= 1 - Covered(earlier[other], point_at(at), edges_m);
      sum += share;
      first += at * share;
      second += Vec3f{at.x * at.x, at.y * at.y, at.z * at.z} * share;
    }
    if (!(sum > 0)) return {};
    const Vec3f mean = first / sum;
    Probe probe{.centre_m = point_at(mean), .volume_m3 = box_m3() * sum / (kSamples * count())};
    for (int axis = 0; axis < 3; ++axis) {
      const float variance = std::max(second[axis] / sum - mean[axis] * mean[axis], 0.0f);
      probe.edges_m[axis] = edges_m[axis] * std::sqrt(12 * variance + 1);
    }
    return probe;
  }

  // Seen along each of the body's axes.
  Vec3f AreasOf(std::span<const SolidPart> own, float volume_m3) const {
    const bool simple = own.size() == 1;
    const Shape shape = simple ? own.front().shape : Shape::Box(size_m_);
    const float fullness = simple ? 1 : std::pow(volume_m3 / box_m3(), 1.0f / 3);
    Vec3f areas_m2;
    for (int axis = 0; axis < 3; ++axis) {
      Vec3f along;
      along[axis] = 1;
      areas_m2[axis] = fullness * shape.AreaSeenAlong(Rotate(Conjugate(turn_), along));
    }
    return areas_m2;
  }

 private:
  const Quaternionf turn_;
  Vec3f low_m_, size_m_;
  Vec3i cells_{1, 1, 1};
};

float VolumeOf(std::span<const SolidPart> solids) {
  float volume_m3 = 0;
  for (const SolidPart& solid : solids) volume_m3 += solid.shape.Volume();
  return volume_m3;
}

}  // namespace

std::vector<Probe> MakeProbes(std::span<const SolidPart> solids) {
  std::vector<Probe> probes;
  const float all_m3 = VolumeOf(solids);
  for (size_t first = 0, end = 0; first < solids.size(); first = end) {
    while (end < solids.size() && solids[end].part == solids[first].part) ++end;
    const std::span own = solids.subspan(first, end - first);
    const float volume_m3 = VolumeOf(own);
    const PartLattice lattice(own,
                              static_cast<int>(std::lround(kUsualProbes * (volume_m3 / all_m3))));
    const size_t begun = probes.size();
    float whole = 0;
    for (int cell = 0; cell < lattice.count(); ++cell) {
      const Probe probe = lattice.ProbeAt(cell, own, solids.first(first), whole);
      if (probe.volume_m3 > 0) probes.push_back(probe);
    }
    const Vec3f areas_m2 = lattice.AreasOf(own, volume_m3), &drag = own.front().drag;
    for (Probe& probe : std::span(probes).subspan(begun)) {
      const float share = probe.volume_m3 / (whole * lattice.box_m3());
      probe.volume_m3 = share * volume_m3;
      probe.drag_m2 = Vec3f{drag.x * areas_m2.x, drag.y * areas_m2.y, drag.z * areas_m2.z} * share;
      probe.part = own.front().part;
    }
  }
  return probes;
}

}  // namespace leeward
