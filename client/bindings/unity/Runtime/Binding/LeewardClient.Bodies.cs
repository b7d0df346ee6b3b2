using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        /// <summary>
        /// Each body has a name, and takes the next PartCount of `parts`. With none, it keeps those
        /// that it has. Each mesh takes the next of `meshes`, and each foil the next CurveCount of
        /// `curves`.
        /// </summary>
        public LwStatus SetBodies(ReadOnlySpan<LwBody> bodies, ReadOnlySpan<string> names,
            ReadOnlySpan<LwPart> parts, out ulong firstId,
            ReadOnlySpan<string> meshes = default(ReadOnlySpan<string>),
            ReadOnlySpan<LwFoilPoint> curves = default(ReadOnlySpan<LwFoilPoint>))
        {
            Require(nameof(names), names.Length, bodies.Length);
            int room = checked(bodies.Length * sizeof(LwBody) + parts.Length * sizeof(LwPart) +
                Utf8.Room(names) + Utf8.Room(meshes));
            firstId = 0;
            fixed (byte* start = Utf8.Scratch(room))
            fixed (LwFoilPoint* curve = &MemoryMarshal.GetReference(curves))
            fixed (ulong* to = &firstId)
            {
                var bodyCopies = (LwBody*)start;
                var partCopies = (LwPart*)(bodyCopies + bodies.Length);
                var next = (byte*)(partCopies + parts.Length);
                bodies.CopyTo(new Span<LwBody>(bodyCopies, bodies.Length));
                parts.CopyTo(new Span<LwPart>(partCopies, parts.Length));
                int taken = 0;
                for (int i = 0; i < bodies.Length; ++i)
                {
                    bodyCopies[i].Name = Utf8.Write(names[i], ref next);
                    bodyCopies[i].Parts = bodyCopies[i].PartCount > 0 ? partCopies + taken : null;
                    taken = checked(taken + (int)bodyCopies[i].PartCount);
                }
                Require(nameof(parts), parts.Length, taken);
                Attach(partCopies, parts.Length, meshes, curve, curves.Length, ref next);
                return Native.lw_set_bodies(Handle, bodyCopies, Count(bodies.Length), to);
            }
        }

        public LwStatus RemoveBody(string name, out ulong id)
        {
            id = 0;
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name)))
            fixed (ulong* to = &id)
            {
                byte* next = start;
                return Native.lw_remove_body(Handle, Utf8.Write(name, ref next), to);
            }
        }

        /// <summary>With no owner, it takes the client's own body, or else any owner's.</summary>
        public LwStatus GetBodyLoad(string name, double stepS, out LwBodyLoad load,
            string owner = null, LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            load = new LwBodyLoad { Size = (uint)sizeof(LwBodyLoad) };
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name) + Utf8.Room(owner)))
            fixed (LwBodyLoad* to = &load)
            {
                byte* next = start;
                return Native.lw_body_load(Handle, &given, Utf8.Write(owner, ref next),
                    Utf8.Write(name, ref next), stepS, to);
            }
        }

        /// <summary>`count` says how many there are, also when they do not fit.</summary>
        public LwStatus ListBodies(Span<LwBodyInfo> bodies, out int count,
            LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            UIntPtr found = UIntPtr.Zero;
            fixed (LwBodyInfo* to = &MemoryMarshal.GetReference(bodies))
            {
                if (!bodies.IsEmpty) to->Size = (uint)sizeof(LwBodyInfo);
                LwStatus status =
                    Native.lw_list_bodies(Handle, &given, to, Count(bodies.Length), &found);
                count = (int)found;
                return status;
            }
        }

        /// <summary>`count` says how many there are, also when they do not fit.</summary>
        public LwStatus ListParts(uint id, Span<LwPart> parts, out int count)
        {
            UIntPtr found = UIntPtr.Zero;
            fixed (LwPart* to = &MemoryMarshal.GetReference(parts))
            {
                if (!parts.IsEmpty) to->Size = (uint)sizeof(LwPart);
                LwStatus status = Native.lw_list_parts(Handle, id, to, Count(parts.Length), &found);
                count = (int)found;
                return status;
            }
        }

        static void Attach(LwPart* parts, int count, ReadOnlySpan<string> meshes,
            LwFoilPoint* curves, int pointCount, ref byte* next)
        {
            int files = 0, points = 0;
            for (LwPart* part = parts; part < parts + count; ++part)
            {
                part->Mesh = null;
                if (part->Kind == LwPartKind.Mesh && ++files <= meshes.Length)
                    part->Mesh = Utf8.Write(meshes[files - 1], ref next);
                part->Curve = part->CurveCount > 0 ? curves + points : null;
                points = checked(points + (int)part->CurveCount);
            }
            Require(nameof(meshes), meshes.Length, files);
            Require(nameof(curves), pointCount, points);
        }
    }
}
