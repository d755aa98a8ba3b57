package run

import (
	"errors"
	"time"
)

// Heartbeat is a shipper's word that its host is up, with the state of the agent.
type Heartbeat struct {
	Certname string `json:"certname" ch:"certname"`
	// SentAt is by the node's clock.
	SentAt time.Time `json:"sent_at" ch:"sent_at"`
	// EverySeconds is when to expect the next, or 0 from a shipper that runs now and then.
	EverySeconds   uint32 `json:"every_seconds,omitzero" ch:"every_seconds"`
	Disabled       bool   `json:"disabled,omitzero" ch:"disabled"`
	DisabledReason string `json:"disabled_reason,omitempty" ch:"disabled_reason"`
	// DisabledAt is by the node's clock. An older shipper does not send it.
	DisabledAt *time.Time `json:"disabled_at,omitempty" ch:"disabled_at"`
	// RunningSeconds is how long a run has held the agent's lock.
	RunningSeconds uint32 `json:"running_seconds,omitzero" ch:"running_seconds"`
}

// Validate says why the heartbeat cannot be stored, if it cannot.
func (h *Heartbeat) Validate() error {
	if KnownTime(h.SentAt) == nil || h.DisabledAt != nil && KnownTime(*h.DisabledAt) == nil {
		return errors.New("its time is not between 1970 and 2099")
	}
	return ValidateCertname(h.Certname)
}
