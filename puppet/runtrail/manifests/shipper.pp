# @summary Installs Runtrail's shipper, and keeps it running. For Linux with systemd.
#
# @param nats
#   Where to send, such as tls://runtrail.example.com:4222. With tls:// it logs in with this host's certificate.
# @param role
#   A node sends its own runs. A compiler sends all that it stores, and must be among the server's relays.
#   It gets store added to its reports setting, if that lacks it, as it does by default from OpenVox 9.
# @param server_vardir
#   Where a compiler's reports and facts are. By default, where its packaging has them.
# @param server_log
#   The log of a compiler's Puppet Server, whose warnings it sends, or false for none. By default, where its packaging has it.
# @param labels
#   The facts that a compiler sends as each node's labels.
# @param delete_sent
#   Whether a compiler deletes each stored report once Runtrail's queue has it.
# @param settings
#   Any other keys of the shipper's configuration, such as redact.
# @param manage_package
#   Whether to install the package.
# @param package_source
#   The deb or rpm, as a file resource's source. Without one, it comes from your repositories.
# @param package_ensure
#   The version to take from your repositories.
# @param manage_reports
#   Whether to add store on a compiler. Turn it off where another module sets reports, and add store there.
# @param puppet_conf
#   A compiler's puppet.conf. By default, where its packaging has it.
# @param restart_server
#   Whether to restart Puppet Server after store is added, which takes effect only then.
# @param restart_command
#   How to do that.
class runtrail::shipper (
  Variant[String[1], Sensitive[String[1]]] $nats,
  Enum['node', 'compiler'] $role = 'node',
  Optional[Pattern[/\A\/[^\n"%]*\z/]] $server_vardir = undef,
  Variant[Boolean, String[1]] $server_log = true,
  Array[String[1]] $labels = [],
  Boolean $delete_sent = false,
  Hash[String[1], Data] $settings = {},
  Boolean $manage_package = true,
  Optional[String[1]] $package_source = undef,
  String[1] $package_ensure = 'installed',
  Boolean $manage_reports = true,
  Optional[String[1]] $puppet_conf = undef,
  Boolean $restart_server = false,
  String[1] $restart_command = 'systemctl try-restart puppetserver',
) {
  unless $facts['kernel'] == 'Linux' {
    fail("runtrail::shipper is for Linux, not ${facts['kernel']}: Runtrail's docs/install.md has the steps for other systems")
  }
  if $role == 'node' and ($delete_sent or !$labels.empty) {
    fail("runtrail::shipper: delete_sent and labels go with role => 'compiler'")
  }

  if $manage_package {
    contain runtrail::shipper::package
    Class['runtrail::shipper::package'] -> File['/etc/runtrail']
  }

  if $role == 'compiler' and $manage_reports {
    runtrail::report_processor { 'store':
      puppet_conf     => $puppet_conf.lest || { runtrail::puppet_conf() },
      restart_command => if $restart_server { $restart_command },
      before          => Service['runtrail-shipper'],
    }
  }

  $vardir = $server_vardir.lest || {
    if $facts['aio_agent_version'] { '/opt/puppetlabs/server/data/puppetserver' } else { '/var/lib/puppetserver' }
  }
  $log = case $server_log {
    true:    { if $facts['aio_agent_version'] { '/var/log/puppetlabs/puppetserver/puppetserver.log' } else { '/var/log/puppetserver/puppetserver.log' } }
    default: { $server_log }
  }
  $logs = if $log and $facts['runtrail_shipper_reads_server_log'] != false { Hash(['server-log', $log]) } else { Hash([]) }
  $sources = $role ? {
    'node'     => {},
    'compiler' => {
      'reports-dir' => "${vardir}/reports",
      'facts-dir'   => "${vardir}/server_data/facts",
      'labels'      => $labels,
      'delete-sent' => $delete_sent,
    } + $logs,
  }
  $url = if $nats =~ Sensitive { $nats.unwrap } else { $nats }
  $all = { 'version' => 1, 'nats' => $url } + $sources + $settings

  file { '/etc/runtrail':
    ensure => directory,
  }

  file { '/etc/runtrail/shipper.yaml':
    ensure  => file,
    owner   => 'root',
    group   => 'root',
    mode    => '0640',
    content => Sensitive("# Managed by Puppet.\n${runtrail::to_yaml($all)}"),
    notify  => Service['runtrail-shipper'],
  }

  # The package's unit may write nowhere but to its spool.
  $overrides = '/etc/systemd/system/runtrail-shipper.service.d'
  if $delete_sent {
    file { $overrides:
      ensure => directory,
    }
  }

  file { "${overrides}/delete-sent.conf":
    ensure  => if $delete_sent { 'file' } else { 'absent' },
    content => "[Service]\nCapabilityBoundingSet=CAP_DAC_OVERRIDE\nReadWritePaths=\"-${all['reports-dir']}\"\n",
    notify  => Service['runtrail-shipper'],
  }

  service { 'runtrail-shipper':
    ensure => running,
    enable => true,
  }
}
