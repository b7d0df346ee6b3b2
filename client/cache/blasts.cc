#include "client/cache/blasts.h"

#include <algorithm>
#include <ranges>

namespace leeward {
namespace {

constexpr size_t kMostOwn = 32;
// Of those that reach a point, the newest. That bounds a sample's cost, and the tiles have the
// rest.
constexpr int kMostAtAPoint = 2;
// The server's blast is the client's own if it is this near, and at most this much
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
    return gap_m.x * gap_m.x + gap_m.y * gap_m.y < kSameM * kSameM && told.time_s >= own.time_s &&
           told.time_s < own.time_s + kLongestEchoS;
  });
}

bool NearBlasts::Reaches(const TimedBlast& blast, const Vec3d& point_m) const {
  const Vec3f offset_m = OffsetFrom(blast, point_m);
  return Dot(offset_m, offset_m) < blast.wave.reach_m() * blast.wave.reach_m();
}

// A blast drifts with its wind.
Vec3f NearBlasts::OffsetFrom(const TimedBlast& blast, const Vec3d& point_m) const {
  return Cast<float>(point_m - blast.blast.position_m) -
         blast.blast.wind_mps * static_cast<float>(time_s_ - blast.time_s);
}

template <class Gain>
bool NearBlasts::Push(const TimedBlast& blast, const Vec3d& point_m, int level, Vec3f& velocity,
                      const Gain& gain) const {
  const auto seconds = static_cast<float>(time_s_ - blast.time_s);
  const Vec3f& wind_mps = blast.blast.wind_mps;
  const Vec3f offset_m = OffsetFrom(blast, point_m);
  const float distance_m = Length(offset_m);
  if (distance_m == 0) return true;
  const Vec3f outward = offset_m / distance_m;
  // The server raises the outward speed to the blast's, and so adds less downwind.
  const float share = std::clamp(1 - Dot(wind_mps, outward) / blast.blast.speed_mps, 0.0f, 2.0f);
  const float added_mps = gain(Dot(velocity - wind_mps, outward), [&](float later_s) {
    return share * blast.wave.OutwardAt(offset_m, distance_m, seconds + later_s);
  });
  if (added_mps == 0) return true;
  const Vec3d& centre_m = blast.blast.position_m;
  const Sight sight =
      IsOpenBetween(point_m, centre_m, level) ? Sight::kClear : SightOf(point_m, centre_m, level);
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
  int left = kMostAtAPoint;
  for (const TimedBlast& told : std::views::reverse(told_)) {
    if (!Reaches(told, point_m)) continue;
    known &= IsOwn(told) ? Push(told, point_m, level, velocity, cancel)
                         : Push(told, point_m, level, velocity, fill);
    if (--left == 0) break;
  }
  left = kMostAtAPoint;
  for (const TimedBlast& own : std::views::reverse(own_)) {
    if (own.time_s >= time_s_ || own.time_s + own.wave.lasts_s() <= time_s_ ||
        !Reaches(own, point_m))
      continue;
    Push(own, point_m, level, velocity, fill);
    if (--left == 0) break;
  }
  return known;
}

// Whether it has all the tiles of the box between two points, and none has a wall.
bool NearBlasts::IsOpenBetween(const Vec3d& a_m, const Vec3d& b_m, int level) const {
  const TileLayout& layout = snapshot_.world->layout;
  const double per_m = 1 / (kTileSide * layout.CellSize(level));
  Vec3i first, last;
  for (int axis = 0; axis < 3; ++axis) {
    const auto tile_at = [&](double place_m) {
      return static_cast<int>(std::clamp((place_m - layout.origin_m[axis]) * per_m, 0.0, 1e6));
    };
    first[axis] = tile_at(std::min(a_m[axis], b_m[axis]));
    last[axis] = tile_at(std::max(a_m[axis], b_m[axis]));
  }
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      const TileIndex::Column* column = snapshot_.tiles.Find(level, x, y);
      for (int z = first.z; z <= last.z; ++z) {
        const TileIndex::Entry* tile = column != nullptr ? column->Find(z) : nullptr;
        if (tile == nullptr || tile->history->versions.back().cells->has_walls) return false;
      }
    }
  }
  return true;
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
