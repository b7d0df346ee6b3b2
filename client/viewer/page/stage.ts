// Draws the scene. What is opaque goes to a texture first, so that water and smoke can look into it.
import {
  AlwaysDepth,
  DataTexture,
  DepthTexture,
  HalfFloatType,
  Matrix4,
  Mesh,
  type Object3D,
  OrthographicCamera,
  PlaneGeometry,
  RedFormat,
  Scene,
  ShaderMaterial,
  type ShaderMaterialParameters,
  type Texture,
  Uniform,
  Vector2,
  Vector3,
  Vector4,
  WebGLRenderer,
  WebGLRenderTarget,
} from "three";

import leeward from "../../shaders/leeward.glsl";
import { Orbit } from "./camera";
import common from "./common.glsl";
import type { Ground } from "./ground";
import { boxTexture, filtered } from "./textures";

/** An opaque shader gives light, and a clear one the screen's values. A caster moves only in an edit. */
export const Pass = { opaque: 0, clear: 1, caster: 2 };

/** Those of common.glsl. */
class SharedUniforms {
  readonly time = new Uniform(0);
  readonly range = new Uniform(1);
  readonly focus = new Uniform(new Vector3());
  readonly sun = new Uniform(new Vector3(-0.3, -0.85, 0.42).normalize());
  readonly viewport = new Uniform(new Vector2());
  readonly nearFar = new Uniform(new Vector2());
  readonly shadows = new Uniform<Texture | null>(null);
  readonly toShadows = new Uniform(new Matrix4());
  readonly sceneColours = new Uniform<Texture | null>(null);
  readonly sceneDepths = new Uniform<Texture | null>(null);
  readonly windFlows = new Uniform(boxTexture(1, 1, 4));
  readonly windGusts = new Uniform(boxTexture(1, 1, 1));
  readonly windCorner = new Uniform(new Vector3());
  readonly windSize = new Uniform(new Vector3(1, 1, 1));
  readonly seaLevel: Uniform<number>;
  readonly extent: Uniform<number>;
  readonly groundSize: Uniform<Vector2>;
  readonly heightFrame: Uniform<Vector4>;
  readonly heights: Uniform<Texture>;

  constructor({ seaLevel, extent, size, first, geometry }: Ground) {
    const { heights, columns, rows, spacing } = geometry;
    this.seaLevel = new Uniform(seaLevel);
    this.extent = new Uniform(extent);
    this.groundSize = new Uniform(size);
    this.heightFrame = new Uniform(new Vector4(first.x, first.y, spacing[0], spacing[1]));
    this.heights = new Uniform(filtered(new DataTexture(heights, columns, rows, RedFormat)));
  }
}

function wantsDetail(renderer: WebGLRenderer): boolean {
  const asked = new URLSearchParams(location.search).get("quality");
  const gl = renderer.getContext();
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const name = String(gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  return asked === null
    ? !/swiftshader|llvmpipe|software|basic render/i.test(name)
    : asked === "high";
}

export class Stage {
  readonly orbit: Orbit;
  readonly uniforms: SharedUniforms;
  /** False where WebGL runs in software. */
  readonly detailed: boolean;

  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly opaque: WebGLRenderTarget;
  private shadows?: WebGLRenderTarget;

  constructor(
    readonly canvas: HTMLCanvasElement,
    private readonly ground: Ground,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true, stencil: true });
    for (const name of ["OES_texture_float_linear", "EXT_color_buffer_float"]) {
      if (!this.renderer.extensions.has(name)) throw new Error(`its WebGL lacks ${name}`);
    }
    // The shadows would be lost with the context.
    canvas.addEventListener("webglcontextrestored", () => location.reload());
    this.detailed = wantsDetail(this.renderer);
    this.orbit = new Orbit(canvas, ground);
    this.uniforms = new SharedUniforms(ground);
    this.opaque = new WebGLRenderTarget(1, 1, {
      type: HalfFloatType,
      samples: this.detailed ? 4 : 0,
      depthTexture: new DepthTexture(1, 1),
    });
    this.addBackdrop();
    ground.listeners.push(() => (this.uniforms.heights.value.needsUpdate = true));
  }

  /** Both shaders get leeward.glsl and common.glsl, and then `shared`. */
  material(parameters: ShaderMaterialParameters, shared = ""): ShaderMaterial {
    const [vertexShader, fragmentShader] = [parameters.vertexShader, parameters.fragmentShader].map(
      (text) => [leeward, common, shared, text].join("\n"),
    );
    const uniforms = { ...this.uniforms, ...parameters.uniforms };
    return new ShaderMaterial({ ...parameters, uniforms, vertexShader, fragmentShader });
  }

  /** In the clear pass, a lower order draws first. */
  add<Thing extends Object3D>(thing: Thing, pass: number, order = 0): Thing {
    thing.traverse((part) => {
      part.layers.set(pass);
      if (pass === Pass.caster) part.layers.enable(Pass.opaque);
      part.frustumCulled = false;
      part.renderOrder = order;
    });
    this.scene.add(thing);
    return thing;
  }

  /** Draws what `make` adds, and makes it again after each edit of the ground. */
  addForGround(make: () => Mesh[]): void {
    let meshes: Mesh[] = [];
    this.ground.follow(() => {
      for (const mesh of meshes) mesh.removeFromParent().geometry.dispose();
      meshes = make();
    });
  }

  /** Call it with every caster in place. */
  castShadows(): void {
    const { size, world } = this.ground;
    const middle = new Vector3(size.x / 2, size.y / 2, (world.low[2] + world.high[2]) / 2);
    const reach = Math.hypot(size.x, size.y, world.high[2] - world.low[2]) / 2;
    const camera = new OrthographicCamera(-reach, reach, reach, -reach, -reach, reach);
    camera.up.set(0, 0, 1);
    camera.position.copy(middle);
    camera.lookAt(middle.sub(this.uniforms.sun.value));
    camera.layers.set(Pass.caster);
    const side = this.detailed ? 4096 : 1024;
    this.shadows ??= new WebGLRenderTarget<Texture>(side, side, {
      depthTexture: new DepthTexture(side, side),
    });
    this.uniforms.shadows.value = null;
    // Outside the shadows' box, so that this pass looks none up.
    this.uniforms.toShadows.value.makeScale(0, 0, 0).setPosition(9, 9, 9);
    this.renderer.setRenderTarget(this.shadows);
    this.renderer.render(this.scene, camera);
    this.uniforms.shadows.value = this.shadows.depthTexture;
    this.uniforms.toShadows.value.copy(camera.projectionMatrix).multiply(camera.matrixWorldInverse);
  }

  draw(seconds: number): void {
    const { renderer, uniforms, opaque } = this;
    const { camera } = this.orbit;
    this.fit();
    this.orbit.update(seconds);
    uniforms.time.value = (uniforms.time.value + seconds) % 3600;
    uniforms.focus.value.copy(this.orbit.focus);
    uniforms.range.value = this.orbit.range;
    uniforms.nearFar.value.set(camera.near, camera.far);
    for (const pass of [Pass.opaque, Pass.clear]) {
      const second = pass === Pass.clear;
      uniforms.sceneColours.value = second ? opaque.texture : null;
      uniforms.sceneDepths.value = second ? opaque.depthTexture : null;
      camera.layers.set(pass);
      renderer.setRenderTarget(second ? null : opaque);
      renderer.render(this.scene, camera);
    }
  }

  private fit(): void {
    const ratio = this.detailed ? Math.min(devicePixelRatio, 1.5) : 0.6;
    const size = new Vector2(innerWidth, innerHeight).multiplyScalar(ratio).ceil();
    if (size.equals(this.uniforms.viewport.value) || size.x * size.y === 0) return;
    this.uniforms.viewport.value.copy(size);
    this.renderer.setSize(size.x, size.y, false);
    this.opaque.setSize(size.x, size.y);
    this.orbit.camera.aspect = size.x / size.y;
  }

  private addBackdrop(): void {
    const material = this.material({
      depthFunc: AlwaysDepth,
      vertexShader: "void main() { gl_Position = vec4(position.xy, 0.0, 1.0); }",
      fragmentShader: `
        void main() {
          ivec2 pixel = ivec2(gl_FragCoord.xy);
          gl_FragColor = vec4(display(texelFetch(sceneColours, pixel, 0).rgb), 1.0);
          gl_FragDepth = texelFetch(sceneDepths, pixel, 0).r;
        }`,
    });
    this.add(new Mesh(new PlaneGeometry(2, 2), material), Pass.clear, -100);
  }
}
