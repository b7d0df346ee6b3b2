// The C functions for recordings.
#include "client/api/handles.h"

namespace leeward {

extern "C" {

LW_API LwStatus lw_client_playback(LwClient client, LwPlayback* playback) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("playback", playback));
    LW_ASSIGN_OR_RETURN(const PlaybackStatus status, game.client->playback());
    *playback = {playback->size,   status.looping,    status.seeking,   status.ended,
                 status.truncated, status.position_s, status.duration_s};
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_client_seek(LwClient client, double position_s) {
  return WithClient(client, [&](const GameClient& game) { return game.client->Seek(position_s); });
}

LW_API LwStatus lw_client_set_looping(LwClient client, bool looping) {
  return WithClient(client,
                    [&](const GameClient& game) { return game.client->SetLooping(looping); });
}

}  // extern "C"
}  // namespace leeward
