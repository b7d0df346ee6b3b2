// Presses a ball into snow, sand, mud or jelly.
import { Mesh, SphereGeometry, Vector3 } from "three";

import { painted, paintMaterial } from "../layers/solids";
import { Pass } from "../stage";
import type { View } from "../view";
import { positionOf } from "./emitters";

const SECONDS = 0.6;
const RADIUS_CELLS = 3;

export function stamp(view: View): void {
  const { stage, ground, link } = view;
  if (!ground.world.layers.volumes) return;
  const shape = painted(new SphereGeometry(1, 32, 16), [0.5, 0.08, 0.05, 0]);
  const ball = stage.add(new Mesh(shape, paintMaterial(stage)), Pass.opaque);
  const velocity = new Vector3();
  let left = 0;
  view.animations.push((seconds) => {
    ball.visible = (left -= seconds) > 0;
    if (ball.visible) ball.position.addScaledVector(velocity, seconds);
  });
  const use = (point: Vector3): void => {
    const patch = view.patches.find(({ box }) => box.distanceToPoint(point) < 0.5);
    if (!patch) return link.notify("Only snow, sand, mud and jelly take a stamp.");
    const radiusM = RADIUS_CELLS * patch.cell;
    ball.scale.setScalar(radiusM);
    ball.position.copy(point).setZ(point.z + 1.5 * radiusM);
    velocity.setZ((-1.5 * radiusM) / SECONDS);
    left = SECONDS;
    link.send({
      setVolumeEmitter: {
        name: `viewer-${link.page}-stamp`,
        kind: "KIND_COLLIDER",
        positionM: positionOf(view, ball.position),
        shape: { sphere: { radiusM } },
        velocityMps: { z: velocity.z },
        lifetimeS: SECONDS,
      },
    });
  };
  view.tools.push({
    name: "Stamp",
    hint: "Click to press a ball into snow, sand, mud or jelly.",
    use,
  });
}
