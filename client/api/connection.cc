// The C functions that connect, set interest and send commands.
#include <algorithm>
#include <cstddef>
#include <utility>

#include "client/api/handles.h"
#include "client/api/requests.h"

namespace leeward {
namespace {

// lw_client_wait looks this often for a close on another thread.
constexpr double kWaitSliceS = 0.05;

static_assert(LW_STATE_REFUSED == static_cast<int>(ClientState::kRefused));
static_assert(LW_WATER_MODE_NONE == static_cast<int>(WaterMode::kNone));
static_assert(LW_EMITTER_DETAIL == static_cast<int>(v1::EMITTER_KIND_DETAIL));

absl::StatusOr<Space> ReadSpace(const LwSpace* space) {
  LW_RETURN_IF_ERROR(CheckSize("space", space));
  return Space::From(*space);
}

absl::StatusOr<ClientOptions> ReadOptions(const LwClientOptions& given) {
  ClientOptions options{.address = TextOf(given.address),
                        .world = TextOf(given.world),
                        .owner = TextOf(given.owner),
                        .lease_s = given.lease_s,
                        .max_tiles = given.max_tiles,
                        .token = TextOf(given.token),
                        .token_without_tls = given.token_without_tls,
                        .recording = TextOf(given.recording)};
  if (given.tls != nullptr) {
    LW_RETURN_IF_ERROR(CheckSize("tls", given.tls));
    options.tls = {.ca = TextOf(given.tls->ca),
                   .certificate = TextOf(given.tls->certificate),
                   .key = TextOf(given.tls->key),
                   .server_name = TextOf(given.tls->server_name)};
  }
  return options;
}

absl::Status Open(const LwClientOptions* versioned, LwClient* handle) {
  if (handle == nullptr) return Invalid("client is NULL; give a place for the handle");
  *handle = {};
  LW_ASSIGN_OR_RETURN(
      const LwClientOptions given,
      Widened("options", versioned,
              {offsetof(LwClientOptions, token), offsetof(LwClientOptions, recording),
               offsetof(LwClientOptions, token_without_tls)},
              lw_client_default_options()));
  LW_ASSIGN_OR_RETURN(const ClientOptions options, ReadOptions(given));
  auto game = std::make_unique<GameClient>();
  if (given.space != nullptr) {
    LW_ASSIGN_OR_RETURN(const Space space, ReadSpace(given.space));
    game->space.Publish(space);
  }
  LW_ASSIGN_OR_RETURN(game->client, Client::Open(options));
  LW_ASSIGN_OR_RETURN(*handle, AddClient(std::move(game)));
  return absl::OkStatus();
}

v1::Emitter EmitterMovedBy(const LwCommand& move, const v1::CommandBatch& earlier,
                           const Client& client) {
  const std::string name = TextOf(move.name);
  for (int i = earlier.commands_size() - 1; i >= 0; --i) {
    const v1::Emitter& emitter = earlier.commands(i).create_emitter();
    if (emitter.name() == name && emitter.kind() != v1::EMITTER_KIND_BLAST) return emitter;
  }
  return client.EmitterNamed(name);
}

absl::Status Send(GameClient& game, const LwCommand* commands, size_t count, uint64_t* first_id) {
  const Space space = game.CurrentSpace();
  v1::CommandBatch batch;
  // The array's stride is the size that the game was built with.
  for (const auto* next = reinterpret_cast<const char*>(commands); count > 0; --count) {
    LW_ASSIGN_OR_RETURN(
        LwCommand command,
        Widened("a command", reinterpret_cast<const LwCommand*>(next),
                {offsetof(LwCommand, cell), offsetof(LwCommand, body)}, lw_default_command(0)));
    next += command.size;
    v1::Emitter moved;
    if (command.kind == LW_COMMAND_MOVE_EMITTER) {
      moved = EmitterMovedBy(command, batch, *game.client);
      command.emitter = moved.kind();
      command.body = moved.body().c_str();
    }
    LW_ASSIGN_OR_RETURN(v1::Command message, ToCommand(command, space));
    *batch.add_commands() = std::move(message);
  }
  LW_ASSIGN_OR_RETURN(const uint64_t id, game.client->Send(std::move(batch)));
  if (first_id != nullptr) *first_id = id;
  return absl::OkStatus();
}

template <class Def>
absl::Status Create(const GameClient& game, const Def* def, uint64_t* id) {
  LW_RETURN_IF_ERROR(CheckSize("def", def));
  LW_ASSIGN_OR_RETURN(v1::Command command, ToCommand(*def, game.CurrentSpace()));
  return game.Send(std::move(command), id);
}

absl::Status GetStats(const Client& client, LwStats* out) {
  LW_RETURN_IF_ERROR(CheckSize("stats", out));
  const ClientStats stats = client.stats();
  *out = {.size = out->size,
          .state = static_cast<int32_t>(stats.state),
          .bytes_received = stats.bytes_received,
          .frames = stats.frames,
          .reconnects = stats.reconnects,
          .epoch = stats.cache.epoch,
          .tiles = static_cast<uint32_t>(stats.cache.tiles),
          .unanswered_commands = static_cast<uint32_t>(stats.unanswered_commands),
          .kbit_per_s = stats.kbit_per_s,
          .frame_age_s = stats.frame_age_s,
          .server_lag_s = stats.cache.lag_s,
          .last_error = stats.last_error.raw_code()};
  CopyMessage(stats.last_error.message(), out->last_error_message);
  return absl::OkStatus();
}

absl::Status TakeResult(Client& client, LwResult* out) {
  LW_RETURN_IF_ERROR(CheckSize("result", out));
  *out = {.size = out->size};
  if (const std::optional<v1::CommandResult> result = client.TakeResult()) {
    *out = {out->size, result->code(), result->id(), result->tick()};
    CopyMessage(result->message(), out->message);
  }
  return absl::OkStatus();
}

}  // namespace

extern "C" {

LW_API const char* lw_last_error() { return LastError(); }
LW_API const char* lw_version() { return LW_VERSION; }

LW_API LwStatus lw_client_open(const LwClientOptions* options, LwClient* client) {
  return Guard([&] { return Open(options, client); });
}

LW_API LwStatus lw_client_close(LwClient client) {
  return RemoveClient(client) ? LW_OK : FailAsClosed();
}

LW_API LwStatus lw_client_wait(LwClient client, double timeout_s) {
  const double end_s = LocalSeconds() + timeout_s;
  for (double left_s = timeout_s;; left_s = std::max(end_s - LocalSeconds(), 0.0)) {
    const LwStatus status = WithClient(client, [&](const GameClient& game) {
      return game.client->WaitUntilConnected(std::min(left_s, kWaitSliceS));
    });
    if (status != LW_DEADLINE_EXCEEDED || left_s <= kWaitSliceS) return status;
  }
}

LW_API LwStatus lw_client_set_token(LwClient client, const char* token) {
  return WithClient(client,
                    [&](const GameClient& game) { return game.client->SetToken(TextOf(token)); });
}

LW_API LwStatus lw_client_set_space(LwClient client, const LwSpace* space) {
  return WithClient(client, [&](GameClient& game) {
    LW_ASSIGN_OR_RETURN(const Space next, ReadSpace(space));
    const std::scoped_lock lock(game.space_writer);
    game.space.Publish(next);
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_client_shift_origin(LwClient client, LwPoint shift) {
  return WithClient(client, [&](GameClient& game) {
    const std::scoped_lock lock(game.space_writer);
    LW_ASSIGN_OR_RETURN(const Space next, game.CurrentSpace().Shifted(shift));
    game.space.Publish(next);
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_client_stats(LwClient client, LwStats* stats) {
  return WithClient(client, [&](const GameClient& game) { return GetStats(*game.client, stats); });
}

LW_API LwStatus lw_client_times(LwClient client, LwTimes* times) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("times", times));
    const CacheStatus status = game.client->cache().Status();
    *times = {times->size, status.time_s, status.sample_time_s, status.gameplay_time_s};
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_client_set_interest(LwClient client, const LwInterest* interest) {
  return WithClient(client, [&](const GameClient& game) {
    LW_ASSIGN_OR_RETURN(
        const LwInterest given,
        Widened("interest", interest, {offsetof(LwInterest, cells)}, lw_default_interest()));
    LW_ASSIGN_OR_RETURN(v1::Interest message, ToInterest(given, game.CurrentSpace()));
    if (given.water_mode < LW_WATER_MODE_SURFACE || given.water_mode > LW_WATER_MODE_NONE) {
      return Invalid("water_mode is %d; give one of the LW_WATER_MODE_ values", given.water_mode);
    }
    return game.client->SetInterest(std::move(message), {given.gameplay_only, given.detail,
                                                         static_cast<WaterMode>(given.water_mode)});
  });
}

LW_API LwStatus lw_client_find_cell(LwClient client, const char* name, int32_t* cell) {
  if (cell != nullptr) *cell = LW_NO_CELL;
  return WithClient(client, [&](const GameClient& game) {
    if (cell == nullptr) return Invalid("cell is NULL; give a place for the id");
    LW_ASSIGN_OR_RETURN(*cell, game.client->FindCell(TextOf(name)));
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_client_send(LwClient client, const LwCommand* commands, size_t count,
                               uint64_t* first_id) {
  return WithClient(client,
                    [&](GameClient& game) { return Send(game, commands, count, first_id); });
}

LW_API LwStatus lw_create_volume(LwClient client, const LwVolumeDef* def, uint64_t* id) {
  return WithClient(client, [&](const GameClient& game) { return Create(game, def, id); });
}

LW_API LwStatus lw_create_deformable(LwClient client, const LwDeformableDef* def, uint64_t* id) {
  return WithClient(client, [&](const GameClient& game) { return Create(game, def, id); });
}

LW_API LwStatus lw_client_next_result(LwClient client, LwResult* result) {
  return WithClient(client,
                    [&](const GameClient& game) { return TakeResult(*game.client, result); });
}

}  // extern "C"
}  // namespace leeward
