using UnityEngine;

namespace Leeward
{
    /// <summary>
    /// A sail, a keel, a rudder or a wing. Its span is along its object's y, and its leading edge is
    /// toward +x. Turn the object to trim it.
    /// </summary>
    [AddComponentMenu("Leeward/Foil")]
    public sealed class LeewardFoil : LeewardPart
    {
        [Min(0)] public float areaM2 = 1;
        [Tooltip("With it, the flow round the tips lowers the lift and adds drag. 0: none does.")]
        [Min(0)] public float spanM;
        [Range(5, 45)] public float stallDeg = 15;

        internal override LwPart Describe()
        {
            LwPart part = LwPart.Default(LwPartKind.Foil);
            part.AreaM2 = areaM2;
            part.Span = spanM != 0 ? spanM : Lw.Unset;
            part.StallDeg = stallDeg;
            return part;
        }
    }
}
