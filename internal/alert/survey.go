package alert

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/query"
)

// reading is a rule's value for one group.
type reading struct {
	labels map[string]string
	// group has a value for each field in the rule's By.
	group []string
	value float64
	// runs are those that the value rests on, and affected those of them that it counts.
	// For runs_received, runs are the expected ones.
	runs, affected, received uint64

	// summary is for Runtrail's own rules, which word it themselves.
	summary, cause, message string
	reason, remedy          string
	nodes                   uint64
	worstNodes              []string
	// evidence has the ids of the runs that it counts, or the names of the nodes.
	evidence []string
}

// survey is what a rule finds at one instant.
type survey struct {
	at       time.Time
	readings []reading
	// zero means that a group without a reading has the value 0, and not none.
	zero bool
	// unknown has the fingerprints of the groups for which a rule's SQL gives no number.
	unknown map[string]bool
	// recovery is nil unless the rule counts runs, and one of its alerts may be about to resolve.
	recovery *recovery
	// rows counts those that it was made from.
	rows int
	took time.Duration
}

// Sources are what rules read.
type Sources struct {
	DB clickhouse.Conn
	// SQLReader runs the rules that have SQL of their own. Where it is nil, SQLOff says why.
	SQLReader *query.Reader
	SQLOff    string
}

// nodesOf names the nodes that a group's runs come from.
func (r *Rule) nodesOf(group []string) string {
	var values []string
	for i, field := range r.By {
		if query.IsNodeField(field) {
			values = append(values, group[i])
		}
	}
	return joinGroup(values)
}

func joinGroup(values []string) string { return strings.Join(values, "\x00") }

func (r *Rule) newReading(group []string) reading {
	own := map[string]string{}
	for i, field := range r.By {
		own[labelName(field)] = group[i]
	}
	return reading{labels: r.labelsFor(own), group: group}
}

// survey returns one for each instant, oldest first. active has the rule's alerts before the first.
func (s Sources) survey(ctx context.Context, r *Rule, at query.Instants, active []tracked) ([]survey, error) {
	var surveys []survey
	step := max(at.Step, time.Second)
	for t := at.First; !t.After(at.Last); t = t.Add(step) {
		surveys = append(surveys, survey{at: t, zero: r.signal == nodesWithFinding, unknown: map[string]bool{}})
	}
	if r.signal == ownSQL {
		for i := range surveys {
			if err := s.surveyBySQL(ctx, r, &surveys[i]); err != nil {
				return nil, err
			}
		}
		return surveys, nil
	}

	sightings, counts, err := s.count(ctx, r, at)
	if err != nil {
		return nil, err
	}
	surveyAt := func(second int64) *survey { return &surveys[(second-at.First.Unix())/int64(step.Seconds())] }
	type key struct {
		at    int64
		nodes string
	}
	runs := map[key]uint64{}
	for _, count := range counts {
		runs[key{count.At, joinGroup(count.Group)}] = count.Runs
		surveyAt(count.At).addRunCount(r, count)
	}
	for _, sighting := range sightings {
		surveyAt(sighting.At).addSighting(r, sighting, runs[key{sighting.At, r.nodesOf(sighting.Group)}])
	}
	return surveys, s.addRecovery(ctx, r, at, active, surveys)
}

// count reads the sightings first, so that a run stored in between cannot raise a rate.
func (s Sources) count(ctx context.Context, r *Rule, at query.Instants) (sightings []query.Sighting, counts []query.RunCount, err error) {
	if r.signal != runsReceived {
		if sightings, err = r.question().Sightings(at).All(ctx, s.DB); err != nil {
			return nil, nil, err
		}
	}
	if r.signal != nodesWithFinding {
		counts, err = r.question().RunCounts(at).All(ctx, s.DB)
	}
	return sightings, counts, err
}

func (s *survey) addRunCount(r *Rule, t query.RunCount) {
	switch s.rows++; {
	case r.signal != runsReceived:
		s.zero = s.zero || t.Runs > 0
	case t.Expected > 0:
		of := r.newReading(t.Group)
		of.value, of.runs, of.received, of.worstNodes = float64(t.Runs)/t.Expected, uint64(math.Round(t.Expected)), t.Runs, t.Overdue
		of.evidence = t.AllOverdue
		s.readings = append(s.readings, of)
	}
}

func (s *survey) addSighting(r *Rule, seen query.Sighting, runs uint64) {
	s.rows++
	of := r.newReading(seen.Group)
	of.runs, of.affected = max(runs, seen.Count), seen.Count
	of.cause, of.message, of.nodes, of.worstNodes = seen.Cause, seen.Message, seen.Nodes, seen.WorstNodes
	of.evidence, of.reason, of.remedy = seen.Evidence, seen.Reason, seen.Remedy
	switch r.signal.unit {
	case share:
		of.value = float64(of.affected) / float64(of.runs)
	case seconds:
		of.value = seen.Seconds
	default:
		of.value = float64(seen.Count)
	}
	s.readings = append(s.readings, of)
}

// worstFirst puts the readings that rest on enough runs ahead of the others.
func (r *Rule) worstFirst(readings []reading) {
	slices.SortStableFunc(readings, func(a, b reading) int {
		switch {
		case r.hasEnough(a) != r.hasEnough(b) && r.hasEnough(a):
			return -1
		case r.hasEnough(a) != r.hasEnough(b):
			return 1
		case r.isWorse(a.value, b.value):
			return -1
		case r.isWorse(b.value, a.value):
			return 1
		}
		return slices.Compare(a.group, b.group)
	})
}
