// The cloth near an SPH liquid, as points for the neighbour search, and the way back for its
// pushes.
#pragma once

#include <span>

#include "kernels/grid/frame.h"
#include "kernels/mesh/wet_cloth.h"

namespace leeward::sph {

class Cloths {
 public:
  // Liquid passes through the cloth that is left out.
  static constexpr int64_t kMostPoints = 1 << 16;

  // They go from their starts to their ends in that time, and must last until Part.
  void Meet(std::span<WetCloth> cloths, double span_s);
  bool empty() const { return cloths_.empty(); }
  // Of those within the bounds. It is negative if there are none.
  double TopSpeedMps(const Bounds& bounds_m) const;

  // The points that are now near these particles, as planes for a Store. `positions` are three
  // planes, and lie within the bounds.
  std::vector<float> Sample(const CellFrame& frame, const Bounds& bounds_m,
                            std::span<const float> positions);
  bool full() const { return std::ssize(points_) == kMostPoints; }
  // From particles of that mass, which touch one of those points.
  void Push(size_t point, const Vec3d& impulse_ns, double kg, double dt_s);
  void Pass(double dt_s) { elapsed_s_ += dt_s; }
  // Adds the means since Meet to their liquid loads.
  void Part();

 private:
  struct Point {
    size_t cloth = 0, triangle = 0;
    Vec3f shares;
  };
  struct Sums {
    Vec3d impulse_ns;
    double kg_s = 0;
  };

  std::span<WetCloth> cloths_;
  double span_s_ = 1, elapsed_s_ = 0;
  std::vector<Point> points_;
  std::vector<std::vector<Sums>> sums_;
};

}  // namespace leeward::sph
