openapi: 3.0.3
info:
  title: Runtrail
  version: "1"
  description: |
    Each page of the dashboard is JSON at the same path below /api/v1, with the same parameters.
    An empty parameter counts as left out. An unknown or unreadable one gets a 400 that names it.

    A later release may add routes, parameters, fields and values, and takes none away.
    Times are UTC. Where a schema names a SQL view, /api/v1/schema describes its fields.

    On a server that takes credentials, a GET, a query and a test of rules need the right to read; a report the right to
    send; an import or an announcement that, or the right to administer; and anything else the right to administer.
security: [{}, {token: []}, {password: []}]
paths:
  /api/v1/overview:
    get:
      operationId: getOverview
      summary: The fleet's health, and its runs over time. By default the last 24 hours, or everything if those are empty
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Overview'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/findings:
    get:
      operationId: listProblems
      summary: Findings and errors grouped by cause, the most pressing first. The default range is the overview's
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/problem'
        - {name: state, in: query, schema: {type: string, enum: [active, accepted, retired, cleared, any]}, description: 'By default active, or any for one problem or a range that is over'}
        - {name: finding, in: query, schema: {type: string}, description: 'A kind of finding, or error'}
        - {name: reason, in: query, schema: {type: string}, description: 'One of those in reasons.md, such as package_not_found'}
        - {name: search, in: query, schema: {type: string}, description: 'Part of the title, the message or the error of a run'}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Problems'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/warnings:
    get:
      operationId: listWarnings
      summary: What agents and servers warned of, on the most nodes first
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/nodes'
        - $ref: '#/components/parameters/label'
        - {name: environment, in: query, schema: {type: string}, description: Patterns}
        - {name: search, in: query, schema: {type: string}, description: Part of the message or the manifest}
        - {name: kind, in: query, schema: {type: string, enum: [deprecation, warning, error]}, description: List only these}
        - {name: warning, in: query, schema: {type: string}, description: 'A warning_id, whose nodes are then listed'}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Warnings'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/run-time:
    get:
      operationId: getRunTime
      summary: Where the time of runs goes, and what grew against as long a period before
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - {name: environment, in: query, schema: {type: string}, description: Patterns}
        - {name: compiler, in: query, schema: {type: string}, description: Its whole name}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/RunTime'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/nodes:
    get:
      operationId: listNodes
      summary: Every node once, as it is now. A range applies only to the problem
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/nodes'
        - $ref: '#/components/parameters/label'
        - $ref: '#/components/parameters/problem'
        - $ref: '#/components/parameters/status'
        - $ref: '#/components/parameters/alert'
        - $ref: '#/components/parameters/readings'
        - $ref: '#/components/parameters/noop'
        - {name: search, in: query, schema: {type: string}, description: 'Words, each part of the name, the environment or a label, or else NAME=PATTERN'}
        - {name: health, in: query, schema: {type: string, enum: [failed, silent, degraded, ok, retired, any]}, description: By default all but the retired}
        - {name: environment, in: query, schema: {type: string}, description: 'Patterns, for the node''s'}
        - {name: finding, in: query, schema: {type: string}, description: A kind that is active on it}
        - {name: state, in: query, schema: {type: string, enum: [active, accepted, retired, cleared]}, description: That of the problem on the node}
        - {name: new_and_overdue, in: query, schema: {type: boolean}, description: 'Only those that ran once or twice, and not again for 75 minutes'}
        - {name: left_behind, in: query, schema: {type: string, enum: [on_a_branch, in_noop, disabled, any]}}
        - {name: puppet_version, in: query, schema: {type: string}, description: 'Patterns, or the beginnings of versions such as 7 or 8.10'}
        - $ref: '#/components/parameters/csv'
        - {name: in_common, in: query, schema: {type: string}, description: 'FIELD=VALUE, one of the problem''s in_common'}
        - {name: sort, in: query, schema: {type: string, enum: [health, certname, status, environment, last_run_at, last_fresh_catalog_at, failures_in_a_row]}, description: By default health}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc]}, description: By default asc}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Nodes'}}, text/csv: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/nodes/{certname}:
    get:
      operationId: getNode
      summary: One node over a range, and a page of its whole history
      parameters:
        - $ref: '#/components/parameters/certname'
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/eventful'
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/NodeDetail'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/runs:
    get:
      operationId: listRuns
      summary: Runs, the newest first. By default all of the history is searched
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/nodes'
        - $ref: '#/components/parameters/label'
        - $ref: '#/components/parameters/problem'
        - $ref: '#/components/parameters/status'
        - $ref: '#/components/parameters/commit'
        - $ref: '#/components/parameters/eventful'
        - $ref: '#/components/parameters/alert'
        - $ref: '#/components/parameters/readings'
        - $ref: '#/components/parameters/noop'
        - {name: certname, in: query, schema: {type: string}, description: 'One node, with no pattern'}
        - {name: text, in: query, schema: {type: string}, description: 'Part of a log line or of its source, in any case'}
        - {name: resource, in: query, schema: {type: string}, description: 'Part of the name of one that changed, failed or would have changed'}
        - {name: change, in: query, schema: {type: string, enum: [changed, intended, corrective, pending, failed]}, description: 'What became of that resource, or of any'}
        - {name: environment, in: query, schema: {type: string}, description: 'Patterns, for one that the run ended in or synced against'}
        - {name: finding, in: query, schema: {type: string}, description: 'A kind of finding, any for all of them, or error'}
        - {name: fallback, in: query, schema: {type: string, enum: [node_definition, cached_catalog, server_failover, environment_missing, any]}, description: One that the run made}
        - {name: worst_fallback, in: query, schema: {type: string, enum: [node_definition, cached_catalog, server_failover, environment_missing]}, description: The worst that it made}
        - {name: preview, in: query, schema: {type: boolean}, description: 'Only previews, or none. By default they are listed with the others'}
        - {name: impact, in: query, schema: {type: string, enum: [no_fresh_catalog, wrong_environment, churn, none, any]}, description: That of its fallbacks. any is all but none}
        - {name: cause, in: query, schema: {type: string}, description: 'What went wrong first, such as forbidden'}
        - {name: reason, in: query, schema: {type: string}, description: 'One of those in reasons.md, such as package_not_found'}
        - {name: puppet_version, in: query, schema: {type: string}, description: 'Patterns, for the agent''s'}
        - {name: compiler, in: query, schema: {type: string}, description: 'Patterns, for the server that compiled the catalog'}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Runs'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/runs/{run_id}:
    get:
      operationId: getRun
      summary: One run with its explanations, resources and log
      parameters:
        - {name: run_id, in: path, required: true, schema: {type: string}}
        - {name: level, in: query, schema: {type: string, enum: [info, notice, warning, err]}, description: Leave out log lines below it}
        - {name: all_lines, in: query, schema: {type: boolean}, description: 'For the page, which else folds plugin lines away. JSON does not'}
        - {name: from_line, in: query, schema: {type: integer, minimum: 1}, description: 'The next_line of the page before. A page has up to 2,000 lines or 400 KiB, and cuts a text at 100 KiB'}
        - {name: from_resource, in: query, schema: {type: integer, minimum: 1}, description: 'Likewise its next_resource. A page has up to 500'}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/RunDetail'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/deploys:
    get:
      operationId: listDeploys
      summary: The deploys that began in a range, the newest first
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - {name: environment, in: query, schema: {type: string}, description: Patterns}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Deploys'}}}
        default: {$ref: '#/components/responses/Refusal'}
    post:
      operationId: announceDeploy
      summary: Tell of a commit that has just been deployed. It takes the right to send, or to administer
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Announcement'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Announcement'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/deploys/{deploy}:
    get:
      operationId: getDeploy
      summary: What a commit's last deploy did
      parameters:
        - {name: deploy, in: path, required: true, schema: {type: string}, description: 'ENVIRONMENT/COMMIT, such as production/a1b2c3d'}
        - {name: at, in: query, schema: {type: string}, description: A time. Its last deploy that had begun by then is taken}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/DeployDetail'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/rollouts/{deploy}:
    get:
      operationId: getRollout
      summary: Who has a commit, and whom it broke. It also answers for a commit that no run has had
      parameters:
        - {name: deploy, in: path, required: true, schema: {type: string}, description: 'ENVIRONMENT/COMMIT, such as production/a1b2c3d'}
        - $ref: '#/components/parameters/nodes'
        - $ref: '#/components/parameters/label'
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Rollout'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/changes:
    get:
      operationId: listChanges
      summary: What runs did to resources, on the most nodes first
      parameters:
        - $ref: '#/components/parameters/range'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/nodes'
        - $ref: '#/components/parameters/label'
        - $ref: '#/components/parameters/commit'
        - {name: environment, in: query, schema: {type: string}, description: Patterns}
        - {name: resource, in: query, schema: {type: string}, description: 'Part of its name, or a file''s path'}
        - {name: class, in: query, schema: {type: string}, description: 'Its whole name, in any case'}
        - {name: change, in: query, schema: {type: string, enum: [intended, corrective, pending, failed]}, description: List only these}
        - {name: by, in: query, schema: {type: string, enum: [resource, class, node]}, description: What a row stands for}
        - $ref: '#/components/parameters/csv'
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Changes'}}, text/csv: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/change-window:
    get:
      operationId: getChangeWindow
      summary: Who applied a fresh catalog in time. By default the window is the last hour
      parameters:
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/after'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/nodes'
        - $ref: '#/components/parameters/label'
        - $ref: '#/components/parameters/commit'
        - {name: environment, in: query, schema: {type: string}, description: 'Patterns, for one that the node had in the window'}
        - {name: outcome, in: query, schema: {type: string, enum: [in_time, late_for_churn, late, fell_back, failed, partial, noop, other_code, unknown, never_ran]}, description: List only these nodes}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/ChangeWindow'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/alerts:
    get:
      operationId: listRules
      summary: Each rule's state, alerts and history
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Alerts'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/rules/test:
    post:
      operationId: replayRules
      summary: Say when a file's rules would have fired. It changes nothing, and is a 404 if no run is that old
      parameters:
        - {name: since, in: query, required: true, schema: {type: string}, description: 'A date or a time, in UTC unless it has a zone'}
        - {name: until, in: query, schema: {type: string}, description: Likewise. By default now}
      requestBody:
        required: true
        content: {application/yaml: {schema: {type: object}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Replay'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/acceptances:
    post:
      operationId: acceptProblem
      summary: Accept a problem until some day. For administrators only
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Accept'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Acceptance'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/acceptances/{id}:
    delete:
      operationId: undoAcceptance
      summary: End an acceptance now. It stays on record. For administrators only
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: Its acceptance_id}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Acceptance'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/retired/{certname}:
    put:
      operationId: retireNode
      summary: Retire a node until it reports again
      parameters:
        - $ref: '#/components/parameters/certname'
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Retirement'}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: unretireNode
      summary: Take a retirement by hand back
      parameters:
        - $ref: '#/components/parameters/certname'
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Retirement'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/erase:
    post:
      operationId: eraseNodes
      summary: Say what is stored of some nodes, and with confirm remove it. For administrators only
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Erase'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Removal'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/scrub:
    post:
      operationId: scrubSecrets
      summary: Say what redaction would change in what is stored, and with confirm change it. For administrators only
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Scrub'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Removal'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/delivery:
    get:
      operationId: getDelivery
      summary: What is queued, set aside, lost or about to be deleted. It answers also while NATS or ClickHouse does not
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Delivery'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/set-aside/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}, description: 'A message''s id, or for POST and DELETE, all'}
    get:
      operationId: downloadSetAside
      summary: A message's body, for administrators only
      responses:
        '200':
          description: OK
          content: {application/gzip: {schema: {type: string, format: binary}}}
        default: {$ref: '#/components/responses/Refusal'}
    post:
      operationId: replaySetAside
      summary: Put a message back in the queue
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Settled'}}}
        default: {$ref: '#/components/responses/Refusal'}
    delete:
      operationId: discardSetAside
      summary: Delete a message for good
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Settled'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/backup:
    get:
      operationId: downloadBackup
      summary: A backup of the store, for administrators only. If it fails halfway, the connection is cut
      responses:
        '200':
          description: OK
          content: {application/zip: {schema: {type: string, format: binary}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/sql:
    post:
      operationId: runQuery
      summary: Run a read-only query. ClickHouse's error is a 400
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, csv]}, description: 'By default json. CSV is made safe for a spreadsheet, and its Runtrail-Truncated header says if it was cut'}
      requestBody:
        required: true
        content: {text/plain: {schema: {type: string}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/SQLResult'}}, text/csv: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/schema:
    get:
      operationId: getSchema
      summary: The views with their columns, and the cookbook's queries
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Schema'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      responses:
        '200':
          description: OK
          content: {application/yaml: {schema: {type: object}}}
        default: {$ref: '#/components/responses/Refusal'}

  /reports:
    post:
      operationId: postReport
      summary: Take a report in any format, gzipped or not. Send it again after a 503
      requestBody:
        required: true
        content: {'*/*': {schema: {type: string, format: binary}}}
      responses:
        '202':
          description: The queue has it on disk
          content: {application/json: {schema: {$ref: '#/components/schemas/Receipt'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /reports/upload:
    post:
      operationId: uploadReport
      summary: The same, at the end of Puppet's default reporturl
      requestBody:
        required: true
        content: {'*/*': {schema: {type: string, format: binary}}}
      responses:
        '202':
          description: The queue has it on disk
          content: {application/json: {schema: {$ref: '#/components/schemas/Receipt'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/import:
    post:
      operationId: importBatch
      summary: Take a batch of up to 500 records, in the format of the queue's messages
      requestBody:
        required: true
        content: {'*/*': {schema: {type: string, format: binary}}}
      responses:
        '200':
          description: The runs can be queried
          content: {application/json: {schema: {$ref: '#/components/schemas/ImportCounts'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/import/missing:
    post:
      operationId: listMissingRuns
      summary: Say which of up to 500 runs the store lacks
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/RunIDs'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/MissingRuns'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /api/v1/import/finish:
    post:
      operationId: finishImport
      summary: Wait until the nodes and findings take an import into account
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Finish'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Finish'}}}
        default: {$ref: '#/components/responses/Refusal'}

  /metrics:
    get:
      operationId: getMetrics
      responses:
        '200': {description: Prometheus's text format, content: {text/plain: {schema: {type: string}}}}

  /healthz:
    get:
      operationId: getHealth
      security: []
      responses:
        '200': {description: The process is up, content: {text/plain: {schema: {type: string}}}}

  /readyz:
    get:
      operationId: getReadiness
      security: []
      responses:
        '200': {description: NATS and ClickHouse answer, content: {text/plain: {schema: {type: string}}}}
        '503': {description: What is down, content: {text/plain: {schema: {type: string}}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    password: {type: http, scheme: basic}

  responses:
    Refusal:
      description: >-
        400 for a bad parameter or body, 401 without good credentials, 403 without the right or where ad-hoc SQL is off, 404,
        408 for a slow body, 413 past a limit, 421 for an unknown Host, and 429 or 503 when it should be tried again
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}

  parameters:
    certname: {name: certname, in: path, required: true, schema: {type: string}}
    range: {name: range, in: query, schema: {type: string}, description: 'all, or a length up to now such as 90m, 24h or 7d, widened to whole steps'}
    since: {name: since, in: query, schema: {type: string}, description: 'A date or a time, in UTC unless it has a zone. Runs that start at it count'}
    until: {name: until, in: query, schema: {type: string}, description: Likewise. Runs that start at it do not count. By default now}
    after: {name: after, in: query, schema: {type: string}, description: The next field of the page before}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    nodes: {name: nodes, in: query, schema: {type: string}, description: 'Certnames or host names, with commas or spaces between. * is any text, and ? any character'}
    label: {name: label, in: query, schema: {type: array, items: {type: string}}, description: NAME=PATTERN. All must fit}
    problem: {name: problem, in: query, schema: {type: string}, description: A problem_id}
    alert: {name: alert, in: query, schema: {type: string}, description: 'The id of an alert, for what lies behind it'}
    readings: {name: readings, in: query, schema: {type: string, enum: [all, worst, last]}, description: 'Which of that alert''s. By default all, or last for the nodes of one that has not resolved'}
    noop: {name: noop, in: query, schema: {type: string, enum: ['true', pending, 'false']}, description: 'Whether the run, or the node''s last, was a no-op run. pending picks those that left changes pending'}
    status: {name: status, in: query, schema: {type: string, enum: [failed, changed, unchanged, unknown]}, description: Puppet's own}
    commit: {name: commit, in: query, schema: {type: string}, description: At least its first 7 characters}
    csv: {name: format, in: query, schema: {type: string, enum: [csv]}, description: 'Up to 100,000 rows at once. The header Runtrail-Truncated says if there are more'}
    eventful: {name: eventful, in: query, schema: {type: boolean}, description: Only the runs in which something happened}

  schemas:
    Overview:
      type: object
      required: [period, freshness, undelivered, announced_deletion, health, totals, fallbacks, outcomes, churn, top_problems, flapping, look_green,
        firing, run_time, latest_deploys, shippers_turned_away]
      properties:
        shippers_turned_away: {type: string, description: 'Why the embedded NATS takes no more shippers, or empty'}
        period: {$ref: '#/components/schemas/Period'}
        freshness: {$ref: '#/components/schemas/Freshness'}
        undelivered: {$ref: '#/components/schemas/Undelivered'}
        announced_deletion: {$ref: '#/components/schemas/Deletion'}
        health: {type: object, additionalProperties: {type: integer, format: int64}, description: The number of nodes with each health now}
        totals: {$ref: '#/components/schemas/Totals'}
        fallbacks: {type: array, items: {$ref: '#/components/schemas/FallbackStep'}}
        outcomes: {type: array, items: {$ref: '#/components/schemas/OutcomeStep'}}
        churn: {type: array, items: {$ref: '#/components/schemas/ChurnStep'}}
        run_time: {type: array, items: {$ref: '#/components/schemas/RunTimeStep'}}
        latest_deploys: {type: array, items: {$ref: '#/components/schemas/Deploy'}, description: The last five before the range's end}
        top_problems: {type: array, items: {$ref: '#/components/schemas/Problem'}, description: 'The first five that are not accepted, without in_common'}
        flapping: {type: array, items: {$ref: '#/components/schemas/Finding'}, description: The first six}
        look_green: {type: array, items: {$ref: '#/components/schemas/GreenGroup'}}
        firing: {type: array, items: {$ref: '#/components/schemas/FiringRule'}}
    FiringRule:
      type: object
      description: A rule whose alerts fire
      required: [name, alerts]
      properties:
        name: {type: string}
        alerts: {type: integer, format: int64}
    Undelivered:
      type: object
      description: The sums of the views shipper_troubles and refused_reports
      required: [shippers, dropped_runs, unsent_files, refused_reports]
      properties:
        shippers: {type: integer, format: int64}
        dropped_runs: {type: integer, format: int64}
        unsent_files: {type: integer, format: int64}
        refused_reports: {type: integer, format: int64}
    Deletion:
      type: object
      nullable: true
      description: Runs that are past the retention, and more than expire in a usual day
      required: [runs, first_day, last_day, at]
      properties:
        runs: {type: integer, format: int64}
        first_day: {type: string, format: date}
        last_day: {type: string, format: date}
        at: {type: string, format: date-time}
    Delivery:
      type: object
      required: [queue_error, store_error, queued_messages, queued_seconds, stuck, set_aside_messages, set_aside, shippers, announced_deletion,
        rediagnosis, refused, missing, shippers_turned_away]
      properties:
        shippers_turned_away: {type: string, description: As on the overview}
        queue_error: {type: string, description: Empty if NATS answered}
        store_error: {type: string, description: Empty if ClickHouse answered}
        queued_messages: {type: integer, format: int64}
        queued_seconds: {type: number, description: How long the oldest has waited}
        stuck: {type: boolean, description: That is longer than any waits in a queue that is being emptied}
        set_aside_messages: {type: integer, format: int64}
        set_aside: {type: array, items: {$ref: '#/components/schemas/SetAsideMessage'}, description: The oldest 50}
        shippers: {type: array, items: {$ref: '#/components/schemas/ShipperTrouble'}, description: The worst 50}
        announced_deletion: {$ref: '#/components/schemas/Deletion'}
        rediagnosis: {$ref: '#/components/schemas/Rediagnosis'}
        refused: {type: array, items: {$ref: '#/components/schemas/RefusedReports'}, description: The latest 50}
        missing: {type: string, description: 'Why runs may be missing although none waits here, or empty'}
    Rediagnosis:
      type: object
      nullable: true
      description: Null unless stored runs are being diagnosed again, by newer rules
      required: [runs, done, day]
      properties:
        runs: {type: integer, format: int64, description: Those that older rules diagnosed}
        done: {type: integer, format: int64}
        day: {type: string, format: date, description: The one that it is at. It goes from the newest to the oldest}
    SetAsideMessage:
      type: object
      required: [id, set_aside_at, sender, bytes, reason]
      properties:
        id: {type: integer, format: int64}
        set_aside_at: {type: string, format: date-time}
        sender: {type: string, description: Empty unless it came as one node's own}
        bytes: {type: integer}
        reason: {type: string}
    ShipperTrouble:
      type: object
      description: A row of the shipper_troubles view
      required: [certname, spool, heard_at, dropped_runs, last_dropped_at, unsent_files, unsent_paths, unsent_reasons]
      properties:
        certname: {type: string}
        spool: {type: string}
        heard_at: {type: string, format: date-time}
        dropped_runs: {type: integer, format: int64}
        last_dropped_at: {type: string, format: date-time, nullable: true}
        unsent_files: {type: integer, format: int64}
        unsent_paths: {type: array, items: {type: string}}
        unsent_reasons: {type: array, items: {type: string}}
    RefusedReports:
      type: object
      description: A row of the refused_reports view
      required: [sender, status, reason, reports, first_at, last_at]
      properties:
        sender: {type: string}
        status: {type: integer}
        reason: {type: string}
        reports: {type: integer, format: int64}
        first_at: {type: string, format: date-time}
        last_at: {type: string, format: date-time}
    Settled:
      type: object
      required: [messages]
      properties:
        messages: {type: integer}
    Period:
      type: object
      required: [since, until, step_seconds]
      properties:
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        step_seconds: {type: integer, format: int64, description: The width of a step in the series. A step without runs is left out}
    Freshness:
      type: object
      description: Whether the data can be believed
      required: [state, message, last_run_at, last_heartbeat_at, runs_due, queued_messages, set_aside_messages]
      properties:
        state: {type: string, description: 'live, empty, queue_down, backlog, catching_up, archive, agents_idle or stalled'}
        message: {type: string}
        last_run_at: {type: string, format: date-time, nullable: true}
        last_heartbeat_at: {type: string, format: date-time, nullable: true}
        runs_due: {type: integer, format: int64, description: How many should have come since the last}
        queued_messages: {type: integer, format: int64}
        set_aside_messages: {type: integer, format: int64}
    Totals:
      type: object
      description: Runs are counted over the period, and nodes as they are now
      required: [runs, fallback_runs, harmful_runs, fallback_rate, churn_runs, churn_seconds, nodes, unwell_nodes, flapping_nodes,
        problems, active_problems, oldest_problem_at, newest_problem_at, pending_nodes, new_and_overdue_nodes, unreported_failure_nodes]
      properties:
        runs: {type: integer, format: int64}
        fallback_runs: {type: integer, format: int64}
        harmful_runs: {type: integer, format: int64}
        fallback_rate: {type: number}
        churn_runs: {type: integer, format: int64}
        churn_seconds: {type: number}
        nodes: {type: integer, format: int64, description: All but the retired}
        unwell_nodes: {type: integer, format: int64, description: 'Failed, silent or degraded'}
        flapping_nodes: {type: integer, format: int64}
        problems: {type: integer, format: int64}
        active_problems: {type: integer, format: int64}
        oldest_problem_at: {type: string, format: date-time, nullable: true}
        newest_problem_at: {type: string, format: date-time, nullable: true}
        pending_nodes: {type: integer, format: int64, description: Those whose last run left changes pending in no-op}
        new_and_overdue_nodes: {type: integer, format: int64, description: 'Those that ran once or twice, and not again for 75 minutes'}
        unreported_failure_nodes: {type: integer, format: int64}
    FallbackStep:
      type: object
      description: A row of the fallback_rate view
      required: [time, runs, fallback_runs, rate, harmful_runs, cached_catalog, environment_missing, node_definition, server_failover,
        by_worst]
      properties:
        time: {type: string, format: date-time}
        runs: {type: integer, format: int64}
        fallback_runs: {type: integer, format: int64}
        rate: {type: number}
        harmful_runs: {type: integer, format: int64}
        cached_catalog: {type: integer, format: int64}
        environment_missing: {type: integer, format: int64}
        node_definition: {type: integer, format: int64}
        server_failover: {type: integer, format: int64}
        by_worst: {type: object, additionalProperties: {type: integer, format: int64}}
    OutcomeStep:
      type: object
      description: Runs by Puppet's status
      required: [time, failed, changed, unchanged, unknown]
      properties:
        time: {type: string, format: date-time}
        failed: {type: integer, format: int64}
        changed: {type: integer, format: int64}
        unchanged: {type: integer, format: int64}
        unknown: {type: integer, format: int64}
    ChurnStep:
      type: object
      required: [time, runs, churn_seconds]
      properties:
        time: {type: string, format: date-time}
        runs: {type: integer, format: int64}
        churn_seconds: {type: number}
    RunTimeStep:
      type: object
      required: [time, runs, mean_seconds]
      properties:
        time: {type: string, format: date-time}
        runs: {type: integer, format: int64}
        mean_seconds: {type: number}
    GreenGroup:
      type: object
      description: The degraded nodes that have one kind of finding
      required: [kind, nodes, examples]
      properties:
        kind: {type: string}
        nodes: {type: integer, format: int64}
        examples: {type: array, items: {type: string}}
    Finding:
      type: object
      description: A row of the findings view
      required: [kind, certname, state, accepted_reason, first_seen, last_seen, runs, last_run_id, detail, churn_seconds]
      properties:
        kind: {type: string}
        certname: {type: string}
        state: {type: string}
        accepted_reason: {type: string}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        runs: {type: integer, format: int64}
        last_run_id: {type: string}
        detail: {type: string}
        churn_seconds: {type: number, nullable: true}
    Problems:
      type: object
      required: [period, problems, next, states, acceptances]
      properties:
        period: {$ref: '#/components/schemas/Period'}
        problems: {type: array, items: {$ref: '#/components/schemas/Problem'}}
        next: {type: string, description: 'The after of the next page, or empty on the last'}
        states: {type: object, additionalProperties: {type: integer, format: int64}, description: The number of problems in each state that fit the other filters}
        acceptances: {type: array, items: {$ref: '#/components/schemas/Acceptance'}}
    Problem:
      type: object
      description: A row of the problems view, and what is needed to act on it
      required: [problem_id, cause, message, harmless, kinds, state, accepted_reason, first_seen, began_at, last_seen, nodes,
        active_nodes, runs, churn_seconds, example_run_id, title, remedy, example_message, trend, in_common,
        fallback_runs, reason, back_at, manifest, evidence, skips, began_with_deploy]
      properties:
        problem_id: {type: string}
        cause: {type: string}
        message: {type: string}
        harmless: {type: boolean}
        kinds: {type: array, items: {type: string}}
        state: {type: string}
        accepted_reason: {type: string}
        first_seen: {type: string, format: date-time}
        began_at: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        nodes: {type: integer, format: int64}
        active_nodes: {type: integer, format: int64}
        runs: {type: integer, format: int64}
        churn_seconds: {type: number, nullable: true}
        example_run_id: {type: string}
        title: {type: string}
        remedy: {type: string}
        example_message: {type: string, description: 'The words of the example run, where message has lost numbers from them'}
        trend: {type: array, items: {$ref: '#/components/schemas/TrendStep'}}
        in_common: {type: array, items: {$ref: '#/components/schemas/Trait'}}
        fallback_runs: {type: integer, format: int64}
        reason: {type: string}
        back_at: {type: string, format: date-time, nullable: true}
        manifest: {type: string}
        evidence: {type: string}
        skips: {type: string, description: 'How many resources the example run skipped because of it, in words'}
        began_with_deploy: {$ref: '#/components/schemas/Deploy'}
    TrendStep:
      type: object
      required: [time, runs]
      properties:
        time: {type: string, format: date-time}
        runs: {type: integer, format: int64}
    Trait:
      type: object
      description: What most of a problem's nodes have, and most of the fleet has not
      required: [field, value, nodes, fleet_nodes]
      properties:
        field: {type: string, description: 'environment, puppet_version, compiler, code_commit or labels.NAME'}
        value: {type: string}
        nodes: {type: integer, format: int64}
        fleet_nodes: {type: integer, format: int64}
    Acceptance:
      type: object
      description: A row of the accepted_findings view
      required: [match, reason, expires_at, expired, acceptance_id, problem_id, nodes, accepted_by, accepted_at, undone, undone_by]
      properties:
        match: {type: string}
        reason: {type: string}
        expires_at: {type: string, format: date-time}
        expired: {type: boolean}
        acceptance_id: {type: string}
        problem_id: {type: string}
        nodes: {type: array, items: {type: string}}
        accepted_by: {type: string}
        accepted_at: {type: string, format: date-time, nullable: true}
        undone: {type: boolean}
        undone_by: {type: string}
    Accept:
      type: object
      description: With neither nodes nor labels it holds for every node, also for one that gets the problem later
      required: [problem_id, reason, expires]
      properties:
        problem_id: {type: string}
        nodes: {type: array, items: {type: string}, description: 'Certnames, host names or patterns, among the nodes that have had the problem'}
        labels: {type: object, additionalProperties: {type: string}, description: Patterns by label that those nodes must fit}
        reason: {type: string}
        expires: {type: string, description: 'A date, which means the start of that day in UTC, or a date with a time'}
    Warnings:
      type: object
      description: With one warning asked for, next is that of its nodes
      required: [period, warnings, nodes, next, kinds, unreported_failures, agent_versions]
      properties:
        period: {$ref: '#/components/schemas/Period'}
        warnings: {type: array, items: {$ref: '#/components/schemas/Warning'}}
        nodes: {type: array, items: {$ref: '#/components/schemas/WarnedNode'}}
        next: {type: string}
        kinds: {type: object, additionalProperties: {type: integer, format: int64}}
        unreported_failures: {type: array, items: {$ref: '#/components/schemas/Compile'}}
        agent_versions: {type: object, additionalProperties: {type: integer, format: int64}}
    Warning:
      type: object
      description: A row of the warnings view
      required: [warning_id, message, kind, logged_by, nodes, runs, first_seen, last_seen, once_per_worker, manifests, compilers, reason, remedy]
      properties:
        warning_id: {type: string}
        message: {type: string}
        kind: {type: string}
        logged_by: {type: array, items: {type: string}}
        nodes: {type: integer, format: int64}
        runs: {type: integer, format: int64}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        once_per_worker: {type: boolean}
        manifests: {type: array, items: {type: string}}
        compilers: {type: array, items: {type: string}}
        reason: {type: string}
        remedy: {type: string}
    WarnedNode:
      type: object
      description: Without a certname it has the lines whose node is not certain
      required: [certname, runs, last_seen, text, compiler, last_run_id]
      properties:
        certname: {type: string}
        runs: {type: integer, format: int64}
        last_seen: {type: string, format: date-time}
        text: {type: string}
        compiler: {type: string}
        last_run_id: {type: string}
    Compile:
      type: object
      description: A row of the compiles view
      required: [certname, compiler, logged_at, outcome, run_id, error, reason, remedy, omitted_lines, log_times, log_levels, log_sources, log_messages]
      properties:
        certname: {type: string}
        compiler: {type: string}
        logged_at: {type: string, format: date-time}
        outcome: {type: string}
        run_id: {type: string}
        error: {type: string}
        reason: {type: string}
        remedy: {type: string}
        omitted_lines: {type: integer, format: int64}
        log_times: {type: array, items: {type: string, format: date-time, nullable: true}}
        log_levels: {type: array, items: {type: string}}
        log_sources: {type: array, items: {type: string}}
        log_messages: {type: array, items: {type: string}}
    Certificate:
      type: object
      description: A row of the certificates view
      required: [kind, subject, expires_at]
      properties:
        kind: {type: string}
        subject: {type: string}
        expires_at: {type: string, format: date-time}
    RunTime:
      type: object
      description: Each list has up to 30, the slowest first
      required: [period, whole, grew_most, phases, compilers, environments, resource_types]
      properties:
        period: {$ref: '#/components/schemas/Period'}
        whole: {$ref: '#/components/schemas/MeanTime'}
        grew_most: {type: array, items: {$ref: '#/components/schemas/MeanTime'}}
        phases: {type: array, items: {$ref: '#/components/schemas/MeanTime'}}
        compilers: {type: array, items: {$ref: '#/components/schemas/MeanTime'}}
        environments: {type: array, items: {$ref: '#/components/schemas/MeanTime'}}
        resource_types: {type: array, items: {$ref: '#/components/schemas/MeanTime'}}
    MeanTime:
      type: object
      description: The seconds a run of a phase, a type, an environment or the whole run. Those of a compiler are the wait for its catalogs
      required: [by, name, runs, mean_seconds, mean_seconds_before, steps]
      properties:
        by: {type: string}
        name: {type: string}
        runs: {type: integer, format: int64}
        mean_seconds: {type: number}
        mean_seconds_before: {type: number, nullable: true}
        steps: {type: array, items: {$ref: '#/components/schemas/MeanStep'}}
    MeanStep:
      type: object
      required: [time, mean_seconds]
      properties:
        time: {type: string, format: date-time}
        mean_seconds: {type: number}
    Nodes:
      type: object
      required: [nodes, next, total, health]
      properties:
        nodes: {type: array, items: {$ref: '#/components/schemas/Node'}}
        next: {type: string, description: 'The after of the next page, or empty on the last'}
        total: {type: integer, format: int64, description: How many fit the filters}
        health: {type: object, additionalProperties: {type: integer, format: int64}, description: The number of nodes with each health in the whole fleet}
    Node:
      type: object
      description: A row of the node_health view
      required: [certname, health, status, cause, findings, accepted, environment, last_run_id, first_run_at, last_run_at,
        last_fresh_catalog_at, failures_in_a_row, runs, usual_interval_seconds, silent_since, agent_state, disabled_reason,
        last_heartbeat_at, clock_skew_seconds, retired_by_hand, short_lived, puppet_version, compiler, code_commit, labels,
        noop, resources_pending, usual_environment, environment_since, version_since, noop_since, disabled_since]
      properties:
        certname: {type: string}
        health: {type: string}
        status: {type: string}
        cause: {type: string}
        findings: {type: array, items: {type: string}}
        accepted: {type: array, items: {type: string}}
        environment: {type: string}
        last_run_id: {type: string}
        first_run_at: {type: string, format: date-time}
        last_run_at: {type: string, format: date-time}
        last_fresh_catalog_at: {type: string, format: date-time, nullable: true}
        failures_in_a_row: {type: integer, format: int64}
        runs: {type: integer, format: int64}
        usual_interval_seconds: {type: integer, format: int64, nullable: true}
        silent_since: {type: string, format: date-time, nullable: true}
        agent_state: {type: string}
        disabled_reason: {type: string}
        last_heartbeat_at: {type: string, format: date-time, nullable: true}
        clock_skew_seconds: {type: integer, format: int64, nullable: true}
        retired_by_hand: {type: boolean}
        short_lived: {type: boolean}
        puppet_version: {type: string}
        compiler: {type: string}
        code_commit: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        noop: {type: boolean}
        resources_pending: {type: integer, format: int64}
        usual_environment: {type: string}
        environment_since: {type: string, format: date-time, nullable: true}
        version_since: {type: string, format: date-time, nullable: true}
        noop_since: {type: string, format: date-time, nullable: true}
        disabled_since: {type: string, format: date-time, nullable: true}
    NodeDetail:
      type: object
      required: [node, period, findings, errors, environments, durations, runs, next, unreported_failures, certificates, environments_since, more_errors]
      properties:
        more_errors: {type: boolean, description: errors has only the latest 10}
        environments_since: {type: string, format: date-time, nullable: true, description: 'Null unless environments has only the last 500. Give it as until for earlier ones'}
        node: {$ref: '#/components/schemas/Node'}
        period: {$ref: '#/components/schemas/Period'}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}}
        errors: {type: array, items: {$ref: '#/components/schemas/NodeError'}}
        environments: {type: array, items: {$ref: '#/components/schemas/Stay'}}
        durations: {type: array, items: {$ref: '#/components/schemas/DurationStep'}}
        runs: {type: array, items: {$ref: '#/components/schemas/ListedRun'}}
        next: {type: string, description: 'The after of the next page, or empty on the last'}
        unreported_failures: {type: array, items: {$ref: '#/components/schemas/Compile'}}
        certificates: {type: array, items: {$ref: '#/components/schemas/Certificate'}}
    NodeError:
      type: object
      description: One of the last ten errors of the node
      required: [problem_id, message, runs, last_seen, last_run_id, reason]
      properties:
        problem_id: {type: string}
        message: {type: string}
        runs: {type: integer, format: int64}
        last_seen: {type: string, format: date-time}
        last_run_id: {type: string}
        reason: {type: string}
    Stay:
      type: object
      description: Runs in a row that ended in one environment, and got there the same way
      required: [environment, detours, fresh, first_run_at, last_run_at, runs]
      properties:
        environment: {type: string}
        detours: {type: array, items: {type: string}, description: The other environments that the run synced against}
        fresh: {type: boolean, description: They got fresh catalogs}
        first_run_at: {type: string, format: date-time}
        last_run_at: {type: string, format: date-time}
        runs: {type: integer, format: int64}
    DurationStep:
      type: object
      required: [time, runs, mean_seconds, mean_churn_seconds]
      properties:
        time: {type: string, format: date-time}
        runs: {type: integer, format: int64}
        mean_seconds: {type: number}
        mean_churn_seconds: {type: number}
    Runs:
      type: object
      required: [totals, runs, next]
      properties:
        totals: {$ref: '#/components/schemas/RunTotals'}
        runs: {type: array, items: {$ref: '#/components/schemas/ListedRun'}}
        next: {type: string, description: 'The after of the next page, or empty on the last'}
    RunTotals:
      type: object
      nullable: true
      description: All that fit the filters. Null for a text that would have to be looked for in over a million logs
      required: [runs, nodes]
      properties:
        runs: {type: integer, format: int64}
        nodes: {type: integer, format: int64}
    ListedRun:
      type: object
      description: Part of a row of the runs view. Its findings and churn take in what shows only beside other runs
      required: [run_id, certname, started_at, received_at, status, noop, environment, synced_environments, catalog_source,
        code_commit, cause, duration_seconds, resources_changed, resources_failed, findings, churn_seconds, match,
        resources_pending, preview, reason]
      properties:
        run_id: {type: string}
        certname: {type: string}
        started_at: {type: string, format: date-time}
        received_at: {type: string, format: date-time}
        status: {type: string}
        noop: {type: boolean, nullable: true}
        environment: {type: string}
        synced_environments: {type: array, items: {type: string}}
        catalog_source: {type: string}
        code_commit: {type: string}
        cause: {type: string}
        duration_seconds: {type: number, nullable: true}
        resources_changed: {type: integer, format: int64, nullable: true}
        resources_failed: {type: integer, format: int64, nullable: true}
        findings: {type: array, items: {type: string}}
        churn_seconds: {type: number, nullable: true}
        match: {type: string, description: The first line or resource that the search found}
        resources_pending: {type: integer, format: int64}
        preview: {type: boolean}
        reason: {type: string}
    RunDetail:
      type: object
      required: [run, previous_run_id, next_run_id, timeline, explanations, since_last_good_run, resources, log,
        failures, compiles, next_line, next_resource, resource_rows]
      properties:
        next_line: {type: integer, format: int64, description: 0 on the log's last page}
        next_resource: {type: integer, format: int64, description: 0 on the resources' last page}
        resource_rows: {type: integer, format: int64, description: Those of all pages}
        run: {$ref: '#/components/schemas/Run'}
        previous_run_id: {type: string}
        next_run_id: {type: string}
        timeline: {type: array, items: {$ref: '#/components/schemas/Phase'}}
        explanations: {type: array, items: {$ref: '#/components/schemas/Explanation'}}
        since_last_good_run: {allOf: [{$ref: '#/components/schemas/Comparison'}], nullable: true}
        resources: {type: array, items: {$ref: '#/components/schemas/ResourceEvent'}}
        log: {type: array, items: {$ref: '#/components/schemas/LogLine'}}
        failures: {type: array, items: {$ref: '#/components/schemas/Failure'}}
        compiles: {type: array, items: {$ref: '#/components/schemas/Compile'}}
    Run:
      type: object
      description: A row of the runs view. Its findings and churn take in what shows only beside other runs
      required: [run_id, certname, started_at, duration_seconds, transaction_uuid, reported_host, input, puppet_version,
        configuration_version, code_commit, code_id, job_id, status, noop, environment, environments, synced_environments, fallbacks, fallback_impact, cause,
        cause_message, errors, findings, catalog_source, compiler, first_sync, plugins_removed, plugins_added, plugins_overwritten,
        plugins_restored, plugin_sync_seconds, churn_seconds, resources_total, resources_changed, resources_failed, resources_skipped,
        received_at, timings, slowest_resources, slowest_seconds, resources_pending, preview, reason, remedy]
      properties:
        run_id: {type: string}
        certname: {type: string}
        started_at: {type: string, format: date-time}
        duration_seconds: {type: number, nullable: true}
        transaction_uuid: {type: string}
        reported_host: {type: string}
        input: {type: string}
        puppet_version: {type: string}
        configuration_version: {type: string}
        code_commit: {type: string}
        code_id: {type: string}
        job_id: {type: string}
        status: {type: string}
        noop: {type: boolean, nullable: true}
        environment: {type: string}
        environments: {type: array, items: {type: string}}
        synced_environments: {type: array, items: {type: string}}
        fallbacks: {type: array, items: {type: string}}
        fallback_impact: {type: string}
        cause: {type: string}
        cause_message: {type: string}
        errors: {type: array, items: {type: string}}
        findings: {type: array, items: {type: string}}
        catalog_source: {type: string}
        compiler: {type: string}
        first_sync: {type: boolean}
        plugins_removed: {type: integer, format: int64}
        plugins_added: {type: integer, format: int64}
        plugins_overwritten: {type: integer, format: int64}
        plugins_restored: {type: integer, format: int64}
        plugin_sync_seconds: {type: number, nullable: true}
        churn_seconds: {type: number, nullable: true}
        resources_total: {type: integer, format: int64, nullable: true}
        resources_changed: {type: integer, format: int64, nullable: true}
        resources_failed: {type: integer, format: int64, nullable: true}
        resources_skipped: {type: integer, format: int64, nullable: true}
        received_at: {type: string, format: date-time}
        timings: {type: object, additionalProperties: {type: number}}
        slowest_resources: {type: array, items: {type: string}}
        slowest_seconds: {type: array, items: {type: number}}
        resources_pending: {type: integer, format: int64}
        preview: {type: boolean}
        reason: {type: string}
        remedy: {type: string}
    Phase:
      type: object
      required: [phase, text, at_seconds, seconds, log_line]
      properties:
        phase: {type: string, description: 'warning, error, purge, switch, download, catalog or apply'}
        text: {type: string}
        at_seconds: {type: number, nullable: true, description: From the start of the run}
        seconds: {type: number}
        log_line: {type: integer, format: int64, description: 'The first that shows it, or 0'}
    Failure:
      type: object
      description: One of Puppet's own errors in a run
      required: [reason, title, resource, message, evidence, manifest, skipped, remedy, problem_id]
      properties:
        reason: {type: string}
        title: {type: string}
        resource: {type: string}
        message: {type: string}
        evidence: {type: string, description: 'The line that decides the reason, if the message is not that line'}
        manifest: {type: string}
        skipped: {type: integer, format: int64, description: The resources that are known to have been skipped because of it}
        remedy: {type: string, description: Commands stand between backticks}
        problem_id: {type: string}
    Explanation:
      type: object
      description: A finding in words
      required: [kind, title, text, remedy, evidence, problem_id, other_run_id]
      properties:
        kind: {type: string}
        title: {type: string}
        text: {type: string}
        reason: {type: string, description: The error behind it}
        remedy: {type: string}
        evidence: {type: array, items: {type: integer, format: int64}, description: Lines of the log}
        problem_id: {type: string}
        other_run_id: {type: string, description: 'The run that this one was held against, or empty'}
        reason_name: {type: string, description: 'That error''s reason, as in reasons.md'}
    Comparison:
      type: object
      description: What differs from the node's last good run
      required: [run_id, started_at, differences, new_messages]
      properties:
        run_id: {type: string}
        started_at: {type: string, format: date-time}
        differences: {type: array, items: {$ref: '#/components/schemas/Difference'}}
        new_messages: {type: array, items: {$ref: '#/components/schemas/LogLine'}, description: The first five warnings and errors that it lacked}
    Difference:
      type: object
      description: The column is that of the runs view. The rest is in words for people, which can change
      required: [column, what, before, after]
      properties:
        column: {type: string}
        what: {type: string}
        before: {type: string}
        after: {type: string}
    ResourceEvent:
      type: object
      description: A row of the run_events view, without its empty fields
      required: [type, time]
      properties:
        type: {type: string}
        time: {type: string, format: date-time, nullable: true}
        log_line: {type: integer, format: int64}
        subject: {type: string}
        property: {type: string}
        old_value: {type: string}
        new_value: {type: string}
        message: {type: string}
        cause: {type: string}
        corrective: {type: boolean}
        manifest: {type: string}
        reason: {type: string}
        evidence: {type: string}
        skipped: {type: integer, format: int64}
        path: {type: string}
    LogLine:
      type: object
      description: A row of the run_logs view
      required: [line, time, level, source, message]
      properties:
        line: {type: integer, format: int64}
        time: {type: string, format: date-time, nullable: true}
        level: {type: string}
        source: {type: string}
        message: {type: string}
    Deploys:
      type: object
      required: [period, environments, deploys, next]
      properties:
        period: {$ref: '#/components/schemas/Period'}
        environments: {type: array, items: {$ref: '#/components/schemas/EnvironmentCode'}}
        deploys: {type: array, items: {$ref: '#/components/schemas/CountedDeploy'}}
        next: {type: string}
    EnvironmentCode:
      type: object
      description: What an environment was last served, and how many nodes that had it have failed to compile since
      required: [environment, nodes, last_commit, last_catalog_at, nodes_failing_since]
      properties:
        environment: {type: string}
        nodes: {type: integer, format: int64}
        last_commit: {type: string}
        last_catalog_at: {type: string, format: date-time, nullable: true}
        nodes_failing_since: {type: integer, format: int64}
    Deploy:
      type: object
      nullable: true
      description: A row of the deploy_history view
      required: [environment, code_commit, first_seen, displaced_at, previous_commit, rollback, announced]
      properties:
        environment: {type: string}
        code_commit: {type: string}
        first_seen: {type: string, format: date-time}
        displaced_at: {type: string, format: date-time, nullable: true}
        previous_commit: {type: string}
        rollback: {type: boolean}
        announced: {type: boolean}
    CountedDeploy:
      type: object
      description: A row of the deploys view
      required: [environment, code_commit, first_seen, displaced_at, previous_commit, rollback, announced, nodes, changed_nodes, broken_nodes]
      properties:
        environment: {type: string}
        code_commit: {type: string}
        first_seen: {type: string, format: date-time}
        displaced_at: {type: string, format: date-time, nullable: true}
        previous_commit: {type: string}
        rollback: {type: boolean}
        announced: {type: boolean}
        nodes: {type: integer, format: int64}
        changed_nodes: {type: integer, format: int64}
        broken_nodes: {type: integer, format: int64}
    Announcement:
      type: object
      required: [environment, code_commit]
      properties:
        environment: {type: string}
        code_commit: {type: string}
    DeployDetail:
      type: object
      description: The problems and the changes are the 20 on the most nodes
      required: [deploy, rollout, compilers, new_problems, cured_problems, changes, run_time]
      properties:
        deploy: {$ref: '#/components/schemas/CountedDeploy'}
        rollout: {$ref: '#/components/schemas/Rollout'}
        compilers: {type: array, items: {$ref: '#/components/schemas/CompilerReach'}}
        new_problems: {type: array, items: {$ref: '#/components/schemas/DeployProblem'}}
        cured_problems: {type: array, items: {$ref: '#/components/schemas/DeployProblem'}}
        changes: {type: array, items: {$ref: '#/components/schemas/Change'}}
        run_time: {$ref: '#/components/schemas/RunTimes'}
    CompilerReach:
      type: object
      description: The nodes that first got a deploy from one compiler
      required: [compiler, nodes, first_seen]
      properties:
        compiler: {type: string}
        nodes: {type: integer, format: int64}
        first_seen: {type: string, format: date-time}
    DeployProblem:
      type: object
      required: [problem_id, reason, title, message, evidence, manifest, example_run_id, nodes, examples]
      properties:
        evidence: {type: string}
        problem_id: {type: string}
        reason: {type: string}
        title: {type: string}
        message: {type: string}
        manifest: {type: string}
        example_run_id: {type: string}
        nodes: {type: integer, format: int64}
        examples: {type: array, items: {type: string}}
    RunTimes:
      type: object
      description: The medians of the deploy's first day, and of the last day of the commit before
      required: [before_seconds, after_seconds]
      properties:
        before_seconds: {type: number, nullable: true}
        after_seconds: {type: number, nullable: true}
    Rollout:
      type: object
      description: The rollout view, summed up. The lists have up to 50 nodes. Unless behind is empty, it says why runs may be missing
      required: [environment, code_commit, first_seen, current_commit, rolled_back, nodes, nodes_with_it, broken_nodes, nodes_in_doubt, states, missing, broken, unknown_nodes, behind]
      properties:
        environment: {type: string}
        code_commit: {type: string}
        first_seen: {type: string, format: date-time, nullable: true}
        current_commit: {type: string}
        rolled_back: {type: boolean}
        nodes: {type: integer, format: int64}
        nodes_with_it: {type: integer, format: int64}
        broken_nodes: {type: integer, format: int64}
        nodes_in_doubt: {type: integer, format: int64}
        states: {type: object, additionalProperties: {type: integer, format: int64}}
        missing: {type: array, items: {$ref: '#/components/schemas/MissingNode'}}
        broken: {type: array, items: {$ref: '#/components/schemas/BrokenNode'}}
        unknown_nodes: {type: array, items: {type: string}}
        behind: {type: string}
    MissingNode:
      type: object
      required: [certname, state, run_id]
      properties:
        certname: {type: string}
        state: {type: string}
        run_id: {type: string}
    BrokenNode:
      type: object
      required: [certname, problem_id, message, evidence, manifest]
      properties:
        evidence: {type: string}
        certname: {type: string}
        problem_id: {type: string}
        message: {type: string}
        manifest: {type: string}
    Changes:
      type: object
      required: [period, changes, next, kinds]
      properties:
        period: {$ref: '#/components/schemas/Period'}
        changes: {type: array, items: {$ref: '#/components/schemas/Change'}}
        next: {type: string}
        kinds: {type: object, additionalProperties: {type: integer, format: int64}}
    Change:
      type: object
      description: A row of resource_changes, with the words of its last run. By class it has no resource, and only by node a certname
      required: [resource, class, certname, change, resources, nodes, runs, first_seen, last_seen, property, old_value, new_value, message, manifest, code_commit, last_run_id]
      properties:
        resource: {type: string}
        class: {type: string}
        certname: {type: string}
        change: {type: string}
        resources: {type: integer, format: int64}
        nodes: {type: integer, format: int64}
        runs: {type: integer, format: int64}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        property: {type: string}
        old_value: {type: string}
        new_value: {type: string}
        message: {type: string}
        manifest: {type: string}
        code_commit: {type: string}
        last_run_id: {type: string}
    ChangeWindow:
      type: object
      required: [window, outcomes, total, nodes, next, unknown_nodes, left_out, unknown_commit]
      properties:
        window: {$ref: '#/components/schemas/Window'}
        outcomes: {type: object, additionalProperties: {type: integer, format: int64}, description: The number of nodes with each}
        total: {type: integer, format: int64}
        nodes: {type: array, items: {$ref: '#/components/schemas/WindowNode'}}
        next: {type: string, description: 'The after of the next page, or empty on the last'}
        unknown_nodes: {type: array, items: {type: string}, description: The names and patterns that fit no node with a stored run}
        left_out: {type: array, items: {$ref: '#/components/schemas/LeftOut'}}
        unknown_commit: {type: boolean, description: No stored run has the commit}
    LeftOut:
      type: object
      description: A node that was asked for by its name, and is not counted
      required: [certname, reason]
      properties:
        certname: {type: string}
        reason: {type: string}
    Window:
      type: object
      required: [since, until]
      properties:
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
    WindowNode:
      type: object
      description: A row of the change_window view
      required: [certname, outcome, environment, run_id, runs, applied_at, churn_seconds, findings]
      properties:
        certname: {type: string}
        outcome: {type: string}
        environment: {type: string}
        run_id: {type: string}
        runs: {type: integer, format: int64}
        applied_at: {type: string, format: date-time, nullable: true}
        churn_seconds: {type: number, nullable: true}
        findings: {type: array, items: {type: string}}
    Retirement:
      type: object
      required: [certname, retired_by_hand]
      properties:
        certname: {type: string}
        retired_by_hand: {type: boolean}
    Erase:
      type: object
      required: [certnames]
      properties:
        certnames: {type: array, items: {type: string}, minItems: 1, maxItems: 1000}
        confirm: {type: boolean, description: Without it nothing is changed}
    Scrub:
      type: object
      properties:
        patterns: {type: array, items: {type: string}, description: Regular expressions to apply beside the server's rules}
        confirm: {type: boolean, description: Without it nothing is changed}
    Removal:
      type: object
      required: [done, nodes, already_erased, runs, other_records, set_aside_messages, alerts, examples]
      properties:
        done: {type: boolean, description: 'What it counts is gone, from the disk too'}
        nodes: {type: array, items: {type: string}, description: Those whose runs or other records it touches}
        already_erased: {type: array, items: {type: string}, description: Those of which an earlier erase has left nothing in the views}
        runs: {type: integer}
        other_records: {type: integer, description: 'Labels, heartbeats, retirements and shippers'' troubles'}
        set_aside_messages: {type: integer}
        alerts: {type: integer}
        examples: {type: array, items: {type: string}, description: A few texts as a scrub leaves them}
    SQLResult:
      type: object
      required: [columns, rows, truncated]
      properties:
        columns: {type: array, items: {$ref: '#/components/schemas/Column'}}
        rows: {type: array, items: {type: array, items: {nullable: true}}}
        truncated: {type: boolean, description: 'The query had more than 100,000 rows'}
    Column:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string}
        comment: {type: string}
    Schema:
      type: object
      required: [views, examples]
      properties:
        views: {type: array, items: {$ref: '#/components/schemas/View'}}
        examples: {type: array, items: {$ref: '#/components/schemas/Example'}}
    View:
      type: object
      required: [name, parameters, comment, columns]
      properties:
        name: {type: string}
        parameters: {type: string}
        comment: {type: string}
        columns: {type: array, items: {$ref: '#/components/schemas/Column'}}
    Example:
      type: object
      required: [question, sql]
      properties:
        question: {type: string}
        sql: {type: string}
    Alerts:
      type: object
      required: [file, file_error, interval_seconds, rules, receivers, removed_rules_history]
      properties:
        file: {type: string, description: Empty for the built-in rules}
        file_error: {type: string, description: Why what the file now holds is not in force}
        interval_seconds: {type: number, description: 0 if the rules are off}
        rules: {type: array, items: {$ref: '#/components/schemas/Rule'}}
        receivers: {type: array, items: {$ref: '#/components/schemas/Receiver'}}
        removed_rules_history: {type: array, items: {$ref: '#/components/schemas/Alert'}, description: The resolved alerts of rules that have left the file in the last 30 days}
    Rule:
      type: object
      required: [name, signal, condition, labels, state, evaluated_at, error, seconds, value, summary, too_few_runs, left_out, alerts, history]
      properties:
        name: {type: string}
        signal: {type: string, description: pipeline for Runtrail's own two}
        condition: {type: string, description: The rule in words}
        labels: {type: object, additionalProperties: {type: string}}
        state: {type: string, enum: [inactive, pending, firing]}
        evaluated_at: {type: string, format: date-time, nullable: true}
        error: {type: string, description: Why the last evaluation failed}
        seconds: {type: number, description: How long its queries took}
        value: {type: number, nullable: true, description: That of the worst group}
        summary: {type: string, description: That group in words}
        too_few_runs: {type: boolean, description: 'It is past the threshold, and under min_runs or min_affected'}
        left_out: {type: integer, description: Groups that have no alert because the rule has too many}
        alerts: {type: array, items: {$ref: '#/components/schemas/Alert'}}
        history: {type: array, items: {$ref: '#/components/schemas/Alert'}, description: 'The resolved ones, newest first'}
    Alert:
      type: object
      required: [id, state, labels, annotations, value, peak, peak_summary, note, link, active_at, fired_at, resolved_at,
        condition, window_seconds, counted_at, peak_at]
      properties:
        id: {type: string, description: A new one each time that a group crosses the threshold}
        state: {type: string, enum: [pending, firing, resolved]}
        labels: {type: object, additionalProperties: {type: string}}
        annotations: {type: object, additionalProperties: {type: string}}
        value: {type: number, description: The last that was past the threshold}
        peak: {type: number, description: The worst}
        peak_summary: {type: string}
        note: {type: string, description: 'Why it does not resolve, or why it did'}
        link: {type: string, description: The path of the page with what lies behind it}
        active_at: {type: string, format: date-time}
        fired_at: {type: string, format: date-time, nullable: true}
        resolved_at: {type: string, format: date-time, nullable: true}
        condition: {type: string, description: Its rule in words when it was last past the threshold}
        window_seconds: {type: number}
        counted_at: {type: string, format: date-time, nullable: true, description: When that was}
        peak_at: {type: string, format: date-time, nullable: true}
    Receiver:
      type: object
      required: [kind, host, notified_at, error]
      properties:
        kind: {type: string, enum: [alertmanager, webhook]}
        host: {type: string}
        notified_at: {type: string, format: date-time, nullable: true, description: 'When it last took a change, since the server started'}
        error: {type: string}
    Replay:
      type: object
      required: [since, until, rules]
      properties:
        since: {type: string, format: date-time, description: No earlier than the first stored run}
        until: {type: string, format: date-time}
        rules: {type: array, items: {$ref: '#/components/schemas/ReplayedRule'}}
    ReplayedRule:
      type: object
      required: [name, condition, step_seconds, alerts, note, error]
      properties:
        name: {type: string}
        condition: {type: string}
        step_seconds: {type: number, description: 'How often it was evaluated, or 0 if it could not be'}
        alerts: {type: array, items: {$ref: '#/components/schemas/ReplayedAlert'}}
        note: {type: string}
        error: {type: string}
    ReplayedAlert:
      type: object
      required: [labels, fired_at, resolved_at, peak, peak_summary]
      properties:
        labels: {type: object, additionalProperties: {type: string}}
        fired_at: {type: string, format: date-time}
        resolved_at: {type: string, format: date-time, nullable: true}
        peak: {type: number}
        peak_summary: {type: string}
    Receipt:
      type: object
      required: [run_id, runs]
      properties:
        run_id: {type: string}
        runs: {type: integer, format: int64, description: Over 1 for a list of reports. run_id is then that of the first}
    ImportCounts:
      type: object
      required: [stored, already_known, too_old, labelled, server_log_lines]
      properties:
        stored: {type: integer, format: int64}
        already_known: {type: integer, format: int64}
        too_old: {type: integer, format: int64}
        labelled: {type: integer, format: int64}
        server_log_lines: {type: integer, format: int64}
    RunIDs:
      type: object
      required: [run_ids]
      properties:
        run_ids: {type: array, items: {type: string}}
    MissingRuns:
      type: object
      required: [run_ids, already_known, too_old]
      properties:
        run_ids: {type: array, items: {type: string}}
        already_known: {type: integer, format: int64}
        too_old: {type: integer, format: int64}
    Finish:
      type: object
      required: [since]
      properties:
        since: {type: string, format: date-time, description: The earliest start among the imported runs}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
