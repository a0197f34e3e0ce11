# A standard on 20,000 repositories. It takes about a quarter of an hour.
name: standards
objects: 20000
replicas: 3
qps: 300
burst: 150
resyncPeriod: 30m
trials:
  - {name: resyncs alone, editsPerSecond: 0, resyncPeriod: 40s, warmup: 10s, duration: 40s}
  # The search reads in 16 batches a period, so three periods can be off by one batch in 48.
  - {name: resyncs and a search for undeclared repositories, standard: atRest, editsPerSecond: 0, resyncPeriod: 40s, warmup: 10s, duration: 120s}
  - {name: idle, qps: 50, burst: 50, editsPerSecond: 3, duration: 90s}
  # This is the default budget, at which the whole rollout would take over half an hour.
  - {name: the start of a rollout, standard: rollingOut, qps: 50, burst: 50, editsPerSecond: 3, duration: 90s, timeout: 5s}
  - {name: rollout, standard: rollingOut, undeclared: 200, editsPerSecond: 5, duration: 300s, timeout: 5m}
compare:
  - {name: Requests with the search against those without, figure: requestsPerRepository, of: resyncs and a search for undeclared repositories, against: resyncs alone, atMost: 1.021}
  - {name: Use of the budget in a rollout, figure: budgetUse, of: rollout, atLeast: 90}
  - {name: Requests over the cap, figure: requestsOverCap, of: rollout, atMost: 0}
  - {name: The least busy replica against an even share, figure: leastShare, of: rollout, atLeast: 50}
  - {name: Use of the default budget, figure: budgetUse, of: the start of a rollout, atLeast: 90}
  - {name: Edit p99 against the idle fleet's at the default budget, figure: p99, of: the start of a rollout, against: idle, atMost: 2}
  - {name: The same at 300 requests a second, figure: p99, of: rollout, against: idle, atMost: 2}
  - {name: Time of the rollout, figure: rolloutTime, of: rollout}
  - {name: Repositories that are not in line afterwards, figure: outOfLine, of: rollout, atMost: 0}
  - {name: Cost of an edit that changes no effective spec, figure: neutralEditCost, of: rollout, atMost: 0}
