/* A launch that floats on the server's water, motors in a circle, and leaves a wake for everyone.
 *
 *   leeward-boat [ADDRESS [SECONDS [X Y [WORLD]]]]
 *
 * Its physics stands in for an engine's rigid body, and holds only for small angles of pitch and
 * roll.
 */
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include "leeward/leeward.h"

enum { kStepsPerSecond = 60, kProbes = 8 };

static const float kLength = 6, kBeam = 2.4f, kHeight = 1, kMass = 4000; /* m and kg */
static const float kThrust = 4000, kRudder = 4000;                       /* N and N m */

typedef struct Boat {
  LwPoint position;
  LwVector velocity;
  float heading, pitch, roll; /* Radians: from east, bow down, and port side up. */
  float turning, pitching, rolling;
} Boat;

static void Check(LwStatus status) {
  if (status == LW_OK) return;
  fprintf(stderr, "leeward-boat: %s\n", lw_last_error());
  exit(EXIT_FAILURE);
}

static void Pause(void) {
  thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / kStepsPerSecond}, NULL);
}

static void Follow(LwClient client, const Boat* boat) {
  LwInterest interest = lw_default_interest();
  interest.places = &boat->position;
  interest.place_count = 1;
  Check(lw_client_set_interest(client, &interest));
}

static LwWater WaterUnder(LwClient client, const Boat* boat) {
  LwWater water;
  Check(lw_query_water(client, NULL, &boat->position, 1, &water, NULL));
  return water;
}

/* The hull is a box, cut into four parts along and two across. */
static LwHullLoad LoadOn(LwClient client, const Boat* boat) {
  const float east = cosf(boat->heading), north = sinf(boat->heading);
  LwHullProbe probes[kProbes];
  for (int i = 0; i < kProbes; ++i) {
    const float ahead = kLength * ((float)(i % 4) - 1.5f) / 4,
                port = kBeam * (i < 4 ? -0.25f : 0.25f);
    probes[i] =
        (LwHullProbe){.position = {boat->position.x + ahead * east - port * north,
                                   boat->position.y + ahead * north + port * east,
                                   boat->position.z - ahead * boat->pitch + port * boat->roll},
                      .volume_m3 = kLength * kBeam * kHeight / kProbes,
                      .height_m = kHeight,
                      .drag_along_m2 = 0.12f,
                      .drag_across_m2 = 3,
                      .drag_up_m2 = 8};
  }
  LwHull hull = lw_default_hull();
  hull.probes = probes;
  hull.probe_count = kProbes;
  hull.centre_of_mass = boat->position;
  hull.forward = (LwVector){east, north, 0};
  hull.velocity = boat->velocity;
  hull.angular_velocity = (LwVector){boat->rolling * east - boat->pitching * north,
                                     boat->rolling * north + boat->pitching * east, boat->turning};
  LwHullLoad load = {.size = sizeof load};
  Check(lw_load_hull(client, NULL, &hull, &load));
  return load;
}

static void Move(Boat* boat, const LwHullLoad* load, float dt) {
  const float east = cosf(boat->heading), north = sinf(boat->heading);
  const float wet = load->submerged_m3 > 0 ? 1 : 0;
  const float long_inertia = kMass * kLength * kLength / 12,
              roll_inertia = kMass * kBeam * kBeam / 12;
  const LwVector force = load->force_n, torque = load->torque_nm;
  boat->velocity.x += dt * (force.x + wet * kThrust * east) / kMass;
  boat->velocity.y += dt * (force.y + wet * kThrust * north) / kMass;
  boat->velocity.z += dt * (force.z / kMass - 9.81f);
  boat->turning += dt * ((torque.z + wet * kRudder) / long_inertia - boat->turning);
  boat->pitching += dt * (torque.y * east - torque.x * north) / long_inertia;
  boat->rolling += dt * (torque.x * east + torque.y * north) / roll_inertia;
  boat->position.x += dt * boat->velocity.x;
  boat->position.y += dt * boat->velocity.y;
  boat->position.z += dt * boat->velocity.z;
  boat->heading += dt * boat->turning;
  boat->pitch += dt * boat->pitching;
  boat->roll += dt * boat->rolling;
}

/* The hull travels by itself between commands, so a few a second are enough. */
static void SendHull(LwClient client, const Boat* boat) {
  LwCommand hull = lw_default_command(LW_COMMAND_SET_WATER_EMITTER);
  hull.name = "launch";
  hull.emitter = LW_WATER_EMITTER_HULL;
  hull.position = boat->position;
  hull.velocity = boat->velocity;
  hull.radius = kBeam / 2;
  hull.length = kLength - kBeam;
  hull.depth = kMass / (1000 * kLength * kBeam);
  hull.lifetime_s = 1;
  Check(lw_client_send(client, &hull, 1, NULL));
}

int main(int argc, char** argv) {
  LwClientOptions options = lw_client_default_options();
  if (argc > 1) options.address = argv[1];
  if (argc > 5) options.world = argv[5];
  const double seconds = argc > 2 ? strtod(argv[2], NULL) : 20;
  Boat boat = {.position = {argc > 4 ? strtod(argv[3], NULL) : 100,
                            argc > 4 ? strtod(argv[4], NULL) : 100, 0}};

  LwClient client;
  Check(lw_client_open(&options, &client));
  Check(lw_client_wait(client, 30));
  Follow(client, &boat);
  for (int i = 0; i < 10 * kStepsPerSecond && (WaterUnder(client, &boat).flags & LW_SAMPLE_PARTIAL);
       ++i)
    Pause();
  if (WaterUnder(client, &boat).kind == LW_WATER_NONE) {
    fprintf(stderr, "leeward-boat: there is no water at %g, %g\n", boat.position.x,
            boat.position.y);
    return EXIT_FAILURE;
  }
  boat.position.z = WaterUnder(client, &boat).height;

  for (int step = 1; step <= seconds * kStepsPerSecond; ++step) {
    const LwHullLoad load = LoadOn(client, &boat);
    Move(&boat, &load, 1.0f / kStepsPerSecond);
    Follow(client, &boat);
    const LwWater water = WaterUnder(client, &boat);
    if (water.kind == LW_WATER_NONE) {
      puts("aground");
      break;
    }
    if (step % (kStepsPerSecond / 5) == 0) SendHull(client, &boat);
    if (step % (kStepsPerSecond / 2) == 0) {
      printf(
          "at %.1f, %.1f; water %+.2f m; draft %.2f m; pitch %+.1f, roll %+.1f degrees; %.1f m/s\n",
          boat.position.x, boat.position.y, water.height, load.submerged_m3 / (kLength * kBeam),
          57.3 * boat.pitch, 57.3 * boat.roll, hypotf(boat.velocity.x, boat.velocity.y));
      fflush(stdout);
    }
    Pause();
  }
  Check(lw_client_close(client));
  return EXIT_SUCCESS;
}
