#include <algorithm>

#include "kernels/mesh/weld.h"
#include "kernels/status.h"
#include "kernels/surface/fragments.h"
#include "kernels/surface/texel_graph.h"

namespace leeward::surface {
namespace {

constexpr int64_t kBytesPerFragment = 400;
// A cell with less of a texel, or narrower against the mesh's usual texel, would set the time step
// for all the others. It joins a neighbour.
constexpr float kLeastShare = 0.45f, kLeastWidth = 0.3f;
constexpr int kMostMergePasses = 12;
// The cosine of the angle between a texel's sides, under which it counts as square.
constexpr double kLeastSkew = 0.02;

void MergeSlivers(Fragments& cut) {
  struct Piece {
    float share = 0, area_m2 = 0, perimeter_m = 0, longest_m = 0;
    int nearest = kNowhere;
  };
  std::vector<Piece> pieces(cut.fragments.size());
  double shares = 0, area_m2 = 0;
  for (int index = 0; index < std::ssize(pieces); ++index) {
    const Fragment& fragment = cut.fragments[index];
    Piece& piece = pieces[cut.pieces.Find(index)];
    const bool mapped = cut.frames[fragment.triangle].along_u != Vec3d{};
    piece.share += mapped ? fragment.share : 1;
    piece.area_m2 += fragment.area_m2;
    shares += fragment.share;
    area_m2 += mapped ? fragment.area_m2 : 0;
  }
  const double least_m = kLeastWidth * std::sqrt(area_m2 / std::max(shares, 1.0));
  const auto is_sliver = [&](const Piece& piece) {
    return piece.share < kLeastShare || 4 * piece.area_m2 < least_m * piece.perimeter_m;
  };
  for (int pass = 0, merged = 1; pass < kMostMergePasses && merged > 0; ++pass) {
    for (Piece& piece : pieces) piece = {piece.share, piece.area_m2};
    for (const Face& face : cut.faces) {
      const int a = cut.pieces.Find(face.from);
      const int b = face.to == kNowhere ? kNowhere : cut.pieces.Find(face.to);
      for (const auto& [own, other] : {std::pair(a, b), {b, a}}) {
        if (own == other || own == kNowhere) continue;
        Piece& piece = pieces[own];
        piece.perimeter_m += face.length_m;
        if (other == kNowhere || face.length_m <= piece.longest_m) continue;
        piece.longest_m = face.length_m;
        piece.nearest = other;
      }
    }
    merged = 0;
    for (int index = 0; index < std::ssize(pieces); ++index) {
      const Piece& piece = pieces[index];
      if (piece.nearest == kNowhere || !is_sliver(piece)) continue;
      const int into = cut.pieces.Find(piece.nearest);
      if (into == index) continue;
      pieces[into].share += piece.share;
      pieces[into].area_m2 += piece.area_m2;
      cut.pieces.Join(index, into);
      ++merged;
    }
  }
}

uint64_t ZOrder(const Fragment& fragment) {
  const auto spread = [](int place) {
    uint64_t bits = static_cast<uint32_t>(place) ^ 0x80000000;
    bits = (bits | bits << 16) & 0x0000ffff0000ffff;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
  };
  return spread(fragment.x) | spread(fragment.y) << 1;
}

class Baker {
 public:
  Baker(Fragments cut, int resolution) : cut_(std::move(cut)), graph_{resolution} {}

  TexelGraph Bake() && {
    MergeSlivers(cut_);
    MakeCells();
    MakeLinks();
    AddDiagonals();
    MakeTiles();
    MapTexels();
    return std::move(graph_);
  }

 private:
  // Beside each link: the one before it of the same cell, and its faces' length and mean width.
  struct LinkSum {
    int before = -1;
    float length_m = 0, area_m2 = 0;
  };

  int ChartOf(const Fragment& fragment) const { return cut_.frames[fragment.triangle].chart; }

  void MakeCells() {
    const std::vector<Fragment>& fragments = cut_.fragments;
    std::vector<int> largest(fragments.size(), -1);
    for (int index = 0; index < std::ssize(fragments); ++index) {
      int& best = largest[cut_.pieces.Find(index)];
      if (best < 0 || fragments[index].area_m2 > fragments[best].area_m2) best = index;
    }
    std::vector<std::tuple<int, uint64_t, int>> order;
    for (const int index : largest) {
      if (index >= 0)
        order.emplace_back(ChartOf(fragments[index]), ZOrder(fragments[index]), index);
    }
    std::ranges::sort(order);
    cell_of_.resize(fragments.size());
    for (const auto& [chart, key, index] : order) {
      cell_of_[cut_.pieces.Find(index)] = static_cast<int>(mains_.size());
      mains_.push_back(fragments[index]);
    }
    graph_.cells.resize(mains_.size());
    for (int index = 0; index < std::ssize(fragments); ++index) {
      const Fragment& fragment = fragments[index];
      const int own = cell_of_[index] = cell_of_[cut_.pieces.Find(index)];
      TexelGraph::Cell& cell = graph_.cells[own];
      cell.area_m2 += fragment.area_m2;
      cell.centre_m += (fragment.centre_m - mains_[own].centre_m) * fragment.area_m2;
      cell.normal += Cast<float>(cut_.frames[fragment.triangle].normal) * fragment.area_m2;
    }
    for (size_t index = 0; index < mains_.size(); ++index) {
      TexelGraph::Cell& cell = graph_.cells[index];
      cell.area_m2 = std::max(cell.area_m2, 1e-20f);
      cell.centre_m = mains_[index].centre_m + cell.centre_m / cell.area_m2;
      cell.normal = Normalized(cell.normal / cell.area_m2);
      graph_.area_m2 += cell.area_m2;
    }
  }

  // A cell has a link to nowhere for each way that its open edges face.
  int LinkBetween(int a, int b, const Vec3f& outward = {}) {
    const int from = std::max(a, b), to = std::min(a, b);
    for (int link = last_links_[from]; link >= 0; link = sums_[link].before) {
      const TexelGraph::Link& other = graph_.links[link];
      if (other.to == to && (to != kNowhere || Dot(Normalized(other.across_m), outward) > 0.7f))
        return link;
    }
    graph_.links.push_back({from, to});
    sums_.push_back({std::exchange(last_links_[from], static_cast<int>(sums_.size()))});
    return last_links_[from];
  }

  // A conductance is the face's length over the texels' width d_ref, times the relative distance
  // weight min(d_ref / d, 1), with d the distance between the cells' centres. Both are measured
  // across the face. A d_ref that is the mean over all of a texel's neighbours would slow every
  // stretched texel along its length.
  void MakeLinks() {
    last_links_.assign(mains_.size(), -1);
    graph_.links.reserve(3 * mains_.size());
    sums_.reserve(3 * mains_.size());
    for (const Face& face : cut_.faces) {
      const int from = cell_of_[face.from], to = face.to == kNowhere ? kNowhere : cell_of_[face.to];
      if (from == to) continue;
      const int link = LinkBetween(from, to, face.across_m / face.length_m);
      graph_.links[link].across_m += from > to ? face.across_m : -face.across_m;
      sums_[link].length_m += face.length_m;
      sums_[link].area_m2 += face.length_m * face.width_m;
    }
    cut_.faces = {};
    for (size_t index = 0; index < sums_.size(); ++index) {
      TexelGraph::Link& link = graph_.links[index];
      if (link.to == kNowhere) continue;
      const TexelGraph::Cell &from = graph_.cells[link.from], &to = graph_.cells[link.to];
      const float length_m = sums_[index].length_m;
      const float reference_m = std::max(sums_[index].area_m2 / length_m,
                                         std::sqrt(std::min(from.area_m2, to.area_m2)) / 8);
      const float distance_m = Abs(Dot(to.centre_m - from.centre_m, Normalized(link.across_m)));
      link.conductance = length_m / reference_m * Min(reference_m / distance_m, 1.0f);
    }
  }

  // Between sheared texels, four links would spread a drop into an ellipse. With a and c the
  // conductances along u and v, and b = -u·v / area, it is round again when the short diagonal has
  // |b| and the sides lose as much (Selling's decomposition). Where that would make a side
  // negative, the diagonal gets less, and all are scaled to keep the mean rate.
  void AddDiagonals() {
    std::vector<std::array<int, 2>> next(mains_.size(), {-1, -1});
    for (const TexelGraph::Link& link : graph_.links) {
      if (link.to == kNowhere) continue;
      const Fragment &from = mains_[link.from], &to = mains_[link.to];
      const int east = from.x - to.x, north = from.y - to.y;
      if (ChartOf(from) != ChartOf(to) || std::abs(east) + std::abs(north) != 1) continue;
      const auto [low, high] =
          east + north > 0 ? std::pair(link.to, link.from) : std::pair(link.from, link.to);
      next[low][std::abs(north)] = high;
    }
    const auto add = [&](int a, int b, double conductance) {
      graph_.links[LinkBetween(a, b)].conductance += static_cast<float>(conductance);
    };
    for (int cell = 0; cell < std::ssize(mains_); ++cell) {
      const auto [east, north] = next[cell];
      if (east < 0 || north < 0 || next[east][1] < 0 || next[east][1] != next[north][0]) continue;
      const int far = next[east][1];
      const TexelFrame& frame = cut_.frames[mains_[cell].triangle];
      const Vec3d &u = frame.along_u, &v = frame.along_v;
      if (!(std::abs(Dot(u, v)) > kLeastSkew * Length(u) * Length(v))) continue;
      const double area = Length(Cross(u, v));
      const double a = Dot(v, v) / area, c = Dot(u, u) / area, b = std::abs(Dot(u, v)) / area;
      const double kept = std::min({a, b, c}), scale = 1 / (a * c - b * kept);
      Dot(u, v) < 0 ? add(cell, far, scale * kept) : add(east, north, scale * kept);
      for (const auto& [one, other] : {std::pair(cell, east), {north, far}})
        add(one, other, (scale * (a - kept) - a) / 2);
      for (const auto& [one, other] : {std::pair(cell, north), {east, far}})
        add(one, other, (scale * (c - kept) - c) / 2);
    }
    for (TexelGraph::Link& link : graph_.links) link.conductance = Max(link.conductance, 0.0f);
  }

  void MakeTiles() {
    for (size_t index = 0; index < mains_.size(); ++index) {
      const TexelGraph::Cell& cell = graph_.cells[index];
      const Vec3d centre_m = Cast<double>(cell.centre_m);
      if (index % kTileTexels == 0) graph_.tiles.push_back({{centre_m, centre_m}});
      TexelGraph::Tile& tile = graph_.tiles.back();
      const TexelFrame& frame = cut_.frames[mains_[index].triangle];
      tile.bounds = tile.bounds.With(centre_m);
      const double side_m = std::sqrt(cell.area_m2);
      const double longest_m = Max(Length(frame.along_u), Length(frame.along_v));
      tile.widest_m = Max(tile.widest_m, static_cast<float>(Clamp(longest_m, side_m, 4 * side_m)));
    }
    for (const TexelGraph::Link& link : graph_.links) {
      const int a = link.from / kTileTexels, b = link.to / kTileTexels;
      if (link.to == kNowhere || a == b || std::ranges::count(graph_.tiles[a].beside, b) > 0)
        continue;
      graph_.tiles[a].beside.push_back(b);
      graph_.tiles[b].beside.push_back(a);
    }
  }

  void MapTexels() {
    const int side = graph_.resolution;
    const auto texel_of = [side](const Fragment& at) {
      return (at.x % side + side) % side + side * ((at.y % side + side) % side);
    };
    graph_.shown.assign(size_t{1} * side * side, -1);
    std::vector<float> best(graph_.shown.size(), -1), covered(graph_.shown.size());
    for (size_t index = 0; index < cut_.fragments.size(); ++index) {
      const Fragment& fragment = cut_.fragments[index];
      const int texel = texel_of(fragment);
      covered[texel] += fragment.share;
      if (fragment.share <= best[texel]) continue;
      best[texel] = fragment.share;
      graph_.shown[texel] = cell_of_[index];
    }
    double all = 0, shared = 0;
    for (size_t index = 0; index < cut_.fragments.size(); ++index) {
      const Fragment& fragment = cut_.fragments[index];
      const int texel = texel_of(fragment);
      all += fragment.share;
      if (covered[texel] < 1.25f) continue;
      shared += fragment.share;
      if (fragment.share > 0.2f && cell_of_[index] != graph_.shown[texel])
        graph_.overlaps.emplace_back(texel, cell_of_[index]);
    }
    graph_.overlap_share = shared / std::max(all, 1e-9);
  }

  Fragments cut_;
  TexelGraph graph_;
  std::vector<int> cell_of_;     // For each fragment.
  std::vector<Fragment> mains_;  // Each cell's largest.
  std::vector<int> last_links_;
  std::vector<LinkSum> sums_;
};

}  // namespace

absl::StatusOr<int64_t> BakeBytes(const Triangles& mesh, int resolution) {
  LW_ASSIGN_OR_RETURN(const int64_t fragments, CountFragments(mesh, resolution));
  return kBytesPerFragment * fragments + int64_t{16} * resolution * resolution;
}

absl::StatusOr<TexelGraph> Bake(const Triangles& mesh, int resolution) {
  LW_RETURN_IF_ERROR(CountFragments(mesh, resolution).status());
  TexelGraph graph = Baker(CutIntoFragments(mesh, resolution), resolution).Bake();
  if (graph.cells.empty())
    return Invalid("its triangles are all too small beside the whole; repair it");
  graph.bounds = BoundsOf(mesh.vertices);
  return graph;
}

}  // namespace leeward::surface
