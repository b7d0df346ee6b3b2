// Motes that the gusty wind carries, each with a ribbon along its path.
import {
  DataTexture,
  DoubleSide,
  FloatType,
  Mesh,
  PlaneGeometry,
  RGBAFormat,
  Vector3,
} from "three";

import { Pass } from "../stage";
import { addSwitch, type View } from "../view";
import { instances } from "./instances";
import { gustAt } from "./wind";

const POINTS = 24;
const STEP_SECONDS = 0.08;
const LIFE_STEPS = 70;
const HIGHEST_METRES = 800;
/** From farther off than this, motes go faster than the wind, or they would seem to stand still. */
const TRUE_SPEED_RANGE = 160;

const vertexShader = `
  uniform sampler2D paths;
  uniform float phase;
  vec4 pathAt(float back) {
    float at = clamp(back + 1.0 - phase, 0.0, ${POINTS - 1}.0);
    ivec2 texel = ivec2(at, gl_InstanceID);
    vec4 older = texelFetch(paths, ivec2(min(texel.x + 1, ${POINTS - 1}), texel.y), 0);
    return mix(texelFetch(paths, texel, 0), older, fract(at));
  }
  void main() {
    float back = uv.x * ${POINTS - 2}.0;
    vec4 here = pathAt(back);
    vec3 along = pathAt(back - 0.5).xyz - pathAt(back + 0.5).xyz, sight = here.xyz - cameraPosition;
    float width = length(sight) * max(0.0011, 0.7 / viewport.y) * (1.0 - 0.6 * uv.x);
    vec3 aside = normalize(cross(along, sight) + 1e-9) * width * 2.0 * position.y;
    opacity = here.w * smoothstep(0.0, 0.1, uv.x) * (1.0 - uv.x) * smoothstep(0.1, 0.5, length(sight) / range);
    gl_Position = projectionMatrix * viewMatrix * vec4(here.xyz + aside, 1.0);
  }`;

const fragmentShader = "void main() { gl_FragColor = vec4(1.0, 1.0, 1.0, 0.75 * opacity); }";

class Motes {
  /** Each row is a path, newest first: x, y, z and opacity. */
  readonly paths: Float32Array;
  private readonly ages: Int32Array;
  private readonly at = new Vector3();
  private readonly velocity = new Vector3();

  constructor(
    private readonly view: View,
    count: number,
  ) {
    this.paths = new Float32Array(4 * POINTS * count);
    this.ages = Int32Array.from({ length: count }, () => LIFE_STEPS + POINTS);
  }

  step(): void {
    this.ages.forEach((age, mote) => {
      const path = this.paths.subarray(4 * POINTS * mote, 4 * POINTS * (mote + 1));
      path.copyWithin(4, 0);
      // By chance, or they would all come and go together.
      const due = age > LIFE_STEPS + POINTS && Math.random() < 0.04;
      this.ages[mote] = due ? this.release(path) : this.carry(path, age);
    });
  }

  /** Both return the mote's new age. */
  private release(path: Float32Array): number {
    const { windCorner, windSize } = this.view.stage.uniforms;
    const spread = (): number => (Math.random() + Math.random()) / 2;
    const x = windCorner.value.x + windSize.value.x * spread();
    const y = windCorner.value.y + windSize.value.y * spread();
    const height = Math.min(windSize.value.z, HIGHEST_METRES) * (0.03 + 0.5 * Math.random() ** 2);
    const point = [x, y, this.view.ground.floorAt(x, y) + height, 0];
    for (let i = 0; i < POINTS; ++i) path.set(point, 4 * i);
    return Math.floor(35 * Math.random());
  }

  private carry(path: Float32Array, age: number): number {
    const { stage, ground } = this.view;
    const { at, velocity } = this;
    const floor = ground.floorAt(path[0], path[1]);
    path[3] = 0;
    const overNothing = ground.world.seaLevel === null && !ground.contains(path[0], path[1]);
    if (
      overNothing ||
      !gustAt(stage, at.set(path[0], path[1], Math.max(path[2] - floor, 0)), velocity)
    ) {
      return Math.max(age, LIFE_STEPS) + 1;
    }
    const seconds = STEP_SECONDS * Math.max(stage.orbit.range / TRUE_SPEED_RANGE, 1);
    at.setZ(floor + at.z)
      .addScaledVector(velocity, seconds)
      .toArray(path);
    const fade = Math.min(path[7] + 0.1, (LIFE_STEPS - age) / 12, velocity.length() / 8, 1);
    path[3] = Math.max(fade, 0);
    return age + 1;
  }
}

export function streaks(view: View): void {
  const { stage, ground, animations } = view;
  if (!ground.world.layers.wind) return;
  const count = stage.detailed ? 1100 : 600;
  const motes = new Motes(view, count);
  const paths = new DataTexture(motes.paths, POINTS, count, RGBAFormat, FloatType);
  const uniforms = { paths: { value: paths }, phase: { value: 0 } };
  const material = stage.material(
    {
      vertexShader,
      fragmentShader,
      uniforms,
      transparent: true,
      depthWrite: false,
      side: DoubleSide,
    },
    "varying float opacity;",
  );
  material.forceSinglePass = true;
  const ribbons = new Mesh(instances(new PlaneGeometry(1, 1, POINTS - 2, 1), count), material);
  stage.add(ribbons, Pass.clear, 20);
  addSwitch("Streaks", true, (on) => (ribbons.visible = on));
  animations.push((seconds) => {
    if (!ribbons.visible) return;
    const { phase } = uniforms;
    for (phase.value += seconds / STEP_SECONDS; phase.value >= 1; --phase.value) motes.step();
    paths.needsUpdate = true;
  });
}
