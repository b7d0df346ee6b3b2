# tests/deploy/alerts_test.yaml tests these, and docs/monitoring.md lists them.
groups:
  - name: leeward
    rules:
      - alert: LeewardServerDown
        expr: up{job="leeward"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read the end of its log, and start it again. It resumes from its checkpoints.

      - alert: LeewardServerMissing
        expr: absent(up{job="leeward"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus knows no server."
          action: Check that the servers are targets of a job named leeward.

      - alert: LeewardServerRestarting
        expr: changes(process_start_time_seconds{job="leeward"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          action: Look in its log and the kernel's for the cause. If memory ran out, lower --max-memory-mb. If it lost its GPU, run selftest.

      - alert: LeewardServerNotReady
        # A relay that is not ready has the next alert.
        expr: leeward_ready == 0 and leeward_draining == 0 unless leeward_upstream_up
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is still starting."
          action: Follow the bake in its log. Keep --cache on a lasting volume, or bake ahead of time.

      - alert: LeewardRelayCutOff
        expr: leeward_upstream_up == 0 and leeward_draining == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Relay {{ $labels.instance }} has lost its server."
          action: Check that the server is ready. If it is, read the relay's log; its token may have expired.

      - alert: LeewardGpuUnused
        expr: leeward_gpu_fallback == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a GPU, but runs on the CPU ({{ $labels.cause }})."
          action: The start of its log says why, and what to do. Then restart it. With --device cuda it would refuse to start.

      - alert: LeewardWorldFailed
        expr: leeward_world_up == 0
        labels: {severity: critical}
        annotations:
          summary: "World {{ $labels.world }} has stopped."
          action: Read the error in the log, run selftest if it names the GPU, and restart the server.

      - alert: LeewardWorldStuck
        expr: leeward_tick_age_seconds > 10 and leeward_world_up == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "World {{ $labels.world }} does not tick."
          action: Check whether the machine is swapping, and restart the server.

      - alert: LeewardWorldLagging
        expr: avg_over_time(leeward_realtime_factor[2m]) < 0.95 and leeward_world_up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "World {{ $labels.world }} is slower than the clock."
          action: Give it larger cells or more cores, or move other worlds away.

      - alert: LeewardWorldReset
        expr: increase(leeward_layer_resets_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.layer }} of {{ $labels.world }} was not finite, and was reset."
          action: Keep the world file, the checkpoints and any command log, and report it as a bug.

      - alert: LeewardLayerCrowded
        expr: leeward_layer_crowded > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.layer }} of {{ $labels.world }} is out of cells or particles."
          action: Raise its max_cells or max_particles.

      - alert: LeewardLedgerDrift
        # Rounding adds up in a world that runs for weeks, so this looks at the drift's growth.
        expr: delta(leeward_layer_ledger_drift_ratio[10m]) > 0.0001
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.layer }} of {{ $labels.world }} is not conserved."
          action: Run selftest on that machine. If it passes, report the world as a bug.

      - alert: LeewardFramesLate
        expr: histogram_quantile(0.99, rate(leeward_frame_age_seconds_bucket[2m])) > 0.15
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Frames of {{ $labels.world }} leave late."
          action: See in the time by phase whether step or send is slow. Add cores, or take fewer clients.

      - alert: LeewardSendTicksSkipped
        expr: rate(leeward_skipped_send_ticks_total[2m]) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "World {{ $labels.world }} cannot send to all its clients in time."
          action: Add cores, or lower --max-clients or --max-player-budget-kbps.

      - alert: LeewardCheckpointsFailing
        expr: increase(leeward_checkpoints_total{outcome="failed"}[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "A checkpoint of {{ $labels.world }} could not be written."
          action: The disk is probably full; the log says. Free room under --state before any restart.

      - alert: LeewardCheckpointOld
        expr: leeward_checkpoint_age_seconds > 3 * leeward_checkpoint_interval_seconds
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "World {{ $labels.world }} has no recent checkpoint."
          action: Check the disk under --state. If it is only slow, raise --checkpoint-s.

      - alert: LeewardCheckpointSetAside
        expr: leeward_checkpoints_set_aside_total > 0 and time() - process_start_time_seconds < 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not use a checkpoint when it started."
          action: The log names the file and why. Check the disk if it was damaged, then remove the file.

      - alert: LeewardCommandLogEnded
        expr: leeward_command_log_up == 0
        labels: {severity: warning}
        annotations:
          summary: "The command log of {{ $labels.world }} has ended."
          action: Free room under --state or raise --max-command-log-mb. A restart begins a new log.

      - alert: LeewardClientsNearLimit
        expr: leeward_live_streams / leeward_max_clients > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is nearly full of clients."
          action: Add a server, or raise --max-clients if it has cores to spare.

      - alert: LeewardMemoryNearQuota
        expr: leeward_memory_quota_used_bytes / leeward_memory_quota_bytes > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has little memory left for new worlds."
          action: Delete idle worlds, add a server, or raise --max-memory-mb.

      - alert: LeewardGpuMemoryNearQuota
        expr: leeward_gpu_memory_quota_used_bytes > 0.9 * leeward_gpu_memory_quota_bytes
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has little GPU memory left for new worlds."
          action: Delete idle worlds, add a server, or raise --max-gpu-memory-mb.

      - alert: LeewardFilesNearLimit
        expr: process_open_fds{job="leeward"} / process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is running out of file descriptors."
          action: Raise its limit on open files. Each connection takes one.

      - alert: LeewardInternalErrors
        expr: sum without (method, code) (rate(leeward_rpcs_total{code=~"INTERNAL|UNKNOWN|DATA_LOSS"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.instance }} fail inside the server."
          action: Look in its log for a failed world or a full disk.

      - alert: LeewardTokensRefused
        expr: sum without (method, code) (rate(leeward_rpcs_total{code="UNAUTHENTICATED"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses many tokens."
          action: Check that --keys holds the signer's present key, and that their clocks agree.
