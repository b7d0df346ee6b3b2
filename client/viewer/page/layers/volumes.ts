// Keeps a drawing of each volume that the library has.
import { Box3, Vector3 } from "three";

import { ask, poll, type Triple } from "../host";
import type { View } from "../view";
import { DrawnGas, type Gas } from "./gas";
import { DrawnLiquid, type Liquid } from "./liquid";

export interface Volume {
  id: number;
  corner: Triple;
  spacing: number;
  cells: Triple;
}

export interface Drawn<Kind> {
  update(volume: Kind): void;
  remove(): void;
}

export function keepDrawn<Kind extends { id: number }>(
  make: () => Drawn<Kind>,
): (volumes: Kind[]) => void {
  const drawings = new Map<number, Drawn<Kind>>();
  return (volumes) => {
    for (const [id, drawing] of drawings) {
      if (volumes.some((volume) => volume.id === id)) continue;
      drawing.remove();
      drawings.delete(id);
    }
    for (const volume of volumes) {
      const drawing = drawings.get(volume.id) ?? make();
      drawings.set(volume.id, drawing);
      drawing.update(volume);
    }
  };
}

export function volumes(view: View): void {
  if (!view.ground.world.layers.volumes) return;
  const drawLiquids = keepDrawn(() => new DrawnLiquid(view));
  const drawGases = keepDrawn(() => new DrawnGas(view));
  poll(1 / 30, async () => {
    const { liquids, gases } = await ask<{ liquids: Liquid[]; gases: Gas[] }>("volumes");
    drawLiquids(liquids);
    drawGases(gases);
    view.liquids = liquids.map(({ corner, cells, spacing }) => {
      const low = view.ground.toScene(corner);
      return new Box3(low, new Vector3(...cells).multiplyScalar(spacing).add(low));
    });
  });
}
