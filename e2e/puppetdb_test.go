package e2e_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// puppetDBVariable gives the address of a real PuppetDB that the tests may write to.
const puppetDBVariable = "PUPPETDB_URL"

// puppetDB keeps its reports between tests, so each test has a domain of its own.
type puppetDB struct {
	url, domain string
	began       time.Time
	// compilerClock is the time at which commands are produced, or zero for the right one.
	compilerClock time.Time
}

func newPuppetDB(t *testing.T) puppetDB {
	t.Helper()
	if os.Getenv(puppetDBVariable) == "" {
		t.Skip(puppetDBVariable + " names no PuppetDB")
	}
	return puppetDB{url: os.Getenv(puppetDBVariable), domain: "." + strings.ToLower(rand.Text()) + ".test", began: time.Now()}
}

// at returns the same PuppetDB, as a compiler whose clock shows that time writes to it.
func (p puppetDB) at(clock time.Time) puppetDB {
	p.compilerClock = clock
	return p
}

// object is JSON on its way to PuppetDB.
type object = map[string]any

func (p puppetDB) submit(t *testing.T, command, version string, body object) {
	t.Helper()
	now := cmp.Or(p.compilerClock, time.Now()).UTC().Format(time.RFC3339Nano)
	body["producer"], body["producer_timestamp"] = "puppet.example.test", now
	encoded, _ := json.Marshal(body)
	arguments := url.Values{"command": {command}, "version": {version}, "certname": {fmt.Sprint(body["certname"])}, "producer-timestamp": {now}}
	response, err := http.Post(p.url+"/pdb/cmd/v1?"+arguments.Encode(), "application/json", bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("PuppetDB answered %s", response.Status)
	}
}

// storeReport sends what Puppet Server's terminus would, with only the resources that it is given.
func (p puppetDB) storeReport(t *testing.T, r *run.Run, resources ...object) {
	t.Helper()
	logs, metrics := []object{}, []object{}
	for _, l := range r.Logs {
		logs = append(logs, object{"level": l.Level, "message": l.Message, "source": l.Source, "tags": l.Tags, "time": l.Time, "file": nil, "line": nil})
	}
	for name, value := range r.Timings {
		metrics = append(metrics, object{"category": "time", "name": name, "value": value})
	}
	for name, value := range r.ResourceCounts {
		metrics = append(metrics, object{"category": "resources", "name": name, "value": value})
	}
	p.submit(t, "store_report", "8", object{
		"certname": r.Certname, "start_time": r.StartedAt, "end_time": r.StartedAt.Add(time.Second), "transaction_uuid": r.TransactionUUID,
		"environment": r.Environment, "status": r.Status, "noop": false, "puppet_version": r.PuppetVersion, "report_format": 12,
		"configuration_version": r.ConfigurationVersion, "cached_catalog_status": r.CachedCatalogStatus,
		"catalog_uuid": nil, "code_id": nil, "job_id": nil, "noop_pending": nil, "corrective_change": nil,
		"logs": logs, "metrics": metrics, "resources": append([]object{}, resources...),
	})
}

func (p puppetDB) storeFacts(t *testing.T, certname, role string) {
	t.Helper()
	p.submit(t, "replace_facts", "5", object{
		"certname": certname, "environment": "production",
		"values": object{"os": object{"name": "Debian", "family": "Debian"}, "role": role, "password": "secret"},
	})
}

// waitFor waits until so many reports or nodes of this test's domain are stored.
func (p puppetDB) waitFor(t *testing.T, count int, entity string) {
	t.Helper()
	query := url.Values{"query": {fmt.Sprintf(`%s[count()]{certname ~ "%s"}`, entity, p.domain)}}
	testenv.Eventually(t, "PuppetDB has stored its "+entity, func() bool {
		var rows []struct{ Count int }
		return json.Unmarshal([]byte(get(t, p.url+"/pdb/query/v4?"+query.Encode())), &rows) == nil && rows[0].Count == count
	})
}

// sample returns a real run as one of this test's, recent enough for PuppetDB to keep.
func (p puppetDB) sample(t *testing.T, name, host string, minutesAgo int) *run.Run {
	t.Helper()
	r := samples.Report(t, name)
	// The last instant of a second, which must not be rounded into the next.
	r.Certname, r.StartedAt = host+p.domain, p.began.Truncate(time.Second).Add(-time.Duration(minutesAgo)*time.Minute-time.Nanosecond)
	return r
}

func (p puppetDB) importInto(s served, flags ...string) []string {
	return append(importing(s, "--puppetdb", p.url, "--labels=role"), flags...)
}

func TestBackfillFromPuppetDB(t *testing.T) {
	const reports = 1100 // Three pages.
	p, s := newPuppetDB(t), serve(t, t.TempDir())
	ours := " WHERE endsWith(certname, '" + p.domain + "')"
	churn := p.sample(t, "churn.yaml.gz", "app", 5)
	p.storeReport(t, churn)
	p.storeFacts(t, churn.Certname, "app")
	for i := range reports - 1 {
		// More than a page of them share one instant.
		p.at(p.began.Add(-time.Duration(max(i-600, 0))*time.Minute)).storeReport(t, p.sample(t, "strict-mode.yaml", fmt.Sprint("web", i%20), i))
	}
	p.waitFor(t, reports, "reports")
	p.waitFor(t, 1, "factsets")

	expect(t, command(p.importInto(s)...), 0, " stored, 0 already known, 0 too old, 0 unreadable")
	s.Expect(t, "SELECT count() FROM runs"+ours, fmt.Sprint(reports))
	s.Expect(t, "SELECT run_id, plugins_restored, cause FROM runs"+ours+" AND churn_seconds > 8", churn.ID().String()+" 263 forbidden")
	s.Expect(t, "SELECT labels FROM node_labels"+ours, `{"os.family":"Debian","os.name":"Debian","role":"app"}`)
	if again := expect(t, command(p.importInto(s)...), 0); !strings.HasPrefix(again, "0 stored") {
		t.Errorf("a second import says %s", again)
	}

	churn.ResourceEvents = nil
	report, err := fleetsim.YAML(churn)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, command("runtrail-shipper", "--once", "--nats", s.NATSURL, "--spool", t.TempDir(), "--report", testenv.WriteFile(t, "r.yaml", string(report))), 0, "sent")
	s.WaitUntilDrained(t)
	s.Expect(t, "SELECT count() FROM runs"+ours, fmt.Sprint(reports))
}

func TestFollowPuppetDBThroughARestartOfTheServer(t *testing.T) {
	p, data, listen := newPuppetDB(t), t.TempDir(), "--listen="+testenv.FreeAddress(t)
	s := serve(t, data, listen)
	follower := start(t, p.importInto(s, "--follow", "--poll-interval=100ms", "--since=1s")...)
	follower.output.WaitFor(t, "following PuppetDB")
	nodes := "SELECT splitByChar('.', certname)[1], labels['role'] FROM nodes WHERE endsWith(certname, '" + p.domain + "') ORDER BY ALL"

	p.storeFacts(t, "a"+p.domain, "web")
	p.storeReport(t, p.sample(t, "changed.yaml", "a", 1))
	s.WaitFor(t, nodes, "a web")

	_ = s.stop(syscall.SIGTERM)
	p.storeFacts(t, "a"+p.domain, "db")
	p.storeFacts(t, "b"+p.domain, "web")
	p.storeReport(t, p.sample(t, "changed.yaml", "b", 1))
	follower.output.WaitFor(t, "trying again")
	serve(t, data, listen).WaitFor(t, nodes, "a db", "b web")
	if err := follower.stop(syscall.SIGTERM); err != nil {
		t.Errorf("SIGTERM: %v", err)
	}
}

func TestFollowPuppetDBWhateverACompilersClockSays(t *testing.T) {
	p, s := newPuppetDB(t), serve(t, t.TempDir())
	p.at(p.began.AddDate(1, 0, 0)).storeReport(t, p.sample(t, "changed.yaml", "a-year-ahead", 1))
	p.storeReport(t, p.sample(t, "changed.yaml", "before", 1))
	p.waitFor(t, 2, "reports")
	start(t, p.importInto(s, "--follow", "--poll-interval=100ms", "--since=1m")...).output.WaitFor(t, "following PuppetDB")

	p.at(p.began.Add(-72*time.Hour)).storeReport(t, p.sample(t, "changed.yaml", "days-behind", 1))
	p.at(p.began.Add(8*time.Hour)).storeReport(t, p.sample(t, "changed.yaml", "hours-ahead", 1))
	p.at(p.began.Add(-8*time.Hour)).storeReport(t, p.sample(t, "changed.yaml", "hours-behind", 1))
	p.storeReport(t, p.sample(t, "changed.yaml", "right", 1))
	s.WaitFor(t, "SELECT splitByChar('.', certname)[1] FROM runs WHERE endsWith(certname, '"+p.domain+"') ORDER BY ALL",
		"a-year-ahead", "before", "days-behind", "hours-ahead", "hours-behind", "right")
}

func TestPuppetDBsLinksLeadToTheSameRun(t *testing.T) {
	p, whole, linked := newPuppetDB(t), serve(t, t.TempDir()), serve(t, t.TempDir())
	churn := p.sample(t, "churn.yaml.gz", "app", 5)
	p.storeReport(t, churn, object{
		"resource_type": "File", "resource_title": "/etc/motd", "timestamp": p.began, "skipped": false,
		"file": "site.pp", "line": 3, "containment_path": []string{"Main"}, "corrective_change": nil,
		"events": []object{{
			"status": "success", "timestamp": p.began, "name": "mode_changed", "property": "mode",
			"old_value": "0600", "new_value": "0644", "message": "mode changed", "corrective_change": nil,
		}},
	})
	p.waitFor(t, 1, "reports")
	expect(t, command(p.importInto(whole, "--since=1m")...), 0)

	plain, _ := url.Parse(p.url)
	front := httptest.NewServer(&httputil.ReverseProxy{ModifyResponse: leaveOnlyLinks, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(plain)
		r.Out.Header.Del("Accept-Encoding")
	}})
	defer front.Close()
	p.url = front.URL
	expect(t, command(p.importInto(linked, "--since=1m")...), 0)

	ours := " WHERE certname = '" + churn.Certname + "' ORDER BY ALL"
	linked.Expect(t, "SELECT plugins_restored, churn_seconds > 8 FROM runs"+ours, "263 1")
	linked.Expect(t, "SELECT subject, new_value FROM run_events WHERE property = 'mode' AND certname = '"+churn.Certname+"'", "File[/etc/motd] 0644")
	for _, view := range []string{"run_logs", "run_events"} {
		linked.Expect(t, "SELECT * FROM "+view+ours, whole.Rows(t, "SELECT * FROM "+view+ours)...)
	}
}

// leaveOnlyLinks takes the data out of reports, as PuppetDB's schema allows.
func leaveOnlyLinks(response *http.Response) error {
	if !strings.HasSuffix(response.Request.URL.Path, "/reports") {
		return nil
	}
	defer response.Body.Close()
	var reports []object
	if err := json.NewDecoder(response.Body).Decode(&reports); err != nil {
		return err
	}
	for _, report := range reports {
		for _, field := range report {
			if linked, ok := field.(object); ok {
				delete(linked, "data")
			}
		}
	}
	body, err := json.Marshal(reports)
	response.Header, response.Body = http.Header{}, io.NopCloser(bytes.NewReader(body))
	return err
}
