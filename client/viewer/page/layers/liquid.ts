// A volume's liquid or matter: the library's mesh, and its spray.
import {
  BufferAttribute,
  BufferGeometry,
  Group,
  InterleavedBuffer,
  InterleavedBufferAttribute,
  Mesh,
  Points,
  type ShaderMaterial,
  Uniform,
  Vector3,
} from "three";

import type { Triple } from "../host";
import { Pass } from "../stage";
import type { View } from "../view";
import type { Drawn, Volume } from "./volumes";
import waterLight from "./water_light.glsl";

export interface Liquid extends Volume {
  origin: Triple;
  vertices: Float32Array;
  normals: Float32Array;
  triangles: Uint32Array;
  drops: Float32Array;
}

const surfaceShaders = {
  vertexShader: `
    void main() {
      place = (modelMatrix * vec4(position, 1.0)).xyz;
      outward = normal;
      gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
    }`,
  // A steep surface is falling, and is drawn with air in it.
  fragmentShader: `${waterLight}
    void main() {
      vec3 normal = normalize(outward);
      vec3 streaks = fractal3(vec2(1.3 * (place.x + place.y), 0.3 * place.z + 2.0 * time) / cell * 0.6);
      float steep = smoothstep(0.98, 0.55, normal.z);
      float foam = steep * smoothstep(0.2, 0.7, streaks.x);
      gl_FragColor = vec4(waterLight(place, normalize(normal + 0.4 * steep * (streaks - 0.5)), foam, 0.9), 1.0);
    }`,
};

/** Water's spray, jelly, snow, sand and mud: a colour, how grainy it is, and how glossy. */
const LOOKS: [Triple, number, number][] = [
  [[0.93, 0.97, 1], 0, 0],
  [[0.6, 0.02, 0.1], 0, 1],
  [[0.5, 0.55, 0.66], 0.12, 0.05],
  [[0.5, 0.36, 0.18], 0.45, 0],
  [[0.075, 0.045, 0.025], 0.3, 0.5],
];

const matterShaders = {
  vertexShader: surfaceShaders.vertexShader,
  fragmentShader: `
    uniform float grain, gloss;
    void main() {
      vec3 noise = fractal3((place.xy + place.z * vec2(0.7, 1.3)) * 5.0 / cell) - 0.5;
      vec3 normal = normalize(normalize(outward) + grain * noise);
      vec3 mirrored = reflect(normalize(place - cameraPosition), normal);
      vec3 shine = gloss * (SUNLIGHT * pow(max(dot(mirrored, sun), 0.0), 60.0) + 0.05 * clearSky(mirrored));
      gl_FragColor = vec4(hazy(lit(tint * (1.0 + grain * noise.x), place, normal, 1.1) + shine, place), 1.0);
    }`,
};

const sprayShaders = {
  transparent: true,
  depthWrite: false,
  vertexShader: `
    void main() {
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      gl_PointSize = max(0.3 * cell * projectionMatrix[1][1] * viewport.y / gl_Position.w, 1.5);
    }`,
  fragmentShader: `
    void main() {
      gl_FragColor = vec4(tint, 0.7 * smoothstep(0.5, 0.1, length(gl_PointCoord - 0.5)));
    }`,
};

export class DrawnLiquid implements Drawn<Liquid> {
  private readonly cell = new Uniform(1);
  private readonly surface: Mesh<BufferGeometry, ShaderMaterial>;
  private readonly spray: Points<BufferGeometry, ShaderMaterial>;
  private readonly group: Group;

  constructor(
    private readonly view: View,
    material: number,
  ) {
    const [tint, grain, gloss] = LOOKS[material] ?? LOOKS[1];
    const uniforms = {
      cell: this.cell,
      tint: new Uniform(new Vector3(...tint)),
      grain: new Uniform(grain),
      gloss: new Uniform(gloss),
    };
    const [surface, spray] = [material > 0 ? matterShaders : surfaceShaders, sprayShaders].map(
      (shaders) =>
        view.stage.material(
          { ...shaders, uniforms },
          "uniform float cell; uniform vec3 tint; varying vec3 place, outward;",
        ),
    );
    this.surface = new Mesh(new BufferGeometry(), surface);
    this.spray = new Points(new BufferGeometry(), spray);
    this.group = view.stage.add(new Group().add(this.surface, this.spray), Pass.clear);
    if (material === 0) return;
    this.surface.layers.set(Pass.opaque);
    view.targets.push(this.surface);
  }

  update(liquid: Liquid): void {
    this.cell.value = liquid.spacing;
    this.group.position.copy(this.view.ground.toScene(liquid.origin));
    for (const part of [this.surface, this.spray]) part.geometry.dispose();
    this.surface.geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(liquid.vertices, 3))
      .setAttribute("normal", new BufferAttribute(liquid.normals, 3))
      .setIndex(new BufferAttribute(liquid.triangles, 1));
    const drops = new InterleavedBufferAttribute(new InterleavedBuffer(liquid.drops, 6), 3, 0);
    this.spray.geometry = new BufferGeometry().setAttribute("position", drops);
  }

  remove(): void {
    this.group.removeFromParent();
    this.view.targets = this.view.targets.filter((target) => target !== this.surface);
    for (const { geometry, material } of [this.surface, this.spray]) {
      geometry.dispose();
      material.dispose();
    }
  }
}
