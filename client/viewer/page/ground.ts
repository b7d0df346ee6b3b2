// The terrain's heights. The scene's axes are the world's, and its zero is the terrain's south-west
// corner at elevation 0, so that floats are enough wherever on Earth the world lies.
import { Ray, Vector2, Vector3 } from "three";

import type { Triple, World } from "./host";

export interface Solid {
  name: string;
  hollow: boolean;
  porous: boolean;
  origin: Triple;
  vertices: Float32Array;
  triangles: Uint32Array;
}

export interface SurfaceMesh {
  vertices: Float32Array;
  uvs: Float32Array;
  triangles: Uint32Array;
}

export interface Geometry {
  columns: number;
  rows: number;
  first: Triple;
  spacing: Triple;
  heights: Float32Array;
  solids: Solid[];
  surfaces: SurfaceMesh[];
  /** If so, the heights are a patch, and the solids replace those that are named as removed. */
  isChange: boolean;
  removed: string[];
}

/** In samples, for rounding. */
const SLACK = 1e-3;

/** The height at a column and a row, which need not be whole. */
function between({ columns, rows, heights }: Geometry, column: number, row: number): number {
  const u = Math.min(Math.max(column, 0), columns - 1);
  const v = Math.min(Math.max(row, 0), rows - 1);
  const along = (whole: number): number => {
    const west = heights[whole * columns + Math.floor(u)];
    return west + (heights[whole * columns + Math.ceil(u)] - west) * (u % 1);
  };
  const south = along(Math.floor(v));
  return south + (along(Math.ceil(v)) - south) * (v % 1);
}

export class Ground {
  readonly size: Vector2;
  /** Its longer side. */
  readonly extent: number;
  /** Far under the ground, if there is no sea. */
  readonly seaLevel: number;
  readonly first: Vector3;
  /** Each is called after an edit. */
  readonly listeners: (() => void)[] = [];

  constructor(
    readonly world: World,
    readonly geometry: Geometry,
  ) {
    this.size = new Vector2(world.high[0] - world.low[0], world.high[1] - world.low[1]);
    this.extent = Math.max(this.size.x, this.size.y);
    this.seaLevel = world.seaLevel ?? world.low[2] - 1e4;
    this.first = this.toScene(geometry.first);
  }

  /** Calls `draw` now, and after each edit. */
  follow(draw: () => void): void {
    this.listeners.push(draw);
    draw();
  }

  /** Takes a change, or the whole terrain again. */
  edit(change: Geometry): void {
    const { columns, rows, first, spacing, heights, solids } = this.geometry;
    for (let row = 0; row < rows && change.rows > 0; ++row) {
      const v = (first[1] + row * spacing[1] - change.first[1]) / change.spacing[1];
      if (v < -SLACK || v > change.rows - 1 + SLACK) continue;
      for (let column = 0; column < columns; ++column) {
        const u = (first[0] + column * spacing[0] - change.first[0]) / change.spacing[0];
        if (u < -SLACK || u > change.columns - 1 + SLACK) continue;
        heights[row * columns + column] = between(change, u, v);
      }
    }
    const kept = change.isChange ? solids.filter(({ name }) => !change.removed.includes(name)) : [];
    this.geometry.solids = [...kept, ...change.solids];
    for (const listener of this.listeners) listener();
  }

  toScene([x, y, z]: Triple): Vector3 {
    return new Vector3(x - this.world.low[0], y - this.world.low[1], z);
  }

  toWorld(point: Vector3): Triple {
    return [point.x + this.world.low[0], point.y + this.world.low[1], point.z];
  }

  contains(x: number, y: number): boolean {
    return x >= 0 && y >= 0 && x <= this.size.x && y <= this.size.y;
  }

  heightAt(x: number, y: number): number {
    const { spacing } = this.geometry;
    return between(this.geometry, (x - this.first.x) / spacing[0], (y - this.first.y) / spacing[1]);
  }

  /** The ground or the sea. */
  floorAt(x: number, y: number): number {
    return Math.max(this.heightAt(x, y), this.seaLevel);
  }

  /** Where a ray first meets the floor. */
  pick(ray: Ray): Vector3 | null {
    const point = new Vector3();
    const isUnder = (distance: number): boolean => {
      const { x, y, z } = ray.at(distance, point);
      return z < (this.contains(x, y) ? this.floorAt(x, y) : this.seaLevel);
    };
    let [near, far] = [0, 0.1];
    while (!isUnder(far)) {
      [near, far] = [far, 1.004 * far + 0.1];
      if (far > 20 * this.extent) return null;
    }
    for (let i = 0; i < 16; ++i) {
      if (isUnder((near + far) / 2)) far = (near + far) / 2;
      else near = (near + far) / 2;
    }
    return this.contains(point.x, point.y) || this.world.seaLevel !== null ? point : null;
  }
}
