--- !ruby/object:Puppet::Transaction::Report
metrics:
  resources: !ruby/object:Puppet::Util::Metric
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 12
logs:
- !ruby/object:Puppet::Util::Log
  level: :err
  message: 'Could not retrieve catalog from remote server: execution
    expired'
  source: Puppet
  tags: !ruby/object:Puppet::Util::TagSet
    hash:
      err: true
  time: 2012-05-01 17:00:01.500000000 Z
- !ruby/object:Puppet::Util::Log
  level: :notice
  message: Using cached catalog
  source: Puppet
  tags: &1 !ruby/object:Puppet::Util::TagSet
    hash:
      notice: true
  time: 2012-05-01 18:00:02.500000000 +01:00
- !ruby/object:Puppet::Util::Log
  level: :notice
  message: "café\x01"
  source: "/Stage[main]/Motd/File[/etc/motd]/content"
  tags: *1
  time: '2012-05-01T18:00:03.500000000+01:00'
resource_statuses:
  File[/etc/motd]: !ruby/object:Puppet::Resource::Status
    file: "/etc/puppet/modules/motd/manifests/init.pp"
    line: 3
    events:
    - !ruby/object:Puppet::Transaction::Event
      property: ensure
      previous_value: absent
      desired_value: file
      status: success
      time: 2012-05-01 18:00:03.400000000 +01:00
host: old01.example.test
time: 2012-05-01 18:00:00.250000000 +01:00
kind: apply
report_format: 4
puppet_version: 4.3.2
configuration_version: 1335891600
status: changed
