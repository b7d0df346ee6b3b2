using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        public LwStatus ListSurfaces(Span<LwSurface> surfaces, out int count,
            LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            UIntPtr written = UIntPtr.Zero;
            fixed (LwSurface* to = &MemoryMarshal.GetReference(surfaces))
            {
                LwStatus status =
                    Native.lw_list_surfaces(Handle, &given, to, Count(surfaces.Length), &written);
                count = (int)written;
                return status;
            }
        }

        /// <summary>`texels` holds two floats a texel.</summary>
        public LwStatus FillSurfaceTexture(uint id, uint side, Span<float> texels)
        {
            fixed (float* to = &MemoryMarshal.GetReference(texels))
                return Native.lw_fill_surface_texture(Handle, id, side, to, Count(texels.Length));
        }
    }
}
