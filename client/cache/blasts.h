// Adds to samples what tiles lack of recent blasts.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "client/cache/published.h"
#include "client/cache/snapshot.h"

namespace leeward {

// Those that this client has sent, which it feels before the server has heard of them.
class OwnBlasts {
 public:
  // One thread at a time. Its time must be no earlier than the last one's.
  void Add(const TimedBlast& blast);

 private:
  friend class NearBlasts;

  std::vector<TimedBlast> newest_;
  Published<std::vector<TimedBlast>> published_;
  std::atomic<double> until_s_ = 0;  // After this, none matters.
};

// The blasts of one moment. It never blocks or allocates.
class NearBlasts {
 public:
  // With no `own`, every client that has the same tiles gets the same result.
  NearBlasts(const WindSnapshot& snapshot, const OwnBlasts* own, double time_s);

  bool empty() const { return told_.empty() && own_.empty(); }
  // Takes the velocity that a level's tiles gave. False if it lacked a tile that may have a wall.
  bool AddTo(const Vec3d& point_m, int level, Vec3f& velocity) const;

 private:
  enum class Sight { kClear, kBlocked, kUnknown };
  Sight SightOf(const Vec3d& from_m, const Vec3d& to_m, int level) const;
  bool IsOpenBetween(const Vec3d& a_m, const Vec3d& b_m, int level) const;
  Vec3f OffsetFrom(const TimedBlast& blast, const Vec3d& point_m) const;
  bool Reaches(const TimedBlast& blast, const Vec3d& point_m) const;
  bool IsOwn(const TimedBlast& told) const;
  // `gain` gives the outward speed to add, from what the point has over the blast's wind, and from
  // the wave there as a function of the seconds from now.
  template <class Gain>
  bool Push(const TimedBlast& blast, const Vec3d& point_m, int level, Vec3f& velocity,
            const Gain& gain) const;

  const WindSnapshot& snapshot_;
  double time_s_;
  std::optional<Published<std::vector<TimedBlast>>::Reader> reader_;
  std::span<const TimedBlast> told_, own_;
};

}  // namespace leeward
