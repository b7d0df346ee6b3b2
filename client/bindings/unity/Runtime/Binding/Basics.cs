// The structs here and in the *Structs.cs files are those of leeward.h and scene.h, field for field.
// The headers have the contracts. All are blittable. Start an input from its Default, which sets Size.
namespace Leeward
{
    /// <summary>C's one-byte bool. C#'s own would keep a struct from being blittable.</summary>
    public struct LwBool
    {
        byte value;

        public static implicit operator bool(LwBool flag) => flag.value != 0;

        public static implicit operator LwBool(bool flag) =>
            new LwBool { value = flag ? (byte)1 : (byte)0 };

        public override string ToString() => (value != 0).ToString();
    }

    public struct LwPoint
    {
        public double X, Y, Z;

        public LwPoint(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public override string ToString() => $"({X}, {Y}, {Z})";
    }

    public struct LwVector
    {
        public float X, Y, Z;

        public LwVector(float x, float y, float z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public override string ToString() => $"({X}, {Y}, {Z})";
    }

    public struct LwQuaternion
    {
        public float W, X, Y, Z;

        public LwQuaternion(float w, float x, float y, float z)
        {
            W = w;
            X = x;
            Y = y;
            Z = z;
        }

        public static LwQuaternion Identity => new LwQuaternion(1, 0, 0, 0);

        public override string ToString() => $"({W}, {X}, {Y}, {Z})";
    }

    public unsafe struct LwSpace
    {
        public uint Size;
        public LwAxes Axes;
        public double UnitsPerMetre;
        public LwPoint OriginM;

        public static LwSpace Default(LwAxes axes) =>
            new LwSpace { Size = (uint)sizeof(LwSpace), Axes = axes };
    }
}
