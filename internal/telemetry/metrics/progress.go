package metrics

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"go.opentelemetry.io/otel/metric"

	"github.com/runtrail/runtrail/query"
)

// timedWindows leaves out the day, whose timings would take too long to read at each scrape.
var timedWindows = windows[:2]

// progress has the gauges of how long runs take, and of how far deploys have got.
type progress struct {
	timedRuns, runTime, phaseTime metric.Float64Observable
	deployedAt, deployNodes       metric.Float64Observable
}

func newProgress(g *gauges) progress {
	return progress{
		timedRuns:   g.add("runtrail.timed.runs", "{run}", "Runs that ended in the window, and say how long they took."),
		runTime:     g.add("runtrail.run.time", "s", "The time of those runs together."),
		phaseTime:   g.add("runtrail.phase.time", "s", "The same by phase."),
		deployedAt:  g.add("runtrail.deploy.timestamp", "s", "When an environment's current deploy was first seen."),
		deployNodes: g.add("runtrail.deploy.nodes", "{node}", "An environment's nodes, by whether their last fresh catalog had its current commit."),
	}
}

// read returns what sets the gauges, so that none is set unless all could be read.
func (p progress) read(ctx context.Context, db clickhouse.Conn) (func(set setter, environments names), error) {
	times, err := query.RecentTimes(time.Now(), timedWindows).All(ctx, db)
	if err != nil {
		return nil, err
	}
	deploys, err := query.CurrentDeploys().All(ctx, db)
	runsOn := map[string]float64{}
	for _, row := range times {
		runsOn[row.Compiler] += float64(row.Runs)
	}
	return func(set setter, environments names) {
		compilers := weightiest(runsOn)
		for _, row := range times {
			labels := []string{"environment", environments.label(row.Environment), "compiler", compilers.label(row.Compiler), "window", windowNames[row.Window]}
			set(p.timedRuns, float64(row.Runs), labels...)
			set(p.runTime, row.Seconds, labels...)
			for _, phase := range query.Phases {
				set(p.phaseTime, row.Timings[phase], append(labels, "phase", phase)...)
			}
		}
		for _, deploy := range deploys {
			labels := []string{"environment", others, "commit", ""}
			if environments[deploy.Environment] {
				labels = []string{"environment", deploy.Environment, "commit", deploy.Commit}
				set(p.deployedAt, float64(deploy.FirstSeen.Unix()), labels...)
			}
			set(p.deployNodes, float64(deploy.Current), append(labels, "state", "current")...)
			set(p.deployNodes, float64(deploy.Behind), append(labels, "state", "behind")...)
		}
	}, err
}
