using System;

namespace UnityEngine
{
    public enum TextureFormat { RGBAFloat = 20 }

    public enum TextureWrapMode { Repeat, Clamp }

    public class Texture : Object
    {
        public TextureWrapMode wrapMode { get; set; }
    }

    public sealed class Texture3D : Texture
    {
        internal readonly float[] staged, applied;

        public Texture3D(
            int width, int height, int depth, TextureFormat textureFormat, bool mipChain)
        {
            staged = new float[4 * width * height * depth];
            applied = new float[staged.Length];
        }

        public void SetPixelData<T>(T[] data, int mipLevel, int sourceDataStartIndex = 0) =>
            Array.Copy(data, sourceDataStartIndex, staged, 0, staged.Length);

        public void Apply(bool updateMipmaps) => staged.CopyTo(applied, 0);
    }

    public static class Shader
    {
        public static int PropertyToID(string name) => name.GetHashCode();
        public static void SetGlobalVector(int nameID, Vector4 value) =>
            Scene.Vectors[nameID] = value;
        public static void SetGlobalTexture(int nameID, Texture value) =>
            Scene.Textures[nameID] = value;
    }
}
