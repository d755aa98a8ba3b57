package judge

import (
	"cmp"
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// This file decides what explains a finding that the views have made. One that is explained takes the problem of
// its explanation, so that a 403 is one problem with the churn and the flapping that it brings.

// explainingRun is the finding's own, but a run that puts plugins back is explained by the one that lost them.
func (f *found) explainingRun() run.ID {
	if loser, err := run.ParseID(f.OtherRunID); err == nil && f.Kind == diagnose.KindPluginChurn {
		return loser
	}
	return f.Key().ID
}

// putUnderProblems takes what each run shows alone.
func putUnderProblems(all []found, own map[run.ID][]diagnose.Symptom) {
	// From each node's last run to its first, with a run's flapping ahead of its churn.
	slices.SortFunc(all, func(a, b found) int {
		return cmp.Or(cmp.Compare(a.Certname, b.Certname), b.StartedAt.Compare(a.StartedAt), cmp.Compare(a.Kind, b.Kind))
	})
	var nextFlap *found
	for i := range all {
		f := &all[i]
		if f.Kind == diagnose.KindFlapping {
			nextFlap = f
		} else if nextFlap != nil && nextFlap.Certname != f.Certname {
			nextFlap = nil
		}
		if f.Problem = cmp.Or(f.explanation(own[f.explainingRun()], nextFlap), diagnose.ProblemOfKind(f.Kind, f.About)); f.Remedy == "" {
			f.Remedy = explain.Remedy(f.Problem, &diagnose.Summary{
				Certname: f.Certname, Environment: f.Environment, PuppetVersion: f.PuppetVersion, Compiler: f.Compiler,
				CatalogSource: f.CatalogSource, SyncedEnvironments: f.SyncedEnvironments, PluginsRestored: f.PluginsRestored,
			})
		}
	}
}

// explanation is the zero problem for a finding that nothing explains.
func (f *found) explanation(own []diagnose.Symptom, nextFlap *found) diagnose.Problem {
	first := func(kind diagnose.Kind, fits func(diagnose.Symptom) bool) diagnose.Problem {
		if i := slices.IndexFunc(own, func(s diagnose.Symptom) bool { return s.Kind == kind && fits(s) }); i >= 0 {
			return own[i].Problem
		}
		return diagnose.Problem{}
	}
	isHarmful := func(s diagnose.Symptom) bool { return s.Impact != diagnose.ImpactNone }
	fallback := cmp.Or( // A failed node request comes first in a run, and brings the others.
		first(diagnose.KindFallback, func(s diagnose.Symptom) bool { return isHarmful(s) && s.Subject == diagnose.NodeDefinition }),
		first(diagnose.KindFallback, isHarmful))
	catalogError := first(diagnose.KindError, func(s diagnose.Symptom) bool { return s.Cause != puppetmsg.CauseResource })

	switch f.Kind {
	case diagnose.KindFlapping:
		return fallback
	case diagnose.KindPluginChurn:
		var flapping diagnose.Problem
		if nextFlap != nil {
			flapping = diagnose.ProblemOfKind(diagnose.KindFlapping, nextFlap.About)
		}
		switch {
		case nextFlap != nil && nextFlap.Key().ID == f.Key().ID:
			return cmp.Or(fallback, flapping)
		case f.Alone:
			return fallback
		}
		// The run that loses the plugins comes before the first that is seen to flap.
		return cmp.Or(fallback, first(diagnose.KindFallback, func(s diagnose.Symptom) bool { return s.Subject == diagnose.ServerFailover }), flapping)
	case diagnose.KindCohortFailure:
		return first(diagnose.KindError, func(s diagnose.Symptom) bool { return s.Subject == f.About })
	case diagnose.KindFirstRunFailure:
		return catalogError
	case diagnose.KindStaleCatalog:
		return cmp.Or(catalogError, fallback)
	case diagnose.KindResourceCollapse:
		return first(diagnose.KindEmptyCatalog, func(diagnose.Symptom) bool { return true })
	}
	return diagnose.Problem{}
}
