#include "kernels/wind/seam_bake.h"

#include <algorithm>

#include "kernels/math/morton.h"

namespace leeward {
namespace {

float SpeedShare(const CellGraph& graph, CellIndex cell) {
  return Exposure{graph.exposure[cell], graph.veer.empty() ? 0 : graph.veer[cell]}.speed();
}

}  // namespace

std::vector<SeamFace> FacesToGhosts(const CellGraph& graph, const CellMap& whole,
                                    const std::vector<bool>& wanted) {
  const auto is_wanted = [&](int brick) { return wanted.empty() || wanted[brick]; };
  const std::vector<Brick> bricks = whole.LinkBricks();
  std::vector<SeamFace> faces;
  for (int own = 0; own < std::ssize(graph.shape_of); ++own) {
    const int brick = whole.BrickAt(MortonPlace(graph.map.keys()[own]));
    if (!is_wanted(brick) && std::ranges::none_of(bricks[brick].neighbors, is_wanted)) continue;
    const BrickShape& shape = graph.shapes[graph.shape_of[own]];
    for (CellIndex cell = brick * kBrickCells; cell < (brick + 1) * kBrickCells; ++cell) {
      for (int face = 0; face < kFaces && whole.IsAir(cell); ++face) {
        const float area = shape.area[face][cell % kBrickCells];
        const CellIndex beyond = CellBeyond(bricks[brick], cell, face);
        if (area > 0 && !whole.IsAir(beyond) && is_wanted(beyond / kBrickCells))
          faces.push_back({cell, beyond, face, area});
      }
    }
  }
  return faces;
}

// A ghost lies at another height than its sources do, so its velocity is
// scaled as the ambient wind is, and an undisturbed profile crosses a seam exactly.
void AddGhostSources(const CellGraph& own, CellIndex ghost, const CellGraph& other,
                     std::span<const Vec3i> places, std::vector<GhostSource>& sources) {
  float volume = 0, exposed_volume = 0;
  for (const Vec3i& place : places) {
    const CellIndex source = other.map.CellAt(place);
    volume += other.VolumeOf(source);
    exposed_volume += other.VolumeOf(source) * SpeedShare(other, source);
  }
  const float exposure = SpeedShare(own, ghost);
  const float scale = exposure > 0 && exposed_volume > 0
                          ? Clamp(exposure * volume / exposed_volume, 0.25f, 1.5f)
                          : 1;
  for (const Vec3i& place : places) {
    const CellIndex source = other.map.CellAt(place);
    const float weight = other.VolumeOf(source) / volume;
    sources.push_back({ghost, source, weight, weight * scale});
  }
}

std::vector<Seam> BakeSeams(const SiteSurvey& survey, const std::vector<CellGraph>& levels,
                            const StackChoice& chosen) {
  std::vector<Seam> seams(levels.size() - 1);
  for (int level = 0; level < std::ssize(levels) && !seams.empty(); ++level) {
    const CellGraph& graph = levels[level];
    std::vector<bool> wanted(chosen ? graph.map.keys().size() : 0);
    for (size_t brick = 0; brick < wanted.size(); ++brick) {
      const Vec3i place = MortonPlace(graph.map.keys()[brick]);
      wanted[brick] = chosen(level, place.x, place.y);
    }
    std::vector<SeamFace> faces = FacesToGhosts(graph, graph.map, wanted);
    std::ranges::stable_sort(faces, {}, &SeamFace::ghost);
    SeamSide* side = nullptr;
    bool is_fine = false;
    for (SeamFace& face : faces) {
      if (side == nullptr || side->ghosts.back().ghost != face.ghost) {
        const SiteSurvey::Sources sources = survey.SourcesOf(level, graph.map.PlaceOf(face.ghost));
        is_fine = sources.level > level;
        side = is_fine ? &seams[level].fine : &seams[level - 1].coarse;
        AddGhostSources(graph, face.ghost, levels[sources.level], sources.places, side->ghosts);
      }
      face.account = is_fine ? side->ghosts.back().source : face.cell;
      side->faces.push_back(face);
    }
  }
  for (Seam& seam : seams) {
    std::ranges::stable_sort(seam.fine.faces, {}, &SeamFace::account);
    std::ranges::stable_sort(seam.coarse.faces, {}, &SeamFace::account);
  }
  return seams;
}

}  // namespace leeward
