# The parts that the replicas share out, from 1 to 256. More replicas than this have nothing to do.
shards: 32
# Ignored if pool.objectsPerReplica or autoscaling sizes the fleet.
replicaCount: 2

# With a url, the replicas create the ForgejoInstance "default", and apply these values to it whenever one starts.
instance:
  url: ""
  # A Secret in the release's namespace, with a site admin's token under the key "token".
  secretName: ""
  # Further fields of the spec, such as {tenancy: Open, rateLimit: {qps: 20}}.
  spec: {}

# These and `shards` seed the ShardPool. An upgrade applies those that it changes, with no
# restart, and leaves alone what was changed in the others with kubectl.
pool:
  # Above 0, the fleet sizes itself to ceil(objects / this) + warm.
  objectsPerReplica: 0
  warm: 1
  # 0 is no cap, here and below.
  maxReplicas: 0
  maxReconcilesPerTenant: 0
  # Resync pauses while more replicas than this are missing, such as 1 or 25%. Empty is never.
  maxDegraded: ""
  # A replica that stays unready for this long, while the API server answers, is restarted. Empty is never.
  unreadyGracePeriod: 5m

image:
  repository: ghcr.io/forgefleet/forgefleet
  # A string, so quote 1.0, or use --set-string. Empty is the chart's appVersion. A digest wins over the tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
global:
  # Replaces the registry in image.repository.
  imageRegistry: ""

# Added to every object and pod, but to no selector.
commonLabels: {}

# Reconciles that one replica runs at once for each server.
workers: 16
# For instances that set none.
resyncPeriod: 5m
# Each must be below the one before it.
lease:
  duration: 10s
  renewDeadline: 7s
  retryPeriod: 2s
kubeAPI:
  qps: 200
  burst: 400
# A FlowSchema that keeps the heartbeats from queueing at the API server behind the fleet's other requests.
flowControl:
  enabled: true
  # The lowest that matches wins. Kubernetes' own for service accounts have 900 and 9000.
  matchingPrecedence: 700
  # An existing PriorityLevelConfiguration to use. Empty is one of the chart's own, with these shares
  # of the API server's seats. Kubernetes' own levels have 245 in all.
  priorityLevel: ""
  shares: 10
log:
  level: info
  format: json

# GOMEMLIMIT is 90% of the memory limit. A CPU limit would throttle the heartbeat.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

shutdown:
  # How long a replica goes on answering the webhook after SIGTERM. It hands over its shards meanwhile.
  drainSeconds: 5
  # A sleep before SIGTERM, for a mesh that needs one.
  preStopSleepSeconds: 0
# A replica waits for its migrations, so keep this above the instances' migrations.timeout.
terminationGracePeriodSeconds: 960

probes:
  readiness: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 3}
  liveness: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}

priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# A constraint without a labelSelector gets the pods' own.
topologySpreadConstraints:
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
podLabels: {}
podAnnotations: {}
# Such as HTTPS_PROXY.
extraEnv: []
extraEnvFrom: []
# Flags of forgefleet run. They come last, and so override the chart's.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
# PEM certificates that the replicas trust besides the system's. They are read when a replica starts.
caConfigMap:
  name: ""
  key: ca.crt
# For an API server that cannot reach the pods' network. A node then runs at most one replica, and an upgrade stops each before it starts the next.
hostNetwork: false
ports:
  metrics: 8080
  health: 8081
  peer: 8082
  webhook: 9443
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# Rendered only if the fleet has at least two replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# A HorizontalPodAutoscaler. It cannot be combined with pool.objectsPerReplica.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  targetCPUUtilizationPercentage: 80

networkPolicy:
  enabled: false
  # Who may reach each port. Empty is anybody; the API server can rarely be named. Only replicas may reach the port for list pages.
  metricsFrom: []
  webhookFrom: []
  # Empty leaves egress open. Rules must allow DNS, the API server and Forgejo.
  egress: []

webhook:
  enabled: true
  # The reconciler checks tenancy again, so Ignore lets nothing past.
  failurePolicy: Ignore
  # The replicas keep their own certificate, unless one of the next two provides it.
  certManager:
    enabled: false
    # Empty is a self-signed Issuer.
    issuerRef: {}
  existingCertificate:
    # A TLS Secret for forgefleet-webhook.<namespace>.svc, and its CA as PEM. The upgrade that first
    # sets these needs --force-conflicts with Helm 4, because the replicas have written the caBundle.
    secretName: ""
    ca: ""

crds:
  # They upgrade with the chart, and survive an uninstall and an Argo CD prune.
  install: true

serviceAccount:
  create: true
  name: forgefleet
  annotations: {}

rbac:
  # Without this the chart renders no roles or bindings. docs/rbac.yaml has those that the default values need.
  # instance.url adds the right to create the instance, and metrics.secure the rights to review tokens and access.
  create: true
  # With false, the operator may use Secrets only in its own namespace, in secretNamespaces,
  # and wherever a RoleBinding gives it the ClusterRole forgefleet-secrets.
  allSecrets: true
  # Any entry implies allSecrets: false. Each must exist at every install and upgrade.
  secretNamespaces: []
  # forgefleet-viewer, -editor and -pool-operator, which extend the built-in view, edit and admin.
  userRoles: true

metrics:
  # Serve them over TLS, and only to those who have the ClusterRole forgefleet-metrics-reader or its like.
  secure: false
  # A TLS Secret for that. Without one, each replica signs its own certificate, which a scraper cannot verify.
  certSecretName: ""
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
    # The dashboards and the alerts need the labels namespace and pod.
    relabelings: []
    metricRelabelings: []
    # How Prometheus verifies the certificate of certSecretName. Empty skips that.
    tlsConfig: {}
  prometheusRule:
    enabled: false
    labels: {}
    runbookURL: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md
  # ConfigMaps for Grafana's sidecar.
  dashboards:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}
