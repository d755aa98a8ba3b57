package gate_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/cli/gate"
	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func play(t *testing.T, step time.Duration, story string) *site {
	s := &site{T: t, Runtrail: testenv.Start(t), runs: runsOf("production", step, story)}
	s.upTo(len(s.runs))
	return s
}

// runsOf has one for each word, at steps that end now. A word is a node, a colon, a letter for the commit and perhaps what else is the matter.
func runsOf(environment string, step time.Duration, story string) (runs []*run.Run) {
	words := strings.Fields(story)
	agents := map[string]*fleetsim.Agent{}
	for i, word := range words {
		certname, rest, _ := strings.Cut(word, ":")
		c := fleetsim.Conditions{Configured: fleetsim.NewEnvironment(environment), Resources: 40, Commit: strings.Repeat(rest[:1], 7)}
		switch rest[1:] {
		case "-uncompiled":
			c.CatalogError = "Error 500 on SERVER: Server Error: Evaluation Error: Could not find class ::db for it"
		case "-unreachable":
			c.CatalogError = "Failed to open TCP connection to puppet:8140 (Connection refused)"
		case "-failing":
			c.Failures = []string{"Package[ntp]"}
		case "-wrecked":
			c.Failures = packages(0, 150)
		case "-wrecked-more":
			c.Failures = packages(0, 151)
		case "-wrecked-less":
			c.Failures = packages(10, 150)
		case "-wrecked-backwards":
			c.Failures = packages(0, 150)
			slices.Reverse(c.Failures)
		case "-noop":
			c.Noop = true
		case "-cached":
			c.UseCachedCatalog = true
		case "-masterless":
			c.Masterless = true
		case "-elsewhere":
			c.Configured = fleetsim.NewEnvironment("branch")
		case "-lagging":
			c.Compiler = "compiler02"
		}
		if agents[certname] == nil {
			agents[certname] = fleetsim.NewAgent(certname, "8.10.0")
		}
		runs = append(runs, agents[certname].Run(time.Now().Add(time.Duration(i-len(words))*step), c))
	}
	return runs
}

func packages(from, to int) (titles []string) {
	for i := from; i < to; i++ {
		titles = append(titles, fmt.Sprintf("Package[lib%d]", i))
	}
	return titles
}

const a, b, c = "aaaaaaa", "bbbbbbb", "ccccccc"

func TestWhatADeployIsBlamedFor(t *testing.T) {
	tests := map[string]struct {
		story string
		want  []string
	}{
		"a compile that fails before any catalog has the commit": {
			"web:a db:a db:b-uncompiled web:b db:c web:c", []string{a + " 2 0 0 false", b + " 1 0 1 false", c + " 2 0 0 false"},
		},
		"the fix of a commit that compiled for nobody": {
			"db:a db:b db:d-uncompiled web:c db:c", []string{a + " 1 0 0 false", b + " 1 0 1 false", c + " 2 0 0 false"},
		},
		"the same, and then a rollback": {
			"web:a db:a db:b-uncompiled web:b db:a web:a", []string{a + " 2 0 0 false", b + " 1 0 1 false", a + " 2 0 0 true"},
		},
		"an outage":                     {"web:a db:a web:b db:b-unreachable", []string{a + " 2 0 0 false", b + " 1 0 0 false"}},
		"an old error behind an outage": {"db:a-failing db:a-unreachable db:b-failing", []string{a + " 1 0 0 false", b + " 1 0 0 false"}},
		"a straggler is no rollback":    {"web:a db:a web:b db:a web:b db:b", []string{a + " 2 0 0 false", b + " 2 0 0 false"}},
		"nor is a compiler that lags":   {"web:a db:a-lagging web:b db:a-lagging", []string{a + " 2 0 0 false", b + " 1 0 0 false"}},
	}
	// Each has an environment and nodes of its own, on one server.
	s, asName := testenv.Start(t), strings.NewReplacer(" ", "_", ",", "").Replace
	var runs []*run.Run
	for name, test := range tests {
		runs = append(runs, runsOf(asName(name), time.Minute, strings.ReplaceAll(test.story, ":", "."+asName(name)+":"))...)
	}
	s.Store(t, runs...)
	for name, test := range tests {
		s.Expect(t, strings.Replace(deploys, " ORDER BY", " WHERE environment = '"+asName(name)+"' ORDER BY", 1), test.want...)
	}
}

func TestEveryErrorCountsForADeployHoweverManyARunHas(t *testing.T) {
	s := play(t, time.Minute, "more:a-wrecked less:a-wrecked same:a-wrecked more:b-wrecked-more less:b-wrecked-less same:b-wrecked-backwards")
	s.expect(`WITH (SELECT groupUniqArray(problem_id) FROM run_problems WHERE reason = 'too_many_errors') AS stand_in
		SELECT certname, broken, length(new_problems), hasAny(new_problems, stand_in), length(cured_problems)
		FROM deploy_nodes(since = now() - 3600, until = now()) WHERE code_commit = '`+b+`' ORDER BY certname`,
		"less false 0 0 10", "more true 1 1 0", "same false 0 0 0")
}

func TestAnErrorThatIsNoLongerListedHasNotCleared(t *testing.T) {
	s := play(t, time.Minute, "web:a-wrecked db:a-wrecked "+strings.Repeat("web:b-wrecked-backwards db:b ", 2))
	s.expect("SELECT DISTINCT certname, state FROM node_problems"+always+" WHERE kind = 'error' ORDER BY certname", "db cleared", "web active")
}

func TestAWaitNeverPassesFalsely(t *testing.T) {
	s := play(t, 2*time.Minute, "dry:a-noop frozen:a stale:a-lagging sick:a-failing db:a web:a db:b-uncompiled web:b "+
		"dry:b-noop frozen:b-cached stale:a-lagging sick:b-failing")
	s.expect("SELECT certname, state, in_doubt FROM rollout(environment = 'production', commit = 'BBBBBBB123') ORDER BY certname",
		"db yet_to_run true", "dry noop false", "frozen no_catalog false", "sick failed false", "stale other_code false", "web has_it false")
	s.waits(b, "", "1", gate.TimedOut, "must run again")
	s.waits(b, "nodes=web", "2", gate.TimedOut)
	s.waits(b, "nodes=web", "100%", gate.Passed)

	s.Stop()
	s.waits(b, "nodes=web", "100%", gate.CannotAsk)
	s.Config.NoIngest = true
	s.Runtrail = s.Restart(t)
	s.waits(b, "nodes=web", "100%", gate.TimedOut, "Runtrail is behind")
}

func TestACommitThatIsDeployedAgainBreaksWhatItDid(t *testing.T) {
	s := play(t, 20*time.Minute, "web:a db:a web:b-failing db:a db:a db:b web:b-failing")
	s.expect(deploys, a+" 2 0 0 false", b+" 1 0 1 false", a+" 1 0 0 true", b+" 2 0 1 false")
	s.waits(b, "", "1", gate.Broke)
}

func TestAWaitCountsTheRightNodes(t *testing.T) {
	s := play(t, time.Minute, "kiosk:a-masterless web:a away:a moved:a moved:c-elsewhere moved:c-elsewhere away:c-elsewhere web:b")
	s.waits(b, "", "100%", gate.TimedOut, "1 of 2 nodes", "Missing  away")
}

func TestASilentNodeIsMissedAndALaterCommitCounts(t *testing.T) {
	s := play(t, 10*time.Minute, "gone:a gone:a gone:a web:a web:b "+strings.Repeat("web:c db:c ", 5))
	s.waits(b, "", "100%", gate.TimedOut, "2 of 3 nodes", "gone: it is silent")
}

func TestALaterCommitDoesNotCountForOneThatFailedSince(t *testing.T) {
	s := play(t, time.Minute, "web:a web:b db:b db:a-failing web:b")
	s.expect("SELECT certname, state FROM rollout(environment = 'production', commit = '"+a+"') ORDER BY certname", "db failed", "web has_it")

	// The deploy's page shows that late run, and not one of its own time from another environment.
	s.Store(t, runsOf("branch", 270*time.Second, "other:c-failing")...)
	late := s.Rows(t, "SELECT run_id FROM runs WHERE certname = 'db' AND status = 'failed'")[0]
	s.shows("/api/v1/deploys/production/"+a, `"example_run_id":"`+late+`"`, `"resource":"Package[ntp]"`)
}

func TestAWaitEndsWhenTheLastNodeReports(t *testing.T) {
	s := labDay(t)
	s.upTo(11)
	g := s.gate(good, "", "100%")
	g.Timeout, g.Progress = time.Hour, func(line string) {
		s.has(line, "3 of 4 nodes")
		s.upTo(12)
	}
	if got := g.Wait(t.Context()); got.Outcome != gate.Passed || s.sent != 12 {
		t.Error(got.Text())
	}
}

func TestAnAnnouncedDeployTakesTheCompilesThatFail(t *testing.T) {
	s := play(t, time.Minute, "db:a db:a db:b-uncompiled")
	last := *s.runs[2]
	if err := s.gate(c, "", "1").Client.Announce(t.Context(), api.Announcement{Environment: "production", Commit: c}); err != nil {
		t.Fatal(err)
	}
	last.StartedAt, last.TransactionUUID = time.Now(), "again"
	s.Store(t, &last)
	s.waits(c, "", "100%", gate.Broke, "Could not find class")
}

func TestAMissedRefreshLastsUntilItIsMadeUpForOrAccepted(t *testing.T) {
	s := labDay(t)
	atNotice := samples.Runs(t, "puppet8/refresh-skipped-at-notice.yaml.gz")[0]
	atNotice.StartedAt, s.runs[33] = s.runs[33].StartedAt, atNotice
	s.upTo(36)
	const states = "SELECT state FROM rollout(environment = 'production', commit = '" + newPort + "') WHERE certname LIKE 'web%' ORDER BY certname"
	s.expect("SELECT property FROM run_events WHERE type = 'refresh_missed' ORDER BY certname", "failed", "likely")
	s.expect(states, "missed_refresh", "missed_refresh")

	restarted := *s.runs[8]
	restarted.StartedAt, restarted.TransactionUUID, restarted.ConfigurationVersion = time.Now(), "again", s.runs[34].ConfigurationVersion
	s.Store(t, &restarted)
	s.expect(states, "has_it", "missed_refresh")
	id := s.Rows(t, "SELECT any(problem_id) FROM run_problems WHERE kind = 'missed_refresh'")[0]
	if got := testenv.Do(t, http.MethodPost, s.URL+"/api/v1/acceptances", `{"problem_id": "`+id+`", "reason": "Restarted by hand.", "expires": "2099-01-01"}`); got.Status != http.StatusOK {
		t.Fatal(got.Body)
	}
	s.expect(states, "has_it", "has_it")
}

func TestAFileIsFoundByThePathInItsDiff(t *testing.T) {
	s := labDay(t)
	s.runs[26].Logs = append([]run.Log{{
		Level: "notice", Source: "/Stage[main]/Profile::Base/File[sudoers]/content",
		Message: "\n--- /etc/sudo.d/ops\t2027-01-01 07:40:00\n+++ /tmp/puppet-file\t2027-01-01 07:40:00\n@@ -1 +1 @@\n-old words\n+new words\n",
	}}, s.runs[26].Logs...)
	s.runs[26].ResourceEvents[0].ContainmentPath = nil // As an earlier release stored it.
	s.Store(t, s.runs[26])
	s.shows("/api/v1/changes?resource=/etc/sudo.d/ops", `"resource":"File[sudoers]","class":"Profile::Base"`)
	s.expect("SELECT message FROM run_logs WHERE line = 1", "[diff dropped] of /etc/sudo.d/ops")
}
