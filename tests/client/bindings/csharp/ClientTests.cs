using System;
using System.IO;
using System.Linq;

namespace Leeward.Tests
{
    /// <summary>The binding against a live server.</summary>
    static unsafe class ClientTests
    {
        static readonly LwPoint Middle = new LwPoint(320, 80, 320);
        static readonly LwPoint Tank = new LwPoint(30, 51, 30), AtSea = new LwPoint(5, 0, 5);

        public static void TheWindComesInUnitysAxesByEveryCall()
        {
            using (var server = new Server(Server.Plain))
            using (LeewardClient client = server.Join(Middle))
            {
                LwPoint[] points = { Middle, new LwPoint(320, -100, 320) };
                LwVector[] winds = new LwVector[2], others = new LwVector[2];
                var infos = new LwSampleInfo[2];
                Expect.Soon(
                    () => client.SampleVelocity(points, winds, null, infos) == LwStatus.Ok &&
                    infos[0].Source == LwSource.Tiles && infos[0].Level == 0, "the finest tiles");
                // The weather's 6 m/s is at 10 m, and the log profile adds under 4 by 80 m.
                Expect.Near(winds[0].Z, 8, 2);
                Expect.Near(winds[0].X, 0, 0.5);
                Expect.Equal(winds[1].Z, 0);

                LwVector[] north = { new LwVector(0, 0, 1), new LwVector(0, 0, 1) };
                Expect.Ok(client.SampleToward(points, north, others));
                Expect.That(others[0].Z > winds[0].Z + 0.1, "a gust toward the north");
                Expect.Soon(() => client.SampleGusty(points, others) == LwStatus.Ok &&
                    Math.Abs(others[0].X - winds[0].X) > 0.1, "a gust across the wind");
                var flows = new LwFlow[2];
                Expect.Ok(client.SampleFlow(points, flows));
                Expect.Near(flows[0].Density, 1, 0.05);

                Expect.Ok(client.ShiftOrigin(Middle));
                LwTexture texture = LwTexture.Default;
                texture.Width = texture.Height = texture.Depth = 1;
                texture.Snap = false;
                var texel = new float[4];
                Expect.Ok(client.FillTexture(texture, texel, out LwPoint corner));
                Expect.Near(corner.Y, -0.5, 1e-6);
                Expect.Near(texel[2], winds[0].Z, 0.3);

                Expect.Ok(client.SetSpace(LwSpace.Default(LwAxes.Unreal)));
                Expect.Ok(
                    client.SampleVelocity(new[] { new LwPoint(32e3, -32e3, 8e3), Middle }, others));
                Expect.Near(others[0].Y, -100 * winds[0].Z, 30);
            }
        }

        public static void CommandsKeepTheirNamesAndGetTheirResults()
        {
            using (var server = new Server(Server.Plain))
            using (LeewardClient client = server.Join(Middle))
            {
                LwCommand move = LwCommand.Default(LwCommandKind.MoveEmitter);
                move.Speed = 25;
                string[] names = { "soufflé", "風", "soufflé" };
                Expect.Ok(client.Send(new[] { Fan(), Fan(), move }, names, out ulong first));
                for (ulong id = first; id < first + 3; ++id)
                    Expect.Equal(ResultOf(client, id).Status, LwStatus.Ok);
                var wind = new LwVector[1];
                Expect.Soon(() => client.SampleVelocity(new[] { Middle }, wind) == LwStatus.Ok &&
                    wind[0].X > 10, "the fan's wind");

                Expect.Ok(client.Send(move, "absent", out ulong refused));
                LwResult result = ResultOf(client, refused);
                Expect.Equal(result.Status, LwStatus.NotFound);
                Expect.Contains(result.ReadMessage(), "absent");
            }
        }

        public static void AGraphIsSampledByCell()
        {
            string dungeon = File.ReadAllText(Programs.Source("deploy/worlds/dungeon.yaml"));
            using (var server = new Server(dungeon))
            using (LeewardClient client = server.Join())
            {
                Expect.Equal(client.FindCell("attic", out int cell), LwStatus.NotFound);
                Expect.Equal(cell, Lw.NoCell);
                Expect.Ok(client.FindCell("tuyere", out cell));
                int[] cells = { cell };
                var winds = new LwVector[1];
                Expect.Ok(client.SetCellInterest(cells));
                Expect.Soon(() => client.SampleCells(cells, winds) == LwStatus.Ok && winds[0].X > 1,
                    "the bellows' draught");
                Expect.NoAllocation(() =>
                {
                    Expect.Ok(client.FindCell("tuyere", out cells[0]));
                    Expect.Ok(client.SetCellInterest(cells));
                    Expect.Ok(client.SampleCells(cells, winds));
                });
            }
        }

        public static void WaterAndVolumesArriveAndAFrameOfAllCallsAllocatesNothing()
        {
            using (var server = new Server(Server.Everything))
            using (LeewardClient client = server.Join(Tank, AtSea))
            {
                var frame = new Frame(client, Tank, AtSea);
                frame.AwaitData();
                Expect.Soon(() =>
                {
                    frame.Run();
                    return frame.Kelvins.Max() > 1000 && frame.Collider.VolumeCount == 1;
                }, "the fire's heat, and the collider's load");
                Expect.Equal(frame.Waters[0].Kind, LwWaterKind.Liquid);
                // The collider raises the tank's level, and stirs it.
                Expect.Near(frame.Waters[0].Height, 51.2, 0.4);
                Expect.Equal(frame.Waters[1].Kind, LwWaterKind.Sea);
                Expect.That(frame.OceanTexels.Any(value => value != 0), "waves in the textures");
                Expect.That(frame.Mesh.IndexCount > 0 && frame.Mesh.Vertices == null, "a mesh");
                Expect.Near(frame.Load.SubmergedM3, 1, 1e-6);
                Expect.Equal(frame.Stats.State, LwState.Connected);
                Expect.That(frame.Times.ServerS > frame.Times.SampleS, "samples behind the clock");
                Expect.NoAllocation(frame.Run);
            }
        }

        public static void BadInputNamesItsCause()
        {
            Expect.Contains(OpeningFailure(new LeewardOptions { Address = null }), "address");
            using (var server = new Server(Server.Pond))
            {
                Expect.Contains(OpeningFailure(new LeewardOptions
                {
                    Address = server.Address,
                    Tls = new LeewardTls { Ca = "no PEM" },
                }), "CA");
                // It is no loopback address, and yet leads to that server.
                var inClear = new LeewardOptions
                {
                    Address = server.Address.Replace("127.0.0.1", "0.0.0.0"),
                    Token = "a.b.c",
                };
                Expect.Contains(OpeningFailure(inClear), "beyond loopback");
                inClear.TokenWithoutTls = true;
                new LeewardClient(inClear).Dispose();
                LeewardClient client = server.Join();
                LwPoint[] two = new LwPoint[2];
                Expect.Contains(Expect.Throws<ArgumentException>(
                    () => client.SampleGusty(two, new LwVector[1])).Message, "velocities has 1");
                Expect.Contains(Expect.Throws<ArgumentException>(
                    () => client.QueryWater(two, new LwWater[2], null, new LwFlow[1])).Message,
                    "flows");
                Expect.Throws<ArgumentException>(() => client.FindCell("a\0b", out int cell));
                Expect.Equal(client.SetToken("two words"), LwStatus.InvalidArgument);
                Expect.Contains(Lw.LastError, "token");
                Expect.Equal(
                    client.FillTexture(LwTexture.Default, new float[4], out LwPoint corner),
                    LwStatus.InvalidArgument);
                client.Dispose();
                client.Dispose();
                Expect.Equal(client.GetTimes(out LwTimes times), LwStatus.FailedPrecondition);
            }
        }

        public static void WhatNeedsNoClientWorks()
        {
            Expect.Contains(File.ReadAllText(Programs.Source("client/bindings/unity/package.json")),
                $"\"version\": \"{Lw.Version}\"");
            Expect.Near(Lw.BlackBodyColour(1500).X, 1, 1e-3);
        }

        static string OpeningFailure(LeewardOptions options) =>
            Expect.Throws<LeewardException>(() => new LeewardClient(options).Dispose()).Message;

        static LwCommand Fan()
        {
            LwCommand fan = LwCommand.Default(LwCommandKind.CreateEmitter);
            fan.Position = Middle;
            fan.Radius = 60;
            fan.Speed = 20;
            return fan;
        }

        internal static LwResult ResultOf(LeewardClient client, ulong id)
        {
            var result = default(LwResult);
            Expect.Soon(() => client.NextResult(out result), "a result");
            Expect.Equal(result.Id, id);
            return result;
        }
    }
}
