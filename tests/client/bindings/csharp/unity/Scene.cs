using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    /// <summary>
    /// The engine's loop, and what a test may see of its state. One lives at a time.
    /// </summary>
    public sealed class Scene : IDisposable
    {
        public static readonly List<string> Log = new List<string>();
        public static readonly List<Object> Destroyed = new List<Object>();
        internal static readonly Dictionary<int, Vector4> Vectors = new Dictionary<int, Vector4>();
        internal static readonly Dictionary<int, Texture> Textures = new Dictionary<int, Texture>();

        readonly List<MonoBehaviour> behaviours = new List<MonoBehaviour>();
        Action fixedUpdate, physics, update, lateUpdate;

        public Scene() => Log.Clear();

        public static Vector4 GlobalVector(string name) => Vectors[Shader.PropertyToID(name)];

        public static float[] GlobalTexels(string name) =>
            ((Texture3D)Textures[Shader.PropertyToID(name)]).applied;

        /// <summary>Makes an object of the components, and enables them.</summary>
        public void Add(Vector3 position, params Component[] components) =>
            Add(new Transform { position = position }, components);

        /// <summary>The same, as a child of the object that has `parent`.</summary>
        public void AddUnder(Component parent, Vector3 localPosition, params Component[] components)
        {
            var child = new Transform { parent = parent.transform, localPosition = localPosition };
            parent.transform.children.Add(child);
            Add(child, components);
        }

        void Add(Transform transform, Component[] components)
        {
            var siblings = new List<Component> { transform };
            siblings.AddRange(components);
            foreach (Component component in siblings) component.siblings = siblings;
            foreach (Rigidbody body in components.OfType<Rigidbody>())
                physics += () => { if (!body.isKinematic) body.Step(Time.fixedDeltaTime); };
            foreach (MonoBehaviour behaviour in components.OfType<MonoBehaviour>())
            {
                behaviours.Add(behaviour);
                fixedUpdate += WhileEnabled(behaviour, "FixedUpdate");
                update += WhileEnabled(behaviour, "Update");
                lateUpdate += WhileEnabled(behaviour, "LateUpdate");
                behaviour.enabled = true;
            }
        }

        /// <summary>Each frame has one physics step, and takes no real time.</summary>
        public void Run(int frames = 1)
        {
            for (int i = 0; i < frames; ++i)
            {
                Time.fixedTimeAsDouble += Time.fixedDeltaTime;
                fixedUpdate?.Invoke();
                physics?.Invoke();
                update?.Invoke();
                lateUpdate?.Invoke();
            }
        }

        public void Dispose() => behaviours.ForEach(behaviour => behaviour.enabled = false);

        static Action WhileEnabled(MonoBehaviour behaviour, string name)
        {
            Action message = behaviour.Message(name);
            return () => { if (behaviour.enabled) message?.Invoke(); };
        }
    }
}
