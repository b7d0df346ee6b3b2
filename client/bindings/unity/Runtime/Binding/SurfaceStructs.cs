namespace Leeward
{
    public unsafe struct LwSurface
    {
        const int NameSize = 68;

        public uint Id, Side, Resolution, Revision;
        public float CapacityMm, SoakMm;
        public LwPoint Position;
        public fixed float Rotation[4];
        public uint DripCount;
        public fixed float Drips[4 * Lw.MostDrips];
        public fixed byte Name[NameSize];

        /// <summary>It allocates a string.</summary>
        public string ReadName()
        {
            fixed (byte* text = Name) return Utf8.Read(text, NameSize);
        }
    }
}
