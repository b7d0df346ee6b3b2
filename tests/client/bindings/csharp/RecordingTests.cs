namespace Leeward.Tests
{
    /// <summary>The binding over a recording of a live server.</summary>
    static class RecordingTests
    {
        public static void ARecordingPlaysSeeksAndFillsTheFlowsTexturesWithNoAllocation()
        {
            var options = new LeewardOptions { Recording = Programs.Scratch("plain.lwr") };
            using (var server = new Server(Server.Plain))
            {
                Programs.Run(Programs.Built("bin/leeward"), "record", "--out", options.Recording,
                    "--seconds", "2", "--server", server.Address);
                using (LeewardClient live = server.Join())
                    Expect.Equal(live.Seek(0), LwStatus.FailedPrecondition);
            }
            using (var client = new LeewardClient(options))
            {
                var playback = default(LwPlayback);
                Expect.Ok(client.SetLooping(false));
                Expect.Soon(() => client.GetPlayback(out playback) == LwStatus.Ok && playback.Ended,
                    "the end");
                Expect.That(playback.DurationS >= 1.5 && !playback.Truncated, "all of it");
                Expect.Ok(client.SetLooping(true));
                Expect.Ok(client.Seek(0));
                Expect.Soon(() => client.GetPlayback(out playback) == LwStatus.Ok &&
                    playback.Looping && !playback.Seeking && playback.PositionS < 1, "the start");

                LwTexture texture = LwTexture.Default;
                texture.Width = texture.Height = texture.Depth = 1;
                texture.Centre = new LwPoint(320, 320, 80);
                var texels = new float[16];
                Expect.NoAllocation(() =>
                {
                    Expect.Ok(client.GetPlayback(out playback));
                    Expect.Ok(client.FillFlowTextures(texture, texels, out LwPoint corner));
                });
                // The weather's 6 m/s is at 10 m, and the log profile adds under 4 by 80 m.
                Expect.Near(texels[1], 8, 2);
            }
        }
    }
}
