import { BackSide, Mesh, SphereGeometry } from "three";

import { Pass } from "../stage";
import type { View } from "../view";

export function sky({ stage }: View): void {
  const material = stage.material(
    {
      side: BackSide,
      depthWrite: false,
      vertexShader: `
        void main() {
          toward = position;
          gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
        }`,
      fragmentShader: `
        void main() {
          vec3 d = normalize(toward);
          vec2 p = 1.3 * d.xy / (max(d.z, 0.0) + 0.1);
          float cover = fractal3(p).x + 0.22 * fractal3(6.0 * p).y;
          float sunward = fractal3(p + 0.16 * sun.xy - 0.12 * normalize(p)).x - fractal3(p).x;
          vec3 cloud = mix(vec3(0.95, 1.05, 1.3), vec3(2.8, 2.45, 2.0), smoothstep(0.1, -0.1, sunward));
          float share = smoothstep(0.64, 0.86, cover) * smoothstep(0.0, 0.09, d.z);
          gl_FragColor = vec4(mix(clearSky(d), cloud, share), 1.0);
        }`,
    },
    "varying vec3 toward;",
  );
  stage.add(new Mesh(new SphereGeometry(1), material), Pass.opaque, 1);
}
