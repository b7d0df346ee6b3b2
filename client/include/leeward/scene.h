/* What a game puts into the world: rigid bodies, volumes and deformables. leeward.h includes this,
 * and its rules hold here. docs/bodies.md explains bodies.
 *
 * A thing's own axes are the game's, turned by its orientation. "Up" is then its own z for Leeward
 * and Unreal, and its own y for Unity and Godot. Orientations, spins and torques are as the game's
 * engine has them, in either handedness.
 *
 * In an array of structs that start with `size`, all have the same size. */
#ifndef LEEWARD_SCENE_H_
#define LEEWARD_SCENE_H_

/* NOLINTBEGIN(modernize-*): this is C. */
#include "leeward.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Any length but zero will do. */
typedef struct LwQuaternion {
  float w, x, y, z;
} LwQuaternion;

/* ---- Bodies ---- */

#define LW_MOST_PARTS 32

/* Each is centred on the part's position. */
enum {
  LW_PART_SPHERE = 1,  /* radius */
  LW_PART_BOX = 2,     /* box_size, along the part's x, y and z */
  LW_PART_CAPSULE = 3, /* radius, and length between the centres of its ends, along the part's up */
  LW_PART_CONE = 4,    /* radius and length. Its tip is down, and it widens along the part's up. */
  LW_PART_MESH = 5,    /* mesh and mesh_scale */
  /* A sail, a keel, a rudder or a wing: area_m2, span, stall_deg and curve. Its span is along the
   * part's up, and its leading edge is toward the part's +x. */
  LW_PART_FOIL = 6,
  /* radius and thrust_n. It pushes the body along the part's up, and the air the other way. */
  LW_PART_ROTOR = 7
};

/* A foil's coefficients at an angle of attack. The other side is the mirror image. */
typedef struct LwFoilPoint {
  float angle_deg, lift, drag;
} LwFoilPoint;

typedef struct LwPart {
  uint32_t size;
  int32_t kind;
  /* In the body's own axes. */
  LwVector position;
  LwQuaternion orientation;

  LwVector box_size;
  /* Optional, for a shape or a mesh: its drag coefficients against flow along the body's x, y and
   * z, each 0 to 10. Default: 1 for a box or a mesh, and 0.5 otherwise. A hull has about 0.1 along
   * it. */
  LwVector drag;
  uint32_t curve_count;
  /* Up to 32, at angles that rise from 0 to at most 180. NULL: a thin plate's. */
  const LwFoilPoint* curve;
  /* A closed OBJ, glTF or GLB file in the server's --assets folder. Its up is the part's. */
  const char* mesh;
  double mesh_scale; /* Metres for each of the file's units. */
  double radius, length;
  double area_m2;
  double span;      /* Optional. With it, the flow round the tips lowers the lift and adds drag. */
  double stall_deg; /* Optional, 5 to 45. Default: 15. */
  double thrust_n;
} LwPart;

static inline LwPart lw_default_part(int32_t kind) {
  /* clang-format off */
  LwPart part = {sizeof(LwPart), kind, {0, 0, 0}, {1, 0, 0, 0},
                 {0, 0, 0}, {(float)LW_UNSET, 0, 0}, 0, NULL, NULL, 1, 0, 0,
                 0, LW_UNSET, LW_UNSET, 0};
  /* clang-format on */
  return part;
}

/* The layers that a body leaves alone. The air and the water still load it. */
enum {
  LW_IGNORE_WIND = 1,
  LW_IGNORE_RIVER = 2,
  LW_IGNORE_RIPPLES = 4,
  LW_IGNORE_VOLUMES = 8,
  LW_IGNORE_DEFORMABLES = 16
};

typedef struct LwBody {
  uint32_t size;
  uint32_t part_count; /* 1 to LW_MOST_PARTS. */
  /* NULL: a body that exists keeps its parts, its mass and what it ignores. Giving the same ones
   * again sends nothing more, and so does not cost bandwidth. An authority moves a body of the
   * world file by its name and NULL, once the first frame has come. */
  const LwPart* parts;
  const char* name; /* Up to 64 bytes. */
  LwPoint position; /* Of its own origin, which should be its centre of mass. */
  LwQuaternion orientation;
  /* It goes on so between calls. Up to 1,000 m/s and 100 radians a second. */
  LwVector velocity, spin;
  uint32_t ignores; /* LW_IGNORE_ flags. */
  bool teleport;    /* It jumps here, with all that rides on it, and sweeps nothing on the way. */
  double mass_kg;   /* 0: unknown. See lw_body_load. */
  /* Optional, up to 3,600. Unset, it lasts until it is removed or the client is gone. */
  double lifetime_s;
} LwBody;

static inline LwBody lw_default_body(void) {
  LwBody body = {sizeof(LwBody), 0,         NULL, NULL,  {0, 0, 0}, {1, 0, 0, 0},
                 {0, 0, 0},      {0, 0, 0}, 0,    false, 0,         LW_UNSET};
  return body;
}

/* Creates or moves the client's own bodies, of which it may have 4,096. If one is bad, the call
 * changes nothing. Call it every frame: the newest state of each is sent once a server tick at
 * most, and ahead of any later command that names it.
 *
 * Their ids run from `*first_id`, which may be NULL. There is a result only if the server refuses a
 * body or has a notice about it. That comes once while its cause lasts, and the body is
 * tried again, apart from the others. */
LW_API LwStatus lw_set_bodies(LwClient client, const LwBody* bodies, size_t count,
                              uint64_t* first_id);

/* What rides on it ends with it. It has a result, as any command does. `id` may be NULL. */
LW_API LwStatus lw_remove_body(LwClient client, const char* name, uint64_t* id);

/* Along the game's axes. The torque is about the body's origin. */
typedef struct LwLoad {
  LwVector force_n, torque_nm;
} LwLoad;

/* The body's weight is in none of these. */
typedef struct LwBodyLoad {
  uint32_t size;
  LwLoad total;
  LwLoad air;   /* Drag, or the pressure across a door; foils and rotors. */
  LwLoad water; /* Buoyancy, drag and foils, in the river and the sea. */
  /* These three come from the server, as means over its newest frame: of the volumes' liquid, of
   * their snow, sand, mud and jelly, and of the deformables that touch it or are pinned to it. */
  LwLoad liquid, matter, deformables;
  float submerged_m3; /* In the river and the sea. */
  /* LW_SAMPLE_STALE or LW_SAMPLE_PARTIAL if any of its samples has it. It is also partial while the
   * server has yet to describe one of its meshes, or the parts of the world file's body, which
   * until then feel nothing; and while a volume has too many shapes to feel all of this body's. */
  uint32_t flags;
} LwBodyLoad;

/* Computes the load of the air and the water at once, and never blocks or allocates. The client's
 * own body is where lw_set_bodies last put it, and another's where lw_list_bodies has it.
 *
 * `step_s` is how long the game will apply the load for, 0 to 1. With that and the body's mass, the
 * load is stable at any step. With 0 it is the load at this instant.
 *
 * `owner` is as in LwBodyInfo. With NULL it takes the client's own body of that name, or else any
 * owner's. `options` may be NULL. The load is zero, with LW_NOT_FOUND, if there is no such body. */
LW_API LwStatus lw_body_load(LwClient client, const LwSampleOptions* options, const char* owner,
                             const char* name, double step_s, LwBodyLoad* load);

typedef struct LwBodyInfo {
  uint32_t size;
  uint32_t id;
  uint32_t part_count; /* That lw_list_parts gives. */
  uint32_t revision;   /* Changes with its parts. */
  LwPoint position;
  LwQuaternion orientation;
  LwVector velocity, spin;
  char owner[68]; /* Empty for one of the world file. */
  char name[68];
  double mass_kg;
} LwBodyInfo;

/* Writes other owners' bodies near the client's places, and their number. Their poses are smooth.
 * Set the `size` of the first. Of `options`, which may be NULL, only the time counts.
 * LW_RESOURCE_EXHAUSTED if there are over `capacity`: it writes that many, and `*count` says how
 * many there are. */
LW_API LwStatus lw_list_bodies(LwClient client, const LwSampleOptions* options, LwBodyInfo* bodies,
                               size_t capacity, size_t* count);

/* Writes a listed body's parts likewise. A mesh comes as the boxes that stand for it, up to 24, and
 * a foil without its curve. LW_NOT_FOUND if the client has no such body. */
LW_API LwStatus lw_list_parts(LwClient client, uint32_t id, LwPart* parts, size_t capacity,
                              size_t* count);

/* ---- Creating volumes ---- */

enum {
  LW_LIQUID_FLIP = 1, /* Lively, and a little noisy. */
  LW_LIQUID_PIC = 2,  /* Smooth, and as thick as syrup. */
  LW_LIQUID_APIC = 3, /* Smooth, and keeps its swirls. */
  LW_LIQUID_SPH = 4   /* Particles alone. With a box_size of zero it has no box. */
};

/* Each kind reads its own fields. docs/volumes.md has the defaults of the optional ones. */
typedef struct LwVolumeDef {
  uint32_t size;
  int32_t kind;      /* LW_VOLUME_LIQUID, LW_VOLUME_GAS or LW_VOLUME_MATTER. */
  const char* name;  /* Up to 64 letters, digits, '.', '-' and '_'. */
  LwPoint position;  /* The middle of its floor. */
  LwVector box_size; /* Along the game's axes. */
  int32_t walls;
  int32_t liquid;         /* One of the LW_LIQUID_ values. */
  int32_t material;       /* Of matter. */
  uint32_t max_particles; /* 0: enough to fill it. */
  bool above_ground;
  bool fed; /* The river or the ocean sets a liquid's level and flow at its open sides. Not SPH. */
  /* May be NULL. Any other keys of a world file, as JSON, in the world's axes and metres. */
  const char* description;

  /* All optional. */
  double cell_size;
  double reach;             /* Clients this near get it. */
  double density_kgm3;      /* Of a liquid, or of matter. */
  double viscosity_m2ps;    /* Of a liquid or a gas. */
  double youngs_modulus_pa; /* Of matter. */
  double fade_s, cooling_s; /* A gas's smoke, and its heat, fall by e in these times. */
} LwVolumeDef;

static inline LwVolumeDef lw_default_volume_def(int32_t kind) {
  /* clang-format off */
  LwVolumeDef def = {sizeof(LwVolumeDef), kind, NULL, {0, 0, 0}, {0, 0, 0},
                     LW_WALLS_FLOOR, LW_LIQUID_FLIP, LW_MATERIAL_NONE, 0, false, false, NULL,
                     LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET};
  /* clang-format on */
  return def;
}

/* Queues one command, as lw_client_send does. The volume is empty, and lasts until
 * LW_COMMAND_REMOVE_VOLUME, whatever becomes of the client. `id` may be NULL. */
LW_API LwStatus lw_create_volume(LwClient client, const LwVolumeDef* def, uint64_t* id);

/* ---- Creating deformables ---- */

/* Of the box around a deformable at rest, in its own axes. The last two are a rope's. */
enum {
  LW_SIDE_NONE = 0,
  LW_SIDE_LOW_X = 1,
  LW_SIDE_HIGH_X = 2,
  LW_SIDE_LOW_Y = 3,
  LW_SIDE_HIGH_Y = 4,
  LW_SIDE_LOW_Z = 5,
  LW_SIDE_HIGH_Z = 6,
  LW_SIDE_START = 7,
  LW_SIDE_END = 8
};

/* It holds the vertices on its side. With no side, it holds those within the radius of the
 * position, which is in the deformable's own axes, and at least the nearest. */
typedef struct LwPin {
  uint32_t size;
  int32_t side;
  LwVector position;
  float radius;
  const char* name; /* May be NULL. With one, it can be moved, and has lw_pin_load. */
  /* May be NULL. It holds on to this body, from where the two are when it is made, and its load
   * goes to the body. The body is the client's, or else the world file's. */
  const char* body;
} LwPin;

static inline LwPin lw_default_pin(int32_t side) {
  LwPin pin = {sizeof(LwPin), side, {0, 0, 0}, 0, NULL, NULL};
  return pin;
}

/* Its form is in its own axes. Each kind reads its own fields, and a count of 0 is its default.
 * docs/deformables.md has the defaults. */
typedef struct LwDeformableDef {
  uint32_t size;
  int32_t kind;     /* One of the LW_DEFORMABLE_ values. */
  const char* name; /* Up to 64 letters, digits, '.', '-' and '_'. */
  LwPoint position;
  LwQuaternion orientation;
  LwVector velocity;  /* At its creation. */
  uint32_t pin_count; /* Up to 64. */
  const LwPin* pins;
  /* May be NULL. Any other keys of a world file, as JSON, in the world's axes and metres. */
  const char* description;
  bool above_ground, self_collision;

  /* Cloth starts at its origin, and runs `width` along x and `height` down. */
  uint32_t columns, rows;
  /* A rope runs from its origin to `end`, and sags if its optional `length` is more than that. */
  LwVector end;
  /* Hair is strands of an optional `length`, on the top half of a sphere of `scalp_radius`. Their
   * roots are the pin "roots". It and a rope have `links`, and an optional `radius`. */
  uint32_t strands, links;
  /* A soft body is a sphere if it has a `radius`, and else a box. It is centred on its origin. */
  LwVector box_size;
  double width, height;

  /* All optional. */
  double length, radius, scalp_radius;
  double cell_size; /* Of a soft body's lattice. */
  /* Kilograms for each square metre of cloth, metre of a rope or a strand, or cubic metre. */
  double density;
  double end_kg;                        /* A weight at a rope's end. */
  double stretch_m_per_n, bend_m_per_n; /* Of cloth and rope. Hair has only the second. */
  double youngs_modulus_pa;             /* Of a soft body. */
  double tear_n;                        /* Default: it never tears. */
  double friction;
  double drag; /* Scales the air's force. */
} LwDeformableDef;

static inline LwDeformableDef lw_default_deformable_def(int32_t kind) {
  /* clang-format off */
  LwDeformableDef def = {sizeof(LwDeformableDef), kind, NULL, {0, 0, 0}, {1, 0, 0, 0}, {0, 0, 0},
                         0, NULL, NULL, false, false,
                         0, 0, {0, 0, 0}, 0, 0, {0, 0, 0}, 0, 0,
                         LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET,
                         LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET, LW_UNSET};
  /* clang-format on */
  return def;
}

/* Queues one command, as lw_client_send does. The deformable lasts until
 * LW_COMMAND_REMOVE_DEFORMABLE, whatever becomes of the client. `id` may be NULL. */
LW_API LwStatus lw_create_deformable(LwClient client, const LwDeformableDef* def, uint64_t* id);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif /* LEEWARD_SCENE_H_ */
