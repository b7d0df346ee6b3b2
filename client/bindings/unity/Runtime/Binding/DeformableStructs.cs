namespace Leeward
{
    public unsafe struct LwDeformable
    {
        const int NameSize = 68;

        public uint Id;
        public LwDeformableKind Kind;
        public uint VertexCount, IndexCount;
        public float Radius;
        public fixed byte Name[NameSize];

        /// <summary>It allocates a string.</summary>
        public string ReadName()
        {
            fixed (byte* text = Name) return Utf8.Read(text, NameSize);
        }
    }

    public unsafe struct LwDeformableMesh
    {
        public uint Size;
        public uint VertexCapacity, IndexCapacity;
        public LwVector* Vertices, Normals, Rests;
        public uint* Indices;
        public uint VertexCount, IndexCount, Topology;
        public LwPoint Origin;
    }

    public struct LwPinLoad
    {
        public uint Size;
        public LwVector ForceN, TorqueNm;
    }
}
