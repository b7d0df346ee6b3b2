#include "kernels/ocean/waves.h"

#include <algorithm>

#include "kernels/math/random.h"
#include "kernels/ocean/spectrum.h"

namespace leeward {
namespace {

using std::numbers::pi;

// A cascade hands over to the next at this many texels a wave, where linear blending is still good.
constexpr int kTexelsAWave = 8;
// The next one's band starts this many steps out. It is no simple ratio, so patches do not line up.
constexpr double kFirstStep = 4.1;
// So near the origin the spectrum changes within a step, and is averaged over a finer grid.
constexpr int kCoarseSteps = 12, kSubsteps = 6;
// Very long waves in shallow water would otherwise slide the whole surface about.
constexpr double kMostLeaning = 3;
constexpr double kFoamS = 3;
constexpr int kMostCycles = 65535;

// Calls `use(i, j)` for each different one of a wave vector's eight mirror images.
template <class Use>
void ForEachImage(int a, int b, const Use& use) {
  for (int image = 0; image < (a == b ? 4 : 8); ++image) {
    const int i = image < 4 ? a : b, j = image < 4 ? b : a;
    if ((image & 1 && i == 0) || (image & 2 && j == 0)) continue;
    use(image & 1 ? -i : i, image & 2 ? -j : j);
  }
}

// Calls `use(a, b)`, with a ≥ b ≥ 0, for the vectors that may hold a part of the band.
template <class Use>
void ForEachRing(const Cascade& cascade, const Use& use) {
  for (int a = 1; a < cascade.side / 2; ++a) {
    for (int b = 0; b <= a; ++b) {
      const double steps = std::hypot(a, b), slack = a <= kCoarseSteps ? 1 : 0;
      if (steps >= cascade.low - slack && steps < cascade.high + slack) use(a, b);
    }
  }
}

void SetConstants(const OceanParams& params, uint64_t index, Cascade& cascade) {
  const auto phase = [&](int i, int j) {
    return 2 * pi * RandomUnit(params.seed, (index << 20) + (i + 512) * uint64_t{1024} + j + 512);
  };
  ForEachRing(cascade, [&](int a, int b) {
    const double k = std::hypot(a, b) * cascade.k_step();
    const double cycles = std::round(Dispersion(k, params.depth_m) * ocean::kLoopS / (2 * pi));
    const double leaning = std::min(1 / std::tanh(k * params.depth_m), kMostLeaning) / k;
    ForEachImage(a, b, [&](int i, int j) {
      const double values[] = {std::min<double>(cycles, kMostCycles),
                               leaning,
                               std::cos(phase(i, j)),
                               std::sin(phase(i, j)),
                               std::cos(phase(-i, -j)),
                               -std::sin(phase(-i, -j))};
      for (int plane = 0; plane < ocean::kBefore; ++plane) {
        cascade.At(plane, i, j) = static_cast<float>(values[plane]);
      }
    });
  });
}

double MeanDensity(const Spectrum& spectrum, const Cascade& cascade, int i, int j) {
  double sum = 0;
  for (int row = 0; row < kSubsteps; ++row) {
    for (int column = 0; column < kSubsteps; ++column) {
      const double x = i - 0.5 + (column + 0.5) / kSubsteps, y = j - 0.5 + (row + 0.5) / kSubsteps;
      const double steps = std::hypot(x, y);
      if (steps < cascade.low || steps >= cascade.high) continue;
      sum += spectrum.Toward(spectrum.RingAt(steps * cascade.k_step()), x / steps, y / steps);
    }
  }
  return sum / (kSubsteps * kSubsteps);
}

}  // namespace

Waves::Waves(const OceanParams& params, double shortest_m) : params_(params) {
  const double handover = 1.0 * params.resolution / kTexelsAWave - 0.01;
  double size_m = params.size_m;
  for (int index = 0; index < params.cascades; ++index, size_m *= kFirstStep / handover) {
    Cascade cascade{size_m, index > 0 ? kFirstStep : 0,
                    index + 1 < params.cascades ? handover : 0.5 * params.resolution};
    if (shortest_m > 0) cascade.high = std::min(cascade.high, size_m / shortest_m);
    if (cascade.high <= cascade.low) break;
    // Each half is a whole number of the widest lanes.
    cascade.side = 32 * static_cast<int>(std::ceil(cascade.high / 16));
    cascade.planes.resize(size_t{ocean::kWavePlanes} * cascade.side * cascade.side);
    SetConstants(params, index, cascade);
    cascades_.push_back(std::move(cascade));
  }
}

void Waves::SetAmplitudes(const SeaWind& wind, int mark) {
  const Spectrum spectrum(params_, wind);
  const int plane = mark == 0 ? ocean::kBefore : ocean::kAfter;
  for (Cascade& cascade : cascades_) {
    cascade.variance_m2[mark] = cascade.slope_variance[mark] = 0;
    ForEachRing(cascade, [&](int a, int b) {
      const double steps = std::hypot(a, b), k = steps * cascade.k_step();
      const Spectrum::Ring ring = spectrum.RingAt(k);
      ForEachImage(a, b, [&](int i, int j) {
        const double density = a <= kCoarseSteps ? MeanDensity(spectrum, cascade, i, j)
                                                 : spectrum.Toward(ring, i / steps, j / steps);
        const double variance_m2 = density * cascade.k_step() * cascade.k_step();
        // The wave is 2 |A| cos(k·x - ωt + φ).
        cascade.At(plane, i, j) = cascade.At(plane + 1, -i, -j) =
            static_cast<float>(std::sqrt(variance_m2 / 2));
        cascade.variance_m2[mark] += variance_m2;
        cascade.slope_variance[mark] += variance_m2 * k * k;
      });
    });
  }
}

bool Waves::Set(const SeaMoment& moment) {
  moment_ = moment;
  bool changed = false;
  for (int mark = 0; mark < 2; ++mark) {
    const SeaWind& wind = mark == 0 ? moment.before : moment.after;
    if (winds_[mark] == wind) continue;
    changed = true;
    winds_[mark] = wind;
    if (winds_[1 - mark] != wind) {
      SetAmplitudes(wind, mark);
      continue;
    }
    for (Cascade& cascade : cascades_) {
      std::copy_n(&cascade.At(ocean::kAfter - 2 * mark, 0, 0), 2 * cascade.side * cascade.side,
                  &cascade.At(ocean::kBefore + 2 * mark, 0, 0));
      cascade.variance_m2[mark] = cascade.variance_m2[1 - mark];
      cascade.slope_variance[mark] = cascade.slope_variance[1 - mark];
    }
  }
  return changed;
}

double Waves::SignificantHeight() const {
  double before_m2 = 0, after_m2 = 0;
  for (const Cascade& cascade : cascades_) {
    before_m2 += cascade.variance_m2[0];
    after_m2 += cascade.variance_m2[1];
  }
  return 4 * std::lerp(std::sqrt(before_m2), std::sqrt(after_m2), moment_.share);
}

ocean::Evolution Waves::EvolutionOf(const Cascade& cascade) const {
  const double loops = moment_.time_s / ocean::kLoopS, share = loops - std::floor(loops);
  const double coarse = std::floor(share * 0x1p8) / 0x1p8,
               fine = std::floor(share * 0x1p16) / 0x1p16;
  return {{static_cast<float>(coarse), static_cast<float>(fine - coarse),
           static_cast<float>(share - fine)},
          moment_.share,
          static_cast<float>(params_.choppiness),
          static_cast<float>(cascade.k_step())};
}

// The Jacobian is nearly normal, so a threshold can give each cascade its part of the whitecaps
// that Monahan and O'Muircheartaigh (1980) found: 3.84e-6 U^3.41 of the sea.
ocean::Foaming Waves::FoamingOf(const Cascade& cascade, double since_s) const {
  const double wind_mps =
      std::lerp(moment_.before.speed_mps, moment_.after.speed_mps, moment_.share);
  const double cover = std::min(3.84e-6 * std::pow(wind_mps, 3.41), 0.3) / params_.cascades;
  double deviations = 0;
  for (int i = 0; i < 12; ++i) {
    const double further = deviations + std::ldexp(4.0, -i);
    if (std::erfc(further / std::numbers::sqrt2) / 2 > cover) deviations = further;
  }
  const double deviation =
      params_.choppiness *
      std::sqrt(std::lerp(cascade.slope_variance[0], cascade.slope_variance[1], moment_.share));
  return {static_cast<float>(std::exp(-std::abs(since_s) / kFoamS)),
          static_cast<float>(1 - deviations * deviation),
          static_cast<float>(deviation > 1e-6 ? 4 / deviation : 0)};
}

}  // namespace leeward
