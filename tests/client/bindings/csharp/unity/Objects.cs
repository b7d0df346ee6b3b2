using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public class Object
    {
        public static void Destroy(Object obj) => Scene.Destroyed.Add(obj);
    }

    public class Component : Object
    {
        internal List<Component> siblings;

        public Transform transform => (Transform)siblings[0];

        public T GetComponent<T>() => siblings.OfType<T>().FirstOrDefault();
    }

    public class Transform : Component
    {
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
