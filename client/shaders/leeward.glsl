// Leeward's wind and ocean in a shader, for GLSL 3.30 and GLSL ES 3.00. It has no uniforms of its
// own. leeward.hlsl is the same, and docs/shaders.md is the manual.
#ifndef LEEWARD_GLSL
#define LEEWARD_GLSL

// ---- Wind, from lw_fill_flow_textures. Everything is in the game's space. ----

struct LwFlow {
  vec3 velocity;
  float density;  // 1 at rest, and 0 in the ground.
  vec3 twist;     // The vector part of the dual quaternion's rotation.
  float intensity0;
  vec4 intensity1to4, intensity5to8;
};

// `flows` is all four textures as one, of four times the depth, with linear filtering. `place` is
// (position - corner) / (spacing * texels). Outside the box, it gives the nearest flow inside.
LwFlow lwSampleFlow(highp sampler3D flows, vec3 place) {
  vec3 margin = vec3(0.5, 0.5, 2.0) / vec3(textureSize(flows, 0));
  vec3 at = clamp(place, margin, 1.0 - margin) * vec3(1.0, 1.0, 0.25);
  vec4 first = textureLod(flows, at, 0.0);
  vec4 second = textureLod(flows, at + vec3(0.0, 0.0, 0.25), 0.0);
  return LwFlow(first.xyz, first.w, second.xyz, second.w,
                textureLod(flows, at + vec3(0.0, 0.0, 0.5), 0.0),
                textureLod(flows, at + vec3(0.0, 0.0, 0.75), 0.0));
}

// The typical speed of gusts toward a unit direction: the root of the spherical harmonics.
float lwGustSpeed(LwFlow flow, vec3 d) {
  vec4 basis1to4 = vec4(0.48860251 * d.yzx, 1.09254843 * d.x * d.y);
  vec4 basis5to8 = vec4(1.09254843 * d.y * d.z, 0.31539157 * (3.0 * d.z * d.z - 1.0),
                        1.09254843 * d.x * d.z, 0.54627422 * (d.x * d.x - d.y * d.y));
  float square = 0.28209479 * flow.intensity0 + dot(basis1to4, flow.intensity1to4) +
                 dot(basis5to8, flow.intensity5to8);
  return sqrt(max(square, 0.0));
}

// The dual quaternion, applied to a point: it turns by the twist, and then moves by the velocity.
vec3 lwTransform(LwFlow flow, vec3 point) {
  float w = sqrt(max(1.0 - dot(flow.twist, flow.twist), 0.0));
  vec3 twice = 2.0 * cross(flow.twist, point);
  return point + w * twice + cross(flow.twist, twice) + flow.velocity;
}

// The velocity, with the typical gust toward a unit direction, as lw_sample_toward gives it.
vec3 lwFlowToward(LwFlow flow, vec3 direction) {
  return lwTransform(flow, lwGustSpeed(flow, direction) * direction);
}

// ---- The ocean, from lw_fill_ocean_textures. Metres; x is east, y north and z up. ----

// As LwOcean in leeward.h has it, with a cascade in each component.
struct LwOcean {
  int cascades;
  vec4 size, offsetEast, offsetNorth;
};

struct LwWaves {
  vec3 shift;  // Move the vertex by this.
  vec3 normal;
  vec3 velocity;
  float foam;  // 0 to 1.
};

// The three texels of LwShore in leeward.h.
struct LwShore {
  vec4 gains;
  vec2 warp;
  float breaking, height;
  vec4 warpSlopes;
};

// `waves` has each texture as a layer, with linear filtering and wrapping. `rest` is the vertex's
// place before it moves, and `shore` is from lw_query_shore there. If the textures have mipmaps,
// waves shorter than `footprint`, the width of a pixel or a quad, are left out.
LwWaves lwSampleShore(highp sampler2DArray waves, LwOcean ocean, vec2 rest, LwShore shore,
                      float footprint) {
  vec4 shift = vec4(0.0);
  vec3 east = vec3(1.0, 0.0, 0.0), north = vec3(0.0, 1.0, 0.0), velocity = vec3(0.0);
  float resolution = float(textureSize(waves, 0).x);
  for (int i = 0; i < ocean.cascades; ++i) {
    float warped = i == 0 ? 1.0 : 0.0, gain = shore.gains[i];
    vec2 at = (rest + warped * shore.warp) / ocean.size[i] +
              vec2(ocean.offsetEast[i], ocean.offsetNorth[i]);
    float level = log2(max(footprint * resolution / ocean.size[i], 1.0));
    shift += vec4(vec3(gain), min(gain, 1.0)) * textureLod(waves, vec3(at, 3 * i), level);
    vec4 slopes = gain * textureLod(waves, vec3(at, 3 * i + 1), level);
    vec4 flow = gain * textureLod(waves, vec3(at, 3 * i + 2), level);
    vec3 x = vec3(slopes.z, flow.w, slopes.x), y = vec3(flow.w, slopes.w, slopes.y);
    vec4 more = warped * shore.warpSlopes;
    east += x + more.x * x + more.y * y;
    north += y + more.z * x + more.w * y;
    velocity += flow.xyz;
  }
  // Surf is on the crests, and lower down as more of the waves break.
  float crest = 4.0 * shift.z / max(shore.height, 1e-3) + shore.breaking;
  shift.w += smoothstep(0.1, 0.5, shore.breaking) * smoothstep(0.8, 2.8, crest);
  vec3 normal = cross(east, north);
  // A crest that folds over would face down.
  normal.z = max(normal.z, 0.05);
  return LwWaves(shift.xyz, normalize(normal), velocity, min(shift.w, 1.0));
}

// The same for the open sea, scaled by `share`.
LwWaves lwSampleOcean(highp sampler2DArray waves, LwOcean ocean, vec2 rest, float share,
                      float footprint) {
  return lwSampleShore(waves, ocean, rest, LwShore(vec4(share), vec2(0.0), 0.0, 0.0, vec4(0.0)),
                       footprint);
}

#endif
