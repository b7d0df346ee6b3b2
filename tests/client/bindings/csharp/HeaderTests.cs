using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Leeward.Tests
{
    /// <summary>The binding declares what the headers do: no less, no more, and alike.</summary>
    static class HeaderTests
    {
        static readonly Type[] Types = typeof(Lw).Assembly.GetExportedTypes();
        static readonly Type[] Structs = Types
            .Where(t => t.IsValueType && !t.IsEnum && !t.IsNested && t != typeof(LwBool)).ToArray();

        static readonly Dictionary<Type, string> Scalars = new Dictionary<Type, string>
        {
            [typeof(LwBool)] = "bool", [typeof(byte)] = "uint8_t", [typeof(ushort)] = "uint16_t",
            [typeof(int)] = "int32_t", [typeof(uint)] = "uint32_t", [typeof(ulong)] = "uint64_t",
            [typeof(float)] = "float", [typeof(double)] = "double", [typeof(UIntPtr)] = "size_t",
            [typeof(LwStatus)] = "LwStatus",
        };

        public static void EveryConstantHasItsValue()
        {
            var bound = new List<string>
            {
                "LW_UNSET " + (double.IsNegativeInfinity(Lw.Unset) ? "-inf" : "another"),
                $"LW_NO_CELL {Lw.NoCell}",
                "LW_NEWS_ID " + (Lw.NewsId == ulong.MaxValue ? "1.84467e+19" : "another"),
                $"LW_MESSAGE_SIZE {Lw.MessageSize}",
                $"LW_MOST_DRIPS {Lw.MostDrips}",
                $"LW_MOST_PARTS {Lw.MostParts}",
            };
            bound.AddRange(
                from type in Types.Where(t => t.IsEnum)
                from Enum value in Enum.GetValues(type)
                select $"{ConstantName(value)} {value:D}");
            Expect.SameSet(bound, CHeader.Evaluate(
                CHeader.Constants.Select(name => $"printf(\"{name} %g\\n\", (double){name});")));
        }

        public static void EveryStructHasItsSize()
        {
            Expect.SameSet(
                Structs.Select(type => $"{type.Name} {Marshal.SizeOf(type)}"),
                CHeader.Evaluate(CHeader.Fields.Select(field => field.Struct).Distinct()
                    .Select(name => $"printf(\"{name} %zu\\n\", sizeof({name}));")));
        }

        // None is a C# bool or a reference, so Marshal's layout is also the one in memory.
        public static void EveryFieldHasItsTypeOffsetAndSize()
        {
            Expect.SameSet(
                from type in Structs
                from field in FieldsOf(type)
                select $"{type.Name}.{Snake(field.Name)} {CType(ElementOf(field))} " +
                    $"{Marshal.OffsetOf(type, field.Name)} {SizeOf(field)}",
                CHeader.Evaluate(CHeader.Fields.Select(f =>
                    $"printf(\"{f.Struct}.{f.Name} {f.Type.Replace("char", "uint8_t")} %zu %zu\\n\", " +
                    $"offsetof({f.Struct}, {f.Name}), sizeof((({f.Struct}*)0)->{f.Name}));")));
        }

        public static void EveryDefaultHasItsValues()
        {
            Dictionary<string, string> calls = CHeader.Defaults;
            Expect.SameSet(
                Structs.Where(type => type.GetMember("Default").Any()).SelectMany(DescribeDefault),
                CHeader.Evaluate(CHeader.Fields.Where(f => calls.ContainsKey(f.Struct)).Select(f =>
                    $"{{ {f.Struct} s = {calls[f.Struct]}; printf(\"{f.Struct}.{f.Name} \");" +
                    (f.Type == "char*"
                        ? $"if (s.{f.Name}) puts(s.{f.Name}); else puts(\"null\"); }}"
                        : $"for (size_t i = 0; i < sizeof s.{f.Name}; ++i) " +
                            $"printf(\"%02X\", ((uint8_t*)&s.{f.Name})[i]); puts(\"\"); }}"))));
        }

        public static void EveryFunctionHasItsSignature()
        {
            Expect.SameSet(
                from method in typeof(Native).GetMethods(BindingFlags.Public | BindingFlags.Static)
                let parameters =
                    method.GetParameters().Select(p => $"{CType(p.ParameterType)} {Snake(p.Name)}")
                select string.Join(", ",
                    new[] { CType(method.ReturnType), method.Name }.Concat(parameters)),
                CHeader.Functions.Select(words =>
                    Regex.Replace(string.Join(", ", words), @"\b(char|bool)\b", "uint8_t")));
        }

        static IEnumerable<string> DescribeDefault(Type type)
        {
            MethodInfo maker = type.GetMethod("Default") ?? type.GetProperty("Default").GetMethod;
            object value = maker.Invoke(null,
                maker.GetParameters().Select(p => Enum.ToObject(p.ParameterType, 1)).ToArray());
            GCHandle pin = GCHandle.Alloc(value, GCHandleType.Pinned);
            foreach (FieldInfo field in FieldsOf(type))
            {
                IntPtr at = pin.AddrOfPinnedObject() + (int)Marshal.OffsetOf(type, field.Name);
                string text = CType(field.FieldType) == "uint8_t*"
                    ? Marshal.PtrToStringAnsi(Marshal.ReadIntPtr(at)) ?? "null"
                    : string.Concat(Enumerable.Range(0, SizeOf(field))
                        .Select(i => Marshal.ReadByte(at, i).ToString("X2")));
                yield return $"{type.Name}.{Snake(field.Name)} {text}";
            }
            pin.Free();
        }

        // LwWaterKind.Sea is LW_WATER_SEA, and LwEmitter.WaterHull is LW_WATER_EMITTER_HULL.
        static string ConstantName(Enum value)
        {
            string prefix = Regex.Replace(value.GetType().Name, "(Status|Kind|Flags)$", "");
            return Snake(Regex.Replace(prefix + value, "Emitter(Water|Volume)", "$1Emitter"))
                .ToUpperInvariant();
        }

        static string Snake(string name) =>
            Regex.Replace(name, "(?<!^)[A-Z]", "_$0").ToLowerInvariant();

        static string CType(Type type)
        {
            if (type.IsPointer) return CType(type.GetElementType()) + "*";
            if (Scalars.TryGetValue(type, out string name)) return name;
            return type.IsEnum ? CType(Enum.GetUnderlyingType(type)) : type.Name;
        }

        static FieldInfo[] FieldsOf(Type type) =>
            type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);

        static Type ElementOf(FieldInfo field) =>
            field.GetCustomAttribute<FixedBufferAttribute>()?.ElementType ?? field.FieldType;

        static int SizeOf(FieldInfo field)
        {
            Type type = ElementOf(field);
            if (type.IsPointer) return IntPtr.Size;
            int count = field.GetCustomAttribute<FixedBufferAttribute>()?.Length ?? 1;
            return count * Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
        }
    }
}
