namespace Leeward
{
    public unsafe struct LwSampleOptions
    {
        public uint Size;
        public LwBool Gameplay, AboveGround, BaseWater;
        public double TimeS;

        public static LwSampleOptions Default =>
            new LwSampleOptions { Size = (uint)sizeof(LwSampleOptions), TimeS = Lw.Unset };
    }

    public struct LwSampleInfo
    {
        public LwSource Source;
        public byte Level;
        public LwSampleFlags Flags;
    }

    public unsafe struct LwFlow
    {
        public fixed float TwistAccel[8];
        public fixed float Intensity[9];
        public float Density;
    }

    public unsafe struct LwTexture
    {
        public uint Size;
        public uint Width, Height, Depth;
        public LwPoint Centre;
        public double Spacing;
        public LwBool Gusty, Snap;

        public static LwTexture Default => new LwTexture
        {
            Size = (uint)sizeof(LwTexture),
            Width = 32,
            Height = 32,
            Depth = 32,
            Spacing = 1,
            Snap = true,
        };
    }
}
