using UnityEngine;

namespace Leeward
{
    /// <summary>
    /// The wind at this object. It pushes its Rigidbody, and can drive a WindZone.
    /// </summary>
    [AddComponentMenu("Leeward/Wind")]
    public sealed class LeewardWind : LeewardBehaviour
    {
        const float AirKgPerM3 = 1.225f;

        public bool gusty = true;
        [Tooltip("Uses the level that all clients get alike.")]
        public bool gameplay;
        [Tooltip("The Rigidbody's drag coefficient times its area. 0 leaves it alone.")]
        [Min(0)] public float dragAreaM2 = 1;
        [Tooltip("A directional zone, on an object of its own, to turn downwind.")]
        public WindZone zone;
        [Tooltip("The zone's Main for each m/s.")]
        [Min(0)] public float zoneMainPerMps = 0.1f;

        readonly LwPoint[] point = new LwPoint[1];
        readonly LwVector[] wind = new LwVector[1];
        readonly LwSampleInfo[] info = new LwSampleInfo[1];
        Rigidbody body;

        /// <summary>
        /// In m/s, as of the last frame or physics step. Zero with no connection.
        /// </summary>
        public Vector3 Velocity => wind[0].ToUnity();

        public LwSampleInfo Info => info[0];

        void OnEnable() => body = GetComponent<Rigidbody>();

        void Update()
        {
            Sample(transform.position);
            if (zone == null) return;
            float speed = Velocity.magnitude;
            zone.windMain = zoneMainPerMps * speed;
            if (speed > 0.01f) zone.transform.rotation = Quaternion.LookRotation(Velocity);
        }

        void FixedUpdate()
        {
            if (body == null || body.isKinematic || dragAreaM2 <= 0) return;
            Sample(body.worldCenterOfMass);
            if (Info.Source == LwSource.None) return;
            // Drag is taken at the step's end, so that a leaf cannot overshoot the wind's speed.
            Vector3 slip = Velocity - body.GetPointVelocity(body.worldCenterOfMass);
            float kgPerS = AirKgPerM3 / 2 * dragAreaM2 * slip.magnitude;
            body.AddForce(slip * (kgPerS / (1 + kgPerS * Time.fixedDeltaTime / body.mass)));
        }

        void Sample(Vector3 position)
        {
            wind[0] = default(LwVector);
            info[0] = default(LwSampleInfo);
            LeewardClient client = LeewardConnection.Client;
            if (client == null) return;
            point[0] = position.ToPoint();
            LwSampleOptions options = LwSampleOptions.Default;
            options.Gameplay = gameplay;
            Succeeded(gusty
                ? client.SampleGusty(point, wind, options, info)
                : client.SampleVelocity(point, wind, options, info));
        }
    }
}
