package e2e_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/testenv"
)

const (
	// seedsVariable is how many random fleets to try, or which: 5 or 7-7.
	seedsVariable = "UPGRADE_SEEDS"
	// reportsVariable names a folder of reports to compare the builds on.
	reportsVariable = "UPGRADE_REPORTS"
	// questionsVariable is a pattern that leaves only some of the questions.
	questionsVariable = "UPGRADE_QUESTIONS"

	deliveriesPerFleet = 8
	// historyMargin lets a history's last run end before the comparison begins.
	historyMargin = time.Minute
	// differencesShown ends a comparison early, as one mistake shows in many answers.
	differencesShown = 12
	examplesShown    = 3
)

// bothBuilds is a server of the release and one of today, which should answer alike.
type bothBuilds struct {
	released, today *buildServer
	// began lies before the first arrival, by more than a run's length, and after the last run of the history.
	began time.Time
	// corrected says where the answers need only have the same fields.
	corrected []correction
}

func comparisonBegins() time.Time {
	return time.Now().UTC().Add(-2 * time.Minute).Truncate(time.Second)
}

// siteFlags has the rules run only at the start, so that no alert depends on how the deliveries were timed.
func siteFlags() []string {
	return []string{"--rules-interval=24h", "--short-lived=runner*", "--accepted", fixturePath("etc/accepted.yaml")}
}

func startBothBuilds(t *testing.T, released build) bothBuilds {
	// Later releases take more out of a report, on purpose.
	flags := append(siteFlags(), "--keep-diffs")
	both := bothBuilds{
		released.launch(t, t.TempDir(), flags...), todaysBuild().launch(t, t.TempDir(), append(flags, "--keep-secrets")...), comparisonBegins(), correctedAnywhere,
	}
	both.released.connect(t, "").awaitRules(t, both.began)
	both.today.connect(t, "").awaitRules(t, both.began)
	return both
}

func (b bothBuilds) expectTheSameAnswers(t *testing.T, questions []question) {
	t.Helper()
	wanted, failures := regexp.MustCompile(os.Getenv(questionsVariable)), 0
	for i, q := range questions {
		if !wanted.MatchString(string(q)) {
			continue
		}
		// A deadline can pass between the two answers, but not twice in a row.
		if b.compare(t, q) == "" {
			continue
		}
		awaitNextSecond()
		if found := b.compare(t, q); found != "" {
			t.Errorf("%s\n%s", q, found)
			if failures++; failures == differencesShown {
				t.Fatalf("%d questions are left unasked: choose among them with %s", len(questions)-i-1, questionsVariable)
			}
		}
	}
}

func (b bothBuilds) compare(t *testing.T, q question) string {
	var (
		today    answer
		todayErr error
		asking   sync.WaitGroup
	)
	asking.Go(func() { today, todayErr = asker{buildServer: b.today, began: b.began}.ask(t.Context(), q) })
	released, err := asker{buildServer: b.released, began: b.began}.ask(t.Context(), q)
	asking.Wait()
	switch {
	case err != nil:
		return fmt.Sprintf("the release fails: %.600v", err)
	case todayErr != nil:
		return fmt.Sprintf("today's build fails: %.600v", todayErr)
	}
	return differences(released, today).without(q, b.corrected).text(examplesShown)
}

func upgradeSeeds(t *testing.T) (first, last uint64) {
	from, to, isRange := strings.Cut(cmp.Or(os.Getenv(seedsVariable), "1"), "-")
	if !isRange {
		from, to = "1", from
	}
	first, firstErr := strconv.ParseUint(from, 10, 32)
	last, lastErr := strconv.ParseUint(to, 10, 32)
	if firstErr != nil || lastErr != nil || last < first {
		t.Fatalf("%s must be a count such as 5, or a range such as 7-9", seedsVariable)
	}
	return first, last
}

func TestUpgradeAnswersAsTheReleaseOnRandomFleets(t *testing.T) {
	released := releasedBuild(t)
	for seed, last := upgradeSeeds(t); seed <= last; seed++ {
		t.Run(fmt.Sprintf("seed%d_in_order", seed), func(t *testing.T) { compareOnFleet(t, released, seed, (*randomFleet).inOrder) })
		t.Run(fmt.Sprintf("seed%d_in_disorder", seed), func(t *testing.T) { compareOnFleet(t, released, seed, (*randomFleet).inDisorder) })
	}
}

// compareOnFleet holds what today's judge makes of each delivery in turn against the release's verdict on the whole.
func compareOnFleet(t *testing.T, released build, seed uint64, deliveries func(*randomFleet, int) []delivery) {
	both := startBothBuilds(t, released)
	fleet := newRandomFleet(t, seed, both.began.Add(-historyMargin))
	for _, d := range deliveries(fleet, deliveriesPerFleet) {
		d.sendTo(t, both.released, both.today)
		both.today.judgeNews(t)
	}
	both.released.drain(t)
	awaitNextSecond()
	fleet.live(t).sendTo(t, both.released, both.today)
	for _, s := range []*buildServer{both.released, both.today} {
		must(t, s.Retire(t.Context(), inFleet("retired01"), true))
	}
	both.released.judgeAll(t)
	both.today.judgeNews(t)
	both.released.WaitFor(t, "SELECT agent_state FROM nodes WHERE certname LIKE 'down01%'", "host_down")
	both.released.Expect(t, "SELECT DISTINCT kind FROM findings("+always+") ORDER BY kind", releasedKinds...)
	both.expectTheSameAnswers(t, allQuestions(t, both.released, testenv.WriteFile(t, "rules.yaml", everySignal), both.began))
}

func TestUpgradeAnswersAsTheReleaseOnAFolder(t *testing.T) {
	released, folder := releasedBuild(t), os.Getenv(reportsVariable)
	if folder == "" {
		t.Skip("set " + reportsVariable + " to a folder of reports")
	}
	both := startBothBuilds(t, released)
	both.corrected = correctedInAnyFolder
	// A log without times would get that of its import.
	undated := "--time=" + both.began.Add(-time.Hour).Format(time.RFC3339)
	var importing sync.WaitGroup
	for _, s := range []*buildServer{both.released, both.today} {
		importing.Go(func() {
			cmd := s.build.command("import", "--server", s.URL, undated, folder)
			if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 2 { // Which is for files that are no reports.
				t.Errorf("%s: %v\n%s", cmd, err, output)
			}
		})
	}
	importing.Wait()
	t.Log("the release has", both.released.Rows(t, "SELECT count() FROM runs")[0], "runs")
	both.released.Expect(t, "SELECT toBool(count()) FROM runs", "true")
	both.expectTheSameAnswers(t, allQuestions(t, both.released, testenv.WriteFile(t, "rules.yaml", everySignal), both.began))
}
