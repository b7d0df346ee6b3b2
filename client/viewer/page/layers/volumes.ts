// Keeps a drawing of each volume that the library has.
import { Box3, Vector3 } from "three";

import { ask, poll, type Triple } from "../host";
import type { View } from "../view";
import { DrawnGas, type Gas } from "./gas";
import { DrawnLiquid, type Liquid } from "./liquid";

export interface Volume {
  id: number;
  name: string;
  /** Of matter, from 1: jelly, snow, sand or mud. */
  material: number;
  corner: Triple;
  spacing: number;
  cells: Triple;
}

export interface Drawn<Kind> {
  update(volume: Kind): void;
  remove(): void;
}

export function keepDrawn<Kind extends { id: number }>(
  make: (first: Kind) => Drawn<Kind>,
): (volumes: Kind[]) => void {
  const drawings = new Map<number, Drawn<Kind>>();
  return (volumes) => {
    const ids = new Set(volumes.map((volume) => volume.id));
    for (const [id, drawing] of drawings) {
      if (ids.has(id)) continue;
      drawing.remove();
      drawings.delete(id);
    }
    for (const volume of volumes) {
      const drawing = drawings.get(volume.id) ?? make(volume);
      drawings.set(volume.id, drawing);
      drawing.update(volume);
    }
  };
}

export function volumes(view: View): void {
  if (!view.ground.world.layers.volumes) return;
  const drawLiquids = keepDrawn(({ material }: Liquid) => new DrawnLiquid(view, material));
  const drawGases = keepDrawn(() => new DrawnGas(view));
  poll(1 / 30, async () => {
    const { liquids, gases } = await ask<{ liquids: Liquid[]; gases: Gas[] }>("volumes");
    drawLiquids(liquids);
    drawGases(gases);
    const boxOf = ({ corner, cells, spacing }: Volume): Box3 => {
      const low = view.ground.toScene(corner);
      return new Box3(low, new Vector3(...cells).multiplyScalar(spacing).add(low));
    };
    view.liquids = liquids
      .filter(({ material, name }) => material === 0 && !name.startsWith("splash-"))
      .map(boxOf);
    view.patches = liquids
      .filter(({ material }) => material > 0)
      .map((patch) => ({ box: boxOf(patch), cell: patch.spacing }));
  });
}
