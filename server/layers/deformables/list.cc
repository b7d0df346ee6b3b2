#include "server/layers/deformables/list.h"

#include <absl/strings/str_join.h>

#include "kernels/device/device.h"
#include "server/layers/common/messages.h"

namespace leeward {
namespace {

// A step cannot be cut short, so this bounds how long it holds a tick. It is about 20 cores' worth.
constexpr double kMostWork = 2e9;
constexpr int kMostHands = 16;
// Tears may double a body's vertices, and a little more.
constexpr int64_t kMostVerticesEach = deform::kMostShownVertices / 2 - 4096;
constexpr size_t kFewestVerticesAlone = 4096;

struct PreparedDeformable : Prepared {
  absl::StatusOr<std::unique_ptr<Deformable>> deformable;
  std::string notice;
};

int64_t VerticesOf(const Deformable& one) {
  return static_cast<int64_t>(one.body().most_vertices / 2);
}

absl::Status CheckWork(const Deformable& made, std::span<Deformable* const> others) {
  double work = made.work();
  for (const Deformable* other : others) work += other->work();
  if (work <= kMostWork) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the world would need %.2g projections a second, and the limit is %.2g; make it coarser, "
      "or lower its substep_hz of %.0f or its iterations",
      work, kMostWork, made.body().params.scheme.substep_hz));
}

class Batch final : public LayerEdit {
 public:
  Batch(DeformableList& list, const SceneEdit& scene, double time_s)
      : list_(list), scene_(scene), time_s_(time_s), edit_(list) {}

  absl::Status Add(const v1::Command& command, std::string& notice) override {
    if (command.has_create_deformable()) return Create(command.create_deformable(), notice);
    if (command.has_move_pin()) return MovePin(command.move_pin());
    if (command.has_grab()) return Grab(command.grab(), notice);
    const std::string& name = command.remove_deformable().name();
    if (!edit_.Remove(name)) notice = NothingToRemove("deformable", name);
    return absl::OkStatus();
  }

  void Commit() override {
    for (const std::function<void()>& action : actions_) action();
    if (!edit_.Commit()) return;
    list_.changed = true;
    std::erase_if(list_.members, [&](const auto& each) { return !edit_.Keeps(*each); });
  }

 private:
  absl::StatusOr<Deformable*> Find(const std::string& name) const {
    if (Deformable* const found = edit_.Find(name)) return found;
    const auto add = [](std::string* text, const Deformable* each) { *text += each->name(); };
    return absl::NotFoundError(
        absl::StrFormat("the world has no deformable \"%.64s\"; it has: %.200s", name,
                        edit_.kept().empty() ? "none" : absl::StrJoin(edit_.kept(), ", ", add)));
  }

  absl::Status Create(const v1::Deformable& description, std::string& notice) {
    std::unique_ptr<Deformable> made;
    if (auto* ready = static_cast<PreparedDeformable*>(prepared.get())) {
      LW_ASSIGN_OR_RETURN(made, std::move(ready->deformable));
      notice = ready->notice;
    }
    // With no room, this fails before it makes anything.
    if (made == nullptr || !list_.HasRoomFor(*made, edit_.counted())) {
      LW_ASSIGN_OR_RETURN(made, list_.Make(description, false, edit_.counted(), notice));
    }
    LW_RETURN_IF_ERROR(CheckWork(*made, edit_.counted()));
    made->set_id(edit_.next_id());
    const auto find = [&](const std::string& name) -> absl::StatusOr<BodyState> {
      LW_ASSIGN_OR_RETURN(const RigidBody* const body, scene_.FindBody(name));
      return body->At(scene_.now_s());
    };
    LW_RETURN_IF_ERROR(made->Mount(scene_.sender().owner, time_s_, find));
    edit_.Add(std::move(made));
    return absl::OkStatus();
  }

  absl::Status MovePin(const v1::MovePin& given) {
    LW_ASSIGN_OR_RETURN(Deformable* const deformable, Find(given.deformable()));
    LW_ASSIGN_OR_RETURN(const int pin, deformable->FindPin(given.pin()));
    LW_ASSIGN_OR_RETURN(const Move move, Move::Read(given.motion(), scene_, *list_.terrain));
    actions_.emplace_back([=, this] { deformable->MovePin(pin, move, time_s_); });
    return absl::OkStatus();
  }

  absl::Status Grab(const v1::Grab& given, std::string& notice) {
    LW_ASSIGN_OR_RETURN(Deformable* const deformable, Find(given.deformable()));
    LW_ASSIGN_OR_RETURN(const auto hand,
                        deformable->ReadGrab(given, scene_.sender().owner, time_s_));
    if (given.has_target_m() && !deformable->IsHeldBy(scene_.sender().owner) &&
        deformable->hands() >= scene_.sender().ShareOf(kMostHands))
      return absl::ResourceExhaustedError(
          absl::StrFormat("%d hands hold it already; wait for one to let go", deformable->hands()));
    if (given.has_target_m() && deformable->body().model.vertices[hand.vertex()].pin >= 0)
      notice = "that vertex is pinned, and does not follow";
    actions_.emplace_back([=] { deformable->Grab(hand); });
    return absl::OkStatus();
  }

  DeformableList& list_;
  const SceneEdit& scene_;
  const double time_s_;
  ListEdit<Deformable> edit_;
  std::vector<std::function<void()>> actions_;
};

}  // namespace

absl::StatusOr<DeformableList> DeformableList::For(const v1::World& world,
                                                   const LayerContext& context) {
  const v1::DeformableLimits& given = world.deformable_limits();
  DeformableList list{{}, context.terrain, context.memory, context.device};
  LW_RETURN_IF_ERROR(ReadOptional("deformable_limits.max_deformables", given.has_max_deformables(),
                                  given.max_deformables(), 1, 4096, list.max_deformables));
  LW_RETURN_IF_ERROR(ReadOptional("deformable_limits.max_vertices", given.has_max_vertices(),
                                  given.max_vertices(), 2, 1e6, list.max_vertices));
  return list;
}

absl::StatusOr<std::unique_ptr<Deformable>> DeformableList::Make(
    const v1::Deformable& description, bool from_file, std::span<Deformable* const> others,
    std::string& notice) const {
  if (std::ranges::count(others, description.name(), &Deformable::name) > 0)
    return absl::AlreadyExistsError(
        absl::StrFormat("name \"%s\" is another deformable's; choose another, or remove that one",
                        description.name()));
  if (std::ssize(others) >= max_deformables)
    return absl::ResourceExhaustedError(absl::StrFormat(
        "deformable_limits.max_deformables is %d; raise it, or remove one", max_deformables));
  int64_t room = max_vertices;
  for (const Deformable* other : others) room -= VerticesOf(*other);
  LW_ASSIGN_OR_RETURN(
      MadeBody made,
      ReadDeformable(description, *terrain,
                     {std::min(room, kMostVerticesEach),
                      from_file ? std::max<int64_t>(memory->left().host_bytes, 1) : 0}));
  notice = absl::StrJoin(made.notices, "; ");
  auto deformable = std::make_unique<Deformable>(description, std::move(made), from_file);
  LW_RETURN_IF_ERROR(CheckWork(*deformable, others));
  // The host keeps the body, and builds the tables that a GPU then holds too.
  const Footprint need{deformable->bytes(), device->is_gpu() ? deformable->bytes() : 0};
  std::optional<MemoryLease> lease = memory->Take(need);
  if (!lease) {
    const Shortage lack = memory->ShortageFor(need);
    return absl::ResourceExhaustedError(
        absl::StrFormat("it may need %.1f MB of %s, and %.1f MB are left of %s; make it coarser",
                        lack.needed_bytes / 1e6, lack.memory, lack.left_bytes / 1e6, lack.flag));
  }
  deformable->memory = *std::move(lease);
  if (deformable->body().model.vertices.size() >= kFewestVerticesAlone) {
    deformable->alone = std::make_unique<Deformable::Alone>(LayerHome{device->OpenSibling(), {}});
    deformable->alone->solver.SetBodies({&deformable->body()});
  }
  return deformable;
}

bool DeformableList::HasRoomFor(const Deformable& made, std::span<Deformable* const> others) const {
  int64_t vertices = VerticesOf(made);
  for (const Deformable* other : others) {
    if (other->name() == made.name()) return false;
    vertices += VerticesOf(*other);
  }
  return std::ssize(others) < max_deformables && vertices <= max_vertices;
}

Layer::Job DeformableList::Prepare(const v1::Deformable& description) const {
  return [&description,
          empty = std::make_shared<DeformableList>(Emptied())]() -> std::unique_ptr<Prepared> {
    auto ready = std::make_unique<PreparedDeformable>();
    const auto& made = ready->deformable = empty->Make(description, false, {}, ready->notice);
    if (made.ok() && (*made)->alone) (*made)->alone->solver.Build();
    return ready;
  };
}

std::unique_ptr<LayerEdit> DeformableList::Edit(const SceneEdit& scene, double time_s) {
  return std::make_unique<Batch>(*this, scene, time_s);
}

}  // namespace leeward
