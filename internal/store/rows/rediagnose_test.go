package rows_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/backup"
	"github.com/runtrail/runtrail/internal/store/rows"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
	"github.com/runtrail/runtrail/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storedRun is a run as it is read back.
type storedRun struct {
	*rows.Run
	own []*rows.Finding
}

func readBack(t *testing.T, url string) (all []storedRun) {
	db, err := store.Open(url)
	check(t, err)
	defer db.Close()
	findings, err := rows.OwnFindings(t.Context(), db, "true")
	check(t, err)
	check(t, rows.Rewrite(t.Context(), db, "true", func(row *rows.Run) *rows.Run {
		all = append(all, storedRun{row, findings[row.ID()]})
		return nil
	}))
	if len(all) == 0 {
		t.Fatal("no run is stored")
	}
	return all
}

func storeAndReadBack(t *testing.T, runs ...*run.Run) []storedRun {
	url, _ := testenv.Database(t)
	_, err := migrations.Apply(t.Context(), url, migrations.Layout{})
	check(t, err)
	db, err := store.Open(url)
	check(t, err)
	defer db.Close()
	batch := rows.Batch{StoredAt: time.Now()}
	for _, r := range runs {
		d := diagnose.Run(r)
		batch.AddRun(rows.NewRun(r, &d, time.Now()))
	}
	check(t, batch.Write(t.Context(), db))
	return readBack(t, url)
}

// everySample also has runs whose verdict rests on one input that no other column shows.
func everySample(t *testing.T) (runs []*run.Run) {
	for _, name := range samples.OfRuns(t) {
		for i, r := range samples.Runs(t, name) {
			if r.Certname = fmt.Sprint(name, i); r.Validate() != nil {
				r.StartedAt = time.Now()
			}
			runs = append(runs, r)
		}
	}
	for name, change := range map[string]func(*run.Run){
		"silent cache": func(r *run.Run) { r.CachedCatalogStatus = run.CacheOnFailure },
		"wanted cache": func(r *run.Run) { r.CachedCatalogStatus = run.CacheRequested },
		"server used":  func(r *run.Run) { r.ServerUsed = "compiler1.example.test:8140" },
		"producer": func(r *run.Run) {
			r.Producer, r.ConfigurationVersion = "compiler2.example.test", "compiler2-production-abc1234"
		},
		"failed restart": func(r *run.Run) { r.ResourceCounts["failed_to_restart"] = 1 },
	} {
		r := samples.Report(t, "quiet.yaml")
		r.Certname, r.Logs = name, nil
		change(r)
		runs = append(runs, r)
	}
	return runs
}

// expectReproduced spoils a figure, since nil alone does not tell a run that came out the same from one that came out worse.
func expectReproduced(t *testing.T, stored storedRun) {
	t.Helper()
	if stored.Rediagnosed(stored.own) != nil {
		t.Errorf("%s would be written again", stored.RunID)
	}
	spoiled := *stored.Run
	spoiled.PluginsAdded++
	if diff := cmp.Diff(stored.Run, spoiled.Rediagnosed(stored.own), cmpopts.EquateEmpty(), cmpopts.IgnoreFields(rows.Run{}, "StoredAt")); diff != "" {
		t.Errorf("%s (-stored +diagnosed again):\n%.2000s", stored.RunID, diff)
	}
}

func TestTheSameRulesMakeTheSameRow(t *testing.T) {
	for _, stored := range storeAndReadBack(t, everySample(t)...) {
		expectReproduced(t, stored)
		stored.Inputs = rows.Inputs{Timings: stored.Timings}
		expectReproduced(t, stored)
	}
}

func TestTheRunsOfTheReleaseComeOutNoWorse(t *testing.T) {
	file, err := backup.Open(samples.Path("released/backup.zip"))
	check(t, err)
	defer file.Close()
	url, _ := testenv.Database(t)
	_, err = server.Restore(t.Context(), server.Config{ClickHouseURL: url, Log: testenv.Log(t)}, file)
	check(t, err)
	for _, stored := range readBack(t, url) {
		if stored.RulesVersion != 1 || stored.WholeInput {
			t.Fatalf("%s has the rules %d, and %+v", stored.RunID, stored.RulesVersion, stored.Inputs)
		}
		if stored.RulesVersion == diagnose.RulesVersion {
			expectReproduced(t, stored)
		} else if after := stored.Rediagnosed(stored.own); after != nil && (len(after.Findings) < len(stored.Findings) || len(after.Compiler) < len(stored.Compiler)) {
			t.Errorf("%+v became %+v", stored.Summary, after.Summary)
		}
	}
}

func TestOnlyARunWithItsWholeInputCanLoseAVerdict(t *testing.T) {
	quiet := storeAndReadBack(t, samples.Report(t, "quiet.yaml"))[0]
	for name, invent := range map[string]func(*storedRun){
		"fallback": func(r *storedRun) { r.Fallbacks = []string{diagnose.ServerFailover} },
		"impact":   func(r *storedRun) { r.FallbackImpact = diagnose.ImpactChurn },
		"finding":  func(r *storedRun) { r.Findings = []string{diagnose.KindPluginChurn} },
		"cause":    func(r *storedRun) { r.Cause = "dns" },
		"commit":   func(r *storedRun) { r.CodeCommit = "abc1234" },
		"error": func(r *storedRun) {
			r.own = []*rows.Finding{{Symptom: diagnose.Symptom{Kind: diagnose.KindError}, Version: r.Fullness}}
		},
	} {
		for _, whole := range []bool{true, false} {
			stored := storedRun{Run: new(*quiet.Run)}
			invent(&stored)
			if stored.WholeInput = whole; (stored.Rediagnosed(stored.own) != nil) != whole {
				t.Errorf("%s: with WholeInput %t, rewritten is %t", name, whole, !whole)
			}
		}
	}
}

func TestAScrubReachesTheInputsAndItsVerdictsLast(t *testing.T) {
	r := samples.Report(t, "churn.yaml.gz")
	r.ServerUsed, r.Producer = "hunter1:8140", "hunter2"
	r.ResourceEvents = []run.ResourceEvent{{Resource: "File[a]", Status: "success", ContainmentPath: []string{"Stage[main]", "Db::User[hunter3]", "File[a]"}}}
	stored := storeAndReadBack(t, r)[0]
	var warning redact.Pattern
	check(t, warning.UnmarshalText([]byte("Unable to fetch my node definition")))

	after := stored.Redacted(redact.Rules{Patterns: append(testenv.SecretPatterns(t), warning)})
	got := append(slices.Concat(after.EventContainment...), after.ServerUsed, after.Producer)
	if want := []string{"Stage[main]", "Db::User[[redacted]]", "File[a]", "[redacted]:8140", "[redacted]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if texts := stored.Texts(); !slices.Contains(texts, "hunter1:8140") || !slices.Contains(texts, "hunter2") || !slices.Contains(texts, "Db::User[hunter3]") {
		t.Error("a scrub would not see that they change")
	}
	if again := after.Rediagnosed(stored.own); again != nil {
		t.Errorf("it is diagnosed again, with the fallbacks %v", again.Fallbacks)
	}
}

func TestARunThatLacksItsUnlistedErrorsGetsThem(t *testing.T) {
	wrecked := &run.Run{Certname: "db", StartedAt: time.Now(), Status: run.Failed}
	for i := range 103 {
		wrecked.ResourceEvents = append(wrecked.ResourceEvents, run.ResourceEvent{Resource: fmt.Sprintf("Package[lib%d]", i), Status: "failure", Message: "it did not work"})
	}
	stored := storeAndReadBack(t, wrecked)[0]
	if stored.Rediagnosed(stored.own) != nil {
		t.Error("a run that has them is written again")
	}
	stored.UnlistedErrorKeys = nil
	if after := stored.Rediagnosed(stored.own); after == nil || len(after.UnlistedErrorKeys) != 3 {
		t.Error("it does not get its three")
	}
}
