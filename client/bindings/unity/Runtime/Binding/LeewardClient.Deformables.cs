using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        /// <summary>
        /// The pins replace those of `def`. `pinNames` and `pinBodies` may be empty, or else have a
        /// string or null for each pin.
        /// </summary>
        public LwStatus CreateDeformable(LwDeformableDef def, string name, ReadOnlySpan<LwPin> pins,
            out ulong id, ReadOnlySpan<string> pinNames = default(ReadOnlySpan<string>),
            ReadOnlySpan<string> pinBodies = default(ReadOnlySpan<string>), string description = null)
        {
            if (!pinNames.IsEmpty) Require(nameof(pinNames), pinNames.Length, pins.Length);
            if (!pinBodies.IsEmpty) Require(nameof(pinBodies), pinBodies.Length, pins.Length);
            int room = checked(pins.Length * sizeof(LwPin) + Utf8.Room(name) + Utf8.Room(pinNames) +
                Utf8.Room(pinBodies) + Utf8.Room(description));
            id = 0;
            fixed (byte* start = Utf8.Scratch(room))
            fixed (ulong* to = &id)
            {
                def.Pins = (LwPin*)start;
                def.PinCount = (uint)pins.Length;
                pins.CopyTo(new Span<LwPin>(start, pins.Length));
                var next = (byte*)(def.Pins + pins.Length);
                for (int i = 0; i < pins.Length; ++i)
                {
                    def.Pins[i].Name = pinNames.IsEmpty ? null : Utf8.Write(pinNames[i], ref next);
                    def.Pins[i].Body = pinBodies.IsEmpty ? null : Utf8.Write(pinBodies[i], ref next);
                }
                def.Name = Utf8.Write(name, ref next);
                def.Description = Utf8.Write(description, ref next);
                return Native.lw_create_deformable(Handle, &def, to);
            }
        }

        public LwStatus ListDeformables(Span<LwDeformable> deformables, out int count)
        {
            UIntPtr written = UIntPtr.Zero;
            fixed (LwDeformable* to = &MemoryMarshal.GetReference(deformables))
            {
                LwStatus status =
                    Native.lw_list_deformables(Handle, to, Count(deformables.Length), &written);
                count = (int)written;
                return status;
            }
        }

        /// <summary>`mesh` gets the counts and the origin, also when they do not fit.</summary>
        public LwStatus MeshDeformable(uint id, Span<LwVector> vertices, out LwDeformableMesh mesh,
            Span<uint> indices = default(Span<uint>),
            Span<LwVector> normals = default(Span<LwVector>),
            Span<LwVector> rests = default(Span<LwVector>), LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            int count = vertices.Length;
            fixed (LwVector* vertex = &MemoryMarshal.GetReference(vertices))
            fixed (LwVector* normal = &MemoryMarshal.GetReference(normals))
            fixed (LwVector* rest = &MemoryMarshal.GetReference(rests))
            fixed (uint* index = &MemoryMarshal.GetReference(indices))
            {
                var pinned = new LwDeformableMesh
                {
                    Size = (uint)sizeof(LwDeformableMesh),
                    VertexCapacity = (uint)count,
                    IndexCapacity = (uint)indices.Length,
                    Vertices = vertex,
                    Normals = (LwVector*)Optional(nameof(normals), normal, normals.Length, count),
                    Rests = (LwVector*)Optional(nameof(rests), rest, rests.Length, count),
                    Indices = indices.IsEmpty ? null : index,
                };
                LwStatus status = Native.lw_mesh_deformable(Handle, &given, id, &pinned);
                // The arrays may move from here on.
                mesh = pinned;
                mesh.Vertices = mesh.Normals = mesh.Rests = null;
                mesh.Indices = null;
                return status;
            }
        }

        public LwStatus GetPinLoad(string deformable, string pin, out LwPinLoad load)
        {
            load = new LwPinLoad { Size = (uint)sizeof(LwPinLoad) };
            fixed (byte* start = Utf8.Scratch(Utf8.Room(deformable) + Utf8.Room(pin)))
            fixed (LwPinLoad* to = &load)
            {
                byte* next = start;
                return Native.lw_pin_load(
                    Handle, Utf8.Write(deformable, ref next), Utf8.Write(pin, ref next), to);
            }
        }
    }
}
