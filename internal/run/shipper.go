package run

import (
	"errors"
	"time"
)

// Shipper is what a shipper has not been able to deliver. It replaces what that shipper said before.
type Shipper struct {
	// Certname is the name of the shipper's certificate, or else of its host.
	Certname string    `json:"certname"`
	Spool    string    `json:"spool"`
	SentAt   time.Time `json:"sent_at"`
	// Dropped counts the reports that the agent replaced while the spool could not take them.
	Dropped       uint64    `json:"dropped,omitzero"`
	LastDroppedAt time.Time `json:"last_dropped_at,omitzero"`
	// UnsentFiles counts the files that are set aside or unreadable, and Unsent has the first of them.
	UnsentFiles uint64       `json:"unsent_files,omitzero"`
	Unsent      []UnsentFile `json:"unsent,omitempty"`
}

// UnsentFile is a spool file that is set aside, or a report that cannot be read.
type UnsentFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Validate says why it cannot be stored, if it cannot.
func (s *Shipper) Validate() error {
	if KnownTime(s.SentAt) == nil {
		return errors.New("its time is not between 1970 and 2099")
	}
	return ValidateCertname(s.Certname)
}
