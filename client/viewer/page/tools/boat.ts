// A launch. The host floats it as one body, which every layer and every other client feels.
import {
  BoxGeometry,
  type BufferGeometry,
  ExtrudeGeometry,
  MathUtils,
  Mesh,
  Shape,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import { ask, poll } from "../host";
import { type Motion, Moving } from "../layers/bodies";
import { painted, paintMaterial } from "../layers/solids";
import { Pass } from "../stage";
import type { View } from "../view";

const [LENGTH, BEAM, DRAFT] = [8, 2.8, 0.6];
/** How far its bottom is under the body's origin. */
const KEEL = 0.3;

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
  ]).translate(0, 0, DRAFT - KEEL);
}

class Launch {
  readonly keys = new Set<string>();
  private readonly mesh: Mesh;
  private readonly moving: Moving;

  constructor(private readonly view: View) {
    this.mesh = view.stage.add(new Mesh(launchShape(), paintMaterial(view.stage)), Pass.opaque);
    this.mesh.visible = false;
    this.moving = new Moving(this.mesh, view.ground);
  }

  /** It heads along `ahead`. */
  async place(point: Vector3, ahead: Vector3): Promise<void> {
    await this.exchange({
      at: this.view.ground.toWorld(point),
      heading: Math.atan2(ahead.y, ahead.x),
    });
  }

  async steer(): Promise<void> {
    const { mesh } = this;
    if (!mesh.visible || (await this.exchange({}))) return;
    // The host ends the boat of a page that was hidden for a while.
    await this.place(mesh.position, new Vector3(1, 0, 0).applyQuaternion(mesh.quaternion));
  }

  move(seconds: number): void {
    if (!this.mesh.visible) return;
    this.moving.move();
    if (this.throttle() === 0) return;
    const { orbit } = this.view.stage;
    const { x, y } = this.mesh.position;
    const chase = (from: number, to: number): number => MathUtils.damp(from, to, 1.5, seconds);
    orbit.moveFocus(chase(orbit.focus.x, x), chase(orbit.focus.y, y));
  }

  private held(...names: string[]): number {
    return Number(names.some((name) => this.keys.has(name)));
  }

  private throttle(): number {
    return this.held("KeyW", "ArrowUp") - 0.3 * this.held("KeyS", "ArrowDown");
  }

  /** Gives the controls, and takes the motion. False if the host has no such boat. */
  private async exchange(launch: object): Promise<boolean> {
    const { ground, link } = this.view;
    const helm = this.held("KeyA", "ArrowLeft") - this.held("KeyD", "ArrowRight");
    const request = { name: link.boat, throttle: this.throttle(), helm, ...launch };
    const { motion } = await ask<{ motion: Motion | null }>("boat", request);
    this.mesh.visible = motion !== null;
    if (motion === null) return false;
    this.moving.take(motion);
    link.places.set("boat", [ground.toWorld(this.mesh.position.clone().setZ(2))]);
    return true;
  }
}

export function boat(view: View): void {
  const { stage, ground, link } = view;
  if (!ground.world.layers.ocean && !ground.world.layers.river) return;
  const launch = new Launch(view);
  view.tools.push({
    name: "Boat",
    hint: "Click on water to launch it. Drive with W, A, S and D, or the arrows.",
    use: (point) =>
      void launch
        .place(point, stage.orbit.camera.getWorldDirection(new Vector3()))
        .catch((error: Error) => link.notify(error.message)),
  });
  addEventListener("keydown", ({ code, target }) => {
    if (!(target instanceof HTMLInputElement) || code.startsWith("Key")) launch.keys.add(code);
  });
  addEventListener("keyup", ({ code }) => launch.keys.delete(code));
  addEventListener("blur", () => launch.keys.clear());
  view.animations.push((seconds) => launch.move(seconds));
  poll(1 / 60, () => launch.steer());
}
