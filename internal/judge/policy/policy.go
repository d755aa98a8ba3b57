// Package policy holds what a site tells Runtrail to expect of its fleet. The store
// keeps a copy, so that the views, and with them pages and queries alike, go by it.
package policy

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/base/reload"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	labelPrefix  = "labels."
	pollInterval = 2 * time.Second
)

// Policy is described by the flags of "runtrail serve".
type Policy struct {
	// NodeTTL is how long a node may go unheard before it retires. Zero is for ever.
	NodeTTL    time.Duration
	ShortLived []Match
	Accepted   []Acceptance
}

// Match has a pattern for each field that it names, and all of them must fit.
type Match map[string]string

// UnmarshalText reads a pattern for the certname, or LABEL=PATTERN.
func (m *Match) UnmarshalText(text []byte) error {
	label, pattern, isLabel := strings.Cut(string(text), "=")
	switch {
	case label == "":
		return fmt.Errorf("%q is neither a pattern for a node's name, such as ci-*, nor one for a label, such as role=ci", text)
	case isLabel:
		*m = Match{labelPrefix + label: pattern}
	default:
		*m = Match{"certname": label}
	}
	return nil
}

func (m Match) String() string {
	var terms []string
	for _, field := range slices.Sorted(maps.Keys(m)) {
		terms = append(terms, field+" = "+m[field])
	}
	return strings.Join(terms, ", ")
}

// Acceptance keeps the findings that match out of health and alerts, until it expires.
type Acceptance struct {
	Match   Match
	Reason  string
	Expires time.Time
}

// Watch returns the file from which the accepted findings were read.
func (p Policy) Watch(acceptedFile string, log *slog.Logger) *reload.Files[[]Acceptance] {
	return reload.From(p.Accepted, log, "the accepted findings", func() ([]Acceptance, error) { return ReadAccepted(acceptedFile) }, acceptedFile)
}

// Follow stores the policy again whenever the file of accepted findings changes,
// until ctx ends. A file with a mistake changes nothing.
func (p Policy) Follow(ctx context.Context, db clickhouse.Conn, file *reload.Files[[]Acceptance], log *slog.Logger) {
	complaints := telemetry.Complainer{Grave: true}
	for stored := p.Accepted; pace.Sleep(ctx, pollInterval); {
		var err error
		if p.Accepted = file.Current(); !reflect.DeepEqual(p.Accepted, stored) {
			if err = p.Store(ctx, db); err == nil {
				stored = p.Accepted
				log.Info("read the accepted findings again", "entries", len(stored))
			}
		}
		if ctx.Err() == nil {
			complaints.About(log, "keeping the accepted findings as they were", err)
		}
	}
}
