package redact_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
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
	becomes(run.Log{Source: "Augeas[app](provider=augeas)", Message: "\n" + unified}, "[diff dropped]")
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

func TestDiffsAreDroppedInEveryFormatThatDiffWrites(t *testing.T) {
	before, after := testenv.WriteFile(t, "before", "hunter1\nhunter2\nhunter3\nhunter4\n"), testenv.WriteFile(t, "after", "hunter1\nhunter5\nhunter3\nhunter4\nhunter6\n")
	for _, format := range []string{"-b", "-u", "-U0", "-c", "-e", "-f", "-n", "-y", "-DNEW", "--color=always", "-u --color=always", "-c --color=always", "-T"} {
		output, _ := exec.Command("diff", append(strings.Fields(format), before, after)...).Output()
		if !strings.Contains(string(output), "hunter") {
			testenv.SkipOutsideCI(t, "there is no diff that takes "+format)
		}
		diff := strings.TrimSuffix(string(output), "\n")
		byLine := func(source, text, outcome string) (logs []run.Log) {
			for line := range strings.SplitSeq(text+"\n"+outcome, "\n") {
				logs = append(logs, run.Log{Source: source, Message: line})
			}
			return logs
		}
		const failure = "Execution of 'check' returned 1: "
		for way, logs := range map[string][]run.Log{
			"a file's":            {{Source: content, Message: "\n" + diff}, {Source: content, Message: changed}},
			"a file's, in syslog": byLine(content, "\n"+diff, changed),
			"Augeas's":            {{Source: "Augeas[app](provider=augeas)", Message: "\n" + diff}, {Source: content, Message: changed}},
			"a command's":         byLine("/Stage[main]/App/Exec[compare]/returns", diff, "executed successfully"),
			"a validation's":      {{Source: "Puppet", Level: "err", Message: failure + diff}, {Source: content, Message: changed}},
		} {
			want := []string{"[diff dropped]", logs[len(logs)-1].Message}
			if logs[0].IsError() {
				want[0] = failure + want[0]
			}
			r := &run.Run{Logs: logs, ResourceEvents: []run.ResourceEvent{{Message: logs[len(logs)-2].Message}}}
			got := messages(redact.Rules{}, r)
			got[0] = strings.TrimSuffix(got[0], " of "+before)
			// The two lines that name the files may stay.
			got = slices.DeleteFunc(got, func(line string) bool { return strings.Contains(line, before) || strings.Contains(line, after) })
			if !slices.Equal(got, want) || strings.Contains(r.ResourceEvents[0].Message, "hunter") {
				t.Errorf("%s diff %s: got %q and %q", way, format, got, r.ResourceEvents[0].Message)
			}
		}
	}
}

func TestDiffsAreDroppedFromLogs(t *testing.T) {
	prefix := "2026-01-02T03:04:05+00:00 web01 puppet-agent[7]: (" + content + ") "
	syslog := prefix + strings.ReplaceAll("\n"+unified+"\n"+changed, "\n", "\n"+prefix) + "\n"
	for _, log := range []string{syslog, "Notice: " + content + ": \n" + unified + "\n\nNotice: " + content + ": " + changed + "\n"} {
		for result := range input.Read(input.Find([]string{input.Stdin}), strings.NewReader(log), agentlog.Clock{}) {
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
			ConfigurationVersion: s, ServerUsed: s, Producer: s,
			Logs:           []run.Log{{Source: s, Message: s, Tags: []string{s}, Manifest: s}},
			ResourceEvents: []run.ResourceEvent{{Resource: s, Previous: s, Desired: s, Message: s, Manifest: s, ContainmentPath: []string{s}}},
			Slowest:        []run.ResourceTime{{Resource: s}},
		}},
		{Labels: &run.Labels{Values: map[string]string{"role": s}}},
		{Heartbeat: &run.Heartbeat{DisabledReason: s}},
		{Shipper: &run.Shipper{Unsent: []run.UnsentFile{{Reason: s}}}},
	}
	redact.Rules{Patterns: []redact.Pattern{pattern}}.Apply(records)
	if text, _ := json.Marshal(records); strings.Contains(string(text), "hunter") || strings.Count(string(text), "a [redacted] b") != 17 {
		t.Errorf("got %s", text)
	}

	if err := pattern.UnmarshalText([]byte(`[a-z]{8}`)); err != nil {
		t.Fatal(err)
	}
	if got := (redact.Rules{Patterns: []redact.Pattern{pattern}}).Text("[redacted] and abcdefgh"); got != "[redacted] and [redacted]" {
		t.Errorf("a pattern that matches the mark made %s", got)
	}

	for text, want := range map[string]string{"(hunter2": "missing closing )", "(hunter2)?": "empty text"} {
		if err := pattern.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
