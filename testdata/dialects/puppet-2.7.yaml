--- !ruby/object:Puppet::Transaction::Report
  configuration_version: 1335891600
  host: old01.example.test
  kind: apply
  logs: 
    - !ruby/object:Puppet::Util::Log
      level: !ruby/sym err
      message: "Could not retrieve catalog from remote server: execution expired"
      source: &id001 Puppet
      tags: 
        - err
      time: 2012-05-01 10:00:01.500000 -07:00
    - !ruby/object:Puppet::Util::Log
      level: &id002 !ruby/sym notice
      message: Using cached catalog
      source: *id001
      tags: 
        - &id003 notice
      time: 2012-05-01 10:00:02.500000 -07:00
    - !ruby/object:Puppet::Util::Log
      file: 
      level: *id002
      line: 
      message: "caf\xC3\xA9\x01"
      source: "/Stage[main]/Motd/File[/etc/motd]/content"
      tags: 
        - *id003
      time: 2012-05-01 10:00:03.500000 -07:00
  metrics: 
    resources: !ruby/object:Puppet::Util::Metric
      label: Resources
      name: resources
      values: 
        - 
          - total
          - Total
          - 12
  puppet_version: 2.7.11
  report_format: 2
  resource_statuses: 
    "File[/etc/motd]": !ruby/object:Puppet::Resource::Status
      events: 
        - !ruby/object:Puppet::Transaction::Event
          desired_value: !ruby/sym file
          previous_value: !ruby/sym absent
          property: ensure
          status: success
          time: 2012-05-01 10:00:03.400000 -07:00
      file: /etc/puppet/modules/motd/manifests/init.pp
      line: 3
  status: changed
  time: 2012-05-01 10:00:00.250000 -07:00
