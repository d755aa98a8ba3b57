--- !ruby/object:Puppet::Transaction::Report
host: web01.example.test
time: '2027-01-01T06:37:26.821773030+00:00'
configuration_version: 1798785447
transaction_uuid: d32a704a-5392-4618-8202-5e4868cdd9ed
report_format: 12
puppet_version: 8.10.0
status: unchanged
transaction_completed: true
noop: false
noop_pending: false
environment: production
logs:
- level: info
  message: Using environment 'production'
  source: Puppet
  tags:
  - info
  time: '2027-01-01T06:37:27.237011763+00:00'
  file:
  line:
- level: info
  message: Retrieving pluginfacts
  source: Puppet
  tags:
  - info
  time: '2027-01-01T06:37:27.262303376+00:00'
  file:
  line:
- level: info
  message: Retrieving plugin
  source: Puppet
  tags:
  - info
  time: '2027-01-01T06:37:27.295703766+00:00'
  file:
  line:
- level: notice
  message: Requesting catalog from server01.example.test:8140 (127.0.0.1)
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:27.701252740+00:00'
  file:
  line:
- level: notice
  message: Catalog compiled by server01.example.test
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:27.756440098+00:00'
  file:
  line:
- level: info
  message: Caching catalog for web01.example.test
  source: Puppet
  tags:
  - info
  time: '2027-01-01T06:37:27.772053083+00:00'
  file:
  line:
- level: info
  message: Applying configuration version '1798785447'
  source: Puppet
  tags:
  - info
  time: '2027-01-01T06:37:27.790891415+00:00'
  file:
  line:
- level: notice
  message: Applied catalog in 0.04 seconds
  source: Puppet
  tags:
  - notice
  time: '2027-01-01T06:37:27.811043236+00:00'
  file:
  line:
- level: info
  message: Uploading facts for web01.example.test to server01.example.test
  source: Puppet
  tags:
  - info
  time: '2027-01-01T06:37:28.127580884+00:00'
  file:
  line:
metrics:
  resources:
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 7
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
    - - schedule
      - Schedule
      - 0.00210598
    - - filebucket
      - Filebucket
      - 3.5342e-05
    - - startup_time
      - Startup time
      - 0.368335073
    - - node_retrieval
      - Node retrieval
      - 0.04623824800000875
    - - plugin_sync
      - Plugin sync
      - 0.08209362799971132
    - - fact_generation
      - Fact generation
      - 0.35359936200075026
    - - convert_catalog
      - Convert catalog
      - 0.013420376000794931
    - - config_retrieval
      - Config retrieval
      - 0.057164324998666416
    - - transaction_evaluation
      - Transaction evaluation
      - 0.0164808979989175
    - - catalog_application
      - Catalog application
      - 0.03787613199892803
    - - resubmit_facts
      - Resubmit facts
      - 0.3400371690004249
    - - total
      - Total
      - 1.331059417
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
catalog_uuid: fa485348-7662-47a8-b746-f515a94c29ef
cached_catalog_status: not_used
