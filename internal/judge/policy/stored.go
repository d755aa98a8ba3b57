package policy

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// row is the row of stored_policy.
type row struct {
	NodeTTLSeconds uint64             `ch:"node_ttl_seconds"`
	ShortLived     []storedMatch      `ch:"short_lived"`
	Accepted       []storedAcceptance `ch:"accepted"`
	WrittenAt      time.Time          `ch:"written_at"`
}

type storedMatch struct {
	Fields   []string `ch:"fields"`
	Patterns []string `ch:"patterns"`
}

type storedAcceptance struct {
	Fields   []string  `ch:"fields"`
	Patterns []string  `ch:"patterns"`
	Wording  string    `ch:"wording"`
	Reason   string    `ch:"reason"`
	Expires  time.Time `ch:"expires"`
}

// Store replaces the policy that the views go by.
func (p Policy) Store(ctx context.Context, db clickhouse.Conn) error {
	stored := row{NodeTTLSeconds: uint64(p.NodeTTL.Seconds()), WrittenAt: time.Now()}
	for _, match := range p.ShortLived {
		stored.ShortLived = append(stored.ShortLived, match.stored())
	}
	for _, a := range p.Accepted {
		match := a.Match.stored()
		stored.Accepted = append(stored.Accepted, storedAcceptance{match.Fields, match.Patterns, a.Match.String(), a.Reason, a.Expires})
	}
	return store.Insert(ctx, db, "stored_policy", []*row{&stored})
}

func (m Match) stored() (s storedMatch) {
	for field, glob := range m {
		s.Fields, s.Patterns = append(s.Fields, field), append(s.Patterns, store.Like(glob))
	}
	return s
}
