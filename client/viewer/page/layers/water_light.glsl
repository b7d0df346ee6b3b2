// How a surface of water looks, over whatever the opaque pass drew behind it. For fragment shaders.
const vec3 ABSORPTION = vec3(0.55, 0.13, 0.1);  // A metre.

// `murk` is a least length of water to look through.
vec3 waterLight(vec3 p, vec3 normal, float foam, float murk) {
  vec3 toEye = normalize(cameraPosition - p);
  vec2 screen = gl_FragCoord.xy / viewport;
  float own = axisDistance(p), behind = sceneDistance(screen) - own;
  vec2 bent = screen + (mat3(viewMatrix) * vec3(normal.xy, 0.0)).xy * min(behind, 3.0) * 0.35 / own;
  if (sceneDistance(bent) > own) screen = bent;
  // Refraction steepens the ray, so its length in the water is nearer the depth than it seems.
  float through = max((sceneDistance(screen) - own) * (0.25 + abs(toEye.z)), 0.0) + murk;

  float sunny = sunShare(p);
  vec3 light = SKYLIGHT + SUNLIGHT * sunny * (0.1 + 0.8 * max(dot(normal, sun), 0.0));
  vec3 glow = mix(vec3(0.008, 0.15, 0.18), vec3(0.002, 0.032, 0.095), 1.0 - exp(-through / 3.0)) * light;
  vec3 body = mix(glow, textureLod(sceneColours, screen, 0.0).rgb, exp(-ABSORPTION * 1.6 * through));

  vec3 mirrored = reflect(-toEye, normal);
  mirrored.z = abs(mirrored.z) + 0.06;
  float fresnel = 0.02 + 0.55 * pow(1.0 - max(dot(normal, toEye), 0.0), 4.0);
  float glint = 5.0 * pow(max(dot(normal, normalize(toEye + sun)), 0.0), 420.0) * sunny;
  vec3 colour = mix(body, clearSky(normalize(mirrored)), fresnel) + SUNLIGHT * glint;
  return display(hazy(mix(colour, 1.1 * light + 0.35, clamp(foam, 0.0, 1.0)), p));
}
