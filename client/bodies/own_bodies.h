// A client's own bodies, as the game last set them, for any thread to find loads on.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "client/bodies/body_cache.h"

namespace leeward {

struct BodyUpdate {
  std::string_view name;
  BodyState state;
  std::optional<double> lifetime_s;
  bool teleport = false;
  // Its checked parts, its mass and what it ignores. Null keeps them.
  std::unique_ptr<const v1::Body> parts;
};

// One thread at a time changes it. Any number read meanwhile.
class OwnBodies {
 public:
  struct Body {
    BodyState state;
    std::shared_ptr<const BodyForm> form;  // Null until a borrowed one's parts have come.
    StreamedLoads streamed;
    bool borrowed = false;  // It is the world file's, and the client only moves it.
  };

  // One that has never had parts is the world file's. Readers learn of new and removed bodies at
  // the next Commit.
  void Set(const std::string& name, const BodyState& state, const v1::Body* parts);
  void Remove(const std::string& name);
  void Commit();
  // Takes the boxes of their meshes, the parts of the world file's, and their loads.
  void Follow(const BodyCache::Snapshot& streamed, const std::string& owner);

  // Calls `use(body)`, or returns false. It never blocks or allocates.
  template <class Use>
  bool Read(absl::string_view name, const Use& use) const {
    const Published<Slots>::Reader slots(published_);
    const auto found = slots->find(name);
    if (found == slots->end()) return false;
    use(*Published<Body>::Reader(found->second->published));
    return true;
  }

 private:
  struct Slot {
    Published<Body> published;
    Body newest;
    std::shared_ptr<const BodyForm> meshes;  // As the server last described them.
    uint64_t followed = 0;                   // The last frame that had a tile of it, or 0.
  };
  using Slots = absl::flat_hash_map<std::string, std::shared_ptr<Slot>>;

  void Reshape(Slot& slot, v1::Body parts);
  bool LearnBoxes(const BodyForm& described);
  void ShareBoxes();

  Slots slots_;
  absl::flat_hash_map<uint64_t, google::protobuf::RepeatedField<float>> boxes_;  // By mesh_tag.
  // The world file's that the last frame had, by name.
  absl::flat_hash_map<std::string, Body> borrowable_;
  std::shared_ptr<const BodyForm> last_form_;  // The next body to be shaped may share its probes.
  bool committed_ = true;
  uint64_t frames_ = 0;
  Published<Slots> published_;
};

}  // namespace leeward
