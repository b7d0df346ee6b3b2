// Reads the grids of water_grids.ts. A frame is the first node's place, and the spacing.
uniform sampler2D nearLevels, nearSurfaces, farLevels, farSurfaces;
uniform vec3 nearFrame, farFrame;

struct Water {
  float height, depth, sea;
  vec2 flow, slope;
};

vec2 inGrid(vec3 frame, vec2 p) {
  return ((p - frame.xy) / frame.z + 0.5) / vec2(textureSize(nearLevels, 0));
}

bool covers(vec3 frame, vec2 p) { return all(lessThan(abs(inGrid(frame, p) - 0.5), vec2(0.48))); }

Water readGrid(sampler2D levels, sampler2D surfaces, vec2 at) {
  vec4 level = textureLod(levels, at, 0.0), surface = textureLod(surfaces, at, 0.0);
  return Water(level.x, level.y, surface.x, level.zw, surface.zw);
}

Water waterAt(vec2 p) {
  if (covers(nearFrame, p)) return readGrid(nearLevels, nearSurfaces, inGrid(nearFrame, p));
  if (covers(farFrame, p)) return readGrid(farLevels, farSurfaces, inGrid(farFrame, p));
  float depth = p == clamp(p, vec2(0.0), groundSize) ? max(seaLevel - groundAt(p), 0.0) : 100.0;
  return Water(seaLevel, depth, 1.0, vec2(0.0), vec2(0.0));
}
