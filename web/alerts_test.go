package web_test

import (
	"os"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

const sampleRules = `rules:
  - {name: Unwell, signal: nodes_with_finding, above: 1, by: labels.role, match: {finding: plugin_churn, labels: {role: "*"}}}
  - {name: Named, above: 0, sql: "SELECT certname, 1 AS value FROM nodes WHERE certname LIKE '<%'"}
  - {name: Passing, above: 0, sql: SELECT 1 AS value}
  - {name: Broken, above: 0, sql: SELECT nonsense}
`

// fireAlerts leaves two alerts firing and one resolved. The rules run only when their file changes.
func fireAlerts(t *testing.T, s *testenv.Runtrail) {
	t.Helper()
	for _, step := range []struct{ rules, awaited string }{
		{sampleRules, `"state":"firing"`},
		{strings.Replace(sampleRules, "sql: SELECT 1 AS value", "sql: SELECT 0 AS value, labels: {other: labels}", 1), `"state":"resolved"`},
	} {
		if err := os.WriteFile(s.Config.Alerts.File, []byte(step.rules), 0o600); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "an alert has "+step.awaited, func() bool { return strings.Contains(testenv.Get(t, s.URL+"/api/v1/alerts"), step.awaited) })
	}
}

func followAnAlert(b browser, site string) {
	b.open(site + "/alerts")
	b.sees("h1", "2 alerts firing")
	b.sees("nav", "Alerts 2")
	b.sees("main", "Nobody is told", awkwardName)
	b.holds(`document.querySelectorAll("main img").length === 0`)
	b.sees("#rules", "nodes_with_finding above 1", "Role pay & go: 2 nodes with an active finding", "Unknown expression identifier")
	b.sees("#history", "Passing", "The value is 1.", "Its rule was changed.")
	b.follow(`.problem a[href^="/nodes"]`)
	b.sees("main", "Behind the alert Unwell", churnedNode)
	b.sees("#list h2", "2 nodes")
	b.open(site + "/alerts")
	b.follow(`.problem a[href^="/sql"]`)
	b.sees("#result", awkwardName)
}
