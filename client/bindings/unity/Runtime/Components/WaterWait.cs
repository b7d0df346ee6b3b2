using UnityEngine;

namespace Leeward
{
    /// <summary>Keeps a new body from falling through water that is yet to arrive.</summary>
    struct WaterWait
    {
        float leftS;

        public WaterWait(float longestS)
        {
            leftS = longestS;
        }

        /// <summary>Call it in each physics step.</summary>
        public void HoldUp(Rigidbody body, bool lacksWater)
        {
            leftS = lacksWater ? leftS - Time.fixedDeltaTime : 0;
            if (leftS > 0 && body.useGravity) body.AddForce(Physics.gravity * -body.mass);
        }
    }
}
