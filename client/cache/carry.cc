#include "client/cache/carry.h"

#include <optional>

namespace leeward {
namespace {

// Less than this may be the codec's error.
constexpr float kLeastCarriedMps = 0.3f, kLeastStepMps = 0.1f;

// Where a fine tile lies in its parent.
struct Nesting {
  uint64_t parent = 0;
  int ratio = 2;  // Of their cells' sizes.
  int side = 4;   // In the parent's cells.
  Vec3i corner;

  int IndexOf(const Vec3i& place) const { return place.x + side * (place.y + side * place.z); }
  size_t size() const { return size_t{1} * side * side * side; }
};

Vec3i PlaceIn(int side, int index) {
  return {index % side, index / side % side, index / side / side};
}

Vec3f VelocityAt(const FlowTile& tile, int cell) {
  return {tile.planes[kVelocity][cell], tile.planes[kVelocity + 1][cell],
          tile.planes[kVelocity + 2][cell]};
}

// Nothing for a detail volume's, or for one that is smaller than a gameplay cell.
std::optional<Nesting> NestingOf(const WindWorld& world, const TileKey& key) {
  if (key.level < world.layout.steady_level) return std::nullopt;
  for (int depth = 1; depth <= 3; ++depth) {
    if (!world.IsGameplay(key.level + depth)) continue;
    const int ratio = 1 << depth, side = kTileSide / ratio;
    const Vec3i above = key.place / ratio;
    return Nesting{TileKey{key.layer, key.level + depth, above}.Pack(), ratio, side,
                   (key.place - above * ratio) * side};
  }
  return std::nullopt;
}

float Lesser(float a, float b) { return std::clamp(a, std::min(b, 0.0f), std::max(b, 0.0f)); }

Vec3f Interpolate(const std::vector<Vec3f>& patch, const Nesting& nesting, const Vec3i& cell) {
  const TileLayout layout{.cell_m = 1.0 * nesting.ratio, .cells = Vec3i{1, 1, 1} * nesting.side};
  const Stencil stencil = Stencil::Around(layout, 0, Cast<double>(cell) + Vec3d{0.5, 0.5, 0.5});
  Vec3f sum;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3i at = stencil.low + Vec3i{corner & 1, corner >> 1 & 1, corner >> 2};
    if (const float weight = stencil.Weight(corner); weight > 0)
      sum += patch[nesting.IndexOf(at)] * weight;
  }
  return sum;
}

}  // namespace

void Carrier::Note(const WindWorld& world, const TileKey& key, const FlowTile& tile) {
  if (world.IsGameplay(key.level)) {
    if (key.level == world.layout.steady_level) return;
    std::unique_ptr<Parent>& parent = parents_[key.Pack()];
    if (parent == nullptr) parent = std::make_unique<Parent>();
    for (int cell = 0; cell < kTileCells; ++cell) parent->velocities[cell] = VelocityAt(tile, cell);
    parent->changed = true;
  } else if (const std::optional<Nesting> nesting = NestingOf(world, key)) {
    Fine fine{.means = Patch(nesting->size()), .carried = Patch(nesting->size())};
    const float weight = static_cast<float>(nesting->size()) / kTileCells;
    for (int cell = 0; cell < kTileCells; ++cell) {
      fine.means[nesting->IndexOf(PlaceIn(kTileSide, cell) / nesting->ratio)] +=
          VelocityAt(tile, cell) * weight;
    }
    fines_[key.Pack()] = std::move(fine);
  }
}

void Carrier::Forget(uint64_t key) {
  parents_.erase(key);
  fines_.erase(key);
}

std::vector<uint64_t> Carrier::TakeOutdated(const WindWorld& world) {
  std::vector<uint64_t> outdated;
  for (auto& [key, fine] : fines_) {
    const Nesting nesting = NestingOf(world, TileKey::Unpack(key)).value_or(Nesting());
    const auto parent = parents_.find(nesting.parent);
    if (parent == parents_.end() || (!fine.basis.empty() && !parent->second->changed)) continue;
    Patch now(nesting.size()), change(nesting.size());
    for (int index = 0; index < std::ssize(now); ++index) {
      const Vec3i at = nesting.corner + PlaceIn(nesting.side, index);
      now[index] = parent->second->velocities[at.x + kTileSide * at.y + kTileColumns * at.z];
    }
    if (fine.basis.empty()) fine.basis = now;
    float most_mps = 0, step_mps = 0;
    for (size_t index = 0; index < now.size(); ++index) {
      const Vec3f gained = now[index] - fine.basis[index], off = now[index] - fine.means[index];
      change[index] = {Lesser(gained.x, off.x), Lesser(gained.y, off.y), Lesser(gained.z, off.z)};
      most_mps = std::max({most_mps, Length(change[index]), Length(fine.carried[index])});
      step_mps = std::max(step_mps, Length(change[index] - fine.carried[index]));
    }
    if (most_mps < kLeastCarriedMps || step_mps < kLeastStepMps) continue;
    fine.carried = std::move(change);
    outdated.push_back(key);
  }
  for (auto& [key, parent] : parents_) parent->changed = false;
  return outdated;
}

void Carrier::AddTo(const WindWorld& world, const TileKey& key, FlowTile& tile) const {
  const Fine& fine = fines_.at(key.Pack());
  const Nesting nesting = NestingOf(world, key).value_or(Nesting());
  const bool has_walls = std::ranges::max(tile.walls) != 0;
  for (int cell = 0; cell < kTileCells; ++cell) {
    const Vec3i place = PlaceIn(kTileSide, cell);
    const int over = nesting.IndexOf(place / nesting.ratio);
    // A parent's cell may straddle a wall, and the still side must stay still.
    const Vec3f change =
        has_walls ? fine.carried[over] * std::min(Length(VelocityAt(tile, cell)) /
                                                      std::max(Length(fine.means[over]), 1e-3f),
                                                  1.0f)
                  : Interpolate(fine.carried, nesting, place);
    for (int axis = 0; axis < 3; ++axis) tile.planes[kVelocity + axis][cell] += change[axis];
  }
}

}  // namespace leeward
