using UnityEngine;

namespace Leeward
{
    /// <summary>
    /// A part that has no collider. It belongs to the nearest Rigidbody at or above it, and has
    /// its own object's position and rotation, but not its scale.
    /// </summary>
    public abstract class LeewardPart : MonoBehaviour
    {
        internal abstract LwPart Describe();
    }
}
