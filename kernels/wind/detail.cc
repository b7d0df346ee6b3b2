#include "kernels/wind/detail.h"

#include <algorithm>
#include <tuple>

namespace leeward {
namespace {

constexpr double kFadeS = 0.5;
// These three are shares of a volume's side. A request shares the volume of another that is this
// near, and goes on sharing it a little farther. A volume moves once its aim is this far off.
constexpr double kSharingReach = 0.2;
constexpr double kSharingSlack = 0.05;
constexpr double kStray = 0.19;
constexpr double kLeastStillS = 0.25;
// Making a volume costs as much as stepping it for a tenth of a second.
constexpr int kMostMadeAtOnce = 2;
constexpr size_t kMostEmittersInAVolume = 16;

double Farthest(const Vec3d& v) { return std::max({Abs(v.x), Abs(v.y), Abs(v.z)}); }

DetailVolumes::TileRange TilesOf(const Vec3i& corner, int side) {
  const auto tile = [&](int cells) {
    return Vec3i{std::max(corner.x + cells, 0), std::max(corner.y + cells, 0),
                 std::max(corner.z + cells, 0)} /
           kTileSide;
  };
  return {tile(0), tile(side - 1)};
}

bool Holds(const DetailVolumes::TileRange& range, const Vec3i& tile) {
  const Vec3d at = Cast<double>(tile);
  return Bounds{at, at}.Overlaps({Cast<double>(range.first), Cast<double>(range.second)});
}

// Those that reach the box, or the nearest of them.
std::vector<Emitter> EmittersIn(const Bounds& box, double seconds, std::span<const Emitter> all) {
  std::vector<Emitter> inside;
  for (const Emitter& one : all) {
    const double reach_m =
        one.shape.Reach() + Length(one.offset_m) + Length(one.velocity_mps) * seconds;
    if (one.kind == EmitterKind::kDetail) continue;
    if (box.Grown(reach_m).Overlaps({one.position_m, one.position_m})) inside.push_back(one);
  }
  if (inside.size() <= kMostEmittersInAVolume) return inside;
  std::ranges::stable_sort(inside, {}, [&](const Emitter& one) {
    return Length(one.position_m - (box.low + box.high) / 2);
  });
  inside.resize(kMostEmittersInAVolume);
  return inside;
}

// The volumes' weighted mean takes the share of the world's place that their weights sum to.
// Their density is an excess over the world's.
template <class Parts>
bool BlendInto(const Parts& parts, const Vec3i& place, Flowf& flow) {
  Flowf sum;
  float total = 0;
  for (const auto& [image, fade] : parts) {
    const float weight = fade * image->WeightAt(place);
    if (weight == 0) continue;
    const Flowf own = image->FlowAt(place);
    sum.velocity += (own.velocity - flow.velocity) * weight;
    sum.twist += (own.twist - flow.twist) * weight;
    sum.intensity.AddScaled(own.intensity, weight);
    sum.intensity.AddScaled(flow.intensity, -weight);
    sum.density += (own.density - 1) * weight;
    total += weight;
  }
  if (total == 0) return false;
  const float scale = 1 / std::max(total, 1.0f);
  flow.velocity += sum.velocity * scale;
  flow.twist += sum.twist * scale;
  flow.intensity.AddScaled(sum.intensity, scale);
  flow.density += sum.density * scale;
  return true;
}

}  // namespace

int64_t DetailVolumes::MostBytes(int side, int volumes) {
  // Two states, an image and three afterimages, and about as much again as one for the rest.
  return int64_t{volumes} * side * side * side * 8 * kFlowChannels * int64_t{sizeof(float)};
}

std::vector<DetailVolumes::TileRange> DetailVolumes::Tiles() const {
  std::vector<TileRange> ranges;
  for (const Slot& slot : slots_) {
    if (slot.volume) ranges.push_back(TilesOf(slot.volume->corner(), world_.side));
  }
  for (const Afterimage& after : afterimages_) {
    ranges.push_back(TilesOf(after.image.corner(), world_.side));
  }
  return ranges;
}

bool DetailVolumes::Reaches(const Vec3i& tile) const {
  return std::ranges::any_of(Tiles(), [&](const TileRange& range) { return Holds(range, tile); });
}

bool DetailVolumes::IsOver(const Vec3d& point_m) const {
  const Stencil stencil = Stencil::Around(world_.finder.layout(), 0, point_m);
  const Vec3i tile = CornerOf(stencil, stencil.Nearest()) / kTileSide;
  return std::ranges::any_of(Tiles(), [&](const TileRange& range) {
    return Holds(range, {tile.x, tile.y, range.first.z});
  });
}

// By priority. Within one, every owner's first request goes before any owner's second, and then the
// older before the newer.
std::vector<const DetailRequest*> DetailVolumes::InOrderOfClaim(
    std::span<const DetailRequest> requests) {
  struct Claim {
    const DetailRequest* request;
    int64_t arrival;
    int of_owner = 0;
  };
  std::vector<Claim> claims;
  std::map<Name, int64_t> arrivals;
  for (const DetailRequest& request : requests) {
    Name name{request.owner, request.name};
    const auto known = arrivals_.find(name);
    claims.push_back({&request, known != arrivals_.end() ? known->second : next_arrival_++});
    arrivals.emplace(std::move(name), claims.back().arrival);
  }
  arrivals_ = std::move(arrivals);

  const auto key = [](const Claim& claim) {
    return std::tuple(-int64_t{claim.request->priority}, claim.of_owner, claim.arrival);
  };
  std::ranges::sort(claims, {}, key);
  std::map<std::string_view, int> counts;
  for (Claim& claim : claims) claim.of_owner = counts[claim.request->owner]++;
  std::ranges::sort(claims, {}, key);
  std::vector<const DetailRequest*> ordered(claims.size());
  std::ranges::transform(claims, ordered.begin(), &Claim::request);
  return ordered;
}

void DetailVolumes::GiveOut(std::span<const DetailRequest> requests) {
  const double side_m = world_.side * world_.finder.layout().cell_m;
  std::vector<Slot> given;
  std::vector<Vec3d> leaders_m;
  waiting_ = 0;
  for (const DetailRequest* request : InOrderOfClaim(requests)) {
    const Name name{request->owner, request->name};
    const auto own = std::ranges::find(slots_, name, &Slot::leader);
    const double reach_m = side_m * (kSharingReach + (own == slots_.end() ? kSharingSlack : 0));
    const auto is_near = [&](const Vec3d& at) {
      return Farthest(at - request->position_m) <= reach_m;
    };
    if (std::ranges::any_of(leaders_m, is_near)) continue;
    if (std::ssize(given) == most_volumes_) {
      ++waiting_;
      continue;
    }
    // A volume whose leader has gone passes to one who shared it.
    const auto old =
        own != slots_.end() ? own : std::ranges::find_if(slots_, [&](const Slot& slot) {
          return !arrivals_.contains(slot.leader) && is_near(slot.aim_m);
        });
    Slot& slot = given.emplace_back(old != slots_.end() ? std::move(*old) : Slot{});
    if (old != slots_.end()) slots_.erase(old);
    slot.leader = name;
    // It leads a moving request by half its least wait between moves.
    slot.aim_m = request->position_m + Cast<double>(request->velocity_mps) * (kLeastStillS / 2);
    leaders_m.push_back(request->position_m);
  }
  for (Slot& slot : slots_) Retire(slot);
  slots_ = std::move(given);
}

bool DetailVolumes::WantsToMove(const Slot& slot) const {
  if (!slot.volume || slot.outdated) return true;
  const Vec3i off = DetailVolume::CornerFor(world_, slot.aim_m) - slot.volume->corner();
  return slot.still_s >= kLeastStillS &&
         Farthest(Cast<double>(off)) >= std::round(kStray * world_.side);
}

void DetailVolumes::Retire(Slot& slot) {
  if (slot.volume && slot.fade > 0) afterimages_.push_back({slot.volume->Image(), slot.fade});
  if (std::ssize(afterimages_) > 3 * int64_t{most_volumes_})
    afterimages_.erase(afterimages_.begin());
  slot.fade = 0;
  slot.still_s = 0;
  slot.outdated = false;
}

void DetailVolumes::Outdate(const Bounds& box) {
  for (Slot& slot : slots_) slot.outdated |= slot.volume && slot.volume->bounds().Overlaps(box);
}

void DetailVolumes::Advance(double seconds, const DetailForcing& forcing,
                            std::span<const DetailRequest> requests,
                            std::span<const Emitter> emitters,
                            const std::function<bool()>& may_go_on) {
  GiveOut(requests);
  const auto fade = static_cast<float>(seconds / kFadeS);
  int made = 0;
  // The next call starts with whoever this one had to leave out.
  const size_t first = first_turn_;
  for (size_t turn = 0; turn < slots_.size() && may_go_on(); ++turn) {
    first_turn_ = (first + turn + 1) % slots_.size();
    Slot& slot = slots_[(first + turn) % slots_.size()];
    if (WantsToMove(slot) && made++ < kMostMadeAtOnce) {
      Retire(slot);
      slot.volume = std::make_unique<DetailVolume>(world_, slot.aim_m, forcing, slot.volume.get());
    }
    if (!slot.volume) continue;
    steps_ += slot.volume->Advance(seconds, forcing,
                                   EmittersIn(slot.volume->bounds(), seconds, emitters));
    slot.fade = std::min(slot.fade + fade, 1.0f);
    slot.still_s += seconds;
    if (!slot.volume->sound()) slot = {slot.leader, slot.aim_m};
  }
  for (Afterimage& after : afterimages_) after.fade -= fade;
  std::erase_if(afterimages_, [](const Afterimage& after) { return after.fade <= 0; });
}

std::vector<DetailVolumes::Part> DetailVolumes::PartsOver(const Vec3i& tile) {
  std::vector<Part> parts;
  for (const Slot& slot : slots_) {
    if (!slot.volume || !Holds(TilesOf(slot.volume->corner(), world_.side), tile)) continue;
    parts.push_back({&slot.volume->Image(), slot.fade});
  }
  for (const auto& [image, fade] : afterimages_) {
    if (Holds(TilesOf(image.corner(), world_.side), tile)) parts.push_back({&image, fade});
  }
  return parts;
}

void DetailVolumes::Overlay(const Vec3i& place, Flowf& flow) {
  BlendInto(PartsOver(place / kTileSide), place, flow);
}

void DetailVolumes::Overlay(const Vec3i& place, FlowTile& tile) {
  const std::vector<Part> parts = PartsOver(place);
  for (int cell = 0; cell < kTileCells && !parts.empty(); ++cell) {
    Flowf flow = tile.at(cell);
    if (!BlendInto(parts, place * kTileSide + PlaceInBrick(cell), flow)) continue;
    flow.ForEachChannel([&](int channel, float value) { tile.planes[channel][cell] = value; });
  }
}

}  // namespace leeward
