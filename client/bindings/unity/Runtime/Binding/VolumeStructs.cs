namespace Leeward
{
    public unsafe struct LwVolumeDef
    {
        public uint Size;
        public LwVolumeKind Kind;
        /// <summary>LeewardClient.CreateVolume sets this, and Description.</summary>
        public byte* Name;
        public LwPoint Position;
        public LwVector BoxSize;
        public LwWalls Walls;
        public LwLiquidKind Liquid;
        public LwMaterial Material;
        public uint MaxParticles;
        public LwBool AboveGround, Fed;
        public byte* Description;
        public double CellSize, Reach, DensityKgm3, ViscosityM2ps, YoungsModulusPa, FadeS, CoolingS;

        public static LwVolumeDef Default(LwVolumeKind kind) => new LwVolumeDef
        {
            Size = (uint)sizeof(LwVolumeDef),
            Kind = kind,
            Walls = LwWalls.Floor,
            Liquid = LwLiquidKind.Flip,
            CellSize = Lw.Unset,
            Reach = Lw.Unset,
            DensityKgm3 = Lw.Unset,
            ViscosityM2ps = Lw.Unset,
            YoungsModulusPa = Lw.Unset,
            FadeS = Lw.Unset,
            CoolingS = Lw.Unset,
        };
    }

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
