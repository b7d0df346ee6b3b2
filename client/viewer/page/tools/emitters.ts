// Tools that send one command for a click. Their size follows the view's, down to what cells can show.
import { Mesh, MeshBasicMaterial, TorusGeometry, Vector3 } from "three";

import { ask, type Water, WaterKind } from "../host";
import { Pass } from "../stage";
import type { View } from "../view";

const LIFETIME_SECONDS = 20;
/** The most that a server allows a player by default. */
const [PLAYERS_RADIUS_METRES, PLAYERS_SPEED_MPS] = [25, 40];
/** From farther off, a splash would be too small to see. */
const [SPLASH_RADIUS_METRES, SPLASH_RANGE_METRES] = [0.3, 40];
const UP = new Vector3(0, 0, 1);

/** A point as a command's Vec3. */
export function positionOf({ ground }: View, point: Vector3): object {
  const [x, y, z] = ground.toWorld(point);
  return { x, y, z };
}

/** A ring that fades shows where a command went. */
function makeFlash({
  stage,
  animations,
}: View): (at: Vector3, axis: Vector3, radius: number) => void {
  const material = new MeshBasicMaterial({ color: 0xffc862, transparent: true, opacity: 0 });
  material.depthWrite = false;
  const ring = stage.add(new Mesh(new TorusGeometry(1, 0.025, 6, 64), material), Pass.clear, 40);
  animations.push((seconds) => (material.opacity = Math.max(material.opacity - seconds / 1.5, 0)));
  return (at, axis, radius) => {
    ring.position.copy(at);
    ring.quaternion.setFromUnitVectors(UP, axis);
    ring.scale.setScalar(radius);
    material.opacity = 1;
  };
}

function splash(view: View, point: Vector3, cell: number): void {
  const splash = { kind: "WATER_EMITTER_KIND_SPLASH", radiusM: 4 * cell, depthM: 2 };
  view.link.send({ setWaterEmitter: { ...splash, positionM: positionOf(view, point) } });
}

export function blowers(view: View): void {
  const { stage, ground, link } = view;
  const { wind, ripples } = ground.world.layers;
  if (!wind) return;
  const flash = makeFlash(view);
  let count = 0;
  const emit = (kind: string, point: Vector3, direction: Vector3, speedMps: number): void => {
    if (!ground.contains(point.x, point.y))
      return link.notify("The wind ends at the terrain's edge.");
    const reach = Math.max(2 * wind.finest, wind.cell, 0.08 * stage.orbit.range);
    // A blast acts only once, and a small one is gone within a frame or two.
    const radiusM = kind === "BLAST" ? 2 * reach : reach;
    const at = point.clone().addScaledVector(UP, reach / 2);
    const name = `viewer-${link.page}-${count++ % 8}`;
    const command = (radiusM: number): object => ({
      createEmitter: {
        name,
        kind: `EMITTER_KIND_${kind}`,
        positionM: positionOf(
          view,
          point.clone().addScaledVector(UP, Math.min(reach, radiusM) / 2),
        ),
        direction: { ...direction },
        shape: { sphere: { radiusM } },
        speedMps,
        lifetimeS: LIFETIME_SECONDS,
      },
    });
    link.send(command(radiusM), command(Math.min(radiusM, PLAYERS_RADIUS_METRES)));
    flash(at, direction, radiusM);
  };
  const ahead = (): Vector3 =>
    stage.orbit.camera.getWorldDirection(new Vector3()).setZ(0).normalize();
  const blast = (point: Vector3): void => {
    emit("BLAST", point, UP, PLAYERS_SPEED_MPS);
    if (ripples) splash(view, point, ripples.cell);
    if (!view.liquids.some((liquid) => liquid.distanceToPoint(point) < 2)) return;
    const impulse = { kind: "KIND_IMPULSE", shape: { sphere: { radiusM: 3 } }, outwardMps: 8 };
    link.send({
      setVolumeEmitter: { ...impulse, velocityMps: { z: 8 }, positionM: positionOf(view, point) },
    });
  };
  view.tools.push(
    {
      name: "Fan",
      hint: `Click to blow away from you, for ${LIFETIME_SECONDS} s.`,
      use: (point) => emit("DIRECTIONAL", point, ahead(), 25),
    },
    { name: "Blast", hint: "Click to set off a blast.", use: blast },
    {
      name: "Vortex",
      hint: `Click to spin the air, for ${LIFETIME_SECONDS} s.`,
      use: (point) => emit("VORTEX", point, UP, 25),
    },
  );
}

export function pour(view: View): void {
  const { stage, ground, link } = view;
  const { river, ripples, volumes } = ground.world.layers;
  if (!river && !volumes && !ripples) return;
  const flash = makeFlash(view);
  const use = async (point: Vector3): Promise<void> => {
    const box = view.liquids.find((liquid) => liquid.distanceToPoint(point) < 0.5);
    const { waters } = await ask<{ waters: Water[] }>("water", { points: [ground.toWorld(point)] });
    let radiusM = Math.max(2 * (river?.cell ?? 0), 0.03 * stage.orbit.range);
    const drop = (z: number): void => {
      const [positionM, shape] = [positionOf(view, point.clone().setZ(z)), { sphere: { radiusM } }];
      link.send({ setVolumeEmitter: { kind: "KIND_LIQUID", once: true, positionM, shape } });
    };
    const splashing = volumes?.splashes && stage.orbit.range < SPLASH_RANGE_METRES;
    if (box) {
      radiusM = 0.15 * Math.min(...box.getSize(new Vector3()));
      drop(box.max.z - 1.5 * radiusM);
    } else if (splashing) {
      radiusM = SPLASH_RADIUS_METRES;
      drop(point.z + 4 * radiusM);
    } else if (waters[0].kind === WaterKind.sea && ripples) {
      splash(view, point, ripples.cell);
    } else if (river && point.z > ground.seaLevel + 0.01) {
      const amount = { kind: "WATER_EMITTER_KIND_POUR", radiusM, volumeM3: 6 * radiusM ** 2 };
      link.send({ setWaterEmitter: { ...amount, positionM: positionOf(view, point) } });
    } else {
      return link.notify(
        "Water can be poured into a liquid's box, on land in a world with a river, or close by in one with splashes.",
      );
    }
    flash(point, UP, radiusM);
  };
  view.tools.push({
    name: "Pour",
    hint: "Click to pour water on the land, or into a liquid.",
    use: (point) => void use(point).catch((error: Error) => link.notify(error.message)),
  });
}
