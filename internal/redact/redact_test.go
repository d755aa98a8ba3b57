package redact_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/agentlog"
	"github.com/runtrail/runtrail/internal/inputs"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/redact"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	content = "/Stage[main]/App/File[/etc/app.conf]/content"
	unified = "--- /etc/app.conf\t2026-01-02\n+++ /tmp/puppet-file1\t2026-01-02\n@@ -1,2 +1,2 @@\n user = hunter1\n-key = hunter2\n+key = hunter3"
	changed = "content changed '{md5}1' to '{md5}2'"
)

func messages(rules redact.Rules, r *run.Run) (texts []string) {
	rules.Apply([]queue.Record{{Run: r}})
	for _, line := range r.Logs {
		texts = append(texts, line.Message)
	}
	return texts
}

func TestDiffsAreDroppedUnlessAskedFor(t *testing.T) {
	becomes := func(line run.Log, want string) {
		t.Helper()
		if got := messages(redact.Rules{}, &run.Run{Logs: []run.Log{line}}); got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := messages(redact.Rules{KeepDiffs: true}, &run.Run{Logs: []run.Log{line}}); got[0] != line.Message {
			t.Errorf("kept %q", got)
		}
	}
	becomes(run.Log{Source: content, Message: "\n" + unified}, "[diff dropped]")
	becomes(run.Log{Source: content, Message: "\n2c2\n< hunter2\n---\n> hunter3"}, "[diff dropped]")
	becomes(run.Log{Source: content, Level: "err", Message: "\nComparing files\nhunter2"}, "[diff dropped]") // With loglevel => err.
	becomes(run.Log{Source: "Augeas[app](provider=augeas)", Message: "\n" + unified}, "\n[diff dropped]")
	becomes(run.Log{Source: "/Exec[x]/returns", Message: "It differs:\n" + unified}, "It differs:\n[diff dropped]")

	for _, kept := range []run.Log{
		{Source: content, Message: changed},
		{Source: content, Message: "[diff redacted]"},
		{Source: content, Level: "err", Message: "change from 'a' to 'b' failed: Execution of 'check' returned 1:\nline 3"},
		{Source: "/Exec[x]/returns", Message: "-rw-r--r-- 1 root"},
	} {
		becomes(kept, kept.Message)
	}
}

func TestDiffsAreDroppedFromLogs(t *testing.T) {
	prefix := "2026-01-02T03:04:05+00:00 web01 puppet-agent[7]: (" + content + ") "
	syslog := prefix + strings.ReplaceAll("\n"+unified+"\n"+changed, "\n", "\n"+prefix) + "\n"
	for _, log := range []string{syslog, "Notice: " + content + ": \n" + unified + "\n\nNotice: " + content + ": " + changed + "\n"} {
		for result := range inputs.Read(inputs.Find([]string{inputs.Stdin}), strings.NewReader(log), agentlog.Clock{}) {
			if got := messages(redact.Rules{}, result.LogRuns[0].Run); !slices.Equal(got, []string{"[diff dropped]", changed}) {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestPatternsAreRedactedFromAllFreeText(t *testing.T) {
	const s = "a hunter2 b"
	var pattern redact.Pattern
	if err := pattern.UnmarshalText([]byte(`hunter\d`)); err != nil {
		t.Fatal(err)
	}
	records := []queue.Record{
		{Run: &run.Run{
			ConfigurationVersion: s,
			Logs:                 []run.Log{{Source: s, Message: s, Tags: []string{s}, Manifest: s}},
			ResourceEvents:       []run.ResourceEvent{{Resource: s, Previous: s, Desired: s, Message: s, Manifest: s}},
			Slowest:              []run.ResourceTime{{Resource: s}},
		}},
		{Labels: &run.Labels{Values: map[string]string{"role": s}}},
		{Heartbeat: &run.Heartbeat{DisabledReason: s}},
		{Shipper: &run.Shipper{Unsent: []run.UnsentFile{{Reason: s}}}},
	}
	redact.Rules{Patterns: []redact.Pattern{pattern}}.Apply(records)
	if text, _ := json.Marshal(records); strings.Contains(string(text), "hunter") || strings.Count(string(text), "a [redacted] b") != 14 {
		t.Errorf("got %s", text)
	}

	for text, want := range map[string]string{"(hunter2": "missing closing )", "(hunter2)?": "empty text"} {
		if err := pattern.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
