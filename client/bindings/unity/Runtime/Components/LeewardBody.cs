using System;
using System.Collections.Generic;
using UnityEngine;

namespace Leeward
{
    /// <summary>
    /// Declares a Rigidbody to the world, and applies its load. Its parts are its box, sphere and
    /// capsule colliders, and the foils and rotors under it, as they are in each physics step.
    /// </summary>
    [AddComponentMenu("Leeward/Body")]
    [RequireComponent(typeof(Rigidbody))]
    [DefaultExecutionOrder(100)]
    public sealed class LeewardBody : LeewardBehaviour
    {
        [Tooltip("For what rides on it. Empty: one is made up. It is read when it is enabled.")]
        public string bodyName = "";
        [Tooltip("The colliders' drag coefficients along x, y and z. Zero: each shape's usual ones.")]
        public Vector3 drag;
        [Tooltip("The layers that it leaves alone. The air and the water still load it.")]
        public LwIgnoreFlags ignores;
        [Tooltip("The body is held up for at most this long, while its water is yet to arrive.")]
        [Min(0)] public float waitS = 5;

        static readonly List<LeewardBody> all = new List<LeewardBody>();
        static readonly List<LwPart> gathered = new List<LwPart>();
        // One step's call. They only ever grow.
        static LeewardBody[] senders = new LeewardBody[0];
        static LwBody[] states = new LwBody[0];
        static string[] names = new string[0];
        static LwPart[] parts = new LwPart[0];
        static double steppedS = double.NaN;

        Rigidbody body;
        LeewardClient declaredTo;
        bool teleported;
        WaterWait wait;

        /// <summary>What the server knows it by, while it is enabled.</summary>
        public string Name { get; private set; }

        /// <summary>That of the last physics step.</summary>
        public LwBodyLoad Load { get; private set; }

        /// <summary>Call it when the game makes it jump, so that it sweeps nothing on the way.</summary>
        public void MarkTeleport() => teleported = true;

        void OnEnable()
        {
            string wanted = string.IsNullOrEmpty(bodyName) ? $"unity{GetInstanceID()}" : bodyName;
            if (all.Exists(other => other.Name == wanted))
            {
                Refuse($"bodyName \"{wanted}\" is another body's; change it, or leave it empty");
                return;
            }
            Name = wanted;
            body = GetComponent<Rigidbody>();
            wait = new WaterWait(waitS);
            teleported = true;
            steppedS = double.NaN;
            all.Add(this);
        }

        void OnDisable()
        {
            all.Remove(this);
            if (declaredTo != null && declaredTo == LeewardConnection.Client)
                Succeeded(declaredTo.RemoveBody(Name, out ulong id));
            declaredTo = null;
            Name = null;
            Load = default(LwBodyLoad);
        }

        // The first in each step sends them all.
        void FixedUpdate()
        {
            Load = default(LwBodyLoad);
            LeewardClient client = LeewardConnection.Client;
            if (client == null) return;
            if (steppedS != Time.fixedTimeAsDouble) SendAll(client);
            steppedS = Time.fixedTimeAsDouble;
            if (declaredTo != client) return;
            float stepS = body.isKinematic ? 0 : Time.fixedDeltaTime;
            if (!Succeeded(client.GetBodyLoad(Name, stepS, out LwBodyLoad load))) return;
            Load = load;
            if (body.isKinematic) return;
            wait.HoldUp(body, load.Has(LwSampleFlags.Partial) && load.SubmergedM3 == 0);
            body.AddForce(load.Total.ForceN.ToUnity());
            body.AddTorque(load.Total.TorqueNm.ToUnity());
        }

        // The pose is the Rigidbody's: an interpolated Transform lags behind it.
        LwBody Describe()
        {
            int before = gathered.Count;
            BodyParts.Read(body, drag, gathered);
            LwBody state = LwBody.Default;
            state.PartCount = (uint)(gathered.Count - before);
            state.Position = body.worldCenterOfMass.ToPoint();
            state.Orientation = body.rotation.ToLeeward();
            state.Velocity = body.GetPointVelocity(body.worldCenterOfMass).ToVector();
            state.Spin = body.angularVelocity.ToVector();
            state.Ignores = ignores;
            state.Teleport = teleported;
            state.MassKg = body.mass;
            teleported = false;
            return state;
        }

        static void SendAll(LeewardClient client)
        {
            int count = Gather();
            if (Send(client, 0, count, 0, gathered.Count)) return;
            // One bad body fails the whole call, so find it, and send the others.
            for (int i = 0, firstPart = 0; i < count; firstPart += (int)states[i++].PartCount)
            {
                if (!Send(client, i, 1, firstPart, (int)states[i].PartCount))
                    senders[i].Refuse(Lw.LastError);
            }
        }

        static int Gather()
        {
            int count = all.Count;
            if (senders.Length < count)
            {
                senders = new LeewardBody[2 * count];
                states = new LwBody[2 * count];
                names = new string[2 * count];
            }
            all.CopyTo(senders);
            gathered.Clear();
            for (int i = 0; i < count; ++i)
            {
                states[i] = senders[i].Describe();
                names[i] = senders[i].Name;
            }
            if (parts.Length < gathered.Count) parts = new LwPart[2 * gathered.Count];
            gathered.CopyTo(parts);
            return count;
        }

        static bool Send(LeewardClient client, int first, int count, int firstPart, int partCount)
        {
            LwStatus status = client.SetBodies(new ReadOnlySpan<LwBody>(states, first, count),
                new ReadOnlySpan<string>(names, first, count),
                new ReadOnlySpan<LwPart>(parts, firstPart, partCount), out ulong firstId);
            if (status != LwStatus.Ok) return false;
            for (int i = first; i < first + count; ++i) senders[i].declaredTo = client;
            return true;
        }
    }
}
