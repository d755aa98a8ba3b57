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
  $file = $puppet_conf.lest || { runtrail::puppet_conf() }

  ini_setting { 'runtrail reporturl':
    path      => $file,
    section   => 'server',
    setting   => 'reporturl',
    value     => if $url =~ Sensitive { $url } else { Sensitive($url) },
    show_diff => false,
  }

  runtrail::report_processor { 'http':
    puppet_conf     => $file,
    restart_command => if $restart_server { $restart_command },
    subscribe       => Ini_setting['runtrail reporturl'],
  }
}
