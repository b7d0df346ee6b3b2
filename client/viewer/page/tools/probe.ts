// Shows the flow at a clicked point: its SH as a lobe, its velocity as an arrow, its twist as a ring.
import {
  ConeGeometry,
  CylinderGeometry,
  Group,
  IcosahedronGeometry,
  Mesh,
  MeshBasicMaterial,
  TorusGeometry,
  Uniform,
  Vector3,
  Vector4,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import { element, write } from "../dom";
import { ask, poll, type Triple } from "../host";
import { Pass } from "../stage";
import type { View } from "../view";

const TWIST_SECONDS = 0.1;
const SOURCES = ["nothing yet", "a tile", "a solid", "the weather", "a liquid", "a gas"];
const UP = new Vector3(0, 0, 1);

interface Reading {
  twistAccel: number[];
  intensity: number[];
  density: number;
  velocity: Triple;
  source: number;
  level: number;
}

// The lobe's radius is the gust toward each direction, over their mean.
const lobeShaders = {
  transparent: true,
  vertexShader: `
    uniform vec4 low, high;
    uniform float constant;
    void main() {
      LwFlow flow = LwFlow(vec3(0.0), 1.0, vec3(0.0), constant, low, high);
      radius = lwGustSpeed(flow, position) / sqrt(max(0.28209479 * constant, 1e-4));
      place = (modelMatrix * vec4(0.5 * radius * position, 1.0)).xyz;
      gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.0);
    }`,
  fragmentShader: `
    void main() {
      float facing = abs(dot(normalize(cross(dFdx(place), dFdy(place))), normalize(place - cameraPosition)));
      vec3 colour = mix(vec3(0.25, 0.45, 1.0), vec3(1.0, 0.45, 0.55), smoothstep(0.7, 1.3, radius));
      gl_FragColor = vec4(colour * (0.6 + 0.5 * facing), 0.88);
    }`,
};

class Marker {
  readonly group = new Group();
  private readonly intensity = {
    constant: new Uniform(0),
    low: new Uniform(new Vector4()),
    high: new Uniform(new Vector4()),
  };
  private readonly arrow: Mesh;
  private readonly ring: Mesh;

  constructor({ stage }: View) {
    const shaft = new CylinderGeometry(0.025, 0.025, 1.3).translate(0, 0.65, 0);
    const head = new ConeGeometry(0.1, 0.3).translate(0, 1.45, 0);
    const arrow = mergeGeometries([shaft, head]).rotateX(Math.PI / 2);
    this.arrow = new Mesh(arrow, new MeshBasicMaterial());
    // Its tip shows which way the air turns.
    const hoop = new TorusGeometry(0.95, 0.02, 6, 48, 1.75 * Math.PI).rotateZ(Math.PI / 4);
    const tip = new ConeGeometry(0.08, 0.24).translate(0.95, 0.1, 0);
    this.ring = new Mesh(mergeGeometries([hoop, tip]), new MeshBasicMaterial({ color: 0xffc862 }));
    const lobe = stage.material(
      { ...lobeShaders, uniforms: this.intensity },
      "varying vec3 place; varying float radius;",
    );
    this.group.add(new Mesh(new IcosahedronGeometry(1, 7), lobe), this.arrow, this.ring);
    stage.add(this.group, Pass.clear, 40).visible = false;
  }

  show(intensity: number[], velocity: Vector3, twist: Vector3): void {
    this.intensity.constant.value = intensity[0];
    this.intensity.low.value.fromArray(intensity, 1);
    this.intensity.high.value.fromArray(intensity, 5);
    for (const [mesh, axis] of [
      [this.arrow, velocity],
      [this.ring, twist],
    ] as const) {
      mesh.visible = axis.length() > 1e-4;
      if (mesh.visible) mesh.quaternion.setFromUnitVectors(UP, axis.clone().normalize());
    }
    this.group.visible = true;
  }
}

function describe(at: Triple, reading: Reading, velocity: Vector3, twist: Vector3): void {
  const degrees = (2 * Math.asin(Math.min(twist.length(), 1)) * 180) / Math.PI;
  const gusts = Math.sqrt(Math.max(reading.intensity[0], 0) / Math.sqrt(4 * Math.PI));
  write("probe-place", `At ${at.map((metres) => metres.toFixed(0)).join(", ")}`);
  write("probe-speed", `${velocity.length().toFixed(2)} m/s`);
  write("probe-gusts", `${gusts.toFixed(2)} m/s`);
  write("probe-twist", `${(degrees / TWIST_SECONDS).toFixed(1)}°/s`);
  write("probe-density", reading.density.toFixed(3));
  write(
    "probe-source",
    SOURCES[reading.source] + (reading.source === 1 ? `, level ${reading.level}` : ""),
  );
  element("probe").hidden = false;
}

export function probe(view: View): void {
  const { stage, ground, link } = view;
  const marker = new Marker(view);
  const { position, scale } = marker.group;
  let placed = false;
  view.tools.push({
    name: "Inspect",
    hint: "Click to see the flow there. Drag to move, right-drag to turn, and scroll to zoom.",
    passive: true,
    use(point) {
      position
        .copy(point)
        .addScaledVector(UP, 0.06 * point.distanceTo(stage.orbit.camera.position));
      const height = position.z - ground.floorAt(point.x, point.y);
      link.places.set("probe", [ground.toWorld(position.clone().setZ(height))]);
      placed = true;
    },
  });
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    placed = marker.group.visible = false;
    element("probe").hidden = true;
    link.places.delete("probe");
  });
  view.animations.push(() =>
    scale.setScalar(0.05 * position.distanceTo(stage.orbit.camera.position)),
  );
  poll(0.1, async () => {
    const at = ground.toWorld(position);
    const reading = placed ? await ask<Reading>("probe", { at }) : null;
    if (reading === null || !placed) return;
    const velocity = new Vector3(...reading.velocity);
    const twist = new Vector3().fromArray(reading.twistAccel, 1);
    marker.show(reading.intensity, velocity, twist);
    describe(at, reading, velocity, twist);
  });
}
