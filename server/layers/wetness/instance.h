// One wet surface in a world.
#pragma once

#include "leeward/store/v1/wetness.pb.h"
#include "server/layers/common/seat.h"
#include "server/layers/layer.h"
#include "server/layers/wetness/baked_mesh.h"
#include "server/layers/wetness/settings.h"
#include "server/layers/wetness/shelter.h"

namespace leeward {

// Times are seconds since tick 0.
class WetSurface {
 public:
  // Those of its tiles at one moment.
  struct Fields {
    std::vector<float> film_mm, soaked_mm;
    std::vector<v1::Drip> drips;
  };
  struct Sky {
    WindPoint wind;
    double rain_mm_per_h = 0;
    int rays = 0;
  };

  // `mesh` is its place among the layer's meshes. The device must outlive it.
  WetSurface(const v1::Surface& description, const SurfaceSettings& settings,
             std::shared_ptr<const BakedMesh> baked, int id, int mesh, Device& device);

  // These three are constant, and safe on any thread.
  const v1::SurfaceInstance& info() const { return info_; }
  const SurfaceSettings& settings() const { return settings_; }
  const BakedMesh& baked() const { return *baked_; }

  surface::FilmSolver& solver() { return solver_; }
  const surface::FilmSolver& solver() const { return solver_; }
  double state_s() const { return state_s_; }
  Motion motion() const { return Motion::From(motion_, since_s_); }
  Bounds BoundsAt(double time_s) const;

  void Apply(const Move& move, double time_s);
  // If it rides on a body, it moves as that does at the later time. If that has gone, it stays
  // where it was at the earlier. Returns whether its motion has changed.
  bool FollowBody(const Scene& scene, double last_s, double time_s);
  // Only water comes from the sky.
  bool takes_rain() const { return info_.preset() == v1::SurfaceMaterial::PRESET_WATER; }
  void ForgetShelter() { shelter_ = {}; }
  void Step(double until_s, const Sky& sky, const Terrain& terrain);
  void SkipTo(double time_s) { state_s_ = time_s; }

  std::shared_ptr<const Fields> ReadFields();
  v1::SurfaceTile State() const;
  v1::SurfaceReport Report(double time_s) const;
  // Replaces the sample if it has a texel within `nearest_m`, which it then lowers.
  void SampleAt(const Vec3d& point_m, double time_s, double& nearest_m,
                v1::PointSample& sample) const;

  void Save(store::v1::WetnessState::Surface& saved) const;
  // False if it makes no sense. What its description has changed since starts afresh.
  bool Restore(const store::v1::WetnessState::Surface& saved, std::span<const float> planes);
  bool RestoreFilm(const store::v1::WetnessState::Surface& saved, std::span<const float> planes);

 private:
  // In its body's axes.
  struct Seat {
    std::string owner;
    v1::Motion motion;
    double since_s = 0;
  };

  void SetMotion(const Motion& motion);
  std::vector<v1::Drip> Drips() const;
  uint64_t PlaceHash() const;

  const SurfaceSettings settings_;
  const std::shared_ptr<const BakedMesh> baked_;
  v1::SurfaceInstance info_;
  surface::FilmSolver solver_;
  Shelter shelter_;
  std::optional<Seat> seat_;
  v1::Motion motion_;  // In the world.
  double since_s_ = 0, state_s_ = 0;
  std::shared_ptr<const Fields> fields_;
  int64_t fields_revision_ = -1;
};

}  // namespace leeward
