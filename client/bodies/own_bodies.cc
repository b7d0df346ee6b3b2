#include "client/bodies/own_bodies.h"

#include <utility>

namespace leeward {

void OwnBodies::Slot::Reshape(v1::Body parts) {
  const int described = meshes != nullptr ? meshes->message.parts_size() : 0;
  for (int index = 0; index < std::min(parts.parts_size(), described); ++index) {
    if (parts.parts(index).has_mesh())
      *parts.mutable_parts(index)->mutable_boxes_m() = meshes->message.parts(index).boxes_m();
  }
  newest.form = BodyForm::Make(std::move(parts), newest.form.get());
}

void OwnBodies::Set(const std::string& name, const BodyState& state, const v1::Body* parts) {
  std::shared_ptr<Slot>& slot = slots_[name];
  if (slot == nullptr) {
    slot = std::make_shared<Slot>();
    slot->newest.form = last_form_;
    committed_ = false;
  }
  slot->newest.state = state;
  if (parts != nullptr) {
    slot->Reshape(*parts);
    last_form_ = slot->newest.form;
  }
  slot->published.Publish(slot->newest);
}

void OwnBodies::Remove(const std::string& name) {
  if (slots_.erase(name) > 0) committed_ = false;
}

void OwnBodies::Commit() {
  if (!std::exchange(committed_, true)) published_.Publish(slots_);
}

void OwnBodies::Follow(const BodyCache::Snapshot& streamed, const std::string& owner) {
  ++frames_;
  for (const auto& [id, held] : streamed.groups) {
    const auto found = slots_.find(held.name);
    if (found == slots_.end() || held.owner != owner || held.collider) continue;
    Slot& slot = *found->second;
    slot.followed = frames_;
    slot.newest.streamed = held.loads;
    if (std::exchange(slot.meshes, held.form) != held.form) slot.Reshape(slot.newest.form->message);
    slot.published.Publish(slot.newest);
  }
  for (const auto& [name, slot] : slots_) {
    if (slot->followed == 0 || slot->followed == frames_) continue;
    slot->followed = 0;
    slot->newest.streamed = {};
    slot->published.Publish(slot->newest);
  }
}

}  // namespace leeward
