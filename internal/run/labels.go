package run

import (
	"errors"
	"time"
)

// Labels is the few facts that describe a node, as they were at one time.
type Labels struct {
	Certname    string    `json:"certname"`
	CollectedAt time.Time `json:"collected_at"`
	// Values is keyed by the fact's dotted name. A fact that was looked for and
	// not found is there as "", which takes an older value away.
	Values map[string]string `json:"values"`
}

// Validate says why the labels cannot be stored, if they cannot.
func (l *Labels) Validate() error {
	if err := ValidateCertname(l.Certname); err != nil {
		return err
	}
	if KnownTime(l.CollectedAt) == nil {
		return errors.New("its facts have no time between 1970 and 2099")
	}
	if len(l.Values) == 0 {
		return errors.New("it has no labels")
	}
	return nil
}
