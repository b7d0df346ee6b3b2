#include "kernels/wind/seam_bake.h"

#include <algorithm>

namespace leeward {
namespace {

// With no account yet.
std::vector<SeamFace> FacesToGhosts(const CellGraph& graph) {
  const CellMap& map = graph.map;
  const std::vector<Brick> bricks = graph.LinkBricks();
  std::vector<SeamFace> faces;
  for (CellIndex cell = 0; cell < map.stored_cells(); ++cell) {
    if (!map.IsAir(cell)) continue;
    const BrickShape& shape = graph.ShapeOf(cell);
    for (int face = 0; face < kFaces; ++face) {
      const float area = shape.area[face][cell % kBrickCells];
      const CellIndex beyond = CellBeyond(bricks[cell / kBrickCells], cell, face);
      if (area > 0 && !map.IsAir(beyond)) faces.push_back({cell, beyond, face, area});
    }
  }
  return faces;
}

float SpeedShare(const CellGraph& graph, CellIndex cell) {
  return Exposure{graph.exposure[cell], graph.veer.empty() ? 0 : graph.veer[cell]}.speed();
}

// A ghost is the mean of its sources. It lies at another height than they do, so its velocity is
// scaled as the ambient wind is, and an undisturbed profile crosses a seam exactly.
void AddSources(const CellGraph& own, CellIndex ghost, const CellGraph& other,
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

}  // namespace

std::vector<Seam> BakeSeams(const SiteSurvey& survey, const std::vector<CellGraph>& levels) {
  std::vector<Seam> seams(levels.size() - 1);
  for (int level = 0; level < std::ssize(levels) && !seams.empty(); ++level) {
    const CellGraph& graph = levels[level];
    std::vector<SeamFace> faces = FacesToGhosts(graph);
    std::ranges::stable_sort(faces, {}, &SeamFace::ghost);
    SeamSide* side = nullptr;
    bool is_fine = false;
    for (SeamFace& face : faces) {
      if (side == nullptr || side->ghosts.back().ghost != face.ghost) {
        const SiteSurvey::Sources sources = survey.SourcesOf(level, graph.map.PlaceOf(face.ghost));
        is_fine = sources.level > level;
        side = is_fine ? &seams[level].fine : &seams[level - 1].coarse;
        AddSources(graph, face.ghost, levels[sources.level], sources.places, side->ghosts);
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
