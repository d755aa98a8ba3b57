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
      level: !ruby/sym err
      tags: 
        - err
      message: !binary |-
        Q291bGQgbm90IHJldHJpZXZlIGNhdGFsb2cgZnJvbSByZW1vdGUgc2VydmVyOiBleGVj
        dXRpb24gZXhwaXJlZA==
      source: //old01.example.test/Puppet
      time: 2012-05-01 10:00:01.500000 -07:00
    - !ruby/object:Puppet::Util::Log
      level: !ruby/sym notice
      tags: 
        - notice
      message: Using cached catalog
      source: //old01.example.test/Puppet
      time: 2012-05-01 10:00:02.500000 -07:00
    - !ruby/object:Puppet::Util::Log
      level: !ruby/sym notice
      tags: 
        - notice
      message: "café\x1"
      source: "//old01.example.test//Stage[main]/Motd/File[/etc/motd]/content"
      time: 2012-05-01 10:00:03.500000 -07:00
  resource_statuses: 
    ? "File[/etc/motd]"
    : !ruby/object:Puppet::Resource::Status
      file: /etc/puppet/modules/motd/manifests/init.pp
      line: 3
      events: 
        - !ruby/object:Puppet::Transaction::Event
          property: ensure
          previous_value: !ruby/sym absent
          desired_value: !ruby/sym file
          status: success
          time: 2012-05-01 10:00:03.400000 -07:00
  host: old01.example.test
  time: 2012-05-01 10:00:00.250000 -07:00
  kind: apply
  report_format: 4
  puppet_version: "3.8.7"
  configuration_version: 1335891600
  transaction_uuid: 
  environment: 
  status: changed
