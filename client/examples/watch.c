/* A player who watches the bodies near a place, such as the regatta's boats.
 *
 *   leeward-watch [ADDRESS [SECONDS [X Y]]]
 */
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include "leeward/leeward.h"

enum { kMostBodies = 64 };

static void Check(LwStatus status) {
  if (status == LW_OK) return;
  fprintf(stderr, "leeward-watch: %s\n", lw_last_error());
  exit(EXIT_FAILURE);
}

/* Names are other players' text, whose control characters could steer the terminal. */
static void PrintName(const char* name) {
  for (; *name != '\0'; ++name) putchar(*name >= ' ' && *name <= '~' ? *name : '?');
}

int main(int argc, char** argv) {
  LwClientOptions options = lw_client_default_options();
  if (argc > 1) options.address = argv[1];
  const long seconds = argc > 2 ? strtol(argv[2], NULL, 10) : 120;
  const LwPoint place = {argc > 4 ? strtod(argv[3], NULL) : 128,
                         argc > 4 ? strtod(argv[4], NULL) : 128, 2};
  LwInterest interest = lw_default_interest();
  interest.places = &place;
  interest.place_count = 1;
  interest.above_ground = true;

  LwClient client;
  Check(lw_client_open(&options, &client));
  Check(lw_client_set_interest(client, &interest));
  Check(lw_client_wait(client, 30));
  for (long second = 0; second < seconds; ++second) {
    thrd_sleep(&(struct timespec){.tv_sec = 1}, NULL);
    /* A game would do this every frame, and call lw_list_parts whenever a revision changes. */
    LwBodyInfo bodies[kMostBodies] = {{.size = sizeof(LwBodyInfo)}};
    size_t count = 0;
    Check(lw_list_bodies(client, NULL, bodies, kMostBodies, &count));
    for (const LwBodyInfo* body = bodies; body < bodies + count; ++body) {
      PrintName(body->name);
      printf(" of ");
      PrintName(body->owner);
      printf(", with %u parts, at %.1f, %.1f; %.2f m/s\n", body->part_count, body->position.x,
             body->position.y, hypotf(body->velocity.x, body->velocity.y));
    }
    fflush(stdout);
  }
  Check(lw_client_close(client));
  return EXIT_SUCCESS;
}
