package web

import (
	"fmt"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/query"
)

var (
	// textures leaves plain the series that are far apart in lightness.
	textures = map[string]string{
		"cached_catalog": "stripes", "environment_missing": "dots", "server_failover": "rungs", "changed": "stripes", "unknown": "dots",
	}

	percentAxis = axis{[]float64{0.01, 0.02, 0.05, 0.1, 0.25}, human.Percent}
	secondsAxis = axis{[]float64{1, 2, 5, 15, 30, 60, 120, 300, 600, 1200, 3600}, human.Seconds}
	countAxis   = axis{[]float64{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000}, func(n float64) string { return human.Number(int(n)) }}
)

func (p *overviewPage) charts(v *visit) []chart {
	x := timeAxis{p.Period, v.zone}
	charts, marks := []chart{p.fallbackChart(v, x), p.outcomeChart(v, x), p.runTimeChart(v, x)}, x.marks(p.Deploys.Rows)
	for i := range charts {
		charts[i].Marks = marks
	}
	return charts
}

// marks has the latest of the deploys in the period, as many as can be told apart.
func (x timeAxis) marks(history []query.Deploy) (marks []mark) {
	const most = 30
	for _, d := range history {
		if d.PreviousCommit != "" && !d.FirstSeen.Before(x.Since) && d.FirstSeen.Before(x.Until) && len(marks) < most {
			marks = append(marks, mark{x.position(d.FirstSeen), d.FirstSeen.In(x.zone).Format("Jan 2 15:04 MST") + "\nDeploy " + d.Commit + " in " + d.Environment, deployURL(d)})
		}
	}
	return marks
}

// fallbackChart draws a run with several fallbacks once, as the worst, so that a bar's height is the rate.
func (p *overviewPage) fallbackChart(v *visit, x timeAxis) chart {
	var (
		columns []column
		kinds   = newBreakdown(diagnose.Fallbacks)
	)
	for _, step := range p.Fallbacks.Rows {
		counts := make([]uint64, len(diagnose.Fallbacks))
		for i, kind := range diagnose.Fallbacks {
			counts[i] = step.ByWorst[kind]
		}
		values, _, parts := kinds.add(counts...)
		for i, count := range counts {
			values[i] = share(count, step.Runs)
		}
		columns = append(columns, column{step.Time, fmt.Sprintf("%s fell back: %s of %s, %s with an impact%s", human.Percent(step.Rate),
			human.Number(step.FallbackRuns), human.Count(step.Runs, "run"), human.Number(step.HarmfulRuns), parts), values})
	}
	c := chart{Title: "Fallback rate, by worst kind", SQL: p.Fallbacks.SQL, Series: kinds.series(v, "worst_fallback")}
	return c.plot(x, percentAxis, columns, "fallback", query.Any)
}

func (p *overviewPage) outcomeChart(v *visit, x timeAxis) chart {
	var (
		columns  []column
		statuses = newBreakdown(choices["status"])
	)
	for _, step := range p.Outcomes.Rows {
		values, sum, parts := statuses.add(step.Failed, step.Changed, step.Unchanged, step.Unknown)
		columns = append(columns, column{step.Time, human.Count(int(sum), "run") + parts, values})
	}
	c := chart{Title: "Runs per " + roughly(p.Period.step()) + ", by Puppet's status", SQL: p.Outcomes.SQL, Series: statuses.series(v, "status")}
	return c.plot(x, countAxis, columns)
}

func (p *overviewPage) runTimeChart(v *visit, x timeAxis) chart {
	var (
		columns       []column
		runs, seconds float64
	)
	for _, step := range p.RunTime.Rows {
		runs, seconds = runs+float64(step.Runs), seconds+float64(step.Runs)*step.Seconds
		columns = append(columns, column{step.Time, human.Seconds(step.Seconds) + " on average, in " + human.Count(step.Runs, "run"), []float64{step.Seconds}})
	}
	mean := series{Class: "apply", Label: "in this range", URL: v.countedRuns()}
	if runs > 0 {
		mean.Total = human.Seconds(seconds / runs)
	}
	return chart{Title: "Mean run time", More: v.during("/run-time"), SQL: p.RunTime.SQL, Series: []series{mean}}.plot(x, secondsAxis, columns)
}

// breakdown adds up counts of runs by name, a step at a time.
type breakdown struct {
	names  []string
	totals []uint64
}

func newBreakdown(names []string) breakdown { return breakdown{names, make([]uint64, len(names))} }

// add takes a count for each name, and returns them for a column and as lines of its tooltip.
func (b breakdown) add(counts ...uint64) (values []float64, sum float64, lines string) {
	var text strings.Builder
	for i, count := range counts {
		b.totals[i] += count
		values, sum = append(values, float64(count)), sum+float64(count)
		if count > 0 {
			fmt.Fprintf(&text, "\n%s: %s", human.Words(b.names[i]), human.Number(count))
		}
	}
	return values, sum, text.String()
}

// series leaves the total empty, and so the legend without an entry, for a name that has no runs.
func (b breakdown) series(v *visit, param string) []series {
	all := make([]series, len(b.names))
	for i, name := range b.names {
		all[i] = series{Class: name, Texture: textures[name], Label: human.Words(name), URL: v.countedRuns(param, name)}
		if b.totals[i] > 0 {
			all[i].Total = human.Number(b.totals[i])
		}
	}
	return all
}
