--- !ruby/object:Puppet::Transaction::Report
host: new01.example.test
time: '2027-01-01T06:37:33.328064663+00:00'
configuration_version:
transaction_uuid: aea5e2a6-2297-4106-8e3d-8410d60503d2
report_format: 12
puppet_version: 8.10.0
status: failed
transaction_completed: false
noop: false
noop_pending: false
environment: production
logs:
- level: notice
  message: defined content as '{sha256}0491b051e261379373d613f61088f12c677d63c2377fc66e11c4a473ee66e9d3'
  source: "/File[/opt/puppetlabs/puppet/cache/facts.d/role.txt]/ensure"
  tags:
  - notice
  - file
  - pluginfacts
  time: '2027-01-01T06:37:33.802111162+00:00'
  file:
  line:
- level: notice
  message: Requesting catalog from server01.example.test:8140 (127.0.0.1)
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:34.223145268+00:00'
  file:
  line:
- level: notice
  message: Catalog compiled by server01.example.test
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:34.323623378+00:00'
  file:
  line:
- level: err
  message: 'Could not retrieve catalog from remote server: Error 500 on SERVER: Server
    Error: Function lookup() did not find a value for the name ''app::name'' on node
    new01.example.test'
  source: Puppet
  tags:
  - err
  time: '2027-01-01T06:37:34.324091586+00:00'
  file:
  line:
- level: err
  message: Could not retrieve catalog; skipping run
  source: Puppet
  tags:
  - err
  time: '2027-01-01T06:37:34.324419094+00:00'
  file:
  line:
metrics:
  resources:
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 0
    - - skipped
      - Skipped
      - 0
    - - failed
      - Failed
      - 0
    - - failed_to_restart
      - Failed to restart
      - 0
    - - restarted
      - Restarted
      - 0
    - - changed
      - Changed
      - 0
    - - out_of_sync
      - Out of sync
      - 0
    - - scheduled
      - Scheduled
      - 0
    - - corrective_change
      - Corrective change
      - 0
  time:
    name: time
    label: Time
    values:
    - - startup_time
      - Startup time
      - 0.341599307
    - - node_retrieval
      - Node retrieval
      - 0.04519903900109057
    - - plugin_sync
      - Plugin sync
      - 0.11350153800049156
    - - fact_generation
      - Fact generation
      - 0.3616691909992369
    - - total
      - Total
      - 0.996415913
  changes:
    name: changes
    label: Changes
    values:
    - - total
      - Total
      - 0
  events:
    name: events
    label: Events
    values:
    - - total
      - Total
      - 0
    - - failure
      - Failure
      - 0
    - - success
      - Success
      - 0
resource_statuses: {}
corrective_change: false
cached_catalog_status: not_used
