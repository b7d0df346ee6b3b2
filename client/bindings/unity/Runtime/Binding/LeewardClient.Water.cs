using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        public LwStatus QueryWater(ReadOnlySpan<LwPoint> points, Span<LwWater> waters,
            LwSampleOptions? options = null, Span<LwFlow> flows = default(Span<LwFlow>))
        {
            Require(nameof(waters), waters.Length, points.Length);
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwPoint* at = &MemoryMarshal.GetReference(points))
            fixed (LwWater* to = &MemoryMarshal.GetReference(waters))
            fixed (LwFlow* flow = &MemoryMarshal.GetReference(flows))
            {
                return Native.lw_query_water(Handle, &given, at, Count(points.Length), to,
                    (LwFlow*)Optional(nameof(flows), flow, flows.Length, points.Length));
            }
        }

        public LwStatus QueryShore(ReadOnlySpan<LwPoint> points, Span<LwShore> shores,
            LwSampleOptions? options = null)
        {
            Require(nameof(shores), shores.Length, points.Length);
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwPoint* at = &MemoryMarshal.GetReference(points))
            fixed (LwShore* to = &MemoryMarshal.GetReference(shores))
            {
                return Native.lw_query_shore(Handle, &given, at, Count(points.Length), to);
            }
        }

        /// <summary>The probes replace those of `hull`.</summary>
        public LwStatus LoadHull(ReadOnlySpan<LwHullProbe> probes, LwHull hull, out LwHullLoad load,
            LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            load = new LwHullLoad { Size = (uint)sizeof(LwHullLoad) };
            fixed (LwHullProbe* first = &MemoryMarshal.GetReference(probes))
            fixed (LwHullLoad* to = &load)
            {
                hull.Probes = first;
                hull.ProbeCount = (uint)probes.Length;
                return Native.lw_load_hull(Handle, &given, &hull, to);
            }
        }

        /// <summary>With no texels, it only fills `ocean`.</summary>
        public LwStatus FillOceanTextures(out LwOcean ocean,
            Span<float> texels = default(Span<float>), LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            ocean = new LwOcean { Size = (uint)sizeof(LwOcean) };
            fixed (LwOcean* layout = &ocean)
            fixed (float* to = &MemoryMarshal.GetReference(texels))
            {
                return Native.lw_fill_ocean_textures(
                    Handle, &given, layout, texels.IsEmpty ? null : to, Count(texels.Length));
            }
        }
    }
}
