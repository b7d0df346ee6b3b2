using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public class Object
    {
        static int made;
        readonly int id = ++made;

        public static void Destroy(Object obj) => Scene.Destroyed.Add(obj);

        public int GetInstanceID() => id;
    }

    public class Component : Object
    {
        internal List<Component> siblings;

        public Transform transform => (Transform)siblings[0];

        public T GetComponent<T>() => siblings.OfType<T>().FirstOrDefault();

        public T GetComponentInParent<T>() where T : class
        {
            foreach (Component sibling in siblings)
            {
                if (sibling is T) return sibling as T;
            }
            return transform.parent?.GetComponentInParent<T>();
        }

        public void GetComponentsInChildren<T>(bool includeInactive, List<T> result) where T : class
        {
            result.Clear();
            Collect(result);
        }

        void Collect<T>(List<T> result) where T : class
        {
            foreach (Component sibling in siblings)
            {
                if (sibling is T) result.Add(sibling as T);
            }
            foreach (Transform child in transform.children) child.Collect(result);
        }
    }

    /// <summary>Only a root has a world pose, and only a child a local one.</summary>
    public class Transform : Component
    {
        internal readonly List<Transform> children = new List<Transform>();

        public Transform parent { get; internal set; }
        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; } = Quaternion.identity;
        public Vector3 position { get; set; }
        public Quaternion rotation { get; set; } = Quaternion.identity;
        public Vector3 localScale { get; set; } = Vector3.one;
        public Vector3 lossyScale => localScale;
    }

    public class MonoBehaviour : Component
    {
        bool isEnabled;

        public bool enabled
        {
            get { return isEnabled; }
            set
            {
                if (value == isEnabled) return;
                isEnabled = value;
                Message(value ? "OnEnable" : "OnDisable")?.Invoke();
            }
        }

        internal Action Message(string name) => (Action)GetType()
            .GetMethod(name, BindingFlags.Instance | BindingFlags.NonPublic)
            ?.CreateDelegate(typeof(Action), this);
    }

    public class TextAsset : Object
    {
        public TextAsset(string text) { this.text = text; }

        public string text { get; }
    }

    public sealed class WindZone : Component
    {
        public float windMain { get; set; }
    }

    public static class Debug
    {
        public static void LogError(object message, Object context) => Scene.Log.Add($"{message}");
        public static void LogWarning(object message, Object context) =>
            Scene.Log.Add($"{message}");
    }
}
