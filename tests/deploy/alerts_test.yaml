# For `promtool test rules`. Each alert fires for the series named "bad", and for no other.
rule_files: [../../deploy/prometheus/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: A server that is down, but not a restart or another job
    interval: 1m
    input_series:
      - {series: 'up{job="leeward", instance="bad"}', values: '1 0x30'}
      - {series: 'up{job="leeward", instance="restarted"}', values: '1x4 0 1x25'}
      - {series: 'up{job="node", instance="other"}', values: '0x30'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardServerDown", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: No target in the job
    interval: 1m
    input_series:
      - {series: 'up{job="node", instance="other"}', values: '1x30'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardServerMissing", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{}', value: 1}]

  - name: A target in the job
    interval: 1m
    input_series:
      - {series: 'up{job="leeward", instance="good"}', values: '1x30'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardServerMissing", alertstate="firing"})
        eval_time: 6m
        exp_samples: []

  - name: Three restarts, but not one
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="leeward", instance="bad"}', values: '1 2 3 4x9'}
      - {series: 'process_start_time_seconds{job="leeward", instance="restarted"}', values: '1 2x11'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardServerRestarting", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: A long start, but not a long drain
    interval: 1m
    input_series:
      - {series: 'leeward_ready{instance="bad"}', values: '0x30'}
      - {series: 'leeward_draining{instance="bad"}', values: '0x30'}
      - {series: 'leeward_ready{instance="draining"}', values: '0x30'}
      - {series: 'leeward_draining{instance="draining"}', values: '1x30'}
      - {series: 'leeward_ready{instance="good"}', values: '0x10 1x20'}
      - {series: 'leeward_draining{instance="good"}', values: '0x30'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardServerNotReady", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: A relay that has lost its server, but not for a restart or while it stops
    interval: 1m
    input_series:
      - {series: 'leeward_upstream_up{instance="bad"}', values: '1 0x30'}
      - {series: 'leeward_ready{instance="bad"}', values: '1 0x30'}
      - {series: 'leeward_draining{instance="bad"}', values: '0x31'}
      - {series: 'leeward_upstream_up{instance="restart"}', values: '1x3 0 0 1x25'}
      - {series: 'leeward_draining{instance="restart"}', values: '0x31'}
      - {series: 'leeward_upstream_up{instance="draining"}', values: '0x31'}
      - {series: 'leeward_draining{instance="draining"}', values: '1x31'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardRelayCutOff", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      # It is not taken for a server that still bakes.
      - expr: ALERTS{alertname="LeewardServerNotReady"}
        eval_time: 20m
        exp_samples: []

  - name: A sound relay, which has clients of a world but none of its ticks, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="leeward", instance="relay"}', values: '1x30'}
      - {series: 'leeward_upstream_up{job="leeward", instance="relay"}', values: '1x30'}
      - {series: 'leeward_ready{job="leeward", instance="relay"}', values: '1x30'}
      - {series: 'leeward_draining{job="leeward", instance="relay"}', values: '0x30'}
      - {series: 'leeward_live_streams{job="leeward", instance="relay"}', values: '900x30'}
      - {series: 'leeward_max_clients{job="leeward", instance="relay"}', values: '4096x30'}
      - {series: 'leeward_clients{job="leeward", instance="relay", world="a"}', values: '900x30'}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}

  - name: A failed world
    interval: 1m
    input_series:
      - {series: 'leeward_world_up{world="bad"}', values: '1 0x5'}
      - {series: 'leeward_world_up{world="good"}', values: '1x6'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardWorldFailed", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: No ticks, unless the world has failed
    interval: 1m
    input_series:
      - {series: 'leeward_tick_age_seconds{world="bad"}', values: '0+60x9'}
      - {series: 'leeward_world_up{world="bad"}', values: '1x9'}
      - {series: 'leeward_tick_age_seconds{world="failed"}', values: '0+60x9'}
      - {series: 'leeward_world_up{world="failed"}', values: '0x9'}
      - {series: 'leeward_tick_age_seconds{world="good"}', values: '0.05x9'}
      - {series: 'leeward_world_up{world="good"}', values: '1x9'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardWorldStuck", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: Lasting lag, but not a hitch
    interval: 1m
    input_series:
      - {series: 'leeward_realtime_factor{world="bad"}', values: '0.8x20'}
      - {series: 'leeward_world_up{world="bad"}', values: '1x20'}
      - {series: 'leeward_realtime_factor{world="good"}', values: '1x6 0.5 1x13'}
      - {series: 'leeward_world_up{world="good"}', values: '1x20'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardWorldLagging", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: A reset, but not an old one
    interval: 1m
    input_series:
      - {series: 'leeward_layer_resets_total{world="bad"}', values: '0x20 1x9'}
      - {series: 'leeward_layer_resets_total{world="good"}', values: '0 1x29'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardWorldReset", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: A layer that stays crowded, but not one that was for a moment
    interval: 1m
    input_series:
      - {series: 'leeward_layer_crowded{world="bad"}', values: '0 1x5'}
      - {series: 'leeward_layer_crowded{world="good"}', values: '0x4 1'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardLayerCrowded", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: A leak, but not the rounding of a long run
    interval: 1m
    input_series:
      - {series: 'leeward_layer_ledger_drift_ratio{world="bad"}', values: '0+0.00002x40'}
      - {series: 'leeward_layer_ledger_drift_ratio{world="good"}', values: '0.001+0.00000001x40'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardLedgerDrift", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: One frame in ten is late, but not one in a thousand
    interval: 1m
    input_series:
      - {series: 'leeward_frame_age_seconds_bucket{world="bad", le="0.1"}', values: '0+900x20'}
      - {series: 'leeward_frame_age_seconds_bucket{world="bad", le="0.5"}', values: '0+1000x20'}
      - {series: 'leeward_frame_age_seconds_bucket{world="bad", le="+Inf"}', values: '0+1000x20'}
      - {series: 'leeward_frame_age_seconds_bucket{world="good", le="0.1"}', values: '0+999x20'}
      - {series: 'leeward_frame_age_seconds_bucket{world="good", le="0.5"}', values: '0+1000x20'}
      - {series: 'leeward_frame_age_seconds_bucket{world="good", le="+Inf"}', values: '0+1000x20'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardFramesLate", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: Many skipped send ticks, but not a few
    interval: 1m
    input_series:
      - {series: 'leeward_skipped_send_ticks_total{world="bad"}', values: '0+120x20'}
      - {series: 'leeward_skipped_send_ticks_total{world="good"}', values: '0+2x20'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardSendTicksSkipped", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: A disk that fills
    interval: 1m
    input_series:
      - {series: 'leeward_checkpoints_total{world="bad", outcome="failed"}', values: '0x3 1+1x9'}
      - {series: 'leeward_checkpoints_total{world="good", outcome="failed"}', values: '0x13'}
      - {series: 'leeward_checkpoints_total{world="good", outcome="written"}', values: '0+1x13'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardCheckpointsFailing", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: An age is measured against the world's own interval
    interval: 1m
    input_series:
      - {series: 'leeward_checkpoint_age_seconds{world="bad"}', values: '0+60x9'}
      - {series: 'leeward_checkpoint_interval_seconds{world="bad"}', values: '60x9'}
      - {series: 'leeward_checkpoint_age_seconds{world="good"}', values: '0+60x9'}
      - {series: 'leeward_checkpoint_interval_seconds{world="good"}', values: '600x9'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardCheckpointOld", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: A damaged checkpoint, for an hour after the start
    interval: 1m
    input_series:
      - {series: 'leeward_checkpoints_set_aside_total{instance="bad"}', values: '1x9'}
      - {series: 'process_start_time_seconds{instance="bad"}', values: '0x9'}
      - {series: 'leeward_checkpoints_set_aside_total{instance="old"}', values: '1x9'}
      - {series: 'process_start_time_seconds{instance="old"}', values: '-7200x9'}
      - {series: 'leeward_checkpoints_set_aside_total{instance="good"}', values: '0x9'}
      - {series: 'process_start_time_seconds{instance="good"}', values: '0x9'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardCheckpointSetAside", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: A command log that has ended
    interval: 1m
    input_series:
      - {series: 'leeward_command_log_up{world="bad"}', values: '1 0x5'}
      - {series: 'leeward_command_log_up{world="good"}', values: '1x6'}
    promql_expr_test:
      - expr: count by (world) (ALERTS{alertname="LeewardCommandLogEnded", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{world="bad"}', value: 1}]

  - name: Nearly full of clients
    interval: 1m
    input_series:
      - {series: 'leeward_live_streams{instance="bad"}', values: '95x9'}
      - {series: 'leeward_max_clients{instance="bad"}', values: '100x9'}
      - {series: 'leeward_live_streams{instance="good"}', values: '95x9'}
      - {series: 'leeward_max_clients{instance="good"}', values: '200x9'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardClientsNearLimit", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: Nearly out of quota
    interval: 1m
    input_series:
      - {series: 'leeward_memory_quota_used_bytes{instance="bad"}', values: '95x20'}
      - {series: 'leeward_memory_quota_bytes{instance="bad"}', values: '100x20'}
      - {series: 'leeward_memory_quota_used_bytes{instance="good"}', values: '95x20'}
      - {series: 'leeward_memory_quota_bytes{instance="good"}', values: '200x20'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardMemoryNearQuota", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: A GPU that is nearly full, but not a server with none
    interval: 1m
    input_series:
      - {series: 'leeward_gpu_memory_quota_used_bytes{instance="bad"}', values: '95x30'}
      - {series: 'leeward_gpu_memory_quota_bytes{instance="bad"}', values: '100x30'}
      - {series: 'leeward_gpu_memory_quota_used_bytes{instance="good"}', values: '85x30'}
      - {series: 'leeward_gpu_memory_quota_bytes{instance="good"}', values: '100x30'}
      - {series: 'leeward_gpu_memory_quota_used_bytes{instance="cpu"}', values: '0x30'}
      - {series: 'leeward_gpu_memory_quota_bytes{instance="cpu"}', values: '0x30'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardGpuMemoryNearQuota", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: A GPU that was passed over, with the cause
    interval: 1m
    input_series:
      - {series: 'leeward_gpu_fallback{instance="bad", cause="old_driver"}', values: '1x9'}
      - {series: 'leeward_gpu_fallback{instance="bad", cause="self_test"}', values: '0x9'}
      - {series: 'leeward_gpu_fallback{instance="good", cause="old_driver"}', values: '0x9'}
    promql_expr_test:
      - expr: count by (instance, cause) (ALERTS{alertname="LeewardGpuUnused", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{instance="bad", cause="old_driver"}', value: 1}]

  - name: Nearly out of file descriptors
    interval: 1m
    input_series:
      - {series: 'process_open_fds{job="leeward", instance="bad"}', values: '900x9'}
      - {series: 'process_max_fds{job="leeward", instance="bad"}', values: '1024x9'}
      - {series: 'process_open_fds{job="leeward", instance="good"}', values: '900x9'}
      - {series: 'process_max_fds{job="leeward", instance="good"}', values: '65536x9'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardFilesNearLimit", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: The server's errors, but not its callers'
    interval: 1m
    input_series:
      - {series: 'leeward_rpcs_total{instance="bad", method="Sample", code="INTERNAL"}', values: '0+1x20'}
      - {series: 'leeward_rpcs_total{instance="good", method="Sample", code="NOT_FOUND"}', values: '0+99x20'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardInternalErrors", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: Many refused tokens over all methods, but not a few
    interval: 1m
    input_series:
      - {series: 'leeward_rpcs_total{instance="bad", method="Play", code="UNAUTHENTICATED"}', values: '0+40x30'}
      - {series: 'leeward_rpcs_total{instance="bad", method="Sample", code="UNAUTHENTICATED"}', values: '0+40x30'}
      - {series: 'leeward_rpcs_total{instance="good", method="Play", code="UNAUTHENTICATED"}', values: '0+40x30'}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LeewardTokensRefused", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
