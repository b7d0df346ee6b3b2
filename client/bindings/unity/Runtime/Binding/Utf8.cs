using System;
using System.Text;

namespace Leeward
{
    /// <summary>C strings, without the marshaller, which would allocate for each.</summary>
    internal static unsafe class Utf8
    {
        [ThreadStatic] static byte[] scratch;

        /// <summary>This thread's buffer, valid until its next call. It only ever grows.</summary>
        public static byte[] Scratch(int bytes)
        {
            if (scratch == null || scratch.Length < bytes)
                scratch = new byte[Math.Max(4096, checked(2 * bytes))];
            return scratch;
        }

        /// <summary>The most that Write takes: three bytes for a UTF-16 unit, and a zero.</summary>
        public static int Room(string text) => text == null ? 0 : checked(3 * text.Length + 1);

        public static int Room(ReadOnlySpan<string> texts)
        {
            int room = 0;
            for (int i = 0; i < texts.Length; ++i) room = checked(room + Room(texts[i]));
            return room;
        }

        /// <summary>Writes at `next`, and moves it on. Null gives null.</summary>
        public static byte* Write(string text, ref byte* next)
        {
            if (text == null) return null;
            if (text.IndexOf('\0') >= 0)
                throw new ArgumentException(
                    "a string has a zero character, at which C would cut it");
            byte* start = next;
            fixed (char* characters = text)
                next += Encoding.UTF8.GetBytes(characters, text.Length, start, Room(text));
            *next++ = 0;
            return start;
        }

        public static string Read(byte* text, int capacity)
        {
            int length = 0;
            while (length < capacity && text[length] != 0) ++length;
            return Encoding.UTF8.GetString(text, length);
        }
    }
}
