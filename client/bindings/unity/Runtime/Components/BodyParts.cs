using System.Collections.Generic;
using UnityEngine;

namespace Leeward
{
    /// <summary>Reads a Rigidbody's colliders, foils and rotors, about its centre of mass.</summary>
    static class BodyParts
    {
        const double ShortestCapsuleM = 0.01;

        static readonly List<Collider> colliders = new List<Collider>();
        static readonly List<LeewardPart> others = new List<LeewardPart>();

        public static void Read(Rigidbody body, Vector3 drag, List<LwPart> parts)
        {
            body.GetComponentsInChildren(false, colliders);
            foreach (Collider collider in colliders)
            {
                if (!collider.enabled || collider.isTrigger || collider.attachedRigidbody != body ||
                    !TryDescribe(collider, body, out LwPart part))
                {
                    continue;
                }
                if (drag.magnitude > 0) part.Drag = drag.ToVector();
                parts.Add(part);
            }
            body.GetComponentsInChildren(false, others);
            foreach (LeewardPart other in others)
            {
                if (!other.enabled || other.GetComponentInParent<Rigidbody>() != body) continue;
                LwPart part = other.Describe();
                Place(ref part, Vector3.zero, Quaternion.identity, other.transform, body);
                parts.Add(part);
            }
        }

        // Scale acts as in Unity's physics: what is round stays round, at its larger radius.
        static bool TryDescribe(Collider collider, Rigidbody body, out LwPart part)
        {
            Transform at = collider.transform;
            var scale = new Vector3(Stretch(Vector3.right, at, body), Stretch(Vector3.up, at, body),
                Stretch(Vector3.forward, at, body));
            part = LwPart.Default(LwPartKind.Sphere);
            if (collider is BoxCollider)
            {
                var box = (BoxCollider)collider;
                part.Kind = LwPartKind.Box;
                part.BoxSize = Vector3.Scale(box.size, scale).ToVector();
                Place(ref part, box.center, Quaternion.identity, at, body);
            }
            else if (collider is SphereCollider)
            {
                var sphere = (SphereCollider)collider;
                part.Radius = sphere.radius * Mathf.Max(scale.x, Mathf.Max(scale.y, scale.z));
                Place(ref part, sphere.center, Quaternion.identity, at, body);
            }
            else if (collider is CapsuleCollider)
            {
                var capsule = (CapsuleCollider)collider;
                int axis = capsule.direction;
                part.Radius =
                    capsule.radius * Mathf.Max(scale[(axis + 1) % 3], scale[(axis + 2) % 3]);
                part.Length = capsule.height * scale[axis] - 2 * part.Radius;
                if (part.Length > ShortestCapsuleM) part.Kind = LwPartKind.Capsule;
                Quaternion turn = Quaternion.AngleAxis(
                    axis == 1 ? 0 : 90, axis == 0 ? Vector3.forward : Vector3.right);
                Place(ref part, capsule.center, turn, at, body);
            }
            else
            {
                return false;
            }
            return true;
        }

        static void Place(ref LwPart part, Vector3 centre, Quaternion turn, Transform at,
            Rigidbody body)
        {
            part.Position = (InBody(centre, 1, at, body) - body.centerOfMass).ToVector();
            for (; at != body.transform; at = at.parent) turn = at.localRotation * turn;
            part.Orientation = turn.ToLeeward();
        }

        static float Stretch(Vector3 axis, Transform at, Rigidbody body) =>
            InBody(axis, 0, at, body).magnitude;

        // `w` is 1 for a point, and 0 for a direction. Only local poses are read: world poses round
        // differently as the body moves, and parts that change are sent again.
        static Vector3 InBody(Vector3 own, float w, Transform at, Rigidbody body)
        {
            for (; at != body.transform; at = at.parent)
                own = at.localPosition * w + at.localRotation * Vector3.Scale(at.localScale, own);
            for (; at != null; at = at.parent) own = Vector3.Scale(at.localScale, own);
            return own;
        }
    }
}
