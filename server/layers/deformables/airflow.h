// The wind that deformables meet, and the shadows that cloth casts in it.
#pragma once

#include "kernels/geometry/static_scene.h"
#include "server/layers/deformables/deformable.h"

namespace leeward {

// It lasts for one tick, and so do its arguments.
class Airflow {
 public:
  // Gives each deformable its wind. That is read upstream of it and of what carries it, since its
  // drag and lift already count its own disturbance.
  Airflow(const Tick& tick, const Deformables& list, const StaticScene& scene, double time_s);

  // After each step.
  void AddStep();
  // Gives the wind the reaction of each cloth's mean force, unless that is slight or is a blast's.
  void CastShadows() const;

 private:
  // What changes the wind: an emitter, a body's part or a cloth.
  struct Disturbance {
    enum class Kind { kFan, kCollider, kShadow };

    double DistanceTo(const Vec3d& point_m) const;

    Shape shape;
    Vec3d centre_m;
    Quaternionf rotation = Quaternionf::Identity();
    Kind kind = Kind::kShadow;
    Vec3f velocity_mps;
    double area_m2 = HUGE_VAL;  // Of a cloth.
  };
  struct Reader {
    Deformable* deformable = nullptr;
    Vec3d velocity_mps;  // Of its pins, or with none its mean.
    // Of it and all that carries it.
    Bounds zone;
    double area_m2 = 0;
    bool carried = false;
    double cell_m = 0;
    Vec3d wind_mps;  // The mean at its corners.
    Vec3d force_sum_n;
  };

  void ListDisturbances();
  std::vector<uint32_t> DisturbancesIn(const Bounds& bounds) const;
  void AddCarriers(Reader& reader) const;
  // False if it reads in place.
  bool AddPointsUpwind(const Reader& reader, const WindPoint& overhead,
                       std::vector<Vec3d>& points_m) const;
  double ClearShareOf(const Reader& reader, const Vec3d& way_m) const;

  const Tick& tick_;
  const StaticScene& scene_;
  std::vector<Reader> readers_;
  std::vector<Disturbance> disturbances_;
  BoundsTree tree_;
  int steps_ = 0;
};

}  // namespace leeward
