// The mean wind's speed at one height above the ground, with its legend.
import { Color, DataTexture, DoubleSide, LinearFilter, Mesh, PlaneGeometry, Uniform } from "three";

import { element, input, write } from "../dom";
import { Pass } from "../stage";
import { addSwitch, type View } from "../view";

const COLOURS = 64;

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
    vec2 p = clamp(windCorner.xy + uv * windSize.xy, vec2(0.0), groundSize);
    at = inWind(p, height);
    gl_Position = projectionMatrix * viewMatrix * vec4(p, max(groundAt(p), seaLevel) + height, 1.0);
  }`;

const fragmentShader = `
  uniform sampler2D ramp;
  uniform float fastest;
  void main() {
    float speed = length(lwSampleFlow(windFlows, at).velocity), bands = 8.0 * speed / fastest;
    float contour = smoothstep(1.2 * fwidth(bands), 0.0, abs(bands - round(bands)));
    vec3 colour = texture(ramp, vec2(speed / fastest, 0.5)).rgb;
    gl_FragColor = vec4(mix(colour, vec3(1.0), 0.25 * contour * step(1e-4, fwidth(bands))), 0.94);
  }`;

export function slice({ stage, ground, link, animations }: View): void {
  if (!ground.world.layers.wind) return;
  const uniforms = {
    ramp: new Uniform(makeRamp()),
    fastest: new Uniform(16),
    height: new Uniform(10),
  };
  const material = stage.material(
    { vertexShader, fragmentShader, uniforms, transparent: true, side: DoubleSide },
    "uniform float height; varying vec3 at;",
  );
  const sheet = stage.add(new Mesh(new PlaneGeometry(1, 1, 128, 128), material), Pass.clear, 10);
  addSwitch("Slice", false, (on) => {
    sheet.visible = on;
    element("legend").hidden = !on;
  });
  link.listen(({ weather }) => {
    // The scale follows the weather, but not its sway.
    const wanted = 1.7 * Math.hypot(...(weather?.velocity ?? [0]));
    const { fastest } = uniforms;
    if (Math.abs(wanted + 2 - fastest.value) > 4)
      fastest.value = 4 * Math.max(Math.ceil(wanted / 4), 1);
    const ticks = ["0", `${fastest.value / 2}`, `${fastest.value} m/s`];
    element("ticks").replaceChildren(
      ...ticks.map((textContent) => Object.assign(document.createElement("span"), { textContent })),
    );
  });
  animations.push(() => {
    // Only between the textures' lowest and highest texels is the height true.
    const top = stage.uniforms.windSize.value.z;
    const slider = input("height");
    [slider.min, slider.max] = [String(Math.ceil(top / 16)), String(Math.ceil(0.85 * top))];
    uniforms.height.value = slider.valueAsNumber;
    write("height-text", `${slider.valueAsNumber} m up`);
  });
}
