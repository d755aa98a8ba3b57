package migrations_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/migrations/views"
)

var (
	arguments = strings.NewReplacer("since", "since = now()", "until", "until = now()", "step", "step = 60", "commit", "commit = ''", "environment", "environment = ''")
	// leftOut is what the manual does not spell in a type.
	leftOut = regexp.MustCompile(`LowCardinality\((\w+)\)|\('UTC'\)|, 'UTC'`)
)

func TestEachViewsFileDescribesAllItsColumns(t *testing.T) {
	s := testenv.Start(t)
	var names []string
	for _, view := range views.All() {
		names = append(names, view.Name)
		var described, commented []string
		for _, column := range view.Columns {
			described, commented = append(described, column.Name+" "+column.Type), append(commented, column.Name+" "+human.WithoutMarkdown(column.About))
		}
		call := view.Name
		if len(view.Parameters) == 0 {
			s.Expect(t, "SELECT name, comment FROM system.columns WHERE database = currentDatabase() AND table = '"+view.Name+"' ORDER BY position", commented...)
		} else {
			call += "(" + arguments.Replace(strings.Join(view.Parameters, ", ")) + ")"
		}
		actual := s.Rows(t, "DESCRIBE (SELECT * FROM "+call+")")
		for i := range actual {
			actual[i] = leftOut.ReplaceAllString(strings.ReplaceAll(strings.Join(strings.Fields(actual[i]), " "), "( ", "("), "$1")
		}
		if diff := cmp.Diff(described, actual); diff != "" {
			t.Errorf("%s (-described +view):\n%s", view.Name, diff)
		}
	}
	slices.Sort(names)
	s.Expect(t, "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' ORDER BY name", names...)
}
