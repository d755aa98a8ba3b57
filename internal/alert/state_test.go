package alert

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/query"
)

func ruleOf(t *testing.T, keys string) *Rule {
	t.Helper()
	file, err := Parse("rules", []byte("rules: [{name: R, signal: fallback_rate, above: 10%, "+keys+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return file.Rules[0]
}

// follow evaluates a rule once a minute. A word is "bad/all" runs, and ends in ? if an affected
// node has not run again, or in ! if ingest is stalled. It returns the first letter of each state.
func follow(r *Rule, story string) string {
	var (
		states strings.Builder
		state  ruleState
		start  = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
		now    = start
	)
	for word := range strings.FieldsSeq(story) {
		of, found := r.newReading(nil), survey{at: now}
		if strings.HasSuffix(word, "?") {
			found.recovery = &recovery{open: map[string][]query.OpenRun{"": {{Certname: "quiet", Ended: start.Unix(), NextEnded: math.MaxInt64, Settled: math.MaxInt64}}}}
		}
		if _, _ = fmt.Sscanf(word, "%d/%d", &of.affected, &of.runs); of.affected > 0 {
			of.value = float64(of.affected) / float64(of.runs)
			found.readings = []reading{of}
		}
		state.advance(r, found, strings.TrimLeft(word, "0123456789/?"))
		states.WriteByte(state.state()[0])
		now = now.Add(time.Minute)
	}
	return fmt.Sprint(states.String(), " ", len(state.History))
}

func TestAnAlertsStates(t *testing.T) {
	expect := func(keys, story, want string) {
		t.Helper()
		if got := follow(ruleOf(t, keys), story); got != want {
			t.Errorf("%s: got %q, want %q", story, got, want)
		}
	}
	expect("for: 2m", "0/9 2/9 2/9 2/9 2/9 0/9", "ippffi 1")
	expect("for: 0s", "1/10 2/10 1/10 2/10", "ifif 1")
	expect("for: 2m", "2/9 2/9 0/9 2/9 2/9 2/9", "ppippf 0")
	expect("min_runs: 20", "1/2 5/19 5/20 1/2 0/2", "iiffi 1")
	expect("min_affected: 3, for: 1m", "2/4 3/4 2/4 3/4 3/4 1/4", "ipipff 0")
	expect("for: 0s", "5/9 0/1? 0/0? 0/9", "fffi 1")
	expect("for: 0s", "5/9! 0/9! 0/9", "ffi 1")
}

func TestARuleWithTooManyAlertsKeepsTheWorst(t *testing.T) {
	r, found := ruleOf(t, "by: certname"), survey{at: time.Now()}
	for i := range maxAlerts + 7 {
		of := r.newReading([]string{fmt.Sprint("node", i)})
		of.value = 0.2 + float64(i)/1000
		found.readings = append(found.readings, of)
	}
	var state ruleState
	state.advance(r, found, "")
	if last := state.Active[len(state.Active)-1]; len(state.Active) != maxAlerts || state.Last.LeftOut != 7 || last.Labels["certname"] != "node7" {
		t.Errorf("%d alerts, the last of %v, and %d left out", len(state.Active), last.Labels, state.Last.LeftOut)
	}
}

func TestTheWorstAlertGetsPastThoseThatHoldTheCap(t *testing.T) {
	r, now := ruleOf(t, "by: environment"), time.Now()
	readingOf := func(environment string, affected, runs uint64) reading {
		of := r.newReading([]string{environment})
		of.value, of.affected, of.runs = float64(affected)/float64(runs), affected, runs
		return of
	}
	var branches []reading
	for i := range maxAlerts {
		branches = append(branches, readingOf(fmt.Sprint("feature", i), 3, 3))
	}
	for name, later := range map[string]struct {
		readings []reading
		hold     string
	}{
		"the branches are dead":          {[]reading{readingOf("production", 3, 3)}, "held"},
		"they are as bad, but are small": {append(slices.Clone(branches), readingOf("production", 600, 1000)), ""},
	} {
		var state ruleState
		state.advance(r, survey{at: now, readings: branches}, "")
		for minutes := range 3 {
			state.advance(r, survey{at: now.Add(time.Duration(1+minutes) * time.Minute), readings: later.readings}, later.hold)
		}
		fires := slices.ContainsFunc(state.Active, func(a tracked) bool { return a.State == Firing && a.Labels["environment"] == "production" })
		if !fires || len(state.Active) != maxAlerts || len(state.History) != 1 || !strings.Contains(state.History[0].Note, "not over") {
			t.Errorf("%s: production fires: %t, among %d alerts, with the history %+v", name, fires, len(state.Active), state.History)
		}
	}
}

func TestARuleThatIsGroupedAnewEndsItsAlerts(t *testing.T) {
	before, after := ruleOf(t, "for: 0s"), ruleOf(t, "by: environment")
	of := before.newReading(nil)
	of.value = 1
	var state ruleState
	state.advance(before, survey{at: time.Now(), readings: []reading{of}}, "")
	state.advance(after, survey{at: time.Now()}, "")
	if len(state.Active) != 0 || len(state.History) != 1 || state.History[0].Note != "Its rule was changed." {
		t.Errorf("got %+v", state)
	}
}
