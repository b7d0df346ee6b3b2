using System;
using System.Linq;
using UnityEngine;
using static Leeward.Tests.ComponentsTests;

namespace Leeward.Tests
{
    /// <summary>Bodies, through the binding and as components, against a live server.</summary>
    static class BodiesTests
    {
        static readonly Vector3 Middle = new Vector3(320, 80, 320), InPond = new Vector3(64, 3, 64);

        public static void BodiesTakeTheirPartsInTurnAndAFrameAllocatesNothing()
        {
            using (var server = new Server(Server.Plain))
            using (LeewardClient client = server.Join(Middle.ToPoint()))
            using (LeewardClient watcher = server.Join(Middle.ToPoint()))
            {
                LwPart[] parts = { Part(LwPartKind.Sphere), Part(LwPartKind.Foil), Part(LwPartKind.Foil) };
                parts[1].CurveCount = parts[2].CurveCount = 1;
                LwFoilPoint[] curves = { new LwFoilPoint { Drag = 1 }, new LwFoilPoint { Drag = 3 } };
                LwBody[] bodies = { Body(2), Body(1) };
                parts[0].Drag = default(LwVector);
                string[] names = { "cerf-volant", "凧" };
                var listed = new LwBodyInfo[2];
                var seen = new LwPart[2];
                LwBodyLoad first = default(LwBodyLoad), second = first;
                int count = 0;
                Action frame = () =>
                {
                    Expect.Ok(client.SetBodies(bodies, names, parts, out ulong id, curves: curves));
                    LwSampleOptions now = LwSampleOptions.Default;
                    client.GetTimes(out LwTimes times);
                    now.TimeS = times.SampleS;
                    Expect.Ok(client.GetBodyLoad(names[0], 0, out first, null, now));
                    Expect.Ok(client.GetBodyLoad(names[1], 0, out second, null, now));
                    Expect.Ok(watcher.ListBodies(listed, out count));
                    if (count > 0) Expect.Ok(watcher.ListParts(listed[0].Id, seen, out int written));
                };
                Expect.Soon(() =>
                {
                    frame();
                    return count == 2 && first.Air.ForceN.Z > 5;
                }, "both bodies, and the wind");
                // Each foil has its own curve.
                Expect.Near(second.Air.ForceN.Z / first.Air.ForceN.Z, 3, 0.1);
                Expect.SameSet(listed.Select(body => $"{body.ReadName()} {body.PartCount}"),
                    new[] { "cerf-volant 2", "凧 1" });
                Expect.NoAllocation(frame);
                Expect.Equal(watcher.ListBodies(null, out count), LwStatus.ResourceExhausted);
                Expect.Equal(count, 2);

                LwCommand fan = LwCommand.Default(LwCommandKind.CreateEmitter);
                fan.Speed = 5;
                Expect.Ok(client.Send(fan, "fan", out ulong sent, names[0]));
                Expect.Equal(ClientTests.ResultOf(client, sent).Status, LwStatus.Ok);
                Expect.Ok(client.RemoveBody(names[0], out sent));
                Expect.Equal(ClientTests.ResultOf(client, sent).Status, LwStatus.Ok);
                Expect.Ok(client.Send(new[] { fan }, new[] { "fan" }, out sent, new[] { names[0] }));
                Expect.Contains(ClientTests.ResultOf(client, sent).ReadMessage(), names[0]);
            }
        }

        public static void SpansThatDoNotAddUpAreRefused()
        {
            using (var server = new Server(Server.Pond))
            using (LeewardClient client = server.Join())
            {
                LwPart[] mesh = { Part(LwPartKind.Mesh) }, foil = { Part(LwPartKind.Foil) };
                foil[0].CurveCount = 2;
                string[] name = { "a" };
                Func<uint, LwPart[], string> refusal = (count, parts) =>
                    Expect.Throws<ArgumentException>(() =>
                        client.SetBodies(new[] { Body(count) }, name, parts, out ulong id)).Message;
                Expect.Contains(refusal(2, mesh), "parts has 1 items; give it 2");
                Expect.Contains(refusal(1, mesh), "meshes has 0 items; give it 1");
                Expect.Contains(refusal(1, foil), "curves has 0 items; give it 2");
                Expect.Ok(client.SetBodies(
                    new[] { Body(1) }, name, mesh, out ulong sent, new[] { "absent.obj" }));
                Expect.Contains(ClientTests.ResultOf(client, sent).ReadMessage(), "--assets");
            }
        }

        public static void VolumesAndDeformablesAreCreatedInUnitysAxes()
        {
            const string World =
                "{terrain: {procedural: {kind: flat, size_m: 128}}, volume_limits: {}, " +
                "deformable_limits: {}}";
            using (var server = new Server(World))
            using (LeewardClient client = server.Join(InPond.ToPoint()))
            {
                LwVolumeDef smoke = LwVolumeDef.Default(LwVolumeKind.Gas);
                smoke.Position = InPond.ToPoint();
                smoke.BoxSize = new LwVector(2, 4, 3);
                Expect.Ok(client.CreateVolume(smoke, "smoke", out ulong id, "{\"cell_m\": 0.25}"));
                Expect.Equal(ClientTests.ResultOf(client, id).ReadMessage(), "");
                var volumes = new LwVolume[1];
                Expect.Soon(() => client.ListVolumes(volumes, out int count) == LwStatus.Ok &&
                    count == 1, "the volume");
                Expect.Near(volumes[0].Height * volumes[0].Spacing, 4, 1e-6);

                LwDeformableDef flag = LwDeformableDef.Default(LwDeformableKind.Cloth);
                flag.Position = new LwPoint(70, 5, 64);
                flag.Width = flag.Height = 1;
                flag.Density = 0.5;
                Expect.Ok(client.CreateDeformable(
                    flag, "flag", new[] { LwPin.Default(LwSide.HighY) }, out id, new[] { "top" }));
                Expect.Equal(ClientTests.ResultOf(client, id).ReadMessage(), "");
                Expect.Soon(() => client.GetPinLoad("flag", "top", out LwPinLoad load) == LwStatus.Ok &&
                    Math.Abs(load.ForceN.Y + 0.5 * 9.81) < 0.25, "its weight on the pin");
            }
        }

        public static void ACompoundBodyRightsItselfAndALightOneSettles()
        {
            using (var server = new Server(Server.Pond))
            using (var scene = new Scene())
            {
                scene.Add(InPond, new LeewardConnection { address = server.Address });
                // Scaled, each float is 1 by 0.5 by 4 m, and 1,200 kg displace 0.15 m of fresh water.
                var raft = new Rigidbody { mass = 1200, inertiaTensor = Vector3.one * 1500 };
                var body = new LeewardBody { waitS = 1e4f, ignores = LwIgnoreFlags.River };
                scene.Add(InPond, raft, body, new SphereCollider { radius = 3, isTrigger = true });
                foreach (float x in new[] { 0f, 1f })
                {
                    scene.AddUnder(
                        raft, new Vector3(x, 0, 0), new BoxCollider { size = new Vector3(0.5f, 0.5f, 2) });
                }
                raft.centerOfMass = Vector3.right;
                raft.transform.localScale = new Vector3(2, 1, 2);
                raft.transform.rotation = Quaternion.AngleAxis(15, new Vector3(1, 0, 2));
                // It weighs a hundredth of the water that it can displace.
                var ball = new Rigidbody { mass = 5.2f, inertiaTensor = Vector3.one * 0.52f };
                var light = new LeewardBody { waitS = 1e4f, ignores = LwIgnoreFlags.River };
                scene.Add(InPond + new Vector3(8, -1, 0), ball, light, new SphereCollider());
                RunUntil(scene, () => body.Load.SubmergedM3 > 0 && light.Load.SubmergedM3 > 0, "the pond");
                scene.Run(1500);
                // The stream rounds the level to under a centimetre.
                Expect.Near(Server.PondLevelM - (raft.worldCenterOfMass.y - 0.25), 0.15, 0.01);
                Expect.Near((raft.rotation * Vector3.up - Vector3.up).magnitude, 0, 0.01);
                Expect.Near(body.Load.Water.ForceN.Y, 1200 * 9.81, 50);
                Expect.Near(light.Load.SubmergedM3, 0.0052, 0.0005);
                Expect.Near(ball.GetPointVelocity(ball.position).y, 0, 0.01);
                Expect.NoAllocation(() => scene.Run());
                Expect.Equal(string.Concat(Scene.Log), "");
            }
        }

        public static void OthersSeeTheCollidersFoilsAndRotorsAsTheSceneHasThem()
        {
            using (var server = new Server(Server.Plain))
            using (LeewardClient watcher = server.Join(Middle.ToPoint()))
            using (var scene = new Scene())
            {
                scene.Add(Middle, new LeewardConnection { address = server.Address });
                var craft = new Rigidbody { isKinematic = true, centerOfMass = Vector3.up };
                var body = new LeewardBody { bodyName = "craft", ignores = LwIgnoreFlags.Wind };
                var capsule = new CapsuleCollider { direction = 2, height = 3 };
                var foil = new LeewardFoil { areaM2 = 6, spanM = 3 };
                scene.Add(Middle, craft, body, capsule, new MeshCollider());
                craft.transform.localScale = new Vector3(1, 2, 3);
                craft.transform.rotation = Quaternion.AngleAxis(90, Vector3.up);
                scene.AddUnder(craft, Vector3.forward, foil);
                scene.AddUnder(foil, Vector3.up, new LeewardRotor { radiusM = 2, thrustN = 5000 });
                // This one is a body of its own.
                scene.AddUnder(craft, Vector3.up, new Rigidbody { isKinematic = true },
                    new SphereCollider(), new LeewardRotor());

                var listed = new LwBodyInfo[2];
                var parts = new LwPart[Lw.MostParts];
                Func<int> seen = () => watcher.ListBodies(listed, out int count) == LwStatus.Ok ? count : -1;
                RunUntil(scene, () => seen() == 1, "the body");
                Expect.Equal(listed[0].ReadName(), "craft");
                Near(listed[0].Position.ToUnity(), Middle + Vector3.up);
                Near(listed[0].Orientation.ToUnity() * Vector3.forward, Vector3.right);
                Expect.Ok(watcher.ListParts(listed[0].Id, parts, out int partCount));
                Expect.Equal(string.Join(" ", parts.Take(partCount).Select(part => part.Kind)),
                    "Capsule Foil Rotor");
                Expect.Near(parts[0].Radius, 1, 1e-5);
                Expect.Near(parts[0].Length, 7, 1e-5);
                Near(parts[0].Orientation.ToUnity() * Vector3.up, Vector3.forward);
                Near(parts[2].Position.ToUnity(), new Vector3(0, 1, 3));
                Expect.Near(body.Load.Air.ForceN.Y, 5000, 100);

                // The wind blows north, onto the foil's trailing edge. Trimmed, it lifts sideways.
                foil.transform.localRotation = Quaternion.AngleAxis(190, Vector3.up);
                RunUntil(scene, () => body.Load.Air.ForceN.X < -60, "lift");
                foil.transform.localRotation = Quaternion.AngleAxis(170, Vector3.up);
                RunUntil(scene, () => body.Load.Air.ForceN.X > 60, "the other tack's lift");

                body.enabled = false;
                RunUntil(scene, () => seen() == 0, "the body to go");
                Expect.Equal(string.Concat(Scene.Log), "");
            }
        }

        public static void ABadBodyIsTurnedOffWithItsCauseAndTheOthersGoOn()
        {
            using (var server = new Server(Server.Pond))
            using (var scene = new Scene())
            {
                scene.Add(InPond, new LeewardConnection { address = server.Address });
                var good = new LeewardBody { bodyName = "good", waitS = 1e4f };
                scene.Add(InPond, new Rigidbody(), new LeewardBody(), new MeshCollider());
                scene.Add(InPond, new Rigidbody(), new LeewardBody(), new SphereCollider { radius = -1 });
                scene.Add(InPond, new Rigidbody { mass = 500 }, good, new BoxCollider());
                scene.Add(InPond, new Rigidbody(), new LeewardBody { bodyName = "good" });
                RunUntil(scene, () => good.Load.SubmergedM3 > 0, "the good one to float");
                scene.Run(10);
                string[] causes = { "has no parts", "radius", "another body's" };
                foreach (string cause in causes)
                    Expect.That(Scene.Log.Any(line => line.Contains(cause)), $"a line with {cause}");
                Expect.Equal(Scene.Log.Count, causes.Length);
            }
        }

        static LwPart Part(LwPartKind kind)
        {
            LwPart part = LwPart.Default(kind);
            part.Radius = part.AreaM2 = 1;
            return part;
        }

        static LwBody Body(uint partCount)
        {
            LwBody body = LwBody.Default;
            body.Position = Middle.ToPoint();
            body.PartCount = partCount;
            body.Ignores = LwIgnoreFlags.Wind;
            return body;
        }

        // The stream rounds places to millimetres.
        static void Near(Vector3 actual, Vector3 wanted) =>
            Expect.Near((actual - wanted).magnitude, 0, 0.01);
    }
}
