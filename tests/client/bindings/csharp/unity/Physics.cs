using System;

namespace UnityEngine
{
    public static class Time
    {
        public static float fixedDeltaTime => 0.02f;
        public static double fixedTimeAsDouble { get; internal set; }
    }

    public static class Physics
    {
        public static Vector3 gravity => new Vector3(0, -9.81f, 0);
    }

    public class Collider : Component
    {
        public bool enabled { get; set; } = true;
        public bool isTrigger { get; set; }
        public Rigidbody attachedRigidbody => GetComponentInParent<Rigidbody>();
    }

    public class BoxCollider : Collider
    {
        public Vector3 center { get; set; }
        public Vector3 size { get; set; } = Vector3.one;
    }

    public class SphereCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; } = 0.5f;
    }

    public class CapsuleCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; } = 0.5f;
        public float height { get; set; } = 2;
        public int direction { get; set; } = 1;
    }

    public class MeshCollider : Collider { }

    /// <summary>
    /// Semi-implicit Euler, with no contacts, and the same inertia about every axis.
    /// </summary>
    public class Rigidbody : Component
    {
        Vector3 velocity, force, torque;

        public float mass { get; set; } = 1;
        public Vector3 inertiaTensor { get; set; } = Vector3.one;
        public bool useGravity { get; set; } = true;
        public bool isKinematic { get; set; }
        public Vector3 angularVelocity { get; set; }
        public Vector3 position => transform.position;
        public Quaternion rotation => transform.rotation;
        public Vector3 centerOfMass { get; set; }
        public Vector3 worldCenterOfMass => position + rotation * centerOfMass;

        public Vector3 GetPointVelocity(Vector3 worldPoint) =>
            velocity + Vector3.Cross(angularVelocity, worldPoint - worldCenterOfMass);
        public void AddForce(Vector3 force) => this.force += force;
        public void AddTorque(Vector3 torque) => this.torque += torque;

        internal void Step(float dt)
        {
            if (useGravity) force += Physics.gravity * mass;
            velocity += force * (dt / mass);
            angularVelocity += torque * (dt / inertiaTensor.x);
            Vector3 centre = worldCenterOfMass + velocity * dt;
            float degrees = (float)(angularVelocity.magnitude * dt * 180 / Math.PI);
            transform.rotation = Quaternion.AngleAxis(degrees, angularVelocity) * rotation;
            transform.position = centre - rotation * centerOfMass;
            force = torque = default(Vector3);
        }
    }
}
