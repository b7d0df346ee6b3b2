#include "client/bodies/own_bodies.h"

#include <utility>

#include <absl/container/flat_hash_set.h>

namespace leeward {
namespace {

// Past this many, the boxes of meshes that no body has are forgotten.
constexpr size_t kMostKeptMeshes = 1024;

}  // namespace

// A mesh that is new to the client has the boxes of the one that it replaces, until its own come.
void OwnBodies::Reshape(Slot& slot, v1::Body parts) {
  const BodyForm* const before = slot.newest.form.get();
  for (int index = 0; index < parts.parts_size(); ++index) {
    v1::Part& part = *parts.mutable_parts(index);
    if (!part.has_mesh()) continue;
    for (const BodyForm* earlier : {before, slot.meshes.get()}) {
      if (earlier != nullptr && index < earlier->message.parts_size())
        *part.mutable_boxes_m() = earlier->message.parts(index).boxes_m();
    }
    if (const auto known = boxes_.find(part.mesh_tag()); known != boxes_.end())
      *part.mutable_boxes_m() = known->second;
  }
  const bool has_own = before != nullptr && !before->lacks_boxes;
  last_form_ = slot.newest.form =
      BodyForm::Make(std::move(parts), has_own ? before : last_form_.get());
}

void OwnBodies::Set(const std::string& name, const BodyState& state, const v1::Body* parts) {
  std::shared_ptr<Slot>& slot = slots_[name];
  if (slot == nullptr) {
    slot = std::make_shared<Slot>();
    const auto known = borrowable_.find(name);
    slot->newest = known != borrowable_.end() ? known->second : Body{.borrowed = true};
    committed_ = false;
  }
  if (parts != nullptr) {
    if (slot->newest.borrowed) slot->newest = {};
    Reshape(*slot, *parts);
  }
  slot->newest.state = state;
  slot->published.Publish(slot->newest);
}

void OwnBodies::Remove(const std::string& name) {
  if (slots_.erase(name) > 0) committed_ = false;
}

void OwnBodies::Commit() {
  if (!std::exchange(committed_, true)) published_.Publish(slots_);
}

bool OwnBodies::LearnBoxes(const BodyForm& described) {
  bool learnt = false;
  for (const v1::Part& part : described.message.parts()) {
    if (part.mesh_tag() == 0 || std::ranges::equal(boxes_[part.mesh_tag()], part.boxes_m()))
      continue;
    boxes_[part.mesh_tag()] = part.boxes_m();
    learnt = true;
  }
  return learnt;
}

void OwnBodies::ShareBoxes() {
  absl::flat_hash_set<uint64_t> used;
  for (const auto& [name, slot] : slots_) {
    if (slot->newest.borrowed) continue;
    bool outdated = false;
    for (const v1::Part& part : slot->newest.form->message.parts()) {
      const auto known = boxes_.find(part.mesh_tag());
      if (known == boxes_.end()) continue;
      used.insert(part.mesh_tag());
      outdated |= !std::ranges::equal(known->second, part.boxes_m());
    }
    if (!outdated) continue;
    Reshape(*slot, slot->newest.form->message);
    slot->published.Publish(slot->newest);
  }
  if (boxes_.size() > used.size() + kMostKeptMeshes)
    absl::erase_if(boxes_, [&](const auto& known) { return !used.contains(known.first); });
}

void OwnBodies::Follow(const BodyCache::Snapshot& streamed, const std::string& owner) {
  ++frames_;
  borrowable_.clear();
  bool learnt = false;
  for (const auto& [id, held] : streamed.groups) {
    const bool borrowed = held.owner.empty() && held.watched();
    if (held.collider || (!borrowed && held.owner != owner)) continue;
    if (borrowed) {
      borrowable_[held.name] = {{}, held.form, held.loads, true};
    } else if (held.form != nullptr) {
      learnt |= LearnBoxes(*held.form);
    }
    const auto found = slots_.find(held.name);
    if (found == slots_.end() || found->second->newest.borrowed != borrowed) continue;
    Slot& slot = *found->second;
    slot.followed = frames_;
    slot.newest.streamed = held.loads;
    if (borrowed) {
      slot.newest.form = held.form;
    } else if (std::exchange(slot.meshes, held.form) != held.form) {
      Reshape(slot, slot.newest.form->message);
    }
    slot.published.Publish(slot.newest);
  }
  if (learnt) ShareBoxes();
  for (const auto& [name, slot] : slots_) {
    if (slot->followed == 0 || slot->followed == frames_) continue;
    slot->followed = 0;
    slot->meshes = nullptr;
    slot->newest.streamed = {.partial = slot->newest.borrowed};
    slot->published.Publish(slot->newest);
  }
}

}  // namespace leeward
