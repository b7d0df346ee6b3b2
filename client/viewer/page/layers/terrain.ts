import { Mesh, PlaneGeometry } from "three";

import { Pass } from "../stage";
import type { View } from "../view";
import cover from "./cover.glsl";

const vertexShader = `
  void main() {
    vec2 p = uv * groundSize;
    place = vec3(p, groundAt(p));
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
  }`;

const fragmentShader = `
  // Hollows see less of the sky.
  float openness(vec3 p) {
    float sum = 0.0;
    for (int i = 1; i <= 6; ++i) {
      float reach = 2.5 * heightFrame.z * float(i), turn = 2.4 * float(i);
      vec2 aside = reach * vec2(cos(turn), sin(turn));
      sum += (groundAt(p.xy + aside) + groundAt(p.xy - aside) - 2.0 * p.z) / reach;
    }
    return clamp(1.0 - 0.2 * sum, 0.35, 1.15);
  }

  void main() {
    vec3 normal = groundNormal(place.xy);
    float grain = max(extent / 500.0, 1.0);
    vec3 fine = fractal3((place.xy + 0.7 * place.z) / (1.6 * grain));
    vec3 strata = fractal3(vec2(place.x + place.y, 14.0 * place.z) / (18.0 * grain));
    vec3 crags = fractal3(vec2(place.x - 0.8 * place.y, 0.35 * place.z) / (3.5 * grain));
    float rock = rockShare(place, normal);
    vec3 stone = mix(vec3(0.035, 0.04, 0.05), vec3(0.26, 0.245, 0.225), 0.6 * strata.x + 0.4 * crags.z);
    vec3 sand = vec3(0.62, 0.51, 0.34) * mix(0.6, 1.0, smoothstep(0.1, 0.45, abs(place.z - seaLevel)));
    vec3 albedo = mix(mix(grassColour(place), sand, sandShare(place)), stone, rock);
    normal = normalize(normal + mix(0.16, 0.9, rock) * (fine + rock * (0.6 * strata + 1.4 * crags - 1.0) - 0.5));
    vec3 colour = lit(albedo * (0.85 + 0.3 * fine.z), place, normal, openness(place));
    gl_FragColor = vec4(hazy(colour, place), 1.0);
  }`;

export function terrain({ stage, ground }: View): void {
  const most = stage.detailed ? 768 : 160;
  const { columns, rows } = ground.geometry;
  const [across, along] = [columns, rows].map((count) => Math.min(Math.max(count - 1, 1), most));
  const material = stage.material(
    { vertexShader, fragmentShader },
    `${cover}\nvarying vec3 place;`,
  );
  stage.add(new Mesh(new PlaneGeometry(1, 1, across, along), material), Pass.caster);
}
