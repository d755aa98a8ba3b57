package alert

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func ruleOf(t *testing.T, keys string) *Rule {
	t.Helper()
	file, err := Parse("rules", []byte("rules: [{name: R, signal: fallback_rate, above: 10%, "+keys+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return file.Rules[0]
}

// follow evaluates a rule once a minute. A word is "bad/all" runs, and ends in ? if too few
// have come, or in ! if ingest is stalled. It returns the first letter of each state.
func follow(r *Rule, story string) string {
	var (
		states strings.Builder
		state  ruleState
		now    = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	)
	for word := range strings.FieldsSeq(story) {
		of, found := r.newReading(nil), survey{at: now, unknown: map[string]bool{"": strings.HasSuffix(word, "?")}}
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
