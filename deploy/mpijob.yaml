# One world over four GPUs, for Kubeflow's mpi-operator. docs/kubernetes.md says what it needs.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: leeward-mpi
spec:
  mpiImplementation: OpenMPI
  slotsPerWorker: 1
  # The launcher is rank 0. So only its pod has the ports and the checkpoints' volume.
  runLauncherAsWorker: true
  launcherCreationPolicy: WaitForWorkersReady
  sshAuthMountPath: /etc/leeward/ssh
  runPolicy:
    cleanPodPolicy: Running
    # When a rank dies, mpirun ends. Each new start resumes from the checkpoint.
    backoffLimit: 1000000
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: OnFailure
      template:
        metadata:
          labels: {app.kubernetes.io/name: leeward, app.kubernetes.io/instance: leeward-mpi, leeward/rank: "0"}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          # mpirun waits its timeout twice: before it passes SIGTERM on, and before SIGKILL.
          terminationGracePeriodSeconds: 75
          securityContext: &pod-security
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          tolerations: &tolerations
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: rank
              image: &image registry.example.com/leeward:0.1.0-cuda-mpi
              # One rank for each pod. ssh does not give the other ranks the image's variables, so
              # -x passes on the way to the driver, and the settings are flags.
              command:
                [mpirun, --bind-to, none, -x, LD_LIBRARY_PATH, --mca, odls_base_sigkill_timeout, "30", leeward-server]
              args:
                - serve
                - --world=/assets/world.yaml
                - --device=cuda
                - --threads=4
                - --state=/var/lib/leeward/state
                - --cache=/var/lib/leeward/cache
                - --listen=0.0.0.0:50051
                - --metrics=0.0.0.0:9464
                - --keys=/etc/leeward/keys
                - --log-format=json
              ports:
                - {name: grpc, containerPort: 50051}
                - {name: metrics, containerPort: 9464}
              startupProbe:
                httpGet: {path: /livez, port: metrics}
                failureThreshold: 30
              readinessProbe:
                httpGet: {path: /readyz, port: metrics}
              livenessProbe:
                httpGet: {path: /livez, port: metrics}
                timeoutSeconds: 5
              resources: &resources
                requests: {cpu: 4, memory: 32Gi, nvidia.com/gpu: 1}
                limits: {memory: 32Gi, nvidia.com/gpu: 1}
              securityContext: &container-security
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: data, mountPath: /var/lib/leeward}
                - &assets-mount {name: assets, mountPath: /assets, readOnly: true}
                - &keys-mount {name: keys, mountPath: /etc/leeward/keys, readOnly: true}
                - &tmp-mount {name: tmp, mountPath: /tmp}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: leeward-mpi}}
            - &assets {name: assets, persistentVolumeClaim: {claimName: maps, readOnly: true}}
            - &keys {name: keys, secret: {secretName: leeward-keys}}
            - &tmp {name: tmp, emptyDir: {}}
    Worker:
      replicas: 3
      restartPolicy: OnFailure
      template:
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 75
          securityContext: *pod-security
          tolerations: *tolerations
          containers:
            - name: rank
              image: *image
              command: [/usr/sbin/sshd, -D, -e]
              readinessProbe:
                tcpSocket: {port: 2222}
              lifecycle:
                # sshd would end at once, and take the rank with it before the last checkpoint.
                preStop:
                  exec:
                    command: [sh, -c, "while pidof leeward-server; do sleep 1; done"]
              resources: *resources
              securityContext: *container-security
              volumeMounts: [*assets-mount, *keys-mount, *tmp-mount]
          volumes: [*assets, *keys, *tmp]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: leeward-mpi
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 200Gi}
---
# Rank 0. The operator has a Service of its own, with the job's name.
apiVersion: v1
kind: Service
metadata:
  name: leeward-mpi-server
  labels: {app.kubernetes.io/name: leeward, app.kubernetes.io/instance: leeward-mpi}
spec:
  selector: {app.kubernetes.io/instance: leeward-mpi, leeward/rank: "0"}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
    - {name: metrics, port: 9464, targetPort: metrics}
