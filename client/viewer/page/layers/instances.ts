import { type BufferGeometry, InstancedBufferGeometry } from "three";

/** Many copies of a shape, which a shader tells apart by gl_InstanceID or by attributes. */
export function instances(shape: BufferGeometry, count: number): InstancedBufferGeometry {
  const many = new InstancedBufferGeometry();
  many.index = shape.index;
  many.attributes = { ...shape.attributes };
  many.instanceCount = count;
  return many;
}
