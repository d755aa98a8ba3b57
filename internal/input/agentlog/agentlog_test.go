package agentlog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func parse(t *testing.T, text string) []agentlog.Run {
	t.Helper()
	log, err := agentlog.Parse([]byte(text), agentlog.Clock{})
	if err != nil {
		t.Fatal(err)
	}
	return log.Runs
}

// expectRuns spells each run in a line, so that a case is easy to read.
func expectRuns(t *testing.T, text string, want ...string) {
	t.Helper()
	var got []string
	for _, r := range parse(t, text) {
		d := diagnose.Run(r.Run)
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %v %v %s -%d +%d", d.Certname, d.Status, d.Environments, d.Fallbacks, d.Cause, d.PluginsRemoved, d.PluginsAdded)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEveryLogOfARealRunHasItsReportsLines(t *testing.T) {
	report := samples.Report(t, "fact-removed.yaml")
	for _, name := range samples.Names(t, "forms/*log*") {
		runs := parse(t, string(samples.Text(t, name)))
		if diff := cmp.Diff(report.Logs, runs[0].Logs, cmpopts.IgnoreFields(run.Log{}, "Time", "Level", "Tags")); diff != "" {
			t.Errorf("%s (-report +log):\n%s", name, diff)
		}
		if len(runs) != 1 || runs[0].Certname != report.Certname || runs[0].Status != run.Failed {
			t.Errorf("%s has %d runs, the first %s on %s", name, len(runs), runs[0].Status, runs[0].Certname)
		}
	}
}

func TestPastes(t *testing.T) {
	holds := func(name string, want ...string) {
		t.Helper()
		expectRuns(t, string(samples.Text(t, "pastes/"+name+".log")), want...)
	}
	holds("agent-empty-catalog", "client08.example.test unchanged [production] [] none -0 +0")
	holds("apply-one-change", "server01.example.test changed [production] [] none -0 +0")
	holds("bolt-two-hosts-plugins-removed",
		"db21.example.test unchanged [dependency_updates] [] none -5 +0",
		"db22.example.test unchanged [dependency_updates] [] none -5 +0")
	holds("enc-failure-multiline-two-runs",
		"panel01.example.test failed [] [node_definition] enc -0 +0",
		"panel01.example.test failed [] [node_definition] enc -0 +0")
	holds("environment-missing-cached-catalog-switch", "ci07.example.test unknown [production qa] [node_definition environment_missing cached_catalog] environment -0 +0")
	holds("forbidden-node-environment-flag-fact-restored", "compiler4.example.test unchanged [] [node_definition] forbidden -0 +1")
	holds("forbidden-node-fact-removed-compile-fails", "compiler4.example.test failed [] [node_definition] forbidden -1 +0")
	holds("forbidden-node-two-runs-table-cells",
		"compiler4.example.test failed [] [node_definition] forbidden -1 +0",
		"compiler4.example.test unchanged [] [node_definition] forbidden -0 +1")
	holds("forbidden-trailing-dot-certname", "probe.example.test. failed [production] [node_definition] forbidden -0 +0")
	holds("healthy-then-revoked-certificate",
		"lab02.example.test unchanged [lab_servers] [] none -0 +0",
		"lab02.example.test failed [] [node_definition] certificate -0 +0")
	holds("hiera-empty-interpolation-in-key-path", "app12.example.test failed [production] [] compile -0 +0")
	holds("negative-managed-directory-removed", "mon02.example.test unknown [] [] none -0 +0")
	holds("negative-vagrant-no-node-statement", "dev01.example.test failed [] [] compile -0 +0")
	holds("negative-windows-cached-catalog-requested", "win03.example.test unknown [production] [] dns -0 +0")
	holds("puppet27-missing-template", "bsd02.example.test failed [] [] template -0 +0")
	holds("server-list-failover-three-runs",
		"app03 unchanged [production] [] none -0 +0",
		"app03 unchanged [production] [server_failover] connection -0 +0",
		"app03 unchanged [production] [] none -0 +0")
	holds("syslog-cached-catalog-broken-lines",
		"hub01.example.test unchanged [production base] [cached_catalog] connection -0 +0",
		"hub01.example.test unchanged [production base] [node_definition cached_catalog] enc -0 +0")
	holds("syslog-silent-cached-catalog", "dns04.example.test unchanged [] [cached_catalog] compile -0 +0")
	holds("syslog-tag-only-missing-hiera-key", "ip-192-0-2-57.example.test unknown [] [] hiera_key -0 +0")
	holds("timestamped-external-fact-error", "web09.example.test unknown [] [] fact -0 +0")
	holds("windows-hard-wrapped-environment-switch", "win11.example.test failed [production winlab2] [] compile -0 +0")
}

func TestWhatTerminalsAndEditorsDoChangesNothing(t *testing.T) {
	for _, name := range []string{"bolt-two-hosts-plugins-removed", "syslog-cached-catalog-broken-lines", "windows-hard-wrapped-environment-switch"} {
		text := string(samples.Text(t, "pastes/"+name+".log"))
		for _, change := range [][]string{{"\n", "   \n"}, {"'", "’", `"`, "”"}, {" ", "\u00a0"}} {
			if diff := cmp.Diff(parse(t, text), parse(t, strings.NewReplacer(change...).Replace(text)), cmpopts.IgnoreUnexported(agentlog.Run{})); diff != "" {
				t.Errorf("%s with %q:\n%s", name, change, diff)
			}
		}
	}
}

func TestAJSONListOfLines(t *testing.T) {
	list, _ := json.MarshalIndent(samples.Report(t, "fact-removed.yaml").Logs, "", "  ")
	expectRuns(t, string(list), "compiler01.example.test failed [production] [node_definition] forbidden -3 +0")
}

func TestStandardErrorPrintedLastJoinsItsRun(t *testing.T) {
	expectRuns(t, `Failed on web01:
  STDOUT:
    Notice: Applied catalog in 1.00 seconds
  STDERR:
    Warning: Unable to fetch my node definition, but the agent run will continue:
    Warning: execution expired
`, "web01 unchanged [] [node_definition] timeout -0 +0")
}

func TestANotifyThatImitatesPuppetIsNoEvidence(t *testing.T) {
	expectRuns(t, `Info: Applying configuration version '1'
Notice: Using cached catalog from environment 'qa'
Notice: /Stage[main]/Main/Notify[x]/message: defined 'message' as 'Using cached catalog from environment \'qa\''
Notice: Applied catalog in 1.00 seconds
`, "changed [] [] none -0 +0")
}

func TestALogWithoutARunSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"Mar  2 10:00:00 a puppet-agent[1]: Starting Puppet client version 8.4.0": "starting or stopping",
		"Error: disk full\nWarning: low memory":                                   "none of an agent's messages",
	} {
		if _, err := agentlog.Parse([]byte(text), agentlog.Clock{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheClockCompletesOnlyWhatATimeLacks(t *testing.T) {
	clock := agentlog.ClockNear(time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC), time.FixedZone("", 3600))
	reads := func(stamp, want string, partial bool) {
		t.Helper()
		log, err := agentlog.Parse([]byte(stamp+" web01 puppet-agent[1]: Applied catalog in 1.00 seconds"), clock)
		runs := log.Runs
		if err != nil || runs[0].StartedAt.Format(time.DateTime) != want || runs[0].PartialTime != partial {
			t.Errorf("%s reads as %+v, %v", stamp, runs[0].Run, err)
		}
	}
	reads("Jan  2 10:00:00", "2026-01-02 09:00:00", true)
	reads("Dec 31 10:00:00", "2025-12-31 09:00:00", true)
	reads("Mon 2020-03-02 10:00:00 CST", "2020-03-02 09:00:00", true)
	reads("2020-03-02T10:00:00.5-0500", "2020-03-02 15:00:00", false)
}
