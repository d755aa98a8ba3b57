package e2e_test

import (
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

// The shipper names the report that it cannot find, which shows what setting won.
func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	file := testenv.WriteFile(t, "shipper.yaml", "\uFEFFversion: 1\r\nonce: true\r\nreport: /missing/file\r\nspool: "+t.TempDir()+"\r\n")
	expect(t, command("runtrail-shipper", "--config", file), 1, "/missing/file")
	expect(t, command("RUNTRAIL_CONFIG="+file, "runtrail-shipper"), 1, "/missing/file")
	expect(t, command("RUNTRAIL_REPORT=/missing/variable", "runtrail-shipper", "--config", file), 1, "/missing/variable")
	expect(t, command("RUNTRAIL_REPORT=/missing/variable", "runtrail-shipper", "--config", file, "--report", "/missing/flag"), 1, "/missing/flag")
}

func TestAFileOfSettingsIsReadAsPeopleJoinIt(t *testing.T) {
	file := testenv.WriteFile(t, "shipper.yaml", "---\nonce: yes\nlabels: [role, 7]\nredact:\n#- secret\n---\n---\nversion: 1\nreport: /missing/file\n")
	expect(t, command("runtrail-shipper", "--config", file, "--spool", t.TempDir()), 1, "/missing/file")
}

func TestHelpComesWhenAskedInOtherWords(t *testing.T) {
	expect(t, command("runtrail"), 0, "Usage: runtrail <command>")
	expect(t, command("runtrail", "help", "backup"), 0, "Usage: runtrail backup")
}

func TestMistakesInSettingsAreNamed(t *testing.T) {
	refused := func(content, want string) {
		t.Helper()
		expect(t, command("runtrail", "serve", "--config", testenv.WriteFile(t, "runtrail.yaml", content)), 2, want)
	}
	refused("retention: 30d\nlisen: x\n", `runtrail.yaml:2: unknown key "lisen"`)
	refused("version: 2\n", "reads version 1")
	refused("retention: a month\n", `runtrail.yaml:1: "a month" is not a duration such as 90d`)
	refused("retention: 6m\n", "for six months write 180d")
	refused("retention: 30d\n---\nlisen: x\n", `runtrail.yaml:3: unknown key "lisen"`)
	refused("retention: 30d\n---\nretention: 7d\n", "runtrail.yaml:3: retention is given twice")
	refused("retention=30d\n", "runtrail.yaml:1: expected keys and values")
	refused("retention: [30d]\n", "runtrail.yaml:1: expected a plain value")
	refused("redact:\n- sound\n- (unsound\n", "runtrail.yaml:3: ")
	refused("short-lived: [*-ci]\n", "put quotes around")
	expect(t, command("runtrail", "serve", "--short-lived", "=ci"), 2, "such as role=ci")
	expect(t, command("runtrail", "serve", "--accepted", testenv.WriteFile(t, "accepted.yaml", "accepted:\n- reason: x\n")), 1, "accepted.yaml:2: the entry has no match")
	expect(t, command("runtrail", "sql", "--server", "localhost:8470", "SELECT 1"), 1, "--server must be a URL")
}
