package shipper_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/testenv"
)

// onCompiler returns the settings of a shipper beside a Puppet Server that has stored nothing, and the path of its puppet.conf.
func onCompiler(t *testing.T, natsURL string) (shipper.Config, string) {
	layout := puppetconf.Layout{ConfDir: t.TempDir(), ServerVarDir: t.TempDir()}
	config := shipper.Config{SpoolDir: t.TempDir(), ReportsDir: filepath.Join(layout.ServerVarDir, "reports"), PuppetLayouts: []puppetconf.Layout{layout}}
	config.NATS.URL = natsURL
	return config, filepath.Join(layout.ConfDir, "puppet.conf")
}

func expectFirstStep(t *testing.T, config shipper.Config, verdict, words string) {
	t.Helper()
	var out strings.Builder
	_, err := shipper.Check(t.Context(), config, &out)
	if first, _, _ := strings.Cut(out.String(), "\n"); err != nil || !strings.HasPrefix(first, verdict) || !strings.Contains(first, words) {
		t.Errorf("want %s with %q, got %v and:\n%s", verdict, words, err, &out)
	}
}

func TestTheCheckSaysWhyAServerHasNoReports(t *testing.T) {
	config, conf := onCompiler(t, testenv.NATS(t, "127.0.0.1:0"))
	write(t, conf, []byte("[server]\nreports = none\n"))
	expectFirstStep(t, config, "BROKEN", conf+" has reports = none")
	write(t, conf, []byte("[server]\n"))
	expectFirstStep(t, config, "BROKEN", "none from OpenVox 9")
	must(t, os.Mkdir(config.ReportsDir, 0o700))
	expectFirstStep(t, config, "note", "has no report, and "+conf+" leaves reports at its default")

	write(t, filepath.Join(config.ReportsDir, "a", "1.yaml"), reportOf(t, "a"))
	expectFirstStep(t, config, "ok", "1.yaml can be read")
	must(t, os.Chtimes(filepath.Join(config.ReportsDir, "a"), time.Time{}, time.Now().AddDate(0, 0, -1)))
	expectFirstStep(t, config, "note", "has only old reports")
	write(t, conf, []byte("[server]\nreports = puppetdb\n"))
	expectFirstStep(t, config, "BROKEN", "set reports = puppetdb,store")
}

func TestTheCheckSaysWhyAnAgentWritesNoReport(t *testing.T) {
	config := onNode(t, testenv.NATS(t, "127.0.0.1:0"))
	conf := testenv.WriteFile(t, "puppet.conf", "[agent]\nreport = false\n")
	write(t, config.Report, reportOf(t, "a"))
	config.PuppetLayouts = []puppetconf.Layout{{ConfDir: filepath.Dir(conf), AgentVarDir: t.TempDir()}}
	expectFirstStep(t, config, "ok", "can be read")
	config.PuppetLayouts[0].AgentVarDir = filepath.Dir(filepath.Dir(config.Report))
	expectFirstStep(t, config, "BROKEN", conf+" has report = false")
}

func TestAShipperThatFindsNoReportsSaysWhy(t *testing.T) {
	s := testenv.Start(t)
	config, conf := onCompiler(t, s.NATSURL)
	write(t, conf, []byte("[server]\nreports = none\n"))
	log, stop := follow(t, config)
	log.WaitFor(t, conf+" has reports = none")
	s.WaitFor(t, "SELECT unsent_paths[1] FROM shipper_troubles", conf)
	stop()

	write(t, conf, []byte("[server]\nreports = store\n"))
	log, stop = follow(t, config)
	log.WaitFor(t, conf+" has reports = store: if agents have run here since, restart Puppet Server")
	s.WaitFor(t, "SELECT count() FROM shipper_troubles", "0")
	stop()

	write(t, filepath.Join(config.ReportsDir, "a", "1.yaml"), reportOf(t, "a"))
	log, stop = follow(t, config)
	s.WaitFor(t, storedNodes, "a")
	if stop(); strings.Contains(log.String(), "no reports are coming") {
		t.Error("it complains although reports come")
	}
}
