using System;
using System.Diagnostics;
using System.IO;
using System.Text.RegularExpressions;

namespace Leeward.Tests
{
    /// <summary>The real leeward-server, on free loopback ports.</summary>
    sealed class Server : IDisposable
    {
        // A steady wind that blows north, which is Unity's +z.
        public const string Plain = @"
terrain: {procedural: {kind: flat, size_m: 640}}
wind: {cell_m: 20, ceiling_m: 320, spin_up: false,
       inflow: {speed_mps: 6, from_deg: 180, gustiness: 0.2, sway: 0}}";

        // Still, fresh water.
        public const float PondLevelM = 3;
        public const string Pond = @"
terrain: {procedural: {kind: flat, size_m: 128}}
river: {cell_m: 4, edges: closed, lakes: [{position_m: [10, 10], level_m: 3}]}";

        public const string Everything = @"
terrain: {procedural: {kind: island, size_m: 640}}
wind: {cell_m: 40, ceiling_m: 640, spin_up: false}
ocean: {}
volumes:
  - {name: tank, position_m: [30, 30, 50], size_m: [2, 2, 2], cell_m: 0.2, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.6], shape: {box: {size_m: [3, 3, 1.2]}}}]}
  - {name: fire, position_m: [36, 30, 50], size_m: [2, 2, 3], cell_m: 0.25, gas: {},
     emitters: [{kind: gas, temperature_k: 1200, position_m: [0, 0, 0.6], shape: {box: {size_m: [1, 1, 1]}}}]}";

        readonly Process process;

        public Server(string worldYaml)
        {
            string world = Programs.Scratch("test.yaml");
            File.WriteAllText(world, worldYaml);
            process = Programs.Start(Programs.Built("bin/leeward-server"), "serve", "--json",
                "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--device", "cpu",
                "--threads", "1", "--cache", Programs.Scratch("cache"), "--world", world);
            var line = process.StandardOutput.ReadLineAsync();
            string ready = line.Wait(1000 * Expect.PatienceS) ? line.Result ?? "" : "";
            Address = Regex.Match(ready, "\"listen\": ?\"([^\"]+)\"").Groups[1].Value;
            if (Address != "") return;
            Dispose();
            throw new Exception("the server did not start");
        }

        public string Address { get; }

        /// <summary>In Unity's axes.</summary>
        public LeewardClient Join(params LwPoint[] places)
        {
            var client = new LeewardClient(
                new LeewardOptions { Address = Address, Space = LwSpace.Default(LwAxes.Unity) });
            LwInterest interest = LwInterest.Default;
            interest.BudgetKbps = 1000;
            Expect.Ok(client.SetInterest(places, interest));
            Expect.Ok(client.Wait(Expect.PatienceS));
            return client;
        }

        public void Dispose()
        {
            if (!process.HasExited) process.Kill();
            process.WaitForExit();
            process.Dispose();
        }
    }
}
