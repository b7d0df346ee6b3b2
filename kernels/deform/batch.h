// Bodies of one scheme, which step together on a device.
#pragma once

#include "kernels/deform/obstacles.h"
#include "kernels/deform/spring_kernels.h"
#include "kernels/deform/tables.h"
#include "kernels/device/sort.h"

namespace leeward::deform {

struct Counts {
  int64_t substeps = 0, projections = 0, tears = 0;
  int64_t iterations = 0, unconverged = 0;  // Of the implicit step's conjugate gradients.
};

// It takes the state from the bodies' models for each step, and puts it back.
class Batch {
 public:
  // The device and the bodies must outlive it.
  Batch(Device& device, std::vector<Body*> bodies);

  // From a time in the pins' motions. Returns false if a body has torn: the batch is then of no
  // use.
  bool Step(double time_s, double dt_s, const Environment& environment, Counts& counts);

 private:
  // In batch.cc: the algorithm.
  void Substep(int index, float dt_s, Counts& counts);
  void Project(const Pass& pass, bool first_substep, Counts& counts);
  void PullSprings(bool first_of_step, float dt_s, Counts& counts);
  void SolveImplicitly(float dt_s, Counts& counts);
  void CollideWithSelves(bool first_of_step, float dt_s);

  // In exchange.cc: between the models and the device.
  void Upload(double time_s, double dt_s, double substep_s, const Environment& environment);
  void UploadVertices(size_t body, double until_s, double dt_s);
  void AddLiquidLoads(size_t body, std::vector<Quad>& forces);
  void Fetch();
  void Download(double time_s, double substep_s);
  void DownloadAirForces();
  void DownloadTouches(double dt_s);
  void DownloadElements();
  bool TearOverloaded(int substeps, double substep_s, Counts& counts);

  Particles particles() {
    return {bases_.const_view(), points_.view(),     velocities_.view(),
            loads_.view(),       rows_.const_view(), tables_.group_bodies.const_view()};
  }

  Device& device_;
  Sorter sorter_{device_};
  const std::vector<Body*> bodies_;
  const Scheme scheme_;
  Tables tables_;
  Buffer<Quad> bases_, points_, velocities_, loads_, predicted_, winds_, forces_, walls_, nudges_;
  Buffer<Quad> residuals_, directions_, products_;
  Buffer<int32_t> keys_, order_, starts_, contacts_;
  Buffer<float> match_sums_;
  Buffer<int32_t> touched_;
  Buffer<Quad> touches_, liquid_loads_;
  Buffer<BodyRow> rows_;
  Buffer<CellEmitter> shapes_;
  Buffer<Grab> grabs_;
  std::vector<Quad> host_bases_, host_points_, host_velocities_, host_loads_, host_walls_;
  std::vector<Quad> host_rotations_, host_forces_, host_touches_;
  std::vector<int32_t> host_touched_;  // Empty in a step with no collider near.
  std::vector<CellEmitter> host_shapes_;
  // What steers the implicit step and the search for contacts.
  Buffer<Totals> product_{device_, 1}, finished_{device_, 1};
  Buffer<SpringSolve> solve_{device_, 1};
  Buffer<double> travel_{device_, 1};
  Buffer<int32_t> stop_{device_, std::array{1}};
  int last_iterations_ = 0;
};

}  // namespace leeward::deform
