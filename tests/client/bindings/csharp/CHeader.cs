using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Leeward.Tests
{
    /// <summary>The names that the headers declare. Their values come from the C compiler.</summary>
    static class CHeader
    {
        static readonly string Text = Regex.Replace(
            File.ReadAllText(Programs.Source("client/include/leeward/leeward.h")) +
                File.ReadAllText(Programs.Source("client/include/leeward/scene.h")),
            @"/\*.*?\*/", "", RegexOptions.Singleline);

        public struct Field
        {
            public string Struct, Type, Name;
        }

        public static IEnumerable<string> Constants =>
            Find(@"\b(LW_\w+) =|#define (LW_(?!API)\w+) ").Select(g => g[1].Value + g[2].Value);

        public static IEnumerable<Field> Fields =>
            from body in Find(@"typedef struct (\w+) \{(.*?)\}")
            from line in body[2].Value.Split(';').Where(line => line.Trim() != "")
            let parts = Regex.Match(line.Trim(), @"^(?:const )?(\w+)(.*)", RegexOptions.Singleline)
            from declarator in parts.Groups[2].Value.Split(',')
            select new Field
            {
                Struct = body[1].Value,
                Type = parts.Groups[1].Value + (declarator.Split('[')[0].Contains('*') ? "*" : ""),
                Name = Regex.Match(declarator, @"\w+").Value,
            };

        /// <summary>The result's type, the name, then each parameter as "type name".</summary>
        public static IEnumerable<string[]> Functions =>
            from function in Find(@"\nLW_API ([^(]+?)\s(lw_\w+)\((.*?)\);")
            let parameters = function[3].Value.Split(',').Where(word => word != "void")
            select new[] { function[1].Value, function[2].Value }.Concat(parameters)
                .Select(word => Regex.Replace(word, @"\s+", " ").Replace("const ", "").Trim())
                .ToArray();

        /// <summary>
        /// Each lw_default_ function's type, and a call of it with any argument 1.
        /// </summary>
        public static Dictionary<string, string> Defaults =>
            Find(@"static inline (\w+) (\w+)\((.*?)\)").ToDictionary(
                g => g[1].Value, g => g[2].Value + (g[3].Value == "void" ? "()" : "(1)"));

        /// <summary>
        /// Compiles and runs C statements, and returns the lines that they print.
        /// </summary>
        public static string[] Evaluate(IEnumerable<string> statements)
        {
            string source = Programs.Scratch("probe.c"), program = Programs.Scratch("probe");
            File.WriteAllText(source, "#include <stdio.h>\n#include <leeward/leeward.h>\n" +
                $"int main(void) {{\n{string.Join("\n", statements)}\n}}\n");
            Programs.Run(Environment.GetEnvironmentVariable("CC") ?? "cc", "-std=c99", "-I",
                Programs.Source("client/include"), source, "-o", program);
            return Programs.Run(program).TrimEnd().Split('\n');
        }

        static IEnumerable<GroupCollection> Find(string pattern) =>
            Regex.Matches(Text, pattern, RegexOptions.Singleline)
                .Cast<Match>().Select(m => m.Groups);
    }
}
