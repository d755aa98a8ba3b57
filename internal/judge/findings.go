package judge

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/rows"
	"github.com/runtrail/runtrail/migrations/views"
)

// comparison is some kinds of finding, for some nodes or else for the whole fleet.
type comparison struct {
	Kinds []views.Detection
	// Nodes has those of all the kinds, and NodesOf each kind's own.
	Nodes   []string
	NodesOf map[string][]string
}

func (c comparison) covers(f rows.Finding) bool {
	_, isAsked := slices.BinarySearch(c.NodesOf[f.Kind], f.Certname)
	return f.Compared && (isAsked || c.Nodes == nil && slices.ContainsFunc(c.Kinds, func(d views.Detection) bool { return d.Kind == f.Kind }))
}

// changed is told of each run whose findings are about to change.
type changed func(certname string, started, received time.Time)

// judgeFindings brings the findings about single nodes up to date, after the nodes' runs from since on have changed.
// Planning a view costs far more than reading a node's runs, so it first asks which kinds are worth it.
func (db database) judgeFindings(ctx context.Context, certnames []string, since time.Time, tell changed) error {
	if !since.Before(endOfTime) {
		return nil
	}
	all := slices.DeleteFunc(slices.Clone(views.Detections()), func(d views.Detection) bool { return d.OfFleet })
	suspects, err := selectRows[struct {
		Kind      string   `ch:"kind"`
		Certnames []string `ch:"certnames"`
	}](ctx, db, "suspects.sql", comparison{Kinds: all, Nodes: certnames}, later(since, startOfTime), endOfTime)
	if err != nil {
		return err
	}
	var (
		picked = comparison{NodesOf: map[string][]string{}}
		reach  time.Duration
		byKind = map[string][]string{}
	)
	for _, of := range suspects {
		byKind[of.Kind] = of.Certnames
	}
	if previewing := byKind["preview"]; previewing != nil {
		if err := db.markPreviews(ctx, previewing, later(since, startOfTime), tell); err != nil {
			return err
		}
	}
	if withOwn := byKind[""]; withOwn != nil {
		if err := db.takeBackPoorerCopies(ctx, withOwn, since, tell); err != nil {
			return err
		}
	}
	for _, d := range all {
		nodes := byKind[d.Kind]
		if d.JudgedWith != "" {
			nodes = slices.Concat(nodes, byKind[d.JudgedWith])
		}
		if len(nodes) > 0 {
			picked.Kinds, picked.Nodes, reach = append(picked.Kinds, d), append(picked.Nodes, nodes...), max(reach, d.Reach)
			picked.NodesOf[d.Kind] = slices.Compact(slices.Sorted(slices.Values(nodes)))
		}
	}
	if len(picked.Kinds) == 0 {
		return nil
	}
	picked.Nodes = slices.Compact(slices.Sorted(slices.Values(picked.Nodes)))
	return db.compare(ctx, picked, reachBack(since, reach), endOfTime, tell)
}

// takeBackPoorerCopies leaves each row its version, so that a still fuller copy's can replace it.
func (db database) takeBackPoorerCopies(ctx context.Context, certnames []string, since time.Time, tell changed) error {
	outdone, err := selectRows[rows.Finding](ctx, db, "copies.sql", certnames, since, endOfTime)
	if err != nil {
		return err
	}
	var writes []*rows.Finding
	for _, f := range outdone {
		f.Holds, writes = false, append(writes, &f)
	}
	return db.storeFindings(ctx, writes, tell)
}

// found is a row of findings.sql: a finding with its run, and without its problem.
type found struct {
	rows.Finding
	// About is the finding's own message.
	About string `ch:"about"`
	// Alone means that the run's own diagnosis has the kind too.
	Alone bool `ch:"alone"`
	// These are of its run, for the remedy.
	CatalogSource      string   `ch:"catalog_source"`
	SyncedEnvironments []string `ch:"synced_environments"`
	PluginsRestored    uint32   `ch:"plugins_restored"`
}

// compare asks the views, and stores what differs from the stored findings.
func (db database) compare(ctx context.Context, c comparison, since, until time.Time, tell changed) error {
	now, err := selectRows[found](ctx, db, "findings.sql", c, since, until)
	if err != nil {
		return err
	}
	ownSince := endOfTime
	for _, f := range now {
		ownSince = earlier(ownSince, f.explainingRun().Second)
	}
	stored, err := selectRows[rows.Finding](ctx, db, "stored_findings.sql", struct {
		comparison
		OwnSince int64
	}{c, ownSince.Unix()}, since, until)
	if err != nil {
		return err
	}
	own := map[run.ID][]diagnose.Symptom{}
	before := map[rows.FindingKey]rows.Finding{}
	for _, f := range stored {
		if c.covers(f) {
			before[f.Key()] = f
		} else if !f.Compared {
			own[f.Key().ID] = append(own[f.Key().ID], f.Symptom)
		}
	}
	putUnderProblems(now, own)
	return db.storeFindings(ctx, differences(before, now), tell)
}

func (db database) storeFindings(ctx context.Context, writes []*rows.Finding, tell changed) error {
	for _, f := range writes {
		f.StoredAt = time.Now()
		tell(f.Certname, f.StartedSecond, f.ReceivedAt)
	}
	return store.Insert(ctx, db, "stored_findings", writes)
}

// differences returns the rows that turn the one into the other. Each has the next version of the row that it replaces.
func differences(before map[rows.FindingKey]rows.Finding, now []found) (writes []*rows.Finding) {
	for i := range now {
		f := &now[i].Finding
		old := before[f.Key()]
		delete(before, f.Key())
		if f.Version, f.StoredAt = old.Version, old.StoredAt; !reflect.DeepEqual(*f, old) {
			f.Version++
			writes = append(writes, f)
		}
	}
	for _, gone := range before {
		if gone.Holds {
			gone.Holds, gone.Version = false, gone.Version+1
			writes = append(writes, &gone)
		}
	}
	return writes
}
