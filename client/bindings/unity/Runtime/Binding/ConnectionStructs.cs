using System.Runtime.InteropServices;

namespace Leeward
{
    public struct LwClient
    {
        public uint Index, Generation;
    }

    public unsafe struct LwTls
    {
        public uint Size;
        public byte* Ca, Certificate, Key, ServerName;

        public static LwTls Default => new LwTls { Size = (uint)sizeof(LwTls) };
    }

    /// <summary>For Native. LeewardClient takes a LeewardOptions, which has strings.</summary>
    public unsafe struct LwClientOptions
    {
        internal const string DefaultAddress = "localhost:50051";
        static readonly byte* defaultAddress = (byte*)Marshal.StringToHGlobalAnsi(DefaultAddress);

        public uint Size;
        public uint MaxTiles;
        public byte* Address, World, Owner;
        public double LeaseS;
        public LwSpace* Space;
        public byte* Token;
        public LwTls* Tls;
        public byte* Recording;
        public LwBool TokenWithoutTls;

        public static LwClientOptions Default => new LwClientOptions
        {
            Size = (uint)sizeof(LwClientOptions),
            MaxTiles = 8192,
            Address = defaultAddress,
            LeaseS = 10,
        };
    }

    public unsafe struct LwStats
    {
        public uint Size;
        public LwState State;
        public ulong BytesReceived, Frames, Reconnects, Epoch;
        public uint Tiles, UnansweredCommands;
        public double KbitPerS, FrameAgeS, ServerLagS;
        public LwStatus LastError;
        public fixed byte LastErrorMessage[Lw.MessageSize];

        /// <summary>It allocates a string.</summary>
        public string ReadLastErrorMessage()
        {
            fixed (byte* text = LastErrorMessage) return Utf8.Read(text, Lw.MessageSize);
        }
    }

    public struct LwTimes
    {
        public uint Size;
        public double ServerS, SampleS, GameplayS;
    }

    public struct LwPlayback
    {
        public uint Size;
        public LwBool Looping, Seeking, Ended, Truncated;
        public double PositionS, DurationS;
    }

    public unsafe struct LwInterest
    {
        public uint Size;
        public uint PlaceCount;
        public LwPoint* Places;
        public LwBool AboveGround, GameplayOnly;
        public double BudgetKbps;
        public int* Cells;
        public uint CellCount;
        public LwBool Detail;
        public LwWaterMode WaterMode;

        public static LwInterest Default =>
            new LwInterest { Size = (uint)sizeof(LwInterest), BudgetKbps = Lw.Unset };
    }
}
