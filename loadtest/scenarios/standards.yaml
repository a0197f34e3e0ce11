# A standard on 20,000 repositories. It takes about an hour, most of it for the idle fleet and the rollout at the default budget.
name: standards
objects: 20000
replicas: 3
resyncPeriod: 30m
trials:
  - {name: resyncs alone, qps: 300, burst: 150, editsPerSecond: 0, resyncPeriod: 40s, warmup: 10s, duration: 40s}
  # The search reads in 16 batches a period, so three periods can be off by one batch in 48.
  - {name: resyncs and a search for undeclared repositories, standard: atRest, qps: 300, burst: 150, editsPerSecond: 0, resyncPeriod: 40s, warmup: 10s, duration: 120s}
  # As long as the rollout's window: in a short one, a single stall of the machine decides the p99.
  - {name: idle, editsPerSecond: 3, duration: 20m}
  - {name: rollout, standard: rollingOut, undeclared: 200, editsPerSecond: 3, duration: 20m, timeout: 15m}
  - {name: a second rollout at six times the budget, standard: rollingOut, qps: 300, burst: 150, editsPerSecond: 3, duration: 60s, timeout: 5s}
compare:
  - {name: Requests with the search against those without, figure: requestsPerRepository, of: resyncs and a search for undeclared repositories, against: resyncs alone, atMost: 1.021}
  - {name: Use of the budget in a rollout, figure: budgetUse, of: rollout, atLeast: 90}
  - {name: Requests over the cap, figure: requestsOverCap, of: rollout, atMost: 0}
  - {name: The least busy replica against an even share, figure: leastShare, of: rollout, atLeast: 50}
  - {name: Edit p99 against the idle fleet's, figure: p99, of: rollout, against: idle, atMost: 2}
  - {name: Time of the rollout, figure: rolloutTime, of: rollout}
  - {name: Repositories that are not in line afterwards, figure: outOfLine, of: rollout, atMost: 0}
  - {name: Cost of an edit that changes no effective spec, figure: neutralEditCost, of: rollout, atMost: 0}
  - {name: Use of the larger budget, figure: budgetUse, of: a second rollout at six times the budget, atLeast: 90}
  - {name: Edit p99 at the larger budget, figure: p99, of: a second rollout at six times the budget, against: idle, atMost: 2}
