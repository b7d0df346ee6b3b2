{{- $tls := .Values.tls }}
{{- $keys := not .Values.access.insecure }}
{{- range $server := (include "leeward.servers" . | fromJson).all }}
{{- if .relays.enabled }}
{{- with .relays }}
{{- $tier := dict "root" $ "id" (printf "%s-relay" $server.id) "server" $server.name "role" "relay" "values" . }}
{{- $scales := lt (int .minReplicas) (int .maxReplicas) }}
---
{{ include "leeward.service" $tier }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
spec:
  {{- if not $scales }}
  replicas: {{ int .minReplicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "leeward.selector" $tier | nindent 6 }}
  template:
    metadata:
      labels: {{- include "leeward.selector" $tier | nindent 8 }}
      {{- with .podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "leeward.pod" $tier | nindent 6 }}
      terminationGracePeriodSeconds: {{ add .drainSeconds 15 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "leeward.selector" $tier | nindent 14 }}
      containers:
        - name: relay
          image: {{ quote $.Values.image.cpu }}
          args:
            - relay
            - --upstream={{ $server.id }}.{{ $.Release.Namespace }}.svc:50051
            {{- if $keys }}
            - --upstream-token-file=/etc/leeward/upstream/token
            {{- end }}
            {{- if $tls.secret }}
            - --upstream-name={{ $tls.name }}
            - {{ $tls.privateCa | ternary "--upstream-ca=/etc/leeward/tls/ca.crt" "--upstream-tls" }}
            {{- else if $keys }}
            - --upstream-token-without-tls
            {{- end }}
            {{- if $tls.mutual }}
            - --upstream-cert=/etc/leeward/tls/tls.crt
            - --upstream-key=/etc/leeward/tls/tls.key
            {{- end }}
            {{- include "leeward.args" $tier | nindent 12 }}
          {{- with include "leeward.env" $tier | trim }}
          env: {{- nindent 12 . }}
          {{- end }}
          {{- include "leeward.container" $tier | nindent 10 }}
          volumeMounts:
            {{- if $keys }}
            - {name: upstream, mountPath: /etc/leeward/upstream, readOnly: true}
            {{- end }}
            {{- include "leeward.secretMounts" $tier | trim | nindent 12 }}
      volumes:
        {{- if $keys }}
        - name: upstream
          secret:
            secretName: {{ quote .tokenSecret }}
            defaultMode: 0440
            items: [{key: token, path: token}]
        {{- end }}
        {{- include "leeward.secretVolumes" $tier | trim | nindent 8 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
spec:
  maxUnavailable: 1
  # No relay is ready while the server is down. That must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "leeward.selector" $tier | nindent 6 }}
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $tier.id }}}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int .targetCpuPercent }}}
    {{- if .targetStreams }}
    - type: Pods
      pods:
        metric: {name: leeward_live_streams}
        target: {type: AverageValue, averageValue: {{ int .targetStreams | quote }}}
    {{- end }}
  behavior:
    # Each relay that goes makes its clients reconnect.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
{{- end }}
{{- end }}
{{- end }}
{{- end }}
