package agentlog_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
)

// The two channels of a run that fell back and churned.
const (
	stderr = `Warning: Unable to fetch my node definition, but the agent run will continue:
Warning: Error 403 on SERVER: Forbidden request
`
	firstSync = `Info: Retrieving plugin
Notice: /File[/var/lib/puppet/lib/facter/role.rb]/ensure: removed
Notice: Local environment: 'production' doesn't match server specified environment 'qa', restarting agent run with environment 'qa'
`
	secondSync = `Info: Retrieving plugin
Notice: /File[/var/lib/puppet/lib/facter/role.rb]/ensure: defined content as '{md5}01'
Info: Applying configuration version '1'
`
	applied = "Notice: Applied catalog in 1.00 seconds\n"
	stdout  = firstSync + secondSync + applied

	churned = "unchanged [production qa] [node_definition] forbidden -1 +1"
	quiet   = "unchanged [] [] none -0 +0"
)

// prefixed puts a prefix before each line. A %d in it counts the lines.
func prefixed(prefix, text string) string {
	var out strings.Builder
	for i, line := range slices.Collect(strings.Lines(text)) {
		out.WriteString(strings.Replace(prefix, "%d", fmt.Sprint(i), 1) + line)
	}
	return out.String()
}

func quoted(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestStandardErrorBelongsToItsRunWhereverItIsPrinted(t *testing.T) {
	lines, warnings := slices.Collect(strings.Lines(stdout)), slices.Collect(strings.Lines(stderr))
	for at := range len(lines) + 1 {
		expectRuns(t, strings.Join(slices.Insert(slices.Clone(lines), at, stderr), ""), churned)
	}
	expectRuns(t, warnings[0]+lines[0]+warnings[1]+strings.Join(lines[1:], ""), churned)
}

func TestAnotherRunsWarningsAreNotTakenForLateOnes(t *testing.T) {
	const failed = "Error: Could not retrieve catalog from remote server: execution expired\nError: Could not retrieve catalog; skipping run\n"
	expectRuns(t, applied+stderr+stdout, quiet, churned)
	expectRuns(t, applied+stderr+failed, quiet, "failed [] [node_definition] forbidden -0 +0")
	expectRuns(t, applied+"\nBut today it says:\n\n"+stderr, quiet, "unknown [] [node_definition] forbidden -0 +0")
	expectRuns(t, stderr+firstSync+stderr+stdout, "unknown [production qa] [node_definition] forbidden -1 +0", churned)
}

func TestTheOutputOfTools(t *testing.T) {
	var docker strings.Builder
	for line := range strings.Lines(stderr + stdout) {
		fmt.Fprintf(&docker, `{"log":%s,"stream":"stdout"}`+"\n", quoted(line))
	}
	const powerShell = `At line:1 char:1
+ puppet agent -t 2>&1
+ ~~~~~~~~~~~~~~~~~~~~
    + CategoryInfo          : NotSpecified: (Warning: Unable...:String) [], RemoteException
    + FullyQualifiedErrorId : NativeCommandError

`
	for name, c := range map[string]struct{ host, text string }{
		"Bolt":           {"web01", "Started on web01...\nFinished on web01:\n" + prefixed("  ", stdout+stderr) + "Successful on 1 target: web01\n"},
		"Bolt streaming": {"web01", prefixed("[web01] err: ", stderr) + prefixed("[web01] out: ", stdout)},
		"Vagrant":        {"web", prefixed("    web: ", firstSync) + prefixed("==> web: ", stderr) + prefixed("    web: ", secondSync+applied)},
		"Kubernetes":     {"", prefixed("2026-03-02T10:00:00.%dZ stderr F ", stderr) + prefixed("2026-03-02T10:00:01.%dZ stdout F ", stdout)},
		"BuildKit":       {"", prefixed("#8 1.%d ", stderr+stdout)},
		"Docker":         {"", docker.String()},
		"Ansible ad hoc": {"web01", "web01 | CHANGED | rc=0 >>\n" + strings.TrimSpace(stdout) + stderr},
		"Ansible result": {"web01", `fatal: [web01]: FAILED! => {"rc": 2, "stderr": ` + quoted(stderr) + `, "stdout": ` + quoted(stdout) + "}\n"},
		"Ansible debug":  {"web01", "ok: [web01] => {\n" + `"run.stdout_lines": ` + quoted(strings.Split(stderr+stdout, "\n")) + "\n}\n"},
		"Jira":           {"", "{code:none}" + stderr + strings.TrimSpace(stdout) + "{code}"},
		"PowerShell":     {"", "puppet : " + strings.Replace(stderr, "\n", "\n"+powerShell, 1) + stdout},
		"own vardir":     {"", strings.ReplaceAll(stderr+stdout, "/var/lib/puppet/", "/srv/agent/")},
		"debugging":      {"", "Debug: /File[/etc/puppet/ssl]: Adding autorequire relationship\nNotice: /File[/etc/puppet/ssl]/mode: changed\n" + stderr + stdout},
	} {
		t.Run(name, func(t *testing.T) {
			runs := parse(t, c.text)
			got := diagnose.Run(runs[0].Run)
			if len(runs) != 1 || got.Certname != c.host || got.FallbackImpact != diagnose.ImpactChurn || got.CauseMessage != "Error 403 on SERVER: Forbidden request" {
				t.Errorf("%d runs, the first on %q with impact %s by %q", len(runs), got.Certname, got.FallbackImpact, got.CauseMessage)
			}
		})
	}
}

func TestTheJournalsOtherForms(t *testing.T) {
	var direct, both []string
	for i, line := range slices.Collect(strings.Lines(stderr + stdout)) {
		_, text, _ := strings.Cut(line, ": ")
		direct = append(direct, fmt.Sprintf("177244560%d.000000 web01 puppet-agent[7]: %s", i, text))
		both = append(both, direct[i], fmt.Sprintf("177244560%d.000000 web01 puppet[7]: %s", i, line))
	}
	expectRuns(t, strings.Join(both, ""), "web01 "+churned)
	slices.Reverse(direct)
	expectRuns(t, strings.Join(direct, ""), "web01 "+churned)
	if started := parse(t, strings.Join(direct, ""))[0].StartedAt; started.Unix() != 1772445600 {
		t.Errorf("it started at %v", started)
	}
}

func TestADiffIsNotReadAsLog(t *testing.T) {
	expectRuns(t, `Notice: /Stage[main]/Main/File[/etc/notes]/content:
--- /etc/notes
+++ /tmp/puppet-file1
@@ -1,4 +1,4 @@
 Error: Could not retrieve catalog; skipping run

-0 * * * * root puppet agent --onetime
+5 * * * * root puppet agent --onetime
 Warning: Unable to fetch my node definition, but the agent run will continue:
@@ -20,9 +20,9 @@
 and the rest was cut
Notice: /Stage[main]/Main/File[/etc/notes]/content: content changed '{md5}01' to '{md5}02'
`+applied, "changed [] [] none -0 +0")
}

func TestFactersOwnErrorsAreRead(t *testing.T) {
	for _, line := range []string{
		"Could not retrieve role: undefined method",
		"[2026-03-02 10:00:00.123456 ] ERROR Facter - Error while resolving custom fact fact='role', resolution='<anonymous>': nil",
		`2026-03-02 10:00:00.123456 ERROR puppetlabs.facter - error while resolving custom fact "role": nil`,
	} {
		expectRuns(t, "Info: Loading facts\n"+line+"\n"+applied, "unchanged [] [] fact -0 +0")
	}
}

func TestADaemonWhoseSyncFailed(t *testing.T) {
	const (
		header = "Mar  2 10:00:00 web01 puppet-agent[7]: "
		facts  = "(/File[/opt/puppetlabs/puppet/cache/facts.d]) Could not evaluate: "
		lib    = "(/File[/opt/puppetlabs/puppet/cache/lib]) Could not evaluate: "
	)
	gives := func(want diagnose.CatalogSource, lines ...string) {
		t.Helper()
		text := prefixed(header, strings.Join(lines, "\n")+"\nApplied catalog in 1.00 seconds")
		d := diagnose.Run(parse(t, text)[0].Run)
		if d.CatalogSource != want || want == diagnose.FromCache && !strings.Contains(explain.Run(&d.Summary, d.Events)[0].Title, "likely") {
			t.Errorf("the catalog is from the %s in:\n%s", d.CatalogSource, text)
		}
	}
	gives(diagnose.FromCache, facts+"Connection refused")
	gives(diagnose.FromCache, "Starting Puppet client version 7.23.0", lib+"Error 403 on SERVER")
	gives(diagnose.FromServer, "Starting Puppet client version 6.28.0", facts+"Connection refused")
	gives(diagnose.FromServer, facts+"Connection refused", lib+"Connection refused")
	gives(diagnose.FromServer, facts+"Connection refused", "Catalog compiled by compiler01")
}
