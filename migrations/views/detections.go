package views

import (
	"cmp"
	"strconv"
	"sync"
	"time"
)

// Detection is how a view finds a kind of finding. rules/finding.sql describes the fields, most of which are SQL.
type Detection struct {
	Kind, View                                   string
	Detail, OtherRunID, ChurnSeconds, AcrossRuns string
	// Subjects is an array, and Several says whether it can have more than one element.
	Subjects string
	Several  bool

	Suspect, JudgedWith string
	Reach               time.Duration
	OfFleet             bool
	FleetFacts          string
}

// Detections has one for each view that defines a kind.
var Detections = sync.OnceValue(func() (all []Detection) {
	for _, v := range described() {
		part := func(name string) string { return v.render(name, scope{}) }
		if part("kind") == "" {
			continue
		}
		days, err := strconv.Atoi(part("reach_days"))
		if err != nil {
			panic(err)
		}
		all = append(all, Detection{
			Kind: part("kind"), View: v.Name,
			Detail: part("detail"), OtherRunID: part("other_run_id"), ChurnSeconds: part("churn_seconds"), AcrossRuns: part("across_runs"),
			Subjects: cmp.Or(part("subjects"), "["+part("message")+"]"), Several: part("subjects") != "",
			Suspect: part("suspect"), JudgedWith: part("judged_with"), Reach: time.Duration(days) * 24 * time.Hour,
			OfFleet: part("scope") == "fleet", FleetFacts: part("fleet_facts"),
		})
	}
	return all
})

// ForJudge returns a view's query for the nodes in the array judged_nodes, which the statement around it defines.
func ForJudge(view string) string { return named(view).render(view, scope{ForJudge: true}) }

// Suspect returns the "suspect" of a view that finds no kind.
func Suspect(view string) string { return named(view).render("suspect", scope{}) }

// scope is what a view's template is given.
type scope struct {
	ForJudge   bool
	Detections []Detection
}

// FromSinceOn is another view's rows, from the start of this one's range for ever. The judge's ranges have no end.
func (s scope) FromSinceOn(view string) string {
	if s.ForJudge {
		return "(" + ForJudge(view) + ")"
	}
	return view + "(since = {since:DateTime('UTC')}, until = '2100-01-01 00:00:00')"
}
