package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

const (
	// probesPerRow are sent probeSpacing apart, so that they meet the judge at different points of its round.
	probesPerRow = 5
	probeSpacing = 2300 * time.Millisecond
	// probePause is between two looks at the nodes, which cost the server too.
	probePause = 200 * time.Millisecond
)

// verdict is something that a healthy node's next reports bring about.
type verdict struct {
	row string
	// shows is the health or the finding that the node then has.
	shows   string
	reports func(f *fleet, node int) []storeReport
}

var verdicts = []verdict{
	{"From a report to its node's health, at worst", "failed", func(f *fleet, node int) []storeReport {
		return []storeReport{f.extraRun(failed, node, 0)}
	}},
	{"From a report to a finding of several runs, at worst", "changes_every_run", func(f *fleet, node int) (reports []storeReport) {
		for ago := 3; ago >= 0; ago-- {
			reports = append(reports, f.extraRun(changed, node, time.Duration(ago)*5*time.Second))
		}
		return reports
	}},
	{"From a report to a finding about the fleet, at worst", "stale_code", func(f *fleet, node int) []storeReport {
		// On a compiler that has had the newer commit, the older one would be a rollback.
		r, compiler := f.extraRun(quiet, node, 0), fmt.Sprintf("stale%d", node)
		_, olderCode, _ := strings.Cut(configurationVersion(1, time.Now().Add(-deployInterval-time.Hour)), "-")
		r.ConfigurationVersion, r.Producer = compiler+"-"+olderCode, compiler+".example.test"
		r.Logs = slices.DeleteFunc(r.Logs, func(line logLine) bool { return strings.HasPrefix(line.Message, "Catalog compiled by") })
		return []storeReport{r}
	}},
}

// extraRun began after any that the fleet has reported, and has ended.
func (f *fleet) extraRun(how outcome, node int, earlier time.Duration) storeReport {
	return f.compose(how, node, time.Now().Add(-20*time.Second-earlier), rand.New(rand.NewPCG(rand.Uint64(), 0)))
}

// probe is a node that has been sent the reports for a verdict.
type probe struct {
	verdict
	sentAt time.Time
}

// timeVerdicts times all of its rows together, so that a slow build costs [rowLimit] once.
func timeVerdicts(ctx context.Context, server *runtrail, f *fleet, column *buildColumn) error {
	nodes, err := healthyNodes(ctx, server, probesPerRow*len(verdicts))
	if err != nil {
		return err
	}
	worst, waiting := map[string]time.Duration{}, map[string]probe{}
	var lastSent time.Time
	err = waitUntil(ctx, probePause, func() (bool, error) {
		if len(nodes) > 0 && time.Since(lastSent) > probeSpacing {
			for i, v := range verdicts {
				if waiting[certname(nodes[i])], err = sendProbe(ctx, server, v, v.reports(f, nodes[i])); err != nil {
					return false, err
				}
			}
			nodes, lastSent = nodes[len(verdicts):], time.Now()
		}
		shown, err := verdictsShown(ctx, server, waiting)
		for name, p := range waiting {
			if took := time.Since(p.sentAt); slices.Contains(shown[name], p.shows) || took >= rowLimit {
				worst[p.row] = max(worst[p.row], took)
				delete(waiting, name)
			}
		}
		return len(nodes) == 0 && len(waiting) == 0, err
	})
	if err != nil {
		return err
	}
	for _, v := range verdicts {
		column.addLimitedTime(v.row, worst[v.row])
	}
	return nil
}

// sendProbe starts the clock as it sends the last report.
func sendProbe(ctx context.Context, server *runtrail, v verdict, reports []storeReport) (p probe, err error) {
	for _, r := range reports {
		p = probe{v, time.Now()}
		if err := server.submit(ctx, r.encode()); err != nil {
			return p, err
		}
	}
	return p, nil
}

// healthyNodes picks among those that ran last, whose next run is too far off to get in the way.
func healthyNodes(ctx context.Context, server *runtrail, count int) ([]int, error) {
	result, err := server.client.SQL(ctx, fmt.Sprintf(
		"SELECT toUInt32(substring(certname, 5, 6)) FROM node_health WHERE health = 'ok' ORDER BY last_run_at DESC LIMIT %d", count))
	if err != nil {
		return nil, err
	}
	if len(result.Rows) < count {
		return nil, fmt.Errorf("only %d nodes are healthy", len(result.Rows))
	}
	nodes := make([]int, count)
	for i, row := range result.Rows {
		if err := json.Unmarshal(row[0], &nodes[i]); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// verdictsShown returns the health and the findings of each node that is waited for.
func verdictsShown(ctx context.Context, server *runtrail, waiting map[string]probe) (shown map[string][]string, err error) {
	if len(waiting) == 0 {
		return nil, nil
	}
	var names []string
	for name := range waiting {
		names = append(names, store.Quote(name))
	}
	result, err := server.client.SQL(ctx, `SELECT mapFromArrays(groupArray(certname), groupArray(arrayPushBack(findings, health)))
		FROM node_health WHERE certname IN (`+strings.Join(names, ", ")+")")
	if err == nil {
		err = json.Unmarshal(result.Rows[0][0], &shown)
	}
	return shown, err
}
