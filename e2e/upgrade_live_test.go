package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// The release also starts on a copy of what the kill left, to say what the answers should be.
func TestUpgradeOfALiveDataFolder(t *testing.T) {
	released, dir, copied := releasedBuild(t), t.TempDir(), t.TempDir()
	seed, _ := upgradeSeeds(t)
	flags, began := append(siteFlags(), "--rules-interval=0"), comparisonBegins()
	fleet := newRandomFleet(t, seed, began.Add(-historyMargin))
	all := fleet.runs
	history, reporting := all[:len(all)*2/3], all[len(all)*2/3:]

	old := released.launch(t, dir, flags...).connect(t, "")
	fleet.runs = history
	for _, d := range fleet.inDisorder(3) {
		d.sendTo(t, old)
	}
	old.judgeAll(t)
	// None of this node's runs is still to come, which would bring it back today and not in the release.
	must(t, old.Retire(t.Context(), inFleet("gone01"), true))
	taken, refused := reportUntilKilled(t, old, reporting)
	expect(t, exec.Command("cp", "-a", filepath.Join(dir, "data"), copied), 0)

	both := bothBuilds{released.launch(t, copied, flags...), todaysBuild().launch(t, dir, flags...), began, correctedAnywhere}
	both.released.connect(t, "")
	both.today.connect(t, "").drain(t)
	stored := both.today.Rows(t, "SELECT transaction_uuid FROM runs")
	for _, r := range slices.Concat(history, taken) {
		if !slices.Contains(stored, r.TransactionUUID) {
			t.Errorf("the run of %s at %s was acknowledged, and is lost", r.Certname, r.StartedAt)
		}
	}

	// A site upgrades its server first, so the rest comes from a shipper of the release.
	reportsDir := writeReports(t, refused)
	for _, s := range []*buildServer{both.released, both.today} {
		expect(t, released.shipper("--once", "--nats", s.NATSURL, "--spool", t.TempDir(), "--reports-dir", reportsDir), 0)
	}
	both.released.judgeAll(t)
	both.today.judgeNews(t)
	both.today.Expect(t, "SELECT count(), uniqExact(transaction_uuid) FROM runs", fmt.Sprint(len(all), len(all)))
	both.expectTheSameAnswers(t, allQuestions(t, both.released, testenv.WriteFile(t, "rules.yaml", everySignal), began))
}

// reportUntilKilled posts the runs from several senders, and kills the server halfway.
func reportUntilKilled(t *testing.T, s *buildServer, runs []*run.Run) (taken, refused []*run.Run) {
	var (
		next    atomic.Int64
		senders sync.WaitGroup
		errs    = make([]error, len(runs))
		halfway = make(chan struct{})
	)
	for range 8 {
		senders.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(runs); i = int(next.Add(1)) - 1 {
				if i == len(runs)/2 {
					close(halfway)
				} else if i >= len(runs)*9/10 { // Some must be left, however slow the kill is.
					<-s.ended
				}
				_, errs[i] = s.Report(t.Context(), testenv.YAML(t, runs[i]))
			}
		})
	}
	<-halfway
	s.kill(t)
	senders.Wait()
	for i, r := range runs {
		if errs[i] == nil {
			taken = append(taken, r)
		} else {
			refused = append(refused, r)
		}
	}
	if len(taken) == 0 {
		t.Fatal("the release took no report: ", errs[0])
	}
	return taken, refused
}

// writeReports returns a folder like a Puppet Server's reportdir.
func writeReports(t *testing.T, runs []*run.Run) string {
	dir := t.TempDir()
	for _, r := range runs {
		path := filepath.Join(dir, r.Certname, r.StartedAt.Format("200601021504")+".yaml")
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, testenv.YAML(t, r), 0o600))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
