// What grows on the ground. The world has only heights, so this is for looks alone.
float sandShare(vec3 p) {
  return smoothstep(1.15, 0.7, p.z - seaLevel - 1.1 * (fractal3(p.xy / 14.0).x - 0.5));
}

float rockShare(vec3 p, vec3 normal) {
  return smoothstep(0.72, 0.66, normal.z + 0.2 * (fractal3(p.xy * 90.0 / extent).y - 0.5));
}

// A gust turns up the blades' pale sides.
vec3 grassColour(vec3 p) {
  vec3 patches = 0.5 + (fractal3(p.xy * 16.0 / extent) - 0.5) / (0.9 + extent / 5000.0);
  vec3 colour = mix(vec3(0.04, 0.125, 0.025), vec3(0.16, 0.22, 0.045), smoothstep(0.25, 0.8, patches.x));
  vec3 at = inWind(p.xy, 0.0);
  float mean = length(lwSampleFlow(windFlows, at).velocity.xy);
  float gust = (length(textureLod(windGusts, at, 0.0).xy) - mean) / (mean + 1.0);
  float inside = smoothstep(0.5, 0.4, max(abs(at.x - 0.5), abs(at.y - 0.5)));
  return colour * (1.0 + inside * clamp(gust, -0.25, 0.5));
}
