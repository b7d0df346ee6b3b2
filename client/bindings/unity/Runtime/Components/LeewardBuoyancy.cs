using UnityEngine;

namespace Leeward
{
    /// <summary>Floats a Rigidbody as a box, cut into probes. Its bow is toward +z.</summary>
    [AddComponentMenu("Leeward/Buoyancy")]
    [RequireComponent(typeof(Rigidbody))]
    public sealed class LeewardBuoyancy : LeewardBehaviour
    {
        const int MostParts = 16;

        [Tooltip("The box, in the object's own axes and scale, as a BoxCollider has it.")]
        public Vector3 centre;
        public Vector3 size = Vector3.one;
        [Tooltip("Probes along x, y and z. It is read when the component is enabled.")]
        public Vector3Int parts = new Vector3Int(3, 1, 3);
        [Tooltip("Drag coefficients against flow across, up and along.")]
        public Vector3 drag = new Vector3(1, 1, 0.3f);
        [Tooltip("The body is held up for at most this long, while its water is yet to arrive.")]
        [Min(0)] public float waitS = 5;

        Rigidbody body;
        LwHullProbe[] probes;
        Vector3Int cut;
        WaterWait wait;

        /// <summary>That of the last physics step.</summary>
        public LwHullLoad Load { get; private set; }

        void OnEnable()
        {
            if (Mathf.Min(parts.x, Mathf.Min(parts.y, parts.z)) < 1 ||
                Mathf.Max(parts.x, Mathf.Max(parts.y, parts.z)) > MostParts)
            {
                Refuse($"parts is {parts}; give 1 to {MostParts} of each");
                return;
            }
            body = GetComponent<Rigidbody>();
            cut = parts;
            probes = new LwHullProbe[cut.x * cut.y * cut.z];
            wait = new WaterWait(waitS);
        }

        void FixedUpdate()
        {
            Load = default(LwHullLoad);
            LeewardClient client = LeewardConnection.Client;
            if (client == null) return;
            PlaceProbes();
            LwHull hull = LwHull.Default;
            hull.CentreOfMass = body.worldCenterOfMass.ToPoint();
            hull.Forward = (body.rotation * Vector3.forward).ToVector();
            hull.Velocity = body.GetPointVelocity(body.worldCenterOfMass).ToVector();
            hull.AngularVelocity = body.angularVelocity.ToVector();
            hull.MassKg = body.mass;
            hull.StepS = Time.fixedDeltaTime;
            if (!Succeeded(client.LoadHull(probes, hull, out LwHullLoad load))) return;
            Load = load;
            wait.HoldUp(body, (load.Flags & LwSampleFlags.Partial) != 0 && load.SubmergedM3 == 0);
            body.AddForce(load.ForceN.ToUnity());
            body.AddTorque(load.TorqueNm.ToUnity());
        }

        // The pose is the body's: an interpolated Transform lags behind it.
        void PlaceProbes()
        {
            Quaternion turn = body.rotation;
            Vector3 scale = transform.lossyScale;
            Vector3 middle = body.position + turn * Vector3.Scale(centre, scale);
            var whole = new Vector3(size.x * Mathf.Abs(scale.x), size.y * Mathf.Abs(scale.y),
                size.z * Mathf.Abs(scale.z));
            var part = new Vector3(whole.x / cut.x, whole.y / cut.y, whole.z / cut.z);
            Vector3 across = turn * new Vector3(part.x, 0, 0);
            Vector3 up = turn * new Vector3(0, part.y, 0);
            Vector3 along = turn * new Vector3(0, 0, part.z);
            var probe = new LwHullProbe
            {
                VolumeM3 = part.x * part.y * part.z,
                // An even spread over this height has the variance of the tilted part's own.
                HeightM = new Vector3(across.y, up.y, along.y).magnitude,
                DragAcrossM2 = drag.x * whole.y * whole.z / probes.Length,
                DragUpM2 = drag.y * whole.x * whole.z / probes.Length,
                DragAlongM2 = drag.z * whole.x * whole.y / probes.Length,
            };
            Vector3 first =
                middle - (across * (cut.x - 1) + up * (cut.y - 1) + along * (cut.z - 1)) * 0.5f;
            for (int i = 0; i < probes.Length; ++i)
            {
                int x = i % cut.x, y = i / cut.x % cut.y, z = i / (cut.x * cut.y);
                probe.Position = (first + across * x + up * y + along * z).ToPoint();
                probes[i] = probe;
            }
        }
    }
}
