package gate_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/cli/gate"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The commits of testdata/deploy-day, whose story testdata/README.md tells.
const (
	first, good, breaksDB, fix, breaksWeb = "c7d3008", "95a5930", "2c4e040", "9ae18a2", "2b86795"
	branch, newPort, forNobody            = "fd90b96", "c390fe9", "1e62e57"

	always = "(since = '2000-01-01 00:00:00', until = '2100-01-01 00:00:00')"
)

// site is a server, and the runs that it has yet to get.
type site struct {
	*testing.T
	*testenv.Runtrail
	runs []*run.Run
	sent int
}

// labDay moves the day so that it has just ended.
func labDay(t *testing.T) *site {
	s := &site{T: t, Runtrail: testenv.Start(t, func(c *server.Config) { c.GitURL = "https://git.example.test/ops/control.git" })}
	for _, name := range samples.Names(t, "deploy-day/*") {
		s.runs = append(s.runs, samples.Runs(t, name)...)
	}
	shift := time.Since(s.runs[len(s.runs)-1].StartedAt).Truncate(time.Second) - 10*time.Second
	for _, r := range s.runs {
		r.StartedAt = r.StartedAt.Add(shift)
	}
	return s
}

// upTo stores the reports up to the one with that number.
func (s *site) upTo(number int) {
	s.Store(s.T, s.runs[s.sent:number]...)
	s.sent = number
}

func (s *site) gate(commit, filters, quota string) gate.Gate {
	client, err := api.NewClient(api.Login{Server: s.URL})
	g := gate.Gate{Client: client, Deploy: api.Announcement{Environment: "production", Commit: commit}, Progress: func(string) {}}
	if g.Filters, _ = url.ParseQuery(filters); err != nil || g.Min.UnmarshalText([]byte(quota)) != nil {
		s.Fatal("cannot make the gate", err)
	}
	if commit == branch {
		g.Deploy.Environment = "try_ntp"
	}
	return g
}

// waits asks once, and looks for the texts in what the command would print.
func (s *site) waits(commit, filters, quota string, want gate.Outcome, texts ...string) {
	s.Helper()
	got := s.gate(commit, filters, quota).Wait(s.Context())
	if got.Outcome != want {
		s.Errorf("the wait for %s of %q exits %d, want %d:\n%s", commit, filters, got.Outcome, want, got.Text())
	}
	s.has(got.Text(), texts...)
}

func (s *site) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in:\n%s", part, text[max(0, strings.Index(text, "<main")):])
		}
	}
}

func (s *site) shows(path string, parts ...string) {
	s.Helper()
	s.has(testenv.Get(s.T, s.URL+path), parts...)
}

func (s *site) expect(query string, want ...string) {
	s.Helper()
	s.Expect(s.T, query, want...)
}

const deploys = "SELECT code_commit, nodes, changed_nodes, broken_nodes, rollback FROM deploys" + always + " ORDER BY first_seen"

func TestADayOfDeploysOnARealPuppet(t *testing.T) {
	s := labDay(t)
	s.upTo(8)
	s.waits(good, "", "100%", gate.TimedOut, "No catalog of production has carried 95a5930. The last commit there is c7d3008.")
	s.upTo(11)
	s.waits(good, "", "100%", gate.TimedOut, "3 of 4 nodes", "db2.example.test: it has not run since")
	s.waits(good, "", "75%", gate.Passed)
	s.waits(good, "nodes=web*", "100%", gate.Passed)
	s.waits(good, "nodes=web1,wbe2", "100%", gate.TimedOut, "fits wbe2")
	s.waits(good, "label=role=none", "1%", gate.TimedOut, "No node in production fits")
	s.waits("main", "", "100%", gate.CannotAsk, "is not a commit's id")
	s.upTo(12)
	s.waits(good, "", "100%", gate.Passed)

	s.upTo(16)
	s.waits(breaksDB, "", "1", gate.Broke, "Broken   db1.example.test: Could not find class ::profile::backup", "Broken   db2")
	s.waits(breaksDB, "nodes=web*", "100%", gate.Passed)
	s.waits(good, "", "100%", gate.Passed)
	s.shows("/findings", "Began with", "deploy <code>"+breaksDB)
	s.upTo(20)
	s.waits(fix, "", "100%", gate.Passed)
	s.waits(breaksDB, "", "100%", gate.Broke)

	s.upTo(22)
	s.waits(breaksWeb, "", "25%", gate.Broke, "Exec[warm-cache]")
	s.waits(breaksWeb, "nodes=db1", "100%", gate.Passed)
	s.upTo(24)
	s.waits(fix, "", "100%", gate.TimedOut, "Missing  db1")
	s.waits(breaksWeb, "nodes=db1", "100%", gate.TimedOut, "1 of 1 node in production, but was rolled back")
	s.upTo(30)
	s.waits(fix, "", "100%", gate.Passed)
	s.waits(breaksWeb, "nodes=db1", "100%", gate.TimedOut, "it was served other code")
	s.waits(branch, "", "1", gate.TimedOut)

	s.upTo(37)
	s.expect("SELECT certname, status, health, findings FROM node_health WHERE health != 'ok' ORDER BY certname",
		`web1.example.test unchanged degraded ["missed_refresh"]`, `web2.example.test unchanged degraded ["missed_refresh"]`)
	s.expect("SELECT state FROM rollout(environment = 'production', commit = '"+newPort+"') ORDER BY certname", "partial", "yet_to_run", "missed_refresh", "missed_refresh")
	s.expect("SELECT DISTINCT outcome FROM change_window(since = '2000-01-01 00:00:00', until = '2099-01-01 00:00:00', commit = '" + newPort + "') WHERE outcome = 'in_time'")
	s.waits(newPort, "nodes=db*", "1", gate.TimedOut, "only a part")
	s.waits(breaksWeb, "nodes=db1", "100%", gate.TimedOut)
	s.expect(deploys, first+" 4 4 0 false", good+" 4 4 0 false", breaksDB+" 2 2 2 false", fix+" 4 0 0 false",
		breaksWeb+" 2 2 1 false", fix+" 4 2 0 true", newPort+" 3 2 2 false")
	s.expect("SELECT resource, class, change, nodes, runs FROM resource_changes"+always+" WHERE change != 'intended' OR resource = 'File[sudoers]' ORDER BY change, resource",
		"File[sudoers] Profile::Base corrective 1 2",
		"Exec[mount-webroot] Profile::Web failed 1 1", "Exec[warm-cache] Profile::Web failed 1 1", "Service[nginx] Profile::Web failed 1 1",
		"File[sudoers] Profile::Base intended 4 8",
		"File[/etc/nginx/nginx.conf] Profile::Web pending 1 1", "File[/etc/ntp.conf] Profile::Base pending 2 2", "Service[nginx] Profile::Web pending 1 1")
	s.expect("SELECT DISTINCT left(new_value, 8) FROM run_changes WHERE property = 'content'", "{sha256}")
	s.expect("SELECT countIf(log_line = 0), count() FROM run_events WHERE type = 'resource_noop'", "0 4")

	s.upTo(39)
	s.shows("/deploys", "No catalog since", "The last commit was <code>"+newPort, "rollback")
	s.shows("/", "Deploy "+breaksDB+" in production")
	s.shows("/deploys/production/"+breaksDB, "A class is missing", `href="https://git.example.test/ops/control/commit/2c4e040"`, `href="https://git.example.test/ops/control/blob/2c4e040/`)
	s.shows("/deploys/production/"+fix, "Problems that it cured", "Exec[warm-cache]", "File[sudoers]")
	s.shows("/changes?environment=try_ntp", "File[/etc/ntp.conf]", "2 nodes")
	s.shows("/changes?resource=/etc/sudoers&change=corrective&by=node", "web2.example.test", "came back 1 time", "This search is by title")
	s.shows("/changes?by=class&change=failed&format=csv", "resource,class,certname,change,resources,nodes,runs,", ",Profile::Web,,failed,3,2,3,")
	s.shows("/api/v1/runs?resource=Service[nginx]&change=failed", `"totals":{"runs":1,`)
	s.shows("/api/v1/runs?resource=Service[nginx]&change=changed", `"totals":{"runs":4,`)

	s.waits(forNobody, "", "100%", gate.TimedOut, "The last commit there is "+newPort)
	if err := s.gate(forNobody, "", "1").Client.Announce(t.Context(), api.Announcement{Environment: "production", Commit: forNobody + "d9770b"}); err != nil {
		t.Fatal(err)
	}
	s.shows("/deploys", forNobody, "announced, in no catalog")
	s.waits(forNobody, "", "1", gate.TimedOut)
}
