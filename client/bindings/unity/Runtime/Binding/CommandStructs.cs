namespace Leeward
{
    public unsafe struct LwCommand
    {
        public uint Size;
        public LwCommandKind Kind;

        /// <summary>LeewardClient.Send sets this, from the name that it is given.</summary>
        public byte* Name;
        public LwPoint Position;
        public LwBool AboveGround;
        public LwVector Velocity;
        public double LifetimeS;

        public LwEmitter Emitter;
        public LwShape Shape;
        public LwVector Direction, BoxSize;
        public double Radius, Length, Speed, Density;

        public double FromDeg, Gustiness, Sway, RampS;

        public int Cell, DetailPriority;
        public LwBool Detail;

        public double DischargeM3ps, VolumeM3, Depth, Opening, RainMmPerH;

        public LwVolumeKind Volume;
        public LwWalls Walls;
        public double CellSize;
        public fixed float Rotation[4];
        public LwVector Spin;
        public float Smoke, TemperatureK, Fuel;
        public LwBool Once;

        public double Litres;

        /// <summary>LeewardClient.Send sets these two as well.</summary>
        public byte* Description, Pin;
        public uint Vertex;
        public double ForceN;

        /// <summary>LeewardClient.Send sets this too.</summary>
        public byte* Body;
        public LwBool Teleport;

        public static LwCommand Default(LwCommandKind kind)
        {
            var unset = new LwVector(float.NegativeInfinity, 0, 0);
            var command = new LwCommand
            {
                Size = (uint)sizeof(LwCommand),
                Kind = kind,
                Position = new LwPoint(Lw.Unset, 0, 0),
                Velocity = unset,
                LifetimeS = Lw.Unset,
                Emitter = LwEmitter.Directional,
                Direction = unset,
                Speed = Lw.Unset,
                Density = Lw.Unset,
                FromDeg = Lw.Unset,
                Gustiness = Lw.Unset,
                Sway = Lw.Unset,
                RampS = Lw.Unset,
                Cell = Lw.NoCell,
                Depth = Lw.Unset,
                Volume = LwVolumeKind.Liquid,
                Walls = LwWalls.Floor,
                CellSize = Lw.Unset,
                ForceN = Lw.Unset,
            };
            command.SetRotation(1, 0, 0, 0);
            return command;
        }

        public void SetRotation(float w, float x, float y, float z)
        {
            fixed (float* parts = Rotation)
            {
                parts[0] = w;
                parts[1] = x;
                parts[2] = y;
                parts[3] = z;
            }
        }
    }

    public unsafe struct LwResult
    {
        public uint Size;
        public LwStatus Status;
        public ulong Id, Tick;
        public fixed byte Message[Lw.MessageSize];

        /// <summary>It allocates a string.</summary>
        public string ReadMessage()
        {
            fixed (byte* text = Message) return Utf8.Read(text, Lw.MessageSize);
        }
    }
}
