package server

import (
	"errors"
	"log/slog"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/migrations"
)

// Role is the part of the work that a process does. Each takes runs over HTTP.
type Role int

const (
	// Everything migrates, ingests and shows.
	Everything Role = iota
	// Ingest moves runs from the queue to the store, judges them, and removes the old ones.
	Ingest
	// Web has the pages, the API and the alerts.
	Web
)

// Config is described by the flags of "runtrail serve".
type Config struct {
	Role Role
	// NoIngest leaves new runs in the queue.
	NoIngest bool

	DataDir                    string
	Retention, RetentionNotice time.Duration
	Redaction                  redact.Rules

	Listen                   string
	TLSCert, TLSKey          string
	Hosts                    []string
	Access                   access.Settings
	AllowUnauthenticatedHTTP bool

	Policy policy.Policy
	// AcceptedFile, if set, is followed for the policy's accepted findings.
	AcceptedFile string
	// GitURL is the control repository's page, or empty.
	GitURL string

	Alerts alert.Settings
	// TraceRuns exports each run as a trace of its own.
	TraceRuns bool

	NATS                     queue.Address
	NATSReplicas             int
	NATSListen               string
	SSL                      puppetssl.Settings
	Relays                   []string
	AllowUnauthenticatedNATS bool

	ClickHouseURL       string
	Layout              migrations.Layout
	ClickHouseReaderURL string
	ClickHouseLibrary   string
	AllowUnconfinedSQL  bool

	// Simulated labels every page as showing made-up data.
	Simulated bool
	// Simulating, unless nil, says what share of the demo's history is stored.
	Simulating func() float64
	Log        *slog.Logger
}

// readFiles completes the policy, and returns the alert rules.
func (c *Config) readFiles() (rules alert.File, err error) {
	if address, ok := api.ParseURL(c.GitURL); c.GitURL != "" && (!ok || address.User != nil) {
		return rules, errors.New("--git-url must be the address of a page, with no password, such as https://git.example.com/ops/control")
	}
	if c.AcceptedFile != "" {
		if c.Policy.Accepted, err = policy.ReadAccepted(c.AcceptedFile); err != nil {
			return rules, err
		}
	}
	return c.Alerts.Read()
}
