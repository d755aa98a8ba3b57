package e2e_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestCheckExitCodes(t *testing.T) {
	expect(t, command("runtrail", "check", "reports/changed.yaml"), 0, "Findings      none")
	expect(t, command("runtrail", "check", "reports/changed.yaml", "reports/churn.yaml.gz"), 1,
		"production → r1", "Error 403 on SERVER", "263 plugins removed and downloaded again", "8.1 s", "Remedy")
	expect(t, command("runtrail", "check", testenv.WriteFile(t, "empty.yaml", ""), t.TempDir(), "reports/churn.yaml.gz"), 2,
		"empty.yaml: it is empty", "the folder holds no files", "263 plugins")
}

func TestCheckKeepsAReportFromSteeringTheTerminal(t *testing.T) {
	check := command("runtrail", "check", "-")
	check.Stdin = bytes.NewReader(bytes.Replace(samples.Text(t, "reports/changed.yaml"), []byte("7.23.0"), []byte(`"\e[2J"`), 1))
	expect(t, check, 0, `agent \x1b[2J`)
}

// One program should be able to read both.
func TestCheckJSONAgreesWithTheRunsView(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	expect(t, command("runtrail", "import", "--server", s.URL, "reports/server-down.yaml"), 0)
	parse := func(output string) (fields map[string]json.RawMessage) {
		if err := json.Unmarshal([]byte(output), &fields); err != nil {
			t.Fatal(err)
		}
		return fields
	}
	checked := parse(expect(t, command("runtrail", "check", "--json", "reports/server-down.yaml"), 1, `"kind":"run"`, `"file":"reports/server-down.yaml"`))
	stored := parse(expect(t, command("runtrail", "sql", "--server", s.URL, "--format=jsonl", "SELECT * FROM runs"), 0))

	for name := range strings.FieldsSeq(`run_id certname duration_seconds puppet_version configuration_version status environment environments
		fallbacks fallback_impact cause findings noop catalog_source compiler plugins_removed plugins_added plugins_restored
		plugin_sync_seconds churn_seconds resources_total resources_changed resources_failed`) {
		if checked[name] == nil || !bytes.Equal(checked[name], stored[name]) {
			t.Errorf("%s is %s from check and %s from SQL", name, checked[name], stored[name])
		}
	}
}

func TestCheckReadsPastesAndLookups(t *testing.T) {
	check := command("runtrail", "check", "--json", "-")
	check.Stdin = strings.NewReader(`Notice: /File[/var/lib/puppet/facts.d/role.txt]/ensure: removed
Notice: Local environment: 'production' doesn't match server specified environment 'qa', restarting agent run with environment 'qa'
Notice: /File[/var/lib/puppet/facts.d/role.txt]/ensure: defined content as '{md5}0cc175b9'`)
	expect(t, check, 1, `"plugins_restored":1`, `"started_at":null`, `"churn_seconds":null`)
	expect(t, command("runtrail", "check", "lookups/empty-fact.txt"), 1, `facts.node_name came out empty in the level "Per-node data"`, "hieradata/common.yaml")
	expect(t, command("runtrail", "check", "--json", "lookups/good.json"), 0, `"kind":"lookup"`, `"key":"group"`, `"empty_interpolations":[]`)
}
