/* A game in miniature: a player runs east with a leaf blower, and a leaf rides the wind.
 *
 *   leeward-game-loop [ADDRESS [SECONDS]]
 */
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include "leeward/leeward.h"

enum { kFramesPerSecond = 60 };

static void Check(LwStatus status) {
  if (status == LW_OK) return;
  fprintf(stderr, "leeward-game-loop: %s\n", lw_last_error());
  exit(EXIT_FAILURE);
}

static void Follow(LwClient client, LwPoint player) {
  LwInterest interest = lw_default_interest();
  interest.places = &player;
  interest.place_count = 1;
  interest.above_ground = true;
  Check(lw_client_set_interest(client, &interest));
}

/* The emitter travels by itself, so a game need only move it when its course changes. */
static void StartBlower(LwClient client, LwPoint player, LwVector velocity) {
  LwCommand blower = lw_default_command(LW_COMMAND_CREATE_EMITTER);
  blower.name = "blower";
  blower.emitter = LW_EMITTER_DIRECTIONAL;
  blower.position = player;
  blower.above_ground = true;
  blower.velocity = velocity;
  blower.direction = (LwVector){0, 0, 1};
  blower.speed = 25;
  Check(lw_client_send(client, &blower, 1, NULL));
}

static void PrintResults(LwClient client) {
  LwResult result = {.size = sizeof result};
  while (lw_client_next_result(client, &result) == LW_OK && result.id != 0) {
    printf("command %s %s\n", result.status == LW_OK ? "applied" : "refused:", result.message);
  }
}

int main(int argc, char** argv) {
  /* Unity's axes: x east, y up, z north. */
  const LwSpace space = lw_default_space(LW_AXES_UNITY);
  LwClientOptions options = lw_client_default_options();
  options.space = &space;
  if (argc > 1) options.address = argv[1];
  const double seconds = argc > 2 ? strtod(argv[2], NULL) : 10;

  LwClient client;
  Check(lw_client_open(&options, &client));
  Check(lw_client_wait(client, 30));

  const LwVector run = {3, 0, 0};
  LwPoint player = {100, 2, 100}, leaf = {100, 5, 100};
  StartBlower(client, player, run);

  LwSampleOptions sampling = lw_default_sample_options();
  sampling.above_ground = true;
  for (int frame = 1; frame <= seconds * kFramesPerSecond; ++frame) {
    player.x += run.x / kFramesPerSecond;
    Follow(client, player);
    PrintResults(client);

    LwVector wind;
    LwSampleInfo info;
    Check(lw_sample_gusty(client, &sampling, &leaf, 1, &wind, &info));
    leaf.x += wind.x / kFramesPerSecond;
    leaf.z += wind.z / kFramesPerSecond;

    if (frame % (kFramesPerSecond / 2) == 0) {
      printf("leaf at %.1f east, %.1f north; wind %.1f m/s east, %.1f north, from %s\n", leaf.x,
             leaf.z, wind.x, wind.z, info.source == LW_SOURCE_TILES ? "tiles" : "the weather");
      fflush(stdout);
    }
    thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / kFramesPerSecond}, NULL);
  }
  Check(lw_client_close(client));
  return EXIT_SUCCESS;
}
