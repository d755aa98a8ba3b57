package e2e_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

type composeService struct {
	Command, Volumes, Ports []string
	Environment             map[string]string
	Healthcheck             struct{ Test []string }
}

// composition runs docker-compose.yml as plain processes. Only its addresses, its paths and how often Prometheus scrapes are changed.
type composition struct {
	*testing.T
	services map[string]composeService
	env      map[string]string
	// addresses has what stands in for each port, which no two services share.
	addresses map[string]string
}

var composeAddress = regexp.MustCompile(`[\w.]+:(\d{4})\b`)

var oftener = strings.NewReplacer("scrape_interval: 30s", "scrape_interval: 3s")

func readComposition(t *testing.T) *composition {
	c := &composition{T: t, env: map[string]string{}, addresses: map[string]string{}}
	newEnv := exec.Command(filepath.Join(samples.Root(), "compose", "new-env"), "--observe")
	newEnv.Dir = t.TempDir()
	expect(t, newEnv, 0)
	settings, _ := os.ReadFile(filepath.Join(newEnv.Dir, ".env"))
	for line := range strings.FieldsSeq(string(settings)) {
		name, value, _ := strings.Cut(line, "=")
		c.env[name] = value
	}
	delete(c.env, "TRACES_URL") // There is no Jaeger here.
	content, err := os.ReadFile(filepath.Join(samples.Root(), "docker-compose.yml"))
	var file struct{ Services map[string]composeService }
	if err == nil {
		err = yaml.Unmarshal([]byte(os.Expand(string(content), func(term string) string { return c.env[strings.Split(term, ":")[0]] })), &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.services = file.Services
	return c
}

func (c *composition) here(text string) string {
	return composeAddress.ReplaceAllStringFunc(text, func(address string) string {
		port := address[len(address)-4:]
		if c.addresses[port] == "" {
			c.addresses[port] = testenv.FreeAddress(c)
		}
		return c.addresses[port]
	})
}

// prepare copies a service's files below a new root.
func (c *composition) prepare(name string) (root string, env, args []string) {
	service, root := c.services[name], c.TempDir()
	var moves []string
	for _, volume := range service.Volumes {
		target := strings.Split(volume, ":")[1]
		moves = append(moves, target, root+target)
	}
	move := strings.NewReplacer(moves...)
	for _, volume := range service.Volumes {
		if parts := strings.Split(volume, ":"); strings.HasPrefix(volume, "./") {
			content, err := os.ReadFile(filepath.Join(samples.Root(), parts[0]))
			path := root + parts[1]
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(oftener.Replace(move.Replace(c.here(string(content))))), 0o600)); err != nil {
				c.Fatal(err)
			}
		}
	}
	for variable, value := range service.Environment {
		env = append(env, variable+"="+c.here(value))
	}
	for _, arg := range service.Command {
		args = append(args, move.Replace(c.here(arg)))
	}
	return root, env, args
}

func (c *composition) command(name, program string) *exec.Cmd {
	_, env, args := c.prepare(name)
	cmd := exec.Command(program, args...)
	cmd.Env = env
	return cmd
}

func (c *composition) start(name, program string) {
	launch(c.T, c.command(name, program))
	c.awaitHealth(name)
}

func (c *composition) awaitHealth(name string) {
	check := c.services[name].Healthcheck.Test
	awaitHealth(c.T, c.here(check[len(check)-1]))
}

// startClickHouse has the embedded engine stand in for the image's server, with the same users.
func (c *composition) startClickHouse() *chdb.Engine {
	root, env, _ := c.prepare("clickhouse")
	engine, err := chdb.Start(c.Context(), chdb.Options{Dir: root + "/etc/clickhouse-server", Env: env, Log: testenv.Log(c)})
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(engine.Close)
	c.addresses["8123"] = hostOf(engine.WriterURL(""))
	c.awaitHealth("clickhouse")
	return engine
}

// checkSystemLogs goes by the tables that ClickHouse makes of its configuration.
func checkSystemLogs(t *testing.T, engine *chdb.Engine) {
	testenv.Exec(t, engine.WriterURL("system"), "SYSTEM FLUSH LOGS")
	testenv.Exec(t, engine.WriterURL("system"), `
		SELECT throwIf(countIf(name = 'query_log') = 0 OR countIf(engine_full NOT LIKE '%TTL event_date + toIntervalDay(7)%') > 0, 'a log is kept for ever')
		FROM system.tables WHERE database = 'system' AND engine = 'MergeTree'`)
}

// checkGrafana asks Prometheus each query of the dashboard, at the address that Grafana is given.
func (c *composition) checkGrafana() {
	root, _, _ := c.prepare("grafana")
	var (
		sources   struct{ Datasources []struct{ URL string } }
		providers struct {
			Providers []struct{ Options struct{ Path string } }
		}
		dashboard struct {
			Panels []struct{ Targets []struct{ Expr string } }
		}
	)
	for path, load := range map[string]func([]byte) error{
		"/etc/grafana/provisioning/datasources/runtrail.yml": func(text []byte) error { return yaml.Unmarshal(text, &sources) },
		"/etc/grafana/provisioning/dashboards/runtrail.yml":  func(text []byte) error { return yaml.Unmarshal(text, &providers) },
	} {
		if text, err := os.ReadFile(root + path); errors.Join(err, load(text)) != nil {
			c.Fatalf("cannot read %s", path)
		}
	}
	text, err := os.ReadFile(root + providers.Providers[0].Options.Path + "/runtrail.json")
	if err = errors.Join(err, json.Unmarshal(text, &dashboard)); err != nil || len(dashboard.Panels) == 0 {
		c.Fatalf("the dashboard has no panels: %v", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			ask := sources.Datasources[0].URL + "/api/v1/query?query=" + url.QueryEscape(strings.ReplaceAll(target.Expr, "$environment", ".*"))
			testenv.Eventually(c, target.Expr+" has a value", func() bool { return hasNumber.MatchString(testenv.Get(c, ask)) })
		}
	}
}

var hasNumber = regexp.MustCompile(`"value":\[[\d.]+,"\d`)

func TestTheComposeFileAsPlainProcesses(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	needNATS(t)
	c, runtrail := readComposition(t), filepath.Join(binDir, "runtrail")
	for name, service := range c.services {
		for _, port := range service.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s off loopback", name, port)
			}
		}
	}
	checkSystemLogs(t, c.startClickHouse())
	c.start("nats", filepath.Join(binDir, "nats-server"))
	if expect(t, c.command("migrate", runtrail), 0); t.Failed() {
		return
	}
	c.start("alertmanager", installed(t, "prometheus-alertmanager", "alertmanager"))
	c.start("ingest", runtrail)
	c.start("web", runtrail)
	web := testenv.Connect(t, c.here("http://web:8470"))
	ship := func(password string) *exec.Cmd {
		report := testenv.WriteFile(t, "report.yaml", string(testenv.ReportWithSecrets(t, "web01")))
		return command(c.here("RUNTRAIL_NATS=nats://shipper:"+password+"@nats:4222"), "runtrail-shipper", "--once", "--spool", t.TempDir(), "--report", report)
	}
	expect(t, ship("wrong"), 1, "check the credentials")
	expect(t, ship(c.env["SHIPPER_PASSWORD"]), 0)
	web.WaitFor(t, "SELECT certname FROM nodes", "web01")
	expectText(t, get(t, web.URL+"/nodes"), "web01")
	expectText(t, get(t, web.URL+"/alerts"), "The alertmanager at "+c.addresses["9093"])
	expect(t, command("runtrail", "backup", "--server", web.URL, filepath.Join(t.TempDir(), "backup.zip")), 0, "has 1 run")
	web.Store(t, testenv.FirstRuns("db", 2, time.Now().Add(-time.Minute), testenv.Denied)...)
	c.start("prometheus", installed(t, "prometheus"))
	for host, port := range map[string]string{"web": "8470", "ingest": "8471"} { // By the names that Prometheus has for them.
		if page := testenv.Do(t, http.MethodGet, "http://"+c.addresses[port]+"/metrics", "", "Host: "+host); !strings.Contains(page.Body, "runtrail_queue_up 1") {
			t.Errorf("%s: %.300s", host, page.Body)
		}
	}
	expectText(t, get(t, c.here("http://prometheus:9090/api/v1/rules")), "runtrail_queue_up")
	c.checkGrafana()

	reader, err := store.Open(c.here(c.services["web"].Environment["RUNTRAIL_CLICKHOUSE_READER"]))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var runs uint64
	if err := reader.QueryRow(t.Context(), "SELECT count() FROM runs").Scan(&runs); err != nil || runs != 3 {
		t.Errorf("the reader finds %d runs (%v)", runs, err)
	}
	if err := reader.Exec(t.Context(), "TRUNCATE stored_runs"); err == nil || !strings.Contains(err.Error(), "ACCESS_DENIED") {
		t.Errorf("the reader wrote, with %v", err)
	}
}
