package puppetdb

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	linkPath = queryPath + "/reports/abc/"
	someLogs = `[{"level": "warning", "message": "Mind this", "source": "Puppet", "time": "2026-01-02T03:04:05Z"}]`
)

func link(href string) json.RawMessage { return fmt.Appendf(nil, `{"href": %q}`, href) }

func withLogs(certname string, logs json.RawMessage) mockReport {
	r := report(certname, 0)
	r.Logs = logs
	return r
}

func (db *mockDB) serve(path, body string) {
	db.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) })
}

func TestLinksAreFollowedWhereDataIsAbsent(t *testing.T) {
	linked, quiet := withLogs("linked", link(linkPath+"logs")), report("quiet", 0)
	linked.Metrics, linked.Events = link(linkPath+"metrics"), link(linkPath+"events")
	quiet.Events = json.RawMessage(`{"href": "` + linkPath + `events", "data": null}`)
	s := newSite(t, linked, quiet)
	s.db.serve(linkPath+"logs", someLogs)
	s.db.serve(linkPath+"metrics", `[{"category": "resources", "name": "total", "value": 42}]`)
	s.db.HandleFunc("GET "+queryPath+"/events", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") == `["=","report","abc"]` {
			_, _ = w.Write([]byte(`[{"resource_type": "File", "resource_title": "/etc/motd", "status": "success", "timestamp": "2026-01-02T03:04:05Z"}]`))
		}
	})
	s.copy(t)
	s.expectRuns(t, "linked", "quiet")
	s.runtrail.Expect(t, "SELECT certname, message FROM run_logs", "linked Mind this")
	s.runtrail.Expect(t, "SELECT certname, subject FROM run_events WHERE subject != ''", "linked File[/etc/motd]")
	s.runtrail.Expect(t, "SELECT resources_total FROM runs WHERE certname = 'linked'", "42")
}

func TestAReportWhoseLogsCannotBeHadIsRefused(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server was asked for %s", r.URL) }))
	defer other.Close()
	s := newSite(t, report("fine", 0))
	s.db.Handle(linkPath+"moved", http.RedirectHandler(other.URL+linkPath+"logs", http.StatusFound))
	s.db.serve(linkPath+"logs", someLogs)
	s.db.serve(linkPath+"null", "null")
	s.db.serve(linkPath+"cut", someLogs[:20])
	s.db.serve("/elsewhere", someLogs)

	refused := func(logs json.RawMessage, reason string) {
		t.Helper()
		s.refusals = nil
		s.db.store(withLogs(fmt.Sprint("refused", s.To.Counts().Unreadable), logs))
		s.turns(t, 2)
		if len(s.refusals) != 1 || !strings.Contains(s.refusals[0], reason) {
			t.Errorf("got %q, want one refusal with %q", s.refusals, reason)
		}
	}
	s.copy(t)
	refused(link(other.URL+linkPath+"logs"), "is not to the query API")
	refused(link(strings.TrimPrefix(other.URL, "http:")+linkPath+"logs"), "is not to the query API")
	refused(link(queryPath+"/../../../elsewhere"), "is not to the query API")
	refused(link(linkPath+"moved"), "302 Found")
	refused(link(linkPath+"gone"), "404 Not Found")
	refused(link(linkPath+"cut"), "fetch its logs")
	refused(link(linkPath+"null"), "without its logs")
	refused(json.RawMessage(`{"data": null}`), "without its logs")
	refused(json.RawMessage(`{}`), "without its logs")
	s.expectRuns(t, "fine")
}

func TestARefusedReportIsTriedAgainLater(t *testing.T) {
	s := newSite(t, withLogs("linked", link(linkPath+"logs")))
	s.copy(t)
	s.expectRuns(t)
	s.db.serve(linkPath+"logs", someLogs)
	s.recheckedAt = s.recheckedAt.Add(-recheckInterval)
	s.turns(t, 1)
	s.expectRuns(t, "linked")
}

func TestAnOutageIsNotHeldAgainstAReport(t *testing.T) {
	s := newSite(t, withLogs("linked", link(linkPath+"logs")))
	var up atomic.Bool
	s.db.HandleFunc(linkPath+"logs", func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write([]byte(someLogs))
	})
	if err := s.Copy(t.Context()); err == nil || len(s.refusals) > 0 {
		t.Errorf("got %v, and the refusals %q", err, s.refusals)
	}
	up.Store(true)
	s.turns(t, 1)
	s.expectRuns(t, "linked")
}
