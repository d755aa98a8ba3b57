package alert

import (
	"errors"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/server/api"
)

// Settings are described by the flags of "runtrail serve".
type Settings struct {
	// File is empty for the built-in rules.
	File string
	// Interval is zero to evaluate nothing.
	Interval      time.Duration
	Alertmanagers []string
	Webhook       string
	ExternalURL   string
}

// Read checks the settings, and returns the rules. Its errors repeat no address, since one can hold a secret.
func (s Settings) Read() (File, error) {
	if s.Interval > 0 && s.Interval < 100*time.Millisecond {
		return File{}, errors.New("--rules-interval must be at least 100ms, or 0 to run no rules")
	}
	for flag, addresses := range map[string][]string{"--alertmanager": s.Alertmanagers, "--webhook": {s.Webhook}, "--external-url": {s.ExternalURL}} {
		for _, address := range addresses {
			if _, ok := api.ParseURL(address); !ok && address != "" {
				return File{}, fmt.Errorf("%s must be a URL that begins with http:// or https://", flag)
			}
		}
	}
	return ReadFile(s.File)
}
