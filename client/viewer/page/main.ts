// The viewer's page: waits for a world, lets each layer add itself, and draws.
import { Vector3 } from "three";

import { element } from "./dom";
import { type Geometry, Ground } from "./ground";
import { ask, HostError, sleep, type World } from "./host";
import { layers } from "./layers";
import { Link } from "./link";
import { showPanels } from "./panel";
import { Stage } from "./stage";
import { showToolbar } from "./toolbar";
import type { View } from "./view";

const LONGEST_FRAME_SECONDS = 2;
const EDIT_SECONDS = 0.1;

/** A game would name one place. The viewer looks farther, so it names four more around it. */
function followCamera({ stage, ground, link }: View): void {
  const { focus, range } = stage.orbit;
  const around = [
    [0, 0],
    [-1, -1],
    [1, -1],
    [-1, 1],
    [1, 1],
  ].map(([east, north]) =>
    new Vector3(east, north, 0)
      .multiplyScalar(0.3 * range)
      .add(focus)
      .setZ(5)
      .round(),
  );
  link.places.set(
    "camera",
    around.map((place) => ground.toWorld(place)),
  );
}

/** That of the world's terrain, which edits change. */
let newestHash = "";

/** Gives the newest terrain, or how it differs from the one with the hash `since`, and its hash. */
async function fetchGeometry(link: Link, since: string): Promise<[Geometry, string]> {
  for (; ; await sleep(1)) {
    try {
      const hash = newestHash;
      const geometry = await ask<Geometry>("geometry", { hash, since });
      link.fault = "";
      return [geometry, hash];
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      link.fault = `The terrain has not come: ${error.message}`;
    }
  }
}

async function followEdits({ link, ground }: View, first: string): Promise<never> {
  for (let held = first; ; await sleep(EDIT_SECONDS)) {
    if (held === newestHash) continue;
    const [change, hash] = await fetchGeometry(link, held);
    ground.edit(change);
    held = hash;
  }
}

/** All that the page is built on. An edit changes the hash and the heights. */
function identityOf(world: World): string {
  return JSON.stringify({
    ...world,
    hash: world.hash !== "",
    low: world.low.slice(0, 2),
    high: world.high.slice(0, 2),
  });
}

async function show(link: Link, world: World, recorded: boolean): Promise<void> {
  if (world.hash === "") throw new Error("this world is a graph, whose cells have no places");
  const [geometry, hash] = await fetchGeometry(link, "");
  const ground = new Ground(world, geometry);
  const stage = new Stage(element<HTMLCanvasElement>("stage"), ground);
  const view: View = {
    stage,
    ground,
    link,
    animations: [],
    targets: [],
    liquids: [],
    patches: [],
    tools: [],
  };
  for (const layer of layers) layer(view);
  ground.follow(() => stage.castShadows());
  if (!recorded) void followEdits(view, hash);
  showToolbar(view, recorded);
  for (let last = performance.now(), frames = 1; ; ++frames) {
    await new Promise(requestAnimationFrame);
    const seconds = Math.min((performance.now() - last) / 1000, LONGEST_FRAME_SECONDS);
    last = performance.now();
    followCamera(view);
    for (const animate of view.animations) animate(seconds);
    stage.draw(seconds);
    stage.canvas.dataset.frames = String(frames);
    // Drawing in software would take every core, and starve a server on the same machine.
    if (!stage.detailed) await sleep(Math.min(seconds / 2, 0.25));
  }
}

const link = new Link();
showPanels(link);
let shown: string | undefined;
link.listen(({ world, playback }) => {
  if (world === null) return;
  newestHash = world.hash;
  const identity = identityOf(world);
  if (shown === undefined) {
    show(link, world, playback !== null).catch((error: Error) => {
      link.fault = `The viewer cannot draw: ${error.message}.`;
    });
  } else if (shown !== identity) {
    location.reload();
  }
  shown = identity;
});
void link.run();
