// The C functions for bodies.
#include "client/api/handles.h"
#include "client/api/parts.h"
#include "client/api/requests.h"
#include "client/bodies/client_media.h"

namespace leeward {
namespace {

static_assert(LW_MOST_PARTS == kMostParts && LW_IGNORE_DEFORMABLES == kDeformablesBit);

absl::Status SetBodies(GameClient& game, const LwBody* bodies, size_t count, uint64_t* first_id) {
  const Space space = game.CurrentSpace();
  std::vector<BodyUpdate> updates;
  for (size_t index = 0; index < count; ++index) {
    LW_RETURN_IF_ERROR(CheckSize("a body", bodies + index));
    absl::StatusOr<BodyUpdate> update = ToUpdate(bodies[index], space);
    if (!update.ok()) {
      return Invalid("bodies[%d], \"%.64s\": %s", index, TextOf(bodies[index].name),
                     update.status().message());
    }
    updates.push_back(*std::move(update));
  }
  LW_ASSIGN_OR_RETURN(const uint64_t id, game.client->SetBodies(updates));
  if (first_id != nullptr) *first_id = id;
  return absl::OkStatus();
}

LwLoad ToLoad(const Wrench& load, const Space& space) {
  return {space.DirectionToGame(Cast<float>(load.force_n)), space.AxisToGame(load.torque_nm)};
}

LwBodyLoad LoadOn(const GameClient& game, const SampleOptions& options, const BodyForm& form,
                  const BodyState& state, const StreamedLoads& streamed, double step_s) {
  const Client& client = *game.client;
  const ClientMedia media(client.cache(), client.water(),
                          (form.model.felt_by & kVolumesBit) != 0 ? &client.volumes() : nullptr,
                          options);
  const LoadRequest request{&form.model,    *form.probes, state,        step_s,
                            streamed.sum(), {},           streamed.door};
  BodyLoads found;
  FindLoads({&request, 1}, media, {&found, 1});
  const Space space = game.CurrentSpace();
  const bool partial = media.worth().partial || form.lacks_boxes || streamed.partial;
  return {sizeof(LwBodyLoad),
          ToLoad(found.air + found.water + streamed.sum(), space),
          ToLoad(found.air, space),
          ToLoad(found.water, space),
          ToLoad(streamed.liquid, space),
          ToLoad(streamed.matter, space),
          ToLoad(streamed.deformables, space),
          static_cast<float>(found.submerged_m3),
          static_cast<uint32_t>((media.worth().stale ? LW_SAMPLE_STALE : 0) |
                                (partial ? LW_SAMPLE_PARTIAL : 0))};
}

absl::Status FindBodyLoad(const GameClient& game, const LwSampleOptions* options, const char* owner,
                          const char* name, double step_s, LwBodyLoad* load) {
  LW_RETURN_IF_ERROR(CheckSize("load", load));
  *load = {load->size};
  if (name == nullptr) return Invalid("name is NULL; give the body's");
  if (!(step_s >= 0 && step_s <= 1)) return Invalid("step_s is %g; give 0 to 1", step_s);
  LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
  bool is_own = false;
  game.client->own_bodies().Read(name, [&](const OwnBodies::Body& body) {
    is_own = owner == nullptr || (*owner == '\0' && body.borrowed);
    if (!is_own) return;
    if (body.form != nullptr) {
      *load = LoadOn(game, read, *body.form, body.state, body.streamed, step_s);
    } else {
      load->flags = LW_SAMPLE_PARTIAL;
    }
  });
  if (is_own) return absl::OkStatus();
  const BodyCache::Reader held(game.client->bodies().published());
  for (const auto& [id, body] : held->groups) {
    if (!body.watched() || body.name != name || (owner != nullptr && body.owner != owner)) continue;
    const BodyState state = body.At(held->clock.TickAt(read.time_s), held->clock);
    *load = LoadOn(game, read, *body.form, state, body.loads, step_s);
    return absl::OkStatus();
  }
  return absl::NotFoundError(absl::StrFormat(
      "the client has no body \"%.64s\"; for its own, set it and give no owner, and another's may "
      "be out of reach",
      name));
}

LwBodyInfo Describe(uint32_t id, const HeldBody& body, const BodyState& state, const Space& space) {
  const BodyModel& model = body.form->model;
  LwBodyInfo info{.size = sizeof(LwBodyInfo),
                  .id = id,
                  .part_count = static_cast<uint32_t>(model.solids.size() + model.foils.size() +
                                                      model.rotors.size()),
                  .revision = body.revision,
                  .position = space.PointToGame(state.pose.position_m, false),
                  .orientation = space.TurnToGame(state.pose.turn),
                  .velocity = space.VectorToGame(Cast<float>(state.velocity_mps)),
                  .spin = space.AxisToGame(state.spin_radps),
                  .mass_kg = model.mass_kg};
  body.owner.copy(info.owner, sizeof info.owner - 1);
  body.name.copy(info.name, sizeof info.name - 1);
  return info;
}

template <class Struct>
absl::Status CheckRoom(const char* name, const Struct* room, size_t capacity, size_t* count) {
  if (count == nullptr) return Invalid("count is NULL; give a place for the number");
  *count = 0;
  return capacity > 0 ? CheckSize(name, room) : absl::OkStatus();
}

absl::Status CheckFits(const char* things, size_t count, size_t capacity) {
  if (count <= capacity) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "there are %d %s, and room for %d; give it room for them all", count, things, capacity));
}

}  // namespace

extern "C" {

LW_API LwStatus lw_set_bodies(LwClient client, const LwBody* bodies, size_t count,
                              uint64_t* first_id) {
  return WithClient(client,
                    [&](GameClient& game) { return SetBodies(game, bodies, count, first_id); });
}

LW_API LwStatus lw_remove_body(LwClient client, const char* name, uint64_t* id) {
  return WithClient(client, [&](GameClient& game) {
    if (name == nullptr) return Invalid("name is NULL; give the body's");
    v1::Command command;
    command.mutable_remove_body()->set_name(name);
    return game.Send(std::move(command), id);
  });
}

LW_API LwStatus lw_body_load(LwClient client, const LwSampleOptions* options, const char* owner,
                             const char* name, double step_s, LwBodyLoad* load) {
  return WithClient(client, [&](const GameClient& game) {
    return FindBodyLoad(game, options, owner, name, step_s, load);
  });
}

LW_API LwStatus lw_list_bodies(LwClient client, const LwSampleOptions* options, LwBodyInfo* bodies,
                               size_t capacity, size_t* count) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckRoom("the first of bodies", bodies, capacity, count));
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const Space space = game.CurrentSpace();
    const BodyCache::Reader held(game.client->bodies().published());
    const double tick = held->clock.TickAt(read.time_s);
    for (const auto& [id, body] : held->groups) {
      if (!body.watched()) continue;
      if (*count < capacity) bodies[*count] = Describe(id, body, body.At(tick, held->clock), space);
      ++*count;
    }
    return CheckFits("bodies", *count, capacity);
  });
}

LW_API LwStatus lw_list_parts(LwClient client, uint32_t id, LwPart* parts, size_t capacity,
                              size_t* count) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckRoom("the first of parts", parts, capacity, count));
    const BodyCache::Reader held(game.client->bodies().published());
    const auto found = held->groups.find(id);
    if (found == held->groups.end() || !found->second.watched()) {
      return absl::NotFoundError(absl::StrFormat(
          "the client has no body %d; it may be gone or out of reach, so list them again", id));
    }
    *count = DescribeParts(*found->second.form, game.CurrentSpace(), {parts, capacity});
    return CheckFits("parts", *count, capacity);
  });
}

}  // extern "C"
}  // namespace leeward
