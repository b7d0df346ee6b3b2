{{- range (include "leeward.servers" . | fromJson).all }}
{{- $tier := dict "root" $ "id" .id "server" .name "role" "server" "values" . }}
{{- $texts := dict }}
{{- range .worlds }}
  {{- if .text }}{{ $_ := set $texts (printf "%s.yaml" .name) .text }}{{ end }}
{{- end }}
{{- if .gpu.enabled }}
  {{- $_ := set .resources "limits" (merge (dict .gpu.resource 1) (.resources.limits | default dict)) }}
  {{- $_ := set .resources "requests" (merge (dict .gpu.resource 1) (.resources.requests | default dict)) }}
  {{- $_ := set . "tolerations" (append .tolerations (dict "key" .gpu.resource "operator" "Exists" "effect" "NoSchedule")) }}
{{- end }}
---
{{ include "leeward.service" $tier }}
{{- if $texts }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
data: {{- toYaml $texts | nindent 2 }}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
spec:
  # A second pod would simulate a second, different world.
  replicas: 1
  # So that an upgrade replaces a pod that never got ready.
  podManagementPolicy: Parallel
  serviceName: {{ include "leeward.name" $ }}-metrics
  selector:
    matchLabels: {{- include "leeward.selector" $tier | nindent 6 }}
  template:
    metadata:
      labels: {{- include "leeward.selector" $tier | nindent 8 }}
      annotations:
        {{- toYaml (merge (dict "leeward/worlds-checksum" (toJson $texts | sha256sum)) .podAnnotations) | nindent 8 }}
    spec:
      {{- include "leeward.pod" $tier | nindent 6 }}
      {{- if and .gpu.enabled .gpu.runtimeClassName }}
      runtimeClassName: {{ quote .gpu.runtimeClassName }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add .drainSeconds .stopSeconds }}
      containers:
        - name: server
          image: {{ .gpu.enabled | ternary $.Values.image.cuda $.Values.image.cpu | quote }}
          args:
            - serve
            - --device={{ .gpu.enabled | ternary "cuda" "cpu" }}
            - --state=/var/lib/leeward/state
            - --cache=/var/lib/leeward/cache
            {{- if .assets }}
            - --assets=/assets
            {{- end }}
            {{- range .worlds }}
            {{- if .text }}
            - --world=/etc/leeward/worlds/{{ .name }}.yaml
            {{- else }}
            - {{ printf "--world=%s%s" (isAbs (.file | default "") | ternary "" "/assets/") .file | quote }}
            {{- end }}
            {{- end }}
            {{- include "leeward.args" $tier | nindent 12 }}
          env:
            # The image names a world of its own.
            - {name: LEEWARD_WORLD, value: ""}
            # The default is every core of the node.
            - name: LEEWARD_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu, divisor: "1"}
            {{- with include "leeward.env" $tier | trim }}{{ nindent 12 . }}{{ end }}
          {{- include "leeward.container" $tier | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/leeward}
            {{- if $texts }}
            - {name: worlds, mountPath: /etc/leeward/worlds, readOnly: true}
            {{- end }}
            {{- if .assets }}
            - {name: assets, mountPath: /assets, readOnly: true}
            {{- end }}
            {{- include "leeward.secretMounts" $tier | trim | nindent 12 }}
      volumes:
        {{- if not .storage.enabled }}
        - {name: data, emptyDir: {}}
        {{- end }}
        {{- if $texts }}
        - {name: worlds, configMap: {name: {{ .id }}}}
        {{- end }}
        {{- with .assets }}
        - name: assets
          {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- include "leeward.secretVolumes" $tier | trim | nindent 8 }}
  {{- if .storage.enabled }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .storage.size }}}
  {{- end }}
{{- if .blockEviction }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
spec:
  maxUnavailable: 0
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "leeward.selector" $tier | nindent 6 }}
{{- end }}
{{- end }}
