// Joins the cells in front of each portal's mouths by explicit connections.
#pragma once

#include "kernels/wind/site_survey.h"

namespace leeward {

// Of the portals at this level, whose graph has its bricks.
void BakePortals(const SiteSurvey& survey, int level, CellGraph& graph);

}  // namespace leeward
