#include "server/layers/preparation.h"

namespace leeward {
namespace {

std::vector<GroundWork> WorksOf(Preparation::LayerSpan layers) {
  std::vector<GroundWork> works(layers.size());
  std::ranges::transform(layers, works.begin(),
                         [](const auto& layer) { return layer->FollowGround(); });
  return works;
}

int64_t EditBytesOf(const Terrain& terrain) { return terrain.edits ? terrain.edits->bytes() : 0; }

}  // namespace

bool IsSlow(const v1::Command& command) {
  return IsEdit(command) || command.has_create_volume() || command.has_create_deformable();
}

absl::Status OfCommand(const v1::Command& command, size_t batch_size, const absl::Status& status) {
  return Within(batch_size > 1 ? absl::StrFormat("command %d: ", command.id()) : "", status);
}

Preparation::Preparation(std::shared_ptr<Ground> ground, LayerSpan layers,
                         std::span<const v1::Command* const> commands, const EditLimits& limits)
    : ground_(std::move(ground)) {
  for (const v1::Command* command : commands) {
    for (const std::unique_ptr<Layer>& layer : layers) {
      if (Layer::Job job = layer->handles(*command) ? layer->Prepare(*command) : nullptr)
        jobs_.emplace_back(command, std::move(job));
    }
  }
  if (std::ranges::none_of(commands, [](const v1::Command* one) { return IsEdit(*one); })) return;
  terrain_ = std::bind_front(&Preparation::Edit, this,
                             std::vector(commands.begin(), commands.end()), limits);
  works_ = WorksOf(layers);
}

Preparation::Preparation(std::shared_ptr<Ground> ground, LayerSpan layers, NewTerrain terrain,
                         bool checked)
    : ground_(std::move(ground)),
      terrain_(std::move(terrain)),
      checked_(checked),
      works_(WorksOf(layers)) {}

void Preparation::Run() {
  try {
    if (edits()) status_ = BakeGround();
    // One that gives null has a fault that is quick to find, and the tick then names it.
    for (const auto& [command, job] : jobs_) {
      if (status_.ok()) made_[command] = job();
      if (made_[command] == nullptr) break;
    }
  } catch (const std::bad_alloc&) {
    status_ = absl::ResourceExhaustedError("the machine ran out of memory");
  }
}

absl::StatusOr<std::shared_ptr<const Terrain>> Preparation::Edit(
    std::span<const v1::Command* const> commands, EditLimits limits,
    const std::shared_ptr<const Terrain>& now) {
  limits.max_bytes = ground_->memory().left().host_bytes;
  TerrainDraft draft(now);
  for (const v1::Command* command : commands) {
    if (!IsEdit(*command)) continue;
    const absl::StatusOr<std::string> notice = ApplyEdit(*command, limits, draft);
    LW_RETURN_IF_ERROR(OfCommand(*command, commands.size(), notice.status()));
    notices_[command] = *notice;
  }
  return std::move(draft).Finish();
}

absl::Status Preparation::BakeGround() {
  if (ground_ == nullptr) return Invalid("this world has no terrain to edit");
  const std::shared_ptr<const Terrain> now = ground_->now();
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<const Terrain> after, terrain_(now));
  if (after->hash == now->hash && &after->described() == &now->described()) return absl::OkStatus();
  edit_bytes_ = EditBytesOf(*after);
  const Footprint more{std::max<int64_t>(edit_bytes_ - EditBytesOf(*now), 0)};
  std::optional<MemoryLease> lease = ground_->memory().Take(more);
  if (!lease) {
    const Shortage lack = ground_->memory().ShortageFor(more);
    return absl::ResourceExhaustedError(
        absl::StrFormat("the edit needs %.2f MB of memory, and %.2f MB are left of %s",
                        lack.needed_bytes / 1e6, lack.left_bytes / 1e6, lack.flag));
  }
  lease_ = *std::move(lease);
  const GroundChange& change = change_.emplace(now, after);
  for (const GroundWork& work : works_) {
    if (work.check) objection_.Update(work.check(change));
  }
  if (checked_) LW_RETURN_IF_ERROR(objection_);
  for (const GroundWork& work : works_) {
    if (work.bake) LW_RETURN_IF_ERROR(work.bake(change));
  }
  return absl::OkStatus();
}

std::unique_ptr<Prepared> Preparation::Take(const v1::Command& command) {
  const auto found = made_.find(&command);
  return found != made_.end() ? std::move(found->second) : nullptr;
}

void Preparation::Commit() {
  if (!change_) return;
  for (const GroundWork& work : works_) {
    if (work.swap) work.swap(*change_);
  }
  ground_->Set(change_->after, edit_bytes_, std::move(lease_));
}

}  // namespace leeward
