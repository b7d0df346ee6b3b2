// Two grids of the water without its swell: a fine one at the focus, and a coarse one around it.
import { type IUniform, Uniform, Vector2, Vector3 } from "three";

import { ask, poll } from "../host";
import { squareTexture, upload } from "../textures";
import type { View } from "../view";

export const GRID_SIDE = 224;

type Uniforms = Record<string, IUniform>;
type Grid = Record<"levels" | "surfaces" | "shores", Float32Array>;

/** Gives a dry node the height of its wet neighbours, so that a surface runs level into its bank. */
function levelBanks(levels: Float32Array): void {
  const steps = [-1, 0, 1].flatMap((row) => [-1, 0, 1].map((i) => 4 * (row * GRID_SIDE + i)));
  for (let node = 0; node < levels.length; node += 4) {
    if (levels[node + 1] > 0) continue;
    let [sum, count] = [0, 0];
    for (const step of steps) {
      if (levels[node + step + 1] > 0) [sum, count] = [sum + levels[node + step], count + 1];
    }
    if (count > 0) levels[node] = sum / count;
  }
}

function follow(view: View, name: string, period: number, spacingNow: () => number): Uniforms {
  const { stage, ground } = view;
  const levels = new Uniform(squareTexture(GRID_SIDE));
  const surfaces = new Uniform(squareTexture(GRID_SIDE));
  const shores = new Uniform(squareTexture(GRID_SIDE, 3));
  const frame = new Uniform(new Vector3(-1e9, -1e9, 1));
  const { river, ocean } = ground.world.layers;
  const refresh = async (): Promise<void> => {
    const spacing = spacingNow();
    const nodes = new Vector2().copy(stage.orbit.focus).divideScalar(spacing).round();
    const { x, y } = nodes.subScalar(GRID_SIDE / 2).multiplyScalar(spacing);
    const request = { first: ground.toWorld(new Vector3(x, y, 0)), spacing, side: GRID_SIDE };
    const reply = await ask<Grid>("water-grid", request);
    levelBanks(reply.levels);
    upload(levels, reply.levels);
    upload(surfaces, reply.surfaces);
    upload(shores, reply.shores);
    frame.value.set(x, y, spacing);
  };
  if (river ?? ocean) poll(period, refresh);
  return {
    [`${name}Levels`]: levels,
    [`${name}Surfaces`]: surfaces,
    [`${name}Shores`]: shores,
    [`${name}Frame`]: frame,
  };
}

const made = new WeakMap<View, Uniforms>();

/** The uniforms of waters.glsl. */
export function waterGrids(view: View): Uniforms {
  const { ripples, river } = view.ground.world.layers;
  const finest = ripples?.cell ?? (river?.cell ?? 2) / 2;
  const spanning = (ranges: number): number => {
    const wanted = Math.min(ranges * view.stage.orbit.range, 2 * view.ground.extent) / GRID_SIDE;
    return finest * 2 ** Math.max(Math.ceil(Math.log2(wanted / finest)), 0);
  };
  const uniforms = made.get(view) ?? {
    ...follow(view, "near", 0.07, () => spanning(1)),
    ...follow(view, "far", 0.7, () => spanning(6)),
  };
  made.set(view, uniforms);
  return uniforms;
}
