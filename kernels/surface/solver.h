// The film on one instance of a mesh. All is in the mesh's own axes.
#pragma once

#include "kernels/device/arrays.h"
#include "kernels/surface/device_graph.h"
#include "kernels/surface/material.h"

namespace leeward::surface {

inline constexpr float kRainFallMps = 7;

// What a surface stands in.
struct Climate {
  Vec3f down{0, 0, -1};
  Vec3f wind_mps;
  // The drops' velocity, and what they leave on level ground that stands still.
  Vec3f rain_mps{0, 0, -kRainFallMps};
  float rain_mm_per_s = 0;
  bool saturated = false;  // Nothing evaporates into such air.
};

struct Splash {
  Vec3f centre_m;
  float radius_m = 0;
  Vec3f direction;  // A unit vector, or zero to hit all sides.
};

// With the planes, all of a film's state.
struct FilmMemo {
  double injected_l = 0, drained_l = 0;
  int64_t limited = 0;
  std::vector<int32_t> awake;  // Tiles, in order.
};

class FilmSolver {
 public:
  // It starts dry, and sheltered from rain. The device and the graph must outlive it.
  FilmSolver(Device& device, const DeviceGraph& graph, const Material& material, int most_substeps);
  // The graph may be freed next, by a device that knows nothing of this one's queue.
  ~FilmSolver() { device_.Wait(); }

  static int64_t BytesFor(const DeviceGraph& graph) {
    return (kStatePlanes + 2) * graph.plane() * int64_t{sizeof(float)};
  }

  void Step(double dt_s, const Climate& climate);

  // The litres that a splash with a peak of 1 mm would add.
  double Catch(const Splash& splash) { return Splatter(splash, 0).lost; }
  void Add(const Splash& splash, double peak_mm);
  // The widest texel near a splash, or 0 if there is none.
  float WidestUnder(const Splash& splash) const;
  // Sets the share of the rain that reaches the cells from `first` on.
  void Expose(int64_t first, std::span<const float> shares);

  const TexelGraph& graph() const { return graph_.graph(); }
  const FilmMemo& memo() const { return memo_; }
  bool asleep() const { return memo_.awake.empty(); }
  bool sound() const { return std::isfinite(memo_.injected_l + memo_.drained_l); }
  int last_substeps() const { return last_substeps_; }
  // Of awake cells, in all substeps.
  int64_t updates() const { return updates_; }
  // Rises whenever the planes may have changed.
  int64_t revision() const { return revision_; }

  void Read(StatePlane plane, int64_t first, std::span<float> values) const {
    state_.Read(plane * graph_.plane() + first, values);
  }
  std::vector<float> Read(StatePlane plane) const;
  // Σ A s, of the film and of what has soaked in.
  double Litres() const;

  int64_t saved_floats() const { return state_.size(); }
  DeviceArrays Saved() const { return {&device_, {state_.const_view()}}; }
  // False, with no change, if they make no sense. With no planes it is dry.
  bool Restore(FilmMemo memo, std::span<const float> planes);

 private:
  std::vector<int32_t> TilesUnder(const Splash& splash) const;
  Totals Splatter(const Splash& splash, double peak_mm);
  Transport NextLaunch(Transport transport);
  // Waits for the last launch, and returns its totals.
  Totals FollowMarks(bool may_sleep);
  void Wake(int32_t tile);

  Device& device_;
  const DeviceGraph& graph_;
  const Material material_;
  const int most_substeps_;
  FilmMemo memo_;
  Buffer<float> state_, offers_, next_offers_;
  Buffer<int32_t> marks_, awake_, splashed_;
  std::vector<int32_t> host_marks_;
  PendingTotals launched_{device_};
  std::vector<bool> is_awake_;
  bool relisted_ = false;
  int stamp_ = 0, last_substeps_ = 0;
  int64_t updates_ = 0, revision_ = 0;
};

}  // namespace leeward::surface
