namespace Leeward
{
    public unsafe struct LwPin
    {
        public uint Size;
        public LwSide Side;
        public LwVector Position;
        public float Radius;
        /// <summary>LeewardClient.CreateDeformable sets these two.</summary>
        public byte* Name, Body;

        public static LwPin Default(LwSide side) =>
            new LwPin { Size = (uint)sizeof(LwPin), Side = side };
    }

    public unsafe struct LwDeformableDef
    {
        public uint Size;
        public LwDeformableKind Kind;
        /// <summary>LeewardClient.CreateDeformable sets this, the pins and Description.</summary>
        public byte* Name;
        public LwPoint Position;
        public LwQuaternion Orientation;
        public LwVector Velocity;
        public uint PinCount;
        public LwPin* Pins;
        public byte* Description;
        public LwBool AboveGround, SelfCollision;

        public uint Columns, Rows;
        public LwVector End;
        public uint Strands, Links;
        public LwVector BoxSize;
        public double Width, Height;

        public double Length, Radius, ScalpRadius, CellSize, Density, EndKg;
        public double StretchMPerN, BendMPerN, YoungsModulusPa, TearN, Friction, Drag;

        public static LwDeformableDef Default(LwDeformableKind kind) => new LwDeformableDef
        {
            Size = (uint)sizeof(LwDeformableDef),
            Kind = kind,
            Orientation = LwQuaternion.Identity,
            Length = Lw.Unset,
            Radius = Lw.Unset,
            ScalpRadius = Lw.Unset,
            CellSize = Lw.Unset,
            Density = Lw.Unset,
            EndKg = Lw.Unset,
            StretchMPerN = Lw.Unset,
            BendMPerN = Lw.Unset,
            YoungsModulusPa = Lw.Unset,
            TearN = Lw.Unset,
            Friction = Lw.Unset,
            Drag = Lw.Unset,
        };
    }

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
