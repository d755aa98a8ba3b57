package migrations_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/manual"
	"github.com/runtrail/runtrail/internal/testenv"
)

var (
	arguments = strings.NewReplacer("since", "since = now()", "until", "until = now()", "step", "step = 60", "commit", "commit = ''")
	// leftOut is what the manual does not spell in a type.
	leftOut = regexp.MustCompile(`LowCardinality\((\w+)\)|\('UTC'\)|, 'UTC'`)
)

func TestTheManualDescribesEveryColumnOfEveryView(t *testing.T) {
	s := testenv.Start(t)
	var names []string
	for _, view := range manual.Views() {
		names = append(names, view.Name)
		var described, commented []string
		for _, column := range view.Columns {
			described, commented = append(described, column.Name+" "+column.Type), append(commented, column.Name+" "+column.Comment)
		}
		call := view.Name
		if view.Parameters == "" {
			s.Expect(t, "SELECT name, comment FROM system.columns WHERE database = currentDatabase() AND table = '"+view.Name+"' ORDER BY position", commented...)
		} else {
			call += "(" + arguments.Replace(view.Parameters) + ")"
		}
		actual := s.Rows(t, "DESCRIBE (SELECT * FROM "+call+")")
		for i := range actual {
			actual[i] = leftOut.ReplaceAllString(strings.ReplaceAll(strings.Join(strings.Fields(actual[i]), " "), "( ", "("), "$1")
		}
		if diff := cmp.Diff(described, actual); diff != "" {
			t.Errorf("%s (-manual +view):\n%s", view.Name, diff)
		}
	}
	slices.Sort(names)
	s.Expect(t, "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' ORDER BY name", names...)
}
