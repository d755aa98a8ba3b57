chapter: Other warnings
from: [warning]
reasons:
  - reason: empty_variable_interpolated
    title: A variable in Hiera is empty
    messages: ["Undefined variable '{name}';", "Interpolation failed with '{name}', but"]
    by: [name]
    remedy: >-
      Correct the variable's name in hiera.yaml or the data, or give the nodes that fact. Write a legacy fact such as osfamily as facts.os.family,
      since Puppet 8 agents no longer send it. Before Puppet 8, a template that looks up such a variable logs this too.
    sample: "Interpolation failed with '::zone', but compilation continuing;"

  - reason: storeconfigs_off
    title: Exported resources are ignored
    messages: ["without storeconfigs being set"]
    by: [file]
    remedy: Connect the server to PuppetDB and set `storeconfigs = true`, or take the export or the collector out of the code.
    sample: "You cannot collect exported resources without storeconfigs being set; the collection will be ignored"

  - reason: environment_not_requested
    title: An agent asked for another environment than its own
    messages: ["did not match server specified environment"]
    remedy: The agent then starts again in the right one. That is normal once after a node has moved. If it goes on, look for flapping among the findings.
    sample: "Requested environment 'production' did not match server specified environment 'payments'"

  - reason: fact_limit_exceeded
    title: A node's facts are over one of Puppet's soft limits
    messages: ["exceeds the {limit...} limit"]
    by: [limit]
    remedy: Large facts slow the server and PuppetDB. Block those that no code reads in facter.conf, or raise the limit in puppet.conf.
    sample: "The current total number of fact values: 2514 exceeds the fact values limit: 2048"

  - reason: report_not_passed_on
    title: The server could not pass a report on
    messages: ["Report processor failed", "Unable to submit report to"]
    by: [words]
    remedy: Those reports are lost to that receiver, because the server does not try again. Check the server's `reports` and `reporturl` settings, and that the receiver is up.
    sample: "Report processor failed: Error executing http request"

  - reason: renewal_failed
    title: An agent could not renew its certificate
    messages: ["to automatically renew certificate"]
    remedy: The CA's log says why. The agent tries again on each run, and stops working when the certificate expires.
    sample: "Failed to automatically renew certificate: 403 Forbidden"
