// Float textures, which are filtered, and replaced whole.
import {
  Data3DTexture,
  DataTexture,
  FloatType,
  LinearFilter,
  type Texture,
  type Uniform,
} from "three";

export function filtered<Kind extends Texture>(texture: Kind): Kind {
  texture.type = FloatType;
  texture.minFilter = texture.magFilter = LinearFilter;
  texture.needsUpdate = true;
  return texture;
}

/** Several squares lie one over another. */
export function squareTexture(side: number, squares = 1): DataTexture {
  const texels = new Float32Array(4 * side * side * squares);
  return filtered(new DataTexture(texels, side, side * squares));
}

export function boxTexture(width: number, height: number, depth: number): Data3DTexture {
  const texels = new Float32Array(4 * width * height * depth);
  return filtered(new Data3DTexture(texels, width, height, depth));
}

export function upload(uniform: Uniform<DataTexture | Data3DTexture>, texels: Float32Array): void {
  uniform.value.image.data = texels;
  uniform.value.needsUpdate = true;
}
