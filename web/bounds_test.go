package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

const (
	failedResources, branches = 3000, 300
	timedTypes                = 50_000
	largestAnswer             = 1000 << 10
)

// worstDay has a run in which everything fails, a node that flaps on every run, and a node on each of many branches.
func worstDay() (failed *run.Run, all []*run.Run) {
	now, broken := time.Now(), testenv.Healthy
	for i := range failedResources {
		broken.Failures = append(broken.Failures, fmt.Sprintf("File[/srv/%d]", i))
	}
	failed = fleetsim.NewAgent("failing", "8.10.0").Run(now.Add(-12*time.Hour), broken)
	failed.Logs[0].Message = strings.Repeat("long ", 1<<20)
	for i := range timedTypes {
		failed.Timings[fmt.Sprint("a_custom_type_", i)] = 1
	}
	flapping := fleetsim.NewAgent("flapping", "8.10.0")
	for i := range branches {
		onBranch := testenv.Healthy
		onBranch.Configured, onBranch.Commit, onBranch.Compiler = fleetsim.NewEnvironment(fmt.Sprint("branch", i)), "abcdef1", fmt.Sprint("compiler", i)
		all = append(all, fleetsim.NewAgent(fmt.Sprint("node", i), "8.10.0").Run(now.Add(-5*time.Minute), onBranch))
		for j := range 2 {
			onBranch.Configured, onBranch.Compiler = fleetsim.NewEnvironment(fmt.Sprint("branch", j)), ""
			all = append(all, flapping.Run(now.Add(-time.Duration(2*branches+20-2*i-j)*time.Minute), onBranch))
		}
	}
	return failed, append(all, failed)
}

func TestNoAnswerGrowsWithoutBound(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	failed, all := worstDay()
	s.Store(t, all...)
	ofRun := "/runs/" + failed.ID().String()
	for _, path := range []string{ofRun, ofRun + "?from_line=2", "/nodes/flapping", "/nodes/failing", "/findings", "/warnings", "/nodes", "/runs", "/run-time", "/deploys", "/changes", "/change-window"} {
		for _, prefix := range []string{"", "/api/v1"} {
			if size := len(testenv.Get(t, s.URL+prefix+path)); size > largestAnswer {
				t.Errorf("%s%s has %d bytes", prefix, path, size)
			}
		}
	}

	type page struct {
		Run          struct{ Timings map[string]float64 }
		Log          []struct{ Line int }
		Resources    []struct{ Subject string }
		NextLine     int `json:"next_line"`
		NextResource int `json:"next_resource"`
	}
	first := testenv.GetJSON[page](t, s.URL+"/api/v1"+ofRun)
	second := testenv.GetJSON[page](t, fmt.Sprintf("%s/api/v1%s?from_line=%d&from_resource=%d", s.URL, ofRun, first.NextLine, first.NextResource))
	last := testenv.GetJSON[page](t, fmt.Sprintf("%s/api/v1%s?from_line=%d&from_resource=%[3]d", s.URL, ofRun, failedResources))
	if second.Log[0].Line != len(first.Log)+1 || second.Resources[0].Subject != fmt.Sprintf("File[/srv/%d]", len(first.Resources)) ||
		last.NextLine+last.NextResource != 0 || len(last.Resources) != 1 {
		t.Errorf("the pages do not follow one another: %d lines and %d resources, then %v and %v, and at last %v", len(first.Log), len(first.Resources), second.Log[0], second.Resources[0], last)
	}
	if others := first.Run.Timings["(other)"]; others < timedTypes-500 || first.Run.Timings["total"] != failed.Timings["total"] {
		t.Errorf("the other types took %v s, and the run %v s", others, first.Run.Timings["total"])
	}

	metrics, runs := testenv.Get(t, s.URL+"/metrics"), 0
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "runtrail_runs{") && strings.Contains(line, `window="24h"`) {
			var count int
			_, _ = fmt.Sscan(line[strings.LastIndex(line, " "):], &count)
			runs += count
		}
	}
	if series := strings.Count(metrics, "\nruntrail_"); series > 3000 || runs != len(all) {
		t.Errorf("%d series count %d of %d runs", series, runs, len(all))
	}
}
