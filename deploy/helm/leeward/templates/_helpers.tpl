{{- define "leeward.name" -}}
{{ .Release.Name }}{{ if not (contains "leeward" .Release.Name) }}-leeward{{ end }}
{{- end }}

{{/* The servers over their defaults, as JSON under `all`. An `id` names a server's objects. */}}
{{- define "leeward.servers" -}}
{{- $all := list }}
{{- range .Values.servers }}
  {{- $server := mergeOverwrite (deepCopy $.Values.serverDefaults) (deepCopy .) }}
  {{- /* A volume has one source, so two cannot be merged. */}}
  {{- if hasKey . "assets" }}{{ $_ := set $server "assets" .assets }}{{ end }}
  {{- /* So has a variable. */}}
  {{- range $name, $value := .env }}{{ $_ := set $server.env $name $value }}{{ end }}
  {{- range $name, $value := dig "relays" "env" dict . }}{{ $_ := set $server.relays.env $name $value }}{{ end }}
  {{- $_ := set $server "id" (printf "%s-%s" (include "leeward.name" $) .name) }}
  {{- $all = append $all $server }}
{{- end }}
{{- toJson (dict "all" $all) }}
{{- end }}

{{- define "leeward.release" -}}
app.kubernetes.io/name: leeward
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "leeward.labels" -}}
{{ include "leeward.release" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "leeward.keysSecret" -}}
{{- if .Values.access.publicKeys }}{{ include "leeward.name" . }}-public-keys
{{- else }}{{ .Values.access.keysSecret }}{{ end }}
{{- end }}

{{/*
The rest take a tier, which is a server or its relays: `root` is the chart, `id` the objects' name,
`server` the server's name, `role` "server" or "relay", and `values` the tier's own.
*/}}

{{- define "leeward.selector" -}}
{{ include "leeward.release" .root }}
app.kubernetes.io/component: {{ .role }}
leeward/server: {{ .server | quote }}
{{- end }}

{{- define "leeward.metadata" -}}
name: {{ .id }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "leeward.labels" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .role }}
  leeward/server: {{ .server | quote }}
{{- end }}

{{- define "leeward.service" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "leeward.metadata" . | nindent 2 }}
  {{- with .values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .values.service.type }}
  {{- if eq .role "server" }}
  # There is no other pod to go to, and a server that drains still lets players join.
  publishNotReadyAddresses: true
  {{- end }}
  selector: {{- include "leeward.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: {{ if .root.Values.tls.secret }}https{{ else }}kubernetes.io/h2c{{ end }}
{{- end }}

{{- define "leeward.pod" -}}
automountServiceAccountToken: false
# Their variables would start with LEEWARD_, as the program's settings do.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick .values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "leeward.container" -}}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{- toYaml .values.resources | nindent 2 }}
ports:
  - {name: grpc, containerPort: 50051}
  - {name: metrics, containerPort: 9464}
# This waits only for the port. A server is live while it bakes, so no bake is too long.
startupProbe:
  httpGet: {path: /livez, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 150
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 3
  timeoutSeconds: 3
  failureThreshold: 2
livenessProbe:
  httpGet: {path: /livez, port: metrics}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 3
{{- end }}

{{- define "leeward.args" -}}
- --listen=0.0.0.0:50051
- --metrics=0.0.0.0:9464
- --drain-s={{ int .values.drainSeconds }}
{{- if .root.Values.access.insecure }}
- --insecure
{{- else }}
- --keys=/etc/leeward/keys
{{- end }}
{{- if .root.Values.tls.secret }}
- --tls-cert=/etc/leeward/tls/tls.crt
- --tls-key=/etc/leeward/tls/tls.key
{{- end }}
{{- if .root.Values.tls.mutual }}
- --tls-client-ca=/etc/leeward/tls/ca.crt
{{- end }}
{{- range $flag, $value := .values.flags }}
{{- /* As JSON, a large number keeps its digits. */}}
- {{ printf "--%s=%s" $flag (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- end }}
{{- end }}

{{- define "leeward.env" -}}
{{- range $name, $value := .values.env }}
- name: {{ quote $name }}
  {{- if kindIs "map" $value }}
  valueFrom: {{ toJson $value }}
  {{- else }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Whole folders, because a mount with a subPath would not follow its Secret's changes. */}}
{{- define "leeward.secretMounts" -}}
{{- if not .root.Values.access.insecure }}
- {name: keys, mountPath: /etc/leeward/keys, readOnly: true}
{{- end }}
{{- if .root.Values.tls.secret }}
- {name: tls, mountPath: /etc/leeward/tls, readOnly: true}
{{- end }}
{{- end }}

{{- define "leeward.secretVolumes" -}}
{{- if not .root.Values.access.insecure }}
- name: keys
  secret: {secretName: {{ include "leeward.keysSecret" .root | quote }}, defaultMode: 0440}
{{- end }}
{{- with .root.Values.tls.secret }}
- name: tls
  secret: {secretName: {{ quote . }}, defaultMode: 0440}
{{- end }}
{{- end }}
