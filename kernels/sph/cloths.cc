#include "kernels/sph/cloths.h"

#include "kernels/sph/contact_kernels.h"

namespace leeward::sph {
namespace {

// The liquid that moves with cloth is taken as this many times that which touches it, and this
// share of the mass whose weight it bears.
constexpr double kTouchingShare = 2, kBorneShare = 0.7, kEarthMps2 = 9.81;
constexpr int kMostSplits = 512;

// The blocks of 2³ cells that are within a cell of a particle, and a few others: its lattice wraps.
class Vicinity {
 public:
  explicit Vicinity(std::span<const float> positions) : near_(size_t{kSide} * kSide * kSide) {
    const size_t count = positions.size() / 3;
    for (size_t i = 0; i < count; ++i) {
      const Vec3f at{positions[i], positions[count + i], positions[2 * count + i]};
      for (int corner = 0; corner < 8; ++corner)
        near_[IndexOf(at + Cast<float>(Vec3i{corner % 2 * 2 - 1, (corner & 2) - 1,
                                             corner / 4 * 2 - 1}))] = true;
    }
  }
  bool Holds(const Vec3f& at) const { return near_[IndexOf(at)]; }

 private:
  static constexpr int kSide = 128;

  static size_t IndexOf(const Vec3f& at) {
    const auto block = [](float value) {
      return static_cast<size_t>(Clamp(value / 2 + 1024, 0.0f, 4096.0f)) % kSide;
    };
    return block(at.x) + kSide * (block(at.y) + kSide * block(at.z));
  }

  std::vector<bool> near_;
};

// Calls `visit(shares)` at the middles of the splits² equal parts of a triangle.
template <class Visit>
void ForEachPart(int splits, const Visit& visit) {
  for (int i = 0; i < splits; ++i) {
    for (int j = 0; j < 2 * (splits - i) - 1; ++j) {
      const float offset = j % 2 == 0 ? 1.0f / 3 : 2.0f / 3;
      const int column = j / 2;
      const float b = (i + offset) / splits, c = (column + offset) / splits;
      visit(Vec3f{1 - b - c, b, c});
    }
  }
}

}  // namespace

void Cloths::Meet(std::span<WetCloth> cloths, double span_s) {
  cloths_ = cloths;
  span_s_ = span_s;
  elapsed_s_ = 0;
  sums_.assign(cloths.size(), {});
}

double Cloths::TopSpeedMps(const Bounds& bounds_m) const {
  double top_m = -1;
  for (const WetCloth& cloth : cloths_) {
    if (!cloth.bounds_m.Overlaps(bounds_m)) continue;
    for (const Vec3f& move_m : cloth.moves_m) top_m = std::max<double>(top_m, Length(move_m));
  }
  return top_m / span_s_;
}

std::vector<float> Cloths::Sample(const CellFrame& frame, const Bounds& bounds_m,
                                  std::span<const float> positions) {
  const Vicinity vicinity(positions);
  points_.clear();
  std::vector<std::array<Vec3f, 3>> vectors;
  const double left = std::max(1 - elapsed_s_ / span_s_, 0.0);
  const auto per_s = static_cast<float>(1 / (span_s_ * frame.cell_m()));
  for (size_t index = 0; index < cloths_.size(); ++index) {
    const WetCloth& cloth = cloths_[index];
    if (!cloth.bounds_m.Overlaps(bounds_m)) continue;
    const auto place = [&](int vertex) {
      return cloth.places_m[vertex] - Cast<double>(cloth.moves_m[vertex]) * left;
    };
    for (size_t triangle = 0; triangle < cloth.triangles.size(); ++triangle) {
      const std::array<int32_t, 3>& corners = cloth.triangles[triangle];
      const Vec3d a_m = place(corners[0]), b_m = place(corners[1]), c_m = place(corners[2]);
      if (!Bounds{a_m, a_m}.With(b_m).With(c_m).Overlaps(bounds_m)) continue;
      const Vec3f a = frame.ToCells(a_m), b = frame.ToCells(b_m), c = frame.ToCells(c_m);
      const Vec3f normal = Normalized(Cross(b - a, c - a));
      const float longest = std::max({Length(b - a), Length(c - b), Length(a - c)});
      ForEachPart(
          static_cast<int>(Clamp<float>(std::ceil(longest / kClothSpacing), 1, kMostSplits)),
          [&](const Vec3f& shares) {
            const Vec3f at = a * shares.x + b * shares.y + c * shares.z;
            if (full() || !vicinity.Holds(at)) return;
            Vec3f move_m;
            for (int corner = 0; corner < 3; ++corner)
              move_m += cloth.moves_m[corners[corner]] * shares[corner];
            points_.push_back({index, triangle, shares});
            vectors.push_back({at, move_m * per_s, normal});
          });
    }
  }
  const size_t count = points_.size();
  std::vector<float> planes(kClothPlanes * count);
  for (size_t i = 0; i < count; ++i) {
    for (int plane = 0; plane < kClothPlanes; ++plane)
      planes[plane * count + i] = vectors[i][plane / 3][plane % 3];
  }
  return planes;
}

void Cloths::Push(size_t point, const Vec3d& impulse_ns, double kg, double dt_s) {
  const auto& [cloth, triangle, shares] = points_[point];
  sums_[cloth].resize(cloths_[cloth].places_m.size());
  for (int corner = 0; corner < 3; ++corner) {
    Sums& sums = sums_[cloth][cloths_[cloth].triangles[triangle][corner]];
    sums.impulse_ns += impulse_ns * double{shares[corner]};
    sums.kg_s += kg * dt_s * shares[corner];
  }
}

void Cloths::Part() {
  for (size_t index = 0; index < cloths_.size(); ++index) {
    std::vector<LiquidLoad>& liquid_loads = cloths_[index].liquid_loads;
    liquid_loads.resize(std::max(liquid_loads.size(), sums_[index].size()));
    for (size_t vertex = 0; vertex < sums_[index].size(); ++vertex) {
      const Sums& sums = sums_[index][vertex];
      const Vec3d force_n = sums.impulse_ns / elapsed_s_;
      if (!IsFinite(force_n)) continue;
      liquid_loads[vertex].force_n += Cast<float>(force_n);
      liquid_loads[vertex].added_kg += static_cast<float>(
          kTouchingShare * sums.kg_s / elapsed_s_ + kBorneShare * Length(force_n) / kEarthMps2);
    }
  }
  cloths_ = {};
}

}  // namespace leeward::sph
