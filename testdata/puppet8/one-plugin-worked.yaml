--- !ruby/object:Puppet::Transaction::Report
host: new01.example.test
time: '2027-01-01T06:37:35.048131343+00:00'
configuration_version: 1798785455
transaction_uuid: 1a104cee-29fc-4597-b93e-9cefb85412de
report_format: 12
puppet_version: 8.10.0
status: changed
transaction_completed: true
noop: false
noop_pending: false
environment: production
logs:
- level: notice
  message: Requesting catalog from server01.example.test:8140 (127.0.0.1)
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:35.918395150+00:00'
  file:
  line:
- level: notice
  message: Catalog compiled by server01.example.test
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:36.610508703+00:00'
  file:
  line:
- level: notice
  message: defined content as '{sha256}8d9001d32c6a703d95921a77115050f33dd823d3f1730bd35215dcbecad6dc20'
  source: "/Stage[main]/Profile::App/File[/srv/app/out]/ensure"
  tags:
  - notice
  - file
  - class
  - profile::app
  - profile
  - app
  - node
  - default
  time: '2027-01-01T06:37:36.630877287+00:00'
  file: "/etc/puppetlabs/code/environments/production/modules/profile/manifests/app.pp"
  line: 2
- level: notice
  message: Applied catalog in 0.01 seconds
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:36.633260610+00:00'
  file:
  line:
metrics:
  resources:
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 8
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
      - 1
    - - out_of_sync
      - Out of sync
      - 1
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
    - - file
      - File
      - 0.000732903
    - - schedule
      - Schedule
      - 0.000149794
    - - filebucket
      - Filebucket
      - 3.1347e-05
    - - startup_time
      - Startup time
      - 0.330551499
    - - plugin_sync
      - Plugin sync
      - 0.08695566599999438
    - - fact_generation
      - Fact generation
      - 0.41477581300023303
    - - convert_catalog
      - Convert catalog
      - 0.01429634199848806
    - - config_retrieval
      - Config retrieval
      - 0.6943606129989348
    - - transaction_evaluation
      - Transaction evaluation
      - 0.0042482029984967085
    - - catalog_application
      - Catalog application
      - 0.005105330999867874
    - - total
      - Total
      - 1.585207744
  changes:
    name: changes
    label: Changes
    values:
    - - total
      - Total
      - 1
  events:
    name: events
    label: Events
    values:
    - - total
      - Total
      - 1
    - - failure
      - Failure
      - 0
    - - success
      - Success
      - 1
resource_statuses:
  File[/srv/app/out]:
    title: "/srv/app/out"
    file: "/etc/puppetlabs/code/environments/production/modules/profile/manifests/app.pp"
    line: 2
    resource: File[/srv/app/out]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Profile::App
    - File[/srv/app/out]
    evaluation_time: 0.000732903
    tags:
    - file
    - class
    - profile::app
    - profile
    - app
    - node
    - default
    time: '2027-01-01T06:37:36.630278244+00:00'
    failed: false
    failed_to_restart: false
    changed: true
    out_of_sync: true
    skipped: false
    change_count: 1
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: defined content as '{sha256}8d9001d32c6a703d95921a77115050f33dd823d3f1730bd35215dcbecad6dc20'
      name: file_created
      status: success
      time: '2027-01-01T06:37:36.630458333+00:00'
      redacted:
      corrective_change: false
    corrective_change: false
corrective_change: false
catalog_uuid: d15d79cd-0e5f-4757-8a9d-cab93e00d2d2
cached_catalog_status: not_used
