// The slow part of a batch, which is done off the tick: its edits' bakes, and what it creates.
#pragma once

#include "server/assets/terrain_editor.h"
#include "server/layers/layer.h"

namespace leeward {

bool IsSlow(const v1::Command& command);

// All but Run is for the world's thread. A world has one at a time.
class Preparation {
 public:
  using LayerSpan = std::span<const std::unique_ptr<Layer>>;
  // Gives the terrain that the world is to have.
  using NewTerrain = std::function<absl::StatusOr<std::shared_ptr<const Terrain>>(
      const std::shared_ptr<const Terrain>& now)>;

  // The commands must outlive it. `ground` may be null if they have no edit.
  Preparation(std::shared_ptr<Ground> ground, LayerSpan layers,
              std::span<const v1::Command* const> commands, const EditLimits& limits = {});
  // For a terrain that no command makes. If it is not `checked`, the layers make the best of it.
  Preparation(std::shared_ptr<Ground> ground, LayerSpan layers, NewTerrain terrain, bool checked);

  // On any thread.
  void Run();

  const absl::Status& status() const { return status_; }
  // What a check would have refused it for.
  const absl::Status& objection() const { return objection_; }
  bool edits() const { return terrain_ != nullptr; }
  // What a layer has made for the command. It may be null.
  std::unique_ptr<Prepared> Take(const v1::Command& command);
  // Of an edit.
  std::string NoticeOf(const v1::Command& command) { return notices_[&command]; }
  // Swaps its ground in, if it has any. This then holds what that has replaced.
  void Commit();

 private:
  absl::StatusOr<std::shared_ptr<const Terrain>> Edit(std::span<const v1::Command* const> commands,
                                                      EditLimits limits,
                                                      const std::shared_ptr<const Terrain>& now);
  absl::Status BakeGround();

  const std::shared_ptr<Ground> ground_;
  NewTerrain terrain_;
  bool checked_ = true;
  std::vector<GroundWork> works_;
  std::vector<std::pair<const v1::Command*, Layer::Job>> jobs_;

  absl::Status status_, objection_;
  std::optional<GroundChange> change_;
  int64_t edit_bytes_ = 0;
  MemoryLease lease_;
  std::map<const v1::Command*, std::unique_ptr<Prepared>> made_;
  std::map<const v1::Command*, std::string> notices_;
};

// For an error of one of a batch's commands.
absl::Status OfCommand(const v1::Command& command, size_t batch_size, const absl::Status& status);

}  // namespace leeward
