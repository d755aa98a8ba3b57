package rows

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// Rediagnosed returns the row as today's rules make it, or nil if the row and its findings should stay as they are.
func (r *Run) Rediagnosed(own []*Finding) *Run {
	old := r.Diagnosis()
	input := r.input(old.Events)
	if !r.WholeInput {
		r.guessInputs(input)
	}
	d := diagnose.Run(input)
	d.DurationSeconds, d.ChurnSeconds = unlessRounded(d.DurationSeconds, r.DurationSeconds), unlessRounded(d.ChurnSeconds, r.ChurnSeconds)
	after := r.with(input, &d)
	after.RulesVersion = diagnose.RulesVersion
	symptoms := after.Symptoms()

	own = slices.DeleteFunc(slices.Clone(own), func(f *Finding) bool { return f.Version != r.Fullness }) // Those are another copy's.
	same := len(own) == len(symptoms) && after.Remedy == r.Remedy && reflect.DeepEqual(old, after.Diagnosis()) &&
		slices.Equal(after.UnlistedErrorKeys, r.UnlistedErrorKeys) && fmt.Sprint(after.Warnings) == fmt.Sprint(r.Warnings)
	was := r.Summary
	if len(own) > 0 && !slices.ContainsFunc(own, func(f *Finding) bool { return f.Impact == r.FallbackImpact }) {
		was.FallbackImpact = diagnose.ImpactNone // Where the run and its findings disagree, the findings had it right.
	}
	worse := losesVerdict(&was, &d.Summary)
	for _, f := range own {
		same = same && slices.ContainsFunc(symptoms, func(s diagnose.Symptom) bool { return reflect.DeepEqual(s, f.Symptom) })
		// An error's subject is its wording, which newer rules may change.
		worse = worse || !slices.ContainsFunc(symptoms, func(s diagnose.Symptom) bool {
			return s.Kind == f.Kind && (s.Subject == f.Subject || s.Kind == diagnose.KindError)
		})
	}
	if same || worse && !r.WholeInput {
		return nil
	}
	return after
}

// guessInputs fills in what a row lacks with values that lead to the verdicts it has. They are never stored.
func (r *Run) guessInputs(input *run.Run) {
	input.Environment, input.Producer = r.Environment, cmp.Or(r.Compiler, r.Producer)
	switch {
	case input.Input != run.FromReport || r.CachedCatalogStatus != "":
	case slices.Contains(r.Fallbacks, diagnose.CachedCatalog):
		input.CachedCatalogStatus = run.CacheOnFailure
	case r.CatalogSource == diagnose.FromCache:
		input.CachedCatalogStatus = run.CacheRequested
	default:
		input.CachedCatalogStatus = run.CacheNotUsed
	}
	if r.Cause == puppetmsg.CauseResource && r.ResourcesFailed != nil && *r.ResourcesFailed == 0 {
		input.ResourceCounts["failed_to_restart"] = max(1, r.OtherCounts["failed_to_restart"])
	}
}

// unlessRounded keeps the stored seconds where they differ only because a log's times are stored to the millisecond.
func unlessRounded(seconds, stored *float64) *float64 {
	if seconds != nil && stored != nil && math.Abs(*seconds-*stored) < 0.002 {
		return stored
	}
	return seconds
}

// losesVerdict reports whether the later summary lacks something that the earlier one says, or says it more vaguely.
func losesVerdict(was, is *diagnose.Summary) bool {
	vagueness := []string{puppetmsg.CauseOther, puppetmsg.CauseNone, ""}
	vaguer := func(was, is string) bool { return slices.Index(vagueness, is) > slices.Index(vagueness, was) }
	lacks := func(was, is []string) bool {
		return slices.ContainsFunc(was, func(name string) bool { return !slices.Contains(is, name) })
	}
	return lacks(was.Fallbacks, is.Fallbacks) || lacks(was.Findings, is.Findings) || vaguer(was.Cause, is.Cause) ||
		vaguer(was.FallbackImpact, is.FallbackImpact) || vaguer(was.CatalogSource, is.CatalogSource) ||
		vaguer(was.Compiler, is.Compiler) || vaguer(was.CodeCommit, is.CodeCommit)
}
