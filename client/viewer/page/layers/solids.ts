// Buildings, and the openings that hollows make in them and in the ground.
import {
  AlwaysStencilFunc,
  BackSide,
  Box3,
  BufferAttribute,
  BufferGeometry,
  DecrementWrapStencilOp,
  DoubleSide,
  FrontSide,
  IncrementWrapStencilOp,
  Mesh,
  MeshBasicMaterial,
  NotEqualStencilFunc,
  type ShaderMaterial,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import type { Ground, Solid } from "../ground";
import { Pass, type Stage } from "../stage";
import type { View } from "../view";

/** A solid has no material, so its name picks one. The fourth number is for `style` below. */
const PAINTS: [RegExp, number[]][] = [
  [/lighthouse/, [0.8, 0.78, 0.72, 2]],
  [/house|cottage|hut/, [0.78, 0.72, 0.6, 1]],
  [/jetty|bridge|fence|crate|shed|log|flume/, [0.22, 0.13, 0.07, 0]],
  [/rock|stone|wall|beacon|pier/, [0.3, 0.27, 0.23, 0]],
  [/(?:)/, [0.62, 0.6, 0.56, 0]],
];

const LEAST_WOOD_METRES = 4;

export function shapeOf(solid: Solid, ground: Ground): BufferGeometry {
  const shape = new BufferGeometry();
  shape.setAttribute("position", new BufferAttribute(solid.vertices.slice(), 3));
  shape.setIndex(new BufferAttribute(solid.triangles, 1));
  return shape.translate(...ground.toScene(solid.origin).toArray());
}

export function boundsOf(solid: Solid, ground: Ground): Box3 {
  return new Box3().setFromArray(solid.vertices).translate(ground.toScene(solid.origin));
}

/** Something porous that is neither thin nor named as a fence is drawn as trees. */
export function isWood(solid: Solid, ground: Ground): boolean {
  const size = boundsOf(solid, ground).getSize(new Vector3());
  return solid.porous && Math.min(...size) >= LEAST_WOOD_METRES && !/fence|net/.test(solid.name);
}

export function painted(shape: BufferGeometry, paint: number[], foot = 0): BufferGeometry {
  const { count } = shape.getAttribute("position");
  const paints = Float32Array.from({ length: 4 * count }, (_, i) => paint[i % 4]);
  return shape
    .setAttribute("paint", new BufferAttribute(paints, 4))
    .setAttribute("foot", new BufferAttribute(new Float32Array(count).fill(foot), 1));
}

/** For shapes that `painted` has been given. */
export function paintMaterial(stage: Stage): ShaderMaterial {
  const vertexShader = `
    attribute vec4 paint;
    attribute float foot;
    void main() {
      place = (modelMatrix * vec4(position, 1.0)).xyz;
      colour = paint.rgb;
      style = vec2(paint.a, place.z - foot);
      gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
    }`;
  const fragmentShader = `
    const vec3 TILES = vec3(0.42, 0.085, 0.04), GLASS = vec3(0.03, 0.06, 0.1);
    void main() {
      vec3 normal = normalize(cross(dFdx(place), dFdy(place))), albedo = colour;
      float along = dot(place.xy, normalize(vec2(-normal.y, normal.x) + 1e-6)), up = style.y;
      int kind = int(style.x + 0.5);
      if (kind == 1 && normal.z > 0.2) albedo = TILES * (0.85 + 0.3 * fract(2.0 * up));
      if (kind == 1 && abs(normal.z) < 0.2 && abs(up - 3.9) < 0.6 && fract(along / 2.3) < 0.36) albedo = GLASS;
      if (kind == 2 && (fract(up / 8.0) > 0.55 || normal.z > 0.5)) albedo = vec3(0.55, 0.05, 0.035);
      if (kind == 3 && fract(2.0 * along) < 0.45 && normal.z < 0.5) discard;
      albedo *= 0.85 + 0.3 * fractal3(vec2(along, place.z) * 1.5).x;
      gl_FragColor = vec4(hazy(lit(albedo, place, normal, 1.1), place), 1.0);
    }`;
  const shared = "varying vec3 place, colour; varying vec2 style;";
  return stage.material({ vertexShader, fragmentShader, side: DoubleSide }, shared);
}

/** Darkens every surface that lies inside a hollow, by counting its faces in the stencil. */
function openingMaterials(): MeshBasicMaterial[] {
  const unseen = { colorWrite: false, depthWrite: false, stencilWrite: true };
  const counting = { ...unseen, stencilFunc: AlwaysStencilFunc };
  return [
    new MeshBasicMaterial({ ...counting, side: BackSide, stencilZFail: IncrementWrapStencilOp }),
    new MeshBasicMaterial({ ...counting, side: FrontSide, stencilZFail: DecrementWrapStencilOp }),
    new MeshBasicMaterial({
      ...unseen,
      colorWrite: true,
      color: 0x1c1a1a,
      side: BackSide,
      depthTest: false,
      stencilFunc: NotEqualStencilFunc,
    }),
  ];
}

function paintedSolid(solid: Solid, ground: Ground): BufferGeometry {
  const [, paint] = PAINTS.find(([name]) => name.test(solid.name)) ?? PAINTS[0];
  const styled = solid.porous ? [...paint.slice(0, 3), 3] : paint;
  return painted(shapeOf(solid, ground), styled, boundsOf(solid, ground).min.z);
}

export function solids({ stage, ground, targets }: View): void {
  const drawn = (): Solid[] => ground.geometry.solids.filter((solid) => solid.triangles.length > 0);
  const buildings = stage.add(new Mesh(new BufferGeometry(), paintMaterial(stage)), Pass.caster);
  targets.push(buildings);
  ground.follow(() => {
    const standing = drawn().filter((solid) => !solid.hollow && !isWood(solid, ground));
    buildings.geometry.dispose();
    buildings.visible = standing.length > 0;
    buildings.geometry = buildings.visible
      ? mergeGeometries(standing.map((solid) => paintedSolid(solid, ground)))
      : new BufferGeometry();
  });
  const materials = openingMaterials();
  stage.addForGround(() => {
    const hollows = drawn().filter((solid) => solid.hollow);
    if (hollows.length === 0) return [];
    const shape = mergeGeometries(hollows.map((solid) => shapeOf(solid, ground)));
    return materials.map((material, i) => stage.add(new Mesh(shape, material), Pass.clear, i - 10));
  });
}
