// A launch that rides the library's water, and whose hull leaves a wake for every client.
import {
  BoxGeometry,
  type BufferGeometry,
  ExtrudeGeometry,
  MathUtils,
  Mesh,
  Shape,
  Vector2,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import { ask, poll, type Water, WaterKind } from "../host";
import { painted, paintMaterial } from "../layers/solids";
import { Pass } from "../stage";
import type { View } from "../view";
import { positionOf } from "./emitters";

const [LENGTH, BEAM, DRAFT] = [8, 2.8, 0.6];
const FASTEST_MPS = 8;
const TURN_RADIANS_A_SECOND = 0.7;
const HULL_SECONDS = 5;
const SHALLOWEST_METRES = 0.15;
/** Bow, stern, port and starboard. */
const PROBES = [
  [LENGTH / 2, 0],
  [-LENGTH / 2, 0],
  [0, BEAM / 2],
  [0, -BEAM / 2],
];

function launchShape(): BufferGeometry {
  const [stern, side] = [-LENGTH / 2, BEAM / 2];
  const outline = new Shape()
    .moveTo(stern, -0.85 * side)
    .bezierCurveTo(0, -1.15 * side, 0.3 * LENGTH, -side, LENGTH / 2, 0)
    .bezierCurveTo(0.3 * LENGTH, side, 0, 1.15 * side, stern, 0.85 * side);
  const plate = (depth: number, bottom: number, scale: number): BufferGeometry =>
    new ExtrudeGeometry(outline, { depth, bevelEnabled: false })
      .scale(scale, scale, 1)
      .translate(0, 0, bottom);
  const block = (x: number, z: number, ...size: [number, number, number]): BufferGeometry =>
    new BoxGeometry(...size).toNonIndexed().translate(x, 0, z);
  const white = [0.85, 0.83, 0.78, 0];
  return mergeGeometries([
    painted(plate(1.2, -DRAFT, 0.94), [0.6, 0.06, 0.03, 0]),
    painted(plate(0.3, 0.6, 1), white),
    painted(plate(0.04, 0.9, 0.88), [0.36, 0.21, 0.09, 0]),
    painted(block(0, 1.5, 2.4, 1.7, 1.3), white),
    painted(block(0.1, 1.75, 2.3, 1.76, 0.45), [0.02, 0.05, 0.09, 0]),
    painted(block(-0.2, 2.2, 3, 1.95, 0.12), white),
  ]);
}

class Launch {
  readonly mesh: Mesh;
  readonly keys = new Set<string>();
  private heading = 0;
  private speed = 0;
  private readonly current = new Vector2();
  private waters: Water[] = [];
  private sentAt = 0;
  private movedAt = 0;

  constructor(private readonly view: View) {
    this.mesh = view.stage.add(new Mesh(launchShape(), paintMaterial(view.stage)), Pass.opaque);
    this.mesh.rotation.order = "ZYX";
    this.mesh.visible = false;
  }

  place(point: Vector3): void {
    const ahead = this.view.stage.orbit.camera.getWorldDirection(new Vector3());
    this.mesh.position.copy(point);
    this.mesh.visible = true;
    [this.heading, this.speed, this.waters] = [Math.atan2(ahead.y, ahead.x), 0, []];
  }

  /** By the clock, as the server moves the hull, however slowly frames are drawn. */
  move(): void {
    const seconds = Math.min((performance.now() - this.movedAt) / 1000, HULL_SECONDS);
    this.movedAt = performance.now();
    if (!this.mesh.visible || this.waters.length === 0) return;
    const held = (...names: string[]): number => Number(names.some((name) => this.keys.has(name)));
    const throttle = held("KeyW", "ArrowUp") - 0.4 * held("KeyS", "ArrowDown");
    const helm = held("KeyA", "ArrowLeft") - held("KeyD", "ArrowRight");
    this.speed = MathUtils.damp(this.speed, FASTEST_MPS * throttle, 0.8, seconds);
    if (this.waters[this.speed > 0 ? 0 : 1].depth < SHALLOWEST_METRES) this.speed = 0;
    this.heading += helm * TURN_RADIANS_A_SECOND * seconds;

    const { position, rotation } = this.mesh;
    const shift = this.velocity().multiplyScalar(seconds);
    const [bow, stern, port, starboard] = this.waters.map((water) => water.height);
    const settle = (from: number, to: number): number => MathUtils.damp(from, to, 7, seconds);
    position.add(shift).setZ(settle(position.z, (bow + stern + port + starboard) / 4));
    rotation.x = settle(rotation.x, Math.atan2(port - starboard, BEAM));
    rotation.y = settle(rotation.y, Math.atan2(stern - bow, LENGTH) - 0.008 * this.speed);
    rotation.z = this.heading;
    const { orbit } = this.view.stage;
    if (throttle === 0) return;
    const chase = (from: number, to: number): number => MathUtils.damp(from, to, 1.5, seconds);
    orbit.moveFocus(chase(orbit.focus.x, position.x), chase(orbit.focus.y, position.y));
  }

  async feel(): Promise<void> {
    if (!this.mesh.visible) return;
    const { ground, link } = this.view;
    const { position } = this.mesh;
    const probes = PROBES.map(([x, y]) =>
      new Vector3(x, y, 0).applyAxisAngle(new Vector3(0, 0, 1), this.heading).add(position),
    );
    const points = probes.map((probe) => ground.toWorld(probe));
    const { waters } = await ask<{ waters: Water[] }>("water", { points });
    this.waters = waters.map((water, i) =>
      water.kind === WaterKind.none
        ? { ...water, height: ground.floorAt(probes[i].x, probes[i].y) }
        : water,
    );
    const afloat = waters.every((water) => water.depth > SHALLOWEST_METRES);
    this.current.fromArray(waters[2].velocity).multiplyScalar(Number(afloat));
    this.move();
    link.places.set("boat", [ground.toWorld(position.clone().setZ(2))]);
    // The hull travels by itself between commands.
    if (!ground.world.layers.ripples || performance.now() < this.sentAt + 200) return;
    this.sentAt = performance.now();
    link.send({
      setWaterEmitter: {
        name: `viewer-${link.page}`,
        kind: "WATER_EMITTER_KIND_HULL",
        positionM: positionOf(this.view, position),
        velocityMps: { ...this.velocity() },
        radiusM: BEAM / 2,
        lengthM: LENGTH - BEAM,
        depthM: DRAFT,
        lifetimeS: HULL_SECONDS,
      },
    });
  }

  private velocity(): Vector3 {
    const { heading, speed, current } = this;
    return new Vector3(
      speed * Math.cos(heading) + current.x,
      speed * Math.sin(heading) + current.y,
      0,
    );
  }
}

export function boat(view: View): void {
  const { ground, link } = view;
  if (!ground.world.layers.ocean && !ground.world.layers.river) return;
  const launch = new Launch(view);
  const use = async (point: Vector3): Promise<void> => {
    const { waters } = await ask<{ waters: Water[] }>("water", { points: [ground.toWorld(point)] });
    if (waters[0].depth > SHALLOWEST_METRES) launch.place(point);
    else link.notify("There is not enough water there for the boat.");
  };
  view.tools.push({
    name: "Boat",
    hint: "Click on water to launch it. Drive with W, A, S and D, or the arrows.",
    use: (point) => void use(point).catch((error: Error) => link.notify(error.message)),
  });
  addEventListener("keydown", ({ code, target }) => {
    if (!(target instanceof HTMLInputElement) || code.startsWith("Key")) launch.keys.add(code);
  });
  addEventListener("keyup", ({ code }) => launch.keys.delete(code));
  addEventListener("blur", () => launch.keys.clear());
  view.animations.push(() => launch.move());
  poll(1 / 30, () => launch.feel());
}
