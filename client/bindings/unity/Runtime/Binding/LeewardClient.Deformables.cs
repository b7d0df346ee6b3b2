using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        /// <summary>For commands that have a pin's name or a description as well.</summary>
        public LwStatus Send(LwCommand command, string name, string pinOrDescription, out ulong id)
        {
            id = 0;
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name) + Utf8.Room(pinOrDescription)))
            fixed (ulong* first = &id)
            {
                byte* next = start;
                command.Name = Utf8.Write(name, ref next);
                command.Pin = command.Description = Utf8.Write(pinOrDescription, ref next);
                return Native.lw_client_send(Handle, &command, Count(1), first);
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
