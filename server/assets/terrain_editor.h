// The commands that edit a terrain. docs/edits.md gives their rules.
#pragma once

#include "server/assets/terrain_edits.h"

namespace leeward {

struct EditLimits {
  double longest_m = HUGE_VAL;    // Along any axis.
  int64_t max_bytes = INT64_MAX;  // Of a mesh.
};

bool IsEdit(const v1::Command& command);

// The checks that are quick, and that no earlier edit could change.
absl::Status CheckEdit(const v1::Command& command, const Terrain& terrain,
                       const EditLimits& limits);

// Returns its notice. After an error the draft is of no use.
absl::StatusOr<std::string> ApplyEdit(const v1::Command& command, const EditLimits& limits,
                                      TerrainDraft& draft);

}  // namespace leeward
