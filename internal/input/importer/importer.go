// Package importer sends what it reads to a Runtrail server, and counts the outcome.
package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server/api"
)

// Counts says what became of the input.
type Counts struct {
	api.ImportCounts
	Unreadable int
}

func (c Counts) String() string {
	text := fmt.Sprintf("%s stored, %s already known, %s too old, %s unreadable",
		human.Number(c.Stored), human.Number(c.Known), human.Number(c.TooOld), human.Number(c.Unreadable))
	if c.Labelled > 0 {
		text += "; labels for " + human.Count(c.Labelled, "node")
	}
	if c.Logged > 0 {
		text += "; " + human.Count(c.Logged, "line") + " of Puppet Server's log"
	}
	return text
}

// Importer gathers records into batches. One batch is on its way while the next
// fills, and only one, so that a run which comes twice is counted once.
type Importer struct {
	client *api.Client
	// reject is told of each input that cannot be stored.
	reject func(origin string, reason error)

	filling batch
	sending chan outcome
	counts  Counts
	// since is the earliest time from which findings must be worked out again, or nil if none need be.
	since *time.Time
}

type batch struct {
	body    queue.Batch
	origins []string
}

type outcome struct {
	origins []string
	counts  api.ImportCounts
	err     error
}

// New returns an importer that tells reject of each input that cannot be stored.
func New(client *api.Client, reject func(origin string, reason error)) *Importer {
	return &Importer{client: client, reject: reject}
}

// Reject counts an input as unreadable.
func (i *Importer) Reject(origin string, reason error) {
	i.counts.Unreadable++
	i.reject(origin, reason)
}

// Add sends a record, now or later. Its error is one that ends the import.
func (i *Importer) Add(ctx context.Context, origin string, record queue.Record) error {
	encoded, err := queue.Encode(record)
	if err != nil {
		i.Reject(origin, err)
		return nil
	}
	switch {
	case record.Labels != nil: // Labels affect the findings about a node's runs of any age.
		i.since = &time.Time{}
	case record.Run != nil && (i.since == nil || record.Run.StartedAt.Before(*i.since)):
		i.since = &record.Run.StartedAt
	case record.Compile != nil && (i.since == nil || record.Compile.At.Before(*i.since)):
		i.since = &record.Compile.At
	}
	// A large record goes alone, so that a refusal for size is about it alone.
	if len(i.filling.body)+len(encoded) > queue.PackSize || len(i.filling.origins) == api.MaxImportRecords {
		if err := i.send(ctx); err != nil {
			return err
		}
	}
	i.filling = batch{append(i.filling.body, encoded...), append(i.filling.origins, origin)}
	return nil
}

// Missing returns those of the runs that are worth fetching, and counts the others.
func (i *Importer) Missing(ctx context.Context, runIDs []string) ([]string, error) {
	missing, err := i.client.Missing(ctx, runIDs)
	i.counts.Add(api.ImportCounts{Known: missing.Known, TooOld: missing.TooOld})
	return missing.RunIDs.RunIDs, err
}

// Flush returns once everything added can be queried.
func (i *Importer) Flush(ctx context.Context) error {
	if err := i.send(ctx); err != nil {
		return err
	}
	return i.wait()
}

// Finish is [Importer.Flush], and waits too for the findings that take several runs to see.
func (i *Importer) Finish(ctx context.Context) error {
	if err := i.Flush(ctx); err != nil || i.since == nil {
		return err
	}
	return i.client.Finish(ctx, *i.since)
}

// Counts returns the counts of what has been settled so far.
func (i *Importer) Counts() Counts { return i.counts }

func (i *Importer) send(ctx context.Context) error {
	if err := i.wait(); err != nil || len(i.filling.origins) == 0 {
		return err
	}
	full, done := i.filling, make(chan outcome, 1)
	i.filling, i.sending = batch{}, done
	go func() {
		counts, err := i.client.Import(ctx, full.body)
		done <- outcome{full.origins, counts, err}
	}()
	return nil
}

func (i *Importer) wait() error {
	if i.sending == nil {
		return nil
	}
	sent := <-i.sending
	i.sending = nil
	if refusal, ok := errors.AsType[*api.Error](sent.err); ok && refusal.Status == http.StatusRequestEntityTooLarge {
		for _, origin := range sent.origins {
			i.Reject(origin, refusal)
		}
		return nil
	}
	i.counts.Add(sent.counts)
	return sent.err
}
