chapter: The code
from: [server, agent]
of_code: true
reasons:
  - reason: dependency_cycle
    title: Resources depend on each other in a cycle
    from: [agent, server, resource]
    messages: ["dependency cycle...({cycle...}])", "dependency cycle"]
    by: [cycle]
    remedy: >-
      Take one relationship out of the cycle: a require, before, notify or subscribe, or an arrow. If none is written, it is implied: a file needs its folder and its owner,
      and a relationship with a class holds for all that the class contains. No resource is applied until then.
    sample: "Found 1 dependency cycle: (Exec[a] => Exec[b] => Exec[a])"

  - reason: syntax_error
    title: A manifest has a syntax error
    messages:
      - "Syntax error at"
      - "Unclosed quote after"
      - "Unclosed comment"
      - "Heredoc without end-tagged line"
      - "Illegal {kind} Byte Order mark"
      - "Could not parse for environment"
      - "has no effect. A"
      - "Illegal variable name"
      - "Node inheritance is not supported"
    by: [file]
    remedy: Correct {place}, or the line above it, where a comma, a quote or a brace is often missing. `puppet parser validate {file}` checks it before a deploy. In a module that you have not changed, it means that the module is for another version of Puppet.
    sample: "Syntax error at '}' (file: /code/site/profile/manifests/web.pp, line: 12, column: 3)"

  - reason: class_name_mismatch
    title: A class is in a file of another name
    messages: ["Unacceptable location. The name '{name}' is unacceptable in file", "is unacceptable as a top level construct"]
    by: [file]
    remedy: In {place}, leave only the class or type that the file is named after. Puppet wants a::b::c in a/manifests/b/c.pp, with nothing outside it.
    sample: "Unacceptable location. The name 'web::conf' is unacceptable in file '/code/modules/web/manifests/config.pp' (file: /code/modules/web/manifests/config.pp, line: 1)"

  - reason: ca_folder_unwritable
    title: The CA may not use its own files
    from: [server]
    messages: ["/ca/requests/...Permission denied", "/ca/signed/...Permission denied", "/ca/serial...Permission denied", "/ca/inventory.txt...Permission denied"]
    remedy: On the CA, give its `cadir` and all in it back to the puppet user. A restore, a mounted volume or a command run as root leaves them with another owner.
    sample: "Error 500 on SERVER: Internal Server Error: java.io.FileNotFoundException: /etc/puppetlabs/puppetserver/ca/requests/web01.pem (Permission denied)"

  - reason: request_undecodable
    title: The server cannot decode a request
    from: [server]
    messages: ["Could not intern from"]
    by: [words]
    remedy: >-
      The facts or the report from {node} are missing or malformed, and the code is not at fault. If the request was not an agent's run, try `puppet agent --test`.
      Otherwise look for an odd value with `puppet facts show`, and check that the agent is no newer than the server.
    sample: "Error 500 on SERVER: Server Error: Could not intern from json: unexpected token"

  - reason: code_unreadable
    title: The server cannot read a file
    from: [server]
    messages: ["Permission denied ...- {path}", "{path} (Permission denied)"]
    by: [path]
    remedy: Let the server's puppet user read {path}, and enter the folders above it. A deploy that runs as root with a strict umask leaves files so.
    sample: "Evaluation Error: Error while evaluating a Function Call, Permission denied - /code/data/common.yaml"

  - reason: class_not_found
    title: A class is missing
    messages: ["Could not find class {name} for", "Could not find declared class {name}", "Could not find class {name}", "Could not find parent class {name}"]
    by: [name]
    remedy: >-
      Check the spelling of {name} in {place|the classifier}. Then see that the module {module} is in {environment} on every compiler, from the Puppetfile or
      on its `modulepath`, that it has a manifest for that class, and that its metadata.json is valid, or Puppet passes over the whole module.
    sample: "Evaluation Error: Error while evaluating a Function Call, Could not find class ::ntp for web01.example.com (file: /code/site/role/manifests/web.pp, line: 3, column: 3)"

  - reason: core_type_removed
    title: A resource type has moved from Puppet into a module
    messages:
      - "Unknown resource type: 'nagios_"
      - "Unknown resource type: 'cron'"
      - "Unknown resource type: 'mount'"
      - "Unknown resource type: 'host'"
      - "Unknown resource type: 'augeas'"
      - "Unknown resource type: 'yumrepo'"
      - "Unknown resource type: 'mailalias'"
      - "Unknown resource type: 'selboolean'"
      - "Unknown resource type: 'sshkey'"
      - "Unknown resource type: 'ssh_authorized_key'"
    by: [file]
    remedy: >-
      Since Puppet 6 the type in {place} comes from a module that not every package includes. Add it to the Puppetfile of {environment}: puppetlabs/cron_core, mount_core,
      host_core, augeas_core, yumrepo_core, mailalias_core, selinux_core, sshkeys_core or nagios_core.
    sample: "Evaluation Error: Error while evaluating a Resource Statement, Unknown resource type: 'cron' (file: /code/modules/backup/manifests/init.pp, line: 9, column: 3)"

  - reason: resource_type_unknown
    title: A resource type or a data type is missing
    messages:
      - "Unknown resource type: '{name}'"
      - "Invalid resource type {name}"
      - "Resource type not found: {name}"
      - "references an unresolved type '{name}'"
      - "Resource type '{name}' was not found"
    by: [name]
    remedy: >-
      Add the module that supplies {name} to the Puppetfile of {environment}, or a version of it that has that type, and deploy again. r10k does not install a module's dependencies.
      If it is there, check the spelling in {place}, and run `puppet generate types --environment {environment}`.
    sample: "Evaluation Error: Error while evaluating a Resource Statement, Unknown resource type: 'apache::vhost' (file: /code/site/profile/manifests/web.pp, line: 5, column: 3)"

  - reason: stdlib_function_removed
    title: The code calls a function that stdlib has removed
    messages:
      - "Unknown function: 'validate_{kind}'"
      - "Unknown function: 'is_{kind}'"
      - "Unknown function: 'has_key'"
      - "Unknown function: 'hash'"
      - "Unknown function: 'dig44'"
      - "Unknown function: 'try_get_value'"
      - "Unknown function: 'private'"
      - "Unknown function: 'type3x'"
      - "Unknown function: 'absolute_path'"
      - "function is deprecated, please use stdlib::"
    by: [calling_module]
    remedy: >-
      stdlib 9 removed or renamed the function that {place} calls. Update the module {calling_module}, or replace the call with a data type or Puppet's own function.
      Until then, pin puppetlabs/stdlib to 8.6 in the Puppetfile.
    sample: "Evaluation Error: Unknown function: 'validate_string'. (file: /code/modules/ntp/manifests/init.pp, line: 88, column: 3)"

  - reason: function_unknown
    title: A function is missing
    messages: ["Unknown function: '{name}'", "Unknown function {name}"]
    by: [name]
    remedy: >-
      Check the spelling of {name} in {place}. Then add the module that supplies it to the Puppetfile of {environment}, often puppetlabs/stdlib, or a version that has it.
      r10k does not install a module's dependencies.
    sample: "Evaluation Error: Unknown function: 'stdlib::ensure_packages'. (file: /code/modules/ntp/manifests/init.pp, line: 8, column: 3)"

  - reason: legacy_fact
    title: The code reads a legacy fact, which Puppet 8 no longer sends
    messages:
      - "Unknown variable: '...osfamily'"
      - "Unknown variable: '...operatingsystem...'"
      - "Unknown variable: '...lsb...'"
      - "Unknown variable: '...fqdn'"
      - "Unknown variable: '::hostname'"
      - "Unknown variable: 'hostname'"
      - "Unknown variable: '::domain'"
      - "Unknown variable: 'domain'"
      - "Unknown variable: '::ipaddress...'"
      - "Unknown variable: 'ipaddress...'"
      - "Unknown variable: '::macaddress...'"
      - "Unknown variable: '::netmask...'"
      - "Unknown variable: '::interfaces'"
      - "Unknown variable: '::architecture'"
      - "Unknown variable: 'architecture'"
      - "Unknown variable: '...hardwaremodel'"
      - "Unknown variable: '...processorcount'"
      - "Unknown variable: '...memorysize...'"
      - "Unknown variable: '::selinux...'"
      - "Unknown variable: '::rubyversion'"
      - "Unknown variable: '::uptime...'"
    by: [calling_module, file]
    remedy: >-
      Puppet 8 agents leave out the legacy facts. In {place}, read the structured fact instead, such as $facts['os']['family'] or $facts['networking']['fqdn'],
      or update that module. Until then, set `include_legacy_facts = true` in the puppet.conf of {node}.
    sample: "Evaluation Error: Unknown variable: '::osfamily'. (file: /code/modules/ntp/manifests/params.pp, line: 14, column: 8)"

  - reason: variable_unknown
    title: A variable is not set
    messages: ["Unknown variable: '{variable}'", "Undefined variable '{variable}'"]
    by: [variable]
    remedy: >-
      Check the spelling of ${variable} in {place}, and include the class that sets it first. If it is a fact, check that {node} has it, and read it from $facts.
      Puppet 8 makes this an error, where 7 went on with undef.
    sample: "Evaluation Error: Unknown variable: 'ntp::servers'. (file: /code/modules/ntp/manifests/config.pp, line: 4, column: 8)"

  - reason: value_undef
    title: The code uses a value that is undef
    messages: ["is not applicable to an Undef Value", "when right side is an Undef Value", "Got an Undef Value", "resulted in undef", "Comparison of: ...Undef...is not possible"]
    by: [file]
    remedy: >-
      A value in {place} is undef. Often it is a fact that {node} lacks, such as a legacy fact under Puppet 8: check with `puppet facts show`.
      If it may be missing, read it with dig or get, and give it a default.
    sample: "Evaluation Error: Operator '[]' is not applicable to an Undef Value. (file: /code/site/profile/manifests/base.pp, line: 4, column: 8)"

  - reason: string_indexed
    title: The code takes a string for a hash or a number
    messages: ["cannot be converted to Numeric", "A substring operation does not accept", "is not a hash or array when accessing it"]
    by: [file]
    remedy: >-
      A value in {place} is a string where the code expects a hash or a number. Check it in Hiera, or with `puppet facts show` on {node}.
      An agent of Puppet 3 sends every fact as a string, unless `stringify_facts` is false.
    sample: "Evaluation Error: The value 'family' cannot be converted to Numeric. (file: /code/site.pp, line: 4, column: 8)"

  - reason: variable_reassigned
    title: A variable is assigned twice
    messages: ["Cannot reassign variable '{variable}'", "Cannot reassign variable {variable}", "Cannot reassign built in (or already assigned) variable '{variable}'", "Attempt to assign to a reserved variable name: '{variable}'"]
    by: [file, variable]
    remedy: Give the second value in {place} another name than {variable}. At the top scope, a fact or a parameter from the classifier may have taken the name already.
    sample: "Evaluation Error: Cannot reassign variable '$port' (file: /code/modules/web/manifests/init.pp, line: 7, column: 9)"

  - reason: duplicate_declaration
    title: A resource is declared twice
    messages:
      - "Duplicate declaration: {resource...} is already declared at (file: {first}, line: {row})"
      - "Duplicate declaration: {resource...} is already declared in file {first}:{row};"
      - "Duplicate declaration: {resource...} is already declared"
      - "Duplicate definition: {resource...} is already defined"
    by: [resource]
    remedy: >-
      {resource} is declared in {first|one place}, and again in {place}. Keep one, or move it into a class that both include.
      A class can be declared with parameters only once, and before any include of it: give it its values through Hiera instead.
    sample: "Duplicate declaration: Package[curl] is already declared at (file: /code/modules/a/manifests/init.pp, line: 2); cannot redeclare (file: /code/modules/b/manifests/init.pp, line: 5)"

  - reason: duplicate_exported_resource
    title: Two nodes export the same resource
    messages: ["duplicate resource was found while collecting exported resources, with the type and title {resource...}]", "Another local or imported resource exists with the type and title {resource...}]"]
    by: [resource]
    remedy: >-
      Put the exporting node's certname into the resource's title. If one of the two is gone or was renamed, run `puppet node deactivate` with its old name, so that PuppetDB drops what it exported.
    sample: "A duplicate resource was found while collecting exported resources, with the type and title Sshkey[web01] on node mon01.example.com"

  - reason: resource_alias_conflict
    title: Two resources manage the same thing
    messages: ["Cannot alias {resource...} to ...; resource {other...} already declared"]
    by: [resource]
    remedy: "{resource} has another title than an earlier resource, but the same path or name. Keep one of the two. The error names where each is declared."
    sample: "Cannot alias File[motd] to [\"/etc/motd\"] at (file: /code/site.pp, line: 4); resource [\"File\", \"/etc/motd\"] already declared (file: /code/site.pp, line: 2)"

  - reason: parameter_unknown
    title: A class or a resource gets a parameter that it lacks
    messages: ["Class[{name}]: has no parameter named '{parameter}'", "has no parameter named '{parameter}'", "no parameter named '{parameter}'", "Invalid parameter {parameter} on", "Invalid parameter: '{parameter}'", "Invalid parameter {parameter}"]
    by: [name, parameter]
    remedy: >-
      Check the spelling of {parameter} in {place|the classifier}, and that the module's version in {environment} has it. If it does, the server holds the type of another environment:
      run `puppet generate types --environment {environment}`, and restart Puppet Server.
    sample: "Evaluation Error: Error while evaluating a Resource Statement, Class[Ntp]: has no parameter named 'server' (file: /code/site.pp, line: 4, column: 3)"

  - reason: parameter_missing
    title: A parameter has no value
    messages:
      - "Class[{name}]: ...expects a value for parameter '{parameter}'"
      - "{name}[...]: ...expects a value for parameter '{parameter}'"
      - "expects a value for parameter '{parameter}'"
      - "Must pass {parameter} to {name}"
    by: [name, parameter]
    remedy: >-
      Give {name|it} a value for {parameter}, in {place} or, for a class, in Hiera as CLASS::{parameter}. If the module's own data has one, the module may not cover this system, or need a newer Puppet. If yours has, a fact that chooses the node's files is empty or has another value:
      `puppet lookup KEY --node {node} --explain | runtrail check -` shows which.
    sample: "Evaluation Error: Error while evaluating a Function Call, Class[Ntp]: expects a value for parameter 'servers' (file: /code/site.pp, line: 4, column: 3)"

  - reason: function_arguments
    title: A function gets arguments that it does not take
    messages:
      - "Function Call, '{function}' parameter '...' expects"
      - "Function Call, '{function}' expects"
      - "Method call, '{function}' parameter '...' expects"
      - "Method call, '{function}' expects"
      - "The function '{function}' was called with arguments it does not accept"
      - "{function}(): Wrong number of arguments"
      - "Usage: {function}("
    by: [function, file]
    remedy: >-
      Look at what {place} passes to {function}. If that is undef, it likely comes from a Hiera key or a fact that {node} lacks, such as a legacy fact under Puppet 8.
      If the call is right, the function is of another version than its caller: match the two modules in the Puppetfile, and restart Puppet Server.
    sample: "Evaluation Error: Error while evaluating a Function Call, 'versioncmp' parameter 'a' expects a String value, got Undef (file: /code/modules/ntp/manifests/params.pp, line: 9, column: 8)"

  - reason: validation_failed
    title: A value fails a module's own check of its type
    messages: ["validate_{kind}(): ", "It looks to be a", "is not an absolute path", "assert_type(): "]
    by: [file]
    remedy: >-
      The check in {place} refuses what it was given. Correct that parameter where the class or the type is declared, or in Hiera.
      If another module passes it, the two are of versions that do not fit: update the module {calling_module}.
    sample: "Evaluation Error: Error while evaluating a Function Call, validate_re(): input needs to be a String, not a Hash (file: /code/modules/apt/manifests/key.pp, line: 62)"

  - reason: type_alias_unresolved
    title: A parameter's data type is not known
    messages: ["parameter '{parameter}' ...expects a Resource value"]
    by: [file, parameter]
    remedy: >-
      Puppet took the type of {parameter} for a resource type, because it found no such alias. Add or update the module that defines it in the Puppetfile, often puppetlabs/stdlib.
      Before 4.4, Puppet has no aliases at all.
    sample: "Evaluation Error: Error while evaluating a Resource Statement, Concat[/etc/motd]: parameter 'path' expects a Resource value, got String (file: /code/site.pp, line: 4)"

  - reason: parameter_wrong_type
    title: A parameter's value has the wrong type
    messages: ["{name}[...]: ...parameter '{parameter}' ...expects {wanted...}, got", "parameter '{parameter}' ...expects {wanted...}, got", "parameter '{parameter}' ...unrecognized key", "parameter '{parameter}' ...expects"]
    by: [name, parameter]
    remedy: >-
      Give {parameter} {wanted|a value of its type}, in {place} or in Hiera. Quotes turn a number or a Boolean into a string. Undef likely comes from a key or a fact that {node} lacks.
    sample: "Evaluation Error: Error while evaluating a Function Call, Class[Web]: parameter 'port' expects an Integer value, got String (file: /code/site.pp, line: 4, column: 3)"

  - reason: relationship_target_missing
    title: A relationship names a resource that is not in the catalog
    messages:
      - "Could not find resource '{resource...}' in parameter"
      - "Could not find resource '{resource...}' for relationship"
      - "Could not find dependency {resource...} for"
      - "Could not find dependent {resource...} for"
      - "because {resource...} doesn't seem to be in the catalog"
      - "Could not find resource(s) {resource...} for overriding"
      - "Failed to realize virtual resources {resource...}"
    by: [resource]
    remedy: Include the class that declares {resource} on {node}, or correct the reference in {place}. It must have that resource's exact title.
    sample: "Could not find resource 'Service[nginx]' in parameter 'notify' (file: /code/site/profile/manifests/web.pp, line: 9)"

  - reason: stage_missing
    title: A class is put in a stage that is not declared
    messages: ["Could not find stage {stage} specified by"]
    by: [stage]
    remedy: Declare the stage {stage} before {place}, or take `stage` off that class. For setup, runtime and deploy, `include stdlib::stages` does it.
    sample: "Could not find stage setup specified by Class[Db::Repo] (file: /code/modules/db/manifests/init.pp, line: 38)"

  - reason: attribute_set_twice
    title: A resource's attribute is set twice
    messages: ["Parameter '{parameter}' is already set on", "The attribute '{parameter}' has already been set", "Duplicate parameter '{parameter}' for", "Default already defined for"]
    by: [file, parameter]
    remedy: Set {parameter|the attribute} only once, in {place} or where the resource is declared. To override it from elsewhere, use a collector.
    sample: "Evaluation Error: The attribute 'mode' has already been set (file: /code/site.pp, line: 4, column: 3)"

  - reason: title_invalid
    title: A resource's title is empty, repeated or no string
    messages: ["Illegal title type", "Empty string title", "has already been used in this resource expression"]
    by: [file]
    remedy: The title in {place} must be a string, or an array of different strings. Look at the Hiera value or the fact that it comes from on {node}.
    sample: "Evaluation Error: Illegal title type at index 0. Expected String, got Hash (file: /code/site.pp, line: 4, column: 10)"

  - reason: operand_wrong_type
    title: An operator gets a value of the wrong type
    messages: ["Operator '...' is not applicable to", "Comparison of: ... is not possible", "match operand must result in"]
    by: [file]
    remedy: Convert the value in {place} to the type that the operator needs. A fact that looks like a number is often a string, so compare versions with versioncmp.
    sample: "Evaluation Error: Comparison of: String >= Integer, is not possible. (file: /code/site.pp, line: 4, column: 8)"

  - reason: node_not_matched
    title: No node block matches the node
    messages: ["Could not find node statement with name", "Could not find default node or by name"]
    remedy: Add a node block for {node} to the site.pp of {environment}, or a `node default {}`. Puppet wants a match as soon as there is any node block, also beside a classifier.
    sample: "Could not find node statement with name 'default' or 'web01.example.com' on node web01.example.com"

  - reason: template_not_found
    title: A template is missing
    messages: ["Could not find template '{name}'"]
    by: [name]
    remedy: >-
      Add the template {name} to the templates folder of the module {module} in {environment}, or correct its name in {place}. The name is MODULE/FILE, without "templates".
      If it is built from a fact, the node may have a value that nobody wrote a template for.
    sample: "Evaluation Error: Error while evaluating a Function Call, Could not find template 'ntp/FreeBSD.erb' (file: /code/modules/ntp/manifests/init.pp, line: 3, column: 9)"

  - reason: template_failed
    title: A template fails
    messages:
      - "Failed to parse template {template}: Filepath: {path} Line: {row} "
      - "Failed to parse template {template}:"
      - "(SyntaxError) {path}/templates/{template}:{row}: "
      - "Failed to parse inline template"
      - "Invalid EPP"
    by: [template, file]
    remedy: >-
      Look at line {row|that the error gives} of {template|the template}, which {place} calls. An error about nil means that a variable is not set there:
      check its spelling and scope, and whether it is a legacy fact, which Puppet 8 no longer sends.
    sample: "Failed to parse template ntp/ntp.conf.erb: Filepath: /code/modules/ntp/templates/ntp.conf.erb Line: 3 Detail: undefined method `each' for nil:NilClass (file: /code/modules/ntp/manifests/init.pp, line: 3)"

  - reason: module_file_missing
    title: A file that the code reads is missing on the server
    messages: ["Could not find any files from {name}"]
    by: [name]
    remedy: Add {name} to the files folder of its module on every compiler, or correct the name in {place}. The name is MODULE/FILE, without "files".
    sample: "Evaluation Error: Error while evaluating a Function Call, Could not find any files from ntp/keys (file: /code/modules/ntp/manifests/init.pp, line: 3, column: 9)"

  - reason: selector_unmatched
    title: A selector has no case for the node's value
    messages: ["No matching entry for selector parameter", "No matching value for selector param"]
    by: [file]
    remedy: Add a case for the value in the error to the selector in {place}, or a default. An empty value likely comes from a fact that {node} lacks, such as a legacy fact under Puppet 8.
    sample: "Evaluation Error: No matching entry for selector parameter with value 'Rocky' (file: /code/modules/ntp/manifests/params.pp, line: 3, column: 9)"

  - reason: agent_installation_broken
    title: The agent cannot load its own code
    from: [agent]
    messages: ["kernel_require.rb...cannot load such file -- {library} (LoadError)"]
    remedy: Install the agent's package again on {node}, since it lacks {library}. Check with `type -a puppet` that the command is the package's, and not that of another Ruby.
    sample: "kernel_require.rb:85:in `require': cannot load such file -- facter (LoadError)"

  - reason: ruby_library_missing
    title: A module's Ruby code needs a library that is missing
    from: [server, agent, resource]
    messages: ["cannot load such file -- {library}", "no such file to load -- {library}"]
    by: [library]
    remedy: >-
      Install what supplies {library}. If a module does, add it to the Puppetfile; if it is there, that module must load its own files with require_relative, or be updated. If a gem does, use `puppetserver gem install` and restart the server for an error of the server's,
      or the puppet_gem provider for one on the node.
    sample: "Could not autoload puppet/type/toml_setting: cannot load such file -- toml"

  - reason: ruby_too_new
    title: A module's Ruby code is too old for Puppet 8
    from: [server, agent, resource, fact]
    messages: ["undefined method ...exists?' for", "undefined method ...escape' for URI", "uninitialized constant ...PSON", "uninitialized constant ...Fixnum", "undefined method ...=~' for", "undefined method ...untaint' for"]
    by: [file, subject]
    remedy: The code uses something that Puppet 8 or its Ruby has dropped, such as File.exists? or PSON. Update the module that supplies it. `puppet agent --test --trace` shows its file.
    sample: "Could not autoload puppet/provider/acl/posix: undefined method `exists?' for File:Class"

  - reason: plugin_load_failed
    title: A type or a provider cannot be loaded
    messages: ["Could not autoload {plugin}:"]
    by: [plugin]
    remedy: >-
      Check that the module with {plugin} suits this version of Puppet, and that the modules it depends on are in {environment}.
      If two environments have different versions of it, run `puppet generate types` for each, and restart Puppet Server.
    sample: "Could not autoload puppet/type/firewall: uninitialized constant Puppet::ResourceApi"

  - reason: provider_unknown
    title: A resource names a provider that the agent lacks
    messages: ["Invalid {type} provider '{name}'"]
    by: [name]
    remedy: Add the module that has the provider {name} to {environment}, so that agents sync it. If it is there, check the spelling in {place}.
    sample: "Parameter provider failed on Package[git]: Invalid package provider 'chocolatey' (file: /code/site.pp, line: 7)"

  - reason: resource_value_invalid
    title: A resource has a value that its type refuses
    messages: ["Parameter {parameter} failed on {resource...}]: ", "Validation of {resource...}] failed: "]
    by: [file, parameter, words]
    remedy: Correct {parameter|the resource} in {place}, as the error says. The agent checks this before it applies anything, so this one value stops the whole run.
    sample: "Parameter mode failed on File[/etc/motd]: The file mode specification must be a string, not 'Integer' (file: /code/site.pp, line: 4)"

  - reason: invalid_encoding
    title: A text is not valid UTF-8
    from: [server, agent, resource]
    messages: ["invalid byte sequence in", "from ASCII-8BIT to UTF-8", "source sequence is illegal/malformed", "incompatible character encodings", "Failed to serialize Puppet::Resource::Catalog", "Could not render to json"]
    by: [file]
    remedy: >-
      Look for a binary file that is read with file() or template(), and use binary_file() or `source` for it. Otherwise save the manifest, data or fact as UTF-8,
      and start Puppet with a UTF-8 locale.
    sample: "Failed to serialize Puppet::Resource::Catalog for 'web01.example.com': Could not render to Puppet::Network::Format[rich_data_json]: source sequence is illegal/malformed utf-8"

  - reason: module_metadata_invalid
    title: A module's metadata.json is not valid
    messages: ["{name} has an invalid and unparsable metadata.json", "No {field} module metadata provided for {name}"]
    by: [name]
    remedy: Correct the metadata.json of the module {name} in {environment}. It must be valid JSON, with a name, version, author, license and source.
    sample: "ntp has an invalid and unparsable metadata.json file. The parse error: unexpected token"

  - reason: os_unsupported
    title: A module does not support the node's system
    from: [server]
    messages: ["Function Call, ...Unsupported ...os", "Function Call, ...Unsupported ...platform", "Function Call, ...Unsupported ...system", "Function Call, ...not supported on", "Function Call, ... os... not supported"]
    by: [file]
    remedy: >-
      The check in {place} refuses {node}. If the error names no system, the code reads a legacy fact: update the module {calling_module}, or set `include_legacy_facts = true` on the node.
      Otherwise get a version that supports this system, or keep the class off the node.
    sample: "Evaluation Error: Error while evaluating a Function Call, Unsupported osfamily: Suse (file: /code/modules/ntp/manifests/params.pp, line: 40, column: 7)"

  - reason: ruby_error
    title: A module's Ruby code fails
    from: [server, agent, resource]
    messages: ["undefined method", "undefined local variable or method", "uninitialized constant", "no implicit conversion of", "wrong number of arguments (", "can't convert {kind} into", "can't modify frozen", "stack level too deep"]
    by: [subject, file, words]
    remedy: >-
      A function, type or provider that {place} uses has met a value or a Puppet that it was not written for. An error about nil often means a parameter or a fact that is not set.
      Otherwise update its module, or the agent. The backtrace, in the server's log or from `puppet agent --test --trace`, names the file.
    sample: "Error 400 on SERVER: undefined method `module' for \"production\":String at /code/modules/collect/manifests/init.pp:59 on node web01"

  - reason: function_cannot_connect
    title: A function or a Hiera backend cannot reach its service
    from: [server]
    messages: ["Connection refused", "Failed to open TCP connection", "getaddrinfo", "execution expired", "Connection timed out", "No route to host", "PKIX path", "Read timed out"]
    by: [file]
    remedy: >-
      The compiler itself cannot reach the host in the error, which a function or a lookup in {place} asks, such as Vault or an inventory.
      Check that it is up, and reachable and trusted from every compiler. The code is not at fault.
    sample: "Evaluation Error: Error while evaluating a Function Call, Failed to open TCP connection to vault.example.com:8200 (file: /code/site.pp, line: 4, column: 3)"

  - reason: function_failed
    title: A function stops the compile
    from: [server]
    messages: ["Error while evaluating a Function Call, "]
    by: [file, words]
    remedy: >-
      Runtrail does not know this error. Read the call in {place}. If it is a fail(), its author is telling you which fact or Hiera value of {node} is not as expected.
      Otherwise the function, or something that it needs on the compiler, is at fault, and the server's log has its backtrace.
    sample: "Evaluation Error: Error while evaluating a Function Call, a database needs a backup target (file: /code/site/profile/manifests/db.pp, line: 4, column: 3)"
