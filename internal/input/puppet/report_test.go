package puppet_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestReportBecomesARun(t *testing.T) {
	got := samples.Report(t, "changed.yaml")
	want := &run.Run{
		Certname: "web01.example.test", StartedAt: time.Date(2026, 12, 25, 17, 28, 38, 778680821, time.UTC),
		TransactionUUID: "b090a92c-b325-4526-a8f7-a0a0b02345f7", PuppetVersion: "7.23.0", ConfigurationVersion: "1798219725",
		Environment: "production", Status: run.Changed, Noop: new(false), CachedCatalogStatus: run.CacheNotUsed,
	}
	lists := cmpopts.IgnoreFields(run.Run{}, "CatalogUUID", "Timings", "ResourceCounts", "Logs", "ResourceEvents", "Slowest")
	if diff := cmp.Diff(want, got, lists); diff != "" {
		t.Error(diff)
	}
	if got.ResourceCounts["total"] != 11 || got.Timings["plugin_sync"] == 0 || len(got.Logs) != 11 {
		t.Errorf("counts %v, timings %v, %d log lines", got.ResourceCounts, got.Timings, len(got.Logs))
	}

	wantLine := run.Log{
		Time: time.Date(2026, 12, 25, 17, 28, 46, 170378070, time.UTC), Level: "notice", Message: "Triggered 'refresh' from 1 event",
		Source: "/Stage[main]/Profile::Base/Exec[reload-app]", Manifest: "/etc/puppetlabs/code/environments/production/modules/profile/manifests/base.pp:8",
		Tags: []string{"notice", "exec", "reload-app", "class", "profile::base", "profile", "base", "node", "default"},
	}
	if diff := cmp.Diff(wantLine, got.Logs[9]); diff != "" {
		t.Error(diff)
	}
	if e := got.ResourceEvents[0]; e.Resource != "File[/srv/app/conf/app.conf]" || e.Property != "content" || e.Status != "success" ||
		!strings.HasPrefix(e.Previous, "{sha256}04a1") || !slices.Equal(e.ContainmentPath, []string{"Stage[main]", "Profile::Base", e.Resource}) {
		t.Errorf("the first event is %+v", e)
	}
	if len(got.Slowest) != 10 || got.Slowest[0].Seconds < got.Slowest[9].Seconds {
		t.Errorf("the slowest are %v", got.Slowest)
	}
}

func TestAwkwardTextIsKept(t *testing.T) {
	logs := samples.Report(t, "awkward-text.yaml.gz").Logs
	for _, want := range []string{"first\nsecond\n---\n\tthird: [x]\n...\n", "café 日本 😀 \x1b[31mred\x1b[0m", `=HYPERLINK("http://example.test/","open")`} {
		if !slices.ContainsFunc(logs, func(line run.Log) bool { return line.Message == want }) {
			t.Errorf("no line reads %q", want)
		}
	}
}

// Most cuts leave valid YAML, which must not pass for a run with fewer lines or resources.
func TestACutReportIsNeverTakenForLessThanItWas(t *testing.T) {
	text, whole := samples.Text(t, "reports/changed.yaml"), samples.Report(t, "changed.yaml")
	lastResource := bytes.LastIndex(text, []byte("\ncorrective_change:"))
	for end := 1; end < len(text); end += 23 {
		got, err := readReport(text[:end])
		if err == nil && (end < lastResource || len(got.Logs) != len(whole.Logs) || got.ID() != whole.ID()) {
			t.Fatalf("accepted the first %d of %d bytes", end, len(text))
		}
	}
}
