package e2e_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/runtrail/runtrail/internal/samples"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestTheSQLManualIsTrue(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(samples.Root(), "docs", "sql.md"))
	if err != nil {
		t.Fatal(err)
	}
	demo := start(t, "runtrail", "demo", "--nodes=100", "--days=1", "--listen=127.0.0.1:0")
	s := testenv.Connect(t, demo.printed(t, "Dashboard"))

	names := s.Rows(t, `
		SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View'
		UNION ALL SELECT name FROM system.columns WHERE database = currentDatabase() AND table = 'runs'`)
	for _, name := range names {
		if !bytes.Contains(manual, []byte("`"+name+"`")) {
			t.Errorf("the manual leaves out %s", name)
		}
	}
	examples := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(examples) == 0 || len(names) == 0 {
		t.Errorf("%d queries and %d names to check", len(examples), len(names))
	}
	for _, example := range examples {
		if len(s.Rows(t, string(example[1]))) == 0 {
			t.Errorf("this finds nothing in the demo:\n%s", example[1])
		}
	}
}
