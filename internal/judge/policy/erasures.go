package policy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// erasure is a row of stored_erasures.
type erasure struct {
	NodeHash string    `ch:"node_hash"`
	ErasedAt time.Time `ch:"erased_at"`
}

// NodeHashes stand for nodes whose names must not stay behind. Each is ClickHouse's hex(SHA256(certname)).
func NodeHashes(certnames ...string) []string {
	hashes := make([]string, len(certnames))
	for i, certname := range certnames {
		hashes[i] = fmt.Sprintf("%X", sha256.Sum256([]byte(certname)))
	}
	return hashes
}

// NoteErased records that all of these nodes' past is unwanted.
func NoteErased(ctx context.Context, db clickhouse.Conn, certnames []string) error {
	var rows []*erasure
	for _, hash := range NodeHashes(certnames...) {
		rows = append(rows, &erasure{hash, time.Now()})
	}
	return store.Insert(ctx, db, "stored_erasures", rows)
}

// Erasures has when some nodes were last erased, by their hashes.
type Erasures map[string]time.Time

// ReadErasures returns those of the nodes.
func ReadErasures(ctx context.Context, db clickhouse.Conn, certnames []string) (Erasures, error) {
	if len(certnames) == 0 {
		return nil, nil
	}
	var rows []erasure
	err := db.Select(ctx, &rows, "SELECT node_hash, erased_at FROM stored_erasures FINAL WHERE node_hash IN ?", NodeHashes(certnames...))
	erasures := Erasures{}
	for _, row := range rows {
		erasures[row.NodeHash] = row.ErasedAt
	}
	return erasures, err
}

// Cover reports whether the node has been erased since that time.
func (e Erasures) Cover(certname string, at time.Time) bool {
	return len(e) > 0 && at.Before(e[NodeHashes(certname)[0]])
}
