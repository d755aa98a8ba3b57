# Runtrail's server. Each key is a flag of "runtrail serve": see its --help, or configuration.md.
# After a change:  systemctl restart runtrail && sudo -u runtrail runtrail doctor
version: 1

data: /var/lib/runtrail

# How long to keep runs; 0 keeps them all.
#retention: 90d

# Let shippers on other machines in, by the certificates that Puppet gave them. The user
# runtrail must be able to read this host's private key: install.md shows how.
#nats-listen: ":4222"
# The compilers, whose shippers may send any node's runs.
#relays: [compiler01.example.com]

# Let people on other machines in. Make the file with htpasswd -B.
#listen: ":8470"
#htpasswd: /etc/runtrail/people
#admins: [ann]
#tls-cert: /etc/runtrail/tls.crt
#tls-key: /etc/runtrail/tls.key
#external-url: https://runtrail.example.com:8470

# Where alerts go.
#alertmanager: ["http://localhost:9093"]
#webhook: https://hooks.example.com/runtrail

# Nodes that come and go, and are never silent.
#short-lived: [ci-*, role=runner]

# What to take out of reports, beside the passwords, tokens and keys that Runtrail knows.
#redact: ['ACME-[0-9]{12}']

# Your own ClickHouse, in place of the embedded one. @FILE stands for that file's content.
#clickhouse: http://runtrail:PASSWORD@clickhouse.example.com:8123/runtrail
#clickhouse-reader: http://reader:PASSWORD@clickhouse.example.com:8123/runtrail
