package agentlog_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mitchellh/go-wordwrap"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// layout writes one message of the agent on a host.
type layout func(host string, l run.Log) string

func console(_ string, l run.Log) string {
	level := map[string]string{"err": "Error", "warning": "Warning", "notice": "Notice", "info": "Info"}[l.Level]
	if l.Source == "Puppet" {
		return level + ": " + l.Message
	}
	return level + ": " + l.Source + ": " + l.Message
}

func syslogText(l run.Log) string {
	if l.Source == "Puppet" {
		return l.Message
	}
	return "(" + l.Source + ") " + l.Message
}

// eachLine puts text around every line that a layout writes.
func eachLine(before, after string, inner layout) layout {
	return func(host string, l run.Log) string {
		before := strings.NewReplacer("HOST", host, "TIME", l.Time.Format(time.RFC3339Nano), "STAMP", l.Time.Format(time.Stamp)).Replace(before)
		return before + strings.ReplaceAll(inner(host, l), "\n", after+"\n"+before) + after
	}
}

func bare(_ string, l run.Log) string { return syslogText(l) }

// namingHosts are the layouts in which several hosts can write at once.
var namingHosts = map[string]layout{
	"traditional syslog": eachLine("STAMP HOST puppet-agent[77]: ", "", bare),
	"rsyslog":            eachLine("TIME HOST openvox-agent[77]: ", "", bare),
	"RFC 5424":           eachLine("<29>1 TIME HOST puppet-agent 77 - - ", "", bare),
	"console in journal": eachLine("STAMP HOST puppet[77]: ", "", console),
	"Vagrant":            eachLine("==> HOST: ", "", console),
	"pdsh":               eachLine("HOST: ", "", console),
	"Compose":            eachLine("HOST  | ", "", console),
	"journalctl -o json": func(host string, l run.Log) string {
		line, _ := json.Marshal(map[string]string{
			"SYSLOG_IDENTIFIER": "puppet-agent", "_HOSTNAME": host, "_PID": "77", "MESSAGE": syslogText(l), "__REALTIME_TIMESTAMP": fmt.Sprint(l.Time.UnixMicro()),
		})
		return string(line)
	},
}

var ofOneHost = map[string]layout{
	"console": console,
	"colour":  eachLine("\x1b[0;32m", "\x1b[0m", console),
	"mail":    eachLine("> > ", "", console),
	"table":   eachLine("| ", "   |", console),
	"CI job":  eachLine("[TIME] ", "", console),
	"Puppet 2.7": func(host string, l run.Log) string {
		_, rest, _ := strings.Cut(console(host, l), ":")
		return l.Level + ":" + rest
	},
	"logdest": func(_ string, l run.Log) string {
		return fmt.Sprintf("%s %s (%s): %s", l.Time.Format("2006-01-02 15:04:05 -0700"), l.Source, l.Level, l.Message)
	},
	"logdest as JSON": func(_ string, l run.Log) string {
		line, _ := json.Marshal(l)
		return string(line)
	},
}

// loggedVerdict is the part of a diagnosis that a whole log shows as well as the report.
func loggedVerdict(r *run.Run) string {
	d := diagnose.Run(r)
	return fmt.Sprintf("%s %v %s removed=%d added=%d restored=%d", d.Status, d.Fallbacks, d.Cause, d.PluginsRemoved, d.PluginsAdded, d.PluginsRestored)
}

type written struct {
	at   time.Time
	text string
}

// history has a host run a few of the reports, half an hour apart.
func history(random *rand.Rand, reports []*run.Run, host string, write layout) (lines []written, verdicts []string) {
	start := time.Date(2026, 3, 2, 10, 0, random.IntN(3), 0, time.UTC)
	for range 1 + random.IntN(3) {
		report := reports[random.IntN(len(reports))]
		for _, l := range report.Logs {
			l.Time = start.Add(l.Time.Sub(report.Logs[0].Time))
			lines = append(lines, written{l.Time, write(host, l) + "\n"})
		}
		verdicts, start = append(verdicts, loggedVerdict(report)), start.Add(30*time.Minute)
	}
	return lines, verdicts
}

func TestALogInAnyLayoutTellsWhatItsReportsDo(t *testing.T) {
	var reports []*run.Run
	for name := range strings.FieldsSeq(`changed.yaml cached-catalog.yaml cached-on-request.yaml fact-removed.yaml failed-resource.yaml failover.yaml
		server-down.yaml strict-mode.yaml module-upgrade.yaml churn-without-warning.yaml.gz never-stabilizes.yaml.gz environment-missing.yaml.gz`) {
		reports = append(reports, samples.Report(t, name))
	}
	try := func(name string, write layout, hosts ...string) {
		random := rand.New(rand.NewPCG(1, 1))
		for range 12 {
			var (
				lines     []written
				want, got []string
				text      strings.Builder
			)
			for _, host := range hosts {
				more, verdicts := history(random, reports, host, write)
				lines, want = append(lines, more...), append(want, verdicts...)
			}
			slices.SortStableFunc(lines, func(a, b written) int { return a.at.Compare(b.at) })
			for _, line := range lines {
				text.WriteString(line.text)
			}
			log, err := agentlog.Parse([]byte(text.String()), agentlog.Clock{})
			runs := log.Runs
			for _, r := range runs {
				got = append(got, loggedVerdict(r.Run))
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
				return
			}
		}
	}
	for name, write := range ofOneHost {
		try(name, write, "")
	}
	for name, write := range namingHosts {
		try(name, write, "node1", "node2.example.test")
	}
}

// cutAt wraps a line as a terminal does, in the middle of a word if need be.
func cutAt(line string, width uint) string {
	var pieces []string
	for piece := range slices.Chunk([]rune(line), int(width)) {
		pieces = append(pieces, string(piece))
	}
	return strings.Join(pieces, "\n")
}

func TestWrappingChangesNothing(t *testing.T) {
	for _, name := range []string{"fact-removed.yaml", "cached-catalog.yaml", "churn-without-warning.yaml.gz", "server-down.yaml"} {
		report := samples.Report(t, name)
		for by, wrap := range map[string]func(string, uint) string{"a terminal": cutAt, "mail": wordwrap.WrapString} {
			// A long log has lines of every length, so that fewer widths try as much.
			for width := uint(60); width <= 140; width += uint(1 + len(report.Logs)/100) {
				runs := parse(t, wrapped(report, func(line string) string { return wrap(line, width) }))
				if got, want := loggedVerdict(runs[0].Run), loggedVerdict(report); len(runs) != 1 || got != want {
					t.Errorf("%s wrapped by %s at %d: %d runs, the first %s, want %s", name, by, width, len(runs), got, want)
				}
			}
		}
	}
}

func wrapped(r *run.Run, wrap func(string) string) string {
	var text strings.Builder
	for _, l := range r.Logs {
		for line := range strings.SplitSeq(console("", l), "\n") {
			text.WriteString(wrap(line) + "\n")
		}
	}
	return text.String()
}

func FuzzParse(f *testing.F) {
	samples.Seed(f, "pastes/*", "forms/*log*")
	f.Fuzz(func(t *testing.T, text []byte) {
		log, err := agentlog.Parse(text, agentlog.Clock{})
		runs := log.Runs
		if (len(runs) == 0) == (err == nil) {
			t.Errorf("%d runs, and the error %v", len(runs), err)
		}
		for _, r := range runs {
			d := diagnose.Run(r.Run)
			for _, explanation := range explain.Run(&d.Summary, d.Events) {
				if slices.ContainsFunc(explanation.Evidence, func(line uint32) bool { return line < 1 || int(line) > len(r.Logs) }) {
					t.Errorf("the evidence is %v in a log of %d lines", explanation.Evidence, len(r.Logs))
				}
			}
		}
	})
}
