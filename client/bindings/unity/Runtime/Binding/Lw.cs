using System;

namespace Leeward
{
    /// <summary>What needs no client.</summary>
    public static unsafe class Lw
    {
        /// <summary>For an optional number: its default when creating, or else no change.</summary>
        public const double Unset = double.NegativeInfinity;
        public const int NoCell = -1;
        /// <summary>The id of a result that says what the server has dropped.</summary>
        public const ulong NewsId = ulong.MaxValue;
        public const int MessageSize = 256;
        public const int MostDrips = 16;
        public const int MostParts = 32;

        /// <summary>The cause of this thread's last failed call. It allocates a string.</summary>
        public static string LastError => Utf8.Read(Native.lw_last_error(), MessageSize);

        public static string Version => Utf8.Read(Native.lw_version(), MessageSize);

        public static LwVector BlackBodyColour(float kelvin) => Native.lw_black_body_colour(kelvin);

        /// <summary>Call it on the thread that got the status, before any other call.</summary>
        public static void ThrowIfFailed(this LwStatus status)
        {
            if (status != LwStatus.Ok) throw new LeewardException(status, LastError);
        }
    }

    public sealed class LeewardException : Exception
    {
        public LeewardException(LwStatus status, string message) : base(message)
        {
            Status = status;
        }

        public LwStatus Status { get; }
    }
}
