package diagnose_test

import (
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

func TestASkippedResourceLikelyMissedItsRefreshAtTheDefaultLogLevel(t *testing.T) {
	for skipped, want := range map[string]int{
		"Profile::Db/Exec[reload-pg]": 1, "Profile::Db/Service[pg]": 1, "Profile::Db/Exec[migrate]": 0, "Profile::Web/Service[nginx]": 0,
	} {
		d := diagnose.Run(&run.Run{
			Status:         run.Failed,
			ResourceEvents: []run.ResourceEvent{{Resource: "File[/etc/pg.conf]", Status: "success", ContainmentPath: []string{"Stage[main]", "Profile::Db"}}},
			Logs:           []run.Log{{Level: "warning", Source: "/Stage[main]/" + skipped, Message: "Skipping because of failed dependencies"}},
		})
		if got := diagnose.OfType(d.Events, diagnose.EventRefreshMissed); len(got) != want {
			t.Errorf("%s has the missed refreshes %v", skipped, got)
		}
	}
}
