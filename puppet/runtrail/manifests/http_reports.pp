# @summary Has a Puppet Server post its reports to Runtrail, beside whatever it does with them now.
#
# The http processor never retries, so it loses the reports that come while Runtrail is down.
# For a real fleet, prefer runtrail::shipper on each compiler.
#
# @param url
#   Such as https://puppet:PASSWORD@runtrail.example.com:8470/reports. It replaces any reporturl: Puppet has only one.
#   Whoever can read puppet.conf can read its password, and so send reports.
# @param puppet_conf
#   The server's puppet.conf. By default, where its packaging has it.
# @param restart_server
#   Whether to restart the server after a change, which takes effect only then.
# @param restart_command
#   How to do that.
class runtrail::http_reports (
  Variant[String[1], Sensitive[String[1]]] $url,
  Optional[String[1]] $puppet_conf = undef,
  Boolean $restart_server = false,
  String[1] $restart_command = 'systemctl try-restart puppetserver',
) {
  $file = $puppet_conf.lest || {
    if $facts['aio_agent_version'] { '/etc/puppetlabs/puppet/puppet.conf' } else { '/etc/puppet/puppet.conf' }
  }
  $path = ['/opt/puppetlabs/bin', '/usr/bin', '/bin']

  ini_setting { 'runtrail reporturl':
    path      => $file,
    section   => 'server',
    setting   => 'reporturl',
    value     => if $url =~ Sensitive { $url } else { Sensitive($url) },
    show_diff => false,
  }

  # Puppet is asked, since the list in force may be in another section, or be the default.
  $current = 'now=$(puppet config print reports --section server --config "$CONF") && now=$(echo "$now" | tr -d " ")'
  exec { 'runtrail adds http to reports':
    command     => "${current} && list=\$(echo \"\$now,http\" | sed -E 's/^(none)?,//') && puppet config set reports \"\$list\" --section server --config \"\$CONF\"",
    unless      => "${current} && echo \",\$now,\" | grep -q ,http,",
    environment => ["CONF=${file}"],
    path        => $path,
    provider    => shell,
    require     => Ini_setting['runtrail reporturl'],
  }

  if $restart_server {
    exec { 'runtrail restarts Puppet Server':
      command     => $restart_command,
      path        => $path,
      refreshonly => true,
      timeout     => 600,
      subscribe   => [Ini_setting['runtrail reporturl'], Exec['runtrail adds http to reports']],
    }
  }
}
