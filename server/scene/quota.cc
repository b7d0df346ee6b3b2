#include "server/scene/quota.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_format.h>

#include "kernels/status.h"
#include "server/scene/share.h"

namespace leeward {
namespace {

constexpr double kUnlimited = 1e18;

struct Quota {
  const char* what;
  double for_owner, for_world;
};

// Things cost by the cells that they cover. Those limits grow with the counts of things.
Quota QuotaOf(Resource resource, double own_things, double world_things) {
  const double own = std::max(own_things, 64.0), world = std::max(world_things, 4096.0);
  switch (resource) {
    case Resource::kParts:
      return {"parts of bodies and boxes of meshes", kUnlimited, 8 * world};
    case Resource::kOwnParts:
      return {"parts of bodies", 4 * own, kUnlimited};
    case Resource::kWindCells:
      return {"cells of the wind", 4096 * own, kUnlimited};
    // Every boundary cell looks at every patch.
    case Resource::kPatches:
      return {"boundary injections", kUnlimited, 32};
    case Resource::kBlasts:
      return {"blasts in one step", kUnlimited, 1024};
    case Resource::kBlastCells:
      return {"cells in one step's blasts", kUnlimited, 1 << 20};
    case Resource::kRiverCells:
      return {"cells of the river", 2048 * own, 128 * world};
    case Resource::kRippleCells:
      return {"cells of the ripples", 2048 * own, 512 * world};
    case Resource::kWaterOneOffs:
      return {"pours or splashes in one step", kUnlimited, 1024};
    // Each costs a pass over every volume that it touches.
    case Resource::kVolumeSources:
      return {"sources and drains of volumes", kUnlimited, 128};
    default:
      return {"emitters and bodies", own_things, world_things};
  }
}

absl::Status OverLimit(double limit, const char* what, const char* whose) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "that would pass the limit of %.0f %s %s; send fewer, remove some, or let them end", limit,
      what, whose));
}

}  // namespace

absl::Status CheckShare(const Sender& sender, double own, double all, double limit,
                        const char* what, const char* where) {
  const auto shared = static_cast<double>(sender.ShareOf(std::llround(limit)));
  if (all > shared) return OverLimit(shared, what, where);
  const double fair = FairShare(shared, all - own);
  if (!sender.player || own <= fair) return absl::OkStatus();
  return OverLimit(fair, what, "for one player, an eighth of what the others have left");
}

absl::Status CheckQuota(const Sender& sender, int most_things, const Holdings& before,
                        const Holdings& after) {
  for (size_t index = 0; index < Costs().amounts.size(); ++index) {
    const auto resource = static_cast<Resource>(index);
    const double own = after.own[resource], all = after.world[resource];
    // Whoever wrote the world file has chosen what its emitters cost.
    const bool free = sender.owner.empty() &&
                      (resource == Resource::kWindCells || resource == Resource::kBlastCells);
    if (free || all <= before.world[resource]) continue;
    const auto [what, for_owner, for_world] = QuotaOf(resource, sender.max_lasting, most_things);
    if (own > for_owner) return OverLimit(for_owner, what, "for one owner");
    LW_RETURN_IF_ERROR(CheckShare(sender, own, all, for_world, what, "in one world"));
  }
  return absl::OkStatus();
}

}  // namespace leeward
