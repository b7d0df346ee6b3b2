// The page, as a person uses it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { built, openPage, run, scratch, serve, start, until, view } from "./support.js";

// Every layer, in a calm.
const WORLD = `
terrain:
  procedural: {kind: island, size_m: 256, relief_m: 6}
  spacing_m: [2]
  solids:
    - {name: house, box: {size_m: [12, 12, 16]}, position_m: [100, 160, 8]}
    - {box: {size_m: [4, 4, 4]}, position_m: [100, 154, 8], hollow: true}
    - {name: wood, sphere: {radius_m: 16}, position_m: [170, 170, 2], drag_per_m: 0.01}
wind: {cell_m: 8, ceiling_m: 96, spin_up: false, inflow: {speed_mps: 2, gustiness: 0.1}}
river: {cell_m: 4}
ocean: {resolution: 64}
ripples: {}
volumes:
  - {name: tank, position_m: [150, 120, 8], size_m: [8, 8, 8], cell_m: 1, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 2], shape: {box: {size_m: [8, 8, 4]}}}]}
  - {name: fire, position_m: [104, 120, 6], size_m: [16, 16, 16], cell_m: 1.3, gas: {},
     emitters: [{kind: gas, fuel: 1, temperature_k: 900, position_m: [0, 0, 3], shape: {sphere: {radius_m: 3}}}]}`;

const OVER_THE_LAND = "#128,128,110,0,35";

async function open(t, url) {
  const page = await openPage(t);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "request",
    (sent) => sent.url().startsWith(new URL(url).origin) || errors.push(sent.url()),
  );
  await page.goto(url);
  await page.locator("#stage[data-frames]").waitFor();
  return { page, errors };
}

/** How many of the screen's pixels have a colour. */
async function count(page, isColour) {
  const png = (await page.screenshot({ clip: { x: 230, y: 0, width: 340, height: 420 } })).toString(
    "base64",
  );
  const bytes = await page.evaluate(async (text) => {
    const picture = Object.assign(new Image(), { src: `data:image/png;base64,${text}` });
    await picture.decode();
    const canvas = new OffscreenCanvas(picture.width / 2, picture.height / 2).getContext("2d");
    canvas.drawImage(picture, 0, 0, canvas.canvas.width, canvas.canvas.height);
    return canvas.getImageData(0, 0, canvas.canvas.width, canvas.canvas.height).data.join();
  }, png);
  const values = bytes.split(",").map(Number);
  return values.filter((_, i) => i % 4 === 0 && isColour(...values.slice(i, i + 3))).length;
}

const sees = (page, what, least, isColour) =>
  until(async () => (await count(page, isColour)) > least, what);

async function use(page, tool) {
  await page.getByRole("button", { name: tool }).click();
  await page.mouse.click(400, 250);
}

const shows = (page, id, text) => page.locator(id).filter({ hasText: text }).waitFor();

test("it draws, its tools reach other clients, and it outlives a restart", async (t) => {
  let server = await serve(t, WORLD);
  const at = ["--server", server.address];
  const viewer = await view(t, ...at);
  const { page, errors } = await open(t, viewer.address + OVER_THE_LAND);
  const leeward = async (...words) =>
    JSON.parse(await run(built("bin/leeward"), ...words, "--json", ...at));

  await t.test("the picture and the panel", async () => {
    await sees(page, "grass", 5000, (r, g, b) => g > r && g > b + 30);
    await page.goto(`${viewer.address}#104,124,50,0,20`);
    await sees(page, "flames", 30, (r, g, b) => r > 240 && g < 215 && b < 130);
    await page.goto(`${viewer.address}#-60,-60,60,0,50`);
    await sees(page, "the sea", 20_000, (r, g, b) => b > g && g > r + 30);
    await page.goto(viewer.address + OVER_THE_LAND);
    await page.getByLabel("Slice").check();
    await sees(page, "the slice", 3000, (r, g, b) => g > r + 40 && b > r + 40 && g > b);
    await shows(page, "#ticks", "m/s");
    await page.getByLabel("Slice").uncheck();
    await shows(page, "#bandwidth", /^[1-9]\d* kbit/);
    await shows(page, "#compression", /\d+ to 1/);
    for (const id of ["#frame-age", "#tick-time"]) await shows(page, id, /\d ms/);
  });

  await t.test("a blast with the mouse changes a second client's samples", async (t) => {
    const flags = ["--at", "152,128,5", "--above-ground", "--interval", "0.05", "--json"];
    // A blast this wide outgrows the default budget, which would miss its peak.
    flags.push("--budget", "2000");
    const second = await start(t, "leeward", "watch", ...flags, ...at);
    const fastest = () => Math.max(...second.lines.map((line) => JSON.parse(line).speed_mps));
    await until(() => second.lines.length > 20, "the second client's samples");
    const before = fastest();
    assert.ok(before < 4, `the calm has ${before} m/s`);
    // Its peak is brief, and a stalled machine may miss one.
    await until(async () => {
      await use(page, "Blast");
      await page.waitForTimeout(2000);
      return fastest() > before + 3;
    }, "the blast");
    assert.equal(await page.locator("#hint.notice").count(), 0, await page.textContent("#hint"));
  });

  await t.test("the other tools", async () => {
    await use(page, "Fan");
    await use(page, "Inspect");
    await shows(page, "#probe-speed", /^[12]\d\.\d\d m\/s/);
    await use(page, "Vortex");
    await shows(page, "#probe-twist", /^[1-9]\d+\.\d°/);
    const water = async (place) => (await leeward("water", "--at", place)).samples[0];
    assert.equal((await water("128,128")).depth_m ?? 0, 0);
    await until(async () => {
      await use(page, "Pour");
      await page.waitForTimeout(300);
      return (await water("128,128")).depth_m > 0.02;
    }, "poured water");

    await page.goto(`${viewer.address}#-60,-60,60,270,50`);
    await sees(page, "the sea", 20_000, (r, g, b) => b > g && g > r + 30);
    await use(page, "Boat");
    await sees(page, "the boat", 20, (r, g, b) => r > g + 20 && r > b + 50);
    await page.keyboard.down("w");
    await until(async () => (await leeward("bodies")).bodies[0]?.velocity_mps[0] < -5, "its speed");
    await page.keyboard.up("w");
    assert.equal(await page.locator("#hint.notice").count(), 0, await page.textContent("#hint"));

    await page.getByText("Weather").click();
    await page.locator("#speed").fill("9");
    await until(
      async () => /9\.0 m\/s/.test(await run(built("bin/leeward"), "worlds", ...at)),
      "new weather",
    );
  });

  await t.test("a restart", async () => {
    await server.stop();
    await shows(page, "#banner", "is gone");
    server = await serve(t, WORLD, server.address);
    await page.locator("#banner").waitFor({ state: "hidden" });
    await shows(page, "#speed-text", "2.0 m/s");
    await page.goto(viewer.address + OVER_THE_LAND);
    await sees(page, "grass", 5000, (r, g, b) => g > r && g > b + 30);
    await use(page, "Fan");
    await shows(page, "#probe-speed", /^[12]\d\.\d\d m\/s/);
  });
  assert.deepEqual(errors, []);

  await server.stop();
  const dungeon = readFileSync(new URL("../../deploy/worlds/dungeon.yaml", import.meta.url));
  server = await serve(t, dungeon, server.address);
  await shows(page, "#banner", "this world is a graph");
  await server.stop();
  await serve(t, "name: plain\nterrain: {procedural: {kind: flat, size_m: 256}}", server.address);
  await shows(page, "#world", "plain");
  await page.getByRole("button", { name: "Fan" }).waitFor();
  assert.equal(await page.getByRole("button", { name: "Boat" }).count(), 0);

  await viewer.stop();
  await shows(page, "#banner", "`leeward view` does not answer");
});

test("a click paints a wall, and a drag pulls a curtain", async (t) => {
  const cottage = fileURLToPath(new URL("../../deploy/worlds/cottage.obj", import.meta.url));
  const world = `
terrain: {procedural: {kind: flat, size_m: 128}}
wetness: {surfaces: [{name: hut, mesh: ${cottage}, position_m: [40, 62, 0], material: {preset: paint}}]}
deformables:
  - {name: curtain, position_m: [77, 58, 4.2], cloth: {grid: {width_m: 6, height_m: 4}}, pins: [{side: top}]}`;
  const at = ["--server", (await serve(t, world)).address];
  const { address } = await view(t, ...at);
  const { page, errors } = await open(t, `${address}#40,62,20,0,10`);
  await until(async () => {
    await use(page, "Splash");
    const { surfaces } = JSON.parse(await run(built("bin/leeward"), "surfaces", "--json", ...at));
    return surfaces[0].litres > 0;
  }, "paint on the wall");
  await sees(page, "the paint", 20, (r, g, b) => b > g + 20 && g > r + 60);

  await page.goto(`${address}#80,62,20,0,10`);
  await sees(page, "the curtain", 500, (r, g, b) => r > g + 80 && r > b + 80);
  await page.getByRole("button", { name: "Drag" }).click();
  await page.mouse.move(400, 250);
  await page.mouse.down();
  await page.mouse.move(400, 20);
  await until(async () => {
    const listed = JSON.parse(await run(built("bin/leeward"), "deformables", "--json", ...at));
    return listed.deformables[0].high_m[2] > 5;
  }, "the curtain to rise");
  await page.mouse.up();
  assert.deepEqual(errors, []);
});

test("another's body is drawn where it is, changes with its parts, and goes", async (t) => {
  const at = [
    "--server",
    (await serve(t, "terrain: {procedural: {kind: flat, size_m: 128}}")).address,
  ];
  const inject = (...words) => run(built("bin/leeward"), "inject", ...words, ...at);
  const { page, errors } = await open(t, `${(await view(t, ...at)).address}#64,64,20,0,40`);
  const black = (r, g, b) => Math.max(r, g, b) < 90 && g < b + 12;
  const white = (r, g, b) => Math.min(r, g, b) > 190;
  const place = ["--at", "64,64,2", "--lifetime", "600"];
  await inject("body", '{"parts": [{"rotor": {"radius_m": 4, "thrust_n": 1}}]}', ...place);
  await sees(page, "the rotor", 100, black);
  await inject("body", '{"parts": [{"foil": {"area_m2": 16}}]}', ...place);
  await sees(page, "the sail", 500, white);
  await inject("remove-body", "--name", "body");
  await until(async () => (await count(page, white)) < 50, "the sail to go");
  assert.deepEqual(errors, []);
});

test("a stamp wakes a jelly, and water can be poured anywhere", async (t) => {
  const world = `
terrain: {procedural: {kind: flat, size_m: 128}}
splashes: {}
volumes:
  - {name: jelly, position_m: [40, 62, 0], size_m: [3, 3, 2], cell_m: 0.25, mpm: {material: jelly},
     emitters: [{kind: matter, once: true, position_m: [0, 0, 0.25], shape: {box: {size_m: [2, 2, 0.5]}}}]}`;
  const at = ["--server", (await serve(t, world)).address];
  const { page, errors } = await open(t, `${(await view(t, ...at)).address}#40,62,8,0,50`);
  const listed = async () =>
    JSON.parse(await run(built("bin/leeward"), "volumes", "--json", ...at)).volumes;
  await sees(page, "the jelly", 500, (r, g, b) => r > g + 80 && r > b + 40);
  await until(async () => (await listed())[0].flags.includes("asleep"), "the jelly to sleep");
  await use(page, "Stamp");
  await until(async () => !(await listed())[0].flags.includes("asleep"), "the jelly to wake");
  await use(page, "Pour");
  await until(async () => (await listed())[1]?.particles > 0, "a splash");
  assert.deepEqual(errors, []);
});

test("a player's token works the wind's tools, and is told that the weather is not its own", async (t) => {
  const [key, keys] = [join(scratch, "ec.key"), join(scratch, "keys")];
  mkdirSync(keys);
  await run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key);
  await run("openssl", "ec", "-in", key, "-pubout", "-out", join(keys, "ec.pem"));
  const claims = "--subject viewer --role play --worlds *".split(" ");
  const token = (await run(built("bin/leeward"), "token", "--key", key, ...claims)).trim();
  const world =
    "terrain: {procedural: {kind: flat, size_m: 512}}\nwind: {cell_m: 16, spin_up: false}";
  const server = await serve(t, world, "127.0.0.1:0", "--keys", keys);
  const { address } = await view(t, "--server", server.address, "--token", token);
  const { page } = await open(t, address);
  await use(page, "Inspect");
  await use(page, "Blast");
  await use(page, "Vortex");
  await shows(page, "#probe-twist", /^([3-9]|\d\d+)\.\d°/);
  assert.equal(await page.locator("#hint.notice").count(), 0, await page.textContent("#hint"));
  await page.getByText("Weather").click();
  await page.locator("#speed").fill("20");
  await shows(page, "#hint.notice", "authority");
});

test("the demo prints an address at which it draws, and ends all that it started", async (t) => {
  const script = fileURLToPath(new URL("../../scripts/demo.sh", import.meta.url));
  const flags = "--port 0 --listen 127.0.0.1:0 --metrics off".split(" ");
  const demo = spawn(script, flags, {
    env: { ...process.env, LEEWARD_BIN: built("bin"), XDG_CACHE_HOME: scratch },
  });
  t.after(() => demo.kill());
  let output = "";
  demo.stdout.on("data", (text) => (output += text));
  await until(() => /Open \S+\n/.test(output), "the demo's address");
  const [, url] = /Open (\S+)/.exec(output);
  const { page, errors } = await open(t, url);
  await sees(page, "the sea", 5000, (r, g, b) => g > r + 60 && b > r + 60);
  assert.equal(await page.locator("#tools button").count(), 8);
  assert.deepEqual(errors, []);
  await page.close();
  demo.kill();
  // Its output closes only once the server and the viewer have ended too.
  assert.deepEqual(await once(demo, "close"), [0, null]);
});

test("it plays a recording with no server, seeks, and says that it is cut short", async (t) => {
  const server = await serve(t, WORLD);
  const path = join(scratch, "cut.lwrec");
  await run(
    built("bin/leeward"),
    "record",
    "--seconds",
    "3",
    "--out",
    path,
    "--server",
    server.address,
  );
  await server.stop();
  truncateSync(path, statSync(path).size - 30);
  const { address } = await view(t, "--recording", path);
  const { page, errors } = await open(t, `${address}#104,124,50,0,20`);
  await sees(page, "flames", 30, (r, g, b) => r > 240 && g < 215 && b < 130);
  await shows(page, "#hint", "cut short");
  assert.deepEqual(await page.locator("#tools button").allTextContents(), ["Inspect"]);
  await page.getByLabel("Loop").click();
  await shows(page, "#frame-age", "–");
  const sought = page.waitForResponse("**/feed/playback");
  await page.getByLabel("Position").fill("0");
  assert.doesNotMatch(await (await sought).text(), /error/);
  await shows(page, "#frame-age", /\d ms/);
  assert.deepEqual(errors, []);
});

test("it draws an edit with no reload", async (t) => {
  const server = await serve(
    t,
    "terrain: {procedural: {kind: flat, size_m: 256}, spacing_m: 2}\nwind: {cell_m: 16, ceiling_m: 200, spin_up: false}",
  );
  const at = ["--server", server.address];
  const { page, errors } = await open(t, (await view(t, ...at)).address + OVER_THE_LAND);
  const inject = (line) => run(built("bin/leeward"), "inject", ...line.split(" "), ...at);
  const isRoof = (red, green, blue) => red > 1.5 * green && red > 2 * blue;
  await page.evaluate(() => (window.isFirstLoad = true));
  assert.equal(await count(page, isRoof), 0);
  await inject("solid --name house --at 128,128,8 --box 30,30,16");
  await sees(page, "the new roof", 500, isRoof);
  await inject("terrain --at 128,128 --radius 60 --raise 20");
  await until(async () => (await count(page, isRoof)) === 0, "the ground cover it");
  await inject("terrain --at 128,128 --radius 60 --lower 20");
  await sees(page, "the roof again", 500, isRoof);
  await inject("remove-solid --name house");
  await until(async () => (await count(page, isRoof)) === 0, "it go");
  assert.equal(await page.evaluate(() => window.isFirstLoad), true);
  assert.deepEqual(errors, []);
});
