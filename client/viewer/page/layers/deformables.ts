// Cloth, rope, hair and soft bodies, and a tool that drags them.
import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  Mesh,
  Plane,
  type Ray,
  type ShaderMaterial,
  Uniform,
  Vector3,
} from "three";

import { ask, poll, type Triple } from "../host";
import { Pass } from "../stage";
import { positionOf } from "../tools/emitters";
import type { Drag, View } from "../view";
import { type Drawn, keepDrawn } from "./volumes";

interface Deformable {
  id: number;
  name: string;
  kind: number;
  radius: number;
  origin: Triple;
  vertices: Float32Array;
  normals: Float32Array;
  rests: Float32Array;
  corners: Uint32Array;
}

const Kind = { cloth: 1, rope: 2, hair: 3, soft: 4 };
const COLOURS: Record<number, Vector3 | undefined> = {
  [Kind.cloth]: new Vector3(0.62, 0.03, 0.03),
  [Kind.rope]: new Vector3(0.3, 0.19, 0.08),
  [Kind.hair]: new Vector3(0.16, 0.05, 0.015),
  [Kind.soft]: new Vector3(0.55, 0.2, 0.02),
};
const PICK_RADIANS = 0.04;
const LEAST_RADIANS = 0.0012;
const GRAB_PERIOD_MS = 80;

// Cloth has stripes, and a soft body a chequer, so that stretching shows.
const shaders = {
  side: DoubleSide,
  vertexShader: `
    attribute vec3 rest;
    void main() {
      place = (modelMatrix * vec4(position, 1.0)).xyz;
      outward = normal;
      pattern = rest / band;
      gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
    }`,
  fragmentShader: `
    void main() {
      vec3 normal = normalize(outward + 1e-6), cell = floor(pattern + 0.01);
      if (dot(normal, cameraPosition - place) < 0.0) normal = -normal;
      vec3 albedo = colour;
      if (kind == ${Kind.cloth}) albedo = mix(colour, vec3(0.75, 0.72, 0.66), mod(cell.z, 2.0));
      if (kind == ${Kind.soft}) albedo *= 1.0 - 0.35 * mod(cell.x + cell.y + cell.z, 2.0);
      vec3 light = lit(albedo, place, normal, 1.1);
      if (kind == ${Kind.cloth}) light += 0.35 * lit(albedo, place, -normal, 0.0);
      gl_FragColor = vec4(hazy(light, place), 1.0);
    }`,
};

/** Each link becomes a strip that faces the eye, and is at least a pixel or so wide. */
function ribbons({ vertices, corners, radius }: Deformable, eye: Vector3): BufferGeometry {
  const places: number[] = [];
  const normals: number[] = [];
  for (let link = 0; link < corners.length; link += 2) {
    const ends = [0, 1].map((end) => new Vector3().fromArray(vertices, 3 * corners[link + end]));
    const sight = eye.clone().sub(ends[0]);
    const side = ends[1].clone().sub(ends[0]).cross(sight).normalize();
    const half = Math.max(radius, LEAST_RADIANS * sight.length());
    sight.normalize();
    for (const corner of [0, 1, 2, 2, 1, 3]) {
      const sign = corner % 2 === 0 ? 1 : -1;
      places.push(...ends[corner >> 1].clone().addScaledVector(side, sign * half));
      normals.push(...sight.clone().addScaledVector(side, sign));
    }
  }
  return new BufferGeometry()
    .setAttribute("position", new BufferAttribute(new Float32Array(places), 3))
    .setAttribute("normal", new BufferAttribute(new Float32Array(normals), 3));
}

class DrawnDeformable implements Drawn<Deformable> {
  private readonly uniforms = {
    colour: new Uniform(new Vector3()),
    kind: new Uniform(0),
    band: new Uniform(1),
  };
  private readonly mesh: Mesh<BufferGeometry, ShaderMaterial>;

  constructor(private readonly view: View) {
    const material = view.stage.material(
      { ...shaders, uniforms: this.uniforms },
      "uniform vec3 colour; uniform int kind; uniform float band; varying vec3 place, outward, pattern;",
    );
    this.mesh = view.stage.add(new Mesh(new BufferGeometry(), material), Pass.opaque);
  }

  update(body: Deformable): void {
    const { mesh, uniforms, view } = this;
    const heights = body.rests.filter((_, index) => index % 3 === 2).sort();
    uniforms.band.value = Math.max((heights[heights.length - 1] - heights[0]) / 5, 0.01);
    uniforms.colour.value = COLOURS[body.kind] ?? new Vector3();
    uniforms.kind.value = body.kind;
    mesh.position.copy(view.ground.toScene(body.origin));
    mesh.geometry.dispose();
    mesh.geometry =
      body.kind === Kind.rope || body.kind === Kind.hair
        ? ribbons(body, view.stage.orbit.camera.position.clone().sub(mesh.position))
        : new BufferGeometry()
            .setAttribute("position", new BufferAttribute(body.vertices, 3))
            .setAttribute("normal", new BufferAttribute(body.normals, 3))
            .setAttribute("rest", new BufferAttribute(body.rests, 3))
            .setIndex(new BufferAttribute(body.corners, 1));
  }

  remove(): void {
    this.mesh.removeFromParent();
    this.mesh.geometry.dispose();
    this.mesh.material.dispose();
  }
}

/** Takes the vertex that is nearest the pointer, and keeps it at its distance from the eye. */
function grab(view: View, bodies: Deformable[], ray: Ray): Drag | undefined {
  let [least, deformable, vertex] = [PICK_RADIANS, "", 0];
  const target = new Vector3();
  for (const body of bodies) {
    const origin = view.ground.toScene(body.origin);
    for (let index = 0; 3 * index < body.vertices.length; ++index) {
      const place = new Vector3().fromArray(body.vertices, 3 * index).add(origin);
      const angle = ray.distanceToPoint(place) / place.distanceTo(ray.origin);
      if (angle >= least) continue;
      [least, deformable, vertex] = [angle, body.name, index];
      target.copy(place);
    }
  }
  if (deformable === "") return undefined;
  const plane = new Plane().setFromNormalAndCoplanarPoint(ray.direction, target);
  const pull = (): void =>
    view.link.send({ grab: { deformable, vertex, targetM: positionOf(view, target) } });
  const timer = setInterval(pull, GRAB_PERIOD_MS);
  return {
    move: (to) => void to.intersectPlane(plane, target),
    end: () => {
      clearInterval(timer);
      view.link.send({ grab: { deformable } });
    },
  };
}

export function deformables(view: View): void {
  if (!view.ground.world.layers.deformables) return;
  const draw = keepDrawn(() => new DrawnDeformable(view));
  let bodies: Deformable[] = [];
  poll(1 / 60, async () => {
    bodies = (await ask<{ deformables: Deformable[] }>("deformables")).deformables;
    draw(bodies);
  });
  view.tools.push({
    name: "Drag",
    hint: "Drag cloth, a rope or a soft body.",
    drag: (ray) => grab(view, bodies, ray),
  });
}
