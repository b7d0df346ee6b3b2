// Blades on a lattice that is fixed in the world. Each flutters by the flow's own projection.
import { BufferGeometry, DoubleSide, Mesh, Vector3, Vector4 } from "three";

import { Pass } from "../stage";
import { addSwitch, type View } from "../view";
import cover from "./cover.glsl";
import { instances } from "./instances";
import { waterGrids } from "./water_grids";
import waters from "./waters.glsl";

const FARTHEST_RANGE = 400;
/** None grows in a patch of snow or the like. */
const MOST_PATCHES = 8;

const vertexShader = `
  uniform int side;
  uniform vec4 patches[${MOST_PATCHES}];
  void main() {
    float spacing = max(exp2(ceil(log2(0.9 * range / float(side)))), 0.125);
    vec2 middle = mix(focus.xy, cameraPosition.xy, 0.15);
    vec2 fromMiddle = vec2(gl_InstanceID % side, gl_InstanceID / side) - 0.5 * float(side);
    vec2 cell = floor(middle / spacing) + fromMiddle;
    vec3 luck = random3(cell * spacing * 8.0);
    vec2 p = (cell + luck.xy) * spacing;
    vec3 foot = vec3(p, groundAt(p)), normal = groundNormal(p);
    float grows = (1.0 - sandShare(foot)) * (1.0 - rockShare(foot, normal)) *
                  smoothstep(0.5, 0.3, length(fromMiddle) / float(side)) *
                  step(waterAt(p).depth, 0.001) * float(p == clamp(p, vec2(0.0), groundSize));
    for (int i = 0; i < ${MOST_PATCHES}; ++i) grows *= float(p != clamp(p, patches[i].xy, patches[i].zw));
    float height = grows * (0.35 + 1.1 * spacing) * (0.45 + 0.9 * luck.z * noise3(p / 5.0).x);

    vec3 at = inWind(p, 1.0);
    LwFlow flow = lwSampleFlow(windFlows, at);
    float turn = 6.28 * luck.x + time * (3.0 + 3.0 * luck.y);
    vec3 flutter = lwFlowToward(flow, vec3(cos(turn), sin(turn), 0.0)) - flow.velocity;
    vec2 wind = textureLod(windGusts, at, 0.0).xy + flutter.xy;
    vec2 lean = 1.5 * wind / (length(wind) + 6.0) + 0.5 * (luck.yz - 0.5);

    float up = position.z;
    vec2 across = normalize((p - cameraPosition.xy).yx * vec2(1.0, -1.0));
    vec3 place = foot + height * (up * normalize(vec3(lean * up, 1.0)) + vec3(0.09 * position.x * across, 0.0));
    vec3 albedo = grassColour(foot) * mix(vec3(0.7), vec3(1.7, 1.5, 1.3) + 0.5 * luck.y, up);
    colour = hazy(lit(albedo, foot + vec3(0.0, 0.0, 0.2), normal, 1.0), foot);
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
  }`;

export function grass(view: View): void {
  const { stage, ground, animations } = view;
  if (!ground.world.layers.wind) return;
  const side = stage.detailed ? 360 : 80;
  const outline = [
    [-1, 0],
    [1, 0],
    [-0.7, 0.55],
    [0.7, 0.55],
    [0, 1],
  ];
  const blade = new BufferGeometry().setFromPoints(outline.map(([x, z]) => new Vector3(x, 0, z)));
  blade.setIndex([0, 1, 2, 2, 1, 3, 2, 3, 4]);
  const patches = Array.from({ length: MOST_PATCHES }, () => new Vector4());
  animations.push(() =>
    patches.forEach((patch, i) => {
      const box = view.patches.at(i)?.box;
      patch.set(box?.min.x ?? 0, box?.min.y ?? 0, box?.max.x ?? 0, box?.max.y ?? 0);
    }),
  );
  const material = stage.material(
    {
      vertexShader,
      fragmentShader: "void main() { gl_FragColor = vec4(colour, 1.0); }",
      uniforms: { side: { value: side }, patches: { value: patches }, ...waterGrids(view) },
      side: DoubleSide,
    },
    `${cover}\n${waters}\nvarying vec3 colour;`,
  );
  const meadow = stage.add(new Mesh(instances(blade, side * side), material), Pass.opaque);
  let wanted = true;
  addSwitch("Grass", true, (on) => (wanted = on));
  animations.push(
    () => (meadow.visible = wanted && stage.orbit.range < (FARTHEST_RANGE * side) / 360),
  );
}
