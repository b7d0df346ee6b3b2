using System;

namespace Leeward
{
    public sealed unsafe partial class LeewardClient
    {
        /// <summary>`name` is null for a command that needs none. It rides on `body`.</summary>
        public LwStatus Send(LwCommand command, string name, out ulong id, string body = null) =>
            Send(command, name, null, out id, body);

        /// <summary>For commands that have a pin's name or a description as well.</summary>
        public LwStatus Send(LwCommand command, string name, string pinOrDescription, out ulong id,
            string body = null)
        {
            id = 0;
            int room = Utf8.Room(name) + Utf8.Room(pinOrDescription) + Utf8.Room(body);
            fixed (byte* start = Utf8.Scratch(room))
            fixed (ulong* to = &id)
            {
                byte* next = start;
                command.Name = Utf8.Write(name, ref next);
                command.Pin = command.Description = Utf8.Write(pinOrDescription, ref next);
                command.Body = Utf8.Write(body, ref next);
                return Native.lw_client_send(Handle, &command, Count(1), to);
            }
        }

        /// <summary>
        /// The commands apply together or not at all. Each has a name, or null, and likewise a body
        /// unless `bodies` is empty.
        /// </summary>
        public LwStatus Send(ReadOnlySpan<LwCommand> commands, ReadOnlySpan<string> names,
            out ulong firstId, ReadOnlySpan<string> bodies = default(ReadOnlySpan<string>))
        {
            Require(nameof(names), names.Length, commands.Length);
            if (!bodies.IsEmpty) Require(nameof(bodies), bodies.Length, commands.Length);
            int room =
                checked(commands.Length * sizeof(LwCommand) + Utf8.Room(names) + Utf8.Room(bodies));
            firstId = 0;
            fixed (byte* start = Utf8.Scratch(room))
            fixed (ulong* to = &firstId)
            {
                var copies = (LwCommand*)start;
                var next = (byte*)(copies + commands.Length);
                commands.CopyTo(new Span<LwCommand>(copies, commands.Length));
                for (int i = 0; i < names.Length; ++i)
                {
                    copies[i].Name = Utf8.Write(names[i], ref next);
                    copies[i].Body = bodies.IsEmpty ? null : Utf8.Write(bodies[i], ref next);
                }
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
