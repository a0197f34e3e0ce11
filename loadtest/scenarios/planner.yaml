# Loads that the planner was not fitted to, but for the first. Each trial prints its predictions beside what was measured.

# The pages take longer than the period. The planner's estimate of how many are then read at once was fitted to this load.
name: many small replicas
objects: 24000
tenants: 12
replicas: 10
shards: 64
latency: 60ms
editsPerSecond: 6
qps: 400
burst: 200
resyncPeriod: 50s
duration: 25s
---
name: slow pages
objects: 12000
tenants: 3
replicas: 6
latency: 100ms
editsPerSecond: 2
qps: 200
resyncPeriod: 40s
warmup: 10s
duration: 30s
---
name: every kind
objects: 900
mix: {repository: 6, protectedRepository: 3, webhook: 3, deployKey: 1, user: 2, team: 2, accessToken: 1}
tenants: 3
replicas: 3
shards: 16
latency: 35ms
editsPerSecond: 7
qps: 250
burst: 150
resyncPeriod: 20s
duration: 20s
---
name: furnished
objects: 700
mix: {furnishedRepository: 6, repository: 1}
tenants: 2
replicas: 3
latency: 25ms
editsPerSecond: 4
qps: 400
burst: 200
resyncPeriod: 30s
resyncPeriods: {settings: 10s, protections: 15s}
duration: 30s
---
name: too few workers
objects: 16000
tenants: 2
replicas: 2
shards: 8
workers: 4
latency: 250ms
editsPerSecond: 16
qps: 120
resyncPeriod: 3h
duration: 20s
