using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Leeward.Tests
{
    static class Expect
    {
        // Long enough for a loaded machine. Nothing that works waits for it.
        public const int PatienceS = 60;

        static object kept;

        public static void That(bool holds, string what)
        {
            if (!holds) throw new Exception($"expected {what}");
        }

        public static void Ok(LwStatus status) => status.ThrowIfFailed();

        public static void Equal<T>(T actual, T wanted) =>
            That(Equals(actual, wanted), $"{wanted}, but got {actual}");

        public static void Near(double actual, double wanted, double tolerance) =>
            That(Math.Abs(actual - wanted) <= tolerance,
                $"{wanted} within {tolerance}, but got {actual}");

        public static void Contains(string text, string part) =>
            That(text.Contains(part), $"\"{part}\" in \"{text}\"");

        public static void SameSet(IEnumerable<string> actual, IEnumerable<string> wanted)
        {
            string missing = string.Join("\n  ", wanted.Except(actual));
            string extra = string.Join("\n  ", actual.Except(wanted));
            That(wanted.Any() && missing + extra == "", $"also:\n  {missing}\nand not:\n  {extra}");
        }

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new Exception($"expected a {typeof(T).Name}");
        }

        public static void Soon(Func<bool> condition, string what)
        {
            for (var clock = Stopwatch.StartNew(); !condition(); Thread.Sleep(10))
                That(clock.Elapsed.TotalSeconds < PatienceS, $"{what} within {PatienceS} s");
        }

        /// <summary>After a first frame, which compiles the code and sizes its buffers.</summary>
        public static void NoAllocation(Action frame)
        {
            That(BytesOf(() => kept = new object(), 1) > 0 && kept != null,
                "the runtime to count a single small object");
            frame();
            Equal(BytesOf(frame, 100), 0);
        }

        static long BytesOf(Action action, int times)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int i = 0; i < times; ++i) action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
    }
}
