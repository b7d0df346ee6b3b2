using System;
using UnityEngine;

namespace Leeward
{
    /// <summary>The scene's one client. The other components do nothing without it.</summary>
    [AddComponentMenu("Leeward/Connection")]
    [DefaultExecutionOrder(-100)]
    public sealed class LeewardConnection : LeewardBehaviour
    {
        public string address = "localhost:50051";
        [Tooltip("May be empty while the server has just one.")]
        public string world = "";
        [Tooltip("The path of a file from `leeward record`, to play in place of a server.")]
        public string recording = "";
        public bool useTls;
        [Tooltip("The authorities to trust, as PEM. With none, the system's.")]
        public TextAsset authorities;
        [Tooltip("With no TLS, lets the token go in clear beyond this machine.")]
        public bool tokenWithoutTls;
        [Tooltip("Where Unity's zero lies in the world: metres east, north and up.")]
        public Vector3 originM;
        [Tooltip(
            "The client gets fine wind and water around these. With none, around this object.")]
        public Transform[] follow = new Transform[0];
        public float budgetKbps = 128;
        [Tooltip("Keeps a detail volume around the first of them.")]
        public bool detail;

        static LeewardConnection active;
        LeewardClient client;
        LwPoint[] places = new LwPoint[1];
        string token;
        LwStatus lastError;

        /// <summary>Null unless a connection is enabled.</summary>
        public static LeewardClient Client => active != null ? active.client : null;

        public LwState State { get; private set; }

        /// <summary>
        /// Works before or after it is enabled. The token is never saved in a scene.
        /// </summary>
        public void SetToken(string next)
        {
            token = next;
            client?.SetToken(next).ThrowIfFailed();
        }

        /// <summary>
        /// Call it when the game moves its zero to the point that was at `shift`.
        /// </summary>
        public void ShiftOrigin(Vector3 shift)
        {
            client?.ShiftOrigin(shift.ToPoint()).ThrowIfFailed();
            originM += new Vector3(shift.x, shift.z, shift.y);
        }

        void OnEnable()
        {
            if (active != null)
            {
                Refuse("another connection is enabled; keep just one");
                return;
            }
            try
            {
                client = new LeewardClient(Options());
                active = this;
            }
            catch (LeewardException error)
            {
                Refuse(error.Message);
            }
            catch (DllNotFoundException)
            {
                Refuse(
                    "libleeward, or a library that it needs, is missing; put it in Assets/Plugins");
            }
        }

        void OnDisable()
        {
            if (active == this) active = null;
            client?.Dispose();
            client = null;
            State = LwState.Connecting;
            lastError = LwStatus.Ok;
        }

        void Update()
        {
            LwInterest interest = LwInterest.Default;
            interest.BudgetKbps = budgetKbps;
            interest.Detail = detail;
            int count = GatherPlaces();
            Succeeded(client.SetInterest(new ReadOnlySpan<LwPoint>(places, 0, count), interest));

            client.GetStats(out LwStats stats);
            State = stats.State;
            // A recording that is cut short plays all the same.
            bool sound = State == LwState.Connected && stats.LastError != LwStatus.DataLoss;
            LwStatus error = sound ? LwStatus.Ok : stats.LastError;
            if (error != LwStatus.Ok && error != lastError)
                Debug.LogWarning($"LeewardConnection: {stats.ReadLastErrorMessage()}", this);
            lastError = error;
        }

        int GatherPlaces()
        {
            if (places.Length < follow.Length) places = new LwPoint[follow.Length];
            int count = 0;
            foreach (Transform followed in follow)
            {
                if (followed != null) places[count++] = followed.position.ToPoint();
            }
            if (count == 0) places[count++] = transform.position.ToPoint();
            return count;
        }

        LeewardOptions Options()
        {
            var options = new LeewardOptions
            {
                Address = address,
                World = string.IsNullOrEmpty(world) ? null : world,
                Recording = string.IsNullOrEmpty(recording) ? null : recording,
                Token = token,
                TokenWithoutTls = tokenWithoutTls,
                Space = LwSpace.Default(LwAxes.Unity),
            };
            options.Space.OriginM = originM.ToPoint();
            if (useTls)
                options.Tls = new LeewardTls { Ca = authorities != null ? authorities.text : null };
            return options;
        }
    }
}
