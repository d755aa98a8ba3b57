package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/input/serverlog"
)

// serverReport sums up Puppet Server's log. Its verdict is that of the commonest failure.
type serverReport struct {
	Kind     string          `json:"kind"`
	File     string          `json:"file"`
	Compiles int             `json:"compiles"`
	Failures []serverFailure `json:"failures"`
	verdict
}

// serverFailure is one problem, in the words of its first error.
type serverFailure struct {
	explain.Failure
	Certnames []string `json:"certnames"`
	Times     int      `json:"times"`
	// These are as the log has them.
	First string `json:"first_seen"`
	Last  string `json:"last_seen"`
}

func newServerReport(path string, entries []serverlog.Entry) serverReport {
	r := serverReport{Kind: "server_log", File: path, Failures: []serverFailure{}}
	// places has each problem's among the failures, and lastOf each thread's last problem.
	places, lastOf := map[uint64]int{}, map[string]uint64{}
	for _, entry := range entries {
		if puppetmsg.Match(entry.Message).Kind == puppetmsg.CompiledLocally {
			r.Compiles++
		}
		certname, problem, isWrong := diagnose.ProblemOfServer(entry.Message, entry.IsError())
		if !isWrong {
			continue
		}
		at, known := places[problem.Fingerprint]
		if !known {
			at, places[problem.Fingerprint] = len(r.Failures), len(r.Failures)
			r.Failures = append(r.Failures, serverFailure{Failure: explain.FailureOf(problem, entry.Message), Certnames: []string{}, First: entry.Time})
		}
		failure := &r.Failures[at]
		if i, listed := slices.BinarySearch(failure.Certnames, certname); !listed && certname != "" {
			failure.Certnames = slices.Insert(failure.Certnames, i, certname)
		}
		// The server logs an error as it arises, and again as it answers with it.
		answers := strings.HasPrefix(entry.Message, "Server Error: ")
		if lastOf[entry.Thread] != problem.Fingerprint {
			failure.Times++
		}
		if failure.Last, lastOf[entry.Thread] = entry.Time, problem.Fingerprint; answers || certname == "" {
			delete(lastOf, entry.Thread)
		}
	}
	slices.SortStableFunc(r.Failures, func(a, b serverFailure) int { return cmp.Compare(b.Times, a.Times) })
	if len(r.Failures) > 0 {
		r.verdict = verdict{r.Failures[0].Reason, r.Failures[0].Remedy}
	}
	return r
}

func (r serverReport) text() string {
	var p paragraph
	p.line(r.File)
	p.field("Server's log", human.Count(r.Compiles, "catalog")+" compiled")
	for _, failure := range r.Failures {
		hit := fmt.Sprintf("%s, last at %s", human.Count(failure.Times, "time"), failure.Last)
		if len(failure.Certnames) > 0 {
			hit = human.List(failure.Certnames, 5) + ": " + hit
		}
		p.failure(failure.Failure, hit)
	}
	if len(r.Failures) == 0 {
		p.field("Errors", "none")
	}
	p.line("")
	return p.String()
}
