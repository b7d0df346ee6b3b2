// What commands have made of a description's terrain. An edited terrain shares the samples of the
// unedited one, and all that its last edit left alone.
#pragma once

#include <array>
#include <map>
#include <set>

#include "leeward/store/v1/store.pb.h"
#include "server/assets/solid_list.h"

namespace leeward {

struct TerrainEdits {
  static constexpr int kSide = 64;
  // What has been added to a square of samples.
  struct Block {
    std::array<float, size_t{kSide} * kSide> rises_m{};
    uint64_t digest = 0;
  };
  // It replaces the description's solid of its name, or else comes last.
  struct Placed {
    v1::Solid description;  // With an absolute position.
    MadeSolid made;
  };

  static int InBlock(int column, int row) { return row % kSide * kSide + column % kSide; }
  size_t IndexOf(int column, int row) const {
    return static_cast<size_t>(row / kSide) * blocks_across + column / kSide;
  }
  float RiseAt(int column, int row) const {
    const Block* const block = blocks[IndexOf(column, row)].get();
    return block != nullptr ? block->rises_m[InBlock(column, row)] : 0;
  }
  int64_t bytes() const;

  int blocks_across = 0;
  std::vector<std::shared_ptr<const Block>> blocks;  // Null where nothing has changed.
  std::vector<std::shared_ptr<const Placed>> solids;
  std::set<std::string> removed;  // Of the description's solids.
};

// Gathers changes to a terrain, which itself stays as it is.
class TerrainDraft {
 public:
  explicit TerrainDraft(const std::shared_ptr<const Terrain>& terrain);

  // The heights are as the changes so far have left them. The rest is the first terrain's.
  const Terrain& terrain() const { return view_; }
  // Over the description's sample.
  void SetRise(int column, int row, float rise_m);

  // Its description, with an absolute position. NOT_FOUND if there is none of that name.
  absl::StatusOr<v1::Solid> FindSolid(const std::string& name) const;
  // Adds it, or replaces the one of its name. Its mesh may take up to `max_bytes`.
  absl::StatusOr<Bounds> SetSolid(v1::Solid description, int64_t max_bytes);
  void RemoveSolid(const std::string& name);

  std::shared_ptr<const Terrain> Finish() &&;

 private:
  std::shared_ptr<const TriangleMesh> KnownMesh(const std::string& file) const;
  void ListSolids();

  const std::shared_ptr<TerrainEdits> edits_;
  Terrain view_;
  std::map<size_t, std::shared_ptr<TerrainEdits::Block>> written_;
  bool solids_changed_ = false;
};

store::v1::TerrainEdits StoreEdits(const Terrain& terrain);

// A description's terrain, with stored edits. They may be of another terrain. `note` hears of each
// that has to be left out.
absl::StatusOr<std::shared_ptr<const Terrain>> RestoreEdits(
    const std::shared_ptr<const Terrain>& described, const store::v1::TerrainEdits& stored,
    int64_t max_bytes, const std::function<void(const std::string&)>& note);

}  // namespace leeward
