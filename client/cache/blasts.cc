#include "client/cache/blasts.h"

#include <algorithm>

namespace leeward {
namespace {

constexpr size_t kMostOwn = 32;
// The server's blast is the client's own if it is as strong, this near, and at most this much
// later.
constexpr double kSameM = 0.5, kLongestEchoS = 1;
constexpr double kOwnMattersS = kLongestEchoS + 2 * BlastWave::kLongestS;

}  // namespace

void OwnBlasts::Add(const TimedBlast& blast) {
  std::erase_if(newest_,
                [&](const TimedBlast& old) { return old.time_s + kOwnMattersS < blast.time_s; });
  if (newest_.size() == kMostOwn) newest_.erase(newest_.begin());
  newest_.push_back(blast);
  published_.Publish(newest_);
  until_s_ = blast.time_s + kOwnMattersS;
}

NearBlasts::NearBlasts(const WindSnapshot& snapshot, const OwnBlasts* own, double time_s)
    : snapshot_(snapshot), time_s_(time_s) {
  if (own != nullptr && time_s < own->until_s_.load(std::memory_order_relaxed))
    own_ = *reader_.emplace(own->published_);
  if (snapshot.blasts.empty()) return;
  // Tiles blend a blast in from a frame before it, and out until a frame after.
  const double blur_s = own_.empty() ? 0 : snapshot.world->ticks_per_frame * snapshot.world->tick_s;
  told_ = {std::ranges::find_if(snapshot.blasts,
                                [&](const TimedBlast& one) {
                                  return one.time_s + one.wave.lasts_s() + blur_s > time_s;
                                }),
           snapshot.blasts.end()};
  while (!told_.empty() && told_.back().time_s - blur_s >= time_s)
    told_ = told_.first(told_.size() - 1);
}

bool NearBlasts::IsOwn(const TimedBlast& told) const {
  return std::ranges::any_of(own_, [&](const TimedBlast& own) {
    const Vec3d gap_m = own.blast.position_m - told.blast.position_m;
    return own.blast.speed_mps == told.blast.speed_mps && std::hypot(gap_m.x, gap_m.y) < kSameM &&
           told.time_s >= own.time_s && told.time_s < own.time_s + kLongestEchoS;
  });
}

template <class Gain>
bool NearBlasts::Push(const TimedBlast& blast, const Vec3d& point_m, int level, Vec3f& velocity,
                      const Gain& gain) const {
  const auto seconds = static_cast<float>(time_s_ - blast.time_s);
  const Vec3f& wind_mps = blast.blast.wind_mps;
  const Vec3f offset_m = Cast<float>(point_m - blast.blast.position_m) - wind_mps * seconds;
  const float square = Dot(offset_m, offset_m), reach_m = blast.wave.reach_m();
  if (square >= reach_m * reach_m || square == 0) return true;
  const float distance_m = std::sqrt(square);
  const Vec3f outward = offset_m / distance_m;
  // The server raises the outward speed to the blast's, and so adds less downwind.
  const float share = std::clamp(1 - Dot(wind_mps, outward) / blast.blast.speed_mps, 0.0f, 2.0f);
  const float added_mps = gain(Dot(velocity - wind_mps, outward), [&](float later_s) {
    return share * blast.wave.OutwardAt(distance_m, seconds + later_s);
  });
  if (added_mps == 0) return true;
  const Sight sight = SightOf(point_m, blast.blast.position_m, level);
  if (sight != Sight::kBlocked) velocity += outward * added_mps;
  return sight != Sight::kUnknown;
}

bool NearBlasts::AddTo(const Vec3d& point_m, int level, Vec3f& velocity) const {
  const auto fill = [](float shown_mps, const auto& wave_at) {
    const float wave_mps = wave_at(0);
    return std::clamp(wave_mps - shown_mps, std::min(wave_mps, 0.0f), std::max(wave_mps, 0.0f));
  };
  // The client has felt its own already, so what the tiles now show of it is taken out.
  const auto frame_s =
      static_cast<float>(snapshot_.world->ticks_per_frame * snapshot_.world->tick_s);
  const auto cancel = [frame_s](float shown_mps, const auto& wave_at) {
    float least_mps = 0, most_mps = 0;
    for (const float frames : {-1.0f, -0.5f, 0.0f, 0.5f, 1.0f}) {
      const float wave_mps = wave_at(frames * frame_s);
      least_mps = std::min(least_mps, wave_mps);
      most_mps = std::max(most_mps, wave_mps);
    }
    return -std::clamp(shown_mps, least_mps, most_mps);
  };
  bool known = true;
  for (const TimedBlast& told : told_) {
    known &= IsOwn(told) ? Push(told, point_m, level, velocity, cancel)
                         : Push(told, point_m, level, velocity, fill);
  }
  for (const TimedBlast& own : own_) Push(own, point_m, level, velocity, fill);
  return known;
}

// Steps from cell to cell along the line, after Amanatides and Woo.
NearBlasts::Sight NearBlasts::SightOf(const Vec3d& from_m, const Vec3d& to_m, int level) const {
  const TileLayout& layout = snapshot_.world->layout;
  const Vec3i cells = layout.Cells(level);
  Vec3i cell, last;
  Vec3d next, stride;
  for (int axis = 0; axis < 3; ++axis) {
    const auto in_cells = [&](const Vec3d& place_m) {
      return std::clamp((place_m[axis] - layout.origin_m[axis]) / layout.CellSize(level), 0.0,
                        cells[axis] - 0.5);
    };
    const double from = in_cells(from_m), to = in_cells(to_m);
    cell[axis] = static_cast<int>(from), last[axis] = static_cast<int>(to);
    stride[axis] = 1 / std::max(std::fabs(to - from), 1e-9);
    next[axis] = stride[axis] * (to > from ? cell[axis] + 1 - from : from - cell[axis]);
  }
  Sight sight = Sight::kClear;
  const auto walls_at = [&](const Vec3i& at) -> int {
    const TileIndex::Column* column = snapshot_.tiles.Find(level, at.x >> 3, at.y >> 3);
    if (const std::optional<uint8_t> walls = TileIndex::WallsIn(column, at)) return *walls;
    // Under a column's tiles is the ground.
    if (column == nullptr || at.z >> 3 > column->tiles[0].z) sight = Sight::kUnknown;
    return 0;
  };
  for (int walls = walls_at(cell); cell != last;) {
    int axis = -1;
    for (int each = 0; each < 3; ++each) {
      if (cell[each] != last[each] && (axis < 0 || next[each] < next[axis])) axis = each;
    }
    const bool up = last[axis] > cell[axis];
    cell[axis] += up ? 1 : -1;
    next[axis] += stride[axis];
    const int before = std::exchange(walls, walls_at(cell));
    // A blast against a wall may be in a cell that counts as solid.
    if (((up ? before : walls) >> axis & 1) != 0 || ((walls & kInSolid) != 0 && cell != last))
      return Sight::kBlocked;
  }
  return sight;
}

}  // namespace leeward
