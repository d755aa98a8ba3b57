package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

// A ribbon's heights are in pixels, and its widths in percent.
const (
	laneHeight = 40
	// laneMiddle leaves room above a lane for its name.
	laneMiddle = 26
	maxLanes   = 8
)

// ribbon shows a node's environments over time. Each has a lane, so that flapping is a zigzag.
type ribbon struct {
	Height int
	Lanes  []lane
	Bands  []band
	Jumps  []jump
	XTicks []tick
	// Moves counts the changes of environment between fresh catalogs, and Detours the runs with one.
	Moves, Detours uint64
	HasStale       bool
}

type lane struct {
	Name string
	Y    int
}

// band is a stay in one lane, or a detour into one.
type band struct {
	X, Width     float64
	Y            int
	Class        string
	Tooltip, URL string
}

// jump joins two lanes.
type jump struct {
	X        float64
	From, To int
}

func newRibbon(x timeAxis, node query.Node, stays []query.Stay) ribbon {
	r := ribbon{XTicks: x.ticks()}
	interval := run.DefaultInterval
	if node.UsualIntervalSeconds != nil {
		interval = time.Duration(*node.UsualIntervalSeconds) * time.Second
	}
	lastFresh := ""
	for i, stay := range stays {
		// A stay lasts until the next, unless the node fell silent before that.
		until := stay.LastRunAt.Add(max(0, min(interval, time.Since(stay.LastRunAt))))
		if i+1 < len(stays) && stays[i+1].FirstRunAt.Before(until.Add(interval/2)) {
			until = stays[i+1].FirstRunAt
		}
		left := x.position(stay.FirstRunAt)
		main := band{
			X: left, Width: max(x.position(until)-left, 0.15), Y: r.laneOf(stay.Environment), Class: "stay",
			Tooltip: x.stretch(stay.FirstRunAt, until) + "\n" + describeStay(stay, sharesASecond(stays, i)),
			URL:     runsBetween(stay.FirstRunAt, stay.LastRunAt.Add(time.Second), "certname", node.Certname),
		}
		if i > 0 && stays[i-1].Environment != stay.Environment {
			r.Jumps = append(r.Jumps, jump{left, r.laneOf(stays[i-1].Environment), main.Y})
		}
		switch {
		case !stay.Fresh:
			main.Class, r.HasStale = "stale", true
		case lastFresh != "" && lastFresh != stay.Environment:
			r.Moves++
			fallthrough
		default:
			lastFresh = stay.Environment
		}
		r.Bands = append(r.Bands, main)
		r.addDetours(main, stay.Detours)
	}
	r.Height = laneHeight * len(r.Lanes)
	return r
}

func (r *ribbon) addDetours(main band, environments []string) {
	for i, environment := range environments {
		detour := main
		detour.Y, detour.Width, detour.Class = r.laneOf(environment), main.Width*0.35, "detour"
		r.Bands, r.Jumps = append(r.Bands, detour), append(r.Jumps, jump{main.X, main.Y, detour.Y})
		if i == 0 {
			r.Detours++
		}
	}
}

// laneOf returns the middle of an environment's lane, and opens one if need be.
func (r *ribbon) laneOf(environment string) int {
	name := cmp.Or(environment, "unknown")
	i := slices.IndexFunc(r.Lanes, func(l lane) bool { return l.Name == name })
	switch {
	case i >= 0:
	case len(r.Lanes) > maxLanes:
		i = maxLanes
	default:
		if i = len(r.Lanes); i == maxLanes {
			name = "other environments"
		}
		r.Lanes = append(r.Lanes, lane{name, i*laneHeight + laneMiddle})
	}
	return r.Lanes[i].Y
}

// sharesASecond is true of runs from the future that arrived together, which no link can list apart.
func sharesASecond(stays []query.Stay, i int) bool {
	touch := func(a, b query.Stay) bool { return a.LastRunAt.Unix() >= b.FirstRunAt.Unix() }
	return i > 0 && touch(stays[i-1], stays[i]) || i+1 < len(stays) && touch(stays[i], stays[i+1])
}

func describeStay(stay query.Stay, amongOthers bool) string {
	runs := human.Count(stay.Runs, "run")
	if amongOthers {
		runs = "Some of these runs"
	}
	text := fmt.Sprintf("%s in %s", runs, cmp.Or(stay.Environment, "an unknown environment"))
	if len(stay.Detours) > 0 {
		text += ", by way of " + strings.Join(stay.Detours, " and ")
	}
	if !stay.Fresh {
		text += ", with no fresh catalog"
	}
	return text
}
