# The program completes its own line.
complete --command runtrail --arguments '(env COMP_LINE=(commandline --cut-at-cursor --current-process) runtrail)'
