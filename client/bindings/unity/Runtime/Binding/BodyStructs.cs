namespace Leeward
{
    public struct LwFoilPoint
    {
        public float AngleDeg, Lift, Drag;
    }

    public unsafe struct LwPart
    {
        public uint Size;
        public LwPartKind Kind;
        public LwVector Position;
        public LwQuaternion Orientation;

        public LwVector BoxSize, Drag;
        public uint CurveCount;
        /// <summary>LeewardClient.SetBodies sets these two.</summary>
        public LwFoilPoint* Curve;
        public byte* Mesh;
        public double MeshScale, Radius, Length, AreaM2, Span, StallDeg, ThrustN;

        public static LwPart Default(LwPartKind kind) => new LwPart
        {
            Size = (uint)sizeof(LwPart),
            Kind = kind,
            Orientation = LwQuaternion.Identity,
            Drag = new LwVector(float.NegativeInfinity, 0, 0),
            MeshScale = 1,
            Span = Lw.Unset,
            StallDeg = Lw.Unset,
        };
    }

    public unsafe struct LwBody
    {
        public uint Size;
        public uint PartCount;
        /// <summary>LeewardClient.SetBodies sets these two.</summary>
        public LwPart* Parts;
        public byte* Name;
        public LwPoint Position;
        public LwQuaternion Orientation;
        public LwVector Velocity, Spin;
        public LwIgnoreFlags Ignores;
        public LwBool Teleport;
        public double MassKg, LifetimeS;

        public static LwBody Default => new LwBody
        {
            Size = (uint)sizeof(LwBody),
            Orientation = LwQuaternion.Identity,
            LifetimeS = Lw.Unset,
        };
    }

    public struct LwLoad
    {
        public LwVector ForceN, TorqueNm;
    }

    public struct LwBodyLoad
    {
        public uint Size;
        public LwLoad Total, Air, Water, Liquid, Matter, Deformables;
        public float SubmergedM3;
        /// <summary>LwSampleFlags, which is narrower than this field.</summary>
        public uint Flags;

        public bool Has(LwSampleFlags flag) => (Flags & (uint)flag) != 0;
    }

    public unsafe struct LwBodyInfo
    {
        const int NameSize = 68;

        public uint Size;
        public uint Id, PartCount, Revision;
        public LwPoint Position;
        public LwQuaternion Orientation;
        public LwVector Velocity, Spin;
        public fixed byte Owner[NameSize];
        public fixed byte Name[NameSize];
        public double MassKg;

        /// <summary>It allocates a string.</summary>
        public string ReadOwner()
        {
            fixed (byte* text = Owner) return Utf8.Read(text, NameSize);
        }

        /// <summary>It allocates a string.</summary>
        public string ReadName()
        {
            fixed (byte* text = Name) return Utf8.Read(text, NameSize);
        }
    }
}
