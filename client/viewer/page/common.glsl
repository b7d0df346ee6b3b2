// What every shader of the viewer has: the ground, the wind, light and air. Stage owns the uniforms.
uniform float time, seaLevel, extent, range;
uniform vec3 focus, sun;
uniform vec2 groundSize, viewport, nearFar;
uniform vec4 heightFrame;  // The first height's place, and the spacing.
uniform sampler2D heights, shadows, sceneColours, sceneDepths;
uniform mat4 toShadows;
uniform highp sampler3D windFlows, windGusts;
uniform vec3 windCorner, windSize;

const vec3 SUNLIGHT = vec3(3.0, 2.35, 1.6);
const vec3 SKYLIGHT = vec3(0.27, 0.41, 0.66);

vec3 random3(vec2 cell) {
  uvec2 key = uvec2(ivec2(floor(cell)));
  uint bits = key.x * 0x9e3779b1u ^ key.y * 0x85ebca77u;
  bits = (bits ^ bits >> 15) * 0xc2b2ae3du;
  bits = (bits ^ bits >> 13) * 0x27d4eb2fu;
  return vec3(uvec3(bits >> 22, bits >> 12, bits >> 2) & 1023u) / 1023.0;
}

// Three channels of smooth noise, from 0 to 1.
vec3 noise3(vec2 p) {
  vec2 t = smoothstep(0.0, 1.0, fract(p));
  return mix(mix(random3(p), random3(p + vec2(1, 0)), t.x),
             mix(random3(p + vec2(0, 1)), random3(p + 1.0), t.x), t.y);
}

vec3 fractal3(vec2 p) {
  const mat2 NEXT = mat2(1.7, 1.3, -1.3, 1.7);
  return 0.5 * noise3(p) + 0.3 * noise3(NEXT * p) + 0.2 * noise3(NEXT * NEXT * p);
}

float groundAt(vec2 p) {
  vec2 texel = (p - heightFrame.xy) / heightFrame.zw + 0.5;
  return textureLod(heights, texel / vec2(textureSize(heights, 0)), 0.0).r;
}

vec3 groundNormal(vec2 p) {
  vec3 d = vec3(heightFrame.zw, 0.0);
  vec2 fall = vec2(groundAt(p - d.xz) - groundAt(p + d.xz), groundAt(p - d.zy) - groundAt(p + d.zy));
  return normalize(vec3(fall / (2.0 * d.xy), 1.0));
}

// Where a place and a height above the ground lie in the wind's textures.
vec3 inWind(vec2 p, float height) { return (vec3(p, height) - windCorner) / windSize; }

// 1 in full sun.
float sunShare(vec3 p) {
  vec3 at = (toShadows * vec4(p, 1.0)).xyz * 0.5 + 0.5;
  if (any(greaterThan(abs(at - 0.5), vec3(0.5)))) return 1.0;
  float texel = 1.0 / float(textureSize(shadows, 0).x), sum = 0.0;
  for (int i = 0; i < 8; ++i) {
    float turn = 2.4 * float(i);
    vec2 aside = 0.7 * texel * sqrt(float(i) + 0.5) * vec2(cos(turn), sin(turn));
    sum += clamp((textureLod(shadows, at.xy + aside, 0.0).r - at.z) / (3.0 * texel) + 1.8, 0.0, 1.0);
  }
  return sum / 8.0;
}

vec3 lit(vec3 albedo, vec3 p, vec3 normal, float openness) {
  vec3 ambient = mix(vec3(0.26, 0.24, 0.17), SKYLIGHT, 0.5 + 0.5 * normal.z);
  float direct = max(dot(normal, sun), 0.0) * sunShare(p + normal * extent * 4e-4);
  return albedo * (SUNLIGHT * direct + ambient * openness);
}

vec3 clearSky(vec3 toward) {
  float sunward = max(dot(toward, sun), 0.0);
  vec3 horizon = mix(vec3(0.66, 0.9, 1.2), vec3(1.9, 1.45, 1.0), sunward * sunward);
  return mix(vec3(0.07, 0.27, 0.85), horizon, exp(-11.0 * max(toward.z, 0.0))) +
         SUNLIGHT * 0.4 * pow(sunward, 90.0);
}

vec3 hazy(vec3 colour, vec3 p) {
  vec3 sight = p - cameraPosition;
  float haze = 1.0 - exp(-length(sight) / (14.0 * max(extent, 400.0)));
  return mix(colour, clearSky(normalize(vec3(sight.xy, 0.0))), haze);
}

// From light to the screen's values, with a soft shoulder.
vec3 display(vec3 light) {
  vec3 toned = 1.0 - exp(-1.05 * max(light, 0.0));
  vec3 encoded = pow(toned, vec3(1.0 / 2.2));
  return mix(encoded, smoothstep(0.0, 1.0, encoded), 0.5);
}

// How far along the camera's axis the opaque scene lies, at a place on the screen from 0 to 1.
float sceneDistance(vec2 screen) {
  float depth = textureLod(sceneDepths, screen, 0.0).r;
  return nearFar.x * nearFar.y / (nearFar.y - depth * (nearFar.y - nearFar.x));
}

float axisDistance(vec3 p) { return -(viewMatrix * vec4(p, 1.0)).z; }
