package config

import (
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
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

// SSLFlags say where Puppet keeps this host's certificate.
type SSLFlags struct {
	SSLDir      string `group:"Puppet's certificates" name:"ssldir" type:"path" placeholder:"DIR" help:"Puppet's ssldir. By default it is looked for in the usual places."`
	SSLCertname string `group:"Puppet's certificates" name:"ssl-certname" placeholder:"NAME" help:"Which certificate there is this host's, where there are several."`
	CRL         string `group:"Puppet's certificates" name:"crl" type:"path" placeholder:"FILE" help:"The CA's revocation list, which you then keep current. By default the server gets it from the CA."`
}

// SSL returns the flags' settings.
func (f SSLFlags) SSL() puppetssl.Settings {
	return puppetssl.Settings{Dir: f.SSLDir, Certname: f.SSLCertname, CRL: f.CRL}
}

// NATSFlags log in to a NATS of the site's own.
type NATSFlags struct {
	NATSCreds string `group:"Your own NATS" name:"nats-creds" type:"existingfile" placeholder:"FILE" help:"A credentials file, with a user's JWT and seed."`
	NATSNKey  string `group:"Your own NATS" name:"nats-nkey" type:"existingfile" placeholder:"FILE" help:"An NKey seed."`
	NATSCert  string `group:"Your own NATS" name:"nats-cert" and:"nats-pair" type:"existingfile" placeholder:"FILE" help:"A client certificate."`
	NATSKey   string `group:"Your own NATS" name:"nats-key" and:"nats-pair" type:"existingfile" placeholder:"FILE" help:"Its private key."`
	NATSCA    string `group:"Your own NATS" name:"nats-ca" type:"existingfile" placeholder:"FILE" help:"The CA of its certificate, in place of the system's."`
}

// NATSAt returns the address of the NATS at url.
func (f NATSFlags) NATSAt(url Secret) queue.Address {
	return queue.Address{URL: string(url), CredsFile: f.NATSCreds, NKeyFile: f.NATSNKey, CertFile: f.NATSCert, KeyFile: f.NATSKey, CAFile: f.NATSCA}
}
