# The program completes its own line. In zsh, run bashcompinit and then source this file.
complete -o default -C runtrail-shipper runtrail-shipper
