#include "server/layers/water/emitters.h"

#include "server/layers/messages.h"

namespace leeward {
namespace {

using enum WaterEmitterKind;

constexpr size_t kLongestName = 64;
constexpr double kDefaultLifetimeS = 60, kDefaultDepthM = 0.5;
constexpr double kFastestMps = 50, kDeepestM = 10;
constexpr double kMostLengthCells = 200;
// What a source may add to each of its cells in a second, and a pour at once.
constexpr double kMostGainM = 100;
constexpr int64_t kCellsPerEmitter = 2048, kMostCells = 1 << 19;
constexpr int64_t kMostOnceInAStep = 1024;

absl::Status TooMany(const char* what, int64_t limit) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "that would pass the limit of %d %s; remove some, or let them end", limit, what));
}

absl::StatusOr<Vec3d> Level(const std::string& field, const v1::Vec3& given) {
  LW_ASSIGN_OR_RETURN(const Vec3d v, Finite(field, given));
  return Vec3d{v.x, v.y};
}

absl::StatusOr<double> ReadAmount(const v1::WaterEmitter& given, const WaterEmitter& emitter,
                                  double cell_m) {
  for (const auto& [set, kind_takes, field] :
       {std::tuple(given.discharge_m3ps() != 0, emitter.kind == kSource, "discharge_m3ps"),
        {given.volume_m3() != 0, emitter.kind == kPour, "volume_m3"},
        {given.has_depth_m(), emitter.kind == kHull || emitter.kind == kSplash, "depth_m"},
        {Length(emitter.velocity_mps) > 0, emitter.kind == kHull || emitter.kind == kCurrent,
         "velocity_mps"}}) {
    if (set && !kind_takes)
      return Invalid("%s is set, and this kind takes none; leave it out", field);
  }
  const double area_m2 = 2 * emitter.radius_m * (emitter.radius_m + given.length_m());
  const double most = kMostGainM * std::max(area_m2, cell_m * cell_m);
  if (emitter.kind == kSource)
    return InRange("discharge_m3ps", given.discharge_m3ps(), -most, most);
  if (emitter.kind == kPour) return InRange("volume_m3", given.volume_m3(), -most, most);
  return InRange("depth_m", given.has_depth_m() ? given.depth_m() : kDefaultDepthM, 0, kDeepestM);
}

}  // namespace

absl::StatusOr<WaterEmitter> ReadWaterEmitter(const v1::WaterEmitter& given,
                                              const EmitterRules& rules) {
  if (given.kind() < v1::WATER_EMITTER_KIND_SOURCE ||
      given.kind() > v1::WATER_EMITTER_KIND_SPLASH) {
    return Invalid("kind is unset or unknown; give source, current, hull, pour or splash");
  }
  if (!given.has_position_m()) return Invalid("position_m is unset; say where it is");
  WaterEmitter emitter{static_cast<WaterEmitterKind>(given.kind())};
  LW_ASSIGN_OR_RETURN(emitter.position_m, Level("position_m", given.position_m()));
  const auto [x, y, z] = emitter.position_m;
  if (x < rules.low_m.x || y < rules.low_m.y || x > rules.high_m.x || y > rules.high_m.y) {
    return absl::OutOfRangeError(
        absl::StrFormat("position_m (%.8g, %.8g) is outside the water; keep x from %.8g to %.8g, "
                        "and y from %.8g to %.8g",
                        x, y, rules.low_m.x, rules.high_m.x, rules.low_m.y, rules.high_m.y));
  }
  LW_ASSIGN_OR_RETURN(emitter.radius_m, InRange("radius_m", given.radius_m(), 0,
                                                rules.most_radius_cells * rules.cell_m));
  if (emitter.radius_m == 0 && (emitter.kind == kHull || emitter.kind == kSplash))
    emitter.radius_m = rules.cell_m;
  LW_RETURN_IF_ERROR(
      InRange("length_m", given.length_m(), 0, kMostLengthCells * rules.cell_m).status());
  LW_ASSIGN_OR_RETURN(emitter.velocity_mps, Level("velocity_mps", given.velocity_mps()));
  LW_RETURN_IF_ERROR(
      InRange("the length of velocity_mps", Length(emitter.velocity_mps), 0, kFastestMps).status());
  LW_ASSIGN_OR_RETURN(Vec3d along, Level("direction", given.direction()));
  if (Length(along) < 1e-9)
    along = Length(emitter.velocity_mps) > 1e-9 ? emitter.velocity_mps : Vec3d{1, 0, 0};
  emitter.half_length_m = Normalized(along) * (given.length_m() / 2);
  LW_ASSIGN_OR_RETURN(emitter.amount, ReadAmount(given, emitter, rules.cell_m));
  return emitter;
}

WaterEmitters::Draft::Draft(WaterEmitters& emitters, const Sender& sender, double now_s)
    : emitters_(emitters), sender_(sender), now_s_(now_s) {
  const auto found = emitters.owners_.find(sender.owner);
  if (found != emitters.owners_.end()) owned_ = found->second;
}

absl::Status WaterEmitters::Draft::Add(const v1::Command& command) {
  if (command.has_remove_water_emitter()) {
    owned_.erase(command.remove_water_emitter().name());
    return absl::OkStatus();
  }
  const v1::WaterEmitter& given = command.set_water_emitter();
  LW_ASSIGN_OR_RETURN(const WaterEmitter emitter, ReadWaterEmitter(given, emitters_.rules_));
  if (!emitter.lasts()) {
    once_.push_back(emitter);
    return CheckLimits();
  }
  if (given.name().empty() || given.name().size() > kLongestName) {
    return Invalid("name has %d bytes; give a lasting emitter a name of 1 to %d",
                   given.name().size(), kLongestName);
  }
  LW_ASSIGN_OR_RETURN(
      const double lifetime_s,
      InRange("lifetime_s", given.has_lifetime_s() ? given.lifetime_s() : kDefaultLifetimeS, 1e-3,
              3600));
  const auto old = owned_.find(given.name());
  const bool grows = old == owned_.end() ||
                     emitters_.CellsOf(emitter) > emitters_.CellsOf(old->second.emitter) + 1e-6;
  owned_[given.name()] = {emitter, now_s_, lifetime_s};
  return grows ? CheckLimits() : absl::OkStatus();
}

absl::Status WaterEmitters::Draft::CheckLimits() const {
  double own_cells = 0, other_cells = 0;
  int64_t others = 0;
  for (const auto& [name, lasting] : owned_) own_cells += emitters_.CellsOf(lasting.emitter);
  for (const WaterEmitter& emitter : once_) own_cells += emitters_.CellsOf(emitter);
  for (const WaterEmitter& emitter : emitters_.once_) other_cells += emitters_.CellsOf(emitter);
  for (const auto& [owner, owned] : emitters_.owners_) {
    if (owner == sender_.owner) continue;
    others += std::ssize(owned);
    for (const auto& [name, lasting] : owned) other_cells += emitters_.CellsOf(lasting.emitter);
  }
  for (const auto& [count, limit, what] :
       {std::tuple<double, int64_t, const char*>(owned_.size(), sender_.max_lasting,
                                                 "water emitters for one owner"),
        {others + std::ssize(owned_), sender_.ShareOf(emitters_.rules_.max_lasting),
         "water emitters in one world"},
        {once_.size() + emitters_.once_.size(), sender_.ShareOf(kMostOnceInAStep),
         "pours or splashes in one step"},
        {own_cells, kCellsPerEmitter * std::max(sender_.max_lasting, 64),
         "cells under one owner's water emitters"},
        {own_cells + other_cells, sender_.ShareOf(kMostCells),
         "cells under one world's water emitters"}}) {
    if (count > static_cast<double>(limit)) return TooMany(what, limit);
  }
  return absl::OkStatus();
}

void WaterEmitters::Draft::Commit() {
  emitters_.owners_[sender_.owner] = std::move(owned_);
  emitters_.once_.insert(emitters_.once_.end(), once_.begin(), once_.end());
}

// Of its box when it lies diagonally, which is the largest.
double WaterEmitters::CellsOf(const WaterEmitter& emitter) const {
  const double reach_m = rules_.reach_radii * std::max(emitter.radius_m, 2 * rules_.cell_m);
  return std::pow(2 * (reach_m + Length(emitter.half_length_m) / std::sqrt(2)) / rules_.cell_m, 2);
}

int64_t WaterEmitters::lasting() const {
  int64_t count = 0;
  for (const auto& [owner, owned] : owners_) count += std::ssize(owned);
  return count;
}

std::vector<WaterEmitter> WaterEmitters::Take(double time_s) {
  std::vector<WaterEmitter> taken = std::exchange(once_, {});
  for (auto& [owner, owned] : owners_) {
    std::erase_if(owned, [&](const auto& entry) {
      return time_s > entry.second.since_s + entry.second.lifetime_s + 1e-6;
    });
    for (const auto& [name, lasting] : owned) {
      WaterEmitter& emitter = taken.emplace_back(lasting.emitter);
      if (emitter.kind == kHull)
        emitter.position_m += emitter.velocity_mps * (time_s - lasting.since_s);
    }
  }
  std::erase_if(owners_, [](const auto& entry) { return entry.second.empty(); });
  return taken;
}

void WaterEmitters::Clear() {
  owners_.clear();
  once_.clear();
}

void WaterEmitters::Save(store::v1::SheetState& state) const {
  const auto add = [&](const std::string& owner, const std::string& name, const Lasting& lasting) {
    store::v1::WaterEmitter& saved = *state.add_emitters();
    const WaterEmitter& emitter = lasting.emitter;
    saved.set_owner(owner);
    saved.set_name(name);
    saved.set_kind(static_cast<uint32_t>(emitter.kind));
    Assign(emitter.position_m, *saved.mutable_position_m());
    Assign(emitter.half_length_m, *saved.mutable_half_length_m());
    saved.set_radius_m(emitter.radius_m);
    Assign(emitter.velocity_mps, *saved.mutable_velocity_mps());
    saved.set_amount(emitter.amount);
    saved.set_since_s(lasting.since_s);
    saved.set_lifetime_s(lasting.lifetime_s);
  };
  for (const WaterEmitter& emitter : once_) add("", "", {emitter});
  for (const auto& [owner, owned] : owners_) {
    for (const auto& [name, lasting] : owned) add(owner, name, lasting);
  }
}

absl::Status WaterEmitters::Restore(const store::v1::SheetState& state) {
  Clear();
  for (const store::v1::WaterEmitter& saved : state.emitters()) {
    const WaterEmitter emitter{static_cast<WaterEmitterKind>(saved.kind()),
                               VectorOf(saved.position_m()),
                               VectorOf(saved.half_length_m()),
                               saved.radius_m(),
                               VectorOf(saved.velocity_mps()),
                               saved.amount()};
    const double sum = emitter.radius_m + emitter.amount + saved.since_s() + saved.lifetime_s();
    if (saved.kind() < 1 || saved.kind() > static_cast<uint32_t>(kSplash) || !std::isfinite(sum) ||
        !IsFinite(emitter.position_m) || !(Length(emitter.velocity_mps) <= kFastestMps) ||
        !(CellsOf(emitter) <= kMostCells)) {
      return absl::DataLossError("one of its water emitters makes no sense");
    }
    if (emitter.lasts()) {
      owners_[saved.owner()][saved.name()] = {emitter, saved.since_s(), saved.lifetime_s()};
    } else {
      once_.push_back(emitter);
    }
  }
  return absl::OkStatus();
}

}  // namespace leeward
