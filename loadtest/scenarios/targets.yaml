# The project's own targets. docs/performance.md has the figures.

# The budget is the default. Each baseline has the fewest workers that fill it, which is best for its edits.
# (a) has a longer period, or it would take minutes to reach its first edits. For a kill the budget does not bind.
name: backlog
objects: 100000
replicas: 4
resyncPeriod: 1m
resyncPercent: 100
duration: 25s
timeout: 10s
trials:
  - {name: idle, resyncPeriod: 10000h}
  - {name: rollout, resyncPeriod: 10000h, fault: rollout, warmup: 0s, duration: 70s}
  - {name: kill, resyncPeriod: 10000h, qps: 500, fault: kill, warmup: 1s, duration: 14s}
  - {name: saturated}
  - {name: (c) priority, operator: priority, replicas: 1, workers: 2}
  - {name: (b) limited FIFO, operator: limited-fifo, replicas: 1}
  - {name: (a) FIFO, operator: fifo, replicas: 1, resyncPeriod: 5m, duration: 10s, timeout: 20s}
compare:
  - {name: "Edit p99, saturated against idle", figure: p99, of: saturated, against: idle, atMost: 2}
  - {name: "Edit p99, (a) against forgefleet", figure: p99, of: (a) FIFO, against: saturated, atLeast: 100}
  - {name: "Edit p99, (b) against forgefleet", figure: p99, of: (b) limited FIFO, against: saturated, atLeast: 1}
  - {name: "Edit p99, (c) against forgefleet", figure: p99, of: (c) priority, against: saturated, atLeast: 1}
  - {name: Use of the budget, figure: budgetUse, of: saturated}
  - {name: Requests over the cap, figure: requestsOverCap, of: saturated, atMost: 0}
  - {name: "Peak RSS of a replica, 100,000 repositories", figure: peakRSS, of: saturated, atMost: 192}
  - {name: "Cold start, against (c)", figure: coldStart, of: idle, against: (c) priority, atMost: 0.5}
  # The hundredth is for the instance, the pool and the organizations, which every replica lists too.
  - {name: Scans of each resource for each replica in a cold start, figure: coldStartScans, of: idle, atMost: 2.01}
  - {name: Edit p99 during a rollout, figure: p99, of: rollout, atMost: 500}
  - {name: "Pause in a handover, p99", figure: handoverP99, of: rollout, atMost: 250}
  - {name: Outage after a kill, figure: outage, of: kill, atMost: 14000}
  - {name: "Outage after a kill, against the baseline", figure: outage, of: kill, against: kill (c), atMost: 1}
  - {name: Slowest edit in the other shards meanwhile, figure: othersMax, of: kill}
---
# The baseline's standby has a warm cache, so its failover gains nothing from more objects.
name: tenth
objects: 10000
replicas: 4
resyncPeriod: 10000h
warmup: 1s
duration: 5s
trials:
  - {name: "idle, a tenth"}
  - {name: "rollout, a tenth", fault: rollout, warmup: 0s, duration: 8s}
  - {name: kill (c), operator: priority, replicas: 2, qps: 500, fault: kill, warmup: 1s, duration: 14s}
compare:
  - {name: "Pause in a handover at 10,000, p99", figure: handoverP99, of: "rollout, a tenth", atMost: 250}
  - {name: "Cold start, 100,000 against 10,000", figure: coldStart, of: idle, against: "idle, a tenth", atMost: 10}
  - {name: "Heap, 100,000 against 10,000", figure: heap, of: idle, against: "idle, a tenth", atMost: 10}
---
# A third size shows whether they lie on a line.
name: a third
objects: 30000
replicas: 4
resyncPeriod: 10000h
warmup: 1s
duration: 5s
---
# One worker each and a slow server, so that the workers are the limit and not this machine.
# Each trial offers about a third more than it can take.
name: scaling
objects: 2000
latency: 100ms
workers: 1
qps: 2000
resyncPeriod: 10000h
warmup: 4s
duration: 12s
trials:
  - {name: 1 replica, replicas: 1, editsPerSecond: 6}
  - {name: 4 replicas, replicas: 4, editsPerSecond: 24, duration: 8s}
  - {name: 8 replicas, replicas: 8, editsPerSecond: 48}
  - {name: 1 replica of 8 workers, replicas: 1, workers: 8, editsPerSecond: 48, duration: 8s}
compare:
  - {name: "Edits per second, 8 replicas against 1", figure: editsPerSecond, of: 8 replicas, against: 1 replica, atLeast: 7.5}
  - {name: "Edits per second, 8 times the workers", figure: editsPerSecond, of: 1 replica of 8 workers, against: 1 replica}
---
name: shares
objects: 10000
editsPerSecond: 35
qps: 2000
resyncPeriod: 10000h
warmup: 2s
duration: 12s
measureIdle: true
trials:
  - {name: load on 1, replicas: 1}
  - {name: load on 3, replicas: 3}
  - {name: load on 4, replicas: 4}
  - {name: load on 8, replicas: 8}
  - {name: load on (c), replicas: 1, operator: priority}
compare:
  - {name: "CPU of a replica above idle, 8 against 1", figure: cpuAboveIdle, of: load on 8, against: load on 1, atMost: 0.1667}
  - {name: Idle CPU of three replicas, figure: idleCPU, of: load on 3}
  - {name: "Heap of a replica above idle, 8 against 1", figure: heapAboveIdle, of: load on 8, against: load on 1, atMost: 0.1667}
  - {name: "CPU per edit, 1 replica against (c)", figure: cpuPerEdit, of: load on 1, against: load on (c), atMost: 1.2}
  - {name: "CPU per edit, 4 replicas against (c)", figure: cpuPerEdit, of: load on 4, against: load on (c), atMost: 1.2}
  - {name: "CPU per edit, 8 replicas against (c)", figure: cpuPerEdit, of: load on 8, against: load on (c), atMost: 1.2}
---
# Without edits and over whole periods, so that every request is a resync's.
name: resync
objects: 1000
mix: {furnishedRepository: 1}
tenants: 1
replicas: 4
editsPerSecond: 0
qps: 3000
burst: 500
resyncPeriod: 30s
duration: 30s
compare:
  - {name: Requests a period for a furnished repository, figure: requestsPerRepository, of: resync, atMost: 4.3}
---
name: bare
objects: 10000
shards: 64
editsPerSecond: 0
qps: 500
resyncPeriod: 40s
warmup: 10s
duration: 40s
trials:
  - {name: bare on 1, replicas: 1}
  - {name: bare on 12, replicas: 12}
compare:
  - {name: "Requests a period for a bare repository, 1 replica", figure: requestsPerRepository, of: bare on 1, atMost: 0.03}
  - {name: "Requests a period for a bare repository, 12 replicas", figure: requestsPerRepository, of: bare on 12, atMost: 0.03}
  - {name: Watches of a replica on one kind, figure: watchesPerKind, of: bare on 12, atMost: 3}
---
# The default budget covers a tenth of what these ask for. The warm-up lets the fleet find that out.
name: furnished
objects: 20000
mix: {furnishedRepository: 1}
replicas: 4
memoryMiB: 1024
editsPerSecond: 1
drifts: 20
warmup: 45s
duration: 60s
trials:
  - {name: settings in 45s, resyncPeriods: {settings: 45s}, timeout: 60s}
  - {name: default periods, warmup: 10s, duration: 20s, timeout: 310s}
  - {name: furnished (c), operator: priority, replicas: 1, workers: 2, resyncPeriods: {settings: 45s}, warmup: 5s, duration: 10s, timeout: 60s}
compare:
  - {name: "A repository made public, with settings: 45s", figure: settingsRepair, of: settings in 45s, atMost: 60}
  - {name: The same with the default periods, figure: settingsRepair, of: default periods, atMost: 300}
  - {name: The same for (c), figure: settingsRepair, of: furnished (c)}
---
name: furnished on Gitea
backend: gitea
objects: 100
mix: {furnishedRepository: 1}
tenants: 1
replicas: 3
latency: 0s
editsPerSecond: 0
qps: 200
resyncPeriod: 30s
duration: 30s
trials:
  - {name: at rest on Gitea}
  - {name: drift on Gitea, editsPerSecond: 1, drifts: 3, warmup: 0s, duration: 10s, timeout: 40s}
compare:
  - {name: Requests a period for a furnished repository on Gitea, figure: requestsPerRepository, of: at rest on Gitea, atMost: 4.3}
---
name: kinds
objects: 1350
mix: {organization: 2, user: 2, team: 2, repository: 4, webhook: 1, deployKey: 1, userKey: 0.5, accessToken: 0.5, oauth2Application: 0.5}
tenants: 1
replicas: 4
editsPerSecond: 0
qps: 3000
burst: 500
resyncPeriod: 10s
duration: 10s
---
# Edits alone ask for half as much again as the budget.
name: flood
objects: 4000
replicas: 4
qps: 50
editsPerSecond: 37
duration: 10s
compare:
  - {name: Use of a budget that edits exhaust, figure: budgetUse, of: flood, atLeast: 95}
  - {name: Requests over that cap, figure: requestsOverCap, of: flood, atMost: 0}
