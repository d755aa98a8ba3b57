--- !ruby/object:Puppet::Transaction::Report
host: old01.example.test
logs:
- !ruby/object:Puppet::Util::Log
  level: :err
  message: "Could not retrieve catalog from remote server: execution expired"
  source: Puppet
  tags:
  - err
  time: 2012-05-01 10:00:01.500000 -07:00
- !ruby/object:Puppet::Util::Log
  level: :notice
  message: Using cached catalog
  source: Puppet
  tags: &id001
  - notice
  time: 2012-05-01 10:00:02.500000 -07:00
- !ruby/object:Puppet::Util::Log
  level: :notice
  message: "caf\xC3\xA9\x01"
  source: /Stage[main]/Motd/File[/etc/motd]/content
  tags: *id001
  time: 2012-05-01 10:00:03.500000 -07:00
metrics:
  changes: !ruby/object:Puppet::Util::Metric
    label: Changes
    name: changes
    values:
    - - :total
      - Total
      - 1
  resources: !ruby/object:Puppet::Util::Metric
    label: Resources
    name: resources
    values:
    - - :total
      - Total
      - 12
records: {}

time: 2012-05-01 10:00:00.250000 -07:00
