using UnityEngine;

namespace Leeward
{
    /// <summary>It pushes its body along its object's y, and the air the other way.</summary>
    [AddComponentMenu("Leeward/Rotor")]
    public sealed class LeewardRotor : LeewardPart
    {
        [Min(0)] public float radiusM = 1;
        public float thrustN;

        internal override LwPart Describe()
        {
            LwPart part = LwPart.Default(LwPartKind.Rotor);
            part.Radius = radiusM;
            part.ThrustN = thrustN;
            return part;
        }
    }
}
