chapter: Hiera
from: [server]
of_code: true
reasons:
  - reason: eyaml_key_unreadable
    title: The server cannot read its eyaml key
    messages:
      - "No such file or directory ...- {key}.pkcs7.pem"
      - "Permission denied ...- {key}.pkcs7.pem"
      - "No such file or directory ...- {key}/eyaml/"
      - "Permission denied ...- {key}/eyaml/"
      - "hiera-eyaml backend error ...Permission denied"
      - "hiera-eyaml backend error ...No such file"
      - "hiera-eyaml backend error ...does not exist"
      - "pkcs7_private_key is not defined"
    remedy: >-
      Put the eyaml key pair where `pkcs7_private_key` and `pkcs7_public_key` in hiera.yaml say, on every compiler. Let the server's puppet user read both files
      and enter each folder above them, since a folder that is closed also gives "No such file". The code is not at fault.
    sample: "Evaluation Error: Error while evaluating a Function Call, Permission denied - /etc/puppetlabs/puppet/keys/private_key.pkcs7.pem"

  - reason: eyaml_wrong_key
    title: An eyaml value cannot be decrypted
    messages:
      - "hiera-eyaml backend error decrypting ... when looking up {key} in {data}. Error was"
      - "hiera-eyaml backend error"
      - "PKCS7[Method"
      - "Could not parse the PKCS7"
      - "no recipient matches certificate"
    by: [key]
    remedy: >-
      The value of {key|the key} in {data|the eyaml file} was encrypted for another key pair, or was damaged in copying. Check that `pkcs7_private_key` in hiera.yaml names the right private key on
      every compiler. If it does, encrypt the value again with the server's public key.
    sample: "Lookup of key 'db::password' failed: hiera-eyaml backend error decrypting ENC[PKCS7,MIIB] when looking up db::password in /data/common.eyaml. Error was PKCS7[Method: 112, Reason: 115, Data: null]"

  - reason: hiera_backend_missing
    title: The server lacks a Hiera backend
    messages:
      - "Lookup using eyaml lookup_key function is only supported when the hiera_{name} library is present"
      - "cannot load such file -- hiera/backend/{name}_backend"
      - "Unable to find '{kind}' function named '{name}'"
      - "Unable to load Hiera 3 backend '{name}'"
      - "Cannot load backend {name}"
    by: [name]
    remedy: >-
      Check the spelling of {name} in hiera.yaml. Then install it on every compiler and restart the server: a module through the Puppetfile,
      or a gem with `puppetserver gem install`, such as hiera-eyaml. The agent's own gems do not count.
    sample: "Evaluation Error: Error while evaluating a Function Call, Unable to find 'lookup_key' function named 'hiera_vault' (file: /code/hiera.yaml)"

  - reason: hiera_config_invalid
    title: A hiera.yaml is not valid
    messages:
      - "The Lookup Configuration at '{config}' has wrong type"
      - "({config}hiera.yaml): "
      - "hiera.yaml version 3 cannot be used"
      - "does not support hiera.yaml version"
      - "Hierarchy name '...' defined more than once"
      - "can be defined in hierarchy '"
      - "must be defined in hierarchy '"
    by: [words]
    remedy: Correct the hiera.yaml that the error names. `puppet lookup --environment {environment} --explain KEY` on the server reads it in the same way.
    sample: "The Lookup Configuration at '/code/production/hiera.yaml' has wrong type, entry 'hierarchy' index 0 unrecognized key 'pahts'"

  - reason: hiera_data_invalid
    title: A Hiera data file does not parse
    messages:
      - "Unable to parse ({data}): ... at line {row} column"
      - "({data}): ... at line {row} column"
      - "Unable to parse ({data})"
      - "{data}: file does not contain a valid yaml hash"
      - "Psych::SyntaxError"
      - "Unable to parse ...alias"
    by: [data]
    remedy: Correct the YAML in {data|the data file}, at or just above line {row|that the error gives}. A tab, a wrong indent, or a value that begins with % or * and has no quotes is the usual fault.
    sample: "Evaluation Error: Error while evaluating a Function Call, Unable to parse (/code/data/common.yaml): did not find expected key while parsing a block mapping at line 4 column 1"

  - reason: hiera_lookup_loop
    title: Hiera values refer to each other in a loop
    messages: ["Recursive lookup detected in [{keys...}]", "Interpolation loop", "Detected in [{keys...}]"]
    by: [keys]
    remedy: Take the interpolation out of one of these keys, so that none needs its own value ({keys|the error lists them}).
    sample: "Evaluation Error: Error while evaluating a Function Call, Recursive lookup detected in [site::name, site::title]"

  - reason: hiera_variable_empty
    title: A variable in Hiera's hierarchy is empty
    messages: ["Interpolation failed with '{variable}', but compilation continuing", "Undefined variable '{variable}'; (file & line not available)"]
    by: [variable]
    remedy: >-
      Hiera passes over the level with {variable}, so common data answers. Correct its name in hiera.yaml, as in facts.os.family, or give the nodes that fact.
      `puppet lookup KEY --node NODE --explain | runtrail check -` shows which level it is.
    sample: "Interpolation failed with '::zone', but compilation continuing;"

  - reason: hiera_key_missing
    title: A Hiera key has no value
    messages:
      - "did not find a value for the name '{key}'"
      - "did not find a value for any of the names [{key...}]"
      - "Could not find data item {key} in"
    by: [key]
    remedy: >-
      Add {key} to Hiera, or give the lookup in {place} a default. If it is there, a fact that chooses the node's files is empty or has another value:
      `puppet lookup {key} --node {node} --explain | runtrail check -` shows which.
    remedy_for_puppet_3: Add {key} to Hiera, or check the facts that choose this node's files. `hiera --debug {key}` on the server shows which are tried.
    sample: "Evaluation Error: Error while evaluating a Function Call, Function lookup() did not find a value for the name 'db::host'"

  - reason: hiera_value_wrong_type
    title: A Hiera value has the wrong type
    messages: ["Found value has wrong type", "Hiera type mismatch", "Value for key '{key}'... has wrong type"]
    by: [file, key]
    remedy: Make the value in Hiera the type that the lookup in {place} asks for, at every level that is merged. Quotes turn a number or a Boolean into a string.
    sample: "Evaluation Error: Error while evaluating a Function Call, Found value has wrong type, expects an Array value, got String"
