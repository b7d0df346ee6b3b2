// The mean wind's speed at one height above the ground, with its legend.
import {
  Color,
  DataTexture,
  DoubleSide,
  LinearFilter,
  Mesh,
  PlaneGeometry,
  Uniform,
  Vector3,
  Vector4,
} from "three";

import { element, input, write } from "../dom";
import { ask, poll } from "../host";
import { Pass } from "../stage";
import { squareTexture, upload } from "../textures";
import { addSwitch, type View } from "../view";

const COLOURS = 64;
const SIDE = 160;
const PERIOD = 0.1;

/** Lightness rises evenly in Oklab (Ottosson, 2020), while the hue turns from violet to yellow. */
function rampColour(share: number): Color {
  const lightness = 0.3 + 0.63 * share;
  const hue = ((300 - 195 * share) * Math.PI) / 180;
  const chroma = 0.1 + 0.07 * share * share - 0.03 * Math.sin(Math.PI * share);
  const [a, b] = [chroma * Math.cos(hue), chroma * Math.sin(hue)];
  const l = (lightness + 0.39634 * a + 0.2158 * b) ** 3;
  const m = (lightness - 0.10556 * a - 0.06385 * b) ** 3;
  const s = (lightness - 0.08948 * a - 1.29149 * b) ** 3;
  return new Color(
    4.07674 * l - 3.30771 * m + 0.23097 * s,
    -1.26844 * l + 2.60976 * m - 0.34132 * s,
    -0.0042 * l - 0.70342 * m + 1.70761 * s,
  );
}

function makeRamp(): DataTexture {
  const hexes = Array.from({ length: COLOURS }, (_, i) => rampColour(i / (COLOURS - 1)).getHex());
  const styles = hexes.map((hex) => `#${hex.toString(16).padStart(6, "0")}`);
  element("ramp").style.background = `linear-gradient(to right, ${styles.join()})`;
  const bytes = Uint8Array.from(hexes.flatMap((hex) => [hex >> 16, hex >> 8, hex, 255]));
  const ramp = new DataTexture(bytes, COLOURS, 1);
  ramp.magFilter = LinearFilter;
  ramp.needsUpdate = true;
  return ramp;
}

const vertexShader = `
  void main() {
    vec2 p = clamp(frame.xy + uv * frame.z, vec2(0.0), groundSize);
    at = (p - frame.xy) / frame.z;
    gl_Position = projectionMatrix * viewMatrix * vec4(p, max(groundAt(p), seaLevel) + frame.w, 1.0);
  }`;

const fragmentShader = `
  uniform sampler2D ramp, winds;
  uniform float fastest;
  void main() {
    float speed = length(texture(winds, at).xyz), bands = 8.0 * speed / fastest;
    float contour = 1.0 - min(abs(bands - round(bands)) / (1.2 * fwidth(bands) + 1e-6), 1.0);
    vec3 colour = texture(ramp, vec2(speed / fastest, 0.5)).rgb;
    gl_FragColor = vec4(mix(colour, vec3(1.0), 0.25 * contour * step(1e-4, fwidth(bands))), 0.94);
  }`;

/** The scale holds all but the fastest thousandth. It shrinks late, so that it does not flicker. */
function fitScale(scale: number, texels: Float32Array): number {
  const speeds = Float32Array.from({ length: SIDE * SIDE }, (_, i) =>
    Math.hypot(texels[4 * i], texels[4 * i + 1], texels[4 * i + 2]),
  ).sort();
  const wanted = speeds[Math.floor(0.999 * speeds.length)];
  return wanted > scale || wanted < 0.6 * scale ? 2 * Math.floor(wanted / 2 + 1) : scale;
}

function writeTicks(scale: number): void {
  const ticks = ["0", `${scale / 2}`, `${scale} m/s`];
  element("ticks").replaceChildren(
    ...ticks.map((textContent) => Object.assign(document.createElement("span"), { textContent })),
  );
}

export function slice({ stage, ground }: View): void {
  if (!ground.world.layers.wind) return;
  const uniforms = {
    ramp: new Uniform(makeRamp()),
    winds: new Uniform(squareTexture(SIDE)),
    fastest: new Uniform(0),
    // Its south-west corner, its side and its height.
    frame: new Uniform(new Vector4(0, 0, 1e-3, 0)),
  };
  const material = stage.material(
    { vertexShader, fragmentShader, uniforms, transparent: true, side: DoubleSide },
    "uniform vec4 frame; varying vec2 at;",
  );
  const quads = stage.detailed ? 512 : 160;
  const sheet = stage.add(
    new Mesh(new PlaneGeometry(1, 1, quads, quads), material),
    Pass.clear,
    10,
  );
  addSwitch("Slice", false, (on) => {
    sheet.visible = on;
    element("legend").hidden = !on;
  });
  // Lower than this, the ground would show through the sheet's quads.
  const slider = input("height");
  slider.min = String(Math.ceil(ground.extent / 500));
  slider.max = String(Math.ceil(Math.min(Math.max(ground.extent / 8, 30), 1000)));
  slider.valueAsNumber = 10;

  poll(PERIOD, async () => {
    if (!sheet.visible) return;
    const side = Math.min(2 ** Math.ceil(Math.log2(2.5 * stage.orbit.range)), ground.extent);
    const within = (at: number, size: number): number =>
      Math.max(Math.min(Math.round(at / (side / SIDE)) * (side / SIDE) - side / 2, size - side), 0);
    const { focus } = stage.orbit;
    const [x, y] = [within(focus.x, ground.size.x), within(focus.y, ground.size.y)];
    const height = slider.valueAsNumber;
    const centre = ground.toWorld(new Vector3(x + side / 2, y + side / 2, height));
    const request = { centre, spacing: side / SIDE, side: SIDE };
    const { texels } = await ask<{ texels: Float32Array }>("slice", request);
    upload(uniforms.winds, texels);
    uniforms.frame.value.set(x, y, side, height);
    uniforms.fastest.value = fitScale(uniforms.fastest.value, texels);
    writeTicks(uniforms.fastest.value);
    write("height-text", `${height} m up`);
  });
}
