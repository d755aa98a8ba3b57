package config

import (
	"github.com/runtrail/runtrail/internal/input/redact"
)

// This file has the flags that several commands embed.

// LabelsFlag is the --labels flag, for the commands that read facts.
type LabelsFlag struct {
	Labels []string `placeholder:"FACT" help:"Facts to keep as a node's labels, beside its OS name, family and release: role,datacenter,networking.domain."`
}

// RedactFlags say what to take out of reports.
type RedactFlags struct {
	Redact      []redact.Pattern `group:"Secrets in reports" sep:"none" placeholder:"REGEXP" help:"Replace whatever matches with [redacted] too, beside the secrets that Runtrail knows: 'ACME-[0-9]{12}'. Give it once for each pattern."`
	KeepSecrets bool             `group:"Secrets in reports" help:"Keep the passwords, tokens and private keys that are otherwise redacted. The shipper and the server both need it."`
	KeepDiffs   bool             `group:"Secrets in reports" help:"Keep the diffs of changed files, which are otherwise dropped. The shipper and the server both need it."`
}

// Redaction returns the flags' rules.
func (f RedactFlags) Redaction() redact.Rules {
	return redact.Rules{KeepDiffs: f.KeepDiffs, KeepSecrets: f.KeepSecrets, Patterns: f.Redact}
}
