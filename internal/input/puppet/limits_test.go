package puppet_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/input/puppet"
)

// withLogs returns a report with these keys before its log, and that log.
func withLogs(keys, logs string) []byte {
	return []byte("--- !ruby/object:Puppet::Transaction::Report\nhost: a\ntime: 2026-01-02T03:04:05Z\nmetrics: {}\n" + keys + "\nlogs: " + logs + "\n")
}

func TestWhatIsOverALimitIsRefusedByItsName(t *testing.T) {
	refused := func(report []byte, limit string) {
		t.Helper()
		if _, err := puppet.ParseReports(report); !errors.Is(err, puppet.ErrTooLarge) || !strings.Contains(err.Error(), limit) {
			t.Errorf("got %.200v, want the limit %s", err, limit)
		}
	}
	refused(withLogs("deep: "+strings.Repeat("[", 300)+strings.Repeat("]", 300), "[]"), "200 levels")
	refused(withLogs("deep:\n"+strings.Repeat("- ", 300)+"a", "[]"), "200 levels")
	refused(withLogs("", "["+strings.Repeat("{},", 2_600_000)+"]"), "5 million values")
	refused([]byte(`{"host": "a", "logs": [`+strings.Repeat("0,", 5_000_001)+"0]}"), "5 million values")

	laughs := []byte("a0: &a0 [x]\n")
	for i := range 12 {
		laughs = fmt.Appendf(laughs, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	refused(withLogs(string(laughs), "[{message: *a12}]"), "aliases")
	refused(withLogs("long: &long "+strings.Repeat("x", 100_000), "["+strings.Repeat("{message: *long}, ", 1000)+"]"), "aliases")
	refused(withLogs("", "[{message: &self [*self]}]"), "nesting")
}

// Puppet 2.7 writes an alias for every string that it has written before.
func TestManyOrdinaryAliasesAreRead(t *testing.T) {
	runs, err := puppet.ParseReports(withLogs("first: &id001 [notice, file, class, base]",
		"\n"+strings.Repeat("- level: notice\n  message: changed\n  tags: *id001\n", 20_000)))
	if err != nil || len(runs[0].Logs) != 20_000 || len(runs[0].Logs[19_999].Tags) != 4 {
		t.Errorf("got %v", err)
	}
}
