version: 1
accepted:
  - match: {kind: fallback, impact: none, labels: {datacenter: ams}}
    reason: They are denied the node request on purpose.
    expires: 2099-01-01
  - match: {kind: changes_every_run, message: "exec[PRUNE-*]"}
    reason: It has to run each time.
    expires: 2099-01-01
  - match: {cause: compile, certname: "mixed0?.*", environment: "prod*"}
    reason: Their code is being rewritten.
    expires: 2099-01-01
  - match: {kind: silent, certname: "down*"}
    reason: It is in repair.
    expires: 2099-01-01
  - match: {kind: empty_catalog}
    reason: This has ended.
    expires: 2020-01-01
