package explain_test

import (
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func said(level, message string) run.Log {
	return run.Log{Level: level, Source: "Puppet", Message: message}
}

func explanationsOf(r *run.Run) []explain.Explanation {
	d := diagnose.Run(r)
	return explain.Run(&d.Summary, d.Events)
}

func TestTheRemedySuitsTheAgent(t *testing.T) {
	advises := func(version, want, unwanted string) {
		t.Helper()
		r := samples.Report(t, "churn.yaml.gz")
		r.PuppetVersion = version
		remedy := explanationsOf(r)[0].Remedy
		if !strings.Contains(remedy, "environment = r1") || !strings.Contains(remedy, want) || strings.Contains(remedy, unwanted) {
			t.Errorf("for %s: %s", version, remedy)
		}
	}
	advises("3.8.7", "/node/<certname> and", "use_last_environment")
	advises("6.24.0", "upgrade", "use_last_environment")
	advises("6.26.0", "use_last_environment", "upgrade")
	advises("7.9.0", "upgrade", "use_last_environment")
	advises("8.10.0", "use_last_environment", "upgrade")
}

func TestAnExplanationNamesWhatWasRemoved(t *testing.T) {
	if text := explanationsOf(samples.Report(t, "fact-removed.yaml"))[0].Text; !strings.Contains(text, "which removed r1.txt, lib/facter and lib/puppet") || !strings.Contains(text, "because the server refuses the node request") {
		t.Error(text)
	}
}

func TestEvidencePointsAtTheLines(t *testing.T) {
	r := samples.Report(t, "churn.yaml.gz")
	var lines []string
	for _, number := range explanationsOf(r)[1].Evidence {
		lines = append(lines, strings.Fields(r.Logs[number-1].Message)[0])
	}
	if got := strings.Join(lines, " "); got != "removed Local defined" {
		t.Errorf("the lines begin %q", got)
	}
}

func TestAFailedCompileIsTiedToTheFactsJustRemoved(t *testing.T) {
	explainFailure := func(compileError string) string {
		r := samples.Report(t, "fact-removed.yaml")
		for i, line := range r.Logs {
			r.Logs[i].Message = strings.Replace(line.Message, "Fact r1_fact does not exist!", compileError, 1)
		}
		return explanationsOf(r)[0].Text
	}
	says := func(compileError, want string) {
		t.Helper()
		if text := explainFailure(compileError); !strings.Contains(text, want) {
			t.Errorf("%q is missing from: %s", want, text)
		}
	}
	says("Unknown variable: '::r1'.", "failed on a fact that this sync had just removed")
	says("Operator '[]' is not applicable to an Undef Value.", "likely for want of a fact that this sync had just removed")
	if text := explainFailure("Syntax error at '}'"); strings.Contains(text, "a fact") {
		t.Errorf("a syntax error is blamed on a fact: %s", text)
	}
}

func TestAFallbackIsCalledHarmlessOnlyIfItWas(t *testing.T) {
	harmless := func(want bool, reason string, more ...run.Log) {
		t.Helper()
		logs := []run.Log{said("warning", "Unable to fetch my node definition, but the agent run will continue:"), said("warning", reason)}
		logs = append(append(logs, more...), said("notice", "Applied catalog in 1.00 seconds"))
		e := explanationsOf(&run.Run{PuppetVersion: "5.5.22", Environment: "qa", Logs: logs})[0]
		if strings.Contains(e.Text, "No harm") != want {
			t.Errorf("%s: %s", reason, e.Text)
		}
	}
	harmless(true, "execution expired")
	harmless(false, "execution expired", run.Log{Level: "notice", Source: "/File[/var/lib/puppet/lib/facter]/ensure", Message: "removed"})
	harmless(false, "Find /puppet/v3/node/a resulted in 404 with the message: Could not find environment 'qa'")
}
