chapter: Resources
from: [resource]
by: [subject]
reasons:
  - reason: port_in_use
    title: A service's port is taken
    messages: ["Address already in use"]
    remedy: See with `ss -ltnp` on {node} what listens on the port of {subject}. Stop that, or give one of the two another port.
    sample: "Systemd start for nginx failed! nginx: [emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)"

  - reason: service_not_found
    title: A service is not installed
    messages: ["Unit {unit} not found", "Unit file {unit} does not exist", "Could not find init script", "could not be found...service", "unrecognized service", "The specified service does not exist"]
    remedy: Make {subject} require the package or the unit file that brings it, and check its name on this system, in {place}.
    sample: "Failed to start ntp.service: Unit ntp.service not found."

  - reason: service_masked
    title: A service is masked
    messages: ["{unit} is masked"]
    remedy: Run `systemctl unmask {title}` on {node}, or set `enable => true` on {subject}, which does the same. First find out who masked it.
    sample: "Failed to start ntp.service: Unit ntp.service is masked."

  - reason: service_dependency_failed
    title: A unit that a service needs does not start
    messages: ["A dependency job for {title}.service failed", "Dependency failed for"]
    remedy: The fault is in another unit, such as a mount or a socket. `systemctl --failed` and `systemctl list-dependencies {title}` on {node} show which. Mend that one.
    sample: "Could not start Service[relay]: Execution of '/usr/bin/systemctl start relay' returned 1: A dependency job for relay.service failed."

  - reason: service_failed
    title: A service does not start
    messages: ["Systemd {action} for {title} failed", "Could not {action} Service[{title...}]", "Job for {unit} failed", "Failed to transition the {unit} service", "Cannot start {unit}, error was"]
    by: [words]
    remedy: >-
      The service gives its own reason: see its line here, or `journalctl -u {title}` on {node}. Most often Puppet has just written a configuration that it refuses,
      which `validate_cmd` on that file would catch. Puppet does not try a failed restart again, so restart the service once it is mended.
    sample: "Failed to call refresh: Systemd restart for nginx failed!"

  - reason: package_version_unavailable
    title: A package's version is not to be had
    messages: ["Version '{version}' for '{package}' was not found", "Failed to update to version {version},", "Packages were downgraded and -y was used"]
    remedy: >-
      See which versions {node} is offered, with `apt-cache policy {title}` or `dnf list --showduplicates {title}`. Give one in full in {place},
      with its epoch and release, or bring {version|the wanted one} back to the repository.
    sample: "Could not update: Execution of '/usr/bin/apt-get -q -y install nginx=1.18' returned 100: E: Version '1.18' for 'nginx' was not found"

  - reason: repository_key_missing
    title: A repository's signing key is missing or has expired
    messages: ["NO_PUBKEY", "EXPKEYSIG", "KEYEXPIRED", "GPG check FAILED", "Public key for {package} is not installed", "are not correct for this package", "packages cannot be authenticated", "is not signed"]
    remedy: Install the repository's current signing key on {node}, before {subject}. Get it from the repository's owner, and leave the check on.
    sample: "Execution of '/usr/bin/dnf -y install nginx' returned 1: Error: GPG check FAILED"

  - reason: repository_unreachable
    title: A package repository cannot be read
    messages:
      - "Failed to fetch http"
      - "Unable to fetch some archives"
      - "Failed to download metadata for repo"
      - "Cannot find a valid baseurl"
      - "Cannot retrieve repository metadata"
      - "No more mirrors to try"
      - "does not have a Release file"
      - "no longer has a Release file"
    remedy: >-
      Check that {node} reaches the repository in the error, with its proxy and DNS, and that it still serves this release.
      A 404 for one package means that the node's index is old: run `apt-get update` before {subject}.
    sample: "Execution of '/usr/bin/dnf -y install nginx' returned 1: Error: Failed to download metadata for repo 'appstream'"

  - reason: package_not_found
    title: A package is in none of the node's repositories
    messages:
      - "Unable to locate package {package}"
      - "Package '{package}' has no installation candidate"
      - "Unable to find a match: {package}"
      - "No match for argument: {package}"
      - "No package {package} available"
      - "No matching Packages to list"
      - "Error: Nothing to do"
      - "No provider of '{package}' found"
      - "No matching distribution found for {package}"
      - "Could not find a version that satisfies the requirement {package}"
      - "Could not find a valid gem '{package}'"
      - "Could not find package {package}"
      - "The package was not found with the source"
    by: [package]
    remedy: >-
      Check the name of {package|the package} for this system, in {place}. If it is right, have its repository set up and the index refreshed before {subject},
      as with `require => Class['apt::update']`.
    sample: "Execution of '/usr/bin/apt-get -q -y install ngnix' returned 100: E: Unable to locate package ngnix"

  - reason: package_conflict
    title: A package's dependencies cannot be met
    messages: ["unmet dependencies", "held broken packages", "Held packages were changed", "nothing provides", "conflicts with file from", "conflicting requests", "Depsolve Error", "trying to overwrite"]
    remedy: Install {title|the package} by hand on {node} to see what it needs or collides with. Look for a held or pinned package, and for a repository that is missing or meant for another release.
    sample: "Execution of '/usr/bin/apt-get -q -y install php' returned 100: E: Unable to correct problems, you have held broken packages."

  - reason: file_source_missing
    title: A file's source does not exist
    messages: ["Could not retrieve information from environment {environment} source(s) {source}", "Could not retrieve information from source(s) {source}", "Could not find file_content {source}", "Could not find file_metadata {source}"]
    remedy: >-
      Add {source} to {environment}, or correct the source in {place}. `puppet:///modules/MODULE/FILE` means MODULE/files/FILE, and has no "files" in it.
      The server's puppet user must be able to read it.
    sample: "Could not evaluate: Could not retrieve information from environment production source(s) puppet:///modules/motd/files/motd"

  - reason: parent_directory_missing
    title: A file's folder does not exist
    messages:
      - "parent directory {path} does not exist"
      - "A directory component in {path} does not exist"
      - "No such file or directory @ dir_s_mkdir"
      - "No such file or directory @ dir_chdir"
      - "Could not set '...' on ensure: No such file or directory"
    remedy: Puppet makes no parent folders. Add a file resource for each missing folder above {title|the file}, or make {subject} require the package that brings them, in {place}.
    sample: "Cannot create /srv/app/conf; parent directory /srv/app does not exist"

  - reason: account_missing
    title: A user or a group that a resource needs does not exist
    messages:
      - "Could not find user {account}"
      - "Could not find group {account}"
      - "Could not find group(s) {account}"
      - "group '{account}' does not exist"
      - "user '{account}' does not exist"
      - "Invalid user: {account}"
      - "Invalid group: {account}"
      - "can't find user for {account}"
    by: [account]
    remedy: Declare the user or group {account}, or make {subject} require the package that creates it, in {place}. Its spelling must match in case too. If it comes from a directory service, check `getent` on {node}.
    sample: "change from 'root' to 'app' failed: Could not find user app"

  - reason: account_in_use
    title: A user cannot be changed while it has processes
    messages: ["user {account} is currently used by process", "user {account} is currently logged in"]
    remedy: Stop the service or the session that runs as {account} on {node}, and run again. Its id and its home cannot change before that.
    sample: "Execution of '/usr/sbin/usermod -u 990 app' returned 8: usermod: user app is currently used by process 4242"

  - reason: account_id_taken
    title: A user's or a group's id is taken
    messages: ["UID {id} is not unique", "UID '{id}' already exists", "GID '{id}' already exists", "GID {id} is not unique"]
    remedy: See with `getent passwd {id}` or `getent group {id}` who has that id on {node}, and give one of the two another, in {place}.
    sample: "Could not create user app: Execution of '/usr/sbin/useradd -u 1000 app' returned 4: useradd: UID 1000 is not unique"

  - reason: file_is_directory
    title: A folder stands where a file or a link should
    messages: ["Not removing directory; use 'force'", "Could not remove existing file", "Is a directory"]
    remedy: Move the folder {title|that is in the way} aside on {node}. Or set `force => true` in {place}, which deletes it with all that it holds.
    sample: "change from 'directory' to 'link' failed: Could not remove existing file"

  - reason: checksum_mismatch
    title: A file's content is not what its checksum says
    messages: ["did not match desired checksum", "checksum mismatch", "Hash Sum mismatch", "checksum did NOT match"]
    remedy: If the source has changed on purpose, put its new checksum into {place}. Otherwise the download is cut or altered, or the compilers have different copies of the file.
    sample: "File written to disk did not match desired checksum; discarding changes ({sha256}aa vs {sha256}bb)"

  - reason: filebucket_failed
    title: A file cannot be backed up before it changes
    messages: ["Could not back up"]
    remedy: Check that the filebucket which `backup` names is reachable and has space, or set `backup => false` in {place}.
    sample: "Could not back up /etc/motd: Error 500 on SERVER: Server Error"

  - reason: command_timeout
    title: A command ran past its time-out
    messages: ["exceeded timeout"]
    remedy: Run the command of {subject} on {node}, and see whether it waits for input, a lock or the network. If it only needs longer, raise `timeout` in {place}, which is 300 seconds by default.
    sample: "change from 'notrun' to ['0'] failed: Command exceeded timeout"

  - reason: resource_interrupted
    title: A time-out ended a resource
    messages: ["failed: execution expired", "Could not evaluate: execution expired"]
    remedy: >-
      Either the agent's `runtimeout` ended the run while it applied {subject}, or a request of that resource got no answer.
      Find what it waits for on {node}. If the run really needs so long, raise `runtimeout`.
    sample: "change from 'notrun' to ['0'] failed: execution expired"

  - reason: command_not_found
    title: A command is not installed, or not on the path
    messages:
      - "Could not find command '{command}'"
      - "{command}: command not found"
      - "sh: {row}: {command}: not found"
      - "'{command}' is not executable"
      - "The term '{command}' is not recognized"
      - "Command {command} is missing"
      - "returned 127 instead of"
    by: [command]
    remedy: >-
      Install {command|the command} on {node} before {subject}, make it executable, and give its full path or a `path` in {place}. A shell's own commands, such as cd, need `provider => shell`.
    sample: "change from 'notrun' to ['0'] failed: Could not find command 'jq'"

  - reason: working_directory_missing
    title: A command's working directory does not exist
    messages: ["Working directory ...does not exist"]
    remedy: Create the folder in `cwd` before {subject}, or correct it in {place}.
    sample: "change from 'notrun' to ['0'] failed: Working directory /srv/app does not exist!"

  - reason: file_validation_failed
    title: A file's new content fails its check
    messages: ["change from '{old}}...' to '{new}}...' failed: Execution of '{command} ", "from 'absent' to 'file' failed: Execution of '{command} "]
    by: [words]
    remedy: The `validate_cmd` of {subject} refuses the new content, so the file is unchanged. Correct the template or the data behind {place}, as the command's output says.
    sample: "change from '{sha256}aa' to '{sha256}bb' failed: Execution of '/usr/sbin/visudo -c -f /etc/sudoers20261229-1-x' returned 1: syntax error"

  - reason: augeas_failed
    title: Augeas cannot read or save a file
    messages: ["Save failed, see debug", "Saving failed, see debug", "Augeas didn't load", "Error sending command '"]
    remedy: "`puppet agent --test --debug` on {node} prints Augeas's own error. Either the file has a line that its lens cannot parse, or the changes in {place} make a tree that it cannot write."
    sample: "Could not evaluate: Save failed, see debug output for details"

  - reason: download_refused
    title: Another host refuses a command's or a resource's credentials
    messages: ["returned error: 401", "returned error: 403", "401 Unauthorized", "Authentication failed for 'http"]
    remedy: The host that {subject} asks is up, and refuses it. Renew the token or the password that {place} gives it, and check that the host allows {node}.
    sample: "'curl -fsS https://example.com/app.tgz' returned 22 instead of one of [0] curl: (22) The requested URL returned error: 401"

  - reason: download_failed
    title: A command or a resource cannot reach another host
    messages:
      - "Could not resolve host"
      - "unable to resolve host"
      - "getaddrinfo"
      - "failure in name resolution"
      - "Name or service not known"
      - "Connection refused"
      - "Connection timed out"
      - "Failed to connect to"
      - "No route to host"
      - "Network is unreachable"
      - "Failed to open TCP connection"
      - "The requested URL returned error"
      - "certificate verify failed"
      - "SSL certificate problem"
    by: [words]
    remedy: >-
      Try the address that {subject} uses from {node}, as root. Check that it is up and trusted, and the node's DNS and firewall.
      The agent's commands get no proxy from a login shell, so set one in {place} if they need it.
    sample: "'curl -fsS https://example.com/app.tgz' returned 6 instead of one of [0] curl: (6) Could not resolve host: example.com"

  - reason: permission_denied
    title: The agent or its command may not do something
    from: [resource, agent]
    messages: ["Permission denied", "Operation not permitted", "Access is denied", "Only root can"]
    by: [words]
    remedy: >-
      Check that the agent runs as root, and that a command's `user` may use what the error names. If root is refused on {node}, look for an immutable file (`lsattr`),
      SELinux (`ausearch -m avc`), or an NFS mount that squashes root.
    sample: "Operation not permitted @ rb_file_s_rename - (/etc/resolv.conf20261229-4711-hgb3lf, /etc/resolv.conf)"

  - reason: package_failed
    title: The package manager fails
    messages: ["Execution of '...apt-get ", "Execution of '...dpkg ", "Execution of '...yum ", "Execution of '...dnf ", "Execution of '...rpm ", "Execution of '...zypper ", "Execution of '...pip", "Execution of '...gem ", "Execution of '...choco", "Failed to install", "Could not update"]
    by: [words]
    remedy: Runtrail does not know this error of the package manager. Run the command in it on {node} by hand, where its whole output shows. Often a package's own script fails.
    sample: "Execution of '/usr/bin/apt-get -q -y install mysql-server' returned 100: E: Sub-process /usr/bin/dpkg returned an error code (1)"

  - reason: provider_command_failed
    title: A command that a resource's provider runs fails
    messages: ["Execution of '{command} ...' returned", "Execution of '{command}' returned"]
    by: [words]
    remedy: >-
      The output of {command} says why. Run the command in the error on {node} to see all of it. Often the service that it talks to is not running yet:
      then make {subject} require that service, in {place}.
    sample: "Could not evaluate: Execution of '/bin/firewall-cmd --get-zones' returned 252: FirewallD is not running"

  - reason: command_failed
    title: A command fails
    messages: ["returned {code} instead of one of"]
    by: [words]
    remedy: >-
      Its own output says why. To see that, run the command of {subject} on {node} as Puppet does: as its user, with no HOME and only its `path`.
      If the exit code {code} is no failure, list it in `returns`, in {place}.
    sample: "change from 'notrun' to ['0'] failed: '/usr/local/bin/migrate' returned 2 instead of one of [0]"
