package web_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/docs"
	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
	"github.com/runtrail/runtrail/web"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// loadSpec forbids the fields that the file leaves out, which the file itself allows for later releases.
func loadSpec(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromData(docs.OpenAPI)
	if err == nil {
		err = spec.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, schema := range spec.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	return spec
}

func TestOpenAPIHasEveryRoute(t *testing.T) {
	routes := web.New(web.Config{})
	new(ingest.Receiver).Register(routes)
	var served, described []string
	for _, route := range routes.Routes() {
		isPage := route.Method == http.MethodGet && !slices.Contains([]string{"/healthz", "/readyz", "/metrics"}, route.Path) ||
			slices.Contains([]string{"/accept", "/retire", "/erase", "/delivery"}, route.Path)
		if !isPage || strings.HasPrefix(route.Path, "/api/") {
			served = append(served, route.Method+" "+route.Path)
		}
	}
	for path, item := range loadSpec(t).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+pathParameter.ReplaceAllString(path, "*"))
		}
	}
	slices.Sort(served)
	slices.Sort(described)
	if diff := cmp.Diff(described, served); diff != "" {
		t.Errorf("(-described +served):\n%s", diff)
	}
}

// contract holds a server's answers against the file.
type contract struct {
	*testing.T
	spec *openapi3.T
	site string
}

// call fills the path's parameter with name.
func (c contract) call(method, path, name, query, body string, wantStatus int) string {
	c.Helper()
	address := pathParameter.ReplaceAllLiteralString(path, url.PathEscape(name)) + "?" + query
	status, header, answer := fetch(c.T, method, c.site+address, body)
	responses := c.spec.Paths.Value(path).GetOperation(method).Responses
	response := responses.Value(strconv.Itoa(status))
	if status >= http.StatusBadRequest {
		response = responses.Default()
	}
	if status != wantStatus || response == nil || response.Value.Content.Get(header.Get("Content-Type")) == nil {
		c.Fatalf("%s %s answered %d as %s: %.300s", method, address, status, header.Get("Content-Type"), answer)
	}
	if media := response.Value.Content["application/json"]; header.Get("Content-Type") == "application/json" {
		var value any
		err := json.Unmarshal(answer, &value)
		if err == nil {
			err = media.Schema.Value.VisitJSON(value)
		}
		if err != nil {
			c.Errorf("%s %s: %.400s", method, address, err)
		}
	}
	return string(answer)
}

// getAll asks every route that can be read, with no parameter, for all the history, and with one that it lacks.
func (c contract) getAll(names map[string]string) {
	for path, item := range c.spec.Paths.Map() {
		name, named := names[pathParameter.FindString(path)]
		if item.Get == nil || !named {
			continue
		}
		c.call(http.MethodGet, path, name, "", "", http.StatusOK)
		parameters := map[string]*openapi3.Schema{}
		for _, parameter := range item.Get.Parameters {
			if parameter.Value.In == "query" {
				parameters[parameter.Value.Name] = parameter.Value.Schema.Value
			}
		}
		if parameters["since"] != nil {
			c.call(http.MethodGet, path, name, "since=2026-12-25", "", http.StatusOK)
		}
		if len(parameters) > 0 {
			c.checkParameters(path, name, parameters)
		}
	}
}

// checkParameters reads what a route takes from its refusals.
func (c contract) checkParameters(path, name string, described map[string]*openapi3.Schema) {
	refusal := c.call(http.MethodGet, path, name, "nonsense=1", "", http.StatusBadRequest)
	_, taken, _ := strings.Cut(strings.Replace(refusal, " and ", ", ", 1), "this address takes ")
	if want := strings.Join(slices.Sorted(maps.Keys(described)), ", "); taken != want+"\"}\n" {
		c.Errorf("%s is described with %s, and says %s", path, want, refusal)
	}
	for parameter, schema := range described {
		if schema.Enum == nil {
			continue
		}
		refusal := c.call(http.MethodGet, path, name, parameter+"=nonsense", "", http.StatusBadRequest)
		_, choices, _ := strings.Cut(strings.TrimSuffix(refusal, "\"}\n"), " is not one of ")
		if slices.ContainsFunc(strings.Split(choices, ", "), func(choice string) bool { return !slices.Contains(schema.Enum, any(choice)) }) ||
			strings.Count(choices, ",") != len(schema.Enum)-1 {
			c.Errorf("%s describes %s as %v, and says %s", path, parameter, schema.Enum, refusal)
		}
	}
}

func TestAnEmptyStoresAnswersFitOpenAPI(t *testing.T) {
	contract{t, loadSpec(t), testenv.Start(t).URL}.getAll(map[string]string{"": ""})
}

// checkContract sends only runs that the server has, and leaves them as they were.
func checkContract(t *testing.T, s *testenv.Runtrail) {
	c := contract{t, loadSpec(t), s.URL}
	c.call(http.MethodPost, "/api/v1/deploys", "", "", `{"environment": "production", "code_commit": "abc1234"}`, http.StatusOK)
	c.getAll(map[string]string{"": "", "{certname}": churnedNode, "{run_id}": churnedRun, "{deploy}": "production/abc1234"})
	for _, id := range s.Rows(t, "SELECT any(run_id) FROM runs GROUP BY status, catalog_source") {
		c.call(http.MethodGet, "/api/v1/runs/{run_id}", id, "", "", http.StatusOK)
	}

	c.call(http.MethodPut, "/api/v1/retired/{certname}", awkwardName, "", "", http.StatusOK)
	c.call(http.MethodDelete, "/api/v1/retired/{certname}", awkwardName, "", "", http.StatusOK)
	c.call(http.MethodPut, "/api/v1/retired/{certname}", "nobody", "", "", http.StatusNotFound)
	c.call(http.MethodPost, "/api/v1/erase", "", "", `{"certnames": ["`+churnedNode+`"]}`, http.StatusOK)
	var accepted struct {
		ID string `json:"acceptance_id"`
	}
	request := `{"problem_id": "` + s.Rows(t, "SELECT any(problem_id) FROM run_problems")[0] + `", "reason": "Known.", "expires": "2099-01-01"}`
	if err := json.Unmarshal([]byte(c.call(http.MethodPost, "/api/v1/acceptances", "", "", request, http.StatusOK)), &accepted); err != nil {
		t.Fatal(err)
	}
	c.call(http.MethodDelete, "/api/v1/acceptances/{id}", accepted.ID, "", "", http.StatusOK)
	c.call(http.MethodPost, "/api/v1/erase", "", "", `{"certnames": []}`, http.StatusBadRequest)
	c.call(http.MethodPost, "/api/v1/scrub", "", "", `{"patterns": ["Forbidden"]}`, http.StatusOK)
	c.call(http.MethodPost, "/api/v1/scrub", "", "", `{"confirm": true, "dry_run": true}`, http.StatusBadRequest)
	c.call(http.MethodPost, "/api/v1/sql", "", "", "SELECT * FROM nodes", http.StatusOK)
	c.call(http.MethodPost, "/api/v1/sql", "", "format=csv", "SELECT 1", http.StatusOK)
	c.call(http.MethodPost, "/api/v1/sql", "", "", "SELECT nonsense", http.StatusBadRequest)
	c.call(http.MethodPost, "/api/v1/rules/test", "", "since=2026-12-25&until=2026-12-26", "rules: [{name: A, signal: fallback_rate, above: 0}]", http.StatusOK)
	c.call(http.MethodPost, "/api/v1/rules/test", "", "since=2026-12-25", "rules: [{name: A}]", http.StatusBadRequest)
	c.call(http.MethodGet, "/api/v1/runs", "", "alert=0123456789abcdef", "", http.StatusBadRequest)
	for _, path := range []string{"/reports", "/reports/upload"} {
		c.call(http.MethodPost, path, "", "", string(samples.Text(t, "reports/changed.yaml")), http.StatusAccepted)
	}
	batch, err := queue.Encode(queue.Record{Run: samples.Report(t, "changed.yaml")})
	if err != nil {
		t.Fatal(err)
	}
	trouble := &run.Shipper{Certname: "a", SentAt: time.Now(), UnsentFiles: 1, Unsent: []run.UnsentFile{{Path: "p", Reason: "r"}}}
	told, _ := queue.Encode(queue.Record{Shipper: trouble})
	if err := s.Queue(t).Send(t.Context(), queue.RelaySubject, append(told, "not a batch at all"...)); err != nil {
		t.Fatal(err)
	}
	c.call(http.MethodPost, "/reports", "", "", "not a report", http.StatusBadRequest)
	s.WaitUntilDrained(t)
	s.WaitFor(t, "SELECT count() FROM refused_reports", "1")
	if page := c.call(http.MethodGet, "/api/v1/delivery", "", "", "", http.StatusOK); strings.Contains(page, "[]") {
		t.Errorf("a list is empty in %s", page)
	}
	c.call(http.MethodGet, "/api/v1/set-aside/{id}", "1", "", "", http.StatusOK)
	c.call(http.MethodPost, "/api/v1/set-aside/{id}", "nonsense", "", "", http.StatusNotFound)
	c.call(http.MethodDelete, "/api/v1/set-aside/{id}", "all", "", "", http.StatusOK)
	c.call(http.MethodPost, "/api/v1/import", "", "", string(batch), http.StatusOK)
	c.call(http.MethodPost, "/api/v1/import/missing", "", "", `{"run_ids": ["`+churnedRun+`"]}`, http.StatusOK)
	c.call(http.MethodPost, "/api/v1/import/finish", "", "", `{"since": "2026-12-25T00:00:00Z"}`, http.StatusOK)
}
