package puppet_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestEveryDialectTellsTheSameRun(t *testing.T) {
	at := func(milliseconds int64) time.Time { return time.UnixMilli(1335891600_000 + milliseconds).UTC() }
	for _, name := range samples.Names(t, "dialects/*") {
		want := &run.Run{
			Certname: "old01.example.test", StartedAt: at(250), Status: run.Changed, ResourceCounts: map[string]uint32{"total": 12},
			Logs: []run.Log{
				{Time: at(1500), Level: "err", Source: "Puppet", Tags: []string{"err"}, Message: "Could not retrieve catalog from remote server: execution expired"},
				{Time: at(2500), Level: "notice", Source: "Puppet", Tags: []string{"notice"}, Message: "Using cached catalog"},
				{Time: at(3500), Level: "notice", Source: "/Stage[main]/Motd/File[/etc/motd]/content", Tags: []string{"notice"}, Message: "café\x01"},
			},
		}
		if !strings.Contains(name, "0.25") { // Format 0 has neither.
			want.ConfigurationVersion = "1335891600"
			want.ResourceEvents = []run.ResourceEvent{{
				Time: at(3400), Resource: "File[/etc/motd]", Property: "ensure", Status: "success", Previous: "absent", Desired: "file",
				Manifest: "/etc/puppet/modules/motd/manifests/init.pp:3",
			}}
		}
		got, err := readReport(samples.Text(t, name))
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(run.Run{}, "PuppetVersion", "Producer"), cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestTheUploadIsTheReport(t *testing.T) {
	got, err := readReport(samples.Text(t, "forms/upload.json"))
	if diff := cmp.Diff(samples.Report(t, "fact-removed.yaml"), got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestOneTextCanHoldSeveralReports(t *testing.T) {
	yaml, object := string(samples.Text(t, "reports/apply.yaml")), string(samples.Text(t, "forms/upload.json"))
	for form, text := range map[string]string{
		"YAML documents": yaml + yaml, "a JSON list": "[" + object + ",\n" + object + "]", "JSON lines": object + "\n" + object,
	} {
		if runs, err := puppet.ParseReports([]byte(text)); len(runs) != 2 {
			t.Errorf("%s: %d runs, %v", form, len(runs), err)
		}
	}
	documents := puppet.Parse([]byte("[" + object + "," + object[:len(object)/2]))
	if len(documents) != 2 || documents[0].Run == nil || !strings.Contains(documents[1].Err.Error(), "cut off") {
		t.Errorf("a cut list gives %+v", documents)
	}
}

// It would pass for a healthy run.
func TestAPuppetDBReportNeedsItsLogs(t *testing.T) {
	_, err := readReport([]byte(`[{"certname": "a", "start_time": "2026-01-02T03:04:05Z", "logs": {"href": "/logs"}}]`))
	if err == nil || !strings.Contains(err.Error(), "without its logs") {
		t.Errorf("got %v", err)
	}
}

func TestASummaryIsARunWithoutANode(t *testing.T) {
	got, report := puppet.Parse(samples.Text(t, "forms/summary.yaml"))[0].Run, samples.Report(t, "fact-removed.yaml")
	want := &run.Run{
		Input: run.FromSummary, StartedAt: report.StartedAt, Status: run.Failed, PuppetVersion: "7.23.0", Environment: "production",
		Timings: report.Timings, ResourceCounts: report.ResourceCounts,
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApproxTime(time.Second)); diff != "" {
		t.Error(diff)
	}
}

func TestFactsBecomeLabels(t *testing.T) {
	labels := func(text, want string) {
		t.Helper()
		facts, err := puppet.ParseFacts([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		got := facts.Labels([]string{"networking.domain"})
		words := []string{got.Certname}
		for _, name := range []string{"os.name", "os.family", "os.release.major", "os.release.full", "networking.domain"} {
			words = append(words, got.Values[name])
		}
		if strings.Join(words, " ") != want || len(got.Values) != 5 {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	labels(string(samples.Text(t, "forms/facts.json")), "compiler01.example.test Debian Debian 12 12.5 example.test")
	labels(`--- !ruby/object:Puppet::Node::Facts
  name: old01
  values:
    operatingsystem: CentOS
    osfamily: RedHat
    operatingsystemrelease: "6.10"
    !ruby/sym _timestamp: 2012-05-01 10:00:00.250000 -07:00
  timestamp: 2012-05-01 10:00:00.250000 -07:00
`, "old01 CentOS RedHat  6.10 ")
	labels(`{"facterversion": "4.3.0", "clientcert": "own", "os": {"name": "FreeBSD", "release": {"major": 14}}}`, "own FreeBSD  14  ")
}

// awkwardText is made of what YAML and JSON must quote, fold or escape.
func awkwardText(random *rand.Rand) string {
	pieces := []string{
		"word", " ", "\n", "\r\n", "\t", ": ", " #", "- ", "'", `"`, `\`, `\x1`, "é", "Ã©", "日本", "😀", "\x1b[0m", "---", "...", "&a", "*a", "!x",
		"null", "~", "007", "1e3", "yes", "{", "[", "|", ">", "%", "root@web01:~#", "--- !ruby/object:Puppet::Transaction::Report", strings.Repeat("long ", 30),
	}
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestAnyTextSurvivesAReport(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		want := &run.Run{Certname: "a", StartedAt: time.Unix(1e9, 0).UTC(), Status: run.Changed, Logs: []run.Log{{Message: awkwardText(random)}, {Source: awkwardText(random)}}}
		asYAML, err := fleetsim.YAML(want)
		if err != nil {
			t.Fatal(err)
		}
		logs, _ := json.Marshal(want.Logs)
		asJSON := slices.Concat([]byte(`{"host": "a", "time": "2001-09-09T01:46:40Z", "logs": `), logs, []byte("}"))
		for _, text := range [][]byte{asYAML, asJSON} {
			got, err := readReport(text)
			if err != nil || got.Logs[0].Message != want.Logs[0].Message || got.Logs[1].Source != want.Logs[1].Source {
				t.Fatalf("got %+v, %v from:\n%s", got, err, text)
			}
		}
	}
}

func TestCutJSONIsNeverARun(t *testing.T) {
	for _, name := range []string{"forms/upload.json", "dialects/puppetdb-query.json"} {
		text := bytes.TrimSpace(samples.Text(t, name))
		for end := range text {
			if _, err := readReport(text[:end]); err == nil {
				t.Fatalf("%s: accepted the first %d bytes", name, end)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	samples.Seed(f, "dialects/*", "forms/*.json", "forms/*.yaml", "reports/strict-mode.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, document := range puppet.Parse(text) {
			switch {
			case document.Err != nil:
			case document.Facts != nil:
				document.Facts.Labels([]string{"networking.ip"})
			case document.Run.Input == run.FromReport:
				if id, err := run.ParseID(document.Run.ID().String()); err != nil || id != document.Run.ID() {
					t.Errorf("the run's id %s reads as %s, %v", document.Run.ID(), id, err)
				}
			}
		}
	})
}
