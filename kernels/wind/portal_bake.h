// Joins the cells in front of each portal's mouths by explicit connections.
#pragma once

#include "kernels/wind/site_survey.h"

namespace leeward {

// These are of the portals at this level. `whole` maps all of it.
std::vector<CellIndex> PortalCells(const SiteSurvey& survey, int level, const CellMap& whole);
// The graph must have those cells' bricks, and the bricks beside them.
void BakePortals(const SiteSurvey& survey, int level, const CellMap& whole, CellGraph& graph);

}  // namespace leeward
