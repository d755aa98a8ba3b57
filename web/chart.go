package web

import (
	"math"
	"time"
)

// chart is a stacked bar chart over time. Its coordinates are percentages of the
// plot, so that it fits any width without stretching its text.
type chart struct {
	Title string
	SQL   string
	// More, unless empty, is the page that says why.
	More           string
	Series         []series
	Bars           []bar
	XTicks, YTicks []tick
	Marks          []mark
}

// series has a texture beside its colour, so that it can be told apart without one.
type series struct {
	Class, Texture string
	// Label, Total and URL make its entry in the legend.
	Label, Total, URL string
}

type bar struct {
	X, Width     float64
	Tooltip, URL string
	Segments     []segment
}

type segment struct {
	series
	Y, Height float64
}

// mark is a deploy.
type mark struct {
	X            float64
	Tooltip, URL string
}

type tick struct {
	At    float64
	Label string
}

// column is the data of one bar, with a value for each series from the bottom up.
type column struct {
	time    time.Time
	tooltip string
	values  []float64
}

// axis says how a chart's values are scaled and written.
type axis struct {
	// intervals are the round distances between ticks to choose from, smallest first.
	intervals []float64
	label     func(float64) string
}

// timeAxis places a period's moments across a plot, and words them in the viewer's zone.
type timeAxis struct {
	period
	zone *time.Location
}

// plot draws the columns. Each leads to the runs of its step that fit the filter.
func (c chart) plot(x timeAxis, y axis, columns []column, filter ...string) chart {
	highest := 0.0
	for _, column := range columns {
		total := 0.0
		for _, value := range column.values {
			total += value
		}
		highest = max(highest, total)
	}
	interval := y.intervalFor(highest)
	tickCount := max(1, math.Ceil(highest/interval-1e-9))
	top := tickCount * interval

	c.XTicks = x.ticks()
	for i := range int(tickCount) + 1 {
		c.YTicks = append(c.YTicks, tick{100 - 100*float64(i)/tickCount, y.label(float64(i) * interval)})
	}
	for _, column := range columns {
		since, until := x.clip(column.time), x.clip(column.time.Add(x.step()))
		width := x.position(until) - x.position(since)
		b := bar{
			X: x.position(since) + width*0.1, Width: width * 0.8,
			Tooltip: x.stretch(since, until) + "\n" + column.tooltip, URL: runsBetween(since, until, filter...),
		}
		base := 100.0
		for i, value := range column.values {
			if value > 0 {
				height := max(100*value/top, thinnestSegment)
				base -= height
				b.Segments = append(b.Segments, segment{c.Series[i], base, height})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

// thinnestSegment keeps one failure among ten thousand runs in sight.
const thinnestSegment = 0.8

func (a axis) intervalFor(highest float64) float64 {
	const maxTicks = 4
	for _, interval := range a.intervals {
		if highest <= maxTicks*interval {
			return interval
		}
	}
	largest := a.intervals[len(a.intervals)-1]
	return math.Ceil(highest/maxTicks/largest) * largest
}

func (x timeAxis) clip(t time.Time) time.Time {
	switch {
	case t.Before(x.Since):
		return x.Since
	case t.After(x.Until):
		return x.Until
	}
	return t
}

func (x timeAxis) position(t time.Time) float64 {
	return 100 * x.clip(t).Sub(x.Since).Seconds() / x.Until.Sub(x.Since).Seconds()
}

func (x timeAxis) stretch(since, until time.Time) string {
	since, until = since.In(x.zone), until.In(x.zone)
	if until.Sub(since) < time.Minute {
		return since.Format("Jan 2 15:04:05") + "–" + until.Format("15:04:05 MST")
	}
	if until.Sub(since) < day {
		return since.Format("Jan 2 15:04") + "–" + until.Format("15:04 MST")
	}
	return since.Format("Jan 2 15:04") + " – " + until.Format("Jan 2 15:04 MST")
}

// ticks fall on round times of the viewer's zone.
func (x timeAxis) ticks() (ticks []tick) {
	const maxTicks = 5
	interval := stepFor(x.Until.Sub(x.Since) / maxTicks * maxSteps)
	if x.Until.Sub(x.Since) > maxTicks*day { // Which for years would overflow above.
		interval = (x.Until.Sub(x.Since) / maxTicks).Truncate(day) + day
	}
	_, offset := x.Since.In(x.zone).Zone()
	for wall := floor(x.Since.Add(time.Duration(offset)*time.Second), interval); ; wall = wall.Add(interval) {
		t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, x.zone)
		layout := "15:04"
		switch {
		case !t.Before(x.Until):
			return ticks
		case t.Before(x.Since):
			continue
		case interval > 60*day:
			layout = "Jan 2006"
		case wall.Equal(floor(wall, day)):
			layout = "Jan 2"
		}
		ticks = append(ticks, tick{x.position(t), t.Format(layout)})
	}
}
