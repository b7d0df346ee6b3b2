#include "server/assets/terrain_edits.h"

#include <xxhash.h>

#include <algorithm>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/placement.h"

namespace leeward {
namespace {

constexpr int kBlockSide = TerrainEdits::kSide;

std::shared_ptr<TerrainEdits> EditsOf(const Terrain& terrain) {
  if (terrain.edits) return std::make_shared<TerrainEdits>(*terrain.edits);
  const auto blocks = [](int samples) { return (samples + kBlockSide - 1) / kBlockSide; };
  const auto edits = std::make_shared<TerrainEdits>();
  edits->blocks_across = blocks(terrain.columns);
  edits->blocks.resize(static_cast<size_t>(edits->blocks_across) * blocks(terrain.rows));
  return edits;
}

const std::string& NameOf(const std::shared_ptr<const TerrainEdits::Placed>& placed) {
  return placed->description.name();
}

// Empty if nothing is edited.
std::string HashOfEdits(const TerrainEdits& edits, const std::string& described_hash) {
  std::string all;
  for (size_t index = 0; index < edits.blocks.size(); ++index) {
    if (edits.blocks[index])
      absl::StrAppendFormat(&all, "%d %x ", index, edits.blocks[index]->digest);
  }
  for (const auto& placed : edits.solids)
    absl::StrAppendFormat(&all, "+%x %d %s", placed->made.digest, NameOf(placed).size(),
                          NameOf(placed));
  for (const std::string& name : edits.removed)
    absl::StrAppendFormat(&all, "-%d %s", name.size(), name);
  if (all.empty()) return all;
  all += described_hash;
  const XXH128_hash_t hash = XXH3_128bits(all.data(), all.size());
  return absl::StrFormat("%016x%016x", hash.high64, hash.low64);
}

// Stored rises, as a function of place.
class StoredRises {
 public:
  explicit StoredRises(const store::v1::TerrainEdits& stored) : samples_(stored.samples()) {
    for (const store::v1::TerrainEdits::Block& block : stored.blocks())
      blocks_[{block.column(), block.row()}] = &block;
  }

  Vec2d PlaceOf(double column, double row) const {
    return {samples_.first_m().x() + column * samples_.spacing_m().x(),
            samples_.first_m().y() + row * samples_.spacing_m().y()};
  }
  // It is exact on the samples.
  float At(const Vec2d& at_m) const {
    const auto snapped = [](double value) {
      return std::abs(value - std::round(value)) < 1e-6 ? std::round(value) : value;
    };
    const double u = snapped((at_m.x - samples_.first_m().x()) / samples_.spacing_m().x()),
                 v = snapped((at_m.y - samples_.first_m().y()) / samples_.spacing_m().y());
    if (!(u >= 0 && v >= 0 && u < samples_.columns() && v < samples_.rows())) return 0;
    const int west = static_cast<int>(u), south = static_cast<int>(v);
    const auto along = [&](int row) {
      return std::lerp(Sample(west, row), Sample(west + 1, row), u - west);
    };
    return static_cast<float>(std::lerp(along(south), along(south + 1), v - south));
  }

 private:
  double Sample(int column, int row) const {
    const auto found = blocks_.find({column - column % kBlockSide, row - row % kBlockSide});
    return found != blocks_.end() ? found->second->rises_m(TerrainEdits::InBlock(column, row)) : 0;
  }

  const v1::Raster& samples_;
  std::map<std::pair<int64_t, int64_t>, const store::v1::TerrainEdits::Block*> blocks_;
};

absl::Status RestoreRises(const store::v1::TerrainEdits& stored, TerrainDraft& draft) {
  const auto is_sane = [&](const store::v1::TerrainEdits::Block& block) {
    const Vec2d spacing_m{stored.samples().spacing_m().x(), stored.samples().spacing_m().y()};
    return block.rises_m_size() == kBlockSide * kBlockSide && spacing_m.x > 0 && spacing_m.y > 0 &&
           std::ranges::all_of(block.rises_m(),
                               [](float m) { return std::abs(m) <= 2 * kMaxHeightM; });
  };
  if (!std::ranges::all_of(stored.blocks(), is_sane))
    return absl::DataLossError("its terrain's edits make no sense");
  const StoredRises rises(stored);
  const Terrain& terrain = draft.terrain();
  const auto sample_at = [&](const Vec2d& at_m) {
    return std::pair(
        static_cast<int>(Clamp((at_m.x - terrain.first_sample_m.x) / terrain.spacing_m.x, 0.0,
                               terrain.columns - 1.0)),
        static_cast<int>(Clamp((at_m.y - terrain.first_sample_m.y) / terrain.spacing_m.y, 0.0,
                               terrain.rows - 1.0)));
  };
  for (const store::v1::TerrainEdits::Block& block : stored.blocks()) {
    const auto [west, south] = sample_at(rises.PlaceOf(block.column() - 1.0, block.row() - 1.0));
    const auto [east, north] =
        sample_at(rises.PlaceOf(1.0 * block.column() + kBlockSide, 1.0 * block.row() + kBlockSide));
    for (int row = south; row <= north; ++row) {
      for (int column = west; column <= east; ++column) {
        draft.SetRise(column, row,
                      rises.At({terrain.first_sample_m.x + column * terrain.spacing_m.x,
                                terrain.first_sample_m.y + row * terrain.spacing_m.y}));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

int64_t TerrainEdits::bytes() const {
  auto sum = static_cast<int64_t>(std::span(blocks).size_bytes());
  for (const auto& block : blocks) sum += block ? int64_t{sizeof(Block)} : 0;
  for (const auto& placed : solids) sum += placed->made.bytes;
  return sum;
}

TerrainDraft::TerrainDraft(const std::shared_ptr<const Terrain>& terrain)
    : edits_(EditsOf(*terrain)),
      view_{.columns = terrain->columns,
            .rows = terrain->rows,
            .origin_m = terrain->origin_m,
            .size_m = terrain->size_m,
            .first_sample_m = terrain->first_sample_m,
            .spacing_m = terrain->spacing_m,
            .sea_level_m = terrain->sea_level_m,
            .min_m = terrain->min_m,
            .max_m = terrain->max_m,
            .mean_m = terrain->mean_m,
            .cover = terrain->cover,
            .cover_digest = terrain->cover_digest,
            .solids = terrain->solids,
            .solid_names = terrain->solid_names,
            .solid_digests = terrain->solid_digests,
            .solids_bytes = terrain->solids_bytes,
            .lakes = terrain->lakes,
            .unedited = terrain->unedited ? terrain->unedited : terrain,
            .edits = edits_} {}

void TerrainDraft::SetRise(int column, int row, float rise_m) {
  if (edits_->RiseAt(column, row) == rise_m) return;
  const size_t index = edits_->IndexOf(column, row);
  std::shared_ptr<TerrainEdits::Block>& own = written_[index];
  if (!own) {
    const TerrainEdits::Block* const shared = edits_->blocks[index].get();
    own = shared != nullptr ? std::make_shared<TerrainEdits::Block>(*shared)
                            : std::make_shared<TerrainEdits::Block>();
    edits_->blocks[index] = own;
  }
  // Adding turns -0 into 0, so that equal blocks have equal digests.
  own->rises_m[TerrainEdits::InBlock(column, row)] = rise_m + 0.0f;
  view_.min_m = std::min<double>(view_.min_m, view_.SampleAt(column, row));
  view_.max_m = std::max<double>(view_.max_m, view_.SampleAt(column, row));
}

absl::StatusOr<v1::Solid> TerrainDraft::FindSolid(const std::string& name) const {
  const auto own = std::ranges::find(edits_->solids, name, NameOf);
  if (own != edits_->solids.end()) return (*own)->description;
  const Terrain& described = *view_.unedited;
  const int64_t count = name.empty() || edits_->removed.contains(name)
                            ? 0
                            : std::ranges::count(described.solid_names, name);
  if (count == 0) return absl::NotFoundError("the world has no solid " + Quoted(name));
  if (count > 1)
    return Invalid("%d of terrain.solids are named %s; give each its own name", count,
                   Quoted(name));
  const auto index = static_cast<int>(std::ranges::find(described.solid_names, name) -
                                      described.solid_names.begin());
  v1::Solid solid = described.description->solids(index);
  solid.mutable_position_m()->set_z(described.solids.placed()[index].solid().placement.origin.z);
  solid.clear_above_ground();
  return solid;
}

std::shared_ptr<const TriangleMesh> TerrainDraft::KnownMesh(const std::string& file) const {
  const Terrain& described = *view_.unedited;
  for (int index = 0; index < std::ssize(described.solid_names) && !file.empty(); ++index) {
    if (described.description->solids(index).mesh() == file)
      return described.solids.placed()[index].solid().mesh;
  }
  for (const auto& placed : edits_->solids) {
    if (placed->description.mesh() == file) return placed->made.solid.mesh;
  }
  return nullptr;
}

absl::StatusOr<Bounds> TerrainDraft::SetSolid(v1::Solid description, int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(MadeSolid made,
                      MakeSolid(description, view_, KnownMesh(description.mesh()), max_bytes));
  description.mutable_position_m()->set_z(made.solid.placement.origin.z);
  description.clear_above_ground();
  const Bounds bounds = PlacedSolid(made.solid).bounds();
  auto own = std::ranges::find(edits_->solids, description.name(), NameOf);
  if (own == edits_->solids.end()) {
    if (std::ssize(edits_->solids) >= kMaxSolids)
      return absl::ResourceExhaustedError(absl::StrFormat(
          "commands have placed %d solids, which is the limit; remove one", kMaxSolids));
    own = edits_->solids.emplace(own);
  } else if ((*own)->made.solid.mesh == made.solid.mesh) {
    made.bytes = (*own)->made.bytes;
  }
  *own = std::make_shared<const TerrainEdits::Placed>(std::move(description), std::move(made));
  solids_changed_ = true;
  return bounds;
}

void TerrainDraft::RemoveSolid(const std::string& name) {
  std::erase_if(edits_->solids, [&](const auto& placed) { return NameOf(placed) == name; });
  if (std::ranges::count(view_.unedited->solid_names, name) > 0) edits_->removed.insert(name);
  solids_changed_ = true;
}

void TerrainDraft::ListSolids() {
  std::vector<Solid> solids;
  view_.solid_names.clear();
  view_.solid_digests.clear();
  const auto add = [&](const std::string& name, const Solid& solid, uint64_t digest) {
    solids.push_back(solid);
    view_.solid_names.push_back(name);
    view_.solid_digests.push_back(digest);
  };
  std::map<std::string, const MadeSolid*> unlisted;
  for (const auto& placed : edits_->solids) unlisted[NameOf(placed)] = &placed->made;
  const Terrain& described = *view_.unedited;
  for (size_t index = 0; index < described.solid_names.size(); ++index) {
    const std::string& name = described.solid_names[index];
    if (edits_->removed.contains(name)) continue;
    if (const auto moved = unlisted.extract(name)) {
      add(name, moved.mapped()->solid, moved.mapped()->digest);
    } else {
      add(name, described.solids.placed()[index].solid(), described.solid_digests[index]);
    }
  }
  for (const auto& placed : edits_->solids) {
    if (unlisted.contains(NameOf(placed)))
      add(NameOf(placed), placed->made.solid, placed->made.digest);
  }
  view_.solids = Solids(std::move(solids));
}

std::shared_ptr<const Terrain> TerrainDraft::Finish() && {
  for (const auto& [index, block] : written_) {
    block->digest = XXH3_64bits(block->rises_m.data(), sizeof block->rises_m);
    if (std::ranges::none_of(block->rises_m, std::identity())) edits_->blocks[index] = nullptr;
  }
  view_.hash = HashOfEdits(*edits_, view_.unedited->hash);
  if (view_.hash.empty()) return view_.unedited;
  if (solids_changed_) ListSolids();
  return std::make_shared<const Terrain>(std::move(view_));
}

store::v1::TerrainEdits StoreEdits(const Terrain& terrain) {
  store::v1::TerrainEdits stored;
  if (!terrain.edits) return stored;
  const TerrainEdits& edits = *terrain.edits;
  v1::Raster& samples = *stored.mutable_samples();
  samples.set_columns(terrain.columns);
  samples.set_rows(terrain.rows);
  samples.mutable_first_m()->set_x(terrain.first_sample_m.x);
  samples.mutable_first_m()->set_y(terrain.first_sample_m.y);
  samples.mutable_spacing_m()->set_x(terrain.spacing_m.x);
  samples.mutable_spacing_m()->set_y(terrain.spacing_m.y);
  for (size_t index = 0; index < edits.blocks.size(); ++index) {
    if (!edits.blocks[index]) continue;
    store::v1::TerrainEdits::Block& block = *stored.add_blocks();
    block.set_column(index % edits.blocks_across * kBlockSide);
    block.set_row(index / edits.blocks_across * kBlockSide);
    block.mutable_rises_m()->Add(edits.blocks[index]->rises_m.begin(),
                                 edits.blocks[index]->rises_m.end());
  }
  for (const auto& placed : edits.solids) *stored.add_solids() = placed->description;
  stored.mutable_removed()->Add(edits.removed.begin(), edits.removed.end());
  return stored;
}

absl::StatusOr<std::shared_ptr<const Terrain>> RestoreEdits(
    const std::shared_ptr<const Terrain>& described, const store::v1::TerrainEdits& stored,
    int64_t max_bytes, const std::function<void(const std::string&)>& note) {
  TerrainDraft draft(described);
  LW_RETURN_IF_ERROR(RestoreRises(stored, draft));
  if (const v1::Vec3& spacing_m = stored.samples().spacing_m();
      !stored.blocks().empty() &&
      (spacing_m.x() != described->spacing_m.x || spacing_m.y() != described->spacing_m.y))
    note("the edits of the ground are resampled onto the terrain's new samples");
  for (const std::string& name : stored.removed()) draft.RemoveSolid(name);
  for (const v1::Solid& solid : stored.solids()) {
    absl::Status status = draft.SetSolid(solid, max_bytes).status();
    if (absl::IsResourceExhausted(status)) return status;
    if (!status.ok())
      note(absl::StrFormat("the solid %s that a command placed is left out: %s",
                           Quoted(solid.name()), status.message()));
  }
  return std::move(draft).Finish();
}

}  // namespace leeward
