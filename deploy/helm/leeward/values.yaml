# docs/kubernetes.md is the manual, and ../production.yaml a full example.

# No image is published. Build these from deploy/Dockerfile, and push them to your registry.
image:
  cpu: leeward:cpu # For relays, and servers with no GPU.
  cuda: leeward:cuda
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets.

access:
  # A Secret of KID.pem and KID.secret files. The pods follow its changes with no restart.
  keysSecret: leeward-keys
  # Public keys as PEM, by KID. With any, the chart makes its own Secret and ignores keysSecret.
  publicKeys: {}
  # No keys: whoever reaches a pod may do everything.
  insecure: false

# TLS at the pods. Leave it out where TLS ends at a gateway and the cluster's network is trusted.
tls:
  secret: "" # A Secret with tls.crt and tls.key. Pods read it when they start.
  name: "" # A name in that certificate, which relays and the gateway check.
  privateCa: false # Relays trust the Secret's ca.crt, in place of the system's authorities.
  mutual: false # Every caller needs a certificate that ca.crt signed. Relays show tls.crt.

# Each is one pod. It has a name, and any key of serverDefaults.
servers:
  - name: main
    worlds:
      - {name: island, file: /usr/share/leeward/worlds/island.yaml}

serverDefaults:
  # Each has a name, and either `text`, which is a world file, or `file`, which is the path of one.
  # A relative path is in the assets. The name must be the one that the file gives its world.
  worlds: []
  # The gateway sends worlds whose names start so to this server. For matches made at run time.
  prefixes: []
  # A volume of terrains and meshes, such as {persistentVolumeClaim: {claimName: maps}}.
  # It is mounted read-only at /assets.
  assets: {}
  gpu:
    enabled: false
    resource: nvidia.com/gpu
    runtimeClassName: ""
  # For checkpoints and bakes. Without it they last only as long as the pod.
  storage:
    enabled: true
    size: 20Gi
    className: ""
  # The CPU request sets --threads, and the memory limit the default of --max-memory-mb.
  # With no memory request, Kubernetes requests the limit.
  resources:
    requests: {cpu: 2}
    limits: {memory: 4Gi}
  drainSeconds: 30 # How long a stop waits for worlds in use.
  stopSeconds: 60 # The time after that for the last checkpoints.
  blockEviction: false # A node cannot be drained until you delete this pod yourself.
  flags: {} # More flags of `serve`, such as {max-clients: 8000, command-log: true}.
  # Variables, such as {LD_LIBRARY_PATH: /opt/driver/lib}. A map is taken as a valueFrom.
  env: {}
  service: {type: ClusterIP, annotations: {}}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

  relays:
    enabled: false
    # A Secret whose key `token` is an authority's token for this server's worlds.
    tokenSecret: leeward-relay-token
    minReplicas: 2
    maxReplicas: 10 # Equal to minReplicas, there is no autoscaler.
    targetCpuPercent: 60 # Of the request.
    targetStreams: 0 # For each pod. Above 0, it needs an adapter that serves leeward_live_streams.
    resources:
      requests: {cpu: 1}
      limits: {memory: 1Gi}
    drainSeconds: 15
    flags: {} # More flags of `relay`.
    env: {}
    service: {type: ClusterIP, annotations: {}}
    podAnnotations: {}
    priorityClassName: ""
    nodeSelector: {}
    tolerations: []
    affinity: {}

# A GRPCRoute for each server, by the header leeward-world. The Gateway itself is yours.
gateway:
  enabled: false
  parentRefs: [] # Such as [{name: public, namespace: gateways, sectionName: https}].
  hostnames: []
  annotations: {}
  # The server for calls that match no world. A lone server takes them without this.
  defaultServer: ""
  # With tls.privateCa: a ConfigMap with ca.crt, by which the gateway checks the pods.
  caConfigMap: ""

# These need the Prometheus operator.
monitoring:
  serviceMonitor: false
  interval: 15s
  alerts: false # They cover every release that a Prometheus sees, so turn them on in one.
  labels: {} # Those by which your Prometheus selects both.
