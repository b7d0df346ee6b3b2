using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        public LwStatus CreateVolume(LwVolumeDef def, string name, out ulong id,
            string description = null)
        {
            id = 0;
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name) + Utf8.Room(description)))
            fixed (ulong* to = &id)
            {
                byte* next = start;
                def.Name = Utf8.Write(name, ref next);
                def.Description = Utf8.Write(description, ref next);
                return Native.lw_create_volume(Handle, &def, to);
            }
        }

        public LwStatus ListVolumes(Span<LwVolume> volumes, out int count)
        {
            UIntPtr written = UIntPtr.Zero;
            fixed (LwVolume* to = &MemoryMarshal.GetReference(volumes))
            {
                LwStatus status =
                    Native.lw_list_volumes(Handle, to, Count(volumes.Length), &written);
                count = (int)written;
                return status;
            }
        }

        /// <summary>`mesh` gets the counts and the origin, also when they do not fit.</summary>
        public LwStatus MeshLiquid(uint id, Span<LwVector> vertices, Span<uint> indices,
            out LwLiquidMesh mesh, Span<LwVector> normals = default(Span<LwVector>),
            Span<LwDrop> drops = default(Span<LwDrop>), LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            fixed (LwVector* vertex = &MemoryMarshal.GetReference(vertices))
            fixed (LwVector* normal = &MemoryMarshal.GetReference(normals))
            fixed (uint* index = &MemoryMarshal.GetReference(indices))
            fixed (LwDrop* drop = &MemoryMarshal.GetReference(drops))
            {
                var pinned = new LwLiquidMesh
                {
                    Size = (uint)sizeof(LwLiquidMesh),
                    VertexCapacity = (uint)vertices.Length,
                    IndexCapacity = (uint)indices.Length,
                    DropCapacity = (uint)drops.Length,
                    Vertices = vertex,
                    Normals =
                        (LwVector*)Optional(
                            nameof(normals), normal, normals.Length, vertices.Length),
                    Indices = index,
                    Drops = drops.IsEmpty ? null : drop,
                };
                LwStatus status = Native.lw_mesh_liquid(Handle, &given, id, &pinned);
                // The arrays may move from here on.
                mesh = pinned;
                mesh.Vertices = mesh.Normals = null;
                mesh.Indices = null;
                mesh.Drops = null;
                return status;
            }
        }

        /// <summary>`texels` holds four floats a texel, and `kelvins` one.</summary>
        public LwStatus FillGasTexture(uint id, out LwVolume volume, Span<float> texels,
            Span<float> kelvins = default(Span<float>), LwSampleOptions? options = null)
        {
            LwSampleOptions given = options ?? LwSampleOptions.Default;
            int capacity = texels.Length / 4;
            volume = default(LwVolume);
            fixed (LwVolume* layout = &volume)
            fixed (float* to = &MemoryMarshal.GetReference(texels))
            fixed (float* kelvin = &MemoryMarshal.GetReference(kelvins))
            {
                return Native.lw_fill_gas_texture(Handle, &given, id, layout, to,
                    (float*)Optional(nameof(kelvins), kelvin, kelvins.Length, capacity),
                    Count(capacity));
            }
        }

        /// <summary>With no owner, it takes any owner's collider of that name.</summary>
        public LwStatus GetColliderLoad(string name, out LwColliderLoad load, string owner = null)
        {
            load = new LwColliderLoad { Size = (uint)sizeof(LwColliderLoad) };
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name) + Utf8.Room(owner)))
            fixed (LwColliderLoad* to = &load)
            {
                byte* next = start;
                return Native.lw_collider_load(
                    Handle, Utf8.Write(owner, ref next), Utf8.Write(name, ref next), to);
            }
        }
    }
}
