/* libleeward: the wind and water of a Leeward server, for a game. docs/library.md is the manual.
 *
 * Every function is safe on any thread. Only lw_client_open, lw_client_wait, lw_client_close,
 * lw_mesh_liquid and the lw_fill_ functions can take long. Sampling never blocks, allocates or
 * touches the network.
 *
 * Positions, lengths and velocities are in the game's space (LwSpace), unless a name ends in a unit
 * such as _m. Times are world time: the server's Unix time, in seconds. Strings are UTF-8, and are
 * copied.
 *
 * A struct that starts with `size` may grow. Get an input from its lw_default_ function, and set an
 * output's `size` to its sizeof. A game then works with any later library. */
#ifndef LEEWARD_LEEWARD_H_
#define LEEWARD_LEEWARD_H_

/* NOLINTBEGIN(modernize-*): this is C. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(LW_BUILDING_LIBRARY)
#define LW_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define LW_API __attribute__((visibility("default")))
#else
#define LW_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For an optional number: its default when creating, and no change otherwise. It is not NaN, so
 * that a NaN from the game's arithmetic is refused and not ignored. */
#define LW_UNSET (-HUGE_VAL)
#define LW_NO_CELL (-1)
#define LW_MESSAGE_SIZE 256

/* The numbers are gRPC's, so a server may also send one that is not named here. */
typedef int32_t LwStatus;
enum {
  LW_OK = 0,
  LW_INVALID_ARGUMENT = 3,
  LW_DEADLINE_EXCEEDED = 4,
  LW_NOT_FOUND = 5,
  LW_PERMISSION_DENIED = 7,
  LW_RESOURCE_EXHAUSTED = 8,
  LW_FAILED_PRECONDITION = 9, /* The handle is closed, or was never open. */
  LW_ABORTED = 10,            /* The server has dropped something of the client's. */
  LW_OUT_OF_RANGE = 11,       /* A place is outside the world. */
  LW_INTERNAL = 13,
  LW_UNAVAILABLE = 14,
  LW_DATA_LOSS = 15,
  LW_UNAUTHENTICATED = 16 /* The token is missing, expired or forged. */
};

/* The cause and remedy of this thread's last failed call. Valid until its next one. */
LW_API const char* lw_last_error(void);
/* The library's version, as "major.minor.patch". */
LW_API const char* lw_version(void);

typedef struct LwPoint {
  double x, y, z;
} LwPoint;

typedef struct LwVector {
  float x, y, z;
} LwVector;

/* ---- Space ---- */

enum {
  LW_AXES_LEEWARD = 0, /* x east, y north, z up. */
  LW_AXES_UNITY = 1,   /* x east, y up, z north. */
  LW_AXES_UNREAL = 2,  /* x east, y south, z up. */
  LW_AXES_GODOT = 3    /* x east, y up, z south. */
};

typedef struct LwSpace {
  uint32_t size;
  int32_t axes;
  /* 1e-6 to 1e6. 0, the default, is the engine's own: 100 for Unreal, and 1 for the others. */
  double units_per_metre;
  /* Where the game's zero lies, in the world's own axes and metres. */
  LwPoint origin_m;
} LwSpace;

static inline LwSpace lw_default_space(int32_t axes) {
  LwSpace space = {sizeof(LwSpace), axes, 0, {0, 0, 0}};
  return space;
}

/* ---- Connection ---- */

/* A closed handle stays harmless: calls with it fail. All zero is never open. */
typedef struct LwClient {
  uint32_t index, generation;
} LwClient;

/* Certificates and keys are PEM text, and not paths. Any field may be NULL. */
typedef struct LwTls {
  uint32_t size;
  const char* ca; /* The authorities to trust. NULL: the system's. */
  /* The client's own chain and its unencrypted key, for a server that wants one. */
  const char* certificate;
  const char* key;
  const char* server_name; /* That the server's certificate must have. NULL: the address's host. */
} LwTls;

static inline LwTls lw_default_tls(void) {
  LwTls tls = {sizeof(LwTls), NULL, NULL, NULL, NULL};
  return tls;
}

typedef struct LwClientOptions {
  uint32_t size;
  uint32_t max_tiles;  /* The most that a server may make this client hold. */
  const char* address; /* "host:port", or several with commas between, to try in turn. */
  const char* world;   /* May be NULL while the server has just one. */
  /* Whose emitters these are, up to 64 bytes. NULL: the token's subject, or with no token a
   * random name, kept across reconnects. */
  const char* owner;
  /* 1 to 3,600. Emitters with no lifetime of their own outlive the client by at most this.
   * A server allows a player 60 by default. */
  double lease_s;
  const LwSpace* space; /* NULL: the world's own. */
  const char* token;    /* A JWT of up to 4,096 bytes, for a server that has keys. NULL: none. */
  const LwTls* tls;     /* NULL: no TLS. */
  /* The path of a file from `leeward record`. The client plays it, and connects to nothing. */
  const char* recording;
  /* With no TLS, a token is refused unless every address is loopback: localhost, 127.0.0.0/8, ::1
   * or a Unix socket. This lets it go in clear to any, as on a network that you trust. */
  bool token_without_tls;
} LwClientOptions;

static inline LwClientOptions lw_client_default_options(void) {
  LwClientOptions options = {sizeof(LwClientOptions),
                             8192,
                             "localhost:50051",
                             NULL,
                             NULL,
                             10,
                             NULL,
                             NULL,
                             NULL,
                             NULL,
                             false};
  return options;
}

/* Starts to connect, on a thread of the client's own, and from then on reconnects by itself. It
 * fails only for bad options or a recording that cannot be played, or past 1,024 open clients. */
LW_API LwStatus lw_client_open(const LwClientOptions* options, LwClient* client);
/* Waits for calls on other threads to return. Commands with no result yet may be lost. */
LW_API LwStatus lw_client_close(LwClient client);
/* Blocks until frames arrive (LW_OK), the server refuses (its status), or LW_DEADLINE_EXCEEDED.
 * Nothing needs it: a game may set interest, send and sample at once. */
LW_API LwStatus lw_client_wait(LwClient client, double timeout_s);
/* Replaces the token. Given in time, one of the same subject and role keeps the stream unbroken;
 * any other takes a reconnect. A client whose token was refused tries the new one at once.
 * LW_INVALID_ARGUMENT where lw_client_open would have refused a token for the lack of TLS. */
LW_API LwStatus lw_client_set_token(LwClient client, const char* token);

/* Later calls use the new space. Interest and emitters stay where they are in the world. */
LW_API LwStatus lw_client_set_space(LwClient client, const LwSpace* space);
/* Moves the game's zero to the point that is now at `shift`, as engines do far from their origin.
 */
LW_API LwStatus lw_client_shift_origin(LwClient client, LwPoint shift);

enum {
  LW_STATE_CONNECTING = 0, /* No frame has come yet. */
  LW_STATE_CONNECTED = 1,
  LW_STATE_RECONNECTING = 2,
  LW_STATE_REFUSED = 3 /* See the last error. The client asks again every few seconds. */
};

typedef struct LwStats {
  uint32_t size;
  int32_t state;
  uint64_t bytes_received, frames, reconnects;
  uint64_t epoch; /* Changes when the world is created again, as at a restart. */
  uint32_t tiles;
  uint32_t unanswered_commands;
  double kbit_per_s;   /* Over the last two seconds. */
  double frame_age_s;  /* The server's clock, less the newest frame's time. */
  double server_lag_s; /* How far the server's wind is behind its clock. */
  LwStatus last_error; /* Why the last stream ended. */
  char last_error_message[LW_MESSAGE_SIZE];
} LwStats;

LW_API LwStatus lw_client_stats(LwClient client, LwStats* stats);

/* All 0 before the first frame. */
typedef struct LwTimes {
  uint32_t size;
  double server_s;   /* The server's clock: smooth, and never going back within an epoch. */
  double sample_s;   /* What is sampled by default: a little over a frame earlier. */
  double gameplay_s; /* The newest time at which gameplay samples can be LW_SAMPLE_AGREED. */
} LwTimes;

/* Never blocks. */
LW_API LwStatus lw_client_times(LwClient client, LwTimes* times);

/* ---- Recordings ---- */

/* A recording plays in real time, from the moment that it is opened. Sampling works as it does with
 * a server. An interest's places are ignored, and commands fail with LW_FAILED_PRECONDITION, as
 * these three calls do for a client that has a server. */
typedef struct LwPlayback {
  uint32_t size;
  bool looping;
  bool seeking; /* Samples are not yet those of the position. */
  bool ended;   /* Tiles hold still, and gusts and waves go on. */
  /* The file is cut short or damaged, and ends at its last whole frame. LwStats has the reason, as
   * its last error. */
  bool truncated;
  double position_s, duration_s;
} LwPlayback;

LW_API LwStatus lw_client_playback(LwClient client, LwPlayback* playback);
/* Goes to a position from 0 to the duration, and world time with it. It does not block. */
LW_API LwStatus lw_client_seek(LwClient client, double position_s);
LW_API LwStatus lw_client_set_looping(LwClient client, bool looping);

/* ---- Interest ---- */

enum {
  /* The client makes the ocean's surface itself, on a thread of its own. */
  LW_WATER_MODE_SURFACE = 0,
  /* The server sends the surface near each place, without its shortest waves. */
  LW_WATER_MODE_TILES = 1,
  LW_WATER_MODE_NONE = 2 /* In a world with wind, no water is sent. */
};

typedef struct LwInterest {
  uint32_t size;
  uint32_t place_count;
  const LwPoint* places;
  bool above_ground;  /* Heights count from the ground or water under each place. */
  bool gameplay_only; /* No level finer than the gameplay level: for a game's own server. */
  double budget_kbps; /* Optional, from 1 up. Default: 128. A player may have 1,024 by default. */
  /* In a world that is a graph, ids of cells take the place of `places`. */
  const int32_t* cells;
  uint32_t cell_count;
  /* Keeps a detail volume around the first place, while the world has one to spare. If the server
   * refuses, as a world with no `wind.detail` does, one result says why. */
  bool detail;
  int32_t water_mode;
} LwInterest;

static inline LwInterest lw_default_interest(void) {
  LwInterest interest = {sizeof(LwInterest), 0,    NULL, false, false,
                         LW_UNSET,           NULL, 0,    false, LW_WATER_MODE_SURFACE};
  return interest;
}

/* Replaces the interest. Call it at any rate: the newest is sent, ten times a second at most. Past
 * a limit of the server's, or with places of the wrong kind for the world, the state becomes
 * LW_STATE_REFUSED. */
LW_API LwStatus lw_client_set_interest(LwClient client, const LwInterest* interest);

/* The id of a graph's cell. LW_UNAVAILABLE before the first frame, and LW_NOT_FOUND if no cell has
 * that name. `*cell` is then LW_NO_CELL. */
LW_API LwStatus lw_client_find_cell(LwClient client, const char* name, int32_t* cell);

/* ---- Commands ---- */

enum {
  LW_COMMAND_SET_WEATHER = 1,
  LW_COMMAND_CREATE_EMITTER = 2,  /* Replaces the owner's emitter of the same name. */
  LW_COMMAND_MOVE_EMITTER = 3,    /* Also renews its lifetime. */
  LW_COMMAND_REMOVE_EMITTER = 4,  /* Also ends a boundary injection. */
  LW_COMMAND_INJECT_BOUNDARY = 5, /* Adds to the wind that enters through a round patch. */
  /* Creates a water emitter, or replaces the owner's of that name: send it again to move it. */
  LW_COMMAND_SET_WATER_EMITTER = 6,
  LW_COMMAND_REMOVE_WATER_EMITTER = 7,
  LW_COMMAND_SET_GATE = 8, /* name and opening */
  LW_COMMAND_SET_RAIN = 9, /* rain_mm_per_h */
  /* An empty one: name, position (the middle of its floor), box_size, volume, walls and cell_size.
   * It lasts until it is removed, whatever becomes of the client. */
  LW_COMMAND_CREATE_VOLUME = 10,
  LW_COMMAND_REMOVE_VOLUME = 11,
  /* These two work as the water's do. */
  LW_COMMAND_SET_VOLUME_EMITTER = 12,
  LW_COMMAND_REMOVE_VOLUME_EMITTER = 13,
  /* Wets the surfaces near a place: position, radius and litres. Optional: the direction that it
   * comes in, and the name of the only surface to hit. */
  LW_COMMAND_SPLASH = 14,
  /* name and rotation. Optional: position, velocity, spin, and how long it goes on so. */
  LW_COMMAND_MOVE_SURFACE = 15,
  /* name, position and description. It lasts until it is removed, whatever becomes of the client.
   */
  LW_COMMAND_CREATE_DEFORMABLE = 16,
  LW_COMMAND_REMOVE_DEFORMABLE = 17,
  /* name and pin, and then as for a surface. The rotation is from how it was made. */
  LW_COMMAND_MOVE_PIN = 18,
  /* Pulls `vertex` of the deformable `name` toward the position, for lifetime_s or 2 s. With no
   * position it lets go. */
  LW_COMMAND_GRAB = 19,
  /* Brings the sea's mean level to the height of the position, in ramp_s or 60 s. */
  LW_COMMAND_SET_SEA_LEVEL = 20,
  /* Edits, which stay whatever becomes of the client. A solid has a name, a position (its middle),
   * a rotation, and the shape of a box, a sphere or an upright capsule. */
  LW_COMMAND_ADD_SOLID = 21,
  LW_COMMAND_MOVE_SOLID = 22, /* name and rotation. Optional: position. */
  LW_COMMAND_REMOVE_SOLID = 23,
  /* Lowers the ground within `radius` of the position by `depth`, or raises it if that is negative.
   * With a direction, it does so all along `length` from there. */
  LW_COMMAND_DIG_TERRAIN = 24,
  LW_COMMAND_LEVEL_TERRAIN = 25 /* The same, but to the height of the position. */
};

enum {
  LW_EMITTER_DIRECTIONAL = 1, /* Blows along the direction. */
  LW_EMITTER_RADIAL = 2,      /* Blows outward. A negative speed sucks. */
  /* Turns the air about the direction, the way a positive rotation turns in the game's axes. */
  LW_EMITTER_VORTEX = 3,
  LW_EMITTER_WAKE = 4,  /* Drags the air along at its velocity. */
  LW_EMITTER_BLAST = 5, /* One outward impulse. It needs no name. */
  LW_EMITTER_DRAIN = 6, /* Destroys air, which flows in at about the speed. */
  /* A door or a truck: holds the air at its own velocity. A box's x is along the direction. */
  LW_EMITTER_COLLIDER = 7,
  LW_EMITTER_DETAIL = 8 /* Pushes nothing, and asks for a detail volume. */
};

/* Each covers all within `radius` of a level segment of `length`, centred on the position, along
 * the direction or else the velocity. */
enum {
  LW_WATER_EMITTER_SOURCE = 101,  /* Feeds the river at discharge_m3ps, or drains it if negative. */
  LW_WATER_EMITTER_CURRENT = 102, /* Drives the river toward the velocity. */
  LW_WATER_EMITTER_HULL =
      103, /* Travels at the velocity, with the draft `depth`, and leaves a wake. */
  LW_WATER_EMITTER_POUR = 104,  /* Adds volume_m3 to the river once. It needs no name. */
  LW_WATER_EMITTER_SPLASH = 105 /* One crater of `depth` in the ripples. It needs no name. */
};

/* Each acts on every volume that it reaches. Its shape is a sphere, a box, or a capsule that stands
 * upright, centred on the position and turned by `rotation`. */
enum {
  LW_VOLUME_EMITTER_LIQUID = 201, /* Keeps its shape full of liquid at the velocity. */
  LW_VOLUME_EMITTER_GAS = 202,    /* Keeps smoke, temperature_k, fuel and any velocity in it. */
  LW_VOLUME_EMITTER_DRAIN = 203,
  LW_VOLUME_EMITTER_IMPULSE =
      204, /* Adds the velocity, and `speed` outward, once. It needs no name. */
  LW_VOLUME_EMITTER_COLLIDER = 205, /* Travels and spins between commands. See lw_collider_load. */
  LW_VOLUME_EMITTER_MATTER = 206    /* As a liquid's is, for snow, sand, mud or jelly. */
};

enum { LW_VOLUME_LIQUID = 1, LW_VOLUME_GAS = 2, LW_VOLUME_MATTER = 3 };
enum {
  LW_MATERIAL_NONE = 0,
  LW_MATERIAL_JELLY = 1,
  LW_MATERIAL_SNOW = 2,
  LW_MATERIAL_SAND = 3,
  LW_MATERIAL_MUD = 4
};
enum { LW_WALLS_FLOOR = 1, LW_WALLS_TANK = 2, LW_WALLS_ALL = 3, LW_WALLS_NONE = 4 };

enum {
  LW_SHAPE_DEFAULT = 0, /* A sphere, of two cells' radius if `radius` is 0. */
  LW_SHAPE_SPHERE = 1,  /* radius */
  LW_SHAPE_BOX = 2,     /* box_size, along the axes */
  LW_SHAPE_CONE = 3,    /* radius and length, from its tip at the position, along the direction */
  LW_SHAPE_CAPSULE = 4  /* radius and length, from the position, along the direction */
};

/* Each kind of command reads its own fields. A vector is unset while its x is LW_UNSET. */
typedef struct LwCommand {
  uint32_t size;
  int32_t kind;

  /* All but the weather. */
  const char* name; /* Up to 64 bytes. */
  LwPoint position; /* Optional in a move. */
  bool above_ground;
  LwVector velocity; /* Optional. An emitter's own, or that of the injected air. */
  /* Optional, up to 3,600. Unset, it lasts until it is removed or the client is gone. */
  double lifetime_s;

  /* Emitters. */
  int32_t emitter;
  int32_t shape;
  LwVector direction; /* Optional. Default: up for a vortex, and east otherwise. */
  LwVector box_size;
  double radius; /* Also a boundary injection's. */
  double length;
  double speed; /* Optional in a move. Also the weather's at 10 m, where it is optional. */

  /* A boundary injection. Optional: 0.5 to 2, and 1 by default. */
  double density;

  /* The weather. All optional. */
  double from_deg;  /* Clockwise from north: 270 blows from the west. */
  double gustiness; /* 0 to 1. */
  double sway;      /* 0 to 0.5. */
  double ramp_s;    /* Default: 5. */

  /* Emitters. In a graph, the cell that one fills takes the place of its position and shape. */
  int32_t cell;            /* Or LW_NO_CELL, which in a move is no change. */
  int32_t detail_priority; /* While volumes are short, higher goes first. A player's is always 0. */
  bool detail;             /* Asks for a detail volume that follows it. */

  /* Water. */
  double discharge_m3ps;
  double volume_m3;
  double depth;   /* Optional. Default: 0.5 m. */
  double opening; /* From 0, shut, to 1. */
  double rain_mm_per_h;

  /* Volumes, and their emitters. A `description` takes the place of the first three and of
   * `box_size`, and is the way to SPH and to matter. */
  int32_t volume; /* LW_VOLUME_LIQUID or LW_VOLUME_GAS. */
  int32_t walls;
  double cell_size;  /* Optional. Default: a 32nd of the longest side. */
  float rotation[4]; /* A quaternion: w, x, y, z. */
  LwVector spin;     /* Radians a second, as the game's engine gives it. */
  float smoke, temperature_k, fuel;
  bool once; /* A source or a drain acts for one step, and needs no name. */

  /* Wet surfaces. */
  double litres;

  /* Deformables. A description has a world file's keys, as JSON, in the world's axes and metres. */
  const char* description;
  const char* pin;
  uint32_t vertex;
  double force_n; /* Optional, and not for a player. Default: ten times its weight. */

  /* An emitter of any layer, or a pin or a surface that is moved, rides on this body. Its position,
   * which may then be unset, its direction and its rotation are in the body's own axes. An emitter
   * ends with it. The body is the client's, or else the world file's. NULL: none. */
  const char* body;
  /* A volume's collider, a pin or a surface jumps there, and drags nothing along the way. */
  bool teleport;
} LwCommand;

static inline LwCommand lw_default_command(int32_t kind) {
  const LwVector unset = {(float)LW_UNSET, 0, 0};
  /* clang-format off */
  LwCommand command = {sizeof(LwCommand), kind,
                       NULL, {LW_UNSET, 0, 0}, false, unset, LW_UNSET,
                       LW_EMITTER_DIRECTIONAL, LW_SHAPE_DEFAULT, unset, {0, 0, 0}, 0, 0, LW_UNSET,
                       LW_UNSET,
                       LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET,
                       LW_NO_CELL, 0, false,
                       0, 0, LW_UNSET, 0, 0,
                       LW_VOLUME_LIQUID, LW_WALLS_FLOOR, LW_UNSET, {1, 0, 0, 0}, {0, 0, 0}, 0, 0, 0, false,
                       0,
                       NULL, NULL, 0, LW_UNSET,
                       NULL, false};
  /* clang-format on */
  return command;
}

/* Queues commands that apply together or not at all, and once, also across a reconnect. Their ids
 * run from `*first_id`, which may be NULL. LW_RESOURCE_EXHAUSTED if over 1,024 would await results.
 */
LW_API LwStatus lw_client_send(LwClient client, const LwCommand* commands, size_t count,
                               uint64_t* first_id);

/* The id of a result that answers no command, and says what the server has dropped. */
#define LW_NEWS_ID UINT64_MAX

typedef struct LwResult {
  uint32_t size;
  LwStatus status;
  uint64_t id;                   /* 0 if no result was waiting. */
  uint64_t tick;                 /* At which it took effect. */
  char message[LW_MESSAGE_SIZE]; /* Why it was refused, or what was clamped. */
} LwResult;

/* Takes the oldest result. Only the newest 1,024 are kept, so a game may ignore them. */
LW_API LwStatus lw_client_next_result(LwClient client, LwResult* result);

/* ---- Sampling ---- */

typedef struct LwSampleOptions {
  uint32_t size;
  bool gameplay;     /* Uses the gameplay level, which all clients get alike. */
  bool above_ground; /* Heights count from the ground or water under each point. */
  /* lw_query_water leaves out what a renderer draws by other means: the ocean's waves, and liquid
   * in volumes. Rivers and ripples remain. */
  bool base_water;
  double time_s; /* Optional. Default: LwTimes.sample_s. */
} LwSampleOptions;

static inline LwSampleOptions lw_default_sample_options(void) {
  LwSampleOptions options = {sizeof(LwSampleOptions), false, false, false, LW_UNSET};
  return options;
}

enum {
  LW_SOURCE_NONE = 0,  /* No frame yet, no such point, or no tile of the cell. The air is still. */
  LW_SOURCE_TILES = 1, /* The finest level that has the point. */
  LW_SOURCE_SOLID = 2, /* Inside the ground, where nothing moves. */
  LW_SOURCE_AMBIENT = 3, /* No tile has the point: the weather's log profile. */
  /* In a volume. Gameplay samples leave volumes out, since clients get them unalike. */
  LW_SOURCE_LIQUID = 4,
  LW_SOURCE_GAS = 5,
  LW_SOURCE_MATTER = 6
};

enum {
  /* Every client that also has this flag got the same wind for this place and time, within
   * 0.01 m/s, or the same water. Of the wind's samples, only gameplay ones have it. */
  LW_SAMPLE_AGREED = 1,
  /* It used a tile from before a reconnect, which is yet to be replaced; or the budget has
   * left the wind over half a second behind; or the ocean's waves are those of another time. */
  LW_SAMPLE_STALE = 2,
  /* Water and loads only. The client lacks the finest tiles there, or the waves, and did without
   * them. */
  LW_SAMPLE_PARTIAL = 4
};

typedef struct LwSampleInfo {
  uint8_t source;
  uint8_t level; /* Of detail, for tiles and solid. 0 is the finest. */
  uint16_t flags;
} LwSampleInfo;

typedef struct LwFlow {
  /* The unit dual quaternion: real w, x, y, z, then dual w, x, y, z. It turns as the local swirl
   * does in 0.1 s, and translates by the velocity. */
  float twist_accel[8];
  /* The mean square gust speed toward each direction, as real spherical harmonics in the order
   * 1; y, z, x; xy, yz, 3z^2 - 1, xz, x^2 - y^2. */
  float intensity[9];
  float density; /* 1 at rest. */
} LwFlow;

/* Each takes `count` points, and writes as many values, all of one time. `options` and `infos` may
 * be NULL. In a world that is a graph they fail with LW_INVALID_ARGUMENT. */
LW_API LwStatus lw_sample_velocity(LwClient client, const LwSampleOptions* options,
                                   const LwPoint* points, size_t count, LwVector* velocities,
                                   LwSampleInfo* infos);
/* The velocity, with the gust of this place and time. */
LW_API LwStatus lw_sample_gusty(LwClient client, const LwSampleOptions* options,
                                const LwPoint* points, size_t count, LwVector* velocities,
                                LwSampleInfo* infos);
/* The velocity, with the typical gust toward each point's direction. A direction may have any
 * length; one that is zero or not finite gives the plain velocity. */
LW_API LwStatus lw_sample_toward(LwClient client, const LwSampleOptions* options,
                                 const LwPoint* points, const LwVector* directions, size_t count,
                                 LwVector* velocities, LwSampleInfo* infos);
LW_API LwStatus lw_sample_flow(LwClient client, const LwSampleOptions* options,
                               const LwPoint* points, size_t count, LwFlow* flows,
                               LwSampleInfo* infos);

/* For a world that is a graph; any other fails with LW_INVALID_ARGUMENT. Takes `count` ids, and
 * writes as many values to each array that is not NULL. Vectors are in each cell's own axes. */
LW_API LwStatus lw_sample_cells(LwClient client, const LwSampleOptions* options,
                                const int32_t* cells, size_t count, LwVector* velocities,
                                LwVector* gusty, LwFlow* flows, LwSampleInfo* infos);

typedef struct LwTexture {
  uint32_t size;
  uint32_t width, height, depth; /* Texels along the game's x, y and z, each 1 to 256. */
  LwPoint centre;
  double spacing; /* Between texels. */
  bool gusty;
  /* Moves the box by under half a texel, onto a lattice that is fixed in the world, so that the
   * wind does not swim as the centre moves. */
  bool snap;
} LwTexture;

static inline LwTexture lw_default_texture(void) {
  LwTexture texture = {sizeof(LwTexture), 32, 32, 32, {0, 0, 0}, 1, false, true};
  return texture;
}

/* Writes four floats a texel, x fastest and z slowest: the velocity, then 0 in the ground and 1
 * elsewhere. `capacity` counts floats. `corner`, which may be NULL, gets the box's lowest corner: a
 * shader samples at (position - corner) / (spacing * texels). */
LW_API LwStatus lw_fill_texture(LwClient client, const LwSampleOptions* options,
                                const LwTexture* texture, float* texels, size_t capacity,
                                LwPoint* corner);

/* The whole flow, for the projection in leeward.glsl and leeward.hlsl. It writes four such
 * textures, one after another, and ignores `gusty`:
 *
 *   0: the velocity; the density, or 0 in the ground
 *   1: x, y and z of LwFlow's real quaternion; intensity 0
 *   2: intensities 1 to 4
 *   3: intensities 5 to 8 */
LW_API LwStatus lw_fill_flow_textures(LwClient client, const LwSampleOptions* options,
                                      const LwTexture* texture, float* texels, size_t capacity,
                                      LwPoint* corner);

/* ---- Water ---- */

enum { LW_WATER_NONE = 0, LW_WATER_RIVER = 1, LW_WATER_SEA = 2, LW_WATER_LIQUID = 3 };

/* Where there is no water, all but the flags is 0. */
typedef struct LwWater {
  double height; /* Of the surface, along the game's upward axis. */
  LwVector normal;
  LwVector velocity; /* At the surface. */
  float depth;
  /* The waves' height over the open sea's, up to 1. Scaling the ocean's textures by it is a rough
   * stand-in for lw_query_shore. It is 0 in LW_WATER_MODE_TILES. */
  float swell_share;
  uint8_t kind;
  uint16_t flags;
} LwWater;

/* Whichever water is over or under each point, with all its waves. Of `options`, which may be NULL,
 * only `base_water` and the time count: up to a second back, and for the ocean's waves a second
 * ahead too. `flows` may be NULL. It gets the river's own flow, whose density is the depth in
 * metres.
 */
LW_API LwStatus lw_query_water(LwClient client, const LwSampleOptions* options,
                               const LwPoint* points, size_t count, LwWater* waters, LwFlow* flows);

/* A part of a hull, small against the waves that should move it. */
typedef struct LwHullProbe {
  LwPoint position; /* Of its middle, now. */
  float volume_m3;
  float height_m; /* It goes under evenly over this. */
  /* Its drag coefficient times its area, against flow along the hull, across it, and up. */
  float drag_along_m2, drag_across_m2, drag_up_m2;
} LwHullProbe;

typedef struct LwHull {
  uint32_t size;
  uint32_t probe_count;
  const LwHullProbe* probes;
  LwPoint centre_of_mass;
  LwVector forward;
  LwVector velocity;
  LwVector angular_velocity; /* Radians a second, as the game's engine gives it. */
  /* 0: unknown. With both, drag is implicit, and stable over any step up to a second. */
  double mass_kg, step_s;
} LwHull;

static inline LwHull lw_default_hull(void) {
  LwHull hull = {sizeof(LwHull), 0, NULL, {0, 0, 0}, {1, 0, 0}, {0, 0, 0}, {0, 0, 0}, 0, 0};
  return hull;
}

typedef struct LwHullLoad {
  uint32_t size;
  /* Along the game's axes. The torque is about the centre of mass. The hull's weight is not in
   * them. */
  LwVector force_n, torque_nm;
  float submerged_m3;
  uint16_t flags; /* LW_SAMPLE_AGREED if all probes have it, and the others if any has. */
} LwHullLoad;

/* Buoyancy and drag, from the water at each probe. Ripples only lift a hull, and are read ahead of
 * it, so that its own wake does not brake it. */
LW_API LwStatus lw_load_hull(LwClient client, const LwSampleOptions* options, const LwHull* hull,
                             LwHullLoad* load);

typedef struct LwOcean {
  uint32_t size;
  uint32_t resolution, cascades;
  float significant_height_m; /* 0 if no textures were made. */
  double sea_level;           /* With the tide. */
  /* A point `east` and `north` metres from the game's zero has the repeating texture coordinates
   * (east, north) / size_m[cascade] + offset[cascade]. */
  double size_m[4];
  double offset[4][2];
} LwOcean;

/* Makes the ocean's textures for a time, on the calling thread, in a few milliseconds. It writes
 * three squares of RGBA floats for each cascade, row by row from the south. Their values are in
 * metres and seconds, whatever the game's space, and are summed over the cascades:
 *
 *   0: the shift east, north and up of the water whose place at rest the texel is; foam, 0 to 1
 *   1: the height's slope east and north; the eastward shift's slope east; the northward's north
 *   2: the velocity east, north and up; the eastward shift's slope north
 *
 * `capacity` counts floats. If `texels` is NULL, it only fills `ocean`. LW_UNAVAILABLE until the
 * sea's state has come, which needs an interest. */
LW_API LwStatus lw_fill_ocean_textures(LwClient client, const LwSampleOptions* options,
                                       LwOcean* ocean, float* texels, size_t capacity);

/* What land and shallows do to the ocean's textures at a place: three RGBA texels for a shader, in
 * metres east and north. All is 0 where there are no waves, and in LW_WATER_MODE_TILES. */
typedef struct LwShore {
  float gains[4]; /* Scale each cascade by its own. */
  float warp[2];  /* Read the first cascade this much farther east and north. */
  float breaking; /* The share of their energy that the waves have lost as surf, 0 to 1. */
  float significant_height_m;
  float warp_slopes[4]; /* The warp's change over a metre east, and then over one north. */
} LwShore;

/* Of `options`, which may be NULL, only the time counts. */
LW_API LwStatus lw_query_shore(LwClient client, const LwSampleOptions* options,
                               const LwPoint* points, size_t count, LwShore* shores);

/* ---- Volumes ---- */

enum {
  LW_VOLUME_ASLEEP = 1,
  LW_VOLUME_SLOWED = 2,      /* It has run out of substeps, and runs slowly. */
  LW_VOLUME_UNCONVERGED = 4, /* A solve has fallen short of its tolerance. */
  LW_VOLUME_CROWDED = 8      /* It has no room for its sources' particles. */
};

/* As the client has it now. Its cells change with the budget and the distance. */
typedef struct LwVolume {
  uint32_t id;
  int32_t kind;
  LwPoint corner; /* The lowest. The cells of a splash, which has no box, follow its liquid. */
  double spacing;
  uint32_t width, height, depth; /* Cells along the game's x, y and z. */
  uint32_t level;                /* They are 2^level of the server's wide. */
  uint32_t flags;
  int32_t material;
  char name[72];
} LwVolume;

/* Writes those near the client's places, up to `capacity`, and their number. There are at most 8.
 */
LW_API LwStatus lw_list_volumes(LwClient client, LwVolume* volumes, size_t capacity, size_t* count);

typedef struct LwDrop {
  LwVector position, velocity;
} LwDrop;

typedef struct LwLiquidMesh {
  uint32_t size;
  /* The game's arrays, and their lengths. `normals` and `drops` may be NULL. */
  uint32_t vertex_capacity, index_capacity, drop_capacity;
  LwVector *vertices, *normals;
  uint32_t*
      indices;   /* Of triangles a, b, c, for which (b - a) x (c - a) points out of the liquid. */
  LwDrop* drops; /* Spray. They have no identity from one call to the next. */
  /* These are written. Positions are from `origin`. */
  uint32_t vertex_count, index_count, drop_count;
  LwPoint origin;
} LwLiquidMesh;

/* Makes a liquid's closed surface, on the calling thread, in a few milliseconds. It reaches a cell
 * into solids. Of `options`, which may be NULL, only the time counts. LW_RESOURCE_EXHAUSTED if it
 * does not fit: the counts then say what it needs. LW_NOT_FOUND if the client has no such volume.
 */
LW_API LwStatus lw_mesh_liquid(LwClient client, const LwSampleOptions* options, uint32_t id,
                               LwLiquidMesh* mesh);

/* Writes a gas's cells as texels, x fastest and z slowest: lw_black_body_colour of the temperature,
 * then the smoke. `kelvins` may be NULL, and gets one float a texel. `capacity` counts texels.
 * `volume` gets their layout, even if they do not fit, which is LW_RESOURCE_EXHAUSTED. */
LW_API LwStatus lw_fill_gas_texture(LwClient client, const LwSampleOptions* options, uint32_t id,
                                    LwVolume* volume, float* texels, float* kelvins,
                                    size_t capacity);

/* Linear sRGB by Planck's law. Its brightest channel is (kelvin / 1,500)^4, and 0 under 600 K. */
LW_API LwVector lw_black_body_colour(float kelvin);

typedef struct LwColliderLoad {
  uint32_t size;
  uint32_t volume_count; /* That it is in. */
  /* Along the game's axes. The torque is about its middle. Its weight is not in them. */
  LwVector force_n, torque_nm;
} LwColliderLoad;

/* What was done to a collider in the newest frame, by the volumes that the client has and by
 * deformables. `owner` is as in LwClientOptions. With NULL it takes any owner's of that name. */
LW_API LwStatus lw_collider_load(LwClient client, const char* owner, const char* name,
                                 LwColliderLoad* load);

/* ---- Wet surfaces ---- */

#define LW_MOST_DRIPS 16

typedef struct LwSurface {
  uint32_t id;
  /* The texels along a side of its texture: as the client has it now, and on the server. */
  uint32_t side, resolution;
  uint32_t revision; /* Changes with the texture. */
  float capacity_mm, soak_mm;
  LwPoint position;
  float rotation[4]; /* w, x, y, z */
  /* Where it drips most. Each is x, y and z from the position, and millilitres a second. */
  uint32_t drip_count;
  float drips[4 * LW_MOST_DRIPS];
  char name[68];
} LwSurface;

/* Writes those near the client's places, up to `capacity`, and their number. There are at most 16.
 * Of `options`, which may be NULL, only the time counts. */
LW_API LwStatus lw_list_surfaces(LwClient client, const LwSampleOptions* options,
                                 LwSurface* surfaces, size_t capacity, size_t* count);

/* Writes the newest texture at any `side` up to 4,096, row by row from v = 0 of the mesh file's
 * UVs. It is padded at seams. A texel is two floats from 0 to 1: the film over capacity_mm, and
 * what has soaked in over soak_mm. `capacity` counts floats. LW_NOT_FOUND if the client has no such
 * surface. */
LW_API LwStatus lw_fill_surface_texture(LwClient client, uint32_t id, uint32_t side, float* texels,
                                        size_t capacity);

/* ---- Deformables ---- */

enum {
  LW_DEFORMABLE_CLOTH = 1,
  LW_DEFORMABLE_ROPE = 2, /* This and hair have links of two indices, and the others triangles. */
  LW_DEFORMABLE_HAIR = 3,
  LW_DEFORMABLE_SOFT = 4
};

typedef struct LwDeformable {
  uint32_t id;
  int32_t kind;
  uint32_t vertex_count, index_count; /* Of its newest mesh. Tears only add to them. */
  float radius;                       /* Of a rope or a strand. */
  char name[68];
} LwDeformable;

/* Writes those near the client's places, up to `capacity`, and their number. There are at most 64.
 */
LW_API LwStatus lw_list_deformables(LwClient client, LwDeformable* deformables, size_t capacity,
                                    size_t* count);

typedef struct LwDeformableMesh {
  uint32_t size;
  /* The game's arrays, and their lengths. All but `vertices` may be NULL. `rests` gets each
   * vertex's place at rest, in its own axes: make UVs from it, or bind a finer mesh by it.
   */
  uint32_t vertex_capacity, index_capacity;
  LwVector *vertices, *normals, *rests;
  uint32_t* indices; /* Of a soft body's triangles a, b, c, (b - a) x (c - a) points out. */
  /* These are written. Indices and rests change only with `topology`. Vertices are from `origin`.
   */
  uint32_t vertex_count, index_count, topology;
  LwPoint origin;
} LwDeformableMesh;

/* Interpolates between frames. Of `options`, which may be NULL, only the time counts: up to a
 * second back. LW_RESOURCE_EXHAUSTED if it does not fit: the counts then say what it needs.
 * LW_NOT_FOUND if the client has no such deformable. */
LW_API LwStatus lw_mesh_deformable(LwClient client, const LwSampleOptions* options, uint32_t id,
                                   LwDeformableMesh* mesh);

typedef struct LwPinLoad {
  uint32_t size;
  LwVector force_n, torque_nm; /* Along the game's axes. The torque is about the pin's middle. */
} LwPinLoad;

/* What a deformable did to a named pin, as a mean over the newest frame. Its weight is in that. It
 * is zero, with LW_NOT_FOUND, while the client lacks the pin. */
LW_API LwStatus lw_pin_load(LwClient client, const char* deformable, const char* pin,
                            LwPinLoad* load);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#include "scene.h"

#endif /* LEEWARD_LEEWARD_H_ */
