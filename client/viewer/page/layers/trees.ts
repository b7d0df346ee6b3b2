// Fills each wood with firs, which lean in its wind.
import {
  ConeGeometry,
  DoubleSide,
  InstancedBufferAttribute,
  MathUtils,
  Mesh,
  MeshBasicMaterial,
  Raycaster,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import type { Ground, Solid } from "../ground";
import { Pass } from "../stage";
import type { View } from "../view";
import { instances } from "./instances";
import { boundsOf, isWood, shapeOf } from "./solids";

const MOST_TREES = 6000;
const SQUARE_METRES_A_TREE = 17;

const vertexShader = `
  attribute vec4 tree;  // Its foot, and its height.
  void main() {
    vec3 luck = random3(7.0 * tree.xy);
    float turn = 6.28 * luck.x + 9.0 * position.z, bend = position.z * position.z;
    vec2 aside = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * position.xy * (0.85 + 0.4 * luck.z);
    vec2 wind = textureLod(windGusts, inWind(tree.xy, tree.w), 0.0).xy;
    aside += wind / (length(wind) + 25.0) * bend * (0.3 + 0.08 * sin(2.5 * time + 6.28 * luck.y));
    place = tree.xyz + vec3(aside, position.z) * tree.w;
    float tip = smoothstep(0.0, 0.22, length(position.xy) + 0.12 * position.z);
    colour = mix(vec3(0.018, 0.07, 0.03), vec3(0.085, 0.15, 0.03), luck.y) * (0.35 + 0.9 * tip);
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
  }`;

const fragmentShader = `
  void main() {
    vec3 normal = normalize(cross(dFdx(place), dFdy(place)));
    gl_FragColor = vec4(hazy(lit(colour, place, normal, 1.2), place), 1.0);
  }`;

function plant(wood: Solid, ground: Ground, most: number): number[] {
  const { min, max } = boundsOf(wood, ground);
  const canopy = new Mesh(shapeOf(wood, ground), new MeshBasicMaterial({ side: DoubleSide }));
  const caster = new Raycaster(new Vector3(), new Vector3(0, 0, -1));
  const tries = Math.min(((max.x - min.x) * (max.y - min.y)) / SQUARE_METRES_A_TREE, most);
  const trees: number[] = [];
  for (let i = 0; i < tries; ++i) {
    const x = MathUtils.lerp(min.x, max.x, MathUtils.seededRandom());
    const y = MathUtils.lerp(min.y, max.y, MathUtils.seededRandom());
    const z = ground.heightAt(x, y);
    // Drawn for every try, so that an edit moves no tree elsewhere.
    const growth = 0.55 + 0.45 * MathUtils.seededRandom();
    caster.ray.origin.set(x, y, max.z + 1);
    const room = (caster.intersectObject(canopy).at(0)?.point.z ?? z) - z;
    const steep = Math.hypot(ground.heightAt(x + 1, y) - z, ground.heightAt(x, y + 1) - z) > 0.8;
    if (room < 2 || steep || z < ground.seaLevel + 1.5) continue;
    trees.push(x, y, z, Math.min(room + 3, 11) * growth);
  }
  return trees;
}

export function trees({ stage, ground }: View): void {
  const material = stage.material(
    { vertexShader, fragmentShader, side: DoubleSide },
    "varying vec3 place, colour;",
  );
  stage.addForGround(() => {
    const woods = ground.geometry.solids.filter((solid) => isWood(solid, ground));
    MathUtils.seededRandom(1);
    const planted = woods.flatMap((wood) => plant(wood, ground, MOST_TREES / woods.length));
    if (planted.length === 0) return [];
    const tiers = [0, 1, 2, 3, 4].map((tier) =>
      new ConeGeometry(0.25 - 0.043 * tier, 0.34, 7, 1, true)
        .rotateX(Math.PI / 2)
        .translate(0, 0, 0.23 + 0.15 * tier),
    );
    const forest = instances(mergeGeometries(tiers), planted.length / 4);
    forest.setAttribute("tree", new InstancedBufferAttribute(new Float32Array(planted), 4));
    return [stage.add(new Mesh(forest, material), Pass.caster)];
  });
}
