namespace Leeward
{
    public unsafe struct LwVolume
    {
        const int NameSize = 72;

        public uint Id;
        public LwVolumeKind Kind;
        public LwPoint Corner;
        public double Spacing;
        public uint Width, Height, Depth, Level;
        public LwVolumeFlags Flags;
        public LwMaterial Material;
        public fixed byte Name[NameSize];

        /// <summary>It allocates a string.</summary>
        public string ReadName()
        {
            fixed (byte* text = Name) return Utf8.Read(text, NameSize);
        }
    }

    public struct LwDrop
    {
        public LwVector Position, Velocity;
    }

    public unsafe struct LwLiquidMesh
    {
        public uint Size;
        public uint VertexCapacity, IndexCapacity, DropCapacity;
        public LwVector* Vertices, Normals;
        public uint* Indices;
        public LwDrop* Drops;
        public uint VertexCount, IndexCount, DropCount;
        public LwPoint Origin;
    }

    public struct LwColliderLoad
    {
        public uint Size;
        public uint VolumeCount;
        public LwVector ForceN, TorqueNm;
    }
}
