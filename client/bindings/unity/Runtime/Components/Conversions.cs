using UnityEngine;

namespace Leeward
{
    /// <summary>These only change types: the library itself works in Unity's axes.</summary>
    public static class Conversions
    {
        public static LwPoint ToPoint(this Vector3 v) => new LwPoint(v.x, v.y, v.z);

        public static LwVector ToVector(this Vector3 v) => new LwVector(v.x, v.y, v.z);

        public static LwQuaternion ToLeeward(this Quaternion q) =>
            new LwQuaternion(q.w, q.x, q.y, q.z);

        public static Quaternion ToUnity(this LwQuaternion q) => new Quaternion(q.X, q.Y, q.Z, q.W);

        public static Vector3 ToUnity(this LwVector v) => new Vector3(v.X, v.Y, v.Z);

        public static Vector3 ToUnity(this LwPoint p) =>
            new Vector3((float)p.X, (float)p.Y, (float)p.Z);
    }
}
