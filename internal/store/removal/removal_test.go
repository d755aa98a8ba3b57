package removal_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

const rules = `rules:
  - {name: Failing, signal: failure_rate, above: 1%, min_runs: 1, min_affected: 1, window: 6h}
  - {name: ByNode, signal: failure_rate, above: 1%, min_runs: 1, min_affected: 1, window: 6h, by: certname}
  - {name: ByError, sql: "SELECT message, count() AS value FROM run_problems WHERE kind = 'error' GROUP BY message", above: 0}`

// site is a server that keeps what a release without redaction would have.
type site struct {
	*testenv.Runtrail
	hook *testenv.Output
}

func start(t *testing.T) site {
	s := site{hook: testenv.NewOutput(t)}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = s.hook.Write(append(body, '\n'))
	}))
	t.Cleanup(receiver.Close)
	s.Runtrail = testenv.Start(t, func(c *server.Config) {
		c.DataDir, c.NATSListen, c.Redaction = t.TempDir(), "127.0.0.1:0", redact.Rules{KeepDiffs: true, KeepSecrets: true}
		c.Alerts = alert.Settings{File: testenv.WriteFile(t, "rules.yaml", rules), Interval: 4 * time.Second, Webhook: receiver.URL}
	})
	return s
}

var began = time.Now().Add(-5 * time.Hour).Truncate(time.Second)

// history has runs with findings of their own, and with one that takes four of them to see.
func history(t *testing.T, certname string) []queue.Record {
	var runs []*run.Run
	for i := range 4 {
		r := testenv.LeakingRun(t)
		r.Certname, r.StartedAt = certname, began.Add(time.Duration(i)*time.Hour)
		const source = "/Stage[main]/Main/File[/run/motd]/content" // As syslog has a diff, ahead of the lines that events point to.
		r.Logs = append([]run.Log{{Source: source}, {Source: source, Message: "-leak40x"}, {Source: source, Message: "+leak41x"}, {Source: "Puppet", Message: "ACME-leak42x"}}, r.Logs...)
		runs = append(runs, r)
	}
	said := []run.Log{{Level: "warning", Source: "Puppet", Message: certname + " has token=leak48x"}, {Level: "warning", Source: "Puppet", Message: "Undefined variable 'ACME-leak49x'; "}}
	return append(queue.RunRecords(runs),
		queue.Record{Labels: &run.Labels{Certname: certname, CollectedAt: began, Values: map[string]string{"role": "web", "db_password": "leak43x"}}},
		queue.Record{Heartbeat: &run.Heartbeat{Certname: certname, SentAt: began, Disabled: true, DisabledReason: "token=leak44x"}},
		queue.Record{Shipper: &run.Shipper{Certname: certname, SentAt: began, UnsentFiles: 1, Unsent: []run.UnsentFile{{Path: "a", Reason: "token=leak45x"}}}},
		queue.Record{Compile: &run.Compile{Certname: certname, At: began.Add(time.Second), Outcome: run.Compiled, Logs: said}},
		queue.Record{Compile: &run.Compile{At: began, Line: uint32(len(certname)), Outcome: run.Untied, Logs: slices.Clone(said[:1])}})
}

func (s site) setAside(t *testing.T, subject string, lines ...string) {
	var batch bytes.Buffer
	for _, line := range lines {
		member := gzip.NewWriter(&batch)
		_, _ = io.WriteString(member, line)
		_ = member.Close()
	}
	if err := s.Queue(t).Send(t.Context(), subject, batch.Bytes()); err != nil {
		t.Fatal(err)
	}
	s.WaitUntilDrained(t)
}

// everything is the text of all places but the log: of each table with its replaced rows, and of each of NATS's files, unpacked.
func (s site) everything(t *testing.T) string {
	t.Helper()
	var all strings.Builder
	db := must(store.Open(s.Config.ClickHouseURL))
	defer db.Close()
	var tables []string
	if err := db.QueryRow(t.Context(), "SELECT groupArray(name) FROM system.tables WHERE database = currentDatabase() AND name LIKE 'stored%'").Scan(&tables); err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		all.WriteString(strings.Join(s.Rows(t, "SELECT '"+table+"', * FROM "+table), "\n"))
	}
	testenv.Walk(s.Config.DataDir, func(path string, _ fs.FileInfo) { all.WriteString(testenv.Unpacked(path)) })
	return all.String() + testenv.Get(t, s.URL+"/api/v1/alerts") + testenv.Get(t, s.URL+"/api/v1/delivery")
}

// parts returns the folders that have a node's runs.
func (s site) parts(t *testing.T, certname string) (folders []string) {
	table := "stored_runs"
	if s.Config.Layout.Cluster != "" {
		table += store.ShardSuffix
	}
	for _, host := range must(store.ParseURL(s.Config.ClickHouseURL)).Addr {
		db := must(store.Open(s.Config.ClickHouseURL, store.Only(host)))
		var paths []string
		err := db.QueryRow(t.Context(), "SELECT groupArray(path) FROM system.parts WHERE database = currentDatabase() AND table = ? AND name IN (SELECT _part FROM "+
			table+" WHERE certname = ?)", table, certname).Scan(&paths)
		if _ = db.Close(); err != nil {
			t.Fatal(err)
		}
		folders = append(folders, paths...)
	}
	return folders
}

func (s site) expectGone(t *testing.T, text *regexp.Regexp, parts []string) {
	t.Helper()
	if left := text.FindAllString(s.everything(t), 5); left != nil {
		t.Errorf("left %q", left)
	}
	if len(parts) == 0 {
		t.Error("there were no parts")
	}
	for _, part := range parts {
		if _, err := os.Stat(part); err == nil {
			t.Errorf("%s is still there", part)
		}
		leftovers, _ := filepath.Glob(filepath.Join(part, "..", "mutation_*.txt"))
		for _, path := range leftovers {
			if text.MatchString(testenv.Unpacked(path)) {
				t.Errorf("%s has it", path)
			}
		}
	}
}

func TestScrubLeavesWhatIngestWouldHave(t *testing.T) {
	t.Parallel()
	s, secret := start(t), regexp.MustCompile(`.{0,50}leak\d\dx`)
	s.StoreRecords(t, history(t, "web01")...)
	s.setAside(t, queue.RelaySubject, `{"version": 9, "note": "--password=leak46x"}`, `{"version": 9, "note": "harmless"}`)
	s.setAside(t, queue.RelaySubject, `{"version": 9, "run": {"resource_events": [{"resource": "Ini_setting[password]", "property": "value", "desired": "leak47x"}]}}`)
	s.hook.WaitFor(t, "leak01x")

	s.Config.Redaction = redact.Rules{}
	s.Runtrail = s.Restart(t)
	toldBefore := len(s.hook.String())
	s.Store(t, &run.Run{Certname: "web02", StartedAt: began, Status: run.Changed})
	asked := api.Scrub{Patterns: []string{`ACME-\w+`}}
	found := must(s.Scrub(t.Context(), asked))
	if found.Done || found.Runs != 4 || found.Records != 6 || found.SetAside != 2 || found.Alerts == 0 || !slices.Equal(found.Nodes, []string{"web01"}) ||
		len(found.Examples) == 0 || secret.MatchString(fmt.Sprint(found.Examples)) {
		t.Errorf("it would touch %+v", found)
	}
	for _, want := range []string{"leak01x", "leak46x"} {
		if !strings.Contains(s.everything(t), want) {
			t.Fatalf("%s is gone before the scrub is confirmed", want)
		}
	}

	parts := s.parts(t, "web01")
	asked.Confirm = true
	if done := must(s.Scrub(t.Context(), asked)); !done.Done || done.Runs != 4 {
		t.Errorf("it touched %+v", done)
	}
	s.expectGone(t, secret, parts)
	if told := s.hook.String()[toldBefore:]; !strings.Contains(told, "--password=[redacted]") || regexp.MustCompile(`leak0\dx`).MatchString(told) {
		t.Errorf("the webhook was told %s", told)
	} else if regexp.MustCompile(`"status":"resolved","labels":\{"alertname":"ByError","message":"Exec\[load the schema`).MatchString(told) {
		t.Error("the webhook was told that an alert which still fires is over")
	}
	if !strings.Contains(s.everything(t), `"note": "harmless"`) {
		t.Error("a set-aside record without a secret is gone")
	}
	if asked.Confirm = false; len(must(s.Scrub(t.Context(), asked)).Touched()) > 0 {
		t.Error("a second scrub finds more")
	}

	fresh := testenv.Start(t, func(c *server.Config) {
		c.Redaction.Patterns = make([]redact.Pattern, 1)
		_ = c.Redaction.Patterns[0].UnmarshalText([]byte(asked.Patterns[0]))
	})
	fresh.StoreRecords(t, history(t, "web01")...)
	for _, query := range []string{
		"SELECT * EXCEPT (received_at) FROM runs", "SELECT * FROM run_logs", "SELECT * FROM run_events", "SELECT * EXCEPT (received_at) FROM run_problems",
		"SELECT certname, health, findings, active_findings, labels FROM node_health",
	} {
		query += " WHERE certname = 'web01' ORDER BY ALL"
		if diff := cmp.Diff(fresh.Rows(t, query), s.Rows(t, query)); diff != "" {
			t.Errorf("%s (-ingested +scrubbed):\n%.2000s", query, diff)
		}
	}
	s.Expect(t, "SELECT count() > 0 FROM run_problems WHERE kind = 'changes_every_run' AND subject LIKE '%[redacted]%'", "1")
}

func TestEraseLeavesNothingOfANodeAndAllOfTheOthers(t *testing.T) {
	t.Parallel()
	s := start(t)
	const gone, stays = "db1.example.test", "db1.example.test.net"
	s.StoreRecords(t, slices.Concat(history(t, gone), history(t, stays))...)
	if err := s.Retire(t.Context(), gone, false); err != nil {
		t.Fatal(err)
	}
	s.setAside(t, queue.NodeSubject(gone), "anything")
	s.setAside(t, queue.RelaySubject, `{"version":9,"run":{"certname":"`+gone+`"}}`, `{"version":9,"run":{"certname":"`+stays+`"}}`)
	s.hook.WaitFor(t, `"certname":"`+gone+`"`)
	const others = "SELECT run_id, kind, subject FROM run_problems WHERE certname = '" + stays + "' ORDER BY ALL"
	before, parts := s.Rows(t, others), s.parts(t, gone)

	asked := api.Erase{Certnames: []string{gone, "nobody"}}
	if found := must(s.Erase(t.Context(), asked)); found.Runs != 4 || found.Records != 6 || found.SetAside != 2 || found.Alerts == 0 || !slices.Equal(found.Nodes, []string{gone}) {
		t.Errorf("it would touch %+v", found)
	}
	s.Expect(t, "SELECT count() FROM runs", "8")
	asked.Confirm = true
	must(s.Erase(t.Context(), asked))

	s.expectGone(t, regexp.MustCompile(`.{0,50}db1\.example\.test(?:[^.]|\.[^n])|anything`), parts)
	s.Expect(t, "SELECT certname, runs FROM nodes", stays+" 4")
	s.Expect(t, others, before...)
	if !strings.Contains(s.everything(t), `{"version":9,"run":{"certname":"`+stays) {
		t.Error("another node's set-aside record is gone")
	}
	if !regexp.MustCompile(`"status":"resolved","labels":\{"alertname":"ByNode","certname":"` + gone + `"`).MatchString(s.hook.String()) {
		t.Error("the webhook was not told that the node's alert is over")
	}

	// PuppetDB's importer asks what is missing, and sends the labels that it has.
	earlier, later := history(t, gone)[0].Run.ID().String(), run.ID{Certname: gone, Second: time.Now().UTC().Add(time.Second)}.String()
	if missing := must(s.Missing(t.Context(), []string{earlier, later})); !slices.Equal(missing.RunIDs.RunIDs, []string{later}) {
		t.Errorf("it lacks %v", missing)
	}
	s.StoreRecords(t, history(t, gone)[3:5]...)
	s.Expect(t, "SELECT runs, length(labels) FROM nodes WHERE certname = '"+gone+"'", "1 0")
}

func TestACopyThatFollowsHasTheLeaderChangeTheAlerts(t *testing.T) {
	t.Parallel()
	nats := testenv.NATS(t, "127.0.0.1:0")
	leader := testenv.Start(t, func(c *server.Config) {
		c.NATS.URL, c.Alerts = nats, alert.Settings{File: testenv.WriteFile(t, "rules.yaml", rules), Interval: 4 * time.Second}
	})
	leader.StoreRecords(t, history(t, "web01")...)
	follower := testenv.Start(t, func(c *server.Config) { *c = leader.Config; c.Role = server.Web })
	testenv.Eventually(t, "the alerts name the node", func() bool { return strings.Contains(testenv.Get(t, follower.URL+"/api/v1/alerts"), "web01") })
	must(follower.Erase(t.Context(), api.Erase{Certnames: []string{"web01"}, Confirm: true}))
	for _, s := range []*testenv.Runtrail{leader, follower} {
		if alerts := testenv.Get(t, s.URL+"/api/v1/alerts"); strings.Contains(alerts, "web01") || !strings.Contains(alerts, "[erased]") {
			t.Errorf("the alerts are %s", alerts)
		}
	}
}
