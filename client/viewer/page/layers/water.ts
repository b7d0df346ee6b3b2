// The sea and the rivers. One shader draws both, so a river's mouth has no seam.
import {
  type BufferGeometry,
  DataArrayTexture,
  DoubleSide,
  LinearMipmapLinearFilter,
  Mesh,
  PlaneGeometry,
  RepeatWrapping,
  Uniform,
  Vector4,
} from "three";

import { ask, poll, sleep } from "../host";
import { Pass } from "../stage";
import { filtered } from "../textures";
import type { View } from "../view";
import { GRID_SIDE, waterGrids } from "./water_grids";
import waterLight from "./water_light.glsl";
import waters from "./waters.glsl";

const OCEAN_BYTES_A_SECOND = 120e6;

interface Ocean {
  resolution: number;
  cascades: number;
  level: number;
  sizes: number[];
  offsets: [number, number][];
  texels: Float32Array;
}

const shared = `${waters}
  uniform highp sampler2DArray waves;
  uniform LwOcean ocean;
  uniform sampler2D nearShores, farShores;
  uniform float tideLevel;
  varying vec3 place;
  varying vec2 rest;

  LwShore readShore(sampler2D shores, vec2 at) {
    vec4 texels[3];
    for (int i = 0; i < 3; ++i) texels[i] = textureLod(shores, vec2(at.x, (at.y + float(i)) / 3.0), 0.0);
    return LwShore(texels[0], texels[1].xy, texels[1].z, texels[1].w, texels[2]);
  }

  LwWaves wavesAt(vec2 p, Water water, float footprint) {
    LwShore shore = LwShore(vec4(min(water.depth / 3.0, 1.0)), vec2(0.0), 0.0, 0.0, vec4(0.0));
    if (covers(nearFrame, p)) shore = readShore(nearShores, inGrid(nearFrame, p));
    else if (covers(farFrame, p)) shore = readShore(farShores, inGrid(farFrame, p));
    return lwSampleShore(waves, ocean, p, shore, footprint);
  }`;

// The sea is rings about the focus, which widen out to the horizon. A river's mesh is its grid.
const vertexShader = `
  void main() {
  #ifdef FRAME
    rest = FRAME.xy + uv * FRAME.z * ${GRID_SIDE - 1}.0;
    float quad = FRAME.z;
  #else
    float first = 0.012 * range, radius = first * (pow(120.0 * extent / first, uv.y) - 1.0);
    rest = focus.xy + radius * vec2(cos(6.2831853 * uv.x), sin(6.2831853 * uv.x));
    float quad = 0.025 * (radius + first);
  #endif
    Water water = waterAt(rest);
    place = vec3(rest, water.height);
  #ifndef FRAME
    if (water.depth <= 0.0 || groundAt(rest) > tideLevel - 0.3 || !covers(farFrame, rest)) place.z = tideLevel;
  #endif
    place += wavesAt(rest, water, quad).shift;
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
  }`;

const fragmentShader = `${waterLight}
  // Noise that the flow carries. Two copies take turns to start again, so that neither smears.
  vec3 carried(vec2 p, vec2 flow) {
    float phase = fract(time / 2.0), share = abs(2.0 * phase - 1.0);
    return mix(fractal3(p - 2.0 * phase * flow), fractal3(p + 9.0 - 2.0 * fract(phase + 0.5) * flow), share);
  }

  void main() {
    float pixel = sqrt(length(dFdx(rest)) * length(dFdy(rest)));
    Water water = waterAt(rest);
    bool low = groundAt(rest) < tideLevel - 0.3;
    bool dyked = low && water.sea == 0.0 && (water.depth <= 0.0 || water.height < tideLevel - 0.3);
  #ifdef FRAME
    if (water.depth < 0.004 || (low && !dyked) || !covers(FRAME, rest)) discard;
    if (FRAME != nearFrame && covers(nearFrame, rest)) discard;
  #else
    if (dyked) discard;
  #endif
    LwWaves swell = wavesAt(rest, water, pixel);
    vec3 grain = carried(rest * 0.9, water.flow * 0.9);
    float speed = length(water.flow), fine = 1.0 / (1.0 + pixel);
    vec2 tilt = (grain.xy - 0.5) * fine * min(0.08 + 0.7 * speed, 0.7) - water.slope;
    vec3 normal = normalize(swell.normal + vec3(tilt + 0.5 * swell.normal.xy, 0.0));

    vec2 margin = min(rest, groundSize - rest);
    float offshore = smoothstep(0.07 * extent, 0.0, min(margin.x, margin.y)) * step(groundAt(rest), seaLevel);
    float depth = place.z - groundAt(place.xy) + 50.0 * offshore;
    float atSea = smoothstep(0.35, 0.05, speed) * smoothstep(0.1, -0.1, groundAt(rest) - tideLevel);
    float surf = atSea * smoothstep(1.4, 0.0, depth) * (0.5 + 0.25 * sin(9.0 * depth + 1.3 * time + 6.0 * noise3(rest / 9.0).x));
    float wake = smoothstep(0.02, 0.22, length(water.slope)) * 0.62;
    float froth = max(max(0.8 * swell.foam, surf), max(wake, 0.42 * smoothstep(0.3, 2.2, speed)));
    float lace = 0.5 * grain.z + 0.55 - 1.5 * abs(fractal3(rest * 0.55 + 0.4 * grain.xy).y - 0.5);
    float foam = min(froth, 0.9) * smoothstep(0.78, 1.2, min(froth, 0.8) + mix(0.5, lace, fine));
    gl_FragColor = vec4(waterLight(place, normal, foam, 30.0 * offshore + min(7.0 * water.depth, 1.2) * (1.0 - 0.8 * atSea)), 1.0);
  }`;

function oceanTexture(texels: Float32Array, side: number, layers: number): DataArrayTexture {
  const texture = filtered(new DataArrayTexture(texels, side, side, layers));
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.minFilter = LinearMipmapLinearFilter;
  texture.generateMipmaps = true;
  return texture;
}

function followOcean({ ground }: View): Record<string, Uniform> {
  const waves = new Uniform(oceanTexture(new Float32Array(4), 1, 1));
  const [size, offsetEast, offsetNorth] = [new Vector4(), new Vector4(), new Vector4()];
  const ocean = new Uniform({ cascades: 0, size, offsetEast, offsetNorth });
  const tideLevel = new Uniform(ground.seaLevel);
  const refresh = async (): Promise<void> => {
    const { resolution, cascades, level, sizes, offsets, texels } = await ask<Ocean>("ocean");
    if (waves.value.image.width !== resolution || ocean.value.cascades !== cascades) {
      waves.value.dispose();
      waves.value = oceanTexture(texels, resolution, 3 * cascades);
    }
    waves.value.image.data = texels;
    waves.value.needsUpdate = true;
    ocean.value.cascades = cascades;
    if (ground.world.seaLevel !== null) tideLevel.value = level;
    size.fromArray(sizes);
    // The library's zero is the world's, and the scene's is not.
    [offsetEast, offsetNorth].forEach((offset, axis) => {
      offset.fromArray(
        sizes.map((m, i) => (offsets[i][axis] + ground.world.low[axis] / m) % 1 || 0),
      );
    });
    await sleep(texels.byteLength / OCEAN_BYTES_A_SECOND);
  };
  if (ground.world.layers.ocean) poll(1 / 40, refresh);
  return { waves, ocean, tideLevel };
}

export function water(view: View): void {
  const { stage, ground } = view;
  const uniforms = { ...waterGrids(view), ...followOcean(view) };
  const add = (shape: BufferGeometry, defines: Record<string, string>): void => {
    const parameters = { vertexShader, fragmentShader, uniforms, defines, side: DoubleSide };
    stage.add(new Mesh(shape, stage.material(parameters, shared)), Pass.clear);
  };
  const rings = stage.detailed ? 320 : 96;
  if (ground.world.seaLevel !== null) add(new PlaneGeometry(1, 1, rings, rings), {});
  if (!ground.world.layers.river) return;
  const grid = new PlaneGeometry(1, 1, GRID_SIDE - 1, GRID_SIDE - 1);
  for (const FRAME of ["nearFrame", "farFrame"]) add(grid, { FRAME });
}
