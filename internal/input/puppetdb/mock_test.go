package puppetdb

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/input/importer"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// mockReport is a report as PuppetDB's queries return it.
type mockReport struct {
	reportKey
	Status  string          `json:"status"`
	Logs    json.RawMessage `json:"logs"`
	Metrics json.RawMessage `json:"metrics,omitempty"`
	Events  json.RawMessage `json:"resource_events,omitempty"`
}

// mockDB answers the importer's queries. Like PuppetDB, it has an index on the time of production only.
type mockDB struct {
	*http.ServeMux
	mutex   sync.Mutex
	reports []mockReport
	facts   map[string]mockFacts
	// read is how many reports the queries have had to look at.
	read int
}

type mockFacts struct {
	role string
	at   time.Time
}

func newMockDB() *mockDB {
	db := &mockDB{ServeMux: http.NewServeMux(), facts: map[string]mockFacts{}}
	db.HandleFunc("POST "+queryPath+"/{entity}", db.answer)
	return db
}

// report returns a quiet one that PuppetDB receives now, and whose compiler's clock is that far ahead.
func report(certname string, ahead time.Duration) mockReport {
	now := time.Now().Truncate(tick)
	return mockReport{
		reportKey: reportKey{Hash: "hash-of-" + certname, Certname: certname, StartTime: now, Produced: now.Add(ahead), Received: now},
		Status:    "unchanged", Logs: json.RawMessage(`{"data": []}`),
	}
}

// history returns so many reports, a minute apart.
func history(count int) (reports []mockReport) {
	for i := range count {
		reports = append(reports, report(fmt.Sprint("old", i), -time.Duration(i)*time.Minute))
	}
	return reports
}

func (db *mockDB) store(reports ...mockReport) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	db.reports = append(db.reports, reports...)
	slices.SortFunc(db.reports, func(a, b mockReport) int { return b.Produced.Compare(a.Produced) })
}

func (db *mockDB) storeFacts(certname, role string, ahead time.Duration) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	db.facts[certname] = mockFacts{role, time.Now().Add(ahead).Truncate(tick)}
}

// takeRead returns how many reports were looked at since the last call.
func (db *mockDB) takeRead() (read int) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	read, db.read = db.read, 0
	return read
}

func (db *mockDB) answer(w http.ResponseWriter, r *http.Request) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	var q request
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	filter, rows := []any(q.Query), []any{}
	if filter[0] == "extract" {
		filter = filter[2].([]any)
	}
	switch r.PathValue("entity") {
	case "reports":
		rows = db.findReports(q, filter)
	case "factsets":
		for certname, facts := range db.facts {
			if matches(filter, map[string]string{"timestamp": timeLiteral(facts.at)}) {
				rows = append(rows, node{certname, facts.at})
			}
		}
	case "facts":
		for certname, facts := range db.facts {
			if matches(filter, map[string]string{"certname": certname}) {
				rows = append(rows, fact{certname, "role", json.RawMessage(`"` + facts.role + `"`)})
			}
		}
	}
	_ = json.NewEncoder(w).Encode(rows)
}

func (db *mockDB) findReports(q request, filter []any) []any {
	rows, inOrder := []any{}, slices.Equal(q.OrderBy, []ordering{{producedField, "desc"}})
	for _, report := range db.reports {
		if !matches(filter, map[string]string{producedField: timeLiteral(report.Produced)}) {
			continue
		}
		full := q.Limit > 0 && len(rows) == q.Limit
		if full && inOrder {
			break
		}
		db.read++
		if !full && matches(filter, map[string]string{"hash": report.Hash, "receive_time": timeLiteral(report.Received)}) {
			rows = append(rows, report)
		}
	}
	if strings.Contains(fmt.Sprint(q.Query), "function count") {
		return []any{struct{ Count int }{len(rows)}}
	}
	return rows
}

// matches takes a clause on any other field for true.
func matches(filter []any, fields map[string]string) bool {
	if filter[0] == "and" {
		return !slices.ContainsFunc(filter[1:], func(part any) bool { return !matches(part.([]any), fields) })
	}
	value, known := fields[filter[1].(string)]
	switch {
	case !known:
		return true
	case filter[0] == "in":
		return slices.Contains(filter[2].([]any)[1].([]any), any(value))
	case filter[0] == "<":
		return value < filter[2].(string)
	case filter[0] == ">=":
		return value >= filter[2].(string)
	}
	panic(fmt.Sprint("the mock does not know ", filter))
}

// site is a mock PuppetDB, a real Runtrail, and a copier between them.
type site struct {
	db       *mockDB
	runtrail *testenv.Runtrail
	*follower
	refusals []string
}

func newSite(t *testing.T, reports ...mockReport) *site {
	t.Helper()
	s := &site{db: newMockDB(), runtrail: testenv.Start(t)}
	s.db.store(reports...)
	server := httptest.NewServer(s.db)
	t.Cleanup(server.Close)
	client, err := NewClient(Config{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	imports := importer.New(s.runtrail.Client, func(origin string, reason error) { s.refusals = append(s.refusals, origin+": "+reason.Error()) })
	s.follower = (&Copier{From: client, To: imports, Labels: []string{"role"}, Progress: func(int) {}}).follower(10 * time.Second)
	return s
}

func (s *site) copy(t *testing.T) {
	t.Helper()
	if err := s.Copy(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func (s *site) turns(t *testing.T, count int) {
	t.Helper()
	for range count {
		if err := s.step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

// expectRuns checks the nodes that have runs, but for those of the history.
func (s *site) expectRuns(t *testing.T, certnames ...string) {
	t.Helper()
	s.runtrail.Expect(t, "SELECT certname FROM runs WHERE NOT startsWith(certname, 'old') ORDER BY ALL", certnames...)
}
