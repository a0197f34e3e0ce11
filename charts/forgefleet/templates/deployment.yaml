{{- $certificate := include "forgefleet.mountedCertificate" . -}}
{{- $selector := include "forgefleet.selector" . | fromYaml -}}
{{- $ports := include "forgefleet.ports" . | fromYaml -}}
{{- $volumes := .Values.extraVolumes | default list -}}
{{- $mounts := .Values.extraVolumeMounts | default list -}}
{{- $mounted := dict -}}
{{- with $certificate }}{{ $_ := set $mounted "tls" (dict "secret" (dict "secretName" .)) }}{{ end -}}
{{- with .Values.metrics.certSecretName }}{{ $_ := set $mounted "metrics-tls" (dict "secret" (dict "secretName" .)) }}{{ end -}}
{{- with .Values.caConfigMap }}
{{- if .name }}{{ $_ := set $mounted "ca" (dict "configMap" (dict "name" .name "items" (list (dict "key" (.key | default "ca.crt") "path" "ca.crt")))) }}{{ end }}
{{- end -}}
{{- range $name, $source := $mounted }}
{{- $volumes = append $volumes (merge (dict "name" $name) $source) }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/etc/forgefleet/" $name) "readOnly" true) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "forgefleet.metadata" (list . "forgefleet" (dict "app.kubernetes.io/version" .Chart.AppVersion)) | nindent 2 }}
spec:
  {{- if not (or .Values.autoscaling.enabled .Values.pool.objectsPerReplica) }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  strategy:
    {{- if .Values.hostNetwork }}
    # A further replica might find no node with its ports free.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    # A replica hands its shards to one that is already there.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
    {{- end }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "forgefleet.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "forgefleet.podSpec" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $constraint := deepCopy . }}
        {{- $_ := set $constraint "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) }}
        {{- list $constraint | toYaml | nindent 8 }}
        {{- end }}
      {{- end }}
      containers:
        - name: forgefleet
          image: {{ include "forgefleet.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --pool-values=forgefleet-pool
            - --deployment=forgefleet
            {{- if .Values.autoscaling.enabled }}
            - --autoscaled
            {{- end }}
            - --workers={{ int .Values.workers }}
            - --resync-period={{ .Values.resyncPeriod }}
            - --lease-duration={{ .Values.lease.duration }}
            - --renew-deadline={{ .Values.lease.renewDeadline }}
            - --retry-period={{ .Values.lease.retryPeriod }}
            - --kube-api-qps={{ .Values.kubeAPI.qps }}
            - --kube-api-burst={{ int .Values.kubeAPI.burst }}
            - --shutdown-drain={{ int .Values.shutdown.drainSeconds }}s
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            - --metrics-bind-address=:{{ int $ports.metrics }}
            {{- if .Values.metrics.secure }}
            - --metrics-secure
            {{- end }}
            {{- if .Values.metrics.certSecretName }}
            - --metrics-cert-dir=/etc/forgefleet/metrics-tls
            {{- end }}
            - --health-probe-bind-address=:{{ int $ports.health }}
            - --peer-address=[$(POD_IP)]:{{ int $ports.peer }}
            {{- if .Values.webhook.enabled }}
            - --webhook-bind-address=:{{ int $ports.webhook }}
            {{- end }}
            {{- if $certificate }}
            - --webhook-cert-dir=/etc/forgefleet/tls
            {{- end }}
            {{- with include "forgefleet.instanceSpec" . }}
            {{- /* Kubernetes reads $$ as $, and would otherwise expand $(NAME). */}}
            - {{ print "--instance-spec=" . | replace "$" "$$" | toJson }}
            {{- end }}
            {{- with .Values.extraArgs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.extraEnvFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            # With this, a restarted container need not wait out its predecessor's Lease.
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            {{- $memory := dig "limits" "memory" "" (.Values.resources | default dict) }}
            {{- $overridden := false }}
            {{- range .Values.extraEnv }}{{ $overridden = or $overridden (eq .name "GOMEMLIMIT") }}{{ end }}
            {{- if and $memory (not $overridden) }}
            - name: GOMEMLIMIT
              value: {{ div (mul (include "forgefleet.bytes" $memory) 9) 10 | quote }}
            {{- end }}
            {{- if $mounted.ca }}
            # Go reads this folder besides the image's file of roots.
            - name: SSL_CERT_DIR
              value: /etc/forgefleet/ca
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ int $ports.metrics }}}
            - {name: health, containerPort: {{ int $ports.health }}}
            - {name: peer, containerPort: {{ int $ports.peer }}}
            {{- if .Values.webhook.enabled }}
            - {name: webhook, containerPort: {{ int $ports.webhook }}}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            {{- toYaml .Values.probes.readiness | nindent 12 }}
          livenessProbe:
            httpGet: {path: /livez, port: health}
            {{- toYaml .Values.probes.liveness | nindent 12 }}
          {{- with .Values.shutdown.preStopSleepSeconds }}
          lifecycle:
            preStop: {sleep: {seconds: {{ int . }}}}
          {{- end }}
          # A replica that cannot start says why in its last lines.
          terminationMessagePolicy: FallbackToLogsOnError
          {{- range $field := list "resources" "securityContext" }}
          {{- with get $.Values $field }}
          {{- dict $field . | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
          {{- with $mounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
