// Package samples gives tests the files in the repository's testdata folder.
package samples

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/run"
)

// Root returns the repository's top folder.
func Root() string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "..")
}

// Path returns the path of a file or folder below testdata.
func Path(name string) string {
	return filepath.Join(Root(), "testdata", filepath.FromSlash(name))
}

// Text returns a file's content, unzipped.
func Text(t testing.TB, name string) []byte {
	t.Helper()
	text, err := puppet.ReadFileText(Path(name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return text
}

// Report returns the run of a file in testdata/reports.
func Report(t testing.TB, name string) *run.Run {
	t.Helper()
	runs, err := puppet.ParseReports(Text(t, "reports/"+name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return runs[0]
}

// OfRuns lists the samples that can hold runs, of any input.
func OfRuns(t testing.TB) []string {
	t.Helper()
	return Names(t, "reports/*", "dialects/*", "forms/*", "pastes/*", "causes/*")
}

// Runs returns those of a report, a summary or a log.
func Runs(t testing.TB, name string) []*run.Run {
	t.Helper()
	content := input.Parse(Text(t, name), agentlog.ClockNear(time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC), time.UTC))
	for _, logged := range content.LogRuns {
		content.Runs = append(content.Runs, logged.Run)
	}
	return content.Runs
}

// Names lists the samples that match patterns such as "pastes/*".
func Names(t testing.TB, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := fs.Glob(os.DirFS(Path("")), pattern)
		if len(found) == 0 {
			t.Fatalf("no sample matches %s: %v", pattern, err)
		}
		names = append(names, found...)
	}
	return names
}

// Seed gives a fuzz target the samples that match the patterns.
func Seed(f *testing.F, patterns ...string) {
	f.Helper()
	for _, name := range Names(f, patterns...) {
		f.Add(Text(f, name))
	}
}
