// Until the last stage, cells have the numbers that they would have in the whole graph. Every list
// is sorted by those, so sums run in the order of a whole graph's.
#include "kernels/wind/part_bake.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "kernels/math/morton.h"
#include "kernels/ranks/curve.h"
#include "kernels/wind/bake.h"
#include "kernels/wind/portal_bake.h"
#include "kernels/wind/seam_bake.h"

namespace leeward {
namespace {

constexpr int kReportsALevel = 8;
// What a brick costs besides its runs of cells that have air, in those.
constexpr double kBrickOverhead = 2;

template <class T>
using ByRank = std::vector<std::vector<T>>;

template <class T>
void SortUnique(std::vector<T>& list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

template <class T>
std::vector<T> Flattened(const ByRank<T>& lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

// `order` has the old number of each brick.
template <class T>
void Permute(const std::vector<int32_t>& order, std::vector<T>& values) {
  const size_t each = order.empty() ? 0 : values.size() / order.size();
  std::vector<T> moved(values.size());
  for (size_t brick = 0; brick < order.size(); ++brick)
    std::copy_n(values.begin() + order[brick] * each, each, moved.begin() + brick * each);
  values = std::move(moved);
}

double WorkOf(const CellMap::AirBits& air) {
  double runs = kBrickOverhead;
  for (uint64_t slab : air) {
    for (; slab != 0; slab >>= kRunCells) runs += slab % (1 << kRunCells) != 0 ? 1 : 0;
  }
  return runs;
}

class PartBaker {
 public:
  PartBaker(const WindSite& site, Ranks& ranks, const std::function<bool(double)>& progress)
      : survey_(site),
        ranks_(ranks),
        progress_(progress),
        levels_(survey_.plan().levels()),
        parts_(levels_),
        lists_(levels_),
        graph_{std::vector<CellGraph>(levels_), std::vector<Seam>(levels_ - 1)} {}

  std::optional<GraphPart> Bake(int halo_depth, const CurveCuts* cuts) {
    for (int level = 0; level < levels_; ++level) {
      if (!MapWhole(level)) return std::nullopt;
    }
    ShareOut(cuts);
    for (int level = 0; level < levels_; ++level) {
      if (!BakeOwn(level)) return std::nullopt;
    }
    for (int level = 0; level < levels_; ++level) FindSeams(level);
    for (int level = 0; level < levels_; ++level) AddHalo(level, halo_depth);
    for (int level = 0; level < levels_; ++level) JoinSeams(level);
    GraphPart baked;
    for (int level = 0; level < levels_; ++level) {
      PlanHalos(level);
      parts_[level].passages = JoinPassages(level);
    }
    for (LevelPart& part : parts_)
      baked.levels.push_back(std::make_shared<LevelPart>(std::move(part)));
    baked.graph = std::move(graph_);
    return baked;
  }

 private:
  struct Lists {
    std::vector<Brick> bricks;  // Of the whole level.
    std::vector<int32_t> own;
    std::vector<CellIndex> ghosts;  // Its own.
    // Those whose accounts are its own, on the level's seams with the next and with the last.
    std::vector<SeamFace> fine_faces, coarse_faces;
    std::vector<CellIndex> read;
    // Of those, the ones that each other rank has; and those that each reads of this one's.
    ByRank<CellIndex> borrowed, lent;
  };

  int OwnerOf(int level, CellIndex cell) const { return parts_[level].owners[cell / kBrickCells]; }

  bool BakeInTurns(int level, std::span<const uint64_t> keys, CellGraph& graph) {
    for (size_t turn = 0; turn < kReportsALevel; ++turn) {
      const size_t first = keys.size() * turn / kReportsALevel;
      const size_t end = keys.size() * (turn + 1) / kReportsALevel;
      AddBricks(survey_, level, keys.subspan(first, end - first), graph);
      if (!progress_(++reports_ / (2.0 * levels_ * kReportsALevel))) return false;
    }
    return true;
  }

  // The work of a brick is known only once it is cut, so each rank first cuts an equal number.
  bool MapWhole(int level) {
    const std::vector<uint64_t> all = CandidateBricks(survey_, level);
    const size_t first = all.size() * ranks_.rank() / ranks_.size();
    const size_t end = all.size() * (ranks_.rank() + 1) / ranks_.size();
    CellGraph some;
    if (!BakeInTurns(level, std::span(all).subspan(first, end - first), some)) return false;
    std::vector<uint64_t> keys = ranks_.Join(some.map.keys());
    parts_[level].ranks = &ranks_;
    parts_[level].whole = {some.map.grid(), std::move(keys), ranks_.Join(some.map.air())};
    lists_[level].bricks = parts_[level].whole.LinkBricks();
    return true;
  }

  // By columns, since most seams are level. Each level takes half the steps of the one before.
  void ShareOut(const CurveCuts* given) {
    const auto along = [&](int level, int brick) {
      const Vec3i place = MortonPlace(parts_[level].whole.keys()[brick]);
      return AlongCurve(place.x << level, place.y << level);
    };
    std::vector<CurveCuts::Work> work;
    for (int level = 0; level < levels_; ++level) {
      const std::vector<CellMap::AirBits>& air = parts_[level].whole.air();
      for (int brick = 0; brick < std::ssize(air); ++brick)
        work.push_back({along(level, brick), std::ldexp(WorkOf(air[brick]), -level)});
    }
    const CurveCuts cuts = given != nullptr ? *given : CurveCuts(std::move(work), ranks_.size());
    for (int level = 0; level < levels_; ++level) {
      parts_[level].cuts = cuts;
      for (int brick = 0; brick < std::ssize(lists_[level].bricks); ++brick) {
        const int owner = parts_[level].owners.emplace_back(cuts.RankAt(along(level, brick)));
        if (owner == ranks_.rank()) lists_[level].own.push_back(brick);
      }
    }
  }

  std::vector<uint64_t> KeysOf(int level, const std::vector<int32_t>& bricks) const {
    std::vector<uint64_t> keys(bricks.size());
    std::ranges::transform(bricks, keys.begin(),
                           [&](int32_t brick) { return parts_[level].whole.keys()[brick]; });
    return keys;
  }

  bool BakeOwn(int level) {
    return BakeInTurns(level, KeysOf(level, lists_[level].own), graph_.levels[level]);
  }

  SiteSurvey::Sources SourcesOf(int level, CellIndex ghost) const {
    return survey_.SourcesOf(level, parts_[level].whole.PlaceOf(ghost));
  }

  // A face is found by its cell's rank, and goes to its account's. A ghost goes to its own.
  void FindSeams(int level) {
    ByRank<SeamFace> fine(ranks_.size()), coarse(ranks_.size());
    ByRank<CellIndex> ghosts(ranks_.size());
    if (levels_ > 1) {
      for (SeamFace face : FacesToGhosts(graph_.levels[level], parts_[level].whole)) {
        const SiteSurvey::Sources sources = SourcesOf(level, face.ghost);
        const bool is_fine = sources.level > level;
        face.account =
            is_fine ? parts_[sources.level].whole.CellAt(sources.places.back()) : face.cell;
        (is_fine ? fine : coarse)[OwnerOf(is_fine ? sources.level : level, face.account)].push_back(
            face);
        ghosts[OwnerOf(level, face.ghost)].push_back(face.ghost);
      }
    }
    Lists& lists = lists_[level];
    lists.fine_faces = Flattened(ranks_.Trade(fine));
    lists.coarse_faces = Flattened(ranks_.Trade(coarse));
    for (std::vector<SeamFace>* faces : {&lists.fine_faces, &lists.coarse_faces}) {
      std::ranges::sort(*faces, {}, [](const SeamFace& face) {
        return std::tuple(face.account, face.ghost, face.cell, face.face);
      });
      for (const SeamFace& face : *faces)
        lists.read.insert(lists.read.end(), {face.cell, face.ghost});
    }
    lists.ghosts = Flattened(ranks_.Trade(ghosts));
    SortUnique(lists.ghosts);
    for (const CellIndex ghost : lists.ghosts) {
      const SiteSurvey::Sources sources = SourcesOf(level, ghost);
      for (const Vec3i& place : sources.places)
        lists_[sources.level].read.push_back(parts_[sources.level].whole.CellAt(place));
    }
  }

  void ReadAcrossFaces(int level, int depth) {
    Lists& lists = lists_[level];
    for (const int32_t brick : lists.own) {
      for (int face = 0; face < kFaces; ++face) {
        const int32_t beyond = lists.bricks[brick].neighbors[face];
        if (parts_[level].owners[beyond] == ranks_.rank()) continue;
        for (int cell = 0; cell < kBrickCells; ++cell) {
          const int along = PlaceInBrick(cell)[face / 2];
          if ((face % 2 == 0 ? kBrickSide - 1 - along : along) < depth)
            lists.read.push_back(beyond * kBrickCells + cell);
        }
      }
    }
  }

  // Portals are few, so every rank has all their cells, and the bricks around them.
  void AddHalo(int level, int depth) {
    Lists& lists = lists_[level];
    const std::vector<CellIndex> linked = PortalCells(survey_, level, parts_[level].whole);
    ReadAcrossFaces(level, depth);
    lists.read.insert(lists.read.end(), linked.begin(), linked.end());
    SortUnique(lists.read);
    lists.borrowed.resize(ranks_.size());
    std::vector<int32_t> halo, edge;
    for (const CellIndex cell : lists.read) {
      if (OwnerOf(level, cell) != ranks_.rank())
        lists.borrowed[OwnerOf(level, cell)].push_back(cell);
      if (halo.empty() || halo.back() != cell / kBrickCells) halo.push_back(cell / kBrickCells);
    }
    lists.read = {};
    lists.lent = ranks_.Trade(lists.borrowed);
    for (const CellIndex cell : Flattened(lists.lent)) edge.push_back(cell / kBrickCells);
    for (const CellIndex cell : linked) {
      const Brick& brick = lists.bricks[cell / kBrickCells];
      halo.insert(halo.end(), std::begin(brick.neighbors), std::end(brick.neighbors));
      if (OwnerOf(level, cell) == ranks_.rank()) edge.push_back(cell / kBrickCells);
    }
    std::erase_if(halo,
                  [&](int32_t brick) { return parts_[level].owners[brick] == ranks_.rank(); });
    SortUnique(halo);
    SortUnique(edge);
    AddBricks(survey_, level, KeysOf(level, halo), graph_.levels[level]);
    Number(level, edge, halo);
    BakePortals(survey_, level, parts_[level].whole, graph_.levels[level]);
  }

  // The graph has the rank's own bricks and then the halo's. This moves the edge's to the front.
  void Number(int level, const std::vector<int32_t>& edge, const std::vector<int32_t>& halo) {
    LevelPart& part = parts_[level];
    CellGraph& graph = graph_.levels[level];
    std::vector<int32_t> bricks = lists_[level].own;
    part.edge_bricks = static_cast<int>(edge.size());
    part.own_bricks = static_cast<int>(bricks.size());
    bricks.insert(bricks.end(), halo.begin(), halo.end());
    std::vector<int32_t> order(bricks.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(
        order, [&](int32_t old) { return std::ranges::binary_search(edge, bricks[old]); });
    Permute(order, bricks);
    Permute(order, graph.shape_of);
    for (std::vector<float>* plane : {&graph.mixing, &graph.exposure, &graph.veer})
      Permute(order, *plane);
    graph.MapCells(part.whole.grid(), KeysOf(level, bricks));
    part.numbers.assign(part.owners.size(), -1);
    for (int number = 0; number < std::ssize(bricks); ++number)
      part.numbers[bricks[number]] = number;
    for (const int32_t brick : lists_[level].own) part.own_by_key.push_back(part.numbers[brick]);
  }

  void JoinSeams(int level) {
    const Lists& lists = lists_[level];
    for (const CellIndex ghost : lists.ghosts) {
      const SiteSurvey::Sources sources = SourcesOf(level, ghost);
      SeamSide& side =
          sources.level > level ? graph_.seams[level].fine : graph_.seams[level - 1].coarse;
      AddGhostSources(graph_.levels[level], parts_[level].Local(ghost),
                      graph_.levels[sources.level], sources.places, side.ghosts);
    }
    if (level > 0) Renumber(lists.coarse_faces, level, level, graph_.seams[level - 1].coarse);
    if (level + 1 == levels_) return;
    const std::vector<int32_t> order =
        Renumber(lists.fine_faces, level, level + 1, graph_.seams[level].fine);
    PlaceFaces(level);
    Permute(order, parts_[level].face_places);
  }

  // Returns the old place of each face.
  std::vector<int32_t> Renumber(std::vector<SeamFace> faces, int level, int account_level,
                                SeamSide& side) const {
    for (SeamFace& face : faces) {
      face.cell = parts_[level].Local(face.cell);
      face.ghost = parts_[level].Local(face.ghost);
      face.account = parts_[account_level].Local(face.account);
    }
    std::vector<int32_t> order(faces.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int32_t face) { return faces[face].account; });
    Permute(order, faces);
    side.faces = std::move(faces);
    return order;
  }

  // A checkpoint has a number for each fine face, in the order of the whole seam's.
  void PlaceFaces(int level) {
    struct Run {
      int32_t brick = 0, faces = 0;
    };
    std::vector<Run> own;
    for (const SeamFace& face : lists_[level].fine_faces) {
      if (own.empty() || own.back().brick != face.account / kBrickCells)
        own.push_back({face.account / kBrickCells});
      ++own.back().faces;
    }
    std::vector<Run> all = ranks_.Join(own);
    std::ranges::sort(all, {}, &Run::brick);
    LevelPart& part = parts_[level];
    for (const Run& run : all) {
      for (int face = 0; parts_[level + 1].owners[run.brick] == ranks_.rank() && face < run.faces;
           ++face)
        part.face_places.push_back(static_cast<int32_t>(part.whole_faces + face));
      part.whole_faces += run.faces;
    }
  }

  // Of the cells that ranks lend each other, those that their owners find `wanted`.
  HaloPlan PlanHalo(int level, const std::function<bool(CellIndex)>& wanted) {
    ByRank<CellIndex> sent = lists_[level].lent;
    for (std::vector<CellIndex>& cells : sent) std::erase_if(cells, std::not_fn(wanted));
    ByRank<CellIndex> received = ranks_.Trade(sent);
    HaloPlan plan;
    for (int peer = 0; peer < ranks_.size(); ++peer) {
      if (sent[peer].empty() && received[peer].empty()) continue;
      for (std::vector<CellIndex>* cells : {&sent[peer], &received[peer]}) {
        for (CellIndex& cell : *cells) cell = parts_[level].Local(cell);
      }
      plan.peers.push_back({peer, std::move(sent[peer]), std::move(received[peer])});
    }
    return plan;
  }

  void PlanHalos(int level) {
    const auto answers_for = [](const std::vector<SeamFace>& faces, CellIndex cell) {
      return std::ranges::binary_search(faces, cell, {}, &SeamFace::account);
    };
    const Lists& lists = lists_[level];
    LevelPart& part = parts_[level];
    part.merged = PlanHalo(level, [](CellIndex) { return true; });
    part.settled = PlanHalo(level, [&](CellIndex cell) {
      return level > 0 && (answers_for(lists.coarse_faces, cell) ||
                           answers_for(lists_[level - 1].fine_faces, cell));
    });
    part.ghosts = PlanHalo(
        level, [&](CellIndex cell) { return std::ranges::binary_search(lists.ghosts, cell); });
  }

  // An emitter's air may find its way round a wall through any rank's cells.
  Passages JoinPassages(int level) {
    const LevelPart& part = parts_[level];
    const std::vector<Passages::OfBrick> local = Passages::Survey(graph_.levels[level]);
    std::vector<Passages::OfBrick> own(part.own_by_key.size());
    std::ranges::transform(part.own_by_key, own.begin(),
                           [&](int32_t brick) { return local[brick]; });
    if (!ranks_.Any(std::ranges::any_of(own, &Passages::OfBrick::sheltered))) return {};
    const std::vector<Passages::OfBrick> joined = ranks_.Join(own);
    std::vector<int32_t> by_rank(joined.size());
    std::iota(by_rank.begin(), by_rank.end(), 0);
    std::ranges::stable_sort(by_rank, {}, [&](int32_t brick) { return part.owners[brick]; });
    std::vector<Passages::OfBrick> whole(joined.size());
    for (size_t i = 0; i < joined.size(); ++i) whole[by_rank[i]] = joined[i];
    return {part.whole, std::move(whole)};
  }

  const SiteSurvey survey_;
  Ranks& ranks_;
  const std::function<bool(double)>& progress_;
  const int levels_;
  std::vector<LevelPart> parts_;
  std::vector<Lists> lists_;
  NestedGraph graph_;
  int reports_ = 0;
};

}  // namespace

std::optional<GraphPart> BakePart(const WindSite& site, Ranks& ranks, bool second_order,
                                  const std::function<bool(double)>& progress,
                                  const CurveCuts* cuts) {
  return PartBaker(site, ranks, progress).Bake(second_order ? 2 : 1, cuts);
}

}  // namespace leeward
