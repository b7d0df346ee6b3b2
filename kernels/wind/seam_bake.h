// Finds the ghosts of each level, and the faces that they have with its cells.
#pragma once

#include "kernels/graph/nested_graph.h"
#include "kernels/wind/site_survey.h"

namespace leeward {

// With a choice, only of the ghosts in those stacks.
std::vector<Seam> BakeSeams(const SiteSurvey& survey, const std::vector<CellGraph>& levels,
                            const StackChoice& chosen = {});

// Of a graph that has some or all of the level that `whole` maps, in that one's numbers. They have
// no accounts yet. With `wanted`, only of the ghosts in the bricks that it marks.
std::vector<SeamFace> FacesToGhosts(const CellGraph& graph, const CellMap& whole,
                                    const std::vector<bool>& wanted = {});
// Makes a ghost the mean of the other level's cells at these places.
void AddGhostSources(const CellGraph& own, CellIndex ghost, const CellGraph& other,
                     std::span<const Vec3i> places, std::vector<GhostSource>& sources);

}  // namespace leeward
