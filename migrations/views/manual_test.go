package views_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/migrations/views"
)

const manualPath = "../../docs/views.md"

var (
	update   = flag.Bool("update", false, "write the views into docs/views.md")
	chapters = map[string]string{
		"runs":       "## Runs",
		"nodes":      "## Nodes\n\n[Nodes](nodes.md) has the rules.",
		"findings":   "## Findings and problems\n\n[Findings](findings.md) has the rules. A state is that of now, whatever the range.",
		"warnings":   "## Warnings\n\n[Puppet Server's log](server-log.md) has the rules.",
		"deploys":    "## Deploys",
		"detections": "## Each detection\n\nThese work their answer out from the runs each time, so they are slower than the views above.",
	}
)

func TestTheManualHasWhatTheViewsFilesSay(t *testing.T) {
	written, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(written), "\n## ")
	want := introduction + reference()
	if *update {
		if err := os.WriteFile(manualPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(written), want); diff != "" {
		t.Errorf("run go test ./migrations/views -update (-manual +files):\n%s", diff)
	}
}

func reference() string {
	var text strings.Builder
	group := ""
	for _, view := range views.All() {
		if view.Group != group {
			group = view.Group
			fmt.Fprintf(&text, "\n%s\n", chapters[group])
		}
		if len(view.Parameters) > 0 {
			view.Name += "(" + strings.Join(view.Parameters, ", ") + ")"
		}
		for _, base := range views.All() {
			if base.Name == view.Base {
				view.About += " The other columns are those of `" + base.Name + "`."
				view.Columns = view.Columns[:len(view.Columns)-len(base.Columns)+1]
			}
		}
		fmt.Fprintf(&text, "\n### %s\n\n%s\n\n| Column | Type | Holds |\n|---|---|---|\n", view.Name, view.About)
		for _, column := range view.Columns {
			fmt.Fprintf(&text, "| `%s` | %s | %s |\n", column.Name, column.Type, column.About)
		}
	}
	return text.String()
}
