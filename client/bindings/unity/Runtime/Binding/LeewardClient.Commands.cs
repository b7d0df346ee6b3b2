using System;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        /// <summary>`name` is null for a command that needs none.</summary>
        public LwStatus Send(LwCommand command, string name, out ulong id)
        {
            id = 0;
            fixed (byte* start = Utf8.Scratch(Utf8.Room(name)))
            fixed (ulong* to = &id)
            {
                byte* next = start;
                command.Name = Utf8.Write(name, ref next);
                return Native.lw_client_send(Handle, &command, Count(1), to);
            }
        }

        /// <summary>The commands apply together or not at all. Each has a name, or null.</summary>
        public LwStatus Send(ReadOnlySpan<LwCommand> commands, ReadOnlySpan<string> names,
            out ulong firstId)
        {
            Require(nameof(names), names.Length, commands.Length);
            int room = checked(commands.Length * sizeof(LwCommand));
            for (int i = 0; i < names.Length; ++i) room = checked(room + Utf8.Room(names[i]));
            firstId = 0;
            fixed (byte* start = Utf8.Scratch(room))
            fixed (ulong* to = &firstId)
            {
                var copies = (LwCommand*)start;
                var next = (byte*)(copies + commands.Length);
                commands.CopyTo(new Span<LwCommand>(copies, commands.Length));
                for (int i = 0; i < names.Length; ++i)
                    copies[i].Name = Utf8.Write(names[i], ref next);
                return Native.lw_client_send(Handle, copies, Count(commands.Length), to);
            }
        }

        /// <summary>
        /// Takes the oldest result. False if none waits, or the client is closed.
        /// </summary>
        public bool NextResult(out LwResult result)
        {
            result = new LwResult { Size = (uint)sizeof(LwResult) };
            fixed (LwResult* to = &result) Native.lw_client_next_result(Handle, to);
            return result.Id != 0;
        }
    }
}
