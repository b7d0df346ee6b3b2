namespace Leeward
{
    public struct LwWater
    {
        public double Height;
        public LwVector Normal, Velocity;
        public float Depth, SwellShare;
        public LwWaterKind Kind;
        public LwSampleFlags Flags;
    }

    public struct LwHullProbe
    {
        public LwPoint Position;
        public float VolumeM3, HeightM;
        public float DragAlongM2, DragAcrossM2, DragUpM2;
    }

    public unsafe struct LwHull
    {
        public uint Size;
        public uint ProbeCount;
        public LwHullProbe* Probes;
        public LwPoint CentreOfMass;
        public LwVector Forward, Velocity, AngularVelocity;
        public double MassKg, StepS;

        public static LwHull Default =>
            new LwHull { Size = (uint)sizeof(LwHull), Forward = new LwVector(1, 0, 0) };
    }

    public struct LwHullLoad
    {
        public uint Size;
        public LwVector ForceN, TorqueNm;
        public float SubmergedM3;
        public LwSampleFlags Flags;
    }

    public unsafe struct LwShore
    {
        public fixed float Gains[4];
        public fixed float Warp[2];
        public float Breaking, SignificantHeightM;
        public fixed float WarpSlopes[4];
    }

    public unsafe struct LwOcean
    {
        public uint Size;
        public uint Resolution, Cascades;
        public float SignificantHeightM;
        public double SeaLevel;
        public fixed double SizeM[4];
        /// <summary>East, then north, for each cascade.</summary>
        public fixed double Offset[8];
    }
}
