// Wet surfaces: each one's mesh under the library's texture, its drips, and a tool that splashes it.
import {
  BufferAttribute,
  BufferGeometry,
  DataTexture,
  DoubleSide,
  Mesh,
  Points,
  RepeatWrapping,
  RGFormat,
  Uniform,
  Vector4,
} from "three";

import type { SurfaceMesh } from "../ground";
import { ask, poll, type SurfaceInstance, type Triple } from "../host";
import { Pass } from "../stage";
import { filtered } from "../textures";
import { positionOf } from "../tools/emitters";
import type { View } from "../view";

interface Surface {
  id: number;
  side: number;
  revision: number;
  position: Triple;
  rotation: [number, number, number, number];
  drips: Float32Array;
  texels?: Float32Array;
}

/** By preset. The fourth number is how much of the surface the colour hides. */
const LIQUIDS = [
  new Vector4(0.1, 0.16, 0.24, 0.62),
  new Vector4(0.11, 0.06, 0.025, 1),
  new Vector4(0.02, 0.2, 0.75, 1),
  new Vector4(0.28, 0.004, 0.006, 1),
];

const skinShaders = {
  side: DoubleSide,
  // It may be the skin of a solid.
  polygonOffset: true,
  polygonOffsetFactor: -1,
  polygonOffsetUnits: -2,
  vertexShader: `
    void main() {
      place = (modelMatrix * vec4(position, 1.0)).xyz;
      texel = uv;
      gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
    }`,
  fragmentShader: `
    void main() {
      vec2 wet = texture(wetness, texel).rg;
      vec3 normal = normalize(cross(dFdx(place), dFdy(place))), sight = normalize(place - cameraPosition);
      float film = sqrt(wet.r), cover = 1.0 - (1.0 - film) * (1.0 - 0.75 * smoothstep(0.0, 0.8, wet.g));
      vec3 albedo = mix(vec3(0.36, 0.31, 0.25), liquid.rgb, min(cover * (0.4 + liquid.a), 1.0));
      float gloss = film * (0.05 + pow(1.0 + dot(sight, normal), 5.0));
      vec3 light = lit(albedo, place, normal, 1.1) + gloss * clearSky(reflect(sight, normal));
      gl_FragColor = vec4(hazy(light, place), 1.0);
    }`,
};

const dripShaders = {
  vertexShader: `
    void main() {
      float age = fract(1.7 * time + random3(40.0 * position.xy).x);
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position - vec3(0.0, 0.0, 1.7 * age * age), 1.0);
      gl_PointSize = max(0.015 * projectionMatrix[1][1] * viewport.y / gl_Position.w, 1.5);
    }`,
  fragmentShader: `
    void main() { gl_FragColor = vec4(display(mix(vec3(1.5), 2.0 * liquid.rgb, liquid.a * liquid.a)), 1.0); }`,
};

class DrawnSurface {
  readonly skin: Mesh;
  private readonly drips: Points;
  private readonly wetness = new Uniform(filtered(new DataTexture(new Float32Array(4))));

  constructor(
    private readonly view: View,
    instance: SurfaceInstance,
    mesh: SurfaceMesh,
  ) {
    const liquid = new Uniform(LIQUIDS[instance.preset - 1] ?? LIQUIDS[0]);
    const [skin, drips] = [skinShaders, dripShaders].map((shaders) =>
      view.stage.material(
        { ...shaders, uniforms: { wetness: this.wetness, liquid } },
        "uniform sampler2D wetness; uniform vec4 liquid; varying vec3 place; varying vec2 texel;",
      ),
    );
    const shape = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(mesh.vertices, 3))
      .setAttribute("uv", new BufferAttribute(mesh.uvs, 2))
      .setIndex(new BufferAttribute(mesh.triangles, 1));
    this.skin = view.stage.add(new Mesh(shape, skin), Pass.opaque);
    this.drips = view.stage.add(new Points(new BufferGeometry(), drips), Pass.clear);
    this.update(undefined);
  }

  update(surface: Surface | undefined): void {
    this.skin.visible = this.drips.visible = surface !== undefined;
    if (surface === undefined) return;
    const [w, x, y, z] = surface.rotation;
    this.skin.quaternion.set(x, y, z, w);
    this.drips.position.copy(this.skin.position.copy(this.view.ground.toScene(surface.position)));
    const places = surface.drips.filter((_, index) => index % 4 < 3);
    this.drips.geometry.dispose();
    this.drips.geometry = new BufferGeometry().setAttribute(
      "position",
      new BufferAttribute(places, 3),
    );
    if (surface.texels === undefined) return;
    const texture = filtered(new DataTexture(surface.texels, surface.side, surface.side, RGFormat));
    texture.wrapS = texture.wrapT = RepeatWrapping;
    this.wetness.value.dispose();
    this.wetness.value = texture;
  }
}

export function surfaces(view: View): void {
  const { ground, link, stage } = view;
  if (ground.world.surfaces.length === 0) return;
  const drawings = new Map<number, DrawnSurface>();
  for (const instance of ground.world.surfaces) {
    const mesh = ground.geometry.surfaces.at(instance.mesh);
    if (mesh === undefined || mesh.triangles.length === 0) continue;
    const drawing = new DrawnSurface(view, instance, mesh);
    drawings.set(instance.id, drawing);
    view.targets.push(drawing.skin);
  }
  const revisions: Record<number, number> = {};
  poll(1 / 30, async () => {
    const { surfaces } = await ask<{ surfaces: Surface[] }>("surfaces", revisions);
    for (const { id, revision } of surfaces) revisions[id] = revision;
    for (const [id, drawing] of drawings) drawing.update(surfaces.find((each) => each.id === id));
  });
  view.tools.push({
    name: "Splash",
    hint: "Click a wet surface to splash it.",
    use: (point) => {
      const radiusM = Math.min(0.03 * stage.orbit.range, 2);
      const direction = { ...point.clone().sub(stage.orbit.camera.position) };
      link.send({
        splash: { positionM: positionOf(view, point), radiusM, litres: radiusM ** 2, direction },
      });
    },
  });
}
