// A volume's smoke and fire: a ray marches through the library's texture.
import { BackSide, BoxGeometry, Mesh, type ShaderMaterial, Uniform, Vector3 } from "three";

import { Pass } from "../stage";
import { boxTexture, upload } from "../textures";
import type { View } from "../view";
import type { Drawn, Volume } from "./volumes";

export interface Gas extends Volume {
  texels: Float32Array;
}

const vertexShader = `
  void main() {
    place = corner + (position + 0.5) * size;
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
  }`;

const fragmentShader = `
  uniform highp sampler3D gas;

  // It fades at the open sides and the top, where the box would cut it off.
  vec4 gasAt(vec3 p) {
    vec3 at = (p - corner) / size, fade = smoothstep(0.0, 0.16, min(at + vec3(0, 0, 1), 1.0 - at));
    return textureLod(gas, at, 0.0) * fade.x * fade.y * fade.z;
  }

  void main() {
    vec3 ray = normalize(place - cameraPosition);
    vec3 low = (corner - cameraPosition) / ray, high = low + size / ray;
    vec3 enters = min(low, high), leaves = max(low, high);
    float wall = sceneDistance(gl_FragCoord.xy / viewport) / axisDistance(cameraPosition + ray);
    float begin = max(max(enters.x, enters.y), max(enters.z, 0.0));
    float end = min(min(leaves.x, leaves.y), min(leaves.z, wall));
    float cell = size.x / float(textureSize(gas, 0).x), stride = max((end - begin) / float(STEPS), 0.3 * cell);
    vec3 light = vec3(0.0);
    float clear = 1.0, thickness = 14.0 / length(size);
    for (float t = begin + stride * random3(gl_FragCoord.xy).x; t < end && clear > 0.02; t += stride) {
      vec3 p = cameraPosition + t * ray;
      vec4 here = gasAt(p);
      if (here.a + here.r < 0.002) continue;
      // Rising noise hides the cells' corners.
      vec3 q = 0.8 * (p - vec3(0.0, 0.0, 5.0 * cell * time)) / cell;
      here = gasAt(p + 1.1 * cell * (noise3(q.xz + 0.37 * q.y) + noise3(q.yz + 0.37 * q.x + 7.0) - 1.0));
      float shade = gasAt(p + 1.5 * cell * sun).a + 2.0 * gasAt(p + 4.0 * cell * sun).a;
      vec3 smoke = 0.2 * (SKYLIGHT + 0.7 * SUNLIGHT * exp(-2.0 * cell * thickness * shade));
      vec3 flame = 9.0 * (here.rgb + vec3(0.0, 0.06 * here.r, 0.0)) / sqrt(here.r + 0.35);
      float stopped = 1.0 - exp(-(here.a + 2.0 * min(here.r, 1.0)) * thickness * stride * 2.0);
      light += clear * stopped * (smoke * exp(-60.0 * here.r) + flame);
      clear *= 1.0 - stopped;
    }
    if (clear > 0.998) discard;
    gl_FragColor = vec4(display(light / (1.0 - clear)), 1.0 - clear);
  }`;

export class DrawnGas implements Drawn<Gas> {
  private readonly uniforms = {
    gas: new Uniform(boxTexture(1, 1, 1)),
    corner: new Uniform(new Vector3()),
    size: new Uniform(new Vector3()),
  };
  private readonly box: Mesh<BoxGeometry, ShaderMaterial>;

  constructor(private readonly view: View) {
    const { stage } = view;
    const material = stage.material(
      {
        vertexShader,
        fragmentShader,
        uniforms: this.uniforms,
        defines: { STEPS: stage.detailed ? 96 : 24 },
        side: BackSide,
        transparent: true,
        depthTest: false,
        depthWrite: false,
      },
      "uniform vec3 corner, size; varying vec3 place;",
    );
    this.box = stage.add(new Mesh(new BoxGeometry(), material), Pass.clear, 30);
  }

  update({ cells, spacing, corner, texels }: Gas): void {
    const { gas, size } = this.uniforms;
    const { width, height, depth } = gas.value.image;
    if (String([width, height, depth]) !== String(cells)) {
      gas.value.dispose();
      gas.value = boxTexture(...cells);
    }
    upload(gas, texels);
    this.uniforms.corner.value.copy(this.view.ground.toScene(corner));
    size.value.set(...cells).multiplyScalar(spacing);
  }

  remove(): void {
    this.box.removeFromParent();
    for (const part of [this.box.geometry, this.box.material, this.uniforms.gas.value])
      part.dispose();
  }
}
