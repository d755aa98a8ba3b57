package removal

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
)

// Erase removes all that is stored of the nodes, or without write only counts it.
func (r *Remover) Erase(ctx context.Context, certnames []string, write bool) (api.Removal, error) {
	var fields [][]byte
	for _, certname := range certnames {
		quoted := bytes.NewBufferString(`"certname":`)
		encoder := json.NewEncoder(quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(certname) // A string cannot fail.
		fields = append(fields, bytes.TrimSpace(quoted.Bytes()))
	}
	return r.do(ctx, job{
		setAside: ingest.Sifting{Reword: redact.WithoutNodes(certnames), Unwanted: func(sender string, record []byte) bool {
			if sender != "" {
				return slices.Contains(certnames, sender)
			}
			return slices.ContainsFunc(fields, func(field []byte) bool { return bytes.Contains(record, field) })
		}},
		inStore: func(ctx context.Context, found *api.Removal, write bool) (alert.Removal, error) {
			return alert.Removal{Certnames: certnames}, (&erasure{Remover: r, certnames: certnames, ofNodes: amongNodes(certnames)}).run(ctx, found, write)
		},
	}, write)
}

// amongNodes has no name in it, because ClickHouse keeps the text of a deletion in a file.
func amongNodes(certnames []string) string {
	return "hex(SHA256(certname)) IN ('" + strings.Join(policy.NodeHashes(certnames...), "', '") + "')"
}

type erasure struct {
	*Remover
	certnames []string
	ofNodes   string
	// until is the last arrival that goes. A run that comes meanwhile stays, with its findings.
	until time.Time
}

func (e *erasure) run(ctx context.Context, found *api.Removal, write bool) error {
	var (
		earliest time.Time
		runs     uint64
	)
	err := e.DB.QueryRow(ctx, "SELECT count(), ifNull(minOrNull(started_second), now()), greatest(max(received_at), now()) FROM stored_runs FINAL WHERE "+e.ofNodes).
		Scan(&runs, &earliest, &e.until)
	if err != nil {
		return err
	}
	tables, err := e.tables(ctx)
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(t store.Table) bool { return !t.ByNode })
	found.Runs = int(runs)
	if err := e.count(ctx, tables, found); err != nil || !write {
		return err
	}
	if err := policy.NoteErased(ctx, e.DB, found.Nodes); err != nil {
		return err
	}
	if err := e.reword(ctx); err != nil {
		return err
	}
	// The judge may be about to write what it has read. Its next pass waits for that one, so a second round finds all.
	if err := e.delete(ctx, tables, "true"); err != nil {
		return err
	}
	if err := e.Judge.Finish(ctx, earliest); err != nil {
		return err
	}
	return e.delete(ctx, tables, "last_received_at <= "+store.Time(e.until))
}

// reword takes the names out of the texts that belong to no node.
func (e *erasure) reword(ctx context.Context) error {
	without, texts := redact.WithoutNodes(e.certnames), storeScrub{DB: e.DB, Write: true, Changed: func(string, []string, []string) {}}
	if err := texts.rewordRefusals(ctx, without); err != nil {
		return err
	}
	return texts.rewordCompiles(ctx, "certname = ''", func(lines []run.Log) []run.Log {
		for i, line := range lines {
			lines[i].Source, lines[i].Message = without(line.Source), without(line.Message)
		}
		return lines
	})
}

// count leaves out of the records those that are worked out from others.
func (e *erasure) count(ctx context.Context, tables []store.Table, found *api.Removal) error {
	for _, t := range tables {
		var (
			rows      uint64
			certnames []string
		)
		if err := e.DB.QueryRow(ctx, "SELECT count(), groupUniqArray(toString(certname)) FROM "+t.Name+" FINAL WHERE "+e.ofNodes).Scan(&rows, &certnames); err != nil {
			return err
		}
		if found.Nodes = append(found.Nodes, certnames...); t.Name == compilesTable || !t.ByRun && !slices.Contains([]string{nodesTable, evidenceTable, "stored_variables"}, t.Name) {
			found.Records += int(rows)
		}
	}
	slices.Sort(found.Nodes)
	found.Nodes = slices.Compact(found.Nodes)
	erasures, err := policy.ReadErasures(ctx, e.DB, e.certnames)
	for _, certname := range e.certnames {
		if erasures.Cover(certname, time.Time{}) && !slices.Contains(found.Nodes, certname) {
			found.Erased = append(found.Erased, certname)
		}
	}
	return err
}

// delete takes a condition for the nodes' summaries.
func (e *erasure) delete(ctx context.Context, tables []store.Table, ofSummaries string) error {
	for _, t := range tables {
		condition := e.ofNodes
		if t.ByRun {
			condition += " AND received_at <= " + store.Time(e.until)
		} else if t.Name == nodesTable {
			condition += " AND " + ofSummaries
		}
		if err := e.deleteRows(ctx, t.Name, condition); err != nil {
			return err
		}
	}
	return nil
}
