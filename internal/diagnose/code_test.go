package diagnose_test

import (
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestAVersionNamesItsCommitAndCompiler(t *testing.T) {
	names := func(version, commit, compiler string) {
		t.Helper()
		r := samples.Report(t, "changed.yaml")
		r.ConfigurationVersion = version
		if d := diagnose.Run(r); d.CodeCommit != commit || d.Compiler != compiler {
			t.Errorf("%q names the commit %q on %q", version, d.CodeCommit, d.Compiler)
		}
	}
	names("compile-01-production-3f2a9c1d77e", "3f2a9c1", "compile-01")
	names("c1-production-1234567", "1234567", "c1")
	names("(3f2a9c1d77) Ann - Add ntp", "3f2a9c1", "")
	names("c1-production-1798219725", "", "")
	names("1798219725", "", "")
	names("b090a92c-b325-4526-a8f7-a0a0b02345f7", "", "")
}
