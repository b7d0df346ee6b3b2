// Liquid as particles alone: smoothed particle hydrodynamics.
#pragma once

#include "kernels/particles/fluid.h"
#include "kernels/sph/cloths.h"
#include "kernels/sph/force_kernels.h"
#include "kernels/sph/steering_kernel.h"

namespace leeward {

struct SphParams {
  // The numbers are those of the contract.
  enum class Method { kDivergenceFree = 1, kPositionBased, kWeaklyCompressible };

  Method method = Method::kDivergenceFree;
  int iterations = 4;  // Of a position-based step.
  // The deepest that it will stand. It sets the stiffness and the step.
  double depth_m = 1;
  double density_kgm3 = 1000;
  double tension_npm = 0.072;
  double soak_s = HUGE_VAL;  // A particle goes once it has touched the static scene for so long.
  int64_t most_particles = 0;
};

class SphSolver final : public ParticleFluid {
 public:
  static int64_t BytesFor(const GridParams& grid, const SphParams& params);

  SphSolver(Device& device, const GridParams& grid, const SphParams& params,
            StaticScene scene = {});

  // Its velocity is the wind, which drags on spray and presses on surfaces from then on.
  void Surround(const Surroundings& surroundings) override;
  double StableStep(std::span<const VolumeEmitter> bodies) const override;
  sph::Cloths& cloths() { return cloths_; }
  // Whether cloth may touch it within a step.
  bool NearCloth() const { return ClothSpeed() >= 0; }

  // Each particle's neighbours and density, with 1 at rest, in the order in which they are saved.
  struct Survey {
    std::vector<std::vector<int32_t>> neighbours;
    std::vector<float> densities;
  };
  Survey TakeSurvey();

 private:
  using Method = SphParams::Method;

  void Move(double dt_s, std::span<const CellEmitter> before,
            std::span<const CellEmitter> impulses) override;
  int64_t Settle(int64_t first_new, const PendingTotals& culled,
                 std::span<const CellEmitter> drains) override;
  void Resume() override;
  void TakePushes(const particles::PushSums& sums, double dt_s) override;

  void QueueSort(particles::Store& store, bool culled);
  void PlaceCloth();
  void FindNeighbours(float dt_s);
  void Accelerate(float dt_s);
  void SumDensity(float elapsed_s, float stiffness, float relaxation);
  void Press(float elapsed_s, float dt_s);
  void Correct(sph::Predict::Stage stage, float dt_s, bool density, const TotalsTo& totals = {});
  void Advance(float dt_s, bool ends, const TotalsTo& totals = {});
  // These three move the particles, and return Advance's totals.
  Totals StepDivergenceFree(float dt_s);
  Totals StepPositionBased(float dt_s);
  Totals StepWeaklyCompressible(double dt_s);
  Totals EndStep(float dt_s);
  void QueueStages(float dt_s, double enough, const sph::Progress& expected);

  sph::Sorted SortedOf(const particles::Store& store) const;
  sph::Contacts contacts();
  sph::Neighbourhood Around(const Buffer<Quad>& points);
  double ClothSpeed() const;
  float EasingOver(float dt_s) const;

  const SphParams params_;
  const sph::Buckets buckets_;
  const sph::Lattice lattice_;
  // In cells and seconds. The head is the most pressure at rest, over the density, and the pace
  // is the speed of the shortest wave, of gravity or of tension.
  const double tension_, head_, pace_, sound_speed_, viscosity_;
  Buffer<Quad> points_, stiffened_, velocities_, next_velocities_;
  Buffer<Quad> fixed_, moving_, motions_, pushes_, scene_pushes_, surfaces_;
  Buffer<int32_t> movers_, neighbours_, lengths_;
  Buffer<float> densities_, compliances_, rates_;
  Buffer<Totals> totals_{device_, std::array<Totals, 1>()};
  Buffer<sph::Progress> progress_{device_, 1};
  Buffer<int32_t> skips_{device_, sph::kStages};
  sph::Progress last_progress_;
  Buffer<Quad> winds_{device_};
  sph::Air air_;
  sph::Cloths cloths_;
  std::optional<particles::Store> cloth_;
  bool touches_cloth_ = false;
};

}  // namespace leeward
