# Runtrail's shipper. Each key is one of its flags: see runtrail-shipper --help.
# After a change:  runtrail-shipper --check && systemctl restart runtrail-shipper
version: 1

# With tls:// it logs in with the certificate that Puppet gave this host. By default
# it sends to a server on this machine.
#nats: tls://runtrail.example.com:4222

# On a node, that is all: it finds the agent's report. On a compiler, name the stored
# reports and facts instead. Debian's puppetserver keeps them below /var/lib/puppetserver.
# The server's reports setting must include store, which from OpenVox 9 is not the default.
#reports-dir: /opt/puppetlabs/server/data/puppetserver/reports
#facts-dir: /opt/puppetlabs/server/data/puppetserver/server_data/facts
# Debian's is /var/log/puppetserver/puppetserver.log.
#server-log: /var/log/puppetlabs/puppetserver/puppetserver.log
#labels: [role, datacenter]

# Delete stored reports once they are sent. The unit must then be allowed to write there.
#delete-sent: true

# What to take out of reports, beside the passwords, tokens and keys that the shipper knows.
#redact: ['ACME-[0-9]{12}']
