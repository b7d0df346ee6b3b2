// Keeps the library's wind textures around the camera's focus. They follow the ground.
import { Vector3 } from "three";

import { ask, poll, type Triple } from "../host";
import type { Stage } from "../stage";
import { boxTexture, upload } from "../textures";
import type { View } from "../view";

const SIDE = 56;
const LAYERS = 8;
const PERIOD = 0.08;

interface Textures {
  corner: Triple;
  spacing: number;
  flows: Float32Array;
  gusty: Float32Array;
}

/** The gusty wind at a place and a height above the ground. False outside the textures. */
export function gustAt(stage: Stage, at: Vector3, velocity: Vector3): boolean {
  const { windCorner, windSize, windGusts } = stage.uniforms;
  const texels = windGusts.value.image.data as Float32Array;
  const spacing = windSize.value.x / SIDE;
  const x = (at.x - windCorner.value.x) / spacing - 0.5;
  const y = (at.y - windCorner.value.y) / spacing - 0.5;
  const z = Math.max((at.z - windCorner.value.z) / spacing - 0.5, 0);
  if (!(x >= 0 && y >= 0 && x < SIDE - 1 && y < SIDE - 1 && z < LAYERS - 1)) return false;
  velocity.set(0, 0, 0);
  for (let corner = 0; corner < 8; ++corner) {
    const [i, j, k] = [
      (x | 0) + (corner & 1),
      (y | 0) + ((corner >> 1) & 1),
      (z | 0) + (corner >> 2),
    ];
    const weight = (1 - Math.abs(x - i)) * (1 - Math.abs(y - j)) * (1 - Math.abs(z - k));
    const first = 4 * (i + SIDE * (j + SIDE * k));
    velocity.x += weight * texels[first];
    velocity.y += weight * texels[first + 1];
    velocity.z += weight * texels[first + 2];
  }
  return true;
}

export function wind({ stage, ground }: View): void {
  if (!ground.world.layers.wind) return;
  const { windFlows, windGusts, windCorner, windSize } = stage.uniforms;
  windFlows.value = boxTexture(SIDE, SIDE, 4 * LAYERS);
  windGusts.value = boxTexture(SIDE, SIDE, LAYERS);
  poll(PERIOD, async () => {
    // In steps, so that the lattice holds still while the camera zooms a little.
    const side = Math.min(2.4 * stage.orbit.range, 1.4 * ground.extent);
    const spacing = 2 ** (Math.round(2 * Math.log2(side / SIDE)) / 2);
    const centre = ground.toWorld(stage.orbit.focus);
    const reply = await ask<Textures>("wind", { centre, spacing, side: SIDE, layers: LAYERS });
    upload(windFlows, reply.flows);
    upload(windGusts, reply.gusty);
    windCorner.value.copy(ground.toScene(reply.corner));
    windSize.value.copy(new Vector3(SIDE, SIDE, LAYERS).multiplyScalar(reply.spacing));
  });
}
