chapter: The server
from: [server]
reasons:
  - reason: server_out_of_memory
    title: Puppet Server has run out of memory
    messages: ["OutOfMemoryError", "GC overhead limit exceeded", "Cannot run program ... error=12"]
    remedy: >-
      Raise the heap (`-Xmx` in JAVA_ARGS, in /etc/default/puppetserver or /etc/sysconfig/puppetserver), or lower `max-active-instances`, and restart Puppet Server.
      Allow at least 512 MB for each JRuby. The code is not at fault.
    sample: "Error 500 on SERVER: Internal Server Error: java.lang.OutOfMemoryError: Java heap space"

  - reason: server_disk_full
    title: The server's disk is full
    messages: ["No space left on device"]
    remedy: Free space on the server. Stored reports are never pruned, so look first at its `reportdir`, and then at its logs. `df -i` shows whether it is out of inodes.
    sample: "Error 500 on SERVER: Server Error: No space left on device - /opt/puppetlabs/server/data/puppetserver/yaml/facts/web01.yaml"

  - reason: server_out_of_files
    title: Puppet Server has too many files open
    messages: ["Too many open files"]
    remedy: Raise `LimitNOFILE` in the unit of Puppet Server, and restart it.
    sample: "Error 500 on SERVER: Server Error: Too many open files - /etc/puppetlabs/code/environments/production/environment.conf"

  - reason: server_command_denied
    title: The server may not run a program
    messages: ["Cannot run program \"{program}\"...error=13", "Cannot run program \"{program}\"...error: 13"]
    by: [program]
    remedy: Make {program} executable for the server's puppet user, and check that its file system is not mounted `noexec`.
    sample: "Error 500 on SERVER: Server Error: Cannot run program \"/etc/puppetlabs/enc\" (in directory \".\"): error=13, Permission denied"

  - reason: server_cannot_spawn
    title: The server cannot start a program, as after an upgrade of Java
    messages: ["Cannot run program \"{program}\"", "Failed to exec spawn helper"]
    by: [program]
    remedy: >-
      If {program|the program} exists on the server, Java was upgraded under the running Puppet Server: restart it, with `systemctl restart puppetserver`.
      Otherwise install that program there. The code is not at fault.
    sample: "Error 500 on SERVER: Server Error: Cannot run program \"/bin/cat\" (in directory \".\"): error=2, No such file or directory"

  - reason: puppetdb_certificate
    title: PuppetDB and the server do not trust each other
    messages:
      - "/pdb/...certificate verify failed"
      - "/pdb/...PKIX path"
      - "You shall not pass"
      - "/pdb/...certificate-allowlist"
    remedy: Run `puppetdb ssl-setup -f` on PuppetDB's host and restart it. If it has a `certificate-allowlist`, add the compiler's certname.
    sample: "Error 500 on SERVER: Server Error: Failed to submit 'replace_facts' command to /pdb/cmd/v1: certificate verify failed"

  - reason: puppetdb_query_invalid
    title: PuppetDB refuses a query
    messages: ["PuppetDB query error", "PQL parse error", "is not a queryable object"]
    by: [file]
    remedy: Correct the query in {place}. Try it with `puppet query`, whose error names the field or the place.
    sample: "Evaluation Error: Error while evaluating a Function Call, PuppetDB query error: [400] Bad Request, query: nodes[x]{}"

  - reason: puppetdb_unreachable
    title: The server cannot reach PuppetDB
    messages:
      - "on at least 1 of the following 'server_urls': {url}"
      - "to PuppetDB at {url}"
      - "from PuppetDB at {url}"
      - "Error connecting to {url} on ... at route /pdb"
      - "Failed to find facts from PuppetDB"
      - "PuppetDB is currently down"
    remedy: >-
      Check that PuppetDB (or OpenVoxDB) runs and answers at {url|the address in puppetdb.conf} from the compiler. If it does not start, its log says why:
      often PostgreSQL is down or its disk is full. If it runs, look for an expired certificate in the compiler's log. The code is not at fault.
    sample: "Error 500 on SERVER: Server Error: Failed to execute '/pdb/cmd/v1?command=replace_facts' on at least 1 of the following 'server_urls': https://db.example.com:8081"

  - reason: puppetdb_terminus_missing
    title: The server lacks PuppetDB's plugins
    messages: ["Could not find terminus puppetdb", "cannot load such file -- puppet/util/puppetdb", "Unknown function: 'puppetdb_query'"]
    remedy: Install PuppetDB's termini on the compiler (puppetdb-termini, openvoxdb-termini or puppet-terminus-puppetdb), and restart Puppet Server.
    sample: "Error 500 on SERVER: Server Error: Could not find terminus puppetdb for indirection facts"

  - reason: environment_not_found
    title: The server lacks an environment
    from: [server, agent]
    messages:
      - "Could not find environment '{name}'"
      - "Could not find a directory environment named '{name}'"
      - "Environment '{name}' not found on server"
      - "Could not retrieve information from environment {name} source(s) puppet:...plugin"
    by: [name]
    remedy: >-
      Deploy the environment {name} to every compiler, or stop naming it in the node's puppet.conf and in the classifier.
      r10k turns a hyphen or a slash in a branch's name into an underscore.
    sample: "Error 404 on SERVER: Not Found: Could not find environment 'feature_x'"

  - reason: environment_unstable
    title: The server keeps naming another environment
    from: [agent]
    messages: ["environment didn't stabilize"]
    remedy: >-
      Make the classifier give this node one answer. Look for compilers or classifier replicas that disagree, and for rules that depend on a fact which only some environments supply.
    sample: "Catalog environment didn't stabilize after 4 fetches, aborting run"

  - reason: environment_refused
    title: The agent refuses the server's environment
    from: [agent]
    messages: ["its environment '{name}' does not match agent specified environment"]
    by: [name]
    remedy: Set `environment = {name}` in the agent's puppet.conf, as the classifier has it, or turn `strict_environment_mode` off.
    sample: "Not using catalog because its environment 'qa' does not match agent specified environment 'production' and strict_environment_mode is set"

  - reason: classifier_failed
    title: The node classifier fails
    messages:
      - "via exec: Execution of '{program} "
      - "Failed to find {node} via"
      - "Could not load external node results"
      - "Failed when searching for node"
      - "Classification of {node} failed"
      - "Could not find node '{node}'"
    remedy: >-
      Run the classifier on the compiler as the puppet user, to see its own error: `sudo -u puppet {program|$(puppet config print --section server external_nodes)} {node}`.
      It must exit 0 and print YAML, also for a node that it does not know.
    sample: "Error 500 on SERVER: Server Error: Failed to find web01.example.com via exec: Execution of '/etc/puppetlabs/puppet/node.rb web01.example.com' returned 1:"

  - reason: config_version_failed
    title: The environment's config_version script fails
    messages: ["Execution of config_version command `{program}", "Unable to set config_version"]
    remedy: >-
      Run the script that `config_version` names in the environment.conf of {environment} on the compiler, as the puppet user, and repair it.
      Git refuses a checkout of another user unless `safe.directory` lists it.
    sample: "Error 500 on SERVER: Server Error: Execution of config_version command `/etc/puppetlabs/version.sh` failed: Execution of '/etc/puppetlabs/version.sh' returned 128:"

  - reason: certname_trailing_dot
    title: The node's certname ends in a dot
    messages: ["Forbidden request: /puppet/v3/{route}/{name}. (method"]
    remedy: >-
      The node took its name from a host name or a domain with a dot at its end. Set `certname` in its puppet.conf to the name without the dot, and enrol it again:
      run the agent, and sign the new request.
    sample: "Error 403 on SERVER: Forbidden request: /puppet/v3/catalog/web01. (method :post). Please see the server logs for details."

  - reason: node_request_forbidden
    title: The server refuses the node request
    messages: ["Forbidden request: /puppet/v3/node/", "Forbidden request: ...access to ...node/"]
    remedy: In Puppet Server's auth.conf, let {node} read its own `/puppet/v3/node/<certname>`. The stock rule for that is "puppetlabs node".
    remedy_for_puppet_3: In the server's auth.conf, let each node read its own /node/<certname> and /catalog/<certname>.
    sample: "Error 403 on SERVER: Forbidden request: /puppet/v3/node/web01.example.com (method :get). Please see the server logs for details."

  - reason: proxy_refused
    title: A proxy refuses to connect to the server
    from: [agent]
    messages: ['403 "Forbidden"', "Proxy Authentication Required"]
    remedy: Likely a proxy refused it. Name {host} in `no_proxy`, or let the proxy connect to its port.
    sample: 'Request to https://puppet.example.com:8140/puppet/v3 failed after 0.01 seconds: 403 "Forbidden"'

  - reason: request_forbidden
    title: The server refuses a request
    from: [server, agent]
    messages: ["Forbidden request: {route} (method", "Error 403 on SERVER", "Forbidden request", "unavailable: 403"]
    remedy: >-
      The server's log names the rule of auth.conf that refused {route|the request}, and the certificate that it saw. The name in the request must be that of the certificate,
      so check `certname` and `node_name_value` on {node}. Behind a proxy that ends TLS, the server needs `allow-header-cert-info`.
    remedy_for_puppet_3: In the server's auth.conf, let each node read its own /node/<certname> and /catalog/<certname>.
    sample: "Error 403 on SERVER: Forbidden request: /puppet/v3/catalog/web01.example.com (method :post). Please see the server logs for details."

  - reason: agent_too_old
    title: The agent and the server speak different protocols
    messages:
      - "Puppet 3 agents aren't compatible"
      - "The environment must be purely alphanumeric, not 'puppet"
      - "Puppet 3 agents ... not supported"
      - "Error 404 on SERVER: ...Problem accessing /production/"
    remedy: Agents of Puppet 3 cannot use a server of 6 or later, and agents from 4 on cannot use one of 3. Upgrade the older side, or point {node} at a server of its own generation.
    sample: "Error 400 on SERVER: The environment must be purely alphanumeric, not 'puppet-ca'"

  - reason: request_too_large
    title: A proxy refuses the size of the node's facts or report
    messages: ["Error 413 on SERVER", "Request Entity Too Large"]
    remedy: Raise the limit of the proxy in front of the server, such as nginx's `client_max_body_size`, or block the largest facts of {node} in facter.conf.
    sample: "Error 413 on SERVER: <html><head><title>413 Request Entity Too Large</title></head></html>"

  - reason: server_busy
    title: The server has no free worker
    from: [server, agent]
    messages: ["Attempt to borrow a JRuby", "Too many HTTP retries", "Error 429 on SERVER", "number of requests waiting for a JRubyInstance"]
    remedy: >-
      More agents ask at once than Puppet Server has JRubies. Raise `max-active-instances` with the heap, or add a compiler. If they all come at the same minute, set `splay`.
    sample: "Error 503 on SERVER: Attempt to borrow a JRubyInstance from the pool timed out."

  - reason: proxy_timeout
    title: A proxy gave up waiting for the server
    messages: ["Error 504 on SERVER"]
    remedy: Raise the time-out of the load balancer or proxy above the longest compile, and look in the compiler's log for why it is slow.
    sample: "Error 504 on SERVER: <html><body><h1>504 Gateway Time-out</h1></body></html>"

  - reason: no_compiler_behind_proxy
    title: The load balancer has no working compiler
    from: [server, agent]
    messages: ["Error 502 on SERVER", "Error 503 on SERVER", "unavailable: 502", "unavailable: 503", "Service Unavailable", "Bad Gateway"]
    remedy: >-
      A load balancer or proxy answered in the server's place, or Puppet Server is still starting. Check that the compilers behind it run and pass its health check,
      `/status/v1/simple`. The code is not at fault.
    sample: "Error 502 on SERVER: <html><head><title>502 Bad Gateway</title></head></html>"

  - reason: web_server_error
    title: The web server in front of Puppet answers with an error page
    messages: ["Error 500 on SERVER: <"]
    remedy: >-
      The page comes from Apache, nginx or Passenger, and not from Puppet. Read that web server's error log at the time of this run: Puppet's process behind it has crashed or cannot start.
    sample: "Error 500 on SERVER: <!DOCTYPE HTML><html><head><title>500 Internal Server Error</title></head></html>"

  - reason: mount_not_found
    title: The file server has no such mount
    from: [server, resource]
    messages: ["Invalid mount '{mount}'", "Not authorized to call {method} on /file_{kind}/{mount}/", "Could not find mount {mount}"]
    by: [mount]
    remedy: A module's file is `puppet:///modules/MODULE/FILE`, so correct the source in {place}. If {mount} is meant as a mount of its own, add it to fileserver.conf on every compiler.
    sample: "Error 500 on SERVER: Server Error: Cannot find file: Invalid mount 'files'"

  - reason: server_port_taken
    title: Puppet Server's port is taken
    messages: ["Failed to bind to {address}", "BindException: Address already in use"]
    remedy: See with `ss -ltnp` what listens on {address|its port}. Often it is a Puppet Server that has not stopped. End that, and start the server again.
    sample: "java.io.IOException: Failed to bind to /0.0.0.0:8140"

  - reason: report_processor_failed
    title: A report processor fails
    messages: ["Report processor failed", "Report {processor} failed", "Unable to submit report to", "No report named '{processor}'"]
    remedy: Check `reports` and `reporturl` in the server's puppet.conf, and that the receiver is up. The server does not send a report again.
    sample: "Report processor failed: Connection refused"
