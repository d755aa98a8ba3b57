package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/query"
)

// This file decides whether an alert on runs is over. A value that has fallen does not show that, because it also
// falls when the affected nodes stop, or when others run more.

// recovery is what is known of the nodes that a rule has counted.
type recovery struct {
	// open is by the alert's group, and nodes counts by [Rule.nodesOf] all that are expected to run.
	open  map[string][]query.OpenRun
	nodes map[string]uint64
}

func (r *Rule) watchesRuns() bool { return slices.Contains(r.signal.keys, "min_affected") }

// addRecovery serves the alerts that are active, and in a replay those that will begin.
func (s Sources) addRecovery(ctx context.Context, r *Rule, at query.Instants, active []tracked, surveys []survey) error {
	mayResolve := slices.ContainsFunc(active, func(a tracked) bool {
		return a.State == Firing && !slices.ContainsFunc(surveys[0].readings, func(of reading) bool {
			return r.isCrossedBy(of.value) && slices.Equal(of.group, a.Group)
		})
	})
	if !r.watchesRuns() || at.Step == 0 && !mayResolve {
		return nil
	}
	since := at.First
	for _, a := range active {
		since = slices.MinFunc([]time.Time{since, a.ActiveAt}, time.Time.Compare)
	}
	runs, err := r.question().OpenRuns(since.Add(-r.Window), at).All(ctx, s.DB)
	if err != nil || len(runs) == 0 {
		return err
	}
	groups, err := r.question().NodeGroups().All(ctx, s.DB)
	known := &recovery{map[string][]query.OpenRun{}, map[string]uint64{}}
	for _, run := range runs {
		known.open[joinGroup(run.Group)] = append(known.open[joinGroup(run.Group)], run)
	}
	for _, group := range groups {
		known.nodes[joinGroup(group.Group)] = group.Nodes
	}
	for i := range surveys {
		surveys[i].recovery = known
	}
	return err
}

// notOver says why an alert whose value has fallen must keep firing, if it must.
func (s survey) notOver(r *Rule, a tracked) string {
	if s.recovery == nil || len(a.Group) != len(r.By) {
		return ""
	}
	var quiet, affected []string
	for _, run := range s.recovery.open[joinGroup(a.Group)] {
		if run.Ended > s.at.Unix() {
			break
		}
		if run.Ended <= a.ActiveAt.Add(-r.Window).Unix() || run.Settled <= s.at.Unix() {
			continue
		}
		if affected = append(affected, run.Certname); run.NextEnded > s.at.Unix() && (a.CountedAt == nil || run.Ended <= a.CountedAt.Unix()) {
			quiet = append(quiet, run.Certname)
		}
	}
	quiet, affected = slices.Compact(slices.Sorted(slices.Values(quiet))), slices.Compact(slices.Sorted(slices.Values(affected)))
	switch all := s.recovery.nodes[r.nodesOf(a.Group)]; {
	case len(quiet) > 0:
		return fmt.Sprintf("It waits for the next run of %s, to see that it is over: %s. Retire any that are gone for good.",
			human.Count(len(quiet), "node"), human.List(quiet, query.NamedNodes))
	case r.signal.unit == share && uint64(len(affected)) >= max(1, r.MinAffected) && r.isCrossedBy(float64(len(affected))/float64(max(1, all))):
		return fmt.Sprintf("It is not over for %s of %s, which have not run well since.", human.Number(len(affected)), human.Count(all, "node"))
	}
	return ""
}

// whyResolved is for an alert whose value has fallen. [Sources.explain] can say more.
func (r *Rule) whyResolved(a tracked) string {
	switch {
	case a.Condition != "" && a.Condition != r.Condition():
		return "Its rule was changed, to: " + r.Condition() + "."
	case r.Name == ingestStalled.Name:
		return "Runs get through again, or no node is expected to run any more."
	case r.Name == ruleFailing.Name:
		return "The rule can be evaluated again, or was removed."
	case r.Name == caExpiring.Name:
		return "A host has one that lasts longer, or those that had this one have not been heard for a week."
	case r.watchesRuns():
		return runAgain
	}
	return backWithin
}

const (
	backWithin = "Its value is back within the threshold."
	runAgain   = "Its nodes have run again, and its value is back within the threshold."
)

// explain adds to the notes of alerts that have just resolved which of their nodes were only let off.
func (s Sources) explain(ctx context.Context, r *Rule, resolved []tracked) error {
	byID, ids := map[string]*tracked{}, []string(nil)
	for i, a := range resolved {
		if r.keepsEvidence() && (a.Note == runAgain || a.Note == backWithin) {
			byID[a.ID], ids = &resolved[i], append(ids, a.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	fates, err := r.question().Fates(ids).All(ctx, s.DB)
	for id, a := range byID {
		var all, gone, accepted, moved uint64
		for _, fate := range fates {
			if fate.AlertID != id {
				continue
			}
			switch all += fate.Nodes; {
			case fate.Gone:
				gone += fate.Nodes
			case fate.Accepted:
				accepted += fate.Nodes
			case !fate.Fits || joinGroup(fate.Group) != r.nodesOf(a.Group):
				moved += fate.Nodes
			}
		}
		var parts []string
		for i, count := range []uint64{gone, accepted, moved} {
			if count > 0 {
				parts = append(parts, human.Number(count)+[]string{" retired or short-lived", " with the finding accepted", " no longer in its group"}[i])
			}
		}
		if parts != nil {
			a.Note = fmt.Sprintf("%s It no longer counts %s of its %s: %s.", backWithin, human.Number(gone+accepted+moved), human.Count(all, "node"), strings.Join(parts, ", "))
		}
	}
	return err
}
