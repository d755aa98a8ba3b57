chapter: Warnings to mend before Puppet 8 or OpenVox
from: [warning]
deprecated: true
reasons:
  - reason: unset_variable_read
    title: A manifest reads a variable that is not set
    messages: ["Unknown variable: '{name}'", "Undefined variable '{name}'; class"]
    by: [name, file]
    remedy: >-
      From Puppet 8 this fails the compile. Correct the name, or set the variable first. Read a fact as `$facts['os']['family']`,
      since Puppet 8 agents no longer send legacy facts such as osfamily.
    sample: "Unknown variable: '::osfamily'. (file: /etc/puppetlabs/code/environments/production/manifests/site.pp, line: 3, column: 6)"

  - reason: hash_key_repeated
    title: A hash has a key twice
    messages: ["The key '{name}' is declared more than once"]
    by: [name, file]
    remedy: From Puppet 8 this fails the compile. Until then the last value wins, so delete the earlier one.
    sample: "The key 'port' is declared more than once (file: /etc/puppetlabs/code/environments/production/manifests/site.pp, line: 7, column: 19)"

  - reason: string_used_as_number
    title: A string is used as a number
    messages: ["was automatically coerced to the numerical value", "function's auto conversion of"]
    by: [file]
    remedy: Convert it first, as in `Integer($value)`. From Puppet 8, arithmetic on a string fails the compile.
    sample: "The string '4' was automatically coerced to the numerical value 4 (file: /etc/puppetlabs/code/environments/production/manifests/site.pp, line: 2, column: 6)"

  - reason: hiera_config_old
    title: A hiera.yaml has an old version
    messages: ["{config}: Use of 'hiera.yaml' version ... is deprecated", "hiera.yaml version 3 found at"]
    by: [config]
    remedy: Rewrite the file as version 5. Puppet 8 no longer comes with Hiera 3, so a backend that was written for that needs replacing.
    sample: "/etc/puppetlabs/puppet/hiera.yaml: Use of 'hiera.yaml' version 3 is deprecated. It should be converted to version 5"

  - reason: hiera_function_old
    title: The code calls one of the hiera functions
    messages: ["The function '{name}' is deprecated in favor of using 'lookup'"]
    by: [name]
    remedy: >-
      Call `lookup` instead, with the merge `unique` for hiera_array and `hash` for hiera_hash. Puppet does not say where the call is,
      so search the code for its name.
    sample: "The function 'hiera' is deprecated in favor of using 'lookup'. See https://puppet.com/docs/puppet/7.23/deprecated_language.html"

  - reason: stdlib_function_old
    title: The code calls a function that stdlib 9 has removed
    messages: ["This method is deprecated, please use"]
    by: [words, file]
    remedy: Update the module that calls it, or replace the call as the message says. Puppet 8 needs stdlib 9, which no longer has these functions.
    sample: 'This method is deprecated, please use the stdlib validate_legacy function, with Stdlib::Compat::Bool. at ["/etc/puppetlabs/code/modules/ntp/manifests/init.pp", 12]:'

  - reason: stdlib_function_renamed
    title: The code calls a function of stdlib by its old name
    messages: ["This function is deprecated, please use {name} instead"]
    by: [name]
    remedy: Call it by the name in the message, or update the module that calls it.
    sample: 'This function is deprecated, please use stdlib::to_json instead. at ["/etc/puppetlabs/code/modules/app/manifests/init.pp", 4]:'

  - reason: setting_deprecated
    title: puppet.conf has a setting that is deprecated
    messages: ["Setting {name} is deprecated"]
    by: [name]
    remedy: Take the setting out of puppet.conf. `puppet config print --section agent` shows the values that are in force.
    sample: Setting 'pluginsync' is deprecated.

  - reason: source_permissions_deprecated
    title: A file takes its permissions from its source
    messages: ["The `source_permissions` parameter is deprecated"]
    by: [file]
    remedy: Take out `source_permissions`, and give the file its `owner`, `group` and `mode`.
    sample: "The `source_permissions` parameter is deprecated. Explicitly set `owner`, `group`, and `mode`."
