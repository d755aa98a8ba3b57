chapter: The agent and the network
from: [agent]
reasons:
  - reason: too_many_errors
    title: A run has over 100 different errors
    messages: ["more errors than Runtrail tells apart"]
    remedy: This stands for the errors that are not listed as problems. The run's page has every failed resource. Mend those that are listed, and the rest come into view.
    sample: The run has more errors than Runtrail tells apart

  - reason: agent_disabled
    title: The agent is disabled
    messages: ["administratively disabled (Reason: '{why...}')", "administratively disabled"]
    remedy: No run takes place until someone runs `puppet agent --enable` on {node}. Do that once its reason ({why|none was given}) no longer holds.
    sample: "administratively disabled (Reason: 'schema migration')"

  - reason: run_locked
    title: Another run holds the agent's lock
    messages: ["already in progress; skipping ({lock} exists)", "already in progress", "Another puppet instance is already running", "maxwaitforlock timeout"]
    remedy: >-
      No run took place. Wait for the other one to end, or pass `--waitforlock 10`. If it never ends, see what the process in {lock|agent_catalog_run.lock} waits for, and end it.
    sample: "already in progress; skipping  (/opt/puppetlabs/puppet/cache/state/agent_catalog_run.lock exists)"

  - reason: run_timeout
    title: The run took too long, and was ended
    messages: ["did not complete within {seconds} seconds"]
    remedy: >-
      Find what hangs with `puppet agent --test --evaltrace`, which names each resource as it begins: often a command that waits for input, or a dead mount.
      If the run really needs over {seconds} seconds, raise `runtimeout`.
    sample: "Execution of Puppet configuration client did not complete within 3600 seconds and was terminated."

  - reason: agent_signalled
    title: A signal ended the agent
    messages: ["SIGHUP", "SIGTERM", "SIGINT"]
    remedy: >-
      Something reloaded or stopped the agent on {node} while it was starting or running, often an upgrade of its own package or a resource that notifies its service.
      Start the puppet service again, and have it restarted instead of reloaded.
    sample: "Could not initialize global default settings: SIGHUP"

  - reason: agent_crashed
    title: The agent's process died
    messages: [": [BUG] ", "=Segmentation fault", "=Segmentation fault (core dumped)", "=Aborted", "=Aborted (core dumped)"]
    remedy: >-
      The run stopped halfway, and sent no report. The backtrace names the Ruby extension that crashed, often that of a gem which a fact or a provider loads.
      Update or remove it on {node}, or update the agent.
    sample: "/opt/puppetlabs/puppet/lib/ruby/vendor_gems/ffi.rb:12: [BUG] Segmentation fault at 0x0000"

  - reason: agent_killed
    title: The agent was killed
    messages: ["=Killed"]
    remedy: The run stopped halfway, and sent no report. `journalctl -k` on {node} shows whether the kernel killed it for want of memory. Otherwise a person or a time-out did.
    sample: Killed

  - reason: setting_invalid
    title: The agent's settings are not valid
    messages: ["Could not initialize global default settings", "Could not parse application options", "Could not parse {path}puppet.conf", "Certificate names must be lower case", "Illegal section", "Invalid duration format"]
    by: [words]
    remedy: Correct the setting or the option that the error names, in the puppet.conf of {node} or on the command line.
    sample: "Could not initialize global default settings: Certificate names must be lower case"

  - reason: state_file_corrupt
    title: One of the agent's state files is corrupt
    messages: ["Transaction store file {path} is corrupt", "Checksumfile {path} is corrupt", "Removing corrupt state file {path}:", "Could not retrieve catalog from cache", "Could not parse JSON data for catalog"]
    remedy: Delete {path|the cached catalog in client_data/catalog} on {node}. The next run writes it anew. A full disk is the usual cause.
    sample: "Transaction store file /opt/puppetlabs/puppet/cache/state/transactionstore.yaml is corrupt"

  - reason: cached_catalog_refused
    title: The cached catalog is from another environment
    messages: ["Not using cached catalog because its environment '{name}'"]
    remedy: Mend what keeps the server from giving a fresh catalog. If the node belongs in {name}, set `environment = {name}` in its puppet.conf, so that the cached one can stand in.
    sample: "Not using cached catalog because its environment 'qa' does not match 'production'"

  - reason: hook_failed
    title: The agent's prerun or postrun command fails
    messages: ["Could not run command from {setting}:"]
    by: [setting]
    remedy: Run the command in `{setting}` of puppet.conf on {node} by hand, and repair it. While prerun_command fails, nothing is applied.
    sample: "Could not run command from prerun_command: Execution of '/etc/puppet/etckeeper-commit-pre' returned 1:"

  - reason: no_suitable_provider
    title: No provider for a type works on the node
    from: [agent, resource]
    messages: ["Could not find a suitable provider for {type}", "Provider {type} ...is not functional on this host", "Invalid {kind} provider '{type}'", "Provider {type} must have features"]
    by: [type]
    remedy: >-
      A command or a library that {type} needs is missing on {node}: `puppet agent --test --debug` says which, in the lines about its providers.
      Install that, or have Puppet install it before these resources. Until then they all fail.
    sample: "Could not find a suitable provider for sysctl"

  - reason: prefetch_failed
    title: A provider cannot list what is on the node
    from: [agent, resource]
    messages: ["Could not prefetch {type} provider '{provider}'", "Prefetch failed for {type} provider '{provider}'"]
    by: [type, provider]
    remedy: >-
      The provider {provider} fails before it looks at any {type}, so they are all skipped. Run the command in the error on {node} by hand, and mend what it complains of,
      such as a damaged package database or a service that is down.
    sample: "Could not prefetch package provider 'yum': Execution of '/usr/bin/rpm -qa' returned 1: error: rpmdb open failed"

  - reason: repository_defined_twice
    title: Two files on the node define the same yum repository
    messages: ["Section \"{section}\" is already defined, cannot redefine"]
    by: [section]
    remedy: Find both with `grep -rl {section} /etc/yum.repos.d` on {node}, and remove one. Often a release package has brought a file beside the one that Puppet wrote.
    sample: "Section \"pgdg\" is already defined, cannot redefine in /etc/yum.repos.d/pgdg.repo"

  - reason: dependency_failed
    title: Resources were skipped, because one that they need failed
    messages: ["Dependency {resource...} has failures", "Skipping because of failed dependencies"]
    by: [resource]
    remedy: The fault is in {resource|a resource that they require}, whose own error is further up in the log. The skipped resources only follow from it.
    sample: "Dependency Package[nginx] has failures: true"

  - reason: server_list_exhausted
    title: No server in server_list answers
    messages: ["Could not select a functional ... from server_list: '{list...}'", "Could not select a functional"]
    remedy: >-
      Check that the servers in `server_list` ({list|see puppet.conf}) run, and that {node} reaches their port and their `/status/v1/simple`.
      Older agents give the error for each only with `--debug`.
    sample: "Could not select a functional puppet server from server_list: 'a.example.com,b.example.com'"

  - reason: server_name_unresolved
    title: The server's name does not resolve
    messages: ["getaddrinfo", "Name or service not known", "No such host is known", "failure in name resolution"]
    remedy: >-
      Check `getent hosts {host}` on {node}. If the name is "puppet", which is the default, set the real one with `puppet config set server NAME --section main`.
    sample: "Failed to open TCP connection to puppet:8140 (getaddrinfo: Name or service not known)"

  - reason: server_refused
    title: Nothing listens on the server's port
    messages: ["Connection refused", "actively refused"]
    remedy: >-
      Check that Puppet Server runs on {host}, with `systemctl status puppetserver`. If it does not start, its log says why: often too little memory for its heap.
      If it runs, check `server` and `serverport` on {node}, and any load balancer between them.
    sample: "Failed to open TCP connection to puppet.example.com:8140 (Connection refused - connect(2) for \"puppet.example.com\" port 8140)"

  - reason: server_slow
    title: The server was reached, and did not answer in time
    messages: ["timed out read operation", "Net::ReadTimeout"]
    remedy: >-
      Look in the log of {host} for how long its compiles take: all its JRubies may be busy, or the classifier or PuppetDB slow. Raise `max-active-instances` or add a compiler.
      If this catalog really takes so long, raise `http_read_timeout` on {node}.
    sample: "Request to https://puppet.example.com:8140/puppet/v3/catalog/web01 timed out read operation after 600.174 seconds"

  - reason: server_unreachable
    title: The network does not reach the server
    messages: ["No route to host", "Network is unreachable", "Host is unreachable", "timed out connect operation", "Net::OpenTimeout", "Connection timed out", "did not properly respond", "Failed to open TCP connection"]
    remedy: Check that {host} is up, and that the routes and firewalls let {node} reach its port, which is 8140 by default.
    sample: "Failed to open TCP connection to puppet.example.com:8140 (No route to host - connect(2) for \"puppet.example.com\" port 8140)"

  - reason: request_timeout
    title: A request to the server timed out
    messages: ["execution expired"]
    remedy: The error does not say whether the server was reached. If its access log has the request, look for a slow classifier or an overloaded server. If not, look at the firewalls on the way.
    sample: "execution expired"

  - reason: connection_cut
    title: The connection to the server was cut
    messages: ["Connection reset", "forcibly closed", "unexpected eof", "end of file reached", "Broken pipe", "interrupted after", "SSL_connect SYSCALL"]
    remedy: >-
      Look in the log of {host} for a restart or a crash at that time. If it has none, a load balancer or a firewall ends the connection:
      check that the balancer has a healthy compiler, and that its idle time-out outlasts a compile.
      If it is cut at SSL_connect for this node alone, the server refuses its certificate: see with `puppetserver ca list --all` whether that is revoked.
    sample: "Request to https://puppet.example.com:8140/puppet/v3/catalog/web01 interrupted after 60.003 seconds"

  - reason: no_route_to_service
    title: The agent found no server that answers
    messages: ["No more routes to"]
    remedy: The real error is in the line above this one, which begins "Connection to". Without that line, check `server`, `server_list` and `use_srv_records` on {node}.
    sample: "No more routes to puppet"
