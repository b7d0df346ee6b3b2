// An orbiting camera. The address's fragment holds it: #x,y,distance,bearing,pitch.
import { MathUtils, PerspectiveCamera, Vector3 } from "three";
import { MapControls } from "three/addons/controls/MapControls.js";

import type { Ground } from "./ground";

const FIELD_OF_VIEW = 42;
const LEAST_CLEARANCE = 1.5;

export class Orbit {
  readonly camera = new PerspectiveCamera(FIELD_OF_VIEW);
  private readonly controls: MapControls;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly ground: Ground,
  ) {
    this.camera.up.set(0, 0, 1);
    this.controls = new MapControls(this.camera, canvas);
    this.controls.maxPolarAngle = 0.49 * Math.PI;
    this.controls.minDistance = 3;
    this.controls.maxDistance = 3 * ground.extent;
    this.controls.addEventListener("end", () => this.save());
    addEventListener("hashchange", () => this.load());
    this.load();
  }

  get focus(): Vector3 {
    return this.controls.target;
  }

  get range(): number {
    return this.camera.position.distanceTo(this.focus);
  }

  moveFocus(x: number, y: number, z = this.focus.z): void {
    const shift = new Vector3(x, y, z).sub(this.focus);
    this.focus.add(shift);
    this.camera.position.add(shift);
  }

  update(seconds: number): void {
    const { camera, focus, ground } = this;
    const floor = ground.floorAt(focus.x, focus.y);
    this.moveFocus(focus.x, focus.y, MathUtils.damp(focus.z, floor, 3, seconds));
    const { position } = camera;
    position.z = Math.max(position.z, ground.floorAt(position.x, position.y) + LEAST_CLEARANCE);
    this.controls.update();
    camera.near = this.range / 60;
    camera.far = 200 * ground.extent;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  private load(): void {
    const { ground } = this;
    const middle = ground.toWorld(new Vector3(ground.size.x / 2, ground.size.y / 2, 0));
    const given = location.hash.slice(1).split(",").map(Number);
    const [x, y, range, bearing, pitch] =
      given.length === 5 && given.every(Number.isFinite) && given[2] > 0
        ? given
        : [middle[0], middle[1], ground.extent, 30, 28];
    const [turn, down] = [bearing, pitch].map(MathUtils.degToRad);
    this.focus.copy(ground.toScene([x, y, 0]));
    this.focus.z = ground.floorAt(this.focus.x, this.focus.y);
    const ahead = new Vector3(Math.sin(turn), Math.cos(turn), -Math.tan(down));
    this.camera.position.copy(this.focus).sub(ahead.setLength(range));
  }

  private save(): void {
    const [x, y] = this.ground.toWorld(this.focus);
    const ahead = this.camera.getWorldDirection(new Vector3());
    const angles = [Math.atan2(ahead.x, ahead.y), Math.asin(-ahead.z)].map(MathUtils.radToDeg);
    const numbers = [x, y, this.range, ...angles].map((value) => value.toFixed(1));
    history.replaceState(null, "", `#${numbers.join(",")}`);
  }
}
