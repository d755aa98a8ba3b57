chapter: Facts
from: [fact]
by: [subject]
reasons:
  - reason: fact_timeout
    title: A fact takes too long
    messages: ["Timed out", "Timeout encounter"]
    remedy: Run `facter --puppet --debug {subject}` on {node} to see what it waits for. Mend that, raise the fact's `timeout`, or cache it with `ttls` in facter.conf.
    sample: "Timed out after 5 seconds while resolving fact='raid', resolution='<anonymous>'"

  - reason: fact_value_invalid
    title: A fact gives a value that Facter refuses
    messages: ["resolved to an invalid value"]
    remedy: Make the fact {subject} return only strings in valid UTF-8, numbers, Booleans, arrays and hashes. Convert anything else, such as a symbol or an object, with to_s.
    sample: "Fact resolution fact='built', resolution='<anonymous>' resolved to an invalid value: Expected #<Pathname:/a> to be one of [Integer, Float, String]"

  - reason: fact_definition_invalid
    title: A custom fact's definition fails
    messages: ["Unable to add resolve"]
    remedy: Code of the fact {subject} fails outside its setcode block, where it runs on every node before any confine. Move it into setcode, and mend what the error names.
    sample: "Unable to add resolve nil for fact 'raid': undefined method `split' for nil:NilClass"

  - reason: fact_file_empty
    title: An external fact gives no data
    messages: ["no key=>value data was returned", "returned an empty data set"]
    remedy: Make {subject} hold or print key=value lines, or a YAML or JSON hash. If the node has no such fact, remove the file.
    sample: "Structured data fact file /etc/facter/facts.d/role.yaml was parsed but no key=>value data was returned."

  - reason: fact_file_invalid
    title: An external fact's file does not parse
    messages: ["Failed to handle ... facts", "Could not interpret fact file"]
    remedy: Correct the syntax of {subject} on {node}. Its name must end in .yaml, .json or .txt to match its content, or it must be executable.
    sample: "Failed to handle /etc/facter/facts.d/role.json as LegacyFacter::Util::Parser::JsonParser facts: unexpected token"

  - reason: fact_script_failed
    title: An external fact's script fails
    messages: ["completed with the following stderr message", "had output on stderr", "for external facts"]
    remedy: Run `env -i {subject}` on {node}, which like the agent has none of a login shell's variables, and repair it.
    sample: "Command /etc/facter/facts.d/role.sh completed with the following stderr message: role.sh: 2: jq: not found"

  - reason: fact_not_loaded
    title: A custom fact's file cannot be loaded
    messages: ["Error loading fact", "error while resolving custom facts in"]
    remedy: Check {subject} with the agent's own Ruby (`ruby -c`), and install any library that it requires. Correct it in its module on the server. The error can show once more, because the agent loads its old copy before it syncs.
    sample: "error while resolving custom facts in /opt/puppetlabs/puppet/cache/lib/facter/raid.rb cannot load such file -- nokogiri"

  - reason: facts_failed
    title: Facter fails altogether
    messages: ["Could not retrieve local facts"]
    remedy: Run `puppet facts show --debug --trace` on {node}. The last fact that it names is the one to repair, or to block in facter.conf.
    sample: "Could not retrieve local facts: undefined method `strip' for nil:NilClass"

  - reason: fact_failed
    title: A custom fact fails
    messages: ["while resolving custom fact", "Could not retrieve "]
    remedy: Run `facter --puppet --trace {subject}` on {node} to see the line that fails, and repair it. If the fact is not for this kind of node, give it a confine.
    sample: "Error while resolving custom fact fact='raid', resolution='<anonymous>': undefined method `[]' for nil:NilClass"
