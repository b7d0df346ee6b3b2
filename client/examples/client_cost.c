/* Measures what libleeward costs a game, against a running server, and prints it as JSON.
 *
 *   leeward-client-cost ADDRESS [SECONDS [WORLD_SIZE_M [JOINS]]]
 *
 * The world is a square with its south-west corner at zero. docs/library.md explains the keys. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "leeward/leeward.h"

enum { kFramesPerSecond = 60, kPoints = 4096, kBatches = 1000 };
static const double kSpeedMps = 40, kLongestJoinS = 30;

static void Fail(const char* message) {
  fprintf(stderr, "leeward-client-cost: %s\n", message);
  exit(EXIT_FAILURE);
}

static void Check(LwStatus status) {
  if (status != LW_OK) Fail(lw_last_error());
}

static double Seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void Sleep(double seconds) {
  nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

/* A line of /proc/self/status, in millions of bytes. */
static double Megabytes(const char* key) {
  FILE* const file = fopen("/proc/self/status", "r");
  if (file == NULL) Fail("/proc/self/status cannot be read; run this on Linux");
  double kibibytes = 0;
  for (char line[256]; fgets(line, sizeof line, file) != NULL;) {
    if (strncmp(line, key, strlen(key)) == 0) kibibytes = strtod(line + strlen(key), NULL);
  }
  fclose(file);
  return kibibytes * 1024 / 1e6;
}

/* A player's place after a distance along its circle, 10 m above the ground. */
static LwPoint PlaceAt(double size_m, double distance_m) {
  const double radius_m = 0.35 * size_m, angle = distance_m / radius_m;
  return (LwPoint){size_m / 2 + radius_m * cos(angle), size_m / 2 + radius_m * sin(angle), 10};
}

static void Follow(LwClient client, LwPoint place) {
  LwInterest interest = lw_default_interest();
  interest.places = &place;
  interest.place_count = 1;
  interest.above_ground = true;
  Check(lw_client_set_interest(client, &interest));
}

static LwSampleOptions AboveGround(void) {
  LwSampleOptions options = lw_default_sample_options();
  options.above_ground = true;
  return options;
}

/* Opens a client, and returns the time until its place is sampled from tiles. */
static double Join(const char* address, LwPoint place, LwClient* client) {
  const double start_s = Seconds(CLOCK_MONOTONIC);
  LwClientOptions options = lw_client_default_options();
  options.address = address;
  Check(lw_client_open(&options, client));
  Follow(*client, place);
  Check(lw_client_wait(*client, kLongestJoinS));
  const LwSampleOptions sampling = AboveGround();
  while (Seconds(CLOCK_MONOTONIC) < start_s + kLongestJoinS) {
    LwVector wind;
    LwSampleInfo info;
    Check(lw_sample_velocity(*client, &sampling, &place, 1, &wind, &info));
    if (info.source == LW_SOURCE_TILES) return Seconds(CLOCK_MONOTONIC) - start_s;
    Sleep(0.001);
  }
  Fail("no tile has the player's place; check WORLD_SIZE_M");
  return 0;
}

/* Counts the whole process: the library's threads, gRPC's, and a loop that sets the interest. */
static LwPoint MeasurePlay(LwClient client, double size_m, double seconds) {
  LwStats before = {.size = sizeof before}, after = before;
  Check(lw_client_stats(client, &before));
  const double start_s = Seconds(CLOCK_MONOTONIC), cpu_s = Seconds(CLOCK_PROCESS_CPUTIME_ID);
  double played_s = 0;
  for (; played_s < seconds; played_s = Seconds(CLOCK_MONOTONIC) - start_s) {
    Follow(client, PlaceAt(size_m, kSpeedMps * played_s));
    Sleep(1.0 / kFramesPerSecond);
  }
  const double used_s = Seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_s;
  Check(lw_client_stats(client, &after));
  printf("  \"cpu_percent\": %.2f,\n", 100 * used_s / played_s);
  printf("  \"peak_resident_mb\": %.1f,\n", Megabytes("VmHWM:"));
  printf("  \"private_mb\": %.1f,\n", Megabytes("RssAnon:"));
  printf("  \"kbit_per_s\": %.1f,\n",
         8e-3 * (after.bytes_received - before.bytes_received) / played_s);
  printf("  \"tiles\": %u,\n", after.tiles);
  return PlaceAt(size_m, kSpeedMps * played_s);
}

/* Points are scattered 100 m to each side of the player, and from the ground to 100 m up. */
static void MeasureSampling(LwClient client, LwPoint player) {
  static LwPoint points[kPoints];
  static LwVector winds[kPoints];
  static LwSampleInfo infos[kPoints];
  for (int i = 0; i < kPoints; ++i) {
    points[i].x = player.x + 200.0 * rand() / RAND_MAX - 100;
    points[i].y = player.y + 200.0 * rand() / RAND_MAX - 100;
    points[i].z = 100.0 * rand() / RAND_MAX;
  }
  const LwSampleOptions options = AboveGround();
  const double start_s = Seconds(CLOCK_THREAD_CPUTIME_ID);
  double interpolated = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    Check(lw_sample_velocity(client, &options, points, kPoints, winds, infos));
    for (int i = 0; i < kPoints; ++i) interpolated += infos[i].source == LW_SOURCE_TILES;
  }
  printf("  \"samples_per_second\": %.0f,\n",
         interpolated / (Seconds(CLOCK_THREAD_CPUTIME_ID) - start_s));
}

int main(int argc, char** argv) {
  const double seconds = argc > 2 ? strtod(argv[2], NULL) : 30;
  const double size_m = argc > 3 ? strtod(argv[3], NULL) : 2048;
  const int joins = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 10;
  if (argc < 2 || argc > 5 || argv[1][0] == '-' || !(seconds > 0 && size_m > 0 && joins > 0)) {
    Fail("give ADDRESS [SECONDS [WORLD_SIZE_M [JOINS]]], with numbers above 0");
  }

  const double idle_mb = Megabytes("VmRSS:");
  LwClient client;
  double sum_s = Join(argv[1], PlaceAt(size_m, 0), &client), longest_s = sum_s;
  printf("{\n  \"resident_before_open_mb\": %.1f,\n", idle_mb);
  MeasureSampling(client, MeasurePlay(client, size_m, seconds));
  Check(lw_client_close(client));

  for (int i = 1; i < joins; ++i) {
    /* Long enough for the server to forget the tiles, and at another phase of its frames. */
    Sleep(0.3 + 0.1 * i / joins);
    const double join_s = Join(argv[1], PlaceAt(size_m, size_m * i), &client);
    Check(lw_client_close(client));
    sum_s += join_s;
    longest_s = fmax(longest_s, join_s);
  }
  printf("  \"join_s\": {\"mean\": %.3f, \"max\": %.3f}\n}\n", sum_s / joins, longest_s);
  return EXIT_SUCCESS;
}
