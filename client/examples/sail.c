/* A square sail on a raft. The server's wind fills the sail, and its pull on the rig drives the
 * raft.
 *
 *   leeward-sail [ADDRESS [SECONDS [X Y [WORLD]]]]
 *
 * The world needs wind and `deformable_limits`. The raft's physics stands in for an engine's.
 */
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include "leeward/leeward.h"

enum { kStepsPerSecond = 10 };

static const float kMass = 300, kWaterDrag = 25; /* kg, and N for each (m/s)² */
static const char* const kSpars[] = {"yard", "boom"};
static const double kSparHeights[] = {5,
                                      1.4}; /* Closer than the sail is tall, so that it bellies. */

/* It is 4 m square, runs north from its position, and so faces a west wind. */
static const char kSail[] =
    "{\"rotation_deg\": [0, 0, 90], \"cloth\": {\"grid\": {\"width_m\": 4, \"height_m\": 4}},"
    " \"pins\": [{\"name\": \"yard\", \"side\": \"top\"}, {\"name\": \"boom\", \"side\": "
    "\"bottom\"}]}";

static void Check(LwStatus status) {
  if (status == LW_OK) return;
  fprintf(stderr, "leeward-sail: %s\n", lw_last_error());
  exit(EXIT_FAILURE);
}

static void Pause(void) {
  thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / kStepsPerSecond}, NULL);
}

static LwResult Apply(LwClient client, LwCommand command) {
  uint64_t id = 0;
  LwResult result = {.size = sizeof result};
  command.name = "square-sail";
  Check(lw_client_send(client, &command, 1, &id));
  for (int waits = 0; result.id != id; Check(lw_client_next_result(client, &result))) {
    if (result.id != 0) continue;
    if (++waits > 10 * kStepsPerSecond)
      return (LwResult){.status = LW_DEADLINE_EXCEEDED, .message = "no answer"};
    Pause();
  }
  return result;
}

/* The spars travel by themselves between commands. */
static void Follow(LwClient client, LwPoint raft, LwVector velocity) {
  LwInterest interest = lw_default_interest();
  interest.places = &raft;
  interest.place_count = 1;
  interest.above_ground = true;
  Check(lw_client_set_interest(client, &interest));
  LwCommand moves[2];
  for (int spar = 0; spar < 2; ++spar) {
    moves[spar] = lw_default_command(LW_COMMAND_MOVE_PIN);
    moves[spar].name = "square-sail";
    moves[spar].pin = kSpars[spar];
    moves[spar].position = (LwPoint){raft.x, raft.y, kSparHeights[spar]};
    moves[spar].above_ground = true;
    moves[spar].velocity = velocity;
    moves[spar].lifetime_s = 1;
  }
  Check(lw_client_send(client, moves, 2, NULL));
}

int main(int argc, char** argv) {
  LwClientOptions options = lw_client_default_options();
  if (argc > 1) options.address = argv[1];
  if (argc > 5) options.world = argv[5];
  const double seconds = argc > 2 ? strtod(argv[2], NULL) : 20;
  LwPoint raft = {argc > 4 ? strtod(argv[3], NULL) : 20, argc > 4 ? strtod(argv[4], NULL) : 80, 0};
  LwVector velocity = {0, 0, 0};

  LwClient client;
  Check(lw_client_open(&options, &client));
  Check(lw_client_wait(client, 30));
  LwCommand hoist = lw_default_command(LW_COMMAND_CREATE_DEFORMABLE);
  hoist.description = kSail;
  hoist.position = (LwPoint){raft.x, raft.y - 2, kSparHeights[0]};
  hoist.above_ground = true;
  /* An earlier run that was cut short has left its sail. */
  Apply(client, lw_default_command(LW_COMMAND_REMOVE_DEFORMABLE));
  const LwResult hoisted = Apply(client, hoist);
  if (hoisted.status != LW_OK) {
    fprintf(stderr, "leeward-sail: %s\n", hoisted.message);
    return EXIT_FAILURE;
  }

  const float dt = 1.0f / kStepsPerSecond;
  for (int step = 1; step <= seconds * kStepsPerSecond; ++step) {
    Follow(client, raft, velocity);
    Pause();
    LwVector pull = {0, 0, 0};
    for (int spar = 0; spar < 2; ++spar) {
      LwPinLoad load = {.size = sizeof load};
      lw_pin_load(client, "square-sail", kSpars[spar], &load); /* It is zero until it has come. */
      pull.x += load.force_n.x;
      pull.y += load.force_n.y;
    }
    raft.x += dt * velocity.x;
    raft.y += dt * velocity.y;
    const float drag = kWaterDrag * hypotf(velocity.x, velocity.y);
    velocity.x += dt * (pull.x - drag * velocity.x) / kMass;
    velocity.y += dt * (pull.y - drag * velocity.y) / kMass;
    if (step % kStepsPerSecond != 0) continue;
    printf("at %.1f, %.1f; the sail pulls %.0f N; %.2f m/s\n", raft.x, raft.y,
           hypotf(pull.x, pull.y), hypotf(velocity.x, velocity.y));
    fflush(stdout);
  }
  Apply(client, lw_default_command(LW_COMMAND_REMOVE_DEFORMABLE));
  Check(lw_client_close(client));
  return EXIT_SUCCESS;
}
