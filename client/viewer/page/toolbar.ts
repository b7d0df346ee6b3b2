// Chooses a tool, and gives it the point under a click. A drag belongs to the camera, unless the tool takes it.
import { Raycaster, Vector2, type Vector3 } from "three";

import { element } from "./dom";
import type { Drag, Tool, View } from "./view";

const LONGEST_CLICK_PIXELS = 5;

function casterAt({ stage }: View, event: PointerEvent): Raycaster {
  const caster = new Raycaster();
  const screen = new Vector2(event.clientX / innerWidth, 1 - event.clientY / innerHeight);
  caster.setFromCamera(screen.multiplyScalar(2).subScalar(1), stage.orbit.camera);
  return caster;
}

function followDrags(view: View, chosen: () => Tool | undefined): void {
  const { canvas } = view.stage;
  let drag: Drag | undefined;
  const take = (event: PointerEvent): void => {
    if (event.button !== 0 || drag !== undefined) return;
    drag = chosen()?.drag?.(casterAt(view, event).ray);
    if (drag === undefined) return;
    event.stopImmediatePropagation();
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.addEventListener("pointerdown", take, { capture: true });
  canvas.addEventListener("pointermove", (event) => drag?.move(casterAt(view, event).ray));
  for (const ending of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(ending, () => {
      drag?.end();
      drag = undefined;
    });
  }
}

function pick(view: View, event: PointerEvent): Vector3 | null {
  const { ground, targets } = view;
  const caster = casterAt(view, event);
  const floor = ground.pick(caster.ray);
  caster.far = floor?.distanceTo(caster.ray.origin) ?? Infinity;
  return caster.intersectObjects(targets.filter((target) => target.visible)).at(0)?.point ?? floor;
}

export function showToolbar(view: View, recorded: boolean): void {
  const tools = view.tools.filter((tool) => tool.passive ?? !recorded);
  let chosen: Tool | undefined;
  const buttons = tools.map((tool, index) => {
    const button = document.createElement("button");
    button.textContent = tool.name;
    button.title = `Key ${index + 1}`;
    button.addEventListener("click", () => {
      chosen = tool;
      view.link.setHint(tool.hint);
      for (const each of buttons) each.setAttribute("aria-pressed", String(each === button));
    });
    return button;
  });
  element("tools").append(...buttons);
  element("tools").hidden = tools.length === 0;
  buttons.at(0)?.click();
  addEventListener("keydown", (event) => {
    if (/^[1-9]$/.test(event.key)) buttons.at(Number(event.key) - 1)?.click();
  });

  followDrags(view, () => chosen);
  const pressed = new Vector2();
  const { canvas } = view.stage;
  canvas.addEventListener("pointerdown", (event) => pressed.set(event.clientX, event.clientY));
  canvas.addEventListener("pointerup", (event) => {
    const moved = Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y);
    if (event.button !== 0 || moved > LONGEST_CLICK_PIXELS) return;
    const point = pick(view, event);
    if (point !== null) chosen?.use?.(point);
  });
}
