# Example values: two servers behind a gateway, one with a GPU and relays.
image:
  cpu: registry.example.com/leeward:0.1.0-cpu
  cuda: registry.example.com/leeward:0.1.0-cuda

serverDefaults:
  assets:
    persistentVolumeClaim: {claimName: maps, readOnly: true}

servers:
  - name: open-world
    worlds:
      - name: butte
        text: |
          terrain: {file: /assets/big_butte.tif}
          wind: {inflow: {speed_mps: 10, from_deg: 270}}
    gpu: {enabled: true}
    resources:
      requests: {cpu: 4}
      limits: {memory: 32Gi}
    storage: {size: 100Gi}
    relays: {enabled: true, maxReplicas: 20}

  - name: arenas
    worlds:
      - {name: arena, file: arena.yaml}
    prefixes: [match-]
    drainSeconds: 900
    flags: {max-worlds: 64}

gateway:
  enabled: true
  parentRefs:
    - {name: public, namespace: gateways, sectionName: https}
  hostnames: [wind.example.com]
  defaultServer: open-world

monitoring:
  serviceMonitor: true
  alerts: true
