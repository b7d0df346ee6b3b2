using System.Linq;

namespace Leeward.Tests
{
    /// <summary>Every call that a game's frame might make in Server.Everything.</summary>
    sealed class Frame
    {
        public readonly LwWater[] Waters = new LwWater[2];
        public readonly float[] Kelvins = new float[4096];
        public float[] OceanTexels;
        public LwLiquidMesh Mesh;
        public LwHullLoad Load;
        public LwColliderLoad Collider;
        public LwStats Stats;
        public LwTimes Times;

        readonly LeewardClient client;
        readonly LwPoint[] points;
        readonly LwVector[] winds = new LwVector[2], directions = new LwVector[2];
        readonly LwSampleInfo[] infos = new LwSampleInfo[2];
        readonly LwFlow[] flows = new LwFlow[2];
        readonly float[] texels = new float[4 * 4096];
        readonly LwHullProbe[] probes = new LwHullProbe[1];
        readonly LwVolume[] volumes = new LwVolume[8];
        readonly LwVector[] vertices = new LwVector[20000], normals = new LwVector[20000];
        readonly uint[] indices = new uint[120000];
        readonly LwDrop[] drops = new LwDrop[20000];
        readonly LwCommand[] batch = { LwCommand.Default(LwCommandKind.SetVolumeEmitter) };
        readonly string[] names = { "ball" };
        uint tank, fire;

        public Frame(LeewardClient client, LwPoint inTank, LwPoint atSea)
        {
            this.client = client;
            points = new[] { inTank, atSea };
            probes[0] = new LwHullProbe { Position = atSea, VolumeM3 = 1, HeightM = 1 };
            probes[0].Position.Y -= 5;
            batch[0].Emitter = LwEmitter.VolumeCollider;
            batch[0].Position = new LwPoint(inTank.X + 0.5, inTank.Y - 0.4, inTank.Z + 0.5);
            batch[0].Radius = 0.3;
        }

        public void AwaitData()
        {
            Expect.Soon(
                () => client.ListVolumes(volumes, out int count) == LwStatus.Ok && count == 2,
                "both volumes");
            tank = volumes.First(volume => volume.ReadName() == "tank").Id;
            fire = volumes.First(volume => volume.Kind == LwVolumeKind.Gas).Id;
            var ocean = default(LwOcean);
            Expect.Soon(
                () => client.FillOceanTextures(out ocean) == LwStatus.Ok, "the sea's state");
            OceanTexels = new float[12 * ocean.Cascades * ocean.Resolution * ocean.Resolution];
            Expect.Soon(() => client.QueryWater(points, Waters) == LwStatus.Ok &&
                Waters[1].Flags == LwSampleFlags.Agreed, "the sea's tiles");
        }

        public void Run()
        {
            LwInterest interest = LwInterest.Default;
            interest.BudgetKbps = 1000;
            Expect.Ok(client.SetInterest(points, interest));
            Expect.Ok(client.ShiftOrigin(default(LwPoint)));
            Expect.Ok(client.GetStats(out Stats));
            Expect.Ok(client.GetTimes(out Times));
            Expect.Ok(client.Send(batch[0], "ball", out ulong id));
            Expect.Ok(client.Send(batch, names, out id));
            while (client.NextResult(out LwResult result)) continue;

            LwSampleOptions options = LwSampleOptions.Default;
            options.TimeS = Times.SampleS;
            Expect.Ok(client.SampleVelocity(points, winds, options, infos));
            Expect.Ok(client.SampleGusty(points, winds));
            Expect.Ok(client.SampleToward(points, directions, winds));
            Expect.Ok(client.SampleFlow(points, flows));
            LwTexture texture = LwTexture.Default;
            texture.Width = texture.Height = texture.Depth = 8;
            Expect.Ok(client.FillTexture(texture, texels, out LwPoint corner));

            Expect.Ok(client.QueryWater(points, Waters, options, flows));
            Expect.Ok(client.LoadHull(probes, LwHull.Default, out Load));
            Expect.Ok(client.FillOceanTextures(out LwOcean ocean, OceanTexels));

            Expect.Ok(client.ListVolumes(volumes, out int count));
            Expect.Ok(client.MeshLiquid(tank, vertices, indices, out Mesh, normals, drops));
            Expect.Ok(client.FillGasTexture(fire, out LwVolume gas, texels, Kelvins));
            Expect.Ok(client.GetColliderLoad("ball", out Collider));
        }
    }
}
