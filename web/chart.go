package web

import (
	"math"
	"time"
)

// chart is a stacked bar chart over time. Its coordinates are percentages of the
// plot, so that it fits any width without stretching its text.
type chart struct {
	Description    string
	Bars           []bar
	XTicks, YTicks []tick
}

type bar struct {
	X, Width float64
	Tooltip  string
	Segments []segment
}

type segment struct {
	Class     string
	Y, Height float64
}

type tick struct {
	At    float64
	Label string
}

// column is the data of one bar, from the bottom up.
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

func newChart(description string, p period, y axis, classes []string, columns []column) chart {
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

	c := chart{Description: description, XTicks: timeTicks(p)}
	for i := range int(tickCount) + 1 {
		c.YTicks = append(c.YTicks, tick{100 - 100*float64(i)/tickCount, y.label(float64(i) * interval)})
	}
	width := p.position(p.Since.Add(p.Step))
	for _, column := range columns {
		b := bar{
			X: p.position(column.time) + width*0.1, Width: width * 0.8,
			Tooltip: column.time.UTC().Format("Jan 2 15:04") + " UTC: " + column.tooltip,
		}
		base := 100.0
		for i, value := range column.values {
			if height := 100 * value / top; height > 0 {
				base -= height
				b.Segments = append(b.Segments, segment{classes[i], base, height})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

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

func (p period) position(t time.Time) float64 {
	return 100 * t.Sub(p.Since).Seconds() / p.Until.Sub(p.Since).Seconds()
}

func timeTicks(p period) (ticks []tick) {
	const maxTicks = 5
	interval := stepFor(p.Until.Sub(p.Since) * maxSteps / maxTicks)
	for t := floor(p.Since, interval); t.Before(p.Until); t = t.Add(interval) {
		layout := "15:04"
		if t.Equal(floor(t, day)) {
			layout = "Jan 2"
		}
		if interval > 60*day {
			layout = "Jan 2006"
		}
		if !t.Before(p.Since) {
			ticks = append(ticks, tick{p.position(t), t.Format(layout)})
		}
	}
	return ticks
}
