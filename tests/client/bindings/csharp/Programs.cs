using System;
using System.Diagnostics;
using System.IO;
using System.Linq;

namespace Leeward.Tests
{
    /// <summary>The folders that `run` names, and programs in them.</summary>
    static class Programs
    {
        public static string Source(string path) => Under("SOURCE_DIR", path);

        public static string Built(string path) => Under("BUILD_DIR", path);

        public static string Scratch(string path) => Under("SCRATCH_DIR", path);

        public static Process Start(string program, params string[] arguments) =>
            Process.Start(new ProcessStartInfo(program)
            {
                Arguments = string.Join(" ", arguments.Select(word => $"\"{word}\"")),
                UseShellExecute = false,
                RedirectStandardOutput = true,
            });

        /// <summary>Returns its output. It must succeed.</summary>
        public static string Run(string program, params string[] arguments)
        {
            using (Process process = Start(program, arguments))
            {
                string output = process.StandardOutput.ReadToEnd();
                process.WaitForExit();
                Expect.That(process.ExitCode == 0, $"{program} to succeed");
                return output;
            }
        }

        static string Under(string variable, string path) =>
            Path.Combine(Environment.GetEnvironmentVariable(variable), path);
    }
}
