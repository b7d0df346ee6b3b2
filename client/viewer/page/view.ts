// What a layer or a tool is given.
import type { Box3, Object3D, Ray, Vector3 } from "three";

import { element } from "./dom";
import type { Ground } from "./ground";
import type { Link } from "./link";
import type { Stage } from "./stage";

export interface View {
  stage: Stage;
  ground: Ground;
  link: Link;
  /** Each is called before every frame, with the seconds since the last. */
  animations: ((seconds: number) => void)[];
  /** What a click can hit, besides the ground and the sea. */
  targets: Object3D[];
  /** Where poured water becomes a volume's liquid. */
  liquids: Box3[];
  /** The volumes of snow, sand, mud and jelly. */
  patches: { box: Box3; cell: number }[];
  tools: Tool[];
}

export interface Tool {
  name: string;
  hint: string;
  /** It sends no commands, so it works on a recording. */
  passive?: boolean;
  use?(point: Vector3): void;
  /** If it takes hold of something under the pointer, the camera stays still. */
  drag?(ray: Ray): Drag | undefined;
}

export interface Drag {
  move(ray: Ray): void;
  end(): void;
}

/** A layer adds its meshes, animations, switches and tools, if the world has what it draws. */
export type Layer = (view: View) => void;

export function addSwitch(name: string, on: boolean, onChange: (on: boolean) => void): void {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: on });
  box.addEventListener("change", () => onChange(box.checked));
  const label = document.createElement("label");
  label.append(box, ` ${name}`);
  element("layers").append(label);
  element("layers").hidden = false;
  onChange(on);
}
