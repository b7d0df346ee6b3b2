// The real programs on free loopback ports, and headless Chromium.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { chromium } from "playwright-core";

/** Long enough for a loaded machine. Nothing that works waits for it. */
export const PATIENCE_MS = 120_000;

export const built = (path) => join(process.env.BUILD_DIR ?? "build", path);

export const scratch = mkdtempSync(join(tmpdir(), "leeward-viewer-"));
const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true });
});

export async function run(program, ...words) {
  const options = { maxBuffer: 1 << 28, timeout: PATIENCE_MS };
  return (await promisify(execFile)(program, words, options)).stdout;
}

export async function until(condition, what) {
  for (const end = Date.now() + PATIENCE_MS; !(await condition()); await sleep(100)) {
    if (Date.now() > end) throw new Error(`never saw ${what}`);
  }
}

/** Resolves once it has printed a line. It ends with the test `t`. */
export async function start(t, program, ...words) {
  const child = spawn(built(`bin/${program}`), words);
  children.push(child);
  const [lines, exited] = [[], once(child, "exit")];
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  const stop = (signal = "SIGKILL") => (child.kill(signal), exited);
  t.after(() => stop());
  await until(() => lines.length > 0 || child.exitCode !== null, `a line from ${program}`);
  if (lines.length === 0) throw new Error(errors);
  return { lines, stop, address: lines[0].split(" ").at(-1) };
}

export function serve(t, world, address = "127.0.0.1:0", ...more) {
  const path = join(scratch, "test.yaml");
  writeFileSync(path, world);
  const flags = ["--listen", address, "--metrics", "off", "--threads", "1", "--cache", scratch];
  return start(t, "leeward-server", "serve", "--world", path, ...flags, ...more);
}

export const view = (t, ...flags) => start(t, "leeward", "view", "--port", "0", ...flags);

export async function openPage(t) {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 800, height: 500 } });
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}
