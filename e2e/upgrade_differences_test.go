package e2e_test

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// departures has the records that differ, by the way in which they do.
type departures map[string][]string

// differences says how today's answer departs from the release's, which further fields do not.
func differences(released, today answer) departures {
	found := departures{}
	note := func(way, example string) { found[way] = append(found[way], example) }
	for _, name := range slices.Sorted(maps.Keys(released)) {
		if today[name] == nil {
			note("missing today", name)
			continue
		}
		for field, want := range released[name] {
			if got, has := today[name][field]; !has {
				note(field+" is missing today", name)
			} else if !agree(field, want, got) {
				want, got = aroundDifference(want, got)
				note(field+" differs", fmt.Sprintf("%s: released %s, today %s", name, want, got))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(today)) {
		if released[name] == nil && strings.HasPrefix(name, rowPrefix) {
			note("only today", name)
		}
	}
	return found
}

// correction has patterns for some questions, and for the ways and records in which the release answered them wrongly.
type correction struct{ questions, departures string }

var (
	correctedAnywhere = []correction{
		{`change.window`, ``},                                                        // It passed what was undone, and went by today's environment.
		{`^test `, `^missing today|^only today`},                                     // An alert resolved before its nodes were well.
		{`/nodes/`, `^environments |page\.environments`},                             // A pause was drawn as fresh catalogs.
		{`/runs/`, `page\.since_last_good_run`},                                      // A new configuration version was overlooked.
		{`/runs\?compiler=`, ``},                                                     // A host name found nothing.
		{`/overview`, `top_problems`},                                                // Resources that always change pushed out worse problems.
		{`/metrics`, `environment=.*window=`},                                        // A node that moved took its earlier runs along.
		{`/nodes\?`, `^next differs`},                                                // Paging lost and repeated nodes.
		{``, `^usual_interval_seconds differs .*gone01`},                             // The longest of a few pauses passed as the usual interval.
		{`run_events|/runs/`, `^log_line differs .*released 0,`},                     // A resource's event had no line.
		{`/findings|/runs/`, `^(remedy|title|text) differs`},                         // They went by the cause, and not by the precise reason.
		{`/findings`, `^(problems|next) differs`},                                    // Problems of one size are in the order of their ids, which are new.
		{`node_problems`, `^accepted_reason differs row \S+ error \S+ released "",`}, // Accepting an error did nothing.
		{`/nodes/gone01`, `^usual_interval_seconds differs`},
	}
	// Real reports have previews, wrong clocks and denied requests that break the compile, which show in all that is derived from runs.
	correctedInAnyFolder = []correction{
		{`^SELECT \* FROM (nodes|node_health|run_events|run_problems|\w+\()|^/api/v1/(overview|findings|nodes|change|runs\?(problem|finding|compiler)|runs/)|^/metrics|^test `, ``},
	}
)

// without leaves out what was corrected, but never a field that has gone or a column of another type.
func (d departures) without(q question, corrected []correction) departures {
	left := departures{}
	for way, examples := range d {
		for _, example := range examples {
			isCorrected := slices.ContainsFunc(corrected, func(c correction) bool {
				return regexp.MustCompile(c.questions).MatchString(string(q)) && regexp.MustCompile(c.departures).MatchString(way+" "+example)
			})
			if !isCorrected || strings.HasSuffix(way, " is missing today") || strings.HasPrefix(example, "types") {
				left[way] = append(left[way], example)
			}
		}
	}
	return left
}

// text shows up to so many records for each way.
func (d departures) text(examples int) string {
	var text strings.Builder
	for _, way := range slices.Sorted(maps.Keys(d)) {
		fmt.Fprintf(&text, "%s (%d)\n", way, len(d[way]))
		for _, example := range d[way][:min(examples, len(d[way]))] {
			fmt.Fprintf(&text, "    %.400s\n", example)
		}
	}
	return text.String()
}

// tolerances are for the figures that are taken from when a run arrived, which is not quite the same for two servers.
var tolerances = map[string]float64{"clock_skew_seconds": 60, "runs_due": 20}

// reworded has the release's sentences that today's build puts differently, and its list of built-in rules.
var reworded = strings.NewReplacer("quiet: few runs were due since the last,", "quiet, but for no longer than usual,",
	"stale_catalog or empty_catalog", "stale_catalog or empty_catalog or certificate_expiring",
	"7: HarmfulFallbacks", "8: HarmfulFallbacks", "LastingFindings, IngestStalled", "LastingFindings, CAExpiring, IngestStalled")

func agree(field, a, b string) bool {
	if reworded.Replace(a) == b || (strings.Contains(field, "timings") || strings.HasSuffix(field, "_seconds")) && agreeToAMillisecond(a, b) {
		return true
	}
	aNumber, aErr := strconv.ParseFloat(a, 64)
	bNumber, bErr := strconv.ParseFloat(b, 64)
	return aErr == nil && bErr == nil && math.Abs(aNumber-bNumber) < tolerances[field]
}

var figure = regexp.MustCompile(`\d+(?:\.\d+)?(?:e-\d+)?`)

// agreeToAMillisecond allows for the rounding of a report's timings.
func agreeToAMillisecond(a, b string) bool {
	return figure.ReplaceAllString(a, "") == figure.ReplaceAllString(b, "") && slices.EqualFunc(figure.FindAllString(a, -1), figure.FindAllString(b, -1), func(a, b string) bool {
		aSeconds, _ := strconv.ParseFloat(a, 64)
		bSeconds, _ := strconv.ParseFloat(b, 64)
		return math.Abs(aSeconds-bSeconds) < 0.001
	})
}

// aroundDifference cuts two long texts to the place where they part.
func aroundDifference(a, b string) (string, string) {
	const before, width = 40, 120
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	cut := func(text string) string {
		if same > before && max(len(a), len(b)) > width {
			text = "…" + text[same-before:]
		}
		if len(text) > width {
			text = text[:width] + "…"
		}
		return strings.ToValidUTF8(text, "")
	}
	return cut(a), cut(b)
}

func TestUpgradeComparisonAllowsOnlyAdditions(t *testing.T) {
	released := answer{"types": {"runs": "UInt64", "state": "String"}, "row a": {"runs": "1"}, "row b": {"runs": "2"}}
	added := answer{"types": {"runs": "UInt64", "state": "String", "new": "Bool"}, "row a": {"runs": "1", "new": "true"}, "row b": {"runs": "2"}, "page.new": {}}
	if got := differences(released, added).text(1); got != "" {
		t.Errorf("it refuses additions:\n%s", got)
	}
	changed := answer{"types": {"runs": "UInt8", "state": "String"}, "row a": {"runs": "3"}, "row b": {}}
	if got := differences(released, changed).without("q", []correction{{"q", ""}}); len(got["runs differs"]) != 1 || len(got["runs is missing today"]) != 1 {
		t.Errorf("of a corrected answer, it minds:\n%s", got.text(3))
	}
	const want = `missing today (1)
    row b
only today (1)
    row c
runs differs (1)
    row a: released 1, today 3
state is missing today (1)
    types
`
	if diff := cmp.Diff(want, differences(released, answer{"types": {"runs": "UInt64"}, "row a": {"runs": "3"}, "row c": {}}).text(1)); diff != "" {
		t.Error(diff)
	}
}
