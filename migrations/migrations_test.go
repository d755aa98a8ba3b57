package migrations_test

import (
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
	"github.com/runtrail/runtrail/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A file that was interrupted runs again from its top, and a crash can leave the table of versions empty.
func TestEveryMigrationCanBeRepeated(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, samples.Report(t, "churn.yaml.gz"))
	testenv.Exec(t, s.Config.ClickHouseURL, "TRUNCATE schema_versions")

	if _, err := migrations.Apply(t.Context(), s.Config.ClickHouseURL, migrations.Layout{}); err != nil {
		t.Fatal(err)
	}
	s.Expect(t, "SELECT certname, runs FROM nodes", "app02.example.test 1")
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url, _ := testenv.Database(t)
	if _, err := migrations.Apply(t.Context(), url, migrations.Layout{}); err != nil {
		t.Fatal(err)
	}
	testenv.Exec(t, url, "INSERT INTO schema_versions (version_id, is_applied) SELECT 999, 1")

	if _, err := migrations.Apply(t.Context(), url, migrations.Layout{}); err == nil || !strings.Contains(err.Error(), "newer Runtrail") {
		t.Errorf("got %v", err)
	}
}
