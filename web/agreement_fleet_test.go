package web_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

var (
	pinned = fleetsim.NewEnvironment("pay", fleetsim.Module{Name: "base", Files: 2, Release: 1}, fleetsim.Module{Name: "vault", Files: 3, Release: 1})
	branch = fleetsim.NewEnvironment("feature_x", fleetsim.Module{Name: "base", Files: 3, Release: 2})
)

// mishaps are what a run can meet.
var mishaps = []func(*fleetsim.Conditions){
	func(c *fleetsim.Conditions) { c.NodeError = testenv.Denied.NodeError },
	func(c *fleetsim.Conditions) {
		c.CatalogError = "Error 500 on SERVER: Server Error: Syntax error at '}'"
	},
	func(c *fleetsim.Conditions) { c.Failures = []string{"Package[ntp]"} },
	func(c *fleetsim.Conditions) { c.FirstServerDown = true },
	func(c *fleetsim.Conditions) { c.Noop, c.Changes = true, []string{"File[/etc/motd]"} },
	preview,
	func(c *fleetsim.Conditions) { c.Masterless = true },
}

func preview(c *fleetsim.Conditions) { c.Noop, c.Configured, c.Assigned = true, branch, nil }

func meetMishaps(random *rand.Rand, c *fleetsim.Conditions) {
	for _, meet := range mishaps {
		if random.IntN(14) == 0 {
			meet(c)
		}
	}
}

// randomFleet has run every half hour for six hours.
type randomFleet struct {
	policy       policy.Policy
	prompt, late []*run.Run
	records      []queue.Record
	// These name two of its nodes.
	wrongClock, previewer string
}

func newRandomFleet(random *rand.Rand) randomFleet {
	const nodes, rounds = 18, 12
	f := randomFleet{policy: policy.Policy{NodeTTL: 7 * 24 * time.Hour}, wrongClock: "node01", previewer: "node05"}
	for _, match := range []policy.Match{{"kind": "silent", "labels.role": "mail"}, {"kind": "fallback", "labels.role": "db"}, {"certname": "node1?", "impact": "none"}} {
		if random.IntN(4) > 0 {
			f.policy.Accepted = append(f.policy.Accepted, policy.Acceptance{Match: match, Reason: "It is known.", Expires: time.Now().Add(time.Hour)})
		}
	}
	clocks := []time.Duration{1: 70 * 365 * 24 * time.Hour, 2: 2 * time.Hour, 3: -3 * time.Hour, 4: -10 * 24 * time.Hour, nodes: 0}
	for i := range nodes {
		agent, usual := fleetsim.NewAgent(fmt.Sprintf("node%02d", i), "7.9.0"), testenv.Healthy
		role := []string{"web", "db", "mail"}[random.IntN(3)]
		if role == "web" {
			usual.Assigned = pinned
		}
		f.records = append(f.records, queue.Record{Labels: &run.Labels{Certname: agent.Certname, CollectedAt: time.Now(), Values: map[string]string{"role": role}}})
		if i == 3 {
			f.records = append(f.records, queue.Record{Heartbeat: &run.Heartbeat{Certname: agent.Certname, SentAt: time.Now().Add(clocks[i]), EverySeconds: 300}})
		}
		// The times keep clear of those at which a node turns silent, so that none does during the test.
		last, missed := time.Now().Add(clocks[i]-time.Duration(120+random.IntN(300))*time.Second), random.IntN(5)/4*6
		for left := rounds - 1; left >= missed; left-- {
			conditions := usual
			if left < rounds/2 {
				conditions.Commit = "bbbbbb2"
			}
			meetMishaps(random, &conditions)
			if agent.Certname == f.previewer && left%3 == 0 {
				preview(&conditions)
			}
			if r := agent.Run(last.Add(time.Duration(-left)*30*time.Minute), conditions); random.IntN(6) == 0 {
				f.late = append(f.late, r)
			} else {
				f.prompt = append(f.prompt, r)
			}
		}
	}
	return f
}

// send repeats some of the runs, and returns once all are judged.
func (f randomFleet) send(t *testing.T, s *testenv.Runtrail) {
	t.Helper()
	s.StoreRecords(t, append(f.records, queue.RunRecords(f.prompt)...)...)
	s.Publish(t, append(f.late, f.prompt[:20]...)...)
	s.WaitUntilDrained(t)
	if err := s.Finish(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
}
