package removal

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server/api"
)

const maxExamples = 5

// Scrub applies the server's rules and the patterns to what is stored, or without write only counts.
func (r *Remover) Scrub(ctx context.Context, patterns []redact.Pattern, write bool) (api.Removal, error) {
	rules := r.Rules.With(patterns)
	return r.do(ctx, job{
		setAside: ingest.Sifting{Reword: rules.Text, Unwanted: func(_ string, record []byte) bool { return hasSecret(rules, record) }},
		inStore: func(ctx context.Context, found *api.Removal, write bool) (alert.Removal, error) {
			retitled := map[string]bool{}
			err := r.scrubStore(ctx, storeScrub{DB: r.DB, Rules: rules, Write: write, Retitled: func(message string) { retitled[message] = true }}, found)
			delete(retitled, "")
			return alert.Removal{Patterns: append(r.Alerts.Quoting(maps.Keys(retitled)), patterns...)}, err
		},
	}, write)
}

func (r *Remover) scrubStore(ctx context.Context, scrub storeScrub, found *api.Removal) error {
	nodes := map[string]bool{}
	scrub.Changed = func(certname string, before, after []string) {
		if certname != "" {
			nodes[certname] = true
		}
		addExample(found, before, after)
	}
	if scrub.Write { // A copy of a run that a fuller one hides is on the disk too.
		if err := r.merge(ctx); err != nil {
			return err
		}
	}
	err := scrub.Run(ctx)
	found.Runs, found.Records, found.Nodes = scrub.Runs, scrub.Records, append(found.Nodes, slices.Sorted(maps.Keys(nodes))...)
	if err != nil || !scrub.Write {
		return err
	}
	return r.Judge.Finish(ctx, scrub.Earliest)
}

// addExample shows where one of the texts changes, so that a pattern which takes too much is seen in time.
func addExample(found *api.Removal, before, after []string) {
	const around = 60
	for i, text := range after[:min(len(before), len(after))] {
		if len(found.Examples) == maxExamples {
			return
		}
		if text == before[i] || !strings.Contains(text, "[") {
			continue
		}
		at := 0
		for at < min(len(text), len(before[i])) && text[at] == before[i][at] {
			at++
		}
		example := human.OneLine(strings.ToValidUTF8(text[max(0, at-around):min(len(text), at+around)], ""))
		if !slices.Contains(found.Examples, example) {
			found.Examples = append(found.Examples, example)
		}
	}
}

// hasSecret is for a record that may be damaged, or of a later release. It reads it as a text, and also as a run as far as it can.
func hasSecret(rules redact.Rules, text []byte) bool {
	for line := range bytes.Lines(text) {
		var record queue.Record
		_ = json.Unmarshal(line, &record)
		before, _ := json.Marshal(record)
		rules.Apply([]queue.Record{record})
		if after, _ := json.Marshal(record); !bytes.Equal(before, after) {
			return true
		}
	}
	return rules.Text(string(text)) != string(text)
}
