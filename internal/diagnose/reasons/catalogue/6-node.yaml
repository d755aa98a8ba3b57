chapter: The node
from: [resource]
reasons:
  - reason: disk_full
    title: The node's disk is full
    from: [resource, agent, fact]
    messages: ["No space left on device", "not enough space on the disk", "Disk quota exceeded", "You don't have enough free space", "more space needed on the"]
    remedy: Free space on the disk of {node}, or make it larger. `df -h` shows which file system is full, and `df -i` whether it is out of inodes.
    sample: "No space left on device @ dir_s_mkdir - /opt/puppetlabs/puppet/cache/state/last_run_report.yaml.lock"

  - reason: read_only_file_system
    title: A file system is read-only
    from: [resource, agent]
    messages: ["Read-only file system"]
    remedy: See with `dmesg` on {node} whether the kernel made it read-only after disk errors, and repair it. If it is meant to be so, as in a container, manage nothing on it.
    sample: "Read-only file system @ rb_sysopen - /etc/motd20261229-4711-hgb3lf"

  - reason: node_out_of_memory
    title: The node has run out of memory
    from: [resource, agent, fact]
    messages: ["Cannot allocate memory", "failed to allocate memory", "Out of memory: Killed process"]
    remedy: Free memory on {node}, or give it more memory or swap. The agent needs room for a copy of itself each time that it starts a command.
    sample: "Cannot allocate memory - fork(2)"

  - reason: package_manager_locked
    title: Another program holds the package manager's lock
    messages:
      - "Could not get lock"
      - "Unable to acquire the dpkg frontend lock"
      - "Unable to lock directory"
      - "locked by another process"
      - "holding the yum lock"
      - "System management is locked"
      - "can't create transaction lock"
      - "Another installation is in progress"
      - "Another installation is already in progress"
    remedy: >-
      Wait for the other package manager to end, often unattended-upgrades just after boot, and run again. Do not delete the lock. If it keeps happening,
      set `DPkg::Lock::Timeout` in apt.conf, or start Puppet after `cloud-init status --wait`.
    sample: "Execution of '/usr/bin/apt-get -q -y install chrony' returned 100: E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 1432 (unattended-upgr)"

  - reason: package_database_damaged
    title: The node's package database needs repair
    messages: ["dpkg was interrupted", "rpmdb open failed", "DB_RUNRECOVERY", "apt --fix-broken install", "apt-get -f install"]
    remedy: An earlier installation was cut short. On {node}, run `dpkg --configure -a` and `apt-get -f install`, or `rpm --rebuilddb`.
    sample: "Execution of '/usr/bin/apt-get -q -y install chrony' returned 100: E: dpkg was interrupted, you must manually run 'dpkg --configure -a' to correct the problem."
