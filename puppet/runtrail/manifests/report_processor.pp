# @summary Adds the processor of that name to a Puppet Server's reports, beside those that are there.
# @api private
#
# @param puppet_conf
#   The server's puppet.conf.
# @param restart_command
#   What restarts the server after a change or a refresh. Without one, nothing does.
define runtrail::report_processor (
  String[1] $puppet_conf,
  Optional[String[1]] $restart_command,
) {
  $path = ['/opt/puppetlabs/bin', '/usr/bin', '/bin']

  # Puppet is asked, since the list in force may be in another section, or be the default: store, and none from OpenVox 9.
  $current = 'now=$(puppet config print reports --section server --config "$CONF") && now=$(echo "$now" | tr -d " ")'
  $extended = "list=\$(echo \"\$now,${title}\" | tr , '\\n' | grep -vx -e none -e '' | paste -sd, -)"
  exec { "runtrail adds ${title} to reports":
    command     => "${current} && ${extended} && puppet config set reports \"\$list\" --section server --config \"\$CONF\"",
    unless      => "${current} && echo \",\$now,\" | grep -q ,${title},",
    environment => ["CONF=${puppet_conf}"],
    path        => $path,
    provider    => shell,
  }

  if $restart_command {
    exec { "runtrail restarts Puppet Server for ${title}":
      command     => $restart_command,
      path        => $path,
      refreshonly => true,
      timeout     => 600,
      subscribe   => Exec["runtrail adds ${title} to reports"],
    }
  }
}
