// Leeward's wind and ocean in a shader, for shader model 5. It has no resources of its own.
// leeward.glsl is the same, and docs/shaders.md is the manual.
#ifndef LEEWARD_HLSL
#define LEEWARD_HLSL

// ---- Wind, from lw_fill_flow_textures. Everything is in the game's space. ----

struct LwFlow {
  float3 velocity;
  float density;  // 1 at rest, and 0 in the ground.
  float3 twist;   // The vector part of the dual quaternion's rotation.
  float intensity0;
  float4 intensity1to4, intensity5to8;
};

// `flows` is all four textures as one, of four times the depth, and `filtering` is linear. `place`
// is (position - corner) / (spacing * texels). Outside the box, it gives the nearest flow inside.
LwFlow LwSampleFlow(Texture3D<float4> flows, SamplerState filtering, float3 place) {
  uint width, height, depth;
  flows.GetDimensions(width, height, depth);
  float3 margin = float3(0.5, 0.5, 2.0) / float3(width, height, depth);
  float3 at = clamp(place, margin, 1.0 - margin) * float3(1.0, 1.0, 0.25);
  float4 first = flows.SampleLevel(filtering, at, 0);
  float4 second = flows.SampleLevel(filtering, at + float3(0.0, 0.0, 0.25), 0);
  LwFlow flow;
  flow.velocity = first.xyz;
  flow.density = first.w;
  flow.twist = second.xyz;
  flow.intensity0 = second.w;
  flow.intensity1to4 = flows.SampleLevel(filtering, at + float3(0.0, 0.0, 0.5), 0);
  flow.intensity5to8 = flows.SampleLevel(filtering, at + float3(0.0, 0.0, 0.75), 0);
  return flow;
}

// The typical speed of gusts toward a unit direction: the root of the spherical harmonics.
float LwGustSpeed(LwFlow flow, float3 d) {
  float4 basis1to4 = float4(0.48860251 * d.yzx, 1.09254843 * d.x * d.y);
  float4 basis5to8 = float4(1.09254843 * d.y * d.z, 0.31539157 * (3.0 * d.z * d.z - 1.0),
                            1.09254843 * d.x * d.z, 0.54627422 * (d.x * d.x - d.y * d.y));
  float square = 0.28209479 * flow.intensity0 + dot(basis1to4, flow.intensity1to4) +
                 dot(basis5to8, flow.intensity5to8);
  return sqrt(max(square, 0.0));
}

// The dual quaternion, applied to a point: it turns by the twist, and then moves by the velocity.
float3 LwTransform(LwFlow flow, float3 p) {
  float w = sqrt(max(1.0 - dot(flow.twist, flow.twist), 0.0));
  float3 twice = 2.0 * cross(flow.twist, p);
  return p + w * twice + cross(flow.twist, twice) + flow.velocity;
}

// The velocity, with the typical gust toward a unit direction, as lw_sample_toward gives it.
float3 LwFlowToward(LwFlow flow, float3 direction) {
  return LwTransform(flow, LwGustSpeed(flow, direction) * direction);
}

// ---- The ocean, from lw_fill_ocean_textures. Metres; x is east, y north and z up. ----

// As LwOcean in leeward.h has it, with a cascade in each component.
struct LwOcean {
  int cascades;
  float4 size, offsetEast, offsetNorth;
};

struct LwWaves {
  float3 shift;  // Move the vertex by this.
  float3 normal;
  float3 velocity;
  float foam;  // 0 to 1.
};

// The three texels of LwShore in leeward.h.
struct LwShore {
  float4 gains;
  float2 warp;
  float breaking, height;
  float4 warpSlopes;
};

// `waves` has each texture as a layer, and `wrapping` is linear. `rest` is the vertex's place
// before it moves, and `shore` is from lw_query_shore there. If the textures have mipmaps, waves
// shorter than `footprint`, the width of a pixel or a quad, are left out.
LwWaves LwSampleShore(Texture2DArray<float4> waves, SamplerState wrapping, LwOcean ocean,
                      float2 rest, LwShore shore, float footprint) {
  float4 shift = 0.0;
  float3 east = float3(1.0, 0.0, 0.0), north = float3(0.0, 1.0, 0.0), velocity = 0.0;
  uint resolution, rows, layers;
  waves.GetDimensions(resolution, rows, layers);
  for (int i = 0; i < ocean.cascades; ++i) {
    float warped = i == 0 ? 1.0 : 0.0, gain = shore.gains[i];
    float2 at = (rest + warped * shore.warp) / ocean.size[i] +
                float2(ocean.offsetEast[i], ocean.offsetNorth[i]);
    float level = log2(max(footprint * resolution / ocean.size[i], 1.0));
    shift += float4(gain, gain, gain, min(gain, 1.0)) *
             waves.SampleLevel(wrapping, float3(at, 3 * i), level);
    float4 slopes = gain * waves.SampleLevel(wrapping, float3(at, 3 * i + 1), level);
    float4 flow = gain * waves.SampleLevel(wrapping, float3(at, 3 * i + 2), level);
    float3 x = float3(slopes.z, flow.w, slopes.x), y = float3(flow.w, slopes.w, slopes.y);
    float4 more = warped * shore.warpSlopes;
    east += x + more.x * x + more.y * y;
    north += y + more.z * x + more.w * y;
    velocity += flow.xyz;
  }
  // Surf is on the crests, and lower down as more of the waves break.
  float crest = 4.0 * shift.z / max(shore.height, 1e-3) + shore.breaking;
  shift.w += smoothstep(0.1, 0.5, shore.breaking) * smoothstep(0.8, 2.8, crest);
  float3 normal = cross(east, north);
  // A crest that folds over would face down.
  normal.z = max(normal.z, 0.05);
  LwWaves result;
  result.shift = shift.xyz;
  result.normal = normalize(normal);
  result.velocity = velocity;
  result.foam = min(shift.w, 1.0);
  return result;
}

// The same for the open sea, scaled by `share`.
LwWaves LwSampleOcean(Texture2DArray<float4> waves, SamplerState wrapping, LwOcean ocean,
                      float2 rest, float share, float footprint) {
  LwShore shore = (LwShore)0;
  shore.gains = share;
  return LwSampleShore(waves, wrapping, ocean, rest, shore, footprint);
}

#endif
