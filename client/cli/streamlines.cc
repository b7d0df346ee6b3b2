#include "client/cli/streamlines.h"

namespace leeward::cli {
namespace {

constexpr double kCalmMps = 0.05;
constexpr size_t kLeastPoints = 3 * kStepsPerSpacing;

class Tracer {
 public:
  Tracer(const WindMap& map, double spacing_m)
      : map_(map),
        spacing_m_(spacing_m),
        columns_(static_cast<int>((map.high_m.x - map.low_m.x) / spacing_m) + 3),
        buckets_(columns_ * (static_cast<int>((map.high_m.y - map.low_m.y) / spacing_m) + 3)) {}

  // Grows lines beside each other from the seed, until there is no room for more.
  void Spread(const Vec3d& seed) {
    size_t next = lines_.size();
    for (TryLine(seed); next < lines_.size(); ++next) {
      for (size_t i = 1; i < lines_[next].size(); i += 2) {
        const Vec3d point = lines_[next][i];
        const Vec3d aside = Cross(Normalized(point - lines_[next][i - 1]), {0, 0, spacing_m_});
        TryLine(point + aside);
        TryLine(point - aside);
      }
    }
  }

  std::vector<Streamline> TakeLines() { return std::move(lines_); }

 private:
  struct Mark {
    Vec3d point;
    size_t line;
    int step;
  };

  // The buckets have a border, so that every point of the map has all eight neighbours.
  int BucketOf(const Vec3d& point) const {
    return (static_cast<int>((point.y - map_.low_m.y) / spacing_m_) + 1) * columns_ +
           static_cast<int>((point.x - map_.low_m.x) / spacing_m_) + 1;
  }

  // A line's own last few points do not crowd it, but its earlier turns around an eddy do.
  bool HasRoom(const Vec3d& point, int step, double room_m) const {
    if (!(point.x >= map_.low_m.x && point.x <= map_.high_m.x && point.y >= map_.low_m.y &&
          point.y <= map_.high_m.y)) {
      return false;
    }
    const int centre = BucketOf(point);
    for (int i = 0; i < 9; ++i) {
      for (const Mark& mark : buckets_[centre + (i / 3 - 1) * columns_ + i % 3 - 1]) {
        if (mark.line == lines_.size() && std::abs(mark.step - step) <= kStepsPerSpacing) continue;
        if (Length(mark.point - point) < room_m) return false;
      }
    }
    return true;
  }

  // Zero in a calm.
  Vec3d Heading(const Vec3d& point) const {
    Vec3d wind = map_.wind_mps.At(point.x, point.y);
    wind.z = 0;
    if (map_.is_water() && map_.wet.At(point.x, point.y) < 0.5) return {};
    return Length(wind) > kCalmMps ? Normalized(wind) : Vec3d{};
  }

  // By the midpoint rule, downwind or upwind as `sense` is 1 or -1.
  void Extend(Streamline& line, int sense) {
    const double step_m = sense * spacing_m_ / kStepsPerSpacing;
    for (int step = sense;; step += sense) {
      const Vec3d first = Heading(line.back());
      const Vec3d middle = Heading(line.back() + first * (step_m / 2));
      const Vec3d next = line.back() + middle * step_m;
      if (Dot(first, middle) < 0.8 || !HasRoom(next, step, spacing_m_ / 2)) return;
      line.push_back(next);
      buckets_[BucketOf(next)].push_back({next, lines_.size(), step});
    }
  }

  void TryLine(const Vec3d& seed) {
    if (!HasRoom(seed, 0, 0.95 * spacing_m_)) return;
    Streamline line = {seed};
    buckets_[BucketOf(seed)].push_back({seed, lines_.size(), 0});
    Extend(line, -1);
    std::ranges::reverse(line);
    Extend(line, 1);
    if (line.size() >= kLeastPoints) {
      lines_.push_back(std::move(line));
    } else {
      for (const Vec3d& point : line) buckets_[BucketOf(point)].pop_back();
    }
  }

  const WindMap& map_;
  double spacing_m_;
  int columns_;
  std::vector<std::vector<Mark>> buckets_;
  std::vector<Streamline> lines_;
};

}  // namespace

std::vector<Streamline> TraceStreamlines(const WindMap& map, double spacing_m) {
  Tracer tracer(map, spacing_m);
  tracer.Spread({(map.low_m.x + map.high_m.x) / 2, (map.low_m.y + map.high_m.y) / 2, 0});
  // A calm can cut parts of the map off from the centre.
  for (int row = 0; map.low_m.y + row * spacing_m < map.high_m.y; ++row) {
    for (int column = 0; map.low_m.x + column * spacing_m < map.high_m.x; ++column) {
      tracer.Spread(
          {map.low_m.x + (column + 0.5) * spacing_m, map.low_m.y + (row + 0.5) * spacing_m});
    }
  }
  return tracer.TakeLines();
}

}  // namespace leeward::cli
