package alert_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	atomicfile "github.com/natefinch/atomic"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/queue/natsd"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

// hook is a site's webhook.
type hook struct {
	down    atomic.Bool
	refused atomic.Int32

	mu       sync.Mutex
	messages []hookMessage
}

type hookMessage struct {
	Version, Status, ExternalURL    string
	CommonLabels, CommonAnnotations map[string]string
	TruncatedAlerts                 int
	Alerts                          []struct{ StartsAt, EndsAt time.Time }
}

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message hookMessage
	if _, password, _ := r.BasicAuth(); h.down.Load() || password != "hunter2" || json.NewDecoder(r.Body).Decode(&message) != nil {
		h.refused.Add(1)
		http.Error(w, "cannot POST "+r.URL.Path, http.StatusBadGateway)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.messages = append(h.messages, message)
}

// heard waits for a message, and returns the first such and how many there have been.
func (h *hook) heard(t *testing.T, rule, status string) (first hookMessage, times int) {
	t.Helper()
	testenv.Eventually(t, rule+" is told as "+status, func() bool {
		all := h.about(rule, status)
		if times = len(all); times > 0 {
			first = all[0]
		}
		return times > 0
	})
	return first, times
}

func (h *hook) about(rule, status string) []hookMessage {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.messages), func(m hookMessage) bool { return m.CommonLabels["alertname"] != rule || m.Status != status })
}

// watched is a server with a file of rules and a webhook.
type watched struct {
	*testenv.Runtrail
	hook *hook
	log  *testenv.Output
}

func watch(t *testing.T, rules string, adjust ...func(*server.Config)) *watched {
	w, file := &watched{hook: &hook{}, log: testenv.NewOutput(t)}, filepath.Join(t.TempDir(), "rules.yaml")
	receiver := httptest.NewServer(w.hook)
	t.Cleanup(receiver.Close)
	write(t, file, rules)
	w.Runtrail = testenv.Start(t, append(adjust, func(c *server.Config) {
		c.Log, c.Alerts = w.log.Logger(), alert.Settings{
			File: file, Interval: time.Second, ExternalURL: "https://runtrail.example.com/",
			Webhook: strings.Replace(receiver.URL, "//", "//ops:hunter2@", 1) + "/hunter2",
		}
	})...)
	return w
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := atomicfile.WriteFile(path, strings.NewReader(content)); err != nil {
		t.Fatal(err)
	}
}

// await returns the rule's status once it is as wanted, after an evaluation that began later than now.
func (w *watched) await(t *testing.T, name string, wanted func(alert.RuleStatus) bool) (rule alert.RuleStatus) {
	t.Helper()
	asked := time.Now()
	testenv.Eventually(t, name+" is as wanted", func() bool {
		rules := testenv.GetJSON[alert.Status](t, w.URL+"/api/v1/alerts").Rules
		if i := slices.IndexFunc(rules, func(r alert.RuleStatus) bool { return r.Name == name }); i >= 0 {
			rule = rules[i]
		}
		return rule.EvaluatedAt != nil && rule.EvaluatedAt.After(asked) && wanted(rule)
	})
	return rule
}

func firing(r alert.RuleStatus) bool { return r.State == alert.Firing }

func justNow() time.Time { return time.Now().Add(-time.Minute) }

func TestAnAlertIsToldOnceThroughFailuresAndARestart(t *testing.T) {
	const rules = `rules: [{name: High, signal: fallback_rate, above: 40%, min_runs: 5, for: 1s, by: environment, labels: {severity: page},
  annotations: {note_for_ops: '{{ $labels.environment }} {{ $value | humanizePercentage }} {{ $cause }}'}}]`
	w := watch(t, rules)
	w.hook.down.Store(true)
	w.Publish(t, slices.Concat(testenv.FirstRuns("mail", 7, justNow(), testenv.Denied), testenv.FirstRuns("web", 3, justNow(), testenv.Healthy))...)
	fired := w.await(t, "High", firing).Alerts[0]
	testenv.Eventually(t, "it tries again", func() bool { return w.hook.refused.Load() > 1 })
	if page := testenv.Get(t, w.URL+"/alerts"); !strings.Contains(page, "502 Bad Gateway") || strings.Contains(page+w.log.String(), "hunter2") {
		t.Errorf("the page lacks the failure, or the secret is shown:\n%s", page)
	}
	if behind := testenv.GetJSON[struct{ Totals struct{ Runs int } }](t, w.URL+"/api/v1"+fired.Link); behind.Totals.Runs != 7 {
		t.Errorf("%s has %d runs", fired.Link, behind.Totals.Runs)
	}

	w.Runtrail = w.Restart(t)
	w.hook.down.Store(false)
	told, _ := w.hook.heard(t, "High", "firing")
	if remedy := told.CommonAnnotations["remedy"]; !strings.Contains(remedy, "auth.conf") || !strings.Contains(remedy, "mail01") {
		t.Errorf("the remedy is %q", remedy)
	}
	delete(told.CommonAnnotations, "remedy")
	want := hookMessage{
		Version: "4", Status: "firing", ExternalURL: "https://runtrail.example.com",
		CommonLabels: map[string]string{"alertname": "High", "environment": "production", "severity": "page"},
		CommonAnnotations: map[string]string{
			"summary": "Environment production: 7 of 10 runs fell back in 10 min (70%). Commonest cause: forbidden.",
			"value":   "0.7", "cause": "forbidden", "reason": "request_forbidden", "message": testenv.Denied.NodeError, "nodes": "mail01, mail02, mail03, mail04, mail05 and 2 more",
			"link": "https://runtrail.example.com/runs?alert=" + fired.ID, "note_for_ops": "production 70% forbidden",
		},
		Alerts: []struct{ StartsAt, EndsAt time.Time }{{StartsAt: *fired.FiredAt}},
	}
	if diff := cmp.Diff(want, told); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	w.Runtrail = w.Restart(t)
	write(t, w.Config.Alerts.File, strings.Replace(rules, "above", "abov", 1))
	w.log.WaitFor(t, "keeping the rules as they were")
	if still := w.await(t, "High", firing).Alerts[0]; still.ID != fired.ID || !strings.Contains(testenv.Get(t, w.URL+"/alerts"), "rules.yaml:1: unknown key") {
		t.Errorf("after a restart and a bad reload, the alert is %+v, or the page lacks the mistake", still)
	}

	w.Publish(t, slices.Concat(testenv.FirstRuns("app", 3, justNow(), testenv.Healthy), testenv.FirstRuns("mail", 7, time.Now().Add(-20*time.Second), testenv.Healthy))...)
	if told, _ := w.hook.heard(t, "High", "resolved"); told.Alerts[0].EndsAt.Before(*fired.FiredAt) {
		t.Errorf("it ended at %v", told.Alerts[0].EndsAt)
	}
	if _, times := w.hook.heard(t, "High", "firing"); times != 1 {
		t.Errorf("the webhook heard %d times that it fires", times)
	}

	write(t, w.Config.Alerts.File, strings.Replace(rules, "40%", "30%", 1))
	if again := w.await(t, "High", firing); len(again.History) != 1 || again.History[0].Peak != 0.7 {
		t.Errorf("the history is %+v", again.History)
	}
	write(t, w.Config.Alerts.File, "rules: []")
	testenv.Eventually(t, "the removed rule resolves", func() bool { return len(w.hook.about("High", "resolved")) == 2 })
}

func TestTwoCopiesTellOnceAndHandOver(t *testing.T) {
	first := watch(t, "rules: [{name: Own, above: 0, sql: SELECT max(level) AS value FROM gauge}]")
	setLevel := func(level int) {
		testenv.Exec(t, first.Config.ClickHouseURL, fmt.Sprintf("CREATE OR REPLACE VIEW gauge AS SELECT %d AS level", level))
	}
	second := &watched{Runtrail: testenv.Start(t, func(c *server.Config) { *c = first.Config })}
	setLevel(1)
	first.hook.heard(t, "Own", "firing")
	fired := second.await(t, "Own", firing).Alerts[0]

	first.Stop()
	if still := second.await(t, "Own", firing).Alerts[0]; still.ID != fired.ID {
		t.Errorf("the alert %s has become %s", fired.ID, still.ID)
	}
	setLevel(0)
	first.hook.heard(t, "Own", "resolved")
	if _, times := first.hook.heard(t, "Own", "firing"); times != 1 {
		t.Errorf("the webhook heard %d times that it fires", times)
	}
}

func TestNothingResolvesWhileRuntrailCannotSee(t *testing.T) {
	nats, err := natsd.Start(t.Context(), natsd.Options{Dir: t.TempDir(), Address: "127.0.0.1:0", Log: testenv.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nats.Close)
	w := watch(t, "rules: [{name: Own, above: 0, sql: SELECT max(level) AS value FROM gauge}]",
		func(c *server.Config) { c.NATS.URL = "nats://" + nats.Addr().String() })
	exec := func(statement string) { testenv.Exec(t, w.Config.ClickHouseURL, statement) }
	setLevel := func(level int) { exec(fmt.Sprintf("CREATE OR REPLACE VIEW gauge AS SELECT %d AS level", level)) }
	stalledBy := func(cause string) {
		t.Helper()
		w.await(t, "IngestStalled", func(r alert.RuleStatus) bool { return firing(r) && r.Alerts[0].Annotations["cause"] == cause })
	}
	setLevel(1)
	w.hook.heard(t, "Own", "firing")

	exec("DROP VIEW gauge")
	if told, _ := w.hook.heard(t, "RuleFailing", "firing"); told.CommonLabels["rule"] != "Own" || !strings.Contains(told.CommonAnnotations["message"], "gauge") {
		t.Errorf("got %+v", told)
	}

	thisMinute := time.Now().Truncate(time.Minute)
	var steady []*run.Run // A run a minute, until 20 minutes ago.
	for i := range 12 {
		steady = append(steady, testenv.FirstRuns(fmt.Sprint("web", i), 1, thisMinute.Add(time.Duration(-20-i)*time.Minute), testenv.Healthy)...)
	}
	w.Publish(t, steady...)
	stalledBy("no_runs")
	setLevel(0)
	w.hook.heard(t, "RuleFailing", "resolved")

	exec("RENAME TABLE stored_runs TO away")
	stalledBy("store_down")
	nats.Close()
	stalledBy("queue_down")
	w.hook.heard(t, "IngestStalled", "firing")
	if own := w.await(t, "Own", firing); *own.Value != 0 || own.Alerts[0].Note == "" || len(w.hook.about("Own", "resolved")) > 0 {
		t.Errorf("got %+v", own)
	}
}

// Sites have this in their NATS. If the test fails, change the code, not the text.
const stateVersion1 = `{"version": 1, "saved_at": "2026-03-02T14:00:00Z", "rules": {"Own": {"shape": "ac1e7987f8dfa1c9", "revision": 3, "told": {},
	"active": [{"id": "00000000000000a2", "state": "firing", "labels": {"alertname": "Own"}, "annotations": {"summary": "s"},
		"value": 2, "peak": 9, "peak_summary": "p", "note": "", "link": "/sql", "group": null, "revision": 3,
		"active_at": "2026-03-02T13:00:00Z", "fired_at": "2026-03-02T13:05:00Z", "resolved_at": null}],
	"history": [{"id": "00000000000000a1", "state": "resolved", "labels": {"alertname": "Own"}, "revision": 2,
		"active_at": "2026-03-01T13:00:00Z", "fired_at": "2026-03-01T13:05:00Z", "resolved_at": "2026-03-01T14:00:00Z"}]}}}`

func TestStateVersion1IsTakenUpAndANewerOneRefused(t *testing.T) {
	w := watch(t, "rules: [{name: Own, above: 0, sql: SELECT 1 AS value}]")
	bucket, err := w.Queue(t).KeyValue(t.Context(), "RUNTRAIL_ALERTS")
	if err != nil {
		t.Fatal(err)
	}
	replaceState := func(state string) {
		w.Stop()
		var value bytes.Buffer
		zipped := gzip.NewWriter(&value)
		_, _ = zipped.Write([]byte(state))
		_ = zipped.Close()
		if _, err := bucket.Put(t.Context(), "state", value.Bytes()); err != nil {
			t.Fatal(err)
		}
	}
	replaceState(stateVersion1)
	w.Runtrail = w.Restart(t)
	if own := w.await(t, "Own", firing); own.Alerts[0].ID != "00000000000000a2" || own.Alerts[0].Peak != 9 || len(own.History) != 1 {
		t.Errorf("got %+v", own)
	}

	replaceState(`{"version": 2, "rules": []}`)
	if _, err := server.Start(t.Context(), w.Config); err == nil || !strings.Contains(err.Error(), "state has version 2") {
		t.Errorf("got %v", err)
	}
}
