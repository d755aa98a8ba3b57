# @summary Where this host's packaging has its puppet.conf.
# @api private
function runtrail::puppet_conf() >> String {
  if $facts['aio_agent_version'] { '/etc/puppetlabs/puppet/puppet.conf' } else { '/etc/puppet/puppet.conf' }
}
