{{- /* What the schema cannot say. This file renders nothing. */ -}}
{{- with .Values -}}
{{- if and .autoscaling.enabled .pool.objectsPerReplica }}
{{- fail "pool.objectsPerReplica and autoscaling.enabled would both size the Deployment; set only one" }}
{{- end }}
{{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}
{{- fail "autoscaling.minReplicas must not be above autoscaling.maxReplicas" }}
{{- end }}
{{- if and .autoscaling.enabled (not (dig "requests" "cpu" "" (.resources | default dict))) }}
{{- fail "autoscaling.enabled goes by the use of resources.requests.cpu; set that" }}
{{- end }}
{{- $renewDeadline := include "forgefleet.milliseconds" .lease.renewDeadline | int64 }}
{{- if ge $renewDeadline (include "forgefleet.milliseconds" .lease.duration | int64) }}
{{- fail "lease.renewDeadline must be below lease.duration, or a replica could still be working when its shards are taken" }}
{{- end }}
{{- if le $renewDeadline (include "forgefleet.milliseconds" .lease.retryPeriod | int64) }}
{{- fail "lease.retryPeriod must be below lease.renewDeadline, or a replica would stop between heartbeats" }}
{{- end }}
{{- if lt $renewDeadline 1000 }}
{{- fail "lease.renewDeadline must be at least 1s, or no heartbeat would be answered in time" }}
{{- end }}
{{- if lt (include "forgefleet.milliseconds" .resyncPeriod | int64) 1000 }}
{{- fail "resyncPeriod must be at least 1s" }}
{{- end }}
{{- if le (int64 .terminationGracePeriodSeconds) (add .shutdown.drainSeconds .shutdown.preStopSleepSeconds) }}
{{- fail "terminationGracePeriodSeconds must be above shutdown.drainSeconds plus shutdown.preStopSleepSeconds, or every replica is killed while it stops" }}
{{- end }}
{{- $memory := dig "limits" "memory" "" (.resources | default dict) }}
{{- if and $memory (lt (include "forgefleet.bytes" $memory | int64) 33554432) }}
{{- fail "resources.limits.memory must be at least 32Mi; a number without a unit is bytes" }}
{{- end }}
{{- $request := dig "requests" "memory" "" (.resources | default dict) }}
{{- if and $memory $request (lt (include "forgefleet.bytes" $memory | int64) (include "forgefleet.bytes" $request | int64)) }}
{{- fail "resources.limits.memory must not be below resources.requests.memory; lower that too" }}
{{- end }}
{{- with .instance }}
{{- if or (ne (empty .url) (empty .secretName)) (and .spec (not .url)) }}
{{- fail "instance needs both url and secretName" }}
{{- end }}
{{- if or (hasKey (.spec | default dict) "url") (dig "tokenSecretRef" "name" "" (.spec | default dict)) (dig "tokenSecretRef" "namespace" "" (.spec | default dict)) }}
{{- fail "instance.spec cannot name the server or the Secret; use instance.url, and instance.secretName in the release's namespace" }}
{{- end }}
{{- end }}
{{- if and .metrics.certSecretName (not .metrics.secure) }}
{{- fail "metrics.certSecretName has no effect without metrics.secure" }}
{{- end }}
{{- if and .metrics.serviceMonitor.tlsConfig (not .metrics.secure) }}
{{- fail "metrics.serviceMonitor.tlsConfig has no effect without metrics.secure" }}
{{- end }}
{{- if contains "://" (dig "imageRegistry" "" (.global | default dict) | toString) }}
{{- fail "global.imageRegistry is a host, such as registry.example.com; leave out the scheme" }}
{{- end }}
{{- if ne (include "forgefleet.ports" $ | fromYaml | values | uniq | len) 4 }}
{{- fail "the four ports must differ" }}
{{- end }}
{{- range .extraVolumes }}
{{- if has .name (list "tls" "metrics-tls" "ca") }}
{{- fail (printf "extraVolumes: the chart uses the name %s itself; choose another" .name) }}
{{- end }}
{{- end }}
{{- with .webhook }}
{{- if and .certManager.enabled .existingCertificate.secretName }}
{{- fail "webhook.certManager.enabled and webhook.existingCertificate.secretName would both provide the certificate; set only one" }}
{{- end }}
{{- if ne (empty .existingCertificate.secretName) (empty .existingCertificate.ca) }}
{{- fail "webhook.existingCertificate needs both secretName and ca" }}
{{- end }}
{{- end }}
{{- end }}
