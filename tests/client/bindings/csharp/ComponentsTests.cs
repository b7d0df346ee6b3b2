using System;
using System.Linq;
using UnityEngine;

namespace Leeward.Tests
{
    /// <summary>The Unity components, in the stand-in for Unity, against a live server.</summary>
    static class ComponentsTests
    {
        static readonly Vector3 Middle = new Vector3(320, 80, 320), InPond = new Vector3(64, 3, 64);

        public static void ATiltedRaftRightsItselfAndFloatsAtArchimedesDraft()
        {
            using (var server = new Server(Server.Pond))
            using (var scene = new Scene())
            {
                scene.Add(InPond, new LeewardConnection { address = server.Address });
                // Scaled, it is 2 by 0.5 by 4 m, and 1,200 kg displace 0.15 m of fresh water.
                var body = new Rigidbody { mass = 1200, inertiaTensor = Vector3.one * 1000 };
                var buoyancy = new LeewardBuoyancy { size = new Vector3(1, 0.5f, 2), waitS = 1e4f };
                scene.Add(InPond, body, buoyancy);
                body.transform.localScale = new Vector3(2, 1, 2);
                body.transform.rotation = Quaternion.AngleAxis(25, new Vector3(1, 0, 2));
                RunUntil(scene, () => buoyancy.Load.Flags == LwSampleFlags.Agreed, "the pond");
                scene.Run(1500);
                // The stream rounds the level to under a centimetre.
                Expect.Near(Server.PondLevelM - (body.position.y - 0.25), 0.15, 0.01);
                Expect.Near(buoyancy.Load.SubmergedM3, 1.2, 0.005);
                Expect.Near((body.rotation * Vector3.up - Vector3.up).magnitude, 0, 0.01);
                Expect.NoAllocation(() => scene.Run());
                Expect.Equal(string.Concat(Scene.Log), "");
            }
        }

        public static void ABodyWaitsForItsWaterButNotForEver()
        {
            using (var server = new Server(Server.Pond))
            using (var scene = new Scene())
            {
                scene.Add(
                    InPond, new LeewardConnection { address = server.Address, world = "absent" });
                var body = new Rigidbody();
                scene.Add(InPond, body, new LeewardBuoyancy { waitS = 1 });
                scene.Run(45);
                Expect.Near(body.position.y, InPond.y, 1e-4);
                scene.Run(55);
                Expect.Near(body.position.y, InPond.y - 9.81 / 2, 0.5);
            }
        }

        public static void TheWindCarriesALeafTurnsAZoneAndFillsTheShadersTexture()
        {
            using (var server = new Server(Server.Plain))
            using (var scene = new Scene())
            {
                var connection = new LeewardConnection { address = server.Address };
                var vane = new LeewardWind { gusty = false, zone = new WindZone() };
                var texture = new LeewardWindTexture { side = 4, gusty = false };
                scene.Add(default(Vector3), connection, vane.zone);
                scene.Add(Middle, vane, texture);
                connection.follow = new[] { null, vane.transform };
                RunUntil(scene, () => vane.Info.Source == LwSource.Tiles && vane.Info.Level == 0,
                    "the finest tiles");
                // The weather's 6 m/s is at 10 m, and the log profile adds under 4 by 80 m.
                float north = vane.Velocity.z;
                Expect.Near(north, 8, 2);
                Expect.Near((vane.zone.transform.rotation * Vector3.forward).z, 1, 0.01);
                Expect.Near(vane.zone.windMain, 0.1 * north, 0.01);
                Expect.Near(Scene.GlobalTexels("_LeewardWind")[2], north, 0.5);
                Expect.Equal(Scene.GlobalVector("_LeewardWindCorner").w, 16);
                Expect.Near(Scene.GlobalVector("_LeewardWindCorner").y, Middle.y - 8, 2);

                // Explicit drag would send so light a body to 80 times the wind's speed in a step.
                var leaf = new Rigidbody { mass = 0.001f, useGravity = false };
                scene.Add(Middle, leaf, new LeewardWind { gusty = false });
                scene.Run(5);
                Expect.Near(leaf.GetPointVelocity(leaf.position).z, north, 0.2);

                connection.ShiftOrigin(Middle);
                vane.transform.position = default(Vector3);
                scene.Run();
                Expect.Near(vane.Velocity.z, north, 0.2);
                Expect.Equal(connection.originM, new Vector3(320, 320, 80));
                Expect.NoAllocation(() => scene.Run());

                connection.enabled = false;
                scene.Run();
                Expect.Equal(vane.Velocity.magnitude, 0);
                Texture3D made = texture.Texture;
                texture.enabled = false;
                Expect.That(Scene.Destroyed.Contains(made), "the texture to be destroyed");
                Expect.Equal(string.Concat(Scene.Log), "");
            }
        }

        public static void EachMistakeIsLoggedOnceWithItsCause()
        {
            using (var server = new Server(Server.Pond))
            using (var scene = new Scene())
            {
                var connection =
                    new LeewardConnection { address = server.Address, world = "absent" };
                scene.Add(InPond, new LeewardConnection { address = "" });
                scene.Add(InPond, connection, new LeewardConnection { address = server.Address });
                scene.Add(InPond, new LeewardWindTexture { side = 300 });
                scene.Add(InPond, new LeewardWindTexture { spacingM = 0 });
                scene.Add(InPond, new Rigidbody(),
                    new LeewardBuoyancy { parts = new Vector3Int(2, 0, 2) });
                RunUntil(scene, () => connection.State == LwState.Refused, "a refusal");
                scene.Run(10);
                string[] causes =
                    { "address", "another", "side is 300", "spacing is 0", "(2, 0, 2)", "absent" };
                foreach (string cause in causes)
                    Expect.That(
                        Scene.Log.Any(line => line.Contains(cause)), $"a line with {cause}");
                Expect.Equal(Scene.Log.Count, causes.Length);
            }
        }

        internal static void RunUntil(Scene scene, Func<bool> condition, string what) => Expect.Soon(() =>
        {
            scene.Run();
            return condition();
        }, what);
    }
}
