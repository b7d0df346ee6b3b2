using UnityEngine;

namespace Leeward
{
    /// <summary>A component that calls the library every frame.</summary>
    public abstract class LeewardBehaviour : MonoBehaviour
    {
        LwStatus reported;

        /// <summary>Logs a failure once, and not for each frame that it lasts.</summary>
        protected bool Succeeded(LwStatus status)
        {
            if (status != LwStatus.Ok && status != reported)
                Debug.LogError($"{GetType().Name}: {Lw.LastError}", this);
            reported = status;
            return status == LwStatus.Ok;
        }

        /// <summary>Says why the component cannot work, and turns it off.</summary>
        protected void Refuse(string reason)
        {
            Debug.LogError($"{GetType().Name}: {reason}", this);
            enabled = false;
        }
    }
}
