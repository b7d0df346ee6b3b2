// The shader includes, run in WebGL2 on the library's textures, against the library's own answers.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { built, openPage, run, scratch, serve, until } from "./support.js";

const INCLUDES = fileURLToPath(new URL("../../client/shaders", import.meta.url));

// The floor rises toward the east, so the waves shoal, turn and begin to break.
const BEACH = join(scratch, "beach.asc");
const floor = Array.from({ length: 32 }, (_, i) => Math.min(8 + 0.5 * (i + 0.5), 19)).join(" ");
writeFileSync(
  BEACH,
  `ncols 32\nnrows 32\nxllcorner 0\nyllcorner 0\ncellsize 10\n${`${floor}\n`.repeat(32)}`,
);

// A tilted vortex and a fan give every channel something to say.
const WORLD = `
terrain: {file: ${BEACH}, sea_level_m: 20}
wind:
  cell_m: 10
  ceiling_m: 160
  inflow: {speed_mps: 9, from_deg: 240, gustiness: 0.3}
  emitters:
    - {name: a, kind: vortex, position_m: [160, 160, 42], direction: [1, 2, 3], speed_mps: 30, shape: {sphere: {radius_m: 25}}}
    - {name: b, kind: directional, position_m: [140, 150, 40], direction: [2, -1, 1], speed_mps: 25}
ocean: {resolution: 64, size_m: 200}`;

// Each pixel takes two inputs, a and b, and gives one result.
const GLSL = (expression) => `#version 300 es
  precision highp float;
  ${readFileSync(join(INCLUDES, "leeward.glsl"), "utf8")}
  uniform highp sampler3D flows;
  uniform highp sampler2DArray waves;
  in vec4 a, b;
  out vec4 result;
  const vec4 shores[300] = vec4[300](SHORES);
  LwWaves sea() {
    int i = 3 * int(a.z + 0.5);
    vec4 second = shores[i + 1];
    LwShore shore = LwShore(shores[i], second.xy, second.z, second.w, shores[i + 2]);
    return lwSampleShore(waves, LwOcean(3, SIZE, EAST, NORTH), a.xy, shore, 0.0);
  }
  void main() { result = vec4(${expression}, 0.0); }`;

const HLSL = (expression) => `#include "leeward.hlsl"
  Texture3D<float4> flows;
  Texture2DArray<float4> waves;
  SamplerState filtering;
  static const float4 shores[300] = {SHORES};
  LwWaves sea(float4 a) {
    int i = 3 * int(a.z + 0.5);
    float4 second = shores[i + 1];
    LwShore shore = {shores[i], second.xy, second.z, second.w, shores[i + 2]};
    LwOcean ocean = {3, SIZE, EAST, NORTH};
    return LwSampleShore(waves, filtering, ocean, a.xy, shore, 0.0);
  }
  float4 main(float4 a : A, float4 b : B) : SV_Target { return float4(${expression}, 0.0); }`;

function withOcean(source, { sizes, offsets, shores }, type) {
  const vector = (values) => `${type}(${values.map((value) => value.toFixed(9))})`;
  const frames = [sizes, ...[0, 1].map((axis) => offsets.map((o) => o[axis]))];
  return source
    .replace("SIZE, EAST, NORTH", frames.map(vector))
    .replace("SHORES", shores.map(vector));
}

/** glslang compiles the HLSL, and SPIRV-Cross turns the result into something that WebGL runs. */
async function translate(hlsl) {
  const [source, binary] = [join(scratch, "shader.hlsl"), join(scratch, "shader.spv")];
  writeFileSync(source, hlsl);
  await run(
    "glslangValidator",
    ..."-D -V -S frag -e main".split(" "),
    `-I${INCLUDES}`,
    "-o",
    binary,
    source,
  );
  const names = [
    ["in", "0", "a"],
    ["in", "1", "b"],
  ].flatMap((name) => ["--rename-interface-variable", ...name]);
  return run("spirv-cross", binary, "--es", "--version", "300", ...names);
}

function drawInBrowser({ fragment, inputs, target, size, texels }) {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  for (const name of ["OES_texture_float_linear", "EXT_color_buffer_float"]) gl.getExtension(name);
  const vertex = `#version 300 es
    layout(location = 0) in vec4 first; layout(location = 1) in vec4 second;
    out vec4 a, b;
    void main() {
      a = first; b = second; gl_PointSize = 1.0;
      gl_Position = vec4((float(gl_VertexID) + 0.5) * 2.0 / ${inputs.length}.0 - 1.0, 0.0, 0.0, 1.0);
    }`;
  const program = gl.createProgram();
  for (const [type, text] of [
    [gl.VERTEX_SHADER, vertex],
    [gl.FRAGMENT_SHADER, fragment],
  ]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS))
      throw new Error(gl.getShaderInfoLog(shader));
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);

  gl.bindTexture(gl[target], gl.createTexture());
  gl.texImage3D(gl[target], 0, gl.RGBA32F, ...size, 0, gl.RGBA, gl.FLOAT, new Float32Array(texels));
  gl.texParameteri(gl[target], gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(inputs.flat(2)), gl.STATIC_DRAW);
  for (const i of [0, 1]) {
    gl.enableVertexAttribArray(i);
    gl.vertexAttribPointer(i, 3, gl.FLOAT, false, 24, 12 * i);
  }
  const results = gl.createRenderbuffer();
  gl.bindRenderbuffer(gl.RENDERBUFFER, results);
  gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA32F, inputs.length, 1);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, results);
  gl.viewport(0, 0, inputs.length, 1);
  gl.drawArrays(gl.POINTS, 0, inputs.length);
  const pixels = new Float32Array(4 * inputs.length);
  gl.readPixels(0, 0, inputs.length, 1, gl.RGBA, gl.FLOAT, pixels);
  if (gl.getError() !== gl.NO_ERROR)
    throw new Error(`WebGL failed. ${gl.getProgramInfoLog(program)}`);
  return inputs.map((_, i) => [...pixels.subarray(4 * i, 4 * i + 3)]);
}

const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const rms = (values) => Math.hypot(...values) / Math.sqrt(values.length);

/** The most that the twist moves a case's gust. */
function twisting({ cases }) {
  const moves = cases.map(({ toward, mean, direction }) => {
    const gust = distance(toward, mean);
    return distance(
      toward,
      mean.map((value, axis) => value + gust * direction[axis]),
    );
  });
  return Math.max(...moves);
}

test("the shaders agree with the library", async (t) => {
  const server = await serve(t, WORLD);
  const page = await openPage(t);
  const spaces = {};
  for (const [axes, name] of ["Leeward", "Unity", "Unreal", "Godot"].entries()) {
    // Once that is far over the tolerance, neither the gusts nor the twist could be missing.
    await until(async () => {
      spaces[name] = JSON.parse(
        await run(built("tests/bin/shader_cases"), server.address, String(axes)),
      );
      return twisting(spaces[name].wind) > 0.1;
    }, "the vortex spin up");
  }
  const { ocean, surface } = spaces.Leeward;
  const languages = {
    GLSL: async (which) => {
      const wind = "lwFlowToward(lwSampleFlow(flows, a.xyz), b.xyz)";
      return withOcean(GLSL(which === "wind" ? wind : `sea().${which}`), ocean, "vec4");
    },
    HLSL: (which) => {
      const wind = "LwFlowToward(LwSampleFlow(flows, filtering, a.xyz), b.xyz)";
      return translate(
        withOcean(HLSL(which === "wind" ? wind : `sea(a).${which}`), ocean, "float4"),
      );
    },
  };

  for (const [language, compile] of Object.entries(languages)) {
    for (const [space, { wind }] of Object.entries(spaces)) {
      await t.test(`${language} projects the wind in ${space}'s space`, async (t) => {
        const { cases, texels, size } = wind;
        const results = await page.evaluate(drawInBrowser, {
          fragment: await compile("wind"),
          inputs: cases.map(({ place, direction }) => [place, direction]),
          target: "TEXTURE_3D",
          size: [size[0], size[1], 4 * size[2]],
          texels,
        });
        const worst = Math.max(...cases.map(({ toward }, i) => distance(toward, results[i])));
        t.diagnostic(`worst error: ${worst.toExponential(1)} of its units a second`);
        assert.ok(worst < 1e-2);
      });
    }

    await t.test(`${language} puts the ocean's vertices on the queried surface`, async (t) => {
      const { rests } = ocean;
      assert.ok(Math.hypot(...ocean.shores[1].slice(0, 2)) > 5, "the waves are warped");
      const draw = async (which) =>
        page.evaluate(drawInBrowser, {
          fragment: await compile(which),
          inputs: rests.map((rest) => [rest, rest]),
          target: "TEXTURE_2D_ARRAY",
          size: [ocean.resolution, ocean.resolution, 3 * ocean.cascades],
          texels: ocean.texels,
        });
      const [shifts, normals] = [await draw("shift"), await draw("normal")];
      const node = (metres) => Math.round(metres / 0.05) + 80;
      const queried = shifts.map(
        ([x, y], i) => surface[node(rests[i][0] + x) + 161 * node(rests[i][1] + y)],
      );
      // The sea's level is 20 m under the game's zero.
      const height = rms(shifts.map((shift, i) => shift[2] - 20 - queried[i][0]));
      const tilt = rms(
        normals.map((normal, i) => distance(normal.slice(0, 2), queried[i].slice(1))),
      );
      const steepness = rms(queried.map(([, x, y]) => Math.hypot(x, y)));
      t.diagnostic(
        `RMS errors: ${height.toFixed(3)} m, and ${tilt.toFixed(3)} of a slope of ${steepness.toFixed(3)}`,
      );
      // The query leaves out waves under 0.7 m long, which are low but steep.
      assert.ok(height < Math.min(0.01, 0.5 * rms(shifts.map((shift) => shift[2]))));
      assert.ok(tilt < 0.8 * steepness);
    });
  }
});
