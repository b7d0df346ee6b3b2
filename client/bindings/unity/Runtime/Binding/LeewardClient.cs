using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    /// <summary>
    /// A connection to a server. Each method is the C function of the like name, and is safe on any
    /// thread. None allocates, once the thread has a buffer for its longest strings. An optional
    /// span may be empty, and one of the wrong length throws ArgumentException.
    /// </summary>
    public sealed unsafe partial class LeewardClient : IDisposable
    {
        /// <summary>Starts to connect. Bad options throw LeewardException.</summary>
        public LeewardClient(LeewardOptions options)
        {
            if (options == null) throw new ArgumentNullException(nameof(options));
            LeewardTls pem = options.Tls ?? new LeewardTls();
            int room = 1;
            foreach (string text in new[] {
                options.Address, options.World, options.Owner, options.Token, options.Recording,
                pem.Ca, pem.Certificate, pem.Key, pem.ServerName })
            {
                room += Utf8.Room(text);
            }
            fixed (byte* start = new byte[room])
            {
                byte* next = start;
                LwTls tls = LwTls.Default;
                tls.Ca = Utf8.Write(pem.Ca, ref next);
                tls.Certificate = Utf8.Write(pem.Certificate, ref next);
                tls.Key = Utf8.Write(pem.Key, ref next);
                tls.ServerName = Utf8.Write(pem.ServerName, ref next);
                LwSpace space = options.Space;
                LwClientOptions given = LwClientOptions.Default;
                given.MaxTiles = options.MaxTiles;
                given.Address = Utf8.Write(options.Address, ref next);
                given.World = Utf8.Write(options.World, ref next);
                given.Owner = Utf8.Write(options.Owner, ref next);
                given.LeaseS = options.LeaseS;
                given.Space = &space;
                given.Token = Utf8.Write(options.Token, ref next);
                given.Tls = options.Tls != null ? &tls : null;
                given.Recording = Utf8.Write(options.Recording, ref next);
                given.TokenWithoutTls = options.TokenWithoutTls;
                LwClient handle;
                Native.lw_client_open(&given, &handle).ThrowIfFailed();
                Handle = handle;
            }
        }

        /// <summary>For calls to Native.</summary>
        public LwClient Handle { get; }

        /// <summary>Nothing else closes it. Later calls return FailedPrecondition.</summary>
        public void Dispose() => Native.lw_client_close(Handle);

        public LwStatus Wait(double timeoutS) => Native.lw_client_wait(Handle, timeoutS);

        public LwStatus SetToken(string token)
        {
            fixed (byte* start = Utf8.Scratch(Utf8.Room(token)))
            {
                byte* next = start;
                return Native.lw_client_set_token(Handle, Utf8.Write(token, ref next));
            }
        }

        public LwStatus SetSpace(LwSpace space) => Native.lw_client_set_space(Handle, &space);

        public LwStatus ShiftOrigin(LwPoint shift) => Native.lw_client_shift_origin(Handle, shift);

        public LwStatus GetStats(out LwStats stats)
        {
            stats = new LwStats { Size = (uint)sizeof(LwStats) };
            fixed (LwStats* to = &stats) return Native.lw_client_stats(Handle, to);
        }

        public LwStatus GetTimes(out LwTimes times)
        {
            times = new LwTimes { Size = (uint)sizeof(LwTimes) };
            fixed (LwTimes* to = &times) return Native.lw_client_times(Handle, to);
        }

        public LwStatus GetPlayback(out LwPlayback playback)
        {
            playback = new LwPlayback { Size = (uint)sizeof(LwPlayback) };
            fixed (LwPlayback* to = &playback) return Native.lw_client_playback(Handle, to);
        }

        public LwStatus Seek(double positionS) => Native.lw_client_seek(Handle, positionS);

        public LwStatus SetLooping(bool looping) =>
            Native.lw_client_set_looping(Handle, looping ? (byte)1 : (byte)0);

        /// <summary>The places replace those of `interest`.</summary>
        public LwStatus SetInterest(ReadOnlySpan<LwPoint> places, LwInterest? interest = null)
        {
            LwInterest given = interest ?? LwInterest.Default;
            fixed (LwPoint* first = &MemoryMarshal.GetReference(places))
            {
                given.Places = first;
                given.PlaceCount = (uint)places.Length;
                return Native.lw_client_set_interest(Handle, &given);
            }
        }

        /// <summary>For a world that is a graph.</summary>
        public LwStatus SetCellInterest(ReadOnlySpan<int> cells, LwInterest? interest = null)
        {
            LwInterest given = interest ?? LwInterest.Default;
            fixed (int* first = &MemoryMarshal.GetReference(cells))
            {
                given.Cells = first;
                given.CellCount = (uint)cells.Length;
                return Native.lw_client_set_interest(Handle, &given);
            }
        }

        public LwStatus FindCell(string name, out int cell)
        {
            cell = Lw.NoCell;
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name)))
            fixed (int* to = &cell)
            {
                byte* next = start;
                return Native.lw_client_find_cell(Handle, Utf8.Write(name, ref next), to);
            }
        }

        static UIntPtr Count(int length) => (UIntPtr)(uint)length;

        static void Require(string name, int length, int wanted)
        {
            if (length != wanted)
                throw new ArgumentException($"{name} has {length} items; give it {wanted}", name);
        }

        /// <summary>An empty span need not point at null, which is how C leaves one out.</summary>
        static void* Optional(string name, void* first, int length, int wanted)
        {
            if (length == 0) return null;
            Require(name, length, wanted);
            return first;
        }
    }
}
