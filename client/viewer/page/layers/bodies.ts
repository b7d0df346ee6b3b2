// Other clients' rigid bodies, and the world's own.
import {
  BoxGeometry,
  type BufferGeometry,
  CapsuleGeometry,
  Color,
  ConeGeometry,
  Group,
  Mesh,
  type Object3D,
  Quaternion,
  type ShaderMaterial,
  SphereGeometry,
  TorusGeometry,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import type { Ground } from "../ground";
import { ask, poll, type Triple } from "../host";
import { Pass } from "../stage";
import type { View } from "../view";
import { painted, paintMaterial } from "./solids";
import { type Drawn, keepDrawn } from "./volumes";

type Turn = [number, number, number, number];

export interface Motion {
  position: Triple;
  orientation: Turn;
  velocity: Triple;
  spin: Triple;
}

interface Part {
  kind: number;
  position: Triple;
  orientation: Turn;
  size: Triple;
  radius: number;
  length: number;
  area: number;
  span: number;
  thrust: number;
}

interface Body extends Motion {
  id: number;
  revision: number;
  /** Only if the page lacks this revision. */
  parts?: Part[];
}

const PartKind = { sphere: 1, box: 2, capsule: 3, cone: 4, foil: 6, rotor: 7 };
const SAILCLOTH = [0.9, 0.88, 0.82, 0];
const BLADES = [0.04, 0.04, 0.05, 0];
const ROTOR_RADIANS_A_SECOND = 19;
/** With no news for this long, a body stops. */
const LONGEST_COAST_SECONDS = 0.5;

/** Carries an object on from the host's last word, so that it moves in every frame. */
export class Moving {
  private motion?: Motion;
  private heardAt = 0;

  constructor(
    private readonly object: Object3D,
    private readonly ground: Ground,
  ) {}

  take(motion: Motion): void {
    [this.motion, this.heardAt] = [motion, performance.now()];
    this.move();
  }

  move(): void {
    if (!this.motion) return;
    const { position, orientation, velocity, spin } = this.motion;
    const seconds = Math.min((performance.now() - this.heardAt) / 1000, LONGEST_COAST_SECONDS);
    const axis = new Vector3(...spin);
    const angle = axis.length() * seconds;
    this.object.position
      .copy(this.ground.toScene(position))
      .addScaledVector(new Vector3(...velocity), seconds);
    this.object.quaternion
      .setFromAxisAngle(axis.normalize(), angle)
      .multiply(new Quaternion(...orientation));
  }
}

/** In the part's own axes. three.js's round shapes lie along y. */
function shapeOf({ kind, size, radius, length, area, span }: Part): BufferGeometry {
  switch (kind) {
    case PartKind.sphere:
      return new SphereGeometry(radius, 24, 12);
    case PartKind.capsule:
      return new CapsuleGeometry(radius, length, 6, 20).rotateX(Math.PI / 2);
    case PartKind.cone:
      return new ConeGeometry(radius, length, 24).rotateX(-Math.PI / 2);
    case PartKind.foil:
      return new BoxGeometry(area / span, (0.02 * area) / span, span);
    case PartKind.rotor:
      return mergeGeometries([
        new TorusGeometry(radius, 0.01 * radius, 4, 40),
        new BoxGeometry(2 * radius, 0.1 * radius, 0.02 * radius),
        new BoxGeometry(0.1 * radius, 2 * radius, 0.02 * radius),
      ]);
    default:
      return new BoxGeometry(...size);
  }
}

/** Bodies that are made one after another get hues far apart. */
function paintOf(id: number, { kind }: Part): number[] {
  if (kind === PartKind.foil) return SAILCLOTH;
  if (kind === PartKind.rotor) return BLADES;
  return [...new Color().setHSL((0.618 * id) % 1, 0.85, 0.3).toArray(), 0];
}

class DrawnBody implements Drawn<Body> {
  revision?: number;
  private readonly group = new Group();
  private readonly moving: Moving;
  private meshes: { mesh: Mesh; part: Part }[] = [];
  private rotorAngle = 0;

  constructor(
    private readonly view: View,
    private readonly material: ShaderMaterial,
    private readonly onRemoved: () => void,
  ) {
    this.moving = new Moving(this.group, view.ground);
  }

  update(body: Body): void {
    this.moving.take(body);
    if (!body.parts) return;
    this.clear();
    this.revision = body.revision;
    this.meshes = body.parts.map((part) => {
      const mesh = new Mesh(painted(shapeOf(part), paintOf(body.id, part)), this.material);
      mesh.position.fromArray(part.position);
      this.group.add(mesh);
      return { mesh, part };
    });
    this.view.stage.add(this.group, Pass.opaque);
  }

  animate(seconds: number): void {
    this.moving.move();
    this.rotorAngle = (this.rotorAngle + ROTOR_RADIANS_A_SECOND * seconds) % (2 * Math.PI);
    for (const { mesh, part } of this.meshes) {
      mesh.quaternion.fromArray(part.orientation);
      mesh.rotateZ(Math.sign(part.thrust) * this.rotorAngle);
    }
  }

  remove(): void {
    this.clear();
    this.group.removeFromParent();
    this.onRemoved();
  }

  private clear(): void {
    for (const { mesh } of this.meshes) mesh.geometry.dispose();
    this.group.clear();
  }
}

export function bodies(view: View): void {
  if (!view.ground.world.layers.bodies) return;
  const material = paintMaterial(view.stage);
  const drawn = new Map<number, DrawnBody>();
  const draw = keepDrawn(({ id }: Body) => {
    const body = new DrawnBody(view, material, () => drawn.delete(id));
    drawn.set(id, body);
    return body;
  });
  view.animations.push((seconds) => drawn.forEach((body) => body.animate(seconds)));
  poll(1 / 30, async () => {
    const revisions = Object.fromEntries([...drawn].map(([id, body]) => [id, body.revision]));
    draw((await ask<{ bodies: Body[] }>("bodies", revisions)).bodies);
  });
}
