{{- $name := include "leeward.name" . }}
{{- $labels := merge (include "leeward.labels" . | fromYaml) .Values.monitoring.labels }}
# The metrics port asks for no token, so it is on no Service that can face outwards.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "leeward.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "leeward.release" . | nindent 4 }}
  ports: [{name: metrics, port: 9464, targetPort: metrics}]
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  # The alerts and the dashboard expect the job to be named leeward.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "leeward.release" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: {{ .Values.monitoring.interval }}
      relabelings:
        # They name a server by its instance. A pod's name says more than its address, and lasts.
        - action: replace
          sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name]
          separator: /
          targetLabel: instance
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  {{- $groups := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
  groups: {{- required "files/alerts.yaml must link to deploy/prometheus/alerts.yaml" $groups | toYaml | nindent 4 }}
{{- end }}
