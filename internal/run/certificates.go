package run

import (
	"errors"
	"time"
)

// Values of [Certificate.Kind].
const (
	OwnCertificate = "node"
	CACertificate  = "ca"
	RevocationList = "crl"
)

// Certificates says when those of one host expire.
type Certificates struct {
	Certname string    `json:"certname"`
	ReadAt   time.Time `json:"read_at"`
	// All has at most one of each kind.
	All []Certificate `json:"all"`
}

// Certificate is the first to expire of those in one file. A revocation list expires when its next update is due.
type Certificate struct {
	Kind string `json:"kind" ch:"kind"`
	// Subject is its common name, or that of a list's issuer.
	Subject   string    `json:"subject" ch:"subject"`
	ValidFrom time.Time `json:"valid_from" ch:"valid_from"`
	ExpiresAt time.Time `json:"expires_at" ch:"expires_at"`
	// WrittenAt is the file's time, from which on the host has used it.
	WrittenAt time.Time `json:"written_at" ch:"written_at"`
	// RenewSeconds is the agent's hostcert_renewal_interval, if its puppet.conf sets one.
	RenewSeconds uint32 `json:"renew_seconds,omitzero" ch:"renew_seconds"`
}

// Validate says why they cannot be stored, if they cannot.
func (c *Certificates) Validate() error {
	for _, one := range c.All {
		for _, t := range []time.Time{c.ReadAt, one.ValidFrom, one.ExpiresAt, one.WrittenAt} {
			if KnownTime(t) == nil {
				return errors.New("a time of it is not between 1970 and 2099")
			}
		}
	}
	return ValidateCertname(c.Certname)
}
