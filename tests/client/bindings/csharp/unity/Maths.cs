// This folder stands in for the parts of UnityEngine that the components use, with Unity's names
// and signatures. Scene alone has no counterpart there.
using System;

namespace UnityEngine
{
    public static class Mathf
    {
        public static float Abs(float f) => Math.Abs(f);
        public static int Min(int a, int b) => Math.Min(a, b);
        public static int Max(int a, int b) => Math.Max(a, b);
        public static float Max(float a, float b) => Math.Max(a, b);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }

        public static Vector3 zero => new Vector3(0, 0, 0);
        public static Vector3 right => new Vector3(1, 0, 0);
        public static Vector3 one => new Vector3(1, 1, 1);
        public static Vector3 up => new Vector3(0, 1, 0);
        public static Vector3 forward => new Vector3(0, 0, 1);
        public float magnitude => (float)Math.Sqrt(x * x + y * y + z * z);
        public float this[int index] => index == 0 ? x : index == 1 ? y : z;

        public static Vector3 operator +(Vector3 a, Vector3 b) =>
            new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator -(Vector3 a, Vector3 b) => a + b * -1;
        public static Vector3 operator *(Vector3 a, float d) => Scale(a, new Vector3(d, d, d));
        public static Vector3 Scale(Vector3 a, Vector3 b) =>
            new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 Cross(Vector3 a, Vector3 b) =>
            new Vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
    }

    public struct Vector3Int
    {
        public Vector3Int(int x, int y, int z) { this.x = x; this.y = y; this.z = z; }

        public int x { get; set; }
        public int y { get; set; }
        public int z { get; set; }

        public override string ToString() => $"({x}, {y}, {z})";
    }

    public struct Vector4
    {
        public float x, y, z, w;

        public Vector4(float x, float y, float z, float w)
        {
            this.x = x; this.y = y; this.z = z; this.w = w;
        }
    }

    public struct Quaternion
    {
        const float DegreesPerRadian = (float)(180 / Math.PI);

        Vector3 v;
        public float w;

        public Quaternion(float x, float y, float z, float w)
        {
            v = new Vector3(x, y, z);
            this.w = w;
        }

        public float x => v.x;
        public float y => v.y;
        public float z => v.z;

        public static Quaternion identity => new Quaternion { w = 1 };

        public static Quaternion AngleAxis(float angle, Vector3 axis)
        {
            if (axis.magnitude == 0) return identity;
            double half = angle / DegreesPerRadian / 2;
            return new Quaternion
            {
                v = axis * (float)(Math.Sin(half) / axis.magnitude),
                w = (float)Math.Cos(half),
            };
        }

        public static Quaternion LookRotation(Vector3 forward)
        {
            float yaw = (float)Math.Atan2(forward.x, forward.z) * DegreesPerRadian;
            float dive = (float)Math.Asin(-forward.y / forward.magnitude) * DegreesPerRadian;
            return AngleAxis(yaw, Vector3.up) * AngleAxis(dive, new Vector3(1, 0, 0));
        }

        public static Quaternion operator *(Quaternion a, Quaternion b) => new Quaternion
        {
            v = b.v * a.w + a.v * b.w + Vector3.Cross(a.v, b.v),
            w = a.w * b.w - a.v.x * b.v.x - a.v.y * b.v.y - a.v.z * b.v.z,
        };

        public static Vector3 operator *(Quaternion q, Vector3 point) =>
            point + Vector3.Cross(q.v, Vector3.Cross(q.v, point) + point * q.w) * 2;
    }
}
