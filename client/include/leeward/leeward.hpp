// libleeward for C++20: ownership and spans over leeward.h, which has the contracts. Nothing
// throws.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "leeward/leeward.h"

namespace lw {

// Closes its client when it is destroyed. A call with spans of unequal lengths fails with
// LW_INVALID_ARGUMENT; `infos` may be empty.
class Client {
 public:
  Client() = default;
  Client(Client&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Client& operator=(Client&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Client() { Close(); }

  [[nodiscard]] LwStatus Open(const LwClientOptions& options = lw_client_default_options()) {
    Close();
    return lw_client_open(&options, &handle_);
  }
  void Close() {
    if (handle_.generation != 0) lw_client_close(std::exchange(handle_, {}));
  }
  LwClient handle() const { return handle_; }

  LwStatus Wait(double timeout_s) const { return lw_client_wait(handle_, timeout_s); }
  LwStatus SetToken(const char* token) { return lw_client_set_token(handle_, token); }
  LwStatus SetSpace(const LwSpace& space) { return lw_client_set_space(handle_, &space); }
  LwStatus ShiftOrigin(const LwPoint& shift) { return lw_client_shift_origin(handle_, shift); }

  // For a recording. All zero for a client that has a server.
  LwPlayback Playback() const {
    LwPlayback playback{.size = sizeof(LwPlayback)};
    lw_client_playback(handle_, &playback);
    return playback;
  }
  LwStatus Seek(double position_s) { return lw_client_seek(handle_, position_s); }
  LwStatus SetLooping(bool looping) { return lw_client_set_looping(handle_, looping); }

  // The places replace those of `interest`.
  LwStatus SetInterest(std::span<const LwPoint> places,
                       LwInterest interest = lw_default_interest()) {
    interest.places = places.data();
    interest.place_count = static_cast<uint32_t>(places.size());
    return lw_client_set_interest(handle_, &interest);
  }

  // For a world that is a graph.
  LwStatus SetCellInterest(std::span<const int32_t> cells,
                           LwInterest interest = lw_default_interest()) {
    interest.cells = cells.data();
    interest.cell_count = static_cast<uint32_t>(cells.size());
    return lw_client_set_interest(handle_, &interest);
  }
  // LW_NO_CELL if it is not found.
  int32_t FindCell(const char* name) const {
    int32_t cell = LW_NO_CELL;
    lw_client_find_cell(handle_, name, &cell);
    return cell;
  }

  LwStatus Send(std::span<const LwCommand> commands, uint64_t* first_id = nullptr) {
    return lw_client_send(handle_, commands.data(), commands.size(), first_id);
  }
  LwStatus Send(const LwCommand& command, uint64_t* id = nullptr) {
    return Send({&command, 1}, id);
  }
  std::optional<LwResult> NextResult() {
    LwResult result{.size = sizeof(LwResult)};
    lw_client_next_result(handle_, &result);
    return result.id != 0 ? std::optional(result) : std::nullopt;
  }

  // All zero if the client is not open.
  LwStats Stats() const {
    LwStats stats{.size = sizeof(LwStats)};
    lw_client_stats(handle_, &stats);
    return stats;
  }
  LwTimes Times() const {
    LwTimes times{.size = sizeof(LwTimes)};
    lw_client_times(handle_, &times);
    return times;
  }

  LwStatus Velocity(std::span<const LwPoint> points, std::span<LwVector> velocities,
                    const LwSampleOptions& options = lw_default_sample_options(),
                    std::span<LwSampleInfo> infos = {}) const {
    return lw_sample_velocity(handle_, &options, points.data(), points.size(),
                              Matching(points, velocities, infos), OrNull(infos));
  }
  LwStatus Gusty(std::span<const LwPoint> points, std::span<LwVector> velocities,
                 const LwSampleOptions& options = lw_default_sample_options(),
                 std::span<LwSampleInfo> infos = {}) const {
    return lw_sample_gusty(handle_, &options, points.data(), points.size(),
                           Matching(points, velocities, infos), OrNull(infos));
  }
  LwStatus Toward(std::span<const LwPoint> points, std::span<const LwVector> directions,
                  std::span<LwVector> velocities,
                  const LwSampleOptions& options = lw_default_sample_options(),
                  std::span<LwSampleInfo> infos = {}) const {
    return lw_sample_toward(handle_, &options, points.data(), Matching(points, directions, infos),
                            points.size(), Matching(points, velocities, infos), OrNull(infos));
  }
  LwStatus Flow(std::span<const LwPoint> points, std::span<LwFlow> flows,
                const LwSampleOptions& options = lw_default_sample_options(),
                std::span<LwSampleInfo> infos = {}) const {
    return lw_sample_flow(handle_, &options, points.data(), points.size(),
                          Matching(points, flows, infos), OrNull(infos));
  }
  // Any of the outputs may be empty.
  LwStatus SampleCells(std::span<const int32_t> cells, std::span<LwVector> velocities,
                       std::span<LwVector> gusty = {}, std::span<LwFlow> flows = {},
                       const LwSampleOptions& options = lw_default_sample_options(),
                       std::span<LwSampleInfo> infos = {}) const {
    bool match = true;
    for (const size_t size : {velocities.size(), gusty.size(), flows.size(), infos.size()}) {
      match = match && (size == 0 || size == cells.size());
    }
    return lw_sample_cells(handle_, &options, match ? cells.data() : nullptr, cells.size(),
                           OrNull(velocities), OrNull(gusty), OrNull(flows), OrNull(infos));
  }
  LwStatus FillTexture(const LwTexture& texture, std::span<float> texels, LwPoint* corner = nullptr,
                       const LwSampleOptions& options = lw_default_sample_options()) const {
    return lw_fill_texture(handle_, &options, &texture, texels.data(), texels.size(), corner);
  }
  LwStatus FillFlowTextures(const LwTexture& texture, std::span<float> texels,
                            LwPoint* corner = nullptr,
                            const LwSampleOptions& options = lw_default_sample_options()) const {
    return lw_fill_flow_textures(handle_, &options, &texture, texels.data(), texels.size(), corner);
  }

  LwStatus Water(std::span<const LwPoint> points, std::span<LwWater> waters,
                 const LwSampleOptions& options = lw_default_sample_options(),
                 std::span<LwFlow> flows = {}) const {
    const bool match = flows.empty() || flows.size() == points.size();
    return lw_query_water(handle_, &options, points.data(), points.size(),
                          match ? Matching(points, waters, {}) : nullptr, OrNull(flows));
  }
  LwStatus Shore(std::span<const LwPoint> points, std::span<LwShore> shores,
                 const LwSampleOptions& options = lw_default_sample_options()) const {
    return lw_query_shore(handle_, &options, points.data(), points.size(),
                          Matching(points, shores, {}));
  }
  // The probes replace those of `hull`.
  LwStatus LoadHull(std::span<const LwHullProbe> probes, LwHull hull, LwHullLoad& load,
                    const LwSampleOptions& options = lw_default_sample_options()) const {
    hull.probes = probes.data();
    hull.probe_count = static_cast<uint32_t>(probes.size());
    load.size = sizeof load;
    return lw_load_hull(handle_, &options, &hull, &load);
  }
  LwStatus FillOceanTextures(LwOcean& ocean, std::span<float> texels = {},
                             const LwSampleOptions& options = lw_default_sample_options()) const {
    ocean.size = sizeof ocean;
    return lw_fill_ocean_textures(handle_, &options, &ocean, OrNull(texels), texels.size());
  }

  // The part of `room` that it has filled.
  std::span<LwVolume> Volumes(std::span<LwVolume> room) const {
    size_t count = 0;
    lw_list_volumes(handle_, room.data(), room.size(), &count);
    return room.first(count);
  }
  LwStatus MeshLiquid(uint32_t id, LwLiquidMesh& mesh,
                      const LwSampleOptions& options = lw_default_sample_options()) const {
    mesh.size = sizeof mesh;
    return lw_mesh_liquid(handle_, &options, id, &mesh);
  }
  LwStatus FillGasTexture(uint32_t id, LwVolume& volume, std::span<float> texels,
                          const LwSampleOptions& options = lw_default_sample_options()) const {
    return lw_fill_gas_texture(handle_, &options, id, &volume, OrNull(texels), nullptr,
                               texels.size() / 4);
  }
  LwStatus ColliderLoad(const char* name, LwColliderLoad& load, const char* owner = nullptr) const {
    load.size = sizeof load;
    return lw_collider_load(handle_, owner, name, &load);
  }

  std::span<LwSurface> Surfaces(std::span<LwSurface> room, const LwSampleOptions& options =
                                                               lw_default_sample_options()) const {
    size_t count = 0;
    lw_list_surfaces(handle_, &options, room.data(), room.size(), &count);
    return room.first(count);
  }
  LwStatus FillSurfaceTexture(uint32_t id, uint32_t side, std::span<float> texels) const {
    return lw_fill_surface_texture(handle_, id, side, OrNull(texels), texels.size());
  }

  std::span<LwDeformable> Deformables(std::span<LwDeformable> room) const {
    size_t count = 0;
    lw_list_deformables(handle_, room.data(), room.size(), &count);
    return room.first(count);
  }
  LwStatus MeshDeformable(uint32_t id, LwDeformableMesh& mesh,
                          const LwSampleOptions& options = lw_default_sample_options()) const {
    mesh.size = sizeof mesh;
    return lw_mesh_deformable(handle_, &options, id, &mesh);
  }
  LwStatus PinLoad(const char* deformable, const char* pin, LwPinLoad& load) const {
    load.size = sizeof load;
    return lw_pin_load(handle_, deformable, pin, &load);
  }

  LwStatus CreateVolume(const LwVolumeDef& def, uint64_t* id = nullptr) {
    return lw_create_volume(handle_, &def, id);
  }
  // The pins replace those of `def`.
  LwStatus CreateDeformable(LwDeformableDef def, std::span<const LwPin> pins,
                            uint64_t* id = nullptr) {
    def.pins = pins.data();
    def.pin_count = static_cast<uint32_t>(pins.size());
    return lw_create_deformable(handle_, &def, id);
  }

  LwStatus SetBodies(std::span<const LwBody> bodies, uint64_t* first_id = nullptr) {
    return lw_set_bodies(handle_, bodies.data(), bodies.size(), first_id);
  }
  LwStatus SetBody(const LwBody& body, uint64_t* id = nullptr) { return SetBodies({&body, 1}, id); }
  LwStatus RemoveBody(const char* name, uint64_t* id = nullptr) {
    return lw_remove_body(handle_, name, id);
  }
  LwStatus BodyLoad(const char* name, double step_s, LwBodyLoad& load, const char* owner = nullptr,
                    const LwSampleOptions& options = lw_default_sample_options()) const {
    load.size = sizeof load;
    return lw_body_load(handle_, &options, owner, name, step_s, &load);
  }
  // Each gives the part of `room` that it has filled.
  std::span<LwBodyInfo> Bodies(std::span<LwBodyInfo> room,
                               const LwSampleOptions& options = lw_default_sample_options()) const {
    size_t count = 0;
    if (!room.empty()) room[0].size = sizeof(LwBodyInfo);
    lw_list_bodies(handle_, &options, room.data(), room.size(), &count);
    return count < room.size() ? room.first(count) : room;
  }
  std::span<LwPart> Parts(uint32_t id, std::span<LwPart> room) const {
    size_t count = 0;
    if (!room.empty()) room[0].size = sizeof(LwPart);
    lw_list_parts(handle_, id, room.data(), room.size(), &count);
    return count < room.size() ? room.first(count) : room;
  }

 private:
  // Null if a length is wrong, which the library then refuses with a message.
  template <class T>
  static T* Matching(std::span<const LwPoint> points, std::span<T> values,
                     std::span<LwSampleInfo> infos) {
    const bool match =
        values.size() == points.size() && (infos.empty() || infos.size() == points.size());
    return match ? values.data() : nullptr;
  }
  template <class T>
  static T* OrNull(std::span<T> values) {
    return values.empty() ? nullptr : values.data();
  }

  LwClient handle_{};
};

}  // namespace lw
