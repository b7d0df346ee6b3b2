// What `leeward view` answers, and to whom.
import assert from "node:assert/strict";
import { request } from "node:http";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { built, run, serve, until, view } from "./support.js";

const WORLD = `
terrain: {procedural: {kind: flat, size_m: 320}}
wind: {cell_m: 20, ceiling_m: 160, spin_up: false}`;

function send(url, path, { method = "POST", body = "{}", ...headers } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(new URL(path, url), { method, headers, agent: false }, async (reply) => {
      resolve([reply.statusCode, Buffer.concat(await reply.toArray()).toString()]);
    });
    sent.on("error", reject).end(method === "POST" ? body : undefined);
  });
}

test("it listens on loopback, and obeys only its own page", async (t) => {
  const server = await serve(t, WORLD);
  const { address: url } = await view(t, "--server", server.address);
  const { origin, port } = new URL(url);
  const hexPort = Number(port).toString(16).toUpperCase().padStart(4, "0");
  const listeners = readFileSync("/proc/net/tcp", "utf8").match(
    new RegExp(`\\w{8}(?=:${hexPort} 0{8}:0000 0A)`, "g"),
  );
  assert.deepEqual(listeners, ["0100007F"]);

  const body = JSON.stringify({ setWeather: { weather: { speedMps: 33 }, rampS: 0 } });
  const storming = async () =>
    /33\.0 m\/s/.test(await run(built("bin/leeward"), "worlds", "--server", server.address));
  for (const headers of [
    {},
    { origin: "null" },
    { origin: "http://site.test" },
    { origin: "http://127.0.0.1:1" },
    { origin: `http://site.test:${port}`, host: `site.test:${port}` },
    { origin: `http://localhost.site.test:${port}`, host: `localhost.site.test:${port}` },
  ]) {
    assert.equal((await send(url, "feed/command", { body, ...headers }))[0], 403, headers.origin);
  }
  assert.equal((await send(url, "/", { method: "GET", host: "site.test" }))[0], 403);
  assert.equal((await send(url, "feed/status", { method: "GET", origin }))[0], 405);
  assert.equal(await storming(), false);
  await until(async () => {
    await send(url, "feed/command", { body, origin });
    return storming();
  }, "the page's own command apply");
});

test("a boat is one body, which floats, turns, stops at a dam and ends with its page", async (t) => {
  const server = await serve(
    t,
    `
terrain: {procedural: {kind: flat, size_m: 128}}
river:
  cell_m: 4
  edges: closed
  gates: [{name: dam, from_m: [64, 0], to_m: [64, 128], crest_m: 5}]
  lakes: [{position_m: [10, 10], level_m: 3}]
ripples: {}`,
  );
  const { address: url } = await view(t, "--server", server.address);
  const ask = async (feed, request) => {
    const options = { body: JSON.stringify(request), origin: new URL(url).origin };
    return (await send(url, `feed/${feed}`, options))[1];
  };
  const listed = async () =>
    JSON.parse(await run(built("bin/leeward"), "bodies", "--json", "--server", server.address))
      .bodies;
  let boat;
  const drive = (throttle, helm, condition, what) =>
    until(async () => {
      await ask("status", { page: "a", places: [[40, 64, 2]] });
      const launch = boat ? {} : { at: [25, 64, 0], heading: 0 };
      await ask("boat", { name: "launch", throttle, helm, ...launch });
      [boat] = await listed();
      return boat && condition(boat);
    }, what);

  // It weighs 8,600 kg.
  await drive(0, 0, (now) => Math.abs(now.submerged_m3 - 8.6) < 0.1, "it float");
  await drive(1, 0, (now) => now.velocity_mps[0] > 5, "it speed up");
  await drive(1, 0, (now) => now.velocity_mps[0] < 0.5, "it stop");
  assert.ok(Math.abs(boat.position_m[0] - 59) < 5, `it is at ${boat.position_m}`);
  await drive(0, 1, (now) => now.orientation[3] > 0.5, "it turn to port");
  assert.ok(Math.hypot(boat.orientation[1], boat.orientation[2]) < 0.1, "it has keeled over");
  await until(async () => (await listed()).length === 0, "it end");
});

test("a bad request gets its cause, and ends nothing", async (t) => {
  const server = await serve(t, WORLD);
  const viewer = await view(t, "--server", server.address);
  const { origin, port } = new URL(viewer.address);
  for (const [feed, body, cause] of [
    ["wind", "{", /parse error/],
    ["wind", "{}", /'side' not found/],
    ["wind", '{"side": 9999, "layers": 1}', /too large/],
    ["wind", '{"side": 4, "layers": 1, "spacing": -1, "centre": [0, 0, 0]}', /spacing is -1/],
    ["water-grid", '{"side": -1, "spacing": 1, "first": [0, 0, 0]}', /at most 512/],
    ["command", '{"explode": {}}', /not a command/],
    ["command", "[".repeat(30_000) + "]".repeat(30_000), /not a command/],
    ["command", " ".repeat(70_000), /64 KiB/],
    ["playback", '{"position": 1}', /has a server/],
    ["boat", '{"name": "a", "throttle": 9, "helm": 0}', /-1 to 1/],
    ["boat", '{"name": "a", "throttle": 0, "helm": 0, "at": [9, 9, 0], "heading": 0}', /water/],
    ["nothing", "{}", /no such feed/],
  ]) {
    assert.match((await send(viewer.address, `feed/${feed}`, { body, origin }))[1], cause);
  }
  const second = run(built("bin/leeward"), "view", "--server", server.address, "--port", port);
  await assert.rejects(second, /in use/);
  assert.deepEqual(await viewer.stop("SIGTERM"), [0, null]);
});
