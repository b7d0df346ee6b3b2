using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        /// <summary>The mean wind.</summary>
        public LwStatus SampleVelocity(ReadOnlySpan<LwPoint> points,
            Span<LwVector> velocities, LwSampleOptions? options = null,
            Span<LwSampleInfo> infos = default(Span<LwSampleInfo>))
        {
            Require(nameof(velocities), velocities.Length, points.Length);
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwPoint* at = &MemoryMarshal.GetReference(points))
            fixed (LwVector* to = &MemoryMarshal.GetReference(velocities))
            fixed (LwSampleInfo* info = &MemoryMarshal.GetReference(infos))
            {
                return Native.lw_sample_velocity(Handle, &given, at, Count(points.Length), to,
                    (LwSampleInfo*)Optional(nameof(infos), info, infos.Length, points.Length));
            }
        }

        /// <summary>The wind, with the gust of each place at this time.</summary>
        public LwStatus SampleGusty(ReadOnlySpan<LwPoint> points,
            Span<LwVector> velocities, LwSampleOptions? options = null,
            Span<LwSampleInfo> infos = default(Span<LwSampleInfo>))
        {
            Require(nameof(velocities), velocities.Length, points.Length);
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwPoint* at = &MemoryMarshal.GetReference(points))
            fixed (LwVector* to = &MemoryMarshal.GetReference(velocities))
            fixed (LwSampleInfo* info = &MemoryMarshal.GetReference(infos))
            {
                return Native.lw_sample_gusty(Handle, &given, at, Count(points.Length), to,
                    (LwSampleInfo*)Optional(nameof(infos), info, infos.Length, points.Length));
            }
        }

        /// <summary>The wind, with the typical gust toward each direction.</summary>
        public LwStatus SampleToward(
            ReadOnlySpan<LwPoint> points, ReadOnlySpan<LwVector> directions,
            Span<LwVector> velocities, LwSampleOptions? options = null,
            Span<LwSampleInfo> infos = default(Span<LwSampleInfo>))
        {
            Require(nameof(directions), directions.Length, points.Length);
            Require(nameof(velocities), velocities.Length, points.Length);
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwPoint* at = &MemoryMarshal.GetReference(points))
            fixed (LwVector* toward = &MemoryMarshal.GetReference(directions))
            fixed (LwVector* to = &MemoryMarshal.GetReference(velocities))
            fixed (LwSampleInfo* info = &MemoryMarshal.GetReference(infos))
            {
                return Native.lw_sample_toward(Handle, &given, at, toward, Count(points.Length), to,
                    (LwSampleInfo*)Optional(nameof(infos), info, infos.Length, points.Length));
            }
        }

        /// <summary>The raw dual quaternion, spherical harmonics and density.</summary>
        public LwStatus SampleFlow(ReadOnlySpan<LwPoint> points,
            Span<LwFlow> flows, LwSampleOptions? options = null,
            Span<LwSampleInfo> infos = default(Span<LwSampleInfo>))
        {
            Require(nameof(flows), flows.Length, points.Length);
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwPoint* at = &MemoryMarshal.GetReference(points))
            fixed (LwFlow* to = &MemoryMarshal.GetReference(flows))
            fixed (LwSampleInfo* info = &MemoryMarshal.GetReference(infos))
            {
                return Native.lw_sample_flow(Handle, &given, at, Count(points.Length), to,
                    (LwSampleInfo*)Optional(nameof(infos), info, infos.Length, points.Length));
            }
        }

        /// <summary>For a world that is a graph. Every output is optional.</summary>
        public LwStatus SampleCells(ReadOnlySpan<int> cells, Span<LwVector> velocities,
            Span<LwVector> gusty = default(Span<LwVector>),
            Span<LwFlow> flows = default(Span<LwFlow>), LwSampleOptions? options = null,
            Span<LwSampleInfo> infos = default(Span<LwSampleInfo>))
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            int count = cells.Length;
            fixed (int* ids = &MemoryMarshal.GetReference(cells))
            fixed (LwVector* mean = &MemoryMarshal.GetReference(velocities))
            fixed (LwVector* gust = &MemoryMarshal.GetReference(gusty))
            fixed (LwFlow* flow = &MemoryMarshal.GetReference(flows))
            fixed (LwSampleInfo* info = &MemoryMarshal.GetReference(infos))
            {
                return Native.lw_sample_cells(Handle, &given, ids, Count(count),
                    (LwVector*)Optional(nameof(velocities), mean, velocities.Length, count),
                    (LwVector*)Optional(nameof(gusty), gust, gusty.Length, count),
                    (LwFlow*)Optional(nameof(flows), flow, flows.Length, count),
                    (LwSampleInfo*)Optional(nameof(infos), info, infos.Length, count));
            }
        }

        /// <summary>
        /// Four floats a texel: the velocity, then 0 in the ground and 1 elsewhere.
        /// </summary>
        public LwStatus FillTexture(LwTexture texture, Span<float> texels, out LwPoint corner,
            LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            corner = default(LwPoint);
            fixed (float* to = &MemoryMarshal.GetReference(texels))
            fixed (LwPoint* lowest = &corner)
            {
                return Native.lw_fill_texture(
                    Handle, &given, &texture, to, Count(texels.Length), lowest);
            }
        }

        /// <summary>Four such textures, one after another, that hold the whole flow.</summary>
        public LwStatus FillFlowTextures(LwTexture texture, Span<float> texels, out LwPoint corner,
            LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            corner = default(LwPoint);
            fixed (float* to = &MemoryMarshal.GetReference(texels))
            fixed (LwPoint* lowest = &corner)
            {
                return Native.lw_fill_flow_textures(
                    Handle, &given, &texture, to, Count(texels.Length), lowest);
            }
        }
    }
}
